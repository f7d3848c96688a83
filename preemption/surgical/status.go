package surgical

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// ComputeStatus implements [preemption.Policy] by computing the plans of a round without applying them.
func (p *editPolicy) ComputeStatus(
	now messages.Time, app *scheduler.App, marks *preemption.MarkSet,
) preemption.StatusReport {
	if p.config.ObserveOnly {
		return preemption.StatusReport{Status: messages.PreemptionDisabled}
	}
	for _, reservation := range p.cluster.PreemptionReservations() {
		if reservation.Committed && reservation.Request.App == app {
			return preemption.StatusReport{Status: messages.PreemptionInProgress, Limit: reservation.Resource}
		}
	}
	round := p.newRound(app.PendingRequests()[0].Partition, now, marks)
	round.computePlans()
	if report, hasPlan := round.summarizePlans(app); hasPlan {
		return report
	}
	return round.explainMissingPlan(app)
}

// summarizePlans reports the victims of the round's plans for app, and when the first plan frees its resources.
func (r *round) summarizePlans(app *scheduler.App) (report preemption.StatusReport, hasPlan bool) {
	earliestTime := messages.Never
	for _, plan := range r.plans {
		if plan.demand.request.App != app {
			continue
		}
		if plan.isDeferred {
			earliestTime = min(earliestTime, r.now) // Its reservation is accumulating resources without a kill.
			continue
		}
		earliestTime = min(earliestTime, r.computeKillTime(plan))
		report.Limit = report.Limit.Max(plan.demand.request.Capability)
		for _, victim := range plan.victims {
			report.VictimCount++
			report.Used = report.Used.Add(victim.Resource)
			report.Queue = victim.owner.queue.Path
		}
	}
	report.Status = messages.PreemptionInProgress
	if earliestTime > r.now {
		report.Status = messages.PreemptionGracePeriod
		report.AvailableAt = earliestTime
	}
	return report, earliestTime < messages.Never
}

// explainMissingPlan reports why the round has no plan for app.
func (r *round) explainMissingPlan(app *scheduler.App) preemption.StatusReport {
	snapshot := r.apps[app]
	if snapshot == nil {
		return preemption.StatusReport{Status: messages.PreemptionNotNeeded}
	}
	if leaf := snapshot.queue; r.computeEntitlement(leaf) == entitlementNone {
		return preemption.StatusReport{
			Status: messages.PreemptionAtGuarantee,
			Queue:  leaf.Path,
			Used:   leaf.totalUsage(),
			Limit:  leaf.Guarantee,
		}
	}
	for _, leaf := range r.leaves {
		if leaf.PreemptionDisabled && r.isLessThan(leaf.Guarantee, leaf.allocated) {
			return preemption.StatusReport{
				Status: messages.PreemptionVictimProtected,
				Queue:  leaf.Path,
				Used:   leaf.allocated,
				Limit:  leaf.Guarantee,
			}
		}
	}
	// No node has a victim set that lets the request fit, so nothing is preempted.
	return preemption.StatusReport{Status: messages.PreemptionIneffective}
}
