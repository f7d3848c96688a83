package surgical

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// savedPlan is the part of an uncommitted plan that the next round needs to restore it.
type savedPlan struct {
	reservation *scheduler.PreemptionReservation
	entitlement entitlement
	victims     []*scheduler.Container
}

// applyPlans creates the preemption reservations for the round's plans, and appends their victims.
func (r *round) applyPlans(victims []preemption.Victim) []preemption.Victim {
	for _, plan := range r.plans {
		if request := plan.demand.request; plan.hasVictims() {
			r.requiresReservation[request] = true
			r.policy.waitStartTimes[request] = r.lookupWaitStartTime(request)
		}
	}
	for i := range r.nodes {
		if node := &r.nodes[i]; len(node.plans) > 0 {
			victims = r.applyPlansOnNode(node, victims)
		}
	}
	r.reserveBackupNodes()
	return victims
}

// applyPlansOnNode applies node.plans. The victims of one plan are killed together, and only if that
// frees enough for its container. The reservation is committed in the round of the kill.
func (r *round) applyPlansOnNode(node *nodeSnapshot, victims []preemption.Victim) []preemption.Victim {
	surplus := node.baseAvailable // The available resources after executing only the plans that are due.
	lastKillTime := r.now
	for _, plan := range node.plans {
		lastKillTime = max(lastKillTime, r.computeKillTime(plan))
		if r.isKillDue(plan) {
			surplus = surplus.Sub(plan.demand.request.Capability)
			for _, victim := range plan.victims {
				surplus = surplus.Add(victim.Resource)
			}
		}
	}
	canKillNow := slices.ContainsFunc(node.plans, r.isKillDue) &&
		(lastKillTime == r.now || r.fitCalculator.FitsIn(resources{}, surplus))
	for _, plan := range node.plans {
		killTime := r.computeKillTime(plan)
		shouldCommit := canKillNow && r.isKillDue(plan)
		if r.isKillDue(plan) && !canKillNow {
			killTime = lastKillTime // The plan depends on the surplus of plans that are not yet due.
		}
		capability := plan.demand.request.Capability
		if canKillNow && !plan.hasVictims() && r.fitCalculator.FitsIn(capability, surplus) {
			surplus = surplus.Sub(capability)
			shouldCommit = true
		}
		if r.needsReservation(plan) {
			r.reserveForPlan(plan, shouldCommit)
		}
		if !plan.isDeferred {
			victims = r.appendVictims(victims, plan, killTime)
		}
	}
	return victims
}

// needsReservation is false if the scheduler can allocate the container of p without the policy: its request
// has needed no victims, and its node has no victims and is not reserved for another request.
func (r *round) needsReservation(p *plan) bool {
	request := p.demand.request
	isReservedForOther := p.node.Reservation != nil && p.node.Reservation.Request != request
	return r.requiresReservation[request] || isReservedForOther || slices.ContainsFunc(p.node.plans, (*plan).hasVictims)
}

// reserveForPlan creates the preemption reservation for plan. It either commits the reservation, or saves the
// plan for the next round.
func (r *round) reserveForPlan(plan *plan, shouldCommit bool) {
	reservation := r.policy.cluster.ReserveForPreemption(plan.demand.request, plan.node.Node)
	if shouldCommit {
		r.policy.cluster.CommitPreemptionReservation(reservation)
		for _, victim := range plan.victims {
			r.completionRate().excludeKill(victim.Resource.MemoryMB)
		}
		return
	}
	saved := savedPlan{reservation: reservation, entitlement: plan.demand.entitlement}
	for _, victim := range plan.victims {
		saved.victims = append(saved.victims, victim.Container)
	}
	r.policy.savedPlans = append(r.policy.savedPlans, saved)
}

// computeKillTime returns the end of the last grace period among the victims of plan, or 0 if it has none.
// For a deferred plan, it assumes that they are marked now.
func (r *round) computeKillTime(plan *plan) (killTime messages.Time) {
	gracePeriod := r.selectGracePeriod(plan.demand.entitlement)
	if plan.isDeferred {
		return r.now + gracePeriod
	}
	for _, victim := range plan.victims {
		killTime = max(killTime, victim.markedAt+gracePeriod)
	}
	return killTime
}

func (r *round) isKillDue(plan *plan) bool {
	return plan.hasVictims() && r.computeKillTime(plan) <= r.now
}

// appendVictims appends the victims of plan, with grace periods that all end at killTime.
func (r *round) appendVictims(victims []preemption.Victim, plan *plan, killTime messages.Time) []preemption.Victim {
	request := plan.demand.request
	for _, planned := range plan.victims {
		victim := preemption.Victim{
			Container:        planned.Container,
			Reason:           planned.reason,
			Beneficiary:      request.App,
			BeneficiaryQueue: request.App.QueuePath(),
			GracePeriod:      killTime - planned.markedAt,
			ReservedResource: request.Capability,
			KillOnLaunch:     r.config.KillOnLaunch,
		}
		if plan.demand.entitlement != entitlementIntraQueue && !r.calculator.Dominant {
			victim.MinRetainedMB = planned.owner.queue.Guarantee.MemoryMB
		}
		victims = append(victims, victim)
	}
	return victims
}
