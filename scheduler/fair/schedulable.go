package fair

import (
	"cmp"
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// schedulable is the common part of a queue and an application attempt, like Hadoop's Schedulable.
type schedulable struct {
	// Exactly one of asQueue and asAttempt is not nil.
	asQueue   *queue
	asAttempt *AppAttempt

	// list is the candidate list that contains the schedulable, or nil if it cannot use a container.
	list    *candidateList
	sortKey sortKey
	// mightReserve is false only if neither it nor a descendant can reserve any node.
	mightReserve bool

	weight             float32
	minShare, maxShare Resources
	used               Resources
	// demand and fairShare change only in RunPeriodicUpdate.
	demand, fairShare Resources
}

// sortKey encodes a scheduling policy's comparator. Keys compare lexicographically, and the lowest is
// scheduled first.
type sortKey [1 + messages.DimensionCount]float64

// compareSchedulables orders siblings by sortKey. It breaks ties between attempts by start time, and
// between queues by path.
func compareSchedulables(a, b *schedulable) int {
	for i := range a.sortKey {
		if a.sortKey[i] != b.sortKey[i] {
			return cmp.Compare(a.sortKey[i], b.sortKey[i])
		}
	}
	if a.asAttempt != nil {
		return cmp.Or(
			cmp.Compare(a.asAttempt.startTime, b.asAttempt.startTime),
			cmp.Compare(a.asAttempt.ID, b.asAttempt.ID),
			cmp.Compare(a.asAttempt.attemptID, b.asAttempt.attemptID),
		)
	}
	return cmp.Or(
		strings.Compare(a.asQueue.Path, b.asQueue.Path),
		cmp.Compare(a.asQueue.creationOrder, b.asQueue.creationOrder),
	)
}

// computeSortKey returns the key of child under the scheduling policy of its parent.
func (s *Scheduler) computeSortKey(policy SchedulingPolicy, child *schedulable) sortKey {
	switch policy {
	case PolicyFIFO:
		return sortKey{}
	case PolicyFair:
		return child.computeFairShareSortKey()
	}
	return child.computeDRFSortKey(&s.cluster.ClusterResource, s.selectCalculator(policy).DimensionCount())
}

// computeFairShareSortKey encodes Hadoop's FairShareComparator, which considers only memory. The order is:
//
//  1. Schedulables below their minimum share, by usage divided by minimum share.
//  2. Those with a positive weight, by usage divided by weight.
//  3. Those without a positive weight, by descending weight and then by usage.
//  4. Those without demand.
func (s *schedulable) computeFairShareSortKey() (key sortKey) {
	const (
		noDemandIndex = iota
		minShareRatioIndex
		useToWeightRatioIndex
		negatedWeightIndex
		usageIndex
	)
	usedMB := float64(s.used.MemoryMB)
	if s.demand.MemoryMB == 0 {
		key[noDemandIndex] = 1
	}
	key[minShareRatioIndex] = math.Inf(1)
	if minShareMB := min(s.minShare.MemoryMB, s.demand.MemoryMB); s.used.MemoryMB < minShareMB {
		key[minShareRatioIndex] = usedMB / float64(minShareMB)
	}
	if s.weight > 0 {
		key[useToWeightRatioIndex] = usedMB / float64(s.weight)
	} else {
		key[useToWeightRatioIndex] = math.Inf(1)
		key[negatedWeightIndex] = float64(-s.weight)
		key[usageIndex] = usedMB
	}
	return key
}

// computeDRFSortKey encodes Hadoop's DominantResourceFairnessComparator. It compares resource types in
// descending order of the schedulable's share of clusterResource. A schedulable that is below its minimum
// share in its dominant resource sorts first, by usage divided by minimum share. The others sort by cluster
// share divided by weight.
func (s *schedulable) computeDRFSortKey(clusterResource *Resources, dimensionCount int) (key sortKey) {
	const standardDimensionCount = 2 // Memory and vcores.
	computeRatio := func(numerator, denominator float64) float64 {
		switch {
		case numerator == 0:
			return 0
		case dimensionCount > standardDimensionCount: // Hadoop divides in float32 if there are custom types.
			return float64(float32(numerator) / float32(denominator))
		}
		return numerator / denominator
	}
	var clusterShares [messages.DimensionCount]float64
	var order [messages.DimensionCount]int // The dimensions by descending cluster share.
	for i := range dimensionCount {
		clusterShares[i] = computeRatio(float64(s.used.AmountAt(i)), float64(clusterResource.AmountAt(i)))
		order[i] = i
		for j := i; j > 0 && clusterShares[order[j]] > clusterShares[order[j-1]]; j-- {
			order[j], order[j-1] = order[j-1], order[j]
		}
	}
	isBelowMinShare := s.used.AmountAt(order[0]) < s.minShare.AmountAt(order[0])
	if !isBelowMinShare {
		key[0] = 1
	}
	for i, dimension := range order[:dimensionCount] {
		if isBelowMinShare {
			key[1+i] = computeRatio(float64(s.used.AmountAt(dimension)), float64(s.minShare.AmountAt(dimension)))
		} else {
			key[1+i] = computeRatio(clusterShares[dimension], float64(s.weight))
		}
	}
	return key
}

// selectCalculator returns the calculator with which policy compares resources.
func (s *Scheduler) selectCalculator(policy SchedulingPolicy) scheduler.ResourceCalculator {
	return scheduler.ResourceCalculator{
		Dominant:        policy == PolicyDRF,
		CustomTypeCount: len(s.cluster.Config.CustomTypes),
	}
}
