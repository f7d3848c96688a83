package scheduler

import "github.com/yarnlab/yarnlab/messages"

// ClusterState is the ResourceManager's record of nodes, applications, requests, containers and reservations.
type ClusterState struct {
	Scheduler // The attached scheduler. Code that is specific to one scheduler switches on its type.

	Config          CommonConfig
	ClusterResource Resources // The sum of the capabilities of all nodes.
	// ComputeRandomValue returns the uniformly distributed value for the scheduler's random choice number index. The
	// ResourceManager derives it from the scenario's seed. By default it is always 0.
	ComputeRandomValue func(index uint64) uint64

	// The optional interfaces of Scheduler, or their defaults.
	nodeObserver        NodeObserver
	appObserver         AppObserver
	containerObserver   ContainerObserver
	reservationObserver ReservationObserver
	periodicAllocator   PeriodicAllocator
	idleDetector        IdleDetector

	listener DecisionListener
	epoch    uint32
	now      messages.Time

	nodes                  []*Node
	partitions             []*Partition
	preemptionReservations []*PreemptionReservation
	resourceNameIDs        map[string]ResourceNameID
	resourceNames          []resourceNameInfo // Indexed by ResourceNameID.
	// availabilityCache is reset to nil whenever a node is added or removed, or its Unallocated changes.
	availabilityCache map[availabilityKey]availability
	maxNodeCapability Resources // The componentwise maximum over all nodes.
	// nodeRegistrationDeadline is the time from which maxNodeCapability caps the maximum allocation.
	nodeRegistrationDeadline messages.Time
}

// NewClusterState returns an empty ClusterState. It is usable after [ClusterState.AttachScheduler].
func NewClusterState(config CommonConfig, epoch uint32, listener DecisionListener) *ClusterState {
	return &ClusterState{
		Config:             config,
		ComputeRandomValue: func(uint64) uint64 { return 0 },
		listener:           listener,
		epoch:              epoch,
		partitions:         []*Partition{{Exclusive: true}},
		resourceNameIDs:    map[string]ResourceNameID{},
	}
}

// AttachScheduler sets the scheduler. It must be called before any node or application is added.
func (s *ClusterState) AttachScheduler(scheduler Scheduler) {
	s.Scheduler = scheduler
	s.nodeObserver = findInterface[NodeObserver](scheduler, noOpObserver{})
	s.appObserver = findInterface[AppObserver](scheduler, noOpObserver{})
	s.containerObserver = findInterface[ContainerObserver](scheduler, noOpObserver{})
	s.reservationObserver = findInterface[ReservationObserver](scheduler, noOpObserver{})
	s.periodicAllocator = findInterface[PeriodicAllocator](scheduler, noOpPeriodicAllocator{})
	s.idleDetector = findInterface[IdleDetector](scheduler, neverIdle{})
}

// findInterface returns scheduler if it implements the interface T, and otherwise defaultValue.
func findInterface[T any](scheduler Scheduler, defaultValue T) T {
	if implementation, ok := scheduler.(T); ok {
		return implementation
	}
	return defaultValue
}

// SetTime sets the current time, which is used to timestamp attempts, containers and reservations.
func (s *ClusterState) SetTime(now messages.Time) { s.now = now }

// Now returns the value of the last [ClusterState.SetTime].
func (s *ClusterState) Now() messages.Time { return s.now }

// SetNodeRegistrationDeadline allows requests to exceed the largest registered node until deadline. Hadoop does so for
// the first seconds after it starts, when not all nodes have registered.
func (s *ClusterState) SetNodeRegistrationDeadline(deadline messages.Time) {
	s.nodeRegistrationDeadline = deadline
}

// isAwaitingNodes reports whether no node is registered, or the node registration deadline has not passed.
func (s *ClusterState) isAwaitingNodes() bool {
	return len(s.nodes) == 0 || s.now < s.nodeRegistrationDeadline
}

// MaxAllocation returns the largest container that may be requested in queue, or in the cluster if queue is nil. Each
// resource type is capped at the largest amount of it on any node.
func (s *ClusterState) MaxAllocation(queue *QueueInfo) Resources {
	maximum := s.Config.MaximumAllocation
	if !s.isAwaitingNodes() {
		maximum = maximum.Min(s.maxNodeCapability)
	}
	if queue != nil && !queue.MaxAllocation.IsZero() {
		maximum = maximum.Min(queue.MaxAllocation)
	}
	return maximum
}

// AllocateOnNode runs the scheduling for one heartbeat of node. Preemption reservations are served before the scheduler
// is called.
func (s *ClusterState) AllocateOnNode(node *Node) {
	if len(node.preemptionReservations) > 0 {
		s.allocateReservedResources(node)
	}
	s.Scheduler.AllocateOnNode(node)
}

// AllocateOnTick is [PeriodicAllocator.AllocateOnTick]. It has no effect if the scheduler does not implement that.
func (s *ClusterState) AllocateOnTick() { s.periodicAllocator.AllocateOnTick() }

// TickInterval is [PeriodicAllocator.TickInterval], or 0 if the scheduler does not implement that.
func (s *ClusterState) TickInterval() messages.Duration { return s.periodicAllocator.TickInterval() }

// noOpPeriodicAllocator is the default [PeriodicAllocator].
type noOpPeriodicAllocator struct{}

func (noOpPeriodicAllocator) AllocateOnTick()                 {}
func (noOpPeriodicAllocator) TickInterval() messages.Duration { return 0 }
