package starvation

import (
	"cmp"
	"slices"
	"unicode/utf16"

	"github.com/yarnlab/yarnlab/scheduler"
)

// Hadoop iterates over the resource requests of a starved application in the order of its hash maps.
// This file reproduces that order. As a result, preemption does not serve the highest priority first,
// and its choices depend on the host names.

const (
	javaInitialBucketCount = 16
	javaHashMultiplier     = 31
)

// sortByJavaHashOrder sorts items in place by their bucket in the smallest Java hash map that holds
// them at a load factor of 0.75. Items in the same bucket keep their order.
func sortByJavaHashOrder[T any](items []T, computeHashCode func(T) uint32) {
	bucketCount := uint32(javaInitialBucketCount)
	for uint32(len(items)) >= bucketCount/4*3 {
		bucketCount *= 2
	}
	computeBucket := func(item T) uint32 {
		hashCode := computeHashCode(item)
		return (hashCode ^ hashCode>>16) % bucketCount
	}
	slices.SortStableFunc(items, func(a, b T) int { return cmp.Compare(computeBucket(a), computeBucket(b)) })
}

// hashSchedulerKey returns the hash code of Hadoop's SchedulerRequestKey for the priority of requests.
func hashSchedulerKey(requests *scheduler.PriorityRequests) uint32 {
	const priorityZeroHashCode = 517861 * 9511 % (1 << 32)
	return (priorityZeroHashCode + uint32(requests.Priority)) * javaHashMultiplier * javaHashMultiplier
}

// hashResourceName returns Java's String.hashCode of request.resourceName.
func hashResourceName(request resourceRequest) (hashCode uint32) {
	for _, codeUnit := range utf16.Encode([]rune(request.resourceName)) {
		hashCode = javaHashMultiplier*hashCode + uint32(codeUnit)
	}
	return hashCode
}
