package starvation

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// ComputeStatus implements [preemption.Policy]. For at-guarantee, Used and Limit are the usage and the
// fair share of app itself, because the Fair Scheduler preempts for applications and not for queues.
// The time until a preemption timeout expires is reported as part of the grace period.
func (p *editPolicy) ComputeStatus(
	now messages.Time, app *scheduler.App, marks *preemption.MarkSet,
) preemption.StatusReport {
	request := app.PendingRequests()[0]
	var markedVictims []preemption.Victim
	for mark := range marks.All() {
		if mark.Beneficiary == app {
			markedVictims = append(markedVictims, mark.Victim)
		}
	}
	if len(markedVictims) > 0 {
		return preemption.EvaluateVictims(p.scheduler.ClusterState(), request, markedVictims, marks)
	}
	attempt := fair.LookupAttempt(app)
	starvation := p.scheduler.ComputeStarvationStatus(attempt)
	requestedMB := request.Capability.MemoryMB
	report := preemption.StatusReport{Queue: app.QueuePath(), Used: starvation.Used, Limit: starvation.FairShare}
	switch {
	case !p.scheduler.Config().Preemption.Enabled:
		report.Status = messages.PreemptionDisabled
	case !starvation.HasTimeout:
		report.Status = messages.PreemptionNoTimeout
	case starvation.IsExcluded:
		report.Status = messages.PreemptionNotNeeded
	case starvation.ProjectedStarvation.MemoryMB >= requestedMB:
		return p.predictStatus(attempt, max(starvation.StarvedAt, now), marks)
	case starvation.IsBelowShare && starvation.Used.MemoryMB+requestedMB <= starvation.FairShare.MemoryMB:
		report.Status = messages.PreemptionBelowThreshold
		report.Limit = starvation.Threshold
	default:
		report.Status = messages.PreemptionAtGuarantee
	}
	return report
}

// predictStatus returns the outcome of the starvation check at checkTime, which will find attempt
// starved if the cluster state does not change.
func (p *editPolicy) predictStatus(
	attempt *fair.AppAttempt, checkTime messages.Time, marks *preemption.MarkSet,
) preemption.StatusReport {
	cluster := p.scheduler.ClusterState()
	request := attempt.PendingRequests()[0]
	search := newVictimSearch(p.scheduler, marks)
	best := search.findBestSetOnAnyNode(request.Capability)
	if best.node == nil {
		if container := p.findProtectedVictim(request.Capability, marks); container != nil {
			owner := p.scheduler.ComputeStarvationStatus(fair.LookupAttempt(container.App))
			return preemption.StatusReport{
				Status: messages.PreemptionVictimProtected,
				Queue:  container.App.QueuePath(),
				Used:   owner.Used,
				Limit:  owner.FairShare,
			}
		}
	}
	if !p.scheduler.IsAboveUtilizationThreshold() {
		threshold := p.scheduler.Config().Preemption.UtilizationThreshold
		return preemption.StatusReport{
			Status: messages.PreemptionBelowThreshold,
			Queue:  scheduler.RootQueuePath,
			Used:   p.scheduler.UsedResources(),
			Limit:  scheduler.MultiplyAndRoundDown(cluster.ClusterResource, float64(threshold)),
		}
	}
	var victims []preemption.Victim
	for _, container := range best.containers {
		victim := search.newVictim(container, attempt)
		victim.GracePeriod += checkTime - cluster.Now()
		victims = append(victims, victim)
	}
	return preemption.EvaluateVictims(cluster, request, victims, marks)
}

// findProtectedVictim returns a container that would be preempted for a request of size capability if
// the configuration did not protect it, or nil.
func (p *editPolicy) findProtectedVictim(
	capability messages.Resources, marks *preemption.MarkSet,
) *scheduler.Container {
	search := newVictimSearch(p.scheduler, marks)
	search.ignoreProtection = true
	for _, container := range search.findBestSetOnAnyNode(capability).containers {
		if p.scheduler.IsProtectedFromPreemption(container) {
			return container
		}
	}
	return nil
}
