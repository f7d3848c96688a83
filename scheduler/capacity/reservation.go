package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// assignContainer proposes a container of size capability on node, or a reservation if it does not fit yet. It reports
// whether it stored a proposal. If limits is nil, node is already reserved for request, and no limit applies.
func (s *search) assignContainer(
	request *scheduler.PriorityRequests, node *scheduler.Node, capability Resources,
	locality scheduler.Locality, limits *resourceLimits,
) bool {
	calculator := s.scheduler.calculator
	if !calculator.FitsIn(capability, node.Capability) {
		return false
	}
	candidate := proposal{request: request, node: node, capability: capability, locality: locality}
	if !calculator.FitsIn(capability, node.Unallocated) {
		candidate.victimCount = s.scheduler.countVictims(LookupAttempt(request.App).LeafQueue, node, capability)
		candidate.isReservation = candidate.victimCount == 0
	}
	if limits != nil && !s.scheduler.applyResourceLimits(&candidate, limits) {
		return false
	}
	s.proposal = candidate
	return true
}

// applyResourceLimits reports whether limits allow proposal. A request that is at a limit, or that has a reservation
// for each pending container, may only exchange a reservation for a container. In that case applyResourceLimits sets
// proposal.reservationToRelease.
func (s *Scheduler) applyResourceLimits(proposal *proposal, limits *resourceLimits) (allowed bool) {
	needsNewContainer := shouldAllocateOrReserveNewContainer(proposal.request, proposal.capability)
	if !s.config.ReservationsContinueLooking {
		return needsNewContainer || !proposal.isReservation
	}
	overHeadroom := proposal.capability.Sub(limits.headroom)
	toUnreserve := s.calculator.Max(s.state.ClusterResource, overHeadroom, limits.amountNeededUnreserve)
	if !s.calculator.IsAnyMajorResourceAboveZero(toUnreserve) {
		if needsNewContainer {
			return true
		}
		toUnreserve = proposal.capability
	}
	if proposal.isReservation {
		return false
	}
	for _, reservation := range proposal.request.Reservations {
		if s.calculator.FitsIn(toUnreserve, reservation.Resource) {
			proposal.reservationToRelease = reservation
			return true
		}
	}
	return false
}

// shouldAllocateOrReserveNewContainer reports whether request may get a container or a reservation in addition to its
// existing reservations.
func shouldAllocateOrReserveNewContainer(request *scheduler.PriorityRequests, capability Resources) bool {
	reservedCount := len(request.Reservations)
	pendingCount := int(request.Count)
	return reservedCount < pendingCount ||
		computeReservationStarvation(request, capability, request.ReReservations)+pendingCount > reservedCount
}

// computeReservationStarvation returns how many nodes request may reserve in excess of its pending containers. The
// result grows with reReservations, and grows more slowly for a larger capability.
func computeReservationStarvation(request *scheduler.PriorityRequests, capability Resources, reReservations int) int {
	queue := LookupAttempt(request.App).LeafQueue
	nodeFactor := queue.scheduler.calculator.ComputeRatio(capability, queue.MaxAllocation)
	growthRate := 1 - min(nodeFactor, queue.minimumAllocationFactor)
	return int(float32(reReservations) / float32(len(request.Reservations)) * growthRate)
}

// allocateFromReservedContainer handles the heartbeat of a reserved node, which can serve only its reservation.
func (s *Scheduler) allocateFromReservedContainer(reservation *scheduler.Reservation) {
	request := reservation.Request
	node := reservation.Node
	if request.Count == 0 {
		s.state.UnreserveNode(reservation)
		return
	}
	s.search = search{scheduler: s, node: node, partition: node.Partition}
	state := s.search.assignContainersOnNode(request, node, nil)
	if state != proposed {
		return
	}
	proposal := s.search.proposal
	switch {
	case proposal.isReservation:
		s.addReReservation(request, proposal.capability)
	case !proposal.hasCompletedVictim():
		s.killVictims(&proposal)
		// The usage stays the same only if the request still has the capability that was reserved.
		s.fulfillingReservation = proposal.capability == reservation.Resource
		s.state.AllocateContainer(request, node, proposal.locality, proposal.capability)
		s.fulfillingReservation = false
	}
}

// addReReservation counts a heartbeat on which a reservation of request could not be fulfilled. It stops counting when
// a higher count can no longer change a decision, so that the noOpCache stays valid.
func (s *Scheduler) addReReservation(request *scheduler.PriorityRequests, capability Resources) {
	const unboundedReReservations = 1 << 30
	reservedCount := len(request.Reservations)
	if computeReservationStarvation(request, capability, request.ReReservations) < reservedCount &&
		computeReservationStarvation(request, capability, unboundedReReservations) >= reservedCount {
		s.noOpCache.setRequestCounter(&request.ReReservations, request.ReReservations+1)
	}
}
