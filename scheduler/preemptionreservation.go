package scheduler

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// PreemptionReservation reserves resources on Node for one container of Request while preemption frees them. Resource
// is subtracted from Node.Unallocated immediately, so no scheduler can allocate the freed resources to another request.
// The ClusterState allocates the container on the first heartbeat of Node at which it fits.
type PreemptionReservation struct {
	Request  *PriorityRequests
	Node     *Node
	Resource Resources
	// Committed is set once containers have been killed for the reservation. It then counts as allocated, so that
	// Request cannot be satisfied on another node, which would make those kills ineffective.
	Committed   bool
	CommittedAt messages.Time

	containerTemplate Container // The result of decrementOutstanding. It is valid only if Committed is set.
	released          bool
}

// PreemptionReservations returns all preemption reservations, oldest first. The caller must not modify the slice.
func (s *ClusterState) PreemptionReservations() []*PreemptionReservation {
	return s.preemptionReservations
}

// PreemptionReservations returns the node's preemption reservations, oldest first. The caller must not modify the
// slice.
func (n *Node) PreemptionReservations() []*PreemptionReservation { return n.preemptionReservations }

// ReserveForPreemption creates an uncommitted reservation on node for one container of request.
// The scheduler must be a [PreemptionView].
func (s *ClusterState) ReserveForPreemption(request *PriorityRequests, node *Node) *PreemptionReservation {
	reservation := &PreemptionReservation{Request: request, Node: node, Resource: request.Capability}
	s.preemptionReservations = append(s.preemptionReservations, reservation)
	node.preemptionReservations = append(node.preemptionReservations, reservation)
	s.setUnallocated(node, node.Unallocated.Sub(reservation.Resource))
	s.reservationObserver.OnPreemptionReservationChanged(reservation, Resources{})
	return reservation
}

// CommitPreemptionReservation sets reservation.Committed and decrements its request, whose Count must be positive.
func (s *ClusterState) CommitPreemptionReservation(reservation *PreemptionReservation) {
	request := reservation.Request
	node := reservation.Node
	reservation.Committed = true
	reservation.CommittedAt = s.now
	locality := request.computeLocality(node)
	reservation.containerTemplate = s.decrementOutstanding(request, node, locality, reservation.Resource)
	s.reservationObserver.OnPreemptionReservationChanged(reservation, reservation.Resource)
}

// CancelPreemptionReservations removes each reservation for which shouldCancel returns true. If the reservation was
// committed, its resource request is restored.
func (s *ClusterState) CancelPreemptionReservations(shouldCancel func(*PreemptionReservation) bool) {
	for _, reservation := range s.preemptionReservations {
		if !shouldCancel(reservation) {
			continue
		}
		s.releasePreemptionReservation(reservation)
		if reservation.Committed {
			s.restoreResourceRequest(&reservation.containerTemplate)
		}
	}
	isReleased := func(r *PreemptionReservation) bool { return r.released }
	s.preemptionReservations = slices.DeleteFunc(s.preemptionReservations, isReleased)
}

// releasePreemptionReservation returns the resources of reservation to its node and, if it was committed, subtracts
// them from the scheduler's usage. The caller removes it from s.preemptionReservations.
func (s *ClusterState) releasePreemptionReservation(reservation *PreemptionReservation) {
	node := reservation.Node
	reservation.released = true
	node.preemptionReservations = RemoveItem(node.preemptionReservations, reservation)
	s.setUnallocated(node, node.Unallocated.Add(reservation.Resource))
	var charged Resources
	if reservation.Committed {
		charged = reservation.Resource
	}
	s.reservationObserver.OnPreemptionReservationChanged(reservation, charged.MultiplyBy(-1))
}

// allocateReservedResources allocates containers for the preemption reservations that now fit on node. Committed
// reservations are served first and strictly in order: one that does not fit blocks all that follow it.
func (s *ClusterState) allocateReservedResources(node *Node) {
	available := node.Unallocated
	for _, reservation := range node.preemptionReservations {
		available = available.Add(reservation.Resource)
	}
	for _, committed := range [...]bool{true, false} {
		for _, reservation := range slices.Clone(node.preemptionReservations) {
			if reservation.Committed != committed {
				continue
			}
			if !s.Config.Calculator.FitsIn(reservation.Resource, available) {
				if committed {
					return
				}
				continue
			}
			allocated := s.fulfillPreemptionReservation(reservation)
			if allocated {
				available = available.Sub(reservation.Resource)
			}
		}
	}
}

// fulfillPreemptionReservation removes reservation and reports whether it allocated a container for it. A committed
// reservation is always allocated. An uncommitted one is allocated only if its request is still pending, has the same
// capability, and is within the scheduler's limits.
func (s *ClusterState) fulfillPreemptionReservation(reservation *PreemptionReservation) bool {
	request := reservation.Request
	node := reservation.Node
	s.releasePreemptionReservation(reservation)
	s.preemptionReservations = RemoveItem(s.preemptionReservations, reservation)
	if reservation.Committed {
		s.createContainer(reservation.containerTemplate, request.App.assignSequenceNumber(), s.now)
		return true
	}
	view := s.Scheduler.(PreemptionView)
	if request.Count <= 0 || request.Capability != reservation.Resource || !view.CanAllocate(request, node) {
		return false
	}
	s.AllocateContainer(request, node, request.computeLocality(node), reservation.Resource)
	return true
}
