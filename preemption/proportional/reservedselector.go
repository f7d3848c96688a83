package proportional

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// selectForReservedContainers is Hadoop's ReservedContainerCandidatesSelector. It selects containers on each
// reserved node where the queues above their ideal shares have enough to let the reservation fit. The node
// with the least to preempt per reserved resource is first. It ignores which queue owns the reservation.
func (r *round) selectForReservedContainers() {
	r.computeToBePreempted(idealShareKind{countReservedAsPending: true})
	var reservations []*scheduler.Reservation
	costs := map[*scheduler.Reservation]float32{}
	for _, reservation := range r.listReservations() {
		if containers, isEnough := r.findCandidatesOnReservedNode(reservation, r.isWithinQueueTarget); isEnough {
			reservations = append(reservations, reservation)
			costs[reservation] = r.calculator.ComputeRatio(sumResources(containers), reservation.Resource)
		}
	}
	slices.SortStableFunc(reservations, func(a, b *scheduler.Reservation) int {
		return cmp.Compare(costs[a], costs[b])
	})
	for _, reservation := range reservations {
		containers, isEnough := r.findCandidatesOnReservedNode(reservation, r.tryDeductFromQueue)
		for _, container := range containers {
			if isEnough {
				r.selectContainer(container, r.newVictimTemplate(messages.PreemptForReservation, reservation.App))
				continue
			}
			// A Hadoop defect: the rollback restores toBePreempted but not totalPreemptionAllowed, so a node
			// that cannot be freed can use up the round's limit and starve the other reservations.
			queue := r.findLeaf(container.App).partitionState(container.Node.Partition)
			queue.toBePreempted = queue.toBePreempted.Add(container.Resource)
		}
	}
}

// findCandidatesOnReservedNode passes the non-AM containers on the node of reservation to tryPreempt, until
// those that it accepts would let reservation fit. It returns the accepted containers that are not selected
// already. isEnough is also false if reservation fits without preemption, counting killable containers as free.
func (r *round) findCandidatesOnReservedNode(
	reservation *scheduler.Reservation, tryPreempt func(*scheduler.Container) bool,
) (accepted []*scheduler.Container, isEnough bool) {
	available := reservation.Node.Unallocated
	var containers []*scheduler.Container
	for container := range reservation.Node.Containers() {
		if container.Killable {
			available = available.Add(container.Resource)
		} else if !container.IsAM {
			containers = append(containers, container)
		}
	}
	if r.calculator.FitsIn(reservation.Resource, available) {
		return nil, false
	}
	slices.SortFunc(containers, compareByDescendingContainerID)
	for _, container := range containers {
		if !tryPreempt(container) {
			continue
		}
		if !r.isContainerSelected[container] {
			accepted = append(accepted, container)
		}
		available = available.Add(container.Resource)
		if r.calculator.FitsIn(reservation.Resource, available) {
			return accepted, true
		}
	}
	return accepted, false
}

// compareByDescendingContainerID orders containers by Hadoop's ContainerId: by application, attempt and
// sequence number, all descending. The containers of the latest application are first, regardless of age.
func compareByDescendingContainerID(a, b *scheduler.Container) int {
	// The key is 0 for a container of the current attempt, and negative for one of an earlier attempt.
	computeAttemptKey := func(c *scheduler.Container) messages.Time { return min(c.AllocatedAt-c.App.StartedAt, 0) }
	return cmp.Or(
		scheduler.CompareSubmissionOrder(b.App, a.App),
		cmp.Compare(computeAttemptKey(b), computeAttemptKey(a)),
		cmp.Compare(b.SequenceNumber, a.SequenceNumber),
	)
}

// isWithinQueueTarget reports whether container fits in both its queue's toBePreempted and
// r.totalPreemptionAllowed.
func (r *round) isWithinQueueTarget(container *scheduler.Container) bool {
	leaf := r.findLeaf(container.App)
	return leaf != nil &&
		r.calculator.FitsIn(container.Resource, leaf.partitionState(container.Node.Partition).toBePreempted) &&
		r.calculator.FitsIn(container.Resource, r.totalPreemptionAllowed)
}

// tryDeductFromQueue subtracts container from its queue's toBePreempted and from r.totalPreemptionAllowed, if
// it fits in both.
func (r *round) tryDeductFromQueue(container *scheduler.Container) bool {
	if !r.isWithinQueueTarget(container) {
		return false
	}
	queue := r.findLeaf(container.App).partitionState(container.Node.Partition)
	queue.toBePreempted = queue.toBePreempted.Sub(container.Resource)
	r.totalPreemptionAllowed = r.totalPreemptionAllowed.Sub(container.Resource)
	return true
}

// listReservations returns all reservations, in node order. It scans the nodes only if there is one.
func (r *round) listReservations() (reservations []*scheduler.Reservation) {
	if !slices.ContainsFunc(r.rootQueue().byPartition, func(q tempQueue) bool { return !q.reserved.IsZero() }) {
		return nil
	}
	for _, node := range r.cluster.Nodes() {
		if node.Reservation != nil {
			reservations = append(reservations, node.Reservation)
		}
	}
	return reservations
}
