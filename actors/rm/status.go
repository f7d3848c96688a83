package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	// delaySchedulingTimeout is the time allowed for an allocation by a scheduler whose state still changes with each
	// node heartbeat, as it does when delay scheduling counts missed scheduling opportunities.
	delaySchedulingTimeout = 2 * messages.Minute
	// The AMs and the preemption monitor get this many of their intervals to react to the last change.
	reactionHeartbeatCount    = 3
	reactionMonitorRoundCount = 2
	// maxQuiescentHeartbeatCount is the number of heartbeat intervals within which a quiescent AM has sent a request.
	maxQuiescentHeartbeatCount = 2
)

// buildStatus answers the poll by which the driver detects the end of a run.
func (s *activeState) buildStatus(request *messages.AskStatus) *messages.Status {
	return &messages.Status{
		Seq:       request.Seq,
		AppsEnded: s.finishedAppCount,
		Empty:     len(s.liveApps) == 0,
		Stalled:   s.isStalled(request),
	}
}

// isStalled reports whether no further allocation or kill can happen without external input. It is based on the time
// since the last change. A short time suffices if every role is reachable and idle. Otherwise every expiry interval
// must have elapsed.
func (s *activeState) isStalled(request *messages.AskStatus) bool {
	reactionTime := reactionHeartbeatCount*s.config.AMHeartbeatInterval +
		reactionMonitorRoundCount*s.monitor.Interval() + s.monitor.MaxActionDelay()
	idleTime := s.now - max(s.lastChangeTime, s.lastAMBusyTime, request.Since) - reactionTime
	switch {
	case idleTime <= 0, slices.ContainsFunc(s.liveApps, (*rmApp).isBusyWithoutHeartbeats):
		return false
	case idleTime > s.config.MaxExpiryDelay()+delaySchedulingTimeout:
		return true
	case request.Submitting || len(s.cluster.Nodes()) < int(request.Nodes) || !s.isQuiescent():
		return false
	}
	return idleTime > delaySchedulingTimeout ||
		!slices.ContainsFunc(s.cluster.Nodes(), s.cluster.HasSchedulableWorkOnNode)
}

// isQuiescent reports whether no request, kill or container update is outstanding between the ResourceManager and any
// other role.
func (s *activeState) isQuiescent() bool {
	if !s.outbox.IsEmpty() || s.hasPendingKills() || !s.isSchedulerReady() {
		return false
	}
	for _, app := range s.liveApps {
		if app.amGrant == nil {
			continue
		}
		isReachable := s.computeTimeSinceHeartbeat(app) <= maxQuiescentHeartbeatCount*s.config.AMHeartbeatInterval
		if app.finalStateStored || !app.isIdle() || !isReachable {
			return false
		}
	}
	return true
}

// isIdle reports whether the AM is only waiting for the ResourceManager, and has no update to receive or to react to.
func (a *rmAppAttempt) isIdle() bool {
	return a.lastReply != nil && a.waitingForRM && !hasContainerUpdates(a.lastReply) &&
		!a.hasUndeliveredUpdates() && len(a.markedForPreemption) == 0
}
