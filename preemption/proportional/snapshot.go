package proportional

import (
	"slices"

	"github.com/yarnlab/yarnlab/preemption/idealshare"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// snapshot is a copy of the root and of the queues that have used or pending resources. The other queues do
// not affect a round, and are not copied.
type snapshot struct {
	// queues is in pre-order. The elements between its length and its capacity are reused by the next snapshot.
	queues       []*queueSnapshot
	leaves       []*queueSnapshot
	leafBySource map[*capacity.Queue]*queueSnapshot // Filled by the first call of findLeaf.

	partitions []*scheduler.Partition
	// isDryRun suppresses the side effects on the scheduler. A real round, like Hadoop's, makes it refresh
	// its cached user limits and re-sort its applications.
	isDryRun bool
}

// queueSnapshot is the copy of one queue in all partitions.
type queueSnapshot struct {
	source      *capacity.Queue
	children    []*queueSnapshot
	byPartition []tempQueue // Indexed by Partition.Index.
}

// tempQueue is the state of one queue in one partition: Hadoop's TempQueuePerPartition. Pending resources
// count only up to the user limits.
type tempQueue struct {
	idealshare.Queue
	reserved, killable    resources
	pendingDeductReserved resources // The pending resources that have no reservation.

	toBePreempted resources             // The amount to preempt from a leaf in this round.
	intraQueue    *intraQueueAssignment // Nil unless the intra-queue selector has examined the leaf.
}

func (q *queueSnapshot) partitionState(partition *scheduler.Partition) *tempQueue {
	return &q.byPartition[partition.Index]
}

// usedDeductReserved returns the resources of the queue's allocated containers.
func (q *tempQueue) usedDeductReserved() resources { return q.Used.Sub(q.reserved) }

func (s *snapshot) rootQueue() *queueSnapshot { return s.queues[0] }

func (s *snapshot) takeSnapshot(root *capacity.Queue, partitions []*scheduler.Partition, isDryRun bool) {
	s.queues = s.queues[:0]
	s.leaves = s.leaves[:0]
	s.partitions = partitions
	s.isDryRun = isDryRun
	clear(s.leafBySource)
	s.cloneQueues(root)
}

// cloneQueues adds source and its active descendants to the snapshot.
func (s *snapshot) cloneQueues(source *capacity.Queue) *queueSnapshot {
	queue := s.appendQueue()
	queue.source = source
	queue.children = queue.children[:0]
	queue.byPartition = slices.Grow(queue.byPartition[:0], len(s.partitions))[:len(s.partitions)]
	if source.Leaf {
		s.leaves = append(s.leaves, queue)
	}
	for _, child := range source.Children {
		if s.isActive(child) {
			queue.children = append(queue.children, s.cloneQueues(child))
		}
	}
	for _, partition := range s.partitions {
		s.copyPartitionState(queue, partition)
	}
	return queue
}

// appendQueue extends s.queues by one element, which it reuses from an earlier snapshot if possible.
func (s *snapshot) appendQueue() *queueSnapshot {
	index := len(s.queues)
	s.queues = slices.Grow(s.queues, 1)[:index+1]
	if s.queues[index] == nil {
		s.queues[index] = new(queueSnapshot)
	}
	return s.queues[index]
}

// isActive reports whether queue has used or pending resources. Testing memory suffices, because every
// container has some.
func (s *snapshot) isActive(queue *capacity.Queue) bool {
	for _, partition := range s.partitions {
		if usage := queue.PartitionUsage(partition); usage.Used.MemoryMB != 0 || usage.Pending.MemoryMB != 0 {
			return true
		}
	}
	return false
}

// copyPartitionState initializes the state of queue in partition. Its children must be initialized first.
func (s *snapshot) copyPartitionState(queue *queueSnapshot, partition *scheduler.Partition) {
	usage := queue.source.PartitionUsage(partition)
	state := queue.partitionState(partition)
	children := state.Children[:0]
	*state = tempQueue{}
	state.Guarantee = usage.Guarantee
	state.Max = usage.Max
	state.AbsoluteCapacity = usage.AbsoluteCapacity
	state.Used = usage.Used
	state.reserved = usage.Reserved
	state.killable = usage.Killable
	state.Priority = effectivePriority(queue.source)
	state.PreemptionDisabled = queue.source.PreemptionDisabled
	if state.Guarantee.IsZero() {
		state.Guarantee = scheduler.MultiplyAndRoundDown(partition.TotalResource, float64(usage.AbsoluteCapacity))
	}
	if state.Max.IsZero() {
		state.Max = partition.TotalResource
		if partition.Exclusive {
			state.Max = scheduler.MultiplyAndRoundDown(partition.TotalResource, float64(usage.AbsoluteMaxCapacity))
		}
	}
	if queue.source.Leaf {
		state.Pending, state.pendingDeductReserved = queue.source.ComputePendingWithinUserLimits(partition, s.isDryRun)
	}
	for _, child := range queue.children {
		childState := child.partitionState(partition)
		children = append(children, &childState.Queue)
		state.Pending = state.Pending.Add(childState.Pending)
		state.pendingDeductReserved = state.pendingDeductReserved.Add(childState.pendingDeductReserved)
	}
	state.Children = children
}

// findLeaf returns the leaf of app, or nil if that leaf is not in the snapshot.
func (s *snapshot) findLeaf(app *scheduler.App) *queueSnapshot {
	if s.leafBySource == nil {
		s.leafBySource = map[*capacity.Queue]*queueSnapshot{}
	}
	if len(s.leafBySource) == 0 {
		for _, leaf := range s.leaves {
			s.leafBySource[leaf.source] = leaf
		}
	}
	return s.leafBySource[capacity.LookupAttempt(app).LeafQueue]
}

// listActiveApps returns the active applications of leaf in scheduling order.
func (s *snapshot) listActiveApps(leaf *queueSnapshot) []*capacity.App {
	if s.isDryRun {
		return leaf.source.ActiveApps()
	}
	return leaf.source.SortActiveApps()
}

// computeUserLimit returns the limit of app's user, computed over all users of the leaf and not only the
// active ones.
func (s *snapshot) computeUserLimit(app *capacity.App, partition *scheduler.Partition) resources {
	if s.isDryRun {
		return app.PeekUserLimit(partition, capacity.AllUsers)
	}
	return app.ComputeUserLimit(partition, capacity.AllUsers)
}
