// Package restapi reads the responses of a ResourceManager's REST API, from a server or from files in JSON or XML.
//
// It may import record and internal/config.
package restapi

import (
	"cmp"
	"errors"
	"io"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// ErrUnknownResponse means that the input is well-formed, but is none of the responses that this package reads.
var ErrUnknownResponse = errors.New("not a response of the YARN REST API")

// unusableNodeStates lists the values of NodeState in which a node receives no new containers.
var unusableNodeStates = []string{"UNHEALTHY", "DECOMMISSIONING", "DECOMMISSIONED", "LOST", "REBOOTED", "SHUTDOWN"}

// Responses accumulates the content of all responses.
type Responses struct {
	Apps              record.Apps
	NodesByID         map[string]record.Node
	UnusableNodeCount int
	// IsExclusiveByLabel has the labels of get-node-labels.
	IsExclusiveByLabel map[string]bool
	SchedulerInfo      Value
	ClusterMetrics     Value
	Version            string // The ResourceManager's version, from info.
	FinishedAppCount   int    // The number of finished applications in the responses.
}

// NewResponses returns an empty Responses that records applications in apps.
func NewResponses(apps record.Apps) *Responses {
	return &Responses{Apps: apps, NodesByID: map[string]record.Node{}, IsExclusiveByLabel: map[string]bool{}}
}

// appHandler processes one application of a response. position is where its object starts.
type appHandler func(appInfo Value, position source.Position) error

func (r *Responses) addApp(appInfo Value, position source.Position) error {
	if r.Apps[appInfo.StringField("id")] == nil && appInfo.IntField("finishedTime") > 0 {
		r.FinishedAppCount++
	}
	return AddApp(r.Apps, appInfo, position)
}

// ReadJSON reads the responses in input. sourceName is used in positions.
func (r *Responses) ReadJSON(sourceName string, input io.Reader) error {
	return r.streamJSON(sourceName, input, r.addApp)
}

// streamJSON passes applications to handleApp one at a time, because there can be many, and decodes any other response
// in full.
func (r *Responses) streamJSON(sourceName string, input io.Reader, handleApp appHandler) error {
	reader := jsonstream.NewReader(sourceName, input)
	isRecognized := false
	for range reader.Records() {
		for key := range reader.ObjectKeys() {
			responseType := string(key)
			switch responseType {
			case "apps":
				isRecognized = true
				streamApps(reader, handleApp)
			case "app":
				isRecognized = true
				decodeApp(reader, handleApp)
			default:
				isKnownType := r.addResponse(responseType, decodeValue(reader))
				isRecognized = isRecognized || isKnownType
			}
		}
	}
	if reader.Err() == nil && !isRecognized {
		return ErrUnknownResponse
	}
	return reader.Err()
}

// streamApps reads the value of "apps", whose key "app" contains an array of applications or a single one.
func streamApps(reader *jsonstream.Reader, handleApp appHandler) {
	for key := range reader.ObjectKeys() {
		switch {
		case string(key) != "app":
			reader.SkipValue()
		case reader.IsArray():
			for range reader.ArrayElements() {
				decodeApp(reader, handleApp)
			}
		default:
			decodeApp(reader, handleApp)
		}
	}
}

// decodeApp passes the next value to handleApp, unless it is null. An error of handleApp stops reader.
func decodeApp(reader *jsonstream.Reader, handleApp appHandler) {
	position := reader.Position()
	appInfo := decodeValue(reader)
	if reader.Err() != nil || !appInfo.IsPresent() {
		return
	}
	if err := handleApp(appInfo, position); err != nil {
		reader.SetErrorAtPosition(position, "%w", err)
	}
}

func decodeValue(reader *jsonstream.Reader) (value Value) {
	reader.DecodeValue(&value.data)
	return value
}

// ReadXML reads the response whose root element is root.
func (r *Responses) ReadXML(root *hadoopxml.Element) error {
	appElements := root.Children
	switch root.Name {
	case "apps":
	case "app":
		appElements = []*hadoopxml.Element{root}
	default:
		if !r.addResponse(root.Name, NewValue(convertXMLElement(root))) {
			return ErrUnknownResponse
		}
		return nil
	}
	for _, element := range appElements {
		if err := r.addApp(NewValue(convertXMLElement(element)), element.Position); err != nil {
			return source.WrapWithPosition(element.Position, err)
		}
	}
	return nil
}

// addResponse records any response but that of apps, and reports whether it knows responseType, the top-level JSON key
// or XML element name.
func (r *Responses) addResponse(responseType string, response Value) bool {
	switch responseType {
	case "nodes":
		for _, node := range response.ListField("node") {
			r.addNode(node)
		}
		_, isArray := response.data.([]any) // An SLS node file also has the key "nodes", but with an array.
		return !isArray
	case "scheduler":
		r.SchedulerInfo = response.FindField("schedulerInfo")
		return r.SchedulerInfo.IsPresent()
	case "clusterMetrics":
		r.ClusterMetrics = response
	case "clusterInfo":
		r.Version = cmp.Or(response.StringField("resourceManagerVersion"), response.StringField("hadoopVersion"))
	case "nodeLabelsInfo":
		r.addLabels(response.ListField("nodeLabelInfo"))
	case "nodeLabelInfo": // Before Hadoop 3.5, the JSON response has no root key.
		r.addLabels(response.listElements())
	default:
		return false
	}
	return true
}

func (r *Responses) addLabels(labelInfos []Value) {
	for _, labelInfo := range labelInfos {
		if name := labelInfo.StringField("name"); name != "" {
			r.IsExclusiveByLabel[name] = labelInfo.StringField("exclusivity") != "false"
		}
	}
}

// addNode records one element of the nodes response, unless that node is unusable.
func (r *Responses) addNode(nodeInfo Value) {
	total := nodeInfo.ResourceField("totalResource")
	node := record.Node{Rack: nodeInfo.StringField("rack")}
	node.Capability.MemoryMB = cmp.Or(total.MemoryMB,
		nodeInfo.IntField("usedMemoryMB")+nodeInfo.IntField("availMemoryMB"))
	node.Capability.VCores = cmp.Or(total.VCores,
		nodeInfo.IntField("usedVirtualCores")+nodeInfo.IntField("availableVirtualCores"))
	for _, label := range nodeInfo.ListField("nodeLabels") {
		node.Label = label.FormatScalar()
	}
	if slices.Contains(unusableNodeStates, nodeInfo.StringField("state")) || node.Capability.MemoryMB == 0 {
		r.UnusableNodeCount++
		return
	}
	r.NodesByID[cmp.Or(nodeInfo.StringField("id"), nodeInfo.StringField("nodeHostName"))] = node
}
