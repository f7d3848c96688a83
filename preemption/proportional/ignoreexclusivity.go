package proportional

import (
	"cmp"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// isIgnoringExclusivity reports whether the candidate was requested without a node label, but is in a
// labeled, non-exclusive partition. Hadoop calls these ignorePartitionExclusivityContainers.
func (c candidate) isIgnoringExclusivity() bool {
	return c.requestedPartition.IsDefault() && !c.partition.IsDefault()
}

// selectIgnoreExclusivityCandidates selects those containers and reservations of apps, by descending
// application ID and then newest first.
func (r *round) selectIgnoreExclusivityCandidates(
	apps []*capacity.App, target preemptionTarget, template preemption.Victim,
) {
	if _, ok := target.toObtain[r.cluster.DefaultPartition()]; ok && len(target.toObtain) == 1 {
		return
	}
	var candidates []candidate
	for _, app := range apps {
		candidates = r.appendIgnoreExclusivityCandidates(candidates, app.App)
	}
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(
			scheduler.CompareSubmissionOrder(b.app, a.app),
			cmp.Compare(b.sequenceNumber(), a.sequenceNumber()),
		)
	})
	for _, candidate := range candidates {
		if !r.tryDeductFromTarget(target, candidate) {
			continue
		}
		if container := candidate.container; container != nil {
			// A Hadoop defect: if a container began as a reservation, the kill is still sent to that reservation.
			// The application receives preemption notices, but the container is never killed.
			victim := template
			victim.SkipKill = container.CreatedAt < container.AllocatedAt
			r.selectContainer(container, victim)
		} else {
			r.selected = append(r.selected, selectedCandidate{candidate: candidate, victim: template})
		}
	}
}

func (r *round) appendIgnoreExclusivityCandidates(candidates []candidate, app *scheduler.App) []candidate {
	for _, request := range app.Requests() {
		for _, reservation := range request.Reservations {
			candidate := newReservationCandidate(reservation)
			if candidate.isIgnoringExclusivity() && !r.isReservationSelected(reservation) {
				candidates = append(candidates, candidate)
			}
		}
	}
	for container := range app.Containers() {
		candidate := newContainerCandidate(container)
		if candidate.isIgnoringExclusivity() && !r.isContainerSelected[container] {
			candidates = append(candidates, candidate)
		}
	}
	return candidates
}

// collectExpiredReservations returns the selected reservations that ignore exclusivity and whose grace
// period has ended. Unlike other reservations they get a container's grace period, although their
// application receives no notice.
func (p *editPolicy) collectExpiredReservations(now messages.Time) (expired []*scheduler.Reservation) {
	for _, selected := range p.round.selected {
		reservation := selected.reservation
		if reservation == nil || !selected.isIgnoringExclusivity() || p.config.LazyPreemption {
			continue
		}
		if selectedAt, ok := p.reservationSelectedAt[reservation]; !ok {
			p.reservationSelectedAt[reservation] = now
		} else if selectedAt+selected.victim.GracePeriod <= now {
			expired = append(expired, reservation)
		}
	}
	maps.DeleteFunc(p.reservationSelectedAt, func(_ *scheduler.Reservation, selectedAt messages.Time) bool {
		return selectedAt+p.config.markExpiry() < now
	})
	return expired
}
