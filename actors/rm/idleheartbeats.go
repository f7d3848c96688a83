package rm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// The simulator skips the heartbeats that cannot change any state. The methods in this file tell it which those are,
// and keep the liveness monitor from expiring their senders.

// HasSchedulableWork reports whether a heartbeat without container status updates, from any node, could change the
// ResourceManager's state. It is true while fewer than expectedNodeCount nodes are registered. A false result is valid
// until the next message is handled.
func (r *ResourceManager) HasSchedulableWork(expectedNodeCount int) bool {
	if !r.isRunning() {
		return false
	}
	s := r.active
	return s.hasPendingKills() || len(s.cluster.Nodes()) < expectedNodeCount || s.cluster.HasSchedulableWork()
}

// HasSchedulableWorkOnNode is [ResourceManager.HasSchedulableWork] for the heartbeats of one node.
func (r *ResourceManager) HasSchedulableWorkOnNode(nodeID messages.NodeID) bool {
	if !r.isRunning() {
		return false
	}
	node := r.active.getOrCreateNode(nodeID)
	return !node.isRegistered() ||
		len(node.containersToKill)+len(node.deferredKills) > 0 ||
		r.active.cluster.HasSchedulableWorkOnNode(node.Node)
}

// RecordHeartbeat records that a skipped heartbeat of nodeID would have arrived at arrivalTime. The caller must record
// the latest skipped heartbeat of each node before it delivers [TaskCheckLiveness].
func (r *ResourceManager) RecordHeartbeat(nodeID messages.NodeID, arrivalTime messages.Time) {
	if r.active != nil {
		node := r.active.getOrCreateNode(nodeID)
		node.lastHeartbeatTime = max(node.lastHeartbeatTime, arrivalTime)
	}
}

// handleSuspendHeartbeats handles the allocate request in message. The AM then skips its idle heartbeats, unless it was
// sent an update, which it must acknowledge.
func (s *activeState) handleSuspendHeartbeats(from messages.Addr, message *actors.SuspendHeartbeats) {
	if app := s.handleAllocate(from, message.Request()); app != nil {
		app.skipsIdleHeartbeats = !hasContainerUpdates(app.lastReply) && !app.hasUnacknowledgedPreemption()
	}
}

// resumeAMHeartbeats makes an AM that is skipping idle heartbeats send its next Allocate. It is called when the reply
// would carry an update.
func (s *activeState) resumeAMHeartbeats(app *rmApp) {
	if app.skipsIdleHeartbeats {
		app.skipsIdleHeartbeats = false
		app.lastHeartbeatTime = s.now
		s.env.SendMessage(messages.AMAddr(app.ID), actors.ResumeHeartbeats{})
	}
}

// computeTimeSinceHeartbeat returns the time since the last request of app's AM, or 0 while it skips idle heartbeats.
func (s *activeState) computeTimeSinceHeartbeat(app *rmApp) messages.Duration {
	if app.skipsIdleHeartbeats {
		return 0
	}
	return s.now - app.lastHeartbeatTime
}

// isBusyWithoutHeartbeats reports whether the AM has work of its own, such as running tasks, while it skips idle
// heartbeats. Such an AM does not advance activeState.lastAMBusyTime.
func (a *rmAppAttempt) isBusyWithoutHeartbeats() bool {
	return a.skipsIdleHeartbeats && !a.waitingForRM
}
