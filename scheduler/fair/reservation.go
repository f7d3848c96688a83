package fair

import (
	"math"

	"github.com/yarnlab/yarnlab/scheduler"
)

// canReserveNode reports whether offer.request, which does not fit on offer.node, may reserve it. The
// attempt must be starved, the container must reach the reservation threshold, and the node must have no
// resources preempted for attempt. Unless the request is node-local, ReservableNodesRatio also applies.
func (s *Scheduler) canReserveNode(attempt *AppAttempt, offer *nodeOffer) bool {
	if !s.isStarved(attempt) || !s.isAtLeastReservationThreshold(attempt, &offer.capability) {
		return false
	}
	if lookupNodeState(offer.node).findPreemptedResources(attempt) != nil {
		return false
	}
	switch offer.locality {
	case scheduler.NodeLocal:
		return true
	case scheduler.RackLocal:
		rack := offer.node.RackNameID
		return attempt.countReservationsInRack(rack) < s.computeMaxReservations(s.cluster.NodesByResourceName(rack))
	}
	return attempt.reservationCount < s.computeMaxReservations(s.cluster.Nodes())
}

// canReserveSomeNode is false only if canReserveNode is false for attempt on every node.
func (s *Scheduler) canReserveSomeNode(attempt *AppAttempt) bool {
	for _, request := range attempt.PendingRequests() {
		if !attempt.hasMixedCapabilities && !s.isAtLeastReservationThreshold(attempt, &request.Capability) {
			continue
		}
		if request.NumResourceNames() > 0 || attempt.reservationCount < s.computeMaxReservations(s.cluster.Nodes()) {
			return s.isStarved(attempt)
		}
	}
	return false
}

func (s *Scheduler) isAtLeastReservationThreshold(attempt *AppAttempt, capability *Resources) bool {
	calculator := s.selectCalculator(attempt.queue.policy)
	return calculator.Compare(s.cluster.ClusterResource, *capability, s.reservationThreshold) >= 0
}

// computeMaxReservations returns how many of nodes one attempt may reserve.
func (s *Scheduler) computeMaxReservations(nodes []*scheduler.Node) int {
	return int(scheduler.TruncateToInt64(math.Ceil(float64(float32(len(nodes)) * s.config.ReservableNodesRatio))))
}

func (a *AppAttempt) countReservationsInRack(rack scheduler.ResourceNameID) (count int) {
	for _, request := range a.Requests() {
		for _, reservation := range request.Reservations {
			if reservation.Node.RackNameID == rack {
				count++
			}
		}
	}
	return count
}

// isValidReservation reports whether the request of reservation could still be allocated on its node.
func (s *Scheduler) isValidReservation(reservation *scheduler.Reservation) bool {
	attempt := LookupAttempt(reservation.App)
	return hasContainerForNode(reservation.Request, reservation.Node) &&
		attempt.queue.findQueueOverMaxShare(&reservation.Request.Capability) == nil &&
		!s.isOverAMLimit(attempt)
}

// assignReservedContainer allocates the reserved container of node if it now fits. If the reservation is no
// longer valid, it unreserves the node and returns false.
func (s *Scheduler) assignReservedContainer(node *scheduler.Node) (isValid bool) {
	reservation := node.Reservation
	if !s.isValidReservation(reservation) {
		s.cluster.UnreserveNode(reservation)
		return false
	}
	if !reservation.Resource.FitsIn(node.Unallocated) {
		return true
	}
	offer := nodeOffer{node: node, available: node.Unallocated}
	if s.offerNodeToRequest(reservation.Request, &offer) && offer.canFitRequest() {
		s.allocateContainer(&offer, s.cluster.AllocateContainer)
	}
	return true
}
