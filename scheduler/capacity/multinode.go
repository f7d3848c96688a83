package capacity

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// assignOnMultipleNodes tries request on the available nodes of the partition, the least allocated first. It proposes a
// container on the first node where it fits. If there is none, it proposes to reserve the last node that can be
// reserved.
func (s *search) assignOnMultipleNodes(request *scheduler.PriorityRequests, limits *resourceLimits) allocationState {
	result := prioritySkipped
	for _, node := range s.scheduler.sortNodesIfDue(s.partition) {
		if unwrapNode(node).status != nodeAvailable {
			continue
		}
		state := s.assignContainersOnNode(request, node, limits)
		if state == proposed && !s.proposal.isReservation {
			return proposed
		}
		result = max(result, state)
	}
	return result
}

// sortNodesIfDue returns the nodes of partition in ascending order of allocated resources at the last sort. It sorts
// only once per NodeSortingInterval, so within an interval all containers go to the same node until that is full.
func (s *Scheduler) sortNodesIfDue(partition *scheduler.Partition) []*scheduler.Node {
	set := s.nodeSets.GetOrCreate(partition)
	now := s.state.Now()
	if len(set.sortedNodes) > 0 && now < set.sortedAt+s.config.NodeSortingInterval {
		return set.sortedNodes
	}
	if len(set.sortedNodes) == 0 {
		for _, node := range s.state.Nodes() {
			if node.Partition == partition {
				set.sortedNodes = append(set.sortedNodes, node)
			}
		}
	}
	set.sortedAt = now
	slices.SortFunc(set.sortedNodes, compareNodesByAllocated)
	return set.sortedNodes
}

func compareNodesByAllocated(a, b *scheduler.Node) int {
	return cmp.Or(
		compareLexicographically(a.Capability.Sub(a.Unallocated), b.Capability.Sub(b.Unallocated)),
		cmp.Compare(a.ID, b.ID),
	)
}
