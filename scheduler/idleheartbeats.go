package scheduler

// IdleDetector is a [Scheduler] that can tell when a node heartbeat would have no effect. The simulator skips such
// heartbeats, and the ResourceManager detects a stalled run sooner. Any other scheduler always has schedulable work.
type IdleDetector interface {
	// HasSchedulableWork returns false only if no AllocateOnNode call can change any state, including internal
	// counters, before the next change to the ClusterState. It runs in constant time.
	HasSchedulableWork() bool
	// HasSchedulableWorkOnNode is HasSchedulableWork restricted to the heartbeats of node.
	HasSchedulableWorkOnNode(node *Node) bool
}

// neverIdle is the default [IdleDetector].
type neverIdle struct{}

func (neverIdle) HasSchedulableWork() bool            { return true }
func (neverIdle) HasSchedulableWorkOnNode(*Node) bool { return true }

// HasSchedulableWork is [IdleDetector.HasSchedulableWork], and is also true while any preemption reservation
// exists.
func (s *ClusterState) HasSchedulableWork() bool {
	return len(s.preemptionReservations) > 0 || s.idleDetector.HasSchedulableWork()
}

// HasSchedulableWorkOnNode is [IdleDetector.HasSchedulableWorkOnNode], and is also true while node has a preemption
// reservation.
func (s *ClusterState) HasSchedulableWorkOnNode(node *Node) bool {
	return len(node.preemptionReservations) > 0 || s.idleDetector.HasSchedulableWorkOnNode(node)
}
