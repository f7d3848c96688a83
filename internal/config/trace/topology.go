package trace

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// Topology is the parsed content of an SLS node file.
type Topology struct {
	Nodes    []Node
	Labels   []plan.Label
	Warnings []source.Warning
}

// Node is a node of an SLS node file, and the line on which it is defined.
type Node struct {
	plan.Node
	Line int
}

type topologyParser struct {
	warningCollector
	reader            *jsonstream.Reader
	defaultCapability messages.Resources
	resourceTypes     []string
	nodes             []Node
	labels            []plan.Label
}

// ReadTopology reads the SLS node file name. defaultCapability supplies the resource amounts that a node omits, and
// resourceTypes lists the cluster's custom resource types.
func ReadTopology(
	files *source.FileSet, name string, defaultCapability messages.Resources, resourceTypes []string,
) (*Topology, error) {
	format, err := detectFormat(files, name)
	if err != nil {
		return nil, err
	}
	if format.description != nodeFileFormat.description {
		return nil, source.Errorf(source.Position{File: name},
			`not an SLS node file: expected racks such as {"rack": "r1", "nodes": [{"node": "n1"}]}`)
	}
	if err := checkNodeCount(files, name); err != nil {
		return nil, err
	}
	input, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	p := &topologyParser{
		reader:            jsonstream.NewReader(name, input),
		defaultCapability: defaultCapability,
		resourceTypes:     resourceTypes,
	}
	for position := range p.reader.Records() {
		p.parseRack(position)
	}
	return &Topology{Nodes: p.nodes, Labels: p.labels, Warnings: p.warnings}, p.reader.Err()
}

func (p *topologyParser) parseRack(position source.Position) {
	firstNodeIndex := len(p.nodes)
	rackName := ""
	for key := range p.reader.ObjectKeys() {
		switch string(key) {
		case "rack":
			rackName = p.reader.ReadString()
		case "nodes":
			for range p.reader.ArrayElements() {
				p.parseNode()
			}
		default:
			p.addWarningOnce(position, "unknown rack key %q is ignored", string(key))
			p.reader.SkipValue()
		}
	}
	if rackName == "" {
		p.reader.SetErrorAtPosition(position, `this rack has no name; add the key "rack"`)
	}
	// The name is assigned last, because the key "rack" may follow the key "nodes".
	rackName = NormalizeRackName(rackName)
	for i := firstNodeIndex; i < len(p.nodes); i++ {
		p.nodes[i].Rack = rackName
	}
}

func (p *topologyParser) parseNode() {
	position := p.reader.Position()
	node := Node{Node: plan.Node{Capability: p.defaultCapability}, Line: position.Line}
	for key := range p.reader.ObjectKeys() {
		dimension := messages.FindDimension(string(key), p.resourceTypes)
		switch {
		case string(key) == "node":
			node.Name = p.reader.ReadString()
		case string(key) == "labels":
			node.Label = p.parseLabel(p.reader.ReadInternedString(), position)
		case dimension >= 0:
			readResourceAmount(p.reader, key, &node.Capability, dimension)
		default:
			p.addWarningOnce(position,
				"%q is neither a node key nor a resource type of this cluster, and is ignored", string(key))
			p.reader.SkipValue()
		}
	}
	if node.Name == "" {
		node.Name = fmt.Sprintf("unnamed-%d", len(p.nodes)+1)
		p.addWarningOnce(position, "this node has no name; using %s", node.Name)
	}
	p.nodes = append(p.nodes, node)
}

// readResourceAmount reads the value of key into one dimension of resources. null leaves that dimension unchanged.
func readResourceAmount(reader *jsonstream.Reader, key []byte, resources *messages.Resources, dimension int) {
	amount := reader.ReadInt(resources.AmountAt(dimension))
	resources.SetAmount(dimension, amount)
	if amount < 0 {
		reader.SetError("%s cannot be negative, found %d", key, amount)
	}
}

// parseLabel parses the value of a node's "labels" key, such as "ssd(exclusive=false)", and returns the node's
// partition. SLS allows a comma-separated list there, but YARN does not.
func (p *topologyParser) parseLabel(text string, position source.Position) string {
	if strings.Contains(text, ",") {
		p.addWarningOnce(position,
			"YARN allows one label per node and rejects %q, so such nodes stay in the default partition", text)
		return ""
	}
	name, attributes, _ := strings.Cut(text, "(")
	label := plan.Label{Name: strings.TrimSpace(name)}
	switch strings.ToLower(strings.ReplaceAll(attributes, " ", "")) {
	case "", "exclusive=true)":
		label.Exclusive = true
	case "exclusive=false)":
		label.Exclusive = false
	default:
		p.reader.SetError("invalid label %q: expected NAME or NAME(exclusive=false)", text)
	}
	if label.Name != "" && !slices.Contains(p.labels, label) {
		p.labels = append(p.labels, label)
	}
	return label.Name
}
