package scheduler

import (
	"iter"

	"github.com/yarnlab/yarnlab/messages"
)

// NodeSpec holds the values with which a NodeManager registers.
type NodeSpec struct {
	ID         messages.NodeID
	Name, Rack string
	Capability Resources
	Label      string
}

// Node is the ResourceManager's view of one NodeManager, like Hadoop's SchedulerNode. It can lag behind what actually
// runs on the node.
type Node struct {
	NodeSpec
	Partition              *Partition
	HostNameID, RackNameID ResourceNameID
	// Unallocated is Capability minus all containers not yet released from the node, minus all preemption
	// reservations. It can be negative because of those reservations, or if the scheduler considers only memory.
	Unallocated Resources
	Reservation *Reservation // Nil if the node is not reserved. A node has at most one.
	// LastHeartbeatTime is maintained by the caller. It is messages.Never for a node that misses no heartbeat.
	LastHeartbeatTime messages.Time
	SchedulerData     any // Set by the scheduler, and private to it.

	containers             containerList
	preemptionReservations []*PreemptionReservation
}

// Containers yields the containers that occupy the node, oldest first. That includes completed containers until they
// are released from the node. The loop body may release the current container.
func (n *Node) Containers() iter.Seq[*Container] { return n.containers.iterateForward(nodeList) }

// ContainersNewestFirst is [Node.Containers] in reverse order.
func (n *Node) ContainersNewestFirst() iter.Seq[*Container] {
	return n.containers.iterateBackward(nodeList)
}

// NumContainers returns the number of containers that occupy the node.
func (n *Node) NumContainers() int { return n.containers.length }

// IsNodeResponsive reports whether the last heartbeat of node is younger than CommonConfig.MaxHeartbeatAge.
func (s *ClusterState) IsNodeResponsive(node *Node) bool {
	return s.Config.MaxHeartbeatAge == 0 || s.now-node.LastHeartbeatTime <= s.Config.MaxHeartbeatAge
}

// Nodes returns the nodes in registration order. The caller must not modify the slice.
func (s *ClusterState) Nodes() []*Node { return s.nodes }

// AddNode registers a node. If spec.Label was never declared, AddNode creates an exclusive partition for it.
func (s *ClusterState) AddNode(spec NodeSpec) *Node {
	if s.Config.IgnoreNodeLabels {
		spec.Label = ""
	}
	node := &Node{
		NodeSpec:    spec,
		Partition:   s.getOrCreatePartition(spec.Label),
		HostNameID:  s.internResourceName(spec.Name),
		RackNameID:  s.internResourceName(spec.Rack),
		Unallocated: spec.Capability,

		LastHeartbeatTime: messages.Never,
	}
	s.nodes = append(s.nodes, node)
	s.availabilityCache = nil
	s.addToResourceNameIndex(node)
	s.ClusterResource = s.ClusterResource.Add(node.Capability)
	s.maxNodeCapability = s.maxNodeCapability.Max(node.Capability)
	node.Partition.TotalResource = node.Partition.TotalResource.Add(node.Capability)
	node.Partition.NodeCount++
	s.nodeObserver.OnNodeAdded(node)
	return node
}

// RemoveNode cancels the reservations of node and removes it. The caller must have released all its containers.
func (s *ClusterState) RemoveNode(node *Node) {
	s.CancelPreemptionReservations(func(r *PreemptionReservation) bool { return r.Node == node })
	if node.Reservation != nil {
		s.UnreserveNode(node.Reservation)
	}
	s.nodes = RemoveItem(s.nodes, node)
	s.availabilityCache = nil
	s.removeFromResourceNameIndex(node)
	s.ClusterResource = s.ClusterResource.Sub(node.Capability)
	node.Partition.TotalResource = node.Partition.TotalResource.Sub(node.Capability)
	node.Partition.NodeCount--
	s.recomputeMaxNodeCapability()
	s.nodeObserver.OnNodeRemoved(node)
}

// recomputeMaxNodeCapability updates maxNodeCapability after a node was removed. A removal cannot raise the maximum, so
// the loop stops when it reaches the previous value.
func (s *ClusterState) recomputeMaxNodeCapability() {
	previous := s.maxNodeCapability
	s.maxNodeCapability = Resources{}
	for _, node := range s.nodes {
		s.maxNodeCapability = s.maxNodeCapability.Max(node.Capability)
		if s.maxNodeCapability == previous {
			break
		}
	}
}

// setUnallocated sets node.Unallocated and invalidates the cache that is derived from it.
func (s *ClusterState) setUnallocated(node *Node, unallocated Resources) {
	node.Unallocated = unallocated
	s.availabilityCache = nil
}
