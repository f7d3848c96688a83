package preemption

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// StatusReport states whether preemption will serve a pending request, with the values that decided it.
type StatusReport struct {
	Status messages.PreemptionStatus
	// Queue is the path of the queue that Used and Limit refer to. For at-guarantee and no-timeout it
	// is the application's queue. Otherwise it is a queue that uses the resources, if there is one.
	Queue string
	// Used and Limit are the operands of the deciding comparison:
	//
	//	Status            Used                             Limit
	//	at-guarantee      usage of the queue               its guarantee or share
	//	victim-protected  usage of the protected queue     its guarantee
	//	dead-zone         usage of the other queue         the highest usage that is ignored
	//	threshold         current usage                    the usage at which the policy acts
	//	round-limit       smallest preemptable container   the preemption limit of one round
	//	any other         total resources of the victims   the most available on one usable node afterwards
	Used, Limit messages.Resources
	// RequestedResource is the size of the pending container.
	RequestedResource messages.Resources
	// VictimCount is the number of containers being preempted.
	VictimCount int
	// AvailableAt is, for grace-period, the earliest time at which the request can fit.
	AvailableAt messages.Time
}

// ComputeStatus reports whether preemption will serve the highest-priority pending request of app.
// It has no side effects.
//
// The status is not-needed if app has no pending request, or if it is blocked by a constraint that
// freeing resources does not remove.
func (m *Monitor) ComputeStatus(app *scheduler.App) StatusReport {
	if len(app.PendingRequests()) == 0 {
		return StatusReport{Status: messages.PreemptionNotNeeded}
	}
	report := StatusReport{Status: messages.PreemptionDisabled}
	if m.policy != nil {
		report = m.policy.ComputeStatus(m.cluster.Now(), app, &m.marks)
	}
	willBeServed := report.Status == messages.PreemptionGracePeriod || report.Status == messages.PreemptionInProgress
	if !willBeServed && !m.isBlockedOnResources(app) {
		report = StatusReport{Status: messages.PreemptionNotNeeded}
	}
	report.RequestedResource = app.PendingRequests()[0].Capability
	return report
}

// isBlockedOnResources reports whether preempting the containers of other applications could relax
// the first blocking constraint of app.
func (m *Monitor) isBlockedOnResources(app *scheduler.App) bool {
	constraints := m.cluster.FindBlockingConstraints(app)
	if len(constraints) == 0 {
		return false
	}
	switch constraints[0].Reason {
	case messages.ReasonQueueMax:
		return constraints[0].Queue != app.QueuePath()
	case messages.ReasonPartition, messages.ReasonInsufficientResources, messages.ReasonNoNodeFits,
		messages.ReasonPlacement, messages.ReasonBehindOthers:
		return true
	}
	return false
}

// EvaluateVictims reports whether killing victims lets one container of request fit on a single node
// that request may use. If it does not, the status is [messages.PreemptionIneffective]. Otherwise it
// is [messages.PreemptionGracePeriod] until the last required victim on that node is due to be
// killed, and [messages.PreemptionInProgress] afterwards.
func EvaluateVictims(
	cluster *scheduler.ClusterState, request *scheduler.PriorityRequests, victims []Victim, marks *MarkSet,
) StatusReport {
	report := StatusReport{Status: messages.PreemptionIneffective, VictimCount: len(victims)}
	killTimes := map[*scheduler.Container]messages.Time{}
	for _, victim := range victims {
		report.Queue = victim.Container.App.QueuePath()
		report.Used = report.Used.Add(victim.Container.Resource)
		markedAt := cluster.Now()
		if mark := marks.FindMark(victim.Container); mark != nil {
			markedAt = mark.MarkedAt
		}
		killTimes[victim.Container] = markedAt + victim.GracePeriod
	}
	calculator := cluster.Config.Calculator
	earliestFitTime := messages.Never
	for _, node := range cluster.Nodes() {
		if !request.CanUseNode(node) {
			continue
		}
		available, fitTime := projectAvailableResources(calculator, node, request.Capability, killTimes)
		report.Limit = calculator.Max(cluster.ClusterResource, report.Limit, available)
		earliestFitTime = min(earliestFitTime, fitTime)
	}
	switch {
	case earliestFitTime <= cluster.Now():
		report.Status = messages.PreemptionInProgress
	case earliestFitTime < messages.Never:
		report.Status = messages.PreemptionGracePeriod
		report.AvailableAt = earliestFitTime
	}
	return report
}

// projectAvailableResources returns the resources available on node after the release of its
// killable containers, its completed containers and those in killTimes. fitTime is the kill time of
// the first release after which capability fits, or [messages.Never].
func projectAvailableResources(
	calculator scheduler.ResourceCalculator, node *scheduler.Node, capability messages.Resources,
	killTimes map[*scheduler.Container]messages.Time,
) (available messages.Resources, fitTime messages.Time) {
	var released []*scheduler.Container
	for container := range node.Containers() {
		if _, isVictim := killTimes[container]; isVictim || container.Killable || container.Completed {
			released = append(released, container)
		}
	}
	slices.SortFunc(released, func(a, b *scheduler.Container) int { return int(killTimes[a] - killTimes[b]) })
	available = node.Unallocated
	fitTime = messages.Never
	for _, container := range released {
		available = available.Add(container.Resource)
		if calculator.FitsIn(capability, available) {
			fitTime = min(fitTime, killTimes[container])
		}
	}
	return available, fitTime
}
