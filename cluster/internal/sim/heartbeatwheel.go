package sim

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// wheelBucketCount keeps a bucket at a few entries in a cluster of thousands of nodes.
const wheelBucketCount = 1024

// heartbeatWheel orders nodes by the offset of their heartbeats within the interval. Every out-of-band heartbeat moves
// a node, so it is a timing wheel instead of one sorted list.
type heartbeatWheel struct {
	interval    messages.Duration
	bucketWidth messages.Duration
	buckets     [wheelBucketCount][]wheelEntry // Each is in order of offset, then of nodeID.
	entryCount  int
}

type wheelEntry struct {
	offset messages.Duration
	nodeID messages.NodeID
}

func newHeartbeatWheel(interval messages.Duration) *heartbeatWheel {
	return &heartbeatWheel{interval: interval, bucketWidth: (interval + wheelBucketCount - 1) / wheelBucketCount}
}

// findEntry returns the bucket of entry, and the index in it at which entry is or belongs.
func (w *heartbeatWheel) findEntry(entry wheelEntry) (bucket *[]wheelEntry, index int) {
	bucket = &w.buckets[entry.offset/w.bucketWidth]
	index, _ = slices.BinarySearchFunc(*bucket, entry, func(a, b wheelEntry) int {
		return cmp.Or(cmp.Compare(a.offset, b.offset), cmp.Compare(a.nodeID, b.nodeID))
	})
	return bucket, index
}

func (w *heartbeatWheel) insertEntry(entry wheelEntry) {
	bucket, index := w.findEntry(entry)
	*bucket = slices.Insert(*bucket, index, entry)
	w.entryCount++
}

func (w *heartbeatWheel) removeEntry(entry wheelEntry) {
	bucket, index := w.findEntry(entry)
	*bucket = slices.Delete(*bucket, index, index+1)
	w.entryCount--
}

// findNextSendTime returns the first time at or after earliestTime at which some node has a heartbeat. earliestTime
// must not be negative, and the wheel must not be empty.
func (w *heartbeatWheel) findNextSendTime(earliestTime messages.Time) messages.Time {
	offset := earliestTime % w.interval
	intervalStartTime := earliestTime - offset
	if bucket, index := w.findEntry(wheelEntry{offset: offset}); index < len(*bucket) {
		return intervalStartTime + (*bucket)[index].offset
	}
	for bucketIndex := offset/w.bucketWidth + 1; ; bucketIndex++ {
		if bucketIndex == wheelBucketCount {
			bucketIndex = 0
			intervalStartTime += w.interval
		}
		if bucket := w.buckets[bucketIndex]; len(bucket) > 0 {
			return intervalStartTime + bucket[0].offset
		}
	}
}

// listEntries returns the nodes that have a heartbeat at sendTime. The result is valid until the wheel changes.
func (w *heartbeatWheel) listEntries(sendTime messages.Time) []wheelEntry {
	offset := sendTime % w.interval
	bucket, start := w.findEntry(wheelEntry{offset: offset})
	end := start
	for end < len(*bucket) && (*bucket)[end].offset == offset {
		end++
	}
	return (*bucket)[start:end]
}
