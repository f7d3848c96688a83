package scheduler

import "github.com/yarnlab/yarnlab/messages"

// BlockingConstraint is one limit or shortage that keeps a request pending.
type BlockingConstraint struct {
	Reason messages.WaitReason
	Queue  string // The path of the queue that has the limit, or "" if it is not a queue's limit.
	Label  string // The node label of the blocked request.
	// Used and Limit are the current value and the bound of a limit on resources.
	Used, Limit Resources
	// Reserved is the part of Used that other requests have reserved. It is zero if the allocated containers alone
	// reach Limit.
	Reserved Resources
	// AppCount and MaxAppCount are the current value and the bound of a limit on running applications.
	AppCount, MaxAppCount int
	PerUser               bool      // The limit on running applications is the user's instead of a queue's.
	Requested             Resources // The capability of the blocked request.
}

// availability summarizes the unallocated resources of the cluster for one availabilityKey. A node is eligible if its
// partition can serve the requested partition.
type availability struct {
	unallocated          Resources // The sum over the eligible nodes.
	fitsOnEligibleNode   bool
	fitsOnIneligibleNode bool
	// lackingDimension is a resource type that an eligible node with enough memory lacks, or 0 if there is none.
	lackingDimension int
}

// availabilityKey is the partition and capability of a request.
type availabilityKey struct {
	partition  *Partition
	capability Resources
}

// AppendNodeConstraints appends the constraints that the nodes, as opposed to queue limits, impose on request. If there
// are none and constraints is empty, it appends ReasonBehindOthers.
func (s *ClusterState) AppendNodeConstraints(
	constraints []BlockingConstraint, request *PriorityRequests,
) []BlockingConstraint {
	if len(s.nodes) == 0 {
		// Every limit is zero in an empty cluster, so the constraints found so far are not the cause.
		return []BlockingConstraint{{Reason: messages.ReasonNoNodes, Requested: request.Capability}}
	}
	partition := request.Partition
	available := s.computeAvailability(partition, request.Capability)
	addConstraint := func(reason messages.WaitReason) {
		constraints = append(constraints, BlockingConstraint{
			Reason:    reason,
			Label:     partition.Name,
			Requested: request.Capability,
			Limit:     partition.TotalResource,
			Used:      partition.TotalResource.Sub(available.unallocated),
		})
	}
	if !available.fitsOnEligibleNode && available.fitsOnIneligibleNode {
		addConstraint(messages.ReasonPartition)
	}
	switch {
	case !s.Config.Calculator.FitsIn(request.Capability, available.unallocated):
		addConstraint(messages.ReasonInsufficientResources)
	case !available.fitsOnEligibleNode:
		addConstraint(messages.ReasonNoNodeFits)
	case !s.fitsOnUsableNode(request):
		addConstraint(messages.ReasonPlacement)
	case len(constraints) == 0:
		addConstraint(messages.ReasonBehindOthers)
	}
	return constraints
}

// computeAvailability scans all nodes. It caches the result, because many pending applications request the same
// partition and capability.
func (s *ClusterState) computeAvailability(partition *Partition, capability Resources) availability {
	key := availabilityKey{partition: partition, capability: capability}
	if cached, ok := s.availabilityCache[key]; ok {
		return cached
	}
	var result availability
	for _, node := range s.nodes {
		fits := s.Config.Calculator.FitsIn(capability, node.Unallocated)
		if node.Partition.CanServe(partition) {
			result.unallocated = result.unallocated.Add(node.Unallocated.Max(Resources{}))
			result.fitsOnEligibleNode = result.fitsOnEligibleNode || fits
			if !fits && result.lackingDimension == 0 {
				result.lackingDimension = s.findExceededDimension(capability, node.Unallocated)
			}
		} else {
			result.fitsOnIneligibleNode = result.fitsOnIneligibleNode || fits
		}
	}
	if s.availabilityCache == nil {
		s.availabilityCache = map[availabilityKey]availability{}
	}
	s.availabilityCache[key] = result
	return result
}

// fitsOnUsableNode reports whether request fits on a node that its partition, blacklist and relaxLocality allow.
func (s *ClusterState) fitsOnUsableNode(request *PriorityRequests) bool {
	for _, node := range s.nodes {
		if s.Config.Calculator.FitsIn(request.Capability, node.Unallocated) && request.CanUseNode(node) {
			return true
		}
	}
	return false
}

// FindBindingDimension returns the index of the resource type in which constraint blocks its request. That is memory,
// index 0, if several types do or if constraint is not about an amount of resources.
func (s *ClusterState) FindBindingDimension(constraint *BlockingConstraint) int {
	switch constraint.Reason {
	case messages.ReasonNoNodeFits:
		return s.computeAvailability(s.FindPartition(constraint.Label), constraint.Requested).lackingDimension
	case messages.ReasonUserLimit:
		return s.findExceededDimension(constraint.Used, constraint.Limit)
	case messages.ReasonQueueAMLimit, messages.ReasonUserAMLimit, messages.ReasonQueueMax,
		messages.ReasonInsufficientResources:
		return s.findExceededDimension(constraint.Used.Add(constraint.Requested), constraint.Limit)
	}
	return 0
}

// findExceededDimension returns the first resource type that the calculator compares and in which amount exceeds
// limit, or 0 if there is none.
func (s *ClusterState) findExceededDimension(amount, limit Resources) int {
	for dimension := range s.Config.Calculator.DimensionCount() {
		if amount.AmountAt(dimension) > limit.AmountAt(dimension) {
			return dimension
		}
	}
	return 0
}
