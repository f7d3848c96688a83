package capacity

import (
	"cmp"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// queueSortKey is the cached part of the key that orders sibling queues. It is recomputed when the usage changes.
type queueSortKey struct {
	tier         uint8
	priority     int32
	usedCapacity float32
}

// The bits of queueSortKey.tier. A queue with a bit set sorts after all queues that have only lower bits set.
const (
	// tierSatisfied matters only with queue priorities. Without them, usedCapacity gives the same order.
	tierSatisfied = 1 << iota
	tierNoGuarantee
	tierInaccessible
)

// compareQueues orders sibling queues like Hadoop's PriorityUtilizationQueueOrderingPolicy:
//
//  1. queues that can access the partition, then queues with a guarantee in it, then queues below that guarantee;
//  2. the higher priority, if the parent has OrderChildrenByPriority;
//  3. the lower used capacity;
//  4. the larger guarantee;
//  5. the lower index among the parent's children.
func compareQueues(a, b *PartitionUsage) int {
	switch {
	case a.sortKey.tier != b.sortKey.tier:
		return int(a.sortKey.tier) - int(b.sortKey.tier)
	case a.sortKey.priority != b.sortKey.priority:
		return cmp.Compare(b.sortKey.priority, a.sortKey.priority)
	case a.sortKey.usedCapacity != b.sortKey.usedCapacity:
		return cmp.Compare(a.sortKey.usedCapacity, b.sortKey.usedCapacity)
	case a == b:
		return 0
	}
	indexOrder := a.queue.siblingIndex - b.queue.siblingIndex
	if a.configuredMinResource.MemoryMB == 0 && b.configuredMinResource.MemoryMB == 0 {
		return cmp.Or(cmp.Compare(b.AbsoluteCapacity, a.AbsoluteCapacity), indexOrder)
	}
	return cmp.Or(compareLexicographically(b.configuredMinResource, a.configuredMinResource), indexOrder)
}

// compareLexicographically compares by memory, then by vcores, then by each custom resource type.
func compareLexicographically(a, b Resources) int {
	for i := range messages.DimensionCount {
		if a.AmountAt(i) != b.AmountAt(i) {
			return cmp.Compare(a.AmountAt(i), b.AmountAt(i))
		}
	}
	return 0
}

func (q *Queue) computeSortKey(partition *scheduler.Partition) (key queueSortKey) {
	usage := q.PartitionUsage(partition)
	if usage.AbsoluteCapacity == 0 {
		key.tier = tierNoGuarantee
		key.usedCapacity = q.absoluteUsedCapacity(partition)
	} else {
		key.usedCapacity = q.UsedCapacity(partition)
	}
	if !usage.accessible {
		key.tier |= tierInaccessible
	}
	if key.usedCapacity >= 1 {
		key.tier |= tierSatisfied
	}
	if q.Parent.OrderChildrenByPriority {
		key.priority = q.Priority
	}
	return key
}

// UsedCapacity returns the queue's used resources in partition as a fraction of its guarantee, or of the minimum
// allocation if that is larger.
func (q *Queue) UsedCapacity(partition *scheduler.Partition) float32 {
	if partition.TotalResource.MemoryMB == 0 {
		return 0
	}
	s := q.scheduler
	usage := q.PartitionUsage(partition)
	guarantee := s.calculator.Max(partition.TotalResource, usage.Guarantee, s.minimumAllocation)
	return s.calculator.DivideShares(partition.TotalResource, usage.Used, guarantee)
}

// AbsoluteUsedCapacity returns the queue's used resources in partition as a fraction of the partition's total.
func (q *Queue) absoluteUsedCapacity(partition *scheduler.Partition) float32 {
	total := partition.TotalResource
	if total.MemoryMB == 0 {
		return 0
	}
	return q.scheduler.calculator.DivideShares(total, q.PartitionUsage(partition).Used, total)
}

// hasPendingResourceRequest reports whether the subtree of q has a pending request that partition can serve.
func (q *Queue) hasPendingResourceRequest(partition *scheduler.Partition) bool {
	return q.PartitionUsage(partition).Pending.MemoryMB > 0 ||
		!partition.Exclusive && q.defaultPartitionUsage().Pending.MemoryMB > 0
}

// updateCandidacy keeps q in the candidates of its parent exactly while it has pending requests. A search visits only
// candidates, so idle queues add no cost to a heartbeat.
func (q *Queue) updateCandidacy() {
	if q.Parent == nil {
		return
	}
	for _, partition := range q.scheduler.state.Partitions() {
		usage := q.PartitionUsage(partition)
		if usage.queue == nil {
			continue // The capacities of a partition without nodes may not have been computed yet.
		}
		isCandidate := q.hasPendingResourceRequest(partition)
		if isCandidate == usage.isCandidate {
			continue
		}
		usage.isCandidate = isCandidate
		candidates := &q.Parent.PartitionUsage(partition).candidates
		if isCandidate {
			usage.sortKey = q.computeSortKey(partition)
			candidates.InsertItem(usage)
		} else {
			candidates.RemoveItem(usage)
		}
	}
}

// reorderCandidate updates the position of q in the candidates of its parent after its usage has changed.
func (q *Queue) reorderCandidate(partition *scheduler.Partition) {
	usage := q.PartitionUsage(partition)
	candidates := &q.Parent.PartitionUsage(partition).candidates
	candidates.RemoveItem(usage)
	usage.sortKey = q.computeSortKey(partition)
	candidates.InsertItem(usage)
}

// rebuildCandidates recomputes the candidates of the parent queue q from its children.
func (q *Queue) rebuildCandidates(partition *scheduler.Partition) {
	candidates := &q.PartitionUsage(partition).candidates
	candidates.Items = candidates.Items[:0]
	for _, child := range q.Children {
		usage := child.PartitionUsage(partition)
		usage.isCandidate = child.hasPendingResourceRequest(partition)
		if usage.isCandidate {
			usage.sortKey = child.computeSortKey(partition)
			candidates.Items = append(candidates.Items, usage)
		}
	}
	candidates.SetComparator(compareQueues)
}
