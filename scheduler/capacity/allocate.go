package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// AllocateOnNode implements [scheduler.Scheduler].
func (s *Scheduler) AllocateOnNode(node *scheduler.Node) {
	if s.HasSchedulableWorkOnNode(node) {
		s.allocateContainersToNode(node, s.config.MaxAssignmentsPerHeartbeat)
	}
}

// allocateContainersToNode makes up to maxAssignments proposals for node, and commits those that are accepted. It stops
// after a reservation, or after MaxOffSwitchAssignments off-switch proposals (by default, one).
func (s *Scheduler) allocateContainersToNode(node *scheduler.Node, maxAssignments int) {
	s.recomputeIfDirty()
	initialMutationCount := s.noOpCache.mutationCount
	if node.Reservation != nil {
		s.allocateFromReservedContainer(node.Reservation)
		s.markNodeExhaustedIfUnchanged(node, initialMutationCount, true)
		return
	}
	dependsOnNode := false
	offSwitchCount := 0
	for range maxAssignments {
		if offSwitchCount >= s.config.MaxOffSwitchAssignments || !s.hasAvailableResources(node) {
			break
		}
		previousMutationCount := s.noOpCache.mutationCount
		found := s.searchForProposal(node)
		dependsOnNode = dependsOnNode || s.search.dependsOnNode
		if !found {
			break
		}
		proposal := s.search.proposal
		accepted := s.search.canAcceptProposal()
		if accepted || s.noOpCache.consumeRetry() {
			s.resetSchedulingOpportunities(&proposal)
		}
		if accepted {
			s.commitProposal(&proposal)
		}
		// If the proposal was rejected and nothing changed, the next search would find the same proposal.
		if proposal.isReservation || s.noOpCache.mutationCount == previousMutationCount {
			break
		}
		if proposal.locality == scheduler.OffSwitch {
			offSwitchCount++
		}
	}
	s.markNodeExhaustedIfUnchanged(node, initialMutationCount, dependsOnNode)
}

// hasAvailableResources reports whether node is available or, with multi-node placement, any node of its partition is.
func (s *Scheduler) hasAvailableResources(node *scheduler.Node) bool {
	if s.config.MultiNodePlacement {
		return s.nodeSets.GetOrCreate(node.Partition).nodeCounts[nodeAvailable] > 0
	}
	return unwrapNode(node).status == nodeAvailable
}

// searchForProposal searches the queue tree for a request to assign to node or, with multi-node placement, to any node
// of its partition. If it returns true, s.search.proposal holds the result.
func (s *Scheduler) searchForProposal(node *scheduler.Node) bool {
	s.search = search{scheduler: s, node: node, partition: node.Partition}
	if s.config.MultiNodePlacement {
		s.search.node = nil
	}
	return s.search.assignFromRoot()
}

// canAcceptProposal checks the proposal against the user limit and the maximum of every queue up to the root. It is
// stricter than the search, which discounts all reserved and killable resources, whereas this check discounts only
// those that the proposal releases.
func (s *search) canAcceptProposal() bool {
	proposal := &s.proposal
	if proposal.hasCompletedVictim() {
		return false
	}
	var released Resources
	if proposal.reservationToRelease != nil {
		released = proposal.reservationToRelease.Resource
	}
	for _, victim := range proposal.listVictims() {
		released = released.Add(victim.Resource)
	}
	app := LookupAttempt(proposal.request.App)
	partition := proposal.node.Partition
	if s.scheduler.exceedsUserLimit(app.UserUsed(partition).Sub(released), app.applyUserWeight(s.baseUserLimit)) {
		return false
	}
	netAllocated := proposal.capability.Sub(released)
	for queue := app.LeafQueue; queue != nil; queue = queue.Parent {
		maximum := queue.selectMaxResource(partition, s.ignoreExclusivity)
		if s.scheduler.wouldExceedMax(queue.PartitionUsage(partition).Used, netAllocated, maximum) {
			return false
		}
	}
	return true
}

// commitProposal applies an accepted proposal to the cluster state.
func (s *Scheduler) commitProposal(proposal *proposal) {
	request := proposal.request
	if proposal.isReservation {
		s.state.ReserveNode(request, proposal.node, proposal.capability)
	} else {
		s.killVictims(proposal)
		if proposal.reservationToRelease != nil {
			s.state.UnreserveNode(proposal.reservationToRelease)
		}
		s.state.AllocateContainer(request, proposal.node, proposal.locality, proposal.capability)
	}
	s.killContainersToEnforceMaxCapacity(LookupAttempt(request.App), proposal.node.Partition)
}
