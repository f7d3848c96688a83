package scheduler

// PreemptionView is the optional interface through which a scheduler-independent preemption policy queries the
// [Scheduler], so that the policy does not have to reimplement the scheduler's limits.
type PreemptionView interface {
	// RunPeriodicUpdate runs the scheduler's own periodic computation. A policy calls it at the start of each round.
	RunPeriodicUpdate()
	// SnapshotQueues returns the tree of the queues that have used or pending resources in partition.
	SnapshotQueues(partition *Partition) *QueueSnapshot
	// CanAllocate reports whether all limits and placement constraints would allow request one more container on
	// node, if node had the unallocated resources. Reserved resources do not count against a limit.
	CanAllocate(request *PriorityRequests, node *Node) bool
	// ApplyHypotheticalUsage makes CanAllocate behave as if delta were added to the usage of app in partition, until
	// undo is called. The caller must undo in reverse order, and before any other change to the ClusterState.
	ApplyHypotheticalUsage(app *App, partition *Partition, delta Resources) (undo func())
	// ComputeUserLimitForCapacity returns the limit that the user of app would have if queueCapacity were divided
	// among all users of its queue. The result limited is false if the scheduler has no user limits.
	ComputeUserLimitForCapacity(app *App, partition *Partition, queueCapacity Resources) (limit Resources, limited bool)
	// ResourceCalculator returns the calculator by which the scheduler compares the usage of queues.
	ResourceCalculator() ResourceCalculator
}

// QueueSnapshot is the capacity, usage and demand of one queue in one partition.
type QueueSnapshot struct {
	Path           string
	Guarantee, Max Resources
	Used           Resources // Containers and committed preemption reservations. Node reservations are excluded.
	Children       []*QueueSnapshot

	// The remaining fields are set only for a leaf queue.

	Apps                         []*App    // The active applications, in scheduling order.
	Pending                      Resources // The pending resources of Apps, capped by their user limits.
	FairOrdering                 bool      // The ordering policy aims at equal usage among Apps.
	PreemptionDisabled           bool      // None of the queue's containers may be preempted.
	IntraQueuePreemptionDisabled bool      // They may not be preempted for an application of the same queue.
}
