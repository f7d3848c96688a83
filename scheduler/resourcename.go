package scheduler

// ResourceNameID is an interned resource name: the host name or rack name of a [ResourceRequest].
type ResourceNameID int32

// resourceNameInfo is an interned resource name and the registered nodes that it matches.
type resourceNameInfo struct {
	name  string
	nodes []*Node
}

// ResourceName returns the host name or rack name that id represents.
func (s *ClusterState) ResourceName(id ResourceNameID) string { return s.resourceNames[id].name }

// NodesByResourceName returns the node with the host name id, or the nodes in the rack id, in registration order.
// The caller must not modify the slice.
func (s *ClusterState) NodesByResourceName(id ResourceNameID) []*Node {
	return s.resourceNames[id].nodes
}

func (s *ClusterState) internResourceName(name string) ResourceNameID {
	id, found := s.resourceNameIDs[name]
	if !found {
		id = ResourceNameID(len(s.resourceNames))
		s.resourceNameIDs[name] = id
		s.resourceNames = append(s.resourceNames, resourceNameInfo{name: name})
	}
	return id
}

func (s *ClusterState) addToResourceNameIndex(node *Node) {
	for _, id := range [...]ResourceNameID{node.HostNameID, node.RackNameID} {
		s.resourceNames[id].nodes = append(s.resourceNames[id].nodes, node)
	}
}

func (s *ClusterState) removeFromResourceNameIndex(node *Node) {
	for _, id := range [...]ResourceNameID{node.HostNameID, node.RackNameID} {
		s.resourceNames[id].nodes = RemoveItem(s.resourceNames[id].nodes, node)
	}
}
