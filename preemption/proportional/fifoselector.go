package proportional

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// selectFIFOCandidates is Hadoop's FifoCandidatesSelector. It selects toBePreempted from every leaf. It
// ignores which nodes the containers are on, so the freed resources may not fit any pending request.
func (r *round) selectFIFOCandidates(kind idealShareKind) {
	r.computeToBePreempted(kind)
	for _, selected := range groupByApp(r.selected) {
		if leaf := r.findLeaf(selected.app); leaf != nil {
			r.deductSelectedCandidate(&leaf.partitionState(selected.partition).toBePreempted, selected.candidate)
		}
	}
	template := preemption.Victim{Reason: messages.PreemptForGuarantee, GracePeriod: r.config.MaxWaitBeforeKill}
	if kind.balanceQueues {
		template.Reason = messages.PreemptForBalance
		if r.config.BalanceMaxWaitBeforeKill > 0 {
			template.GracePeriod = r.config.BalanceMaxWaitBeforeKill
		}
	}
	firstNewIndex := len(r.selected)
	for _, leaf := range r.leaves {
		if target := r.newPreemptionTarget(leaf); !target.isMet() {
			r.selectFromLeaf(leaf, target, template)
		}
	}
	r.setBeneficiaryQueues(r.selected[firstNewIndex:])
}

// selectFromLeaf selects from leaf until target is met, in this order:
//
//  1. Containers and reservations that ignore partition exclusivity.
//  2. For each application in reverse scheduling order, its reservations and then its non-AM containers.
//  3. AM containers.
func (r *round) selectFromLeaf(leaf *queueSnapshot, target preemptionTarget, template preemption.Victim) {
	apps := r.listActiveApps(leaf)
	r.selectIgnoreExclusivityCandidates(apps, target, template)
	var amContainers []*scheduler.Container
	for _, app := range slices.Backward(apps) {
		r.selectReservations(app.App, target)
		if target.isMet() {
			return
		}
		for _, container := range r.listPreemptableContainers(app.App) {
			if container.IsAM {
				amContainers = append(amContainers, container)
			} else if r.tryDeductFromTarget(target, newContainerCandidate(container)) {
				r.selectContainer(container, template)
			}
		}
	}
	r.selectAMContainers(leaf, amContainers, target, template)
}

// selectReservations removes reservations of app until target is met. They get no grace period, and are
// removed even if they cannot be deducted from target.
func (r *round) selectReservations(app *scheduler.App, target preemptionTarget) {
	for _, request := range app.Requests() {
		for _, reservation := range request.Reservations {
			if target.isMet() || r.isReservationSelected(reservation) {
				continue
			}
			candidate := newReservationCandidate(reservation)
			if r.tryDeductFromTarget(target, candidate) {
				r.selected = append(r.selected, selectedCandidate{candidate: candidate})
			}
			r.reservationsToRemove = append(r.reservationsToRemove, reservation)
		}
	}
}

// selectAMContainers selects from amContainers only while the remaining ones use more than
// maximum-am-resource-percent of the guarantee of leaf.
func (r *round) selectAMContainers(
	leaf *queueSnapshot, amContainers []*scheduler.Container, target preemptionTarget, template preemption.Victim,
) {
	amUsed := sumResources(amContainers)
	guarantee := leaf.partitionState(r.cluster.DefaultPartition()).Guarantee
	maxAMCapacity := scheduler.MultiplyAndRoundDown(guarantee, float64(leaf.source.MaxAMResourcePercent))
	for _, container := range amContainers {
		if r.compareResources(amUsed, maxAMCapacity) <= 0 {
			return
		}
		if r.tryDeductFromTarget(target, newContainerCandidate(container)) {
			r.selectContainer(container, template)
			amUsed = amUsed.Sub(container.Resource)
		}
	}
}

// setBeneficiaryQueues sets the BeneficiaryQueue of each selection to the leaf that is furthest below its
// ideal share in the selection's partition. The value is only recorded in the journal.
func (r *round) setBeneficiaryQueues(selections []selectedCandidate) {
	if len(selections) == 0 {
		return
	}
	for _, partition := range r.cluster.Partitions() {
		var beneficiaryPath string
		var maxDeficit resources
		for _, leaf := range r.leaves {
			state := leaf.partitionState(partition)
			deficit := state.IdealAssigned.Sub(state.usedDeductReserved())
			if r.compareResources(deficit, maxDeficit) > 0 {
				beneficiaryPath = leaf.source.Path
				maxDeficit = deficit
			}
		}
		for i := range selections {
			if selections[i].partition == partition {
				selections[i].victim.BeneficiaryQueue = beneficiaryPath
			}
		}
	}
}
