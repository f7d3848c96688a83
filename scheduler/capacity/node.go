package capacity

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// nodeStatus classifies a node by what a heartbeat can do on it.
type nodeStatus uint8

const (
	nodeFull      nodeStatus = iota // The minimum allocation does not fit, even after killing the killable containers.
	nodeAvailable                   // The node can get a container or a reservation.
	nodeReserved                    // The node can only fulfill its reservation.
	nodeStatusCount
)

// nodeData extends a [scheduler.Node] with the state of the Capacity Scheduler.
type nodeData struct {
	status           nodeStatus
	exhaustedVersion uint64 // The noOpCache.version at which a heartbeat of the node last changed nothing.
	asyncIndex       int    // The index in Scheduler.asyncNodes.
	// killableContainers is in marking order. A container stays in it until it is released from the node.
	killableContainers []*scheduler.Container
	killableResources  Resources
}

func unwrapNode(node *scheduler.Node) *nodeData { return node.SchedulerData.(*nodeData) }

// nodeSet holds aggregate state for the nodes of one partition.
type nodeSet struct {
	nodeCounts [nodeStatusCount]int // Indexed by nodeStatus. The count for nodeFull is not valid.

	// The next two fields are valid only while version equals noOpCache.version.
	version uint64
	// exhaustedCounts holds, by nodeStatus, the number of nodes on which a heartbeat has changed nothing.
	exhaustedCounts [nodeStatusCount]int
	// blockedByLimits is set if a heartbeat failed on queue or user limits alone, as it would on any available node.
	blockedByLimits bool

	sortedNodes []*scheduler.Node // The node order for multi-node placement.
	sortedAt    messages.Time
}

// updateNodeStatus must follow every change to the resources or the reservation of node.
func (s *Scheduler) updateNodeStatus(node *scheduler.Node) {
	switch {
	case node.Reservation != nil:
		s.setNodeStatus(node, nodeReserved)
	case s.calculator.FitsIn(s.minimumAllocation, node.Unallocated.Add(unwrapNode(node).killableResources)):
		s.setNodeStatus(node, nodeAvailable)
	default:
		s.setNodeStatus(node, nodeFull)
	}
}

func (s *Scheduler) setNodeStatus(node *scheduler.Node, status nodeStatus) {
	s.noOpCache.recordStateChange()
	data := unwrapNode(node)
	if data.status == status {
		return
	}
	set := s.nodeSets.GetOrCreate(node.Partition)
	set.nodeCounts[data.status]--
	set.nodeCounts[status]++
	data.status = status
	s.asyncNodes.setSchedulable(data.asyncIndex, status != nodeFull)
}
