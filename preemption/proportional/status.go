package proportional

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// ComputeStatus implements [preemption.Policy] with a dry run of one round.
func (p *editPolicy) ComputeStatus(
	now messages.Time, app *scheduler.App, marks *preemption.MarkSet,
) preemption.StatusReport {
	if p.config.ObserveOnly {
		return preemption.StatusReport{Status: messages.PreemptionDisabled}
	}
	p.round.runSelectors(p.scheduler.RootQueue(), now, true)
	return p.round.evaluateSelection(app, marks)
}

// evaluateSelection reports whether the victims of the round serve the highest-priority request of app.
func (r *round) evaluateSelection(app *scheduler.App, marks *preemption.MarkSet) preemption.StatusReport {
	leaf := r.findLeaf(app)
	if leaf == nil {
		return preemption.StatusReport{Status: messages.PreemptionNotNeeded}
	}
	request := app.PendingRequests()[0]
	state := leaf.partitionState(request.Partition)
	entitlement := state.Guarantee
	if r.config.BalanceQueues {
		entitlement = r.calculator.Max(r.cluster.ClusterResource, entitlement, state.IdealAssigned)
	}
	isUnderserved := r.compareResources(state.usedDeductReserved(), entitlement) < 0
	var victims []preemption.Victim
	for _, victim := range r.victims {
		container := victim.Container
		freesSharedResources := container.App.Queue != app.Queue && container.Node.Partition == request.Partition
		if victim.Beneficiary == app || isUnderserved && freesSharedResources {
			victims = append(victims, victim)
		}
	}
	if len(victims) == 0 && !isUnderserved {
		return preemption.StatusReport{
			Status: messages.PreemptionAtGuarantee,
			Queue:  leaf.source.Path,
			Used:   state.usedDeductReserved(),
			Limit:  entitlement,
		}
	}
	report := preemption.EvaluateVictims(r.cluster, request, victims, marks)
	if len(victims) == 0 && report.Status == messages.PreemptionIneffective {
		// Without a blocking rule, the policy finds nothing to preempt although the request does not fit.
		if blocked, found := r.findBlockingRule(leaf, request.Partition); found {
			return blocked
		}
	}
	return report
}

// findBlockingRule returns the rule that prevents preemption for beneficiary from the other leaves above
// their guarantees. It reports the leaf that is closest to being preempted, which has the highest Status.
func (r *round) findBlockingRule(
	beneficiary *queueSnapshot, partition *scheduler.Partition,
) (closest preemption.StatusReport, found bool) {
	for _, leaf := range r.leaves {
		state := leaf.partitionState(partition)
		if leaf == beneficiary || r.compareResources(state.usedDeductReserved(), state.Guarantee) <= 0 {
			continue
		}
		if report := r.findRuleProtectingLeaf(leaf, partition); report.Status > closest.Status {
			closest = report
		}
	}
	return closest, closest.Status != messages.PreemptionNotNeeded
}

// findRuleProtectingLeaf returns the first rule that prevents preemption from leaf, or the zero report.
func (r *round) findRuleProtectingLeaf(leaf *queueSnapshot, partition *scheduler.Partition) preemption.StatusReport {
	state := leaf.partitionState(partition)
	report := preemption.StatusReport{Queue: leaf.source.Path, Used: state.Used}
	smallest, hasNonAMContainer := r.findSmallestNonAMContainer(leaf, partition)
	switch roundLimit := r.computeRoundLimit(); {
	case state.PreemptionDisabled || !hasNonAMContainer:
		report.Status = messages.PreemptionVictimProtected
		report.Limit = state.Guarantee
	case r.isInDeadZone(state):
		report.Status = messages.PreemptionDeadZone
		report.Limit = r.computeDeadZoneLimit(state)
	case !r.calculator.FitsIn(smallest, roundLimit):
		report.Status = messages.PreemptionRoundLimit
		report.Used = smallest
		report.Limit = roundLimit
	default:
		return preemption.StatusReport{}
	}
	return report
}

func (r *round) findSmallestNonAMContainer(
	leaf *queueSnapshot, partition *scheduler.Partition,
) (smallest resources, found bool) {
	for _, app := range r.listActiveApps(leaf) {
		for container := range app.Containers() {
			if container.IsAM || container.Node.Partition != partition {
				continue
			}
			if !found || r.compareResources(container.Resource, smallest) < 0 {
				smallest = container.Resource
				found = true
			}
		}
	}
	return smallest, found
}
