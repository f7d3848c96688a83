package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// assignContainersOnNode tries to assign request to node, and counts the scheduling opportunity. The argument limits is
// nil if node is already reserved for request.
func (s *search) assignContainersOnNode(
	request *scheduler.PriorityRequests, node *scheduler.Node, limits *resourceLimits,
) allocationState {
	if request.App.IsNodeBlacklisted(node) {
		return appSkipped
	}
	state := s.assignAtBestLocality(request, node, limits, request.SchedulingOpportunities+1)
	// An unreserved node that relaxLocality=false excludes is not a scheduling opportunity.
	if state != prioritySkipped || node.Reservation != nil {
		s.scheduler.incrementOpportunities(&request.SchedulingOpportunities)
	}
	return state
}

// assignAtBestLocality tries a node-local, a rack-local and an off-switch assignment, in that order. The last two are
// allowed only if opportunities, which includes the current one, exceeds their locality delay.
func (s *search) assignAtBestLocality(
	request *scheduler.PriorityRequests, node *scheduler.Node, limits *resourceLimits, opportunities int,
) allocationState {
	if request.NumResourceNames() > 0 {
		if rackAsk := request.LookupPendingAsk(node.RackNameID); rackAsk.Count > 0 {
			hostAsk := request.LookupPendingAsk(node.HostNameID)
			if hostAsk.Count > 0 && s.assignContainer(request, node, hostAsk.Capability, scheduler.NodeLocal, limits) {
				return proposed
			}
			if rackAsk.RelaxLocalityDisabled {
				return prioritySkipped
			}
			canAssign := opportunities > s.scheduler.computeNodeLocalityDelay()
			if canAssign && s.assignContainer(request, node, rackAsk.Capability, scheduler.RackLocal, limits) {
				return proposed
			}
		}
	}
	if request.RelaxLocalityDisabled {
		return prioritySkipped
	}
	canAssign := node.Reservation != nil || s.scheduler.canAssignOffSwitch(request, opportunities)
	if canAssign && s.assignContainer(request, node, request.Capability, scheduler.OffSwitch, limits) {
		return proposed
	}
	return appSkipped
}

// computeNodeLocalityDelay returns node-locality-delay, capped at the node count.
func (s *Scheduler) computeNodeLocalityDelay() int {
	return min(len(s.state.Nodes()), s.config.NodeLocalityDelay)
}

// canAssignOffSwitch reports whether opportunities exceeds the delay for an off-switch container. If
// rack-locality-additional-delay is not set, that delay grows with the pending containers and the resource names of
// request.
func (s *Scheduler) canAssignOffSwitch(request *scheduler.PriorityRequests, opportunities int) bool {
	nodeCount := len(s.state.Nodes())
	switch {
	case request.NumResourceNames() == 0:
		return true
	case s.config.RackLocalityAdditionalDelay >= 0:
		return opportunities > min(nodeCount, s.config.NodeLocalityDelay+s.config.RackLocalityAdditionalDelay)
	}
	localityWaitFactor := min(float32(request.NumResourceNames())/float32(nodeCount), 1)
	return float32(opportunities) > min(float32(nodeCount), float32(request.Count)*localityWaitFactor)
}

// applyNonExclusiveDelay counts a scheduling opportunity for a request for the default partition, and reports whether
// the search may continue with request. A request may use a non-exclusive partition only after as many opportunities as
// the cluster has nodes.
func (s *search) applyNonExclusiveDelay(request *scheduler.PriorityRequests) (canContinue bool) {
	if !request.Partition.IsDefault() {
		return !s.ignoreExclusivity
	}
	if s.scheduler.hasNonExclusivePartition() {
		s.scheduler.incrementOpportunities(&request.NonPartitionedOpportunities)
	}
	return !s.ignoreExclusivity || request.NonPartitionedOpportunities >= len(s.scheduler.state.Nodes())
}

func (s *Scheduler) hasNonExclusivePartition() bool {
	for _, partition := range s.state.Partitions() {
		if !partition.Exclusive {
			return true
		}
	}
	return false
}

// incrementOpportunities increments counter, up to [scheduler.ClusterState.MaxSchedulingOpportunities].
func (s *Scheduler) incrementOpportunities(counter *int) {
	if *counter < s.state.MaxSchedulingOpportunities() {
		s.noOpCache.setRequestCounter(counter, *counter+1)
	}
}

// resetSchedulingOpportunities resets the delay counters of the request of proposal. It also applies to a proposal that
// is rejected afterwards.
func (s *Scheduler) resetSchedulingOpportunities(proposal *proposal) {
	request := proposal.request
	if proposal.locality == scheduler.NodeLocal ||
		proposal.locality == scheduler.RackLocal && s.config.RackLocalityFullReset {
		s.noOpCache.setRequestCounter(&request.SchedulingOpportunities, 0)
	}
	if proposal.node.Partition.IsDefault() {
		s.noOpCache.setRequestCounter(&request.NonPartitionedOpportunities, 0)
	}
}
