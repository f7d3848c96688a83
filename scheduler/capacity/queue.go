package capacity

import (
	"iter"

	"github.com/yarnlab/yarnlab/scheduler"
)

// Queue is a parent queue or a leaf queue, like Hadoop's CSQueue. Its exported fields are read-only for other packages.
type Queue struct {
	QueueConfig
	Parent   *Queue
	Children []*Queue

	scheduler        *Scheduler
	siblingIndex     int  // The index in Parent.Children.
	autoCreated      bool // The queue was created from a template at run time.
	stopped          bool
	runnableAppCount int // The attempts in the subtree that count against max-parallel-apps.
	usageByPartition scheduler.PerPartition[PartitionUsage]

	// The remaining fields are used only in a leaf queue.

	nonRunnableApps []*App                      // The attempts in stageNonRunnable, oldest first.
	pendingApps     scheduler.SortedSlice[*App] // The attempts in stagePending.
	activeApps      scheduler.SortedSlice[*App] // The attempts in stageActive.
	requestingApps  scheduler.SortedSlice[*App] // The subset of activeApps that has pending requests.
	appsToReorder   []*App                      // Under fair ordering, the attempts whose sort key may be stale.
	users           usersManager

	maxApps, maxAppsPerUser int
	// currentResourceLimit is the most that the queue could have used when a search last entered it. The headroom and
	// the AM limit are based on it, so they can be stale, or be derived from a heartbeat in another partition.
	currentResourceLimit Resources
	// minimumAllocationFactor is (maximum allocation - minimum allocation) / maximum allocation.
	minimumAllocationFactor float32
}

// PartitionUsage holds the capacity, usage and limits of a queue in one partition. The usage of a parent queue is the
// sum over its subtree.
type PartitionUsage struct {
	blockedCache blockedQueueCache

	// Guarantee and Max are Hadoop's effective capacity and effective maximum capacity.
	Guarantee, Max Resources
	// AbsoluteCapacity and AbsoluteMaxCapacity are Guarantee and Max as fractions of the partition's total.
	AbsoluteCapacity, AbsoluteMaxCapacity float32

	Used     Resources // Containers and reservations.
	Reserved Resources
	Pending  Resources
	Killable Resources

	AMLimit, AMUsed Resources // Set only for a leaf queue.

	queue                 *Queue    // Nil until the capacity in this partition has been computed.
	accessible            bool      // The queue can access the partition's node label.
	configuredMinResource Resources // The configured capacity if it is absolute, and zero otherwise.
	zeroEntitlement       bool      // A managed leaf queue has no capacity, because its parent had too little left.
	maxAMResourcePercent  float32
	normalizedMax         Resources // Max, rounded down to a multiple of the minimum allocation.

	sortKey     queueSortKey
	isCandidate bool // This value is in the candidates of the parent.
	// candidates holds the child queues that have pending resources for this partition, in scheduling order.
	candidates scheduler.SortedSlice[*PartitionUsage]

	activeUsersUsed Resources // The used resources of ActiveUsers.
	usageRatio      float32   // The sum of userUsage.usageRatio over all users.
	userLimitCache  [userSetCount]userLimitsByMode
}

// PartitionUsage returns the queue's capacity and usage in partition.
func (q *Queue) PartitionUsage(partition *scheduler.Partition) *PartitionUsage {
	return q.usageByPartition.GetOrCreate(partition)
}

// defaultPartitionUsage returns the queue's capacity and usage in the default partition.
func (q *Queue) defaultPartitionUsage() *PartitionUsage {
	return q.PartitionUsage(q.scheduler.state.DefaultPartition())
}

// Subtree yields q and all its descendants, in pre-order.
func (q *Queue) Subtree() iter.Seq[*Queue] {
	return func(yield func(*Queue) bool) { q.walkSubtree(yield) }
}

func (q *Queue) walkSubtree(yield func(*Queue) bool) bool {
	if !yield(q) {
		return false
	}
	for _, child := range q.Children {
		if !child.walkSubtree(yield) {
			return false
		}
	}
	return true
}

// isInSubtree reports whether q is subtreeRoot or one of its descendants.
func (q *Queue) isInSubtree(subtreeRoot *Queue) bool {
	queue := q
	for queue != nil && queue != subtreeRoot {
		queue = queue.Parent
	}
	return queue != nil
}

// countAttempts returns the number of non-runnable, pending and active attempts in a leaf queue.
func (q *Queue) countAttempts() int {
	return len(q.nonRunnableApps) + len(q.pendingApps.Items) + len(q.activeApps.Items)
}

// buildQueue constructs the queue for config, and its descendants. The caller adds the result to parent.
func (s *Scheduler) buildQueue(parent *Queue, config *QueueConfig) *Queue {
	queue := &Queue{scheduler: s, Parent: parent, stopped: parent != nil && parent.stopped}
	queue.pendingApps.Compare = comparePendingApps
	queue.applyConfig(config)
	for _, childConfig := range config.Children {
		queue.addChild(s.buildQueue(queue, childConfig))
	}
	return queue
}

func (q *Queue) addChild(child *Queue) {
	child.siblingIndex = len(q.Children)
	q.Children = append(q.Children, child)
}

func (q *Queue) applyConfig(config *QueueConfig) {
	s := q.scheduler
	q.QueueConfig = *config
	if q.State != StateInherited {
		q.stopped = q.State == StateStopped
	}
	q.minimumAllocationFactor = s.calculator.ComputeRatio(q.MaxAllocation.Sub(s.minimumAllocation), q.MaxAllocation)
	q.applyOrderingPolicy()
	q.users.updateWeights(q.UserWeights)
}

// rebuildQueueIndex recreates queuesByPath and queueStore from the queue tree.
func (s *Scheduler) rebuildQueueIndex() {
	s.queuesByPath = map[string]*Queue{}
	s.queueStore = newQueueStore()
	for queue := range s.root.Subtree() {
		s.registerQueue(queue)
	}
}

func (s *Scheduler) registerQueue(queue *Queue) {
	s.queuesByPath[queue.Path] = queue
	s.queueStore.addQueue(&queue.QueueConfig)
}

// findQueue returns the queue with the full path or unambiguous short name name, or nil.
func (s *Scheduler) findQueue(name string) *Queue {
	if config := s.queueStore.findConfig(name); config != nil {
		return s.queuesByPath[config.Path]
	}
	return nil
}
