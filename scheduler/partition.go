package scheduler

// Partition is the set of nodes that have one node label. Nodes without a label form the default partition.
type Partition struct {
	Name  string
	Index int // The position in [ClusterState.Partitions]. The default partition has index 0.
	// Exclusive restricts the partition to requests for its label. A non-exclusive partition also serves requests for
	// the default partition from its idle resources.
	Exclusive         bool
	TotalResource     Resources
	NodeCount         int
	CompletedMemoryMB int64 // The cumulative memory of all containers that have completed in the partition.
}

// IsDefault reports whether p is the partition of the nodes without a label.
func (p *Partition) IsDefault() bool { return p.Index == 0 }

// CanServe reports whether a request for the partition requested may be allocated on a node of p.
func (p *Partition) CanServe(requested *Partition) bool {
	return p == requested || requested.IsDefault() && !p.Exclusive
}

// AddLabel declares the node label name, or changes the exclusivity of an existing one.
func (s *ClusterState) AddLabel(name string, exclusive bool) {
	if name != "" {
		s.getOrCreatePartition(name).Exclusive = exclusive
	}
}

// Partitions returns all partitions, ordered by Index.
func (s *ClusterState) Partitions() []*Partition { return s.partitions }

// DefaultPartition returns the partition of the nodes without a label.
func (s *ClusterState) DefaultPartition() *Partition { return s.partitions[0] }

// FindPartition returns the partition of the node label name, or nil.
func (s *ClusterState) FindPartition(name string) *Partition {
	for _, partition := range s.partitions {
		if partition.Name == name {
			return partition
		}
	}
	return nil
}

func (s *ClusterState) getOrCreatePartition(name string) *Partition {
	partition := s.FindPartition(name)
	if partition == nil {
		partition = &Partition{Name: name, Index: len(s.partitions), Exclusive: true}
		s.partitions = append(s.partitions, partition)
	}
	return partition
}

// PerPartition maps each partition to a T. The zero value is ready for use.
type PerPartition[T any] struct {
	defaultValue  T
	labeledValues []*T // Indexed by Partition.Index - 1.
}

// GetOrCreate returns the value for partition, which is initially zero. The pointer remains valid after later calls.
func (m *PerPartition[T]) GetOrCreate(partition *Partition) *T {
	if partition.Index == 0 {
		return &m.defaultValue
	}
	return m.getOrCreateLabeled(partition.Index - 1)
}

func (m *PerPartition[T]) getOrCreateLabeled(index int) *T {
	for len(m.labeledValues) <= index {
		m.labeledValues = append(m.labeledValues, new(T))
	}
	return m.labeledValues[index]
}
