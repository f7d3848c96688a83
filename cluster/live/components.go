package live

import (
	"slices"
	"strings"
)

// ComponentSet is the set of cluster components that a process hosts, as in `yarnlab role nodes apps`. Combine sets
// with |. The driver is not a component: it is always in the process that calls cluster.Run.
type ComponentSet uint8

// The components of a cluster.
const (
	RM    ComponentSet = 1 << iota // The ResourceManager and the store.
	Nodes                          // A shard of the NodeManagers.
	Apps                           // A shard of the ApplicationMasters.

	AllComponents = RM | Nodes | Apps
)

// componentNames is indexed by bit number.
var componentNames = []string{"rm", "nodes", "apps"}

// ParseComponent returns the component named "rm", "nodes" or "apps". For any other name it returns the empty set.
func ParseComponent(name string) ComponentSet {
	index := slices.Index(componentNames, name)
	if index < 0 {
		return 0
	}
	return 1 << index
}

// Names returns the names of the components in s.
func (s ComponentSet) Names() []string {
	var names []string
	for i, name := range componentNames {
		if s&(1<<i) != 0 {
			names = append(names, name)
		}
	}
	return names
}

// String returns the names of the components in s, as in "nodes and apps".
func (s ComponentSet) String() string { return strings.Join(s.Names(), " and ") }
