package fair

import "github.com/yarnlab/yarnlab/scheduler"

// nodeOffer holds the input and the result of the search for one request to serve on node.
type nodeOffer struct {
	node      *scheduler.Node
	available Resources
	// isReservationOnly is true if no request fits in available, so that the search can skip every
	// candidate that cannot reserve.
	isReservationOnly bool
	// foundUnblockedRequest is set if a request passed the limits that do not depend on the node.
	foundUnblockedRequest bool

	// The selected request.
	request    *scheduler.PriorityRequests
	capability Resources
	locality   scheduler.Locality
}

func (o *nodeOffer) canFitRequest() bool { return o.capability.FitsIn(o.available) }

// AllocateOnNode implements [scheduler.Scheduler] as Hadoop's attemptScheduling. It serves the attempts
// for which containers on node were preempted, and then the node's reservation. If there is no valid
// reservation, it serves the candidates in scheduling order.
func (s *Scheduler) AllocateOnNode(node *scheduler.Node) {
	if !s.HasSchedulableWorkOnNode(node) {
		return
	}
	initialVersion := s.noOpCache.version
	s.assignPreemptedContainers(node)
	hadValidReservation := false
	if node.Reservation != nil {
		hadValidReservation = s.assignReservedContainer(node)
	}
	if !hadValidReservation {
		s.assignContainers(node)
	}
	s.allocatedInHeartbeat = Resources{}
	if s.noOpCache.version == initialVersion {
		s.noOpCache.markNodeExhausted(node)
	} else {
		s.noOpCache.invalidateEntries() // The result of computeClusterAvailable changes only at this point.
	}
}

// assignContainers allocates on node until no request can be served, a request reserves the node, or the
// limit per heartbeat is reached.
func (s *Scheduler) assignContainers(node *scheduler.Node) {
	const dynamicMaxAssignFraction = 0.5
	maxResourcesToAssign := scheduler.MultiplyAndRoundDown(node.Unallocated, dynamicMaxAssignFraction)
	var assignedResources Resources
	for assignedCount := 1; ; assignedCount++ {
		offer := nodeOffer{node: node, available: node.Unallocated}
		if !s.selectRequest(&offer) {
			if !offer.foundUnblockedRequest && !offer.isReservationOnly {
				s.noOpCache.blockedVersion = s.noOpCache.version
			}
			return
		}
		if !offer.canFitRequest() {
			s.cluster.ReserveNode(offer.request, node, offer.capability)
			return
		}
		s.allocateContainer(&offer, s.cluster.AllocateContainer)
		assignedResources = assignedResources.Add(offer.capability)
		if !s.config.shouldContinueAssigning(assignedCount, &assignedResources, &maxResourcesToAssign) {
			return
		}
	}
}

// shouldContinueAssigning reports whether a heartbeat that has allocated assignedCount containers, with a
// total size of assignedResources, may allocate another.
func (c *Config) shouldContinueAssigning(assignedCount int, assignedResources, maxResourcesToAssign *Resources) bool {
	switch {
	case !c.AssignMultiple:
		return false
	case c.DynamicMaxAssign:
		return assignedResources.FitsIn(*maxResourcesToAssign)
	}
	return assignedCount != c.MaxAssign
}

// allocateFunc is AllocateContainer or AllocateKeepingReservation of [scheduler.ClusterState].
type allocateFunc func(*scheduler.PriorityRequests, *scheduler.Node, scheduler.Locality, Resources) *scheduler.Container

func (s *Scheduler) allocateContainer(offer *nodeOffer, allocate allocateFunc) {
	resetAllowedLocality(offer.request, offer.locality)
	s.allocatedInHeartbeat = s.allocatedInHeartbeat.Add(offer.capability)
	allocate(offer.request, offer.node, offer.locality, offer.capability)
}

// selectRequest stores in offer the first request, in scheduling order, that fits on offer.node or may
// reserve it. It returns false if there is none.
func (s *Scheduler) selectRequest(offer *nodeOffer) bool {
	s.recomputeIfDirty()
	offer.isReservationOnly = s.isReservationOnly(&offer.available)
	return s.selectRequestInSubtree(s.root, offer)
}

func (s *Scheduler) selectRequestInSubtree(queue *queue, offer *nodeOffer) bool {
	if offer.isReservationOnly && !queue.hasReservingCandidates() {
		return false
	}
	iterator := queue.iterateCandidates(queue.mightStartAM)
	for candidate := iterator.nextCandidate(); candidate != nil; candidate = iterator.nextCandidate() {
		if offer.isReservationOnly && !candidate.mightReserve {
			continue
		}
		attempt := candidate.asAttempt
		var isSelected bool
		switch {
		case attempt == nil:
			isSelected = s.selectRequestInSubtree(candidate.asQueue, offer)
		case attempt.IsNodeBlacklisted(offer.node):
			offer.foundUnblockedRequest = true // It might be served on another node.
		default:
			isSelected = s.selectRequestOfAttempt(attempt, offer) &&
				(offer.canFitRequest() || s.canReserveNode(attempt, offer))
		}
		if isSelected {
			return true
		}
	}
	return false
}

// selectRequestOfAttempt stores in offer the highest-priority request of attempt that the limits and delay
// scheduling allow on offer.node. It ignores offer.available: if that request does not fit, no
// lower-priority request is tried.
func (s *Scheduler) selectRequestOfAttempt(attempt *AppAttempt, offer *nodeOffer) bool {
	if s.isOverAMLimit(attempt) {
		return false
	}
	for _, request := range attempt.PendingRequests() {
		if attempt.queue.findQueueOverMaxShare(&request.Capability) != nil {
			continue
		}
		offer.foundUnblockedRequest = true
		if hasContainerForNode(request, offer.node) && s.offerNodeToRequest(request, offer) {
			return true
		}
	}
	return false
}

// offerNodeToRequest counts a scheduling opportunity for request, stores request in offer, and reports
// whether delay scheduling lets it accept offer.node.
func (s *Scheduler) offerNodeToRequest(request *scheduler.PriorityRequests, offer *nodeOffer) (isAccepted bool) {
	allowedLocality := s.addSchedulingOpportunity(request)
	offer.request = request
	offer.capability, offer.locality, isAccepted = matchLocality(request, offer.node, allowedLocality)
	return isAccepted
}
