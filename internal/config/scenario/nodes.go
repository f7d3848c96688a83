package scenario

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

// MaxNodes is the maximum number of nodes in a scenario.
const MaxNodes = trace.MaxNodes

// The default capability of a node in SLS, which applies to the nodes of a node file.
const (
	slsNodeMemoryMB = 10240
	slsNodeVCores   = 10
)

// nodeIndex indexes the nodes of the plan by name and by rack.
type nodeIndex struct {
	idsByName      map[string]messages.NodeID
	idsByRack      map[string][]messages.NodeID
	autoNamedCount int // The number of nodes with a generated name, node-N.
}

func newNodeIndex() nodeIndex {
	return nodeIndex{idsByName: map[string]messages.NodeID{}, idsByRack: map[string][]messages.NodeID{}}
}

func (x *nodeIndex) addNode(node *plan.Node, nodeID messages.NodeID) {
	x.idsByName[node.Name] = nodeID
	x.idsByRack[node.Rack] = append(x.idsByRack[node.Rack], nodeID)
}

// addNodes adds the node labels and nodes to the plan.
func (b *builder) addNodes() error {
	b.nodeIndex = newNodeIndex()
	for _, label := range b.Document.Labels {
		b.Plan.Labels = append(b.Plan.Labels, plan.Label{Name: label.Key, Exclusive: label.Value != LabelShared})
	}
	for i := range b.Document.Nodes {
		group := &b.Document.Nodes[i]
		if group.isAdded {
			continue
		}
		addGroup := b.addIdenticalNodes
		if group.File != "" {
			addGroup = b.addNodesFromFile
		}
		if err := addGroup(group); err != nil {
			return err
		}
	}
	if len(b.Plan.Labels) > 0 && !b.hasProperty(nodeLabelsEnabledKey) {
		// The labels come from a node file, so the settings were parsed with node labels disabled.
		b.setProperty(nodeLabelsEnabledKey, "true", b.Document.FieldPosition("nodes"))
		return b.loadHadoopSettings()
	}
	return nil
}

func (b *builder) addIdenticalNodes(group *NodeGroup) error {
	capability, err := b.resolveResources(group.ResourceSpec, b.Plan.Hadoop.NodeCapability)
	if err != nil {
		return err
	}
	count := valueOrDefault(group.Count, 1)
	switch {
	case count < 0 || count > MaxNodes-len(b.Plan.Nodes):
		return group.newFieldError("count", "invalid count %d: a scenario can have from 0 to %d nodes", count, MaxNodes)
	case group.Rack != "" && group.Racks > 0:
		return group.newFieldError("racks", "rack and racks are mutually exclusive")
	}
	b.Plan.Nodes = slices.Grow(b.Plan.Nodes, count)
	for i := range count {
		node := plan.Node{
			Name:       formatMemberName(group.Name, group.Count, i),
			Rack:       "/rack-" + strconv.Itoa(1+i%max(group.Racks, 1)),
			Capability: capability,
		}
		if group.Name == "" {
			b.nodeIndex.autoNamedCount++
			node.Name = "node-" + strconv.Itoa(b.nodeIndex.autoNamedCount)
		}
		if err := b.addNode(node, group, group.FieldPosition("name")); err != nil {
			return err
		}
	}
	return nil
}

// formatMemberName returns the name of the member at index of a node group or application series: name-1, name-2 and
// so on, or name itself if count is nil.
func formatMemberName(name string, count *int, index int) string {
	if count == nil {
		return name
	}
	return name + "-" + strconv.Itoa(index+1)
}

func (b *builder) addNodesFromFile(group *NodeGroup) error {
	if group.Count != nil || group.Name != "" || group.Racks != 0 {
		return group.newFieldError("file", "file cannot be combined with count, name or racks: it lists its own nodes")
	}
	defaultCapability, err := b.resolveSLSNodeCapability(group)
	if err != nil {
		return err
	}
	path := string(group.File)
	resourceTypes := b.Plan.Hadoop.ResourceTypes
	parse := func() (*trace.Topology, error) {
		return trace.ReadTopology(b.inputs.files, path, defaultCapability, resourceTypes)
	}
	topology, err := loadCached(b.inputs, parse, "nodes", path, defaultCapability, resourceTypes)
	if err != nil {
		return source.WrapWithPosition(group.FieldPosition("file"), err)
	}
	b.Warnings = append(b.Warnings, topology.Warnings...)
	for _, label := range topology.Labels {
		if !b.hasLabel(label.Name) {
			b.Plan.Labels = append(b.Plan.Labels, label)
		}
	}
	b.Plan.Nodes = slices.Grow(b.Plan.Nodes, len(topology.Nodes))
	for _, node := range topology.Nodes {
		if err := b.addNode(node.Node, group, source.Position{File: path, Line: node.Line}); err != nil {
			return err
		}
	}
	return nil
}

// resolveSLSNodeCapability returns the capability of the nodes in group.File that specify none. In decreasing order of
// precedence, it comes from group, yarn.sls.nm.*, yarn.nodemanager.resource.* and the defaults of SLS.
func (b *builder) resolveSLSNodeCapability(group *NodeGroup) (messages.Resources, error) {
	capability := b.Plan.Hadoop.NodeCapability
	capability.MemoryMB = slsNodeMemoryMB
	capability.VCores = slsNodeVCores
	err := cmp.Or(
		b.readResourceAmount(&capability.MemoryMB, "yarn.nodemanager.resource.memory-mb"),
		b.readResourceAmount(&capability.MemoryMB, "yarn.sls.nm.memory.mb"),
		b.readResourceAmount(&capability.VCores, "yarn.nodemanager.resource.cpu-vcores"),
		b.readResourceAmount(&capability.VCores, "yarn.sls.nm.vcores"),
	)
	if err != nil {
		return capability, err
	}
	return b.resolveResources(group.ResourceSpec, capability)
}

// addNode applies the join time, label and rack of group to node, and appends it to the plan. Errors about its name
// are reported at namePosition.
func (b *builder) addNode(node plan.Node, group *NodeGroup, namePosition source.Position) error {
	node.JoinTime = messages.Time(group.At)
	node.Label = cmp.Or(node.Label, group.Label)
	if group.Rack != "" {
		node.Rack = trace.NormalizeRackName(group.Rack)
	}
	switch {
	case b.hasNode(node.Name):
		return source.Errorf(namePosition, "there is already a node named %s", node.Name)
	case strings.Contains(node.Name, "/") || node.Name == "*":
		return source.Errorf(namePosition,
			"invalid node name %s: a slash denotes a rack, and * denotes any node", node.Name)
	case len(b.Plan.Nodes) == MaxNodes:
		return source.Errorf(namePosition, "a scenario can have at most %d nodes", MaxNodes)
	}
	b.Plan.Nodes = append(b.Plan.Nodes, node)
	b.nodeIndex.addNode(&node, messages.NodeID(len(b.Plan.Nodes)))
	return source.WrapWithPosition(group.FieldPosition("label"), b.validateLabel(node.Label))
}

func (b *builder) hasNode(name string) bool {
	_, exists := b.nodeIndex.idsByName[name]
	return exists
}

func (b *builder) hasLabel(name string) bool {
	return slices.ContainsFunc(b.Plan.Labels, func(label plan.Label) bool { return label.Name == name })
}

// validateLabel returns an error unless name is a declared label or empty, which denotes the default partition.
func (b *builder) validateLabel(name string) error {
	if name == "" || b.hasLabel(name) {
		return nil
	}
	return fmt.Errorf("label %s is not declared; add `labels: {%[1]s: exclusive}`", name)
}

// resolveResources returns the amounts in spec, with those of defaults for the resource types that spec omits.
func (b *builder) resolveResources(spec ResourceSpec, defaults messages.Resources) (messages.Resources, error) {
	resources := defaults
	resources.MemoryMB = cmp.Or(int64(spec.Memory), defaults.MemoryMB)
	resources.VCores = valueOrDefault(spec.VCores, defaults.VCores)
	for _, amount := range spec.Resources {
		typeIndex := slices.Index(b.Plan.Hadoop.ResourceTypes, amount.Key)
		if typeIndex < 0 {
			return resources, source.Errorf(amount.Position,
				"%s is not declared in the property yarn.resource-types", amount.Key)
		}
		resources.Custom[typeIndex] = amount.Value
	}
	return resources, nil
}

// resolveLocation resolves a node name, a rack name, or a host in the form /rack/node, which need not be in
// the cluster.
func (b *builder) resolveLocation(name string) (am.Location, error) {
	if nodeID, ok := b.nodeIndex.idsByName[name]; ok {
		return am.Location{Node: name, Rack: b.Plan.Nodes[nodeID-1].Rack}, nil
	}
	if b.nodeIndex.idsByRack[name] != nil {
		return am.Location{Rack: name}, nil
	}
	if strings.HasPrefix(name, "/") && strings.Count(name, "/") > 1 {
		return trace.ParseLocation(name), nil
	}
	suggestion := source.FormatSuggestion(name, b.listNodeAndRackNames())
	return am.Location{}, fmt.Errorf("there is no node or rack named %s; %s", name, suggestion)
}

// listNodeAndRackNames returns the names of all nodes, followed by those of all racks, in plan order.
func (b *builder) listNodeAndRackNames() []string {
	var nodeNames, rackNames []string
	for i, node := range b.Plan.Nodes {
		nodeNames = append(nodeNames, node.Name)
		isFirstInRack := b.nodeIndex.idsByRack[node.Rack][0] == messages.NodeID(i+1)
		if isFirstInRack {
			rackNames = append(rackNames, node.Rack)
		}
	}
	return append(nodeNames, rackNames...)
}
