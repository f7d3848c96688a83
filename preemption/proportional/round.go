package proportional

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/preemption/idealshare"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

type resources = messages.Resources

// round is the working state of one run of the policy.
type round struct {
	config     *Config
	cluster    *scheduler.ClusterState
	calculator scheduler.ResourceCalculator
	now        messages.Time
	snapshot
	idealShareCalculator idealshare.Calculator

	totalPreemptionAllowed resources           // The part of the round's limit that is not yet used.
	selected               []selectedCandidate // In order of selection.
	isContainerSelected    map[*scheduler.Container]bool

	// The results.
	victims              []preemption.Victim
	reservationsToRemove []*scheduler.Reservation // May contain duplicates.

	containerBuffer []*scheduler.Container // Backs the result of listPreemptableContainers.
}

// computeRoundLimit returns TotalPreemptionPerRound of the cluster.
func (r *round) computeRoundLimit() resources {
	return scheduler.MultiplyAndRoundDown(r.cluster.ClusterResource, float64(r.config.TotalPreemptionPerRound))
}

// runSelectors takes a snapshot and runs the enabled selectors. If isDryRun is true, it modifies nothing
// outside r.
func (r *round) runSelectors(root *capacity.Queue, now messages.Time, isDryRun bool) {
	r.now = now
	r.totalPreemptionAllowed = r.computeRoundLimit()
	r.selected = r.selected[:0]
	r.victims = r.victims[:0]
	r.reservationsToRemove = r.reservationsToRemove[:0]
	clear(r.isContainerSelected)
	r.takeSnapshot(root, r.cluster.Partitions(), isDryRun)

	if r.config.QueuePriority.Enabled {
		r.runSelector(r.selectByQueuePriority)
	}
	if r.config.SelectForReservedContainers {
		r.runSelector(r.selectForReservedContainers)
	}
	r.runSelector(func() {
		r.selectFIFOCandidates(idealShareKind{countReservedAsPending: r.config.CountReservedAsPending})
	})
	if r.config.BalanceQueues {
		r.runSelector(func() { r.selectFIFOCandidates(idealShareKind{balanceQueues: true}) })
	}
	if r.config.IntraQueue.Enabled {
		r.runSelector(r.selectIntraQueueCandidates)
	}
}

// runSelector calls selectCandidates, and appends the containers that it selects to r.victims, grouped by
// application.
func (r *round) runSelector(selectCandidates func()) {
	firstNewIndex := len(r.selected)
	selectCandidates()
	for _, selected := range groupByApp(r.selected[firstNewIndex:]) {
		if selected.container != nil {
			r.victims = append(r.victims, selected.victim)
		}
	}
}

// newVictimTemplate returns a victim without a container, for use with selectContainer.
func (r *round) newVictimTemplate(reason messages.PreemptionReason, beneficiary *scheduler.App) preemption.Victim {
	return preemption.Victim{
		Reason:           reason,
		Beneficiary:      beneficiary,
		BeneficiaryQueue: beneficiary.QueuePath(),
		GracePeriod:      r.config.MaxWaitBeforeKill,
	}
}

// selectContainer selects container. All other fields of its victim are copied from template.
func (r *round) selectContainer(container *scheduler.Container, template preemption.Victim) {
	victim := template
	victim.Container = container
	r.isContainerSelected[container] = true
	r.selected = append(r.selected, selectedCandidate{candidate: newContainerCandidate(container), victim: victim})
}

func (r *round) isReservationSelected(reservation *scheduler.Reservation) bool {
	return slices.ContainsFunc(r.selected, func(s selectedCandidate) bool { return s.reservation == reservation })
}

// listPreemptableContainers returns the containers of app that are neither killable nor selected: the lowest
// priority (the highest number) first, and then the newest first. The slice is valid until the next call.
func (r *round) listPreemptableContainers(app *scheduler.App) []*scheduler.Container {
	r.containerBuffer = r.containerBuffer[:0]
	for container := range app.ContainersNewestFirst() {
		if !container.Killable && !r.isContainerSelected[container] {
			r.containerBuffer = append(r.containerBuffer, container)
		}
	}
	slices.SortFunc(r.containerBuffer, func(a, b *scheduler.Container) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(b.SequenceNumber, a.SequenceNumber))
	})
	return r.containerBuffer
}

// The next three methods compare resources by their shares of the whole cluster, not of a partition.

func (r *round) compareResources(a, b resources) int {
	return r.calculator.Compare(r.cluster.ClusterResource, a, b)
}

func (r *round) isPositive(amount resources) bool {
	return r.calculator.IsPositive(r.cluster.ClusterResource, amount)
}

func (r *round) minResource(a, b resources) resources {
	return r.calculator.Min(r.cluster.ClusterResource, a, b)
}
