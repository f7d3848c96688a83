package scheduler

// Locality is the level at which an allocation matches its request. It is Hadoop's NodeType.
type Locality uint8

// The locality levels, from the best to the worst.
const (
	NodeLocal Locality = iota // The request names the host.
	RackLocal                 // The request names the rack.
	OffSwitch                 // The allocation matches only the ask for ANY.
)

// MaxSchedulingOpportunities returns the value at which the delay scheduling counters saturate. No locality delay
// exceeds the node count, so a cap well above it changes no decision. It makes the state of a stalled cluster stop
// changing, which is what [IdleDetector.HasSchedulableWork] detects.
func (s *ClusterState) MaxSchedulingOpportunities() int {
	const margin = 16
	return 2*len(s.nodes) + margin
}

// CanUseNode reports whether the partition, the blacklist and relaxLocality allow the request a container on node,
// once any locality delay has passed.
func (r *PriorityRequests) CanUseNode(node *Node) bool {
	return node.Partition.CanServe(r.Partition) && r.IsNodeAllowed(node)
}

// IsNodeAllowed reports whether the blacklist and relaxLocality allow the request a container on node. It ignores
// partitions.
func (r *PriorityRequests) IsNodeAllowed(node *Node) bool {
	return !r.App.IsNodeBlacklisted(node) && r.IsAllowedByLocality(node)
}

// IsAllowedByLocality reports whether no ask with relaxLocality=false excludes node. It ignores partitions and the
// blacklist.
func (r *PriorityRequests) IsAllowedByLocality(node *Node) bool {
	if rackAsk := r.LookupPendingAsk(node.RackNameID); rackAsk.Count > 0 {
		return !rackAsk.RelaxLocalityDisabled || r.LookupPendingAsk(node.HostNameID).Count > 0
	}
	return !r.RelaxLocalityDisabled
}

// computeLocality returns the best locality level at which the request has an outstanding ask for node.
func (r *PriorityRequests) computeLocality(node *Node) Locality {
	switch {
	case r.LookupPendingAsk(node.RackNameID).Count == 0:
		return OffSwitch
	case r.LookupPendingAsk(node.HostNameID).Count == 0:
		return RackLocal
	}
	return NodeLocal
}
