package rest

import (
	"cmp"
	"net/http"
	"slices"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
)

// An emulated node has no sockets, so its addresses use the NodeManager's customary ports.
const (
	nodePortSuffix     = ":8041"
	nodeHTTPPortSuffix = ":8042"
)

// allNodeStates holds all values of Hadoop's NodeState. A filter may name any of them.
var allNodeStates = []string{
	"NEW", stateRunning, "UNHEALTHY", "DECOMMISSIONED", stateLost, "REBOOTED", "DECOMMISSIONING", "SHUTDOWN",
}

func (v *clusterView) getNodes(request *http.Request) (jsonObject, error) {
	query := queryParser{Values: request.URL.Query()}
	states := query.parseEnumList(allNodeStates, "states")
	var infos []jsonObject
	for _, node := range v.listActiveAndLostNodes() {
		if matchesFilter(states, node.state) {
			infos = append(infos, v.buildNodeInfo(node))
		}
	}
	return jsonObject{"nodes": wrapList("node", infos)}, query.err
}

func (v *clusterView) getNode(request *http.Request) (jsonObject, error) {
	nodeID := request.PathValue("node")
	for _, node := range v.listActiveAndLostNodes() {
		if node.Name+nodePortSuffix == nodeID {
			return jsonObject{"node": v.buildNodeInfo(node)}, nil
		}
	}
	return nil, newNotFoundError("node %q does not exist; a node id has the form NAME%s", nodeID, nodePortSuffix)
}

// nodeReport is a node and its value of Hadoop's NodeState.
type nodeReport struct {
	rm.NodeStatus
	state string
}

// listActiveAndLostNodes returns the registered nodes and the lost nodes, sorted by id.
func (v *clusterView) listActiveAndLostNodes() []nodeReport {
	nodes := v.listLostNodes()
	for _, node := range v.snapshot.Nodes {
		nodes = append(nodes, nodeReport{NodeStatus: node, state: stateRunning})
	}
	slices.SortFunc(nodes, func(a, b nodeReport) int { return cmp.Compare(a.ID, b.ID) })
	return nodes
}

// listLostNodes returns the nodes that the journal records as lost, except those that are registered in the snapshot.
func (v *clusterView) listLostNodes() (nodes []nodeReport) {
	isLost := slices.Clone(v.isNodeLost)
	for _, node := range v.snapshot.Nodes {
		*isLost.EnsureEntry(node.ID) = false
	}
	for i := range isLost {
		if isLost[i] {
			status := rm.NodeStatus{NodeSpec: v.lookUpNode(messages.NodeID(i))}
			nodes = append(nodes, nodeReport{NodeStatus: status, state: stateLost})
		}
	}
	return nodes
}

// buildNodeInfo returns Hadoop's NodeInfo.
func (v *clusterView) buildNodeInfo(node nodeReport) jsonObject {
	available := node.Capability.Sub(node.Used)
	httpAddress := node.Name + nodeHTTPPortSuffix
	if node.state == stateLost {
		available = messages.Resources{}
		httpAddress = ""
	}
	info := jsonObject{
		"id":                         node.Name + nodePortSuffix,
		"nodeHostName":               node.Name,
		"nodeHTTPAddress":            httpAddress,
		"rack":                       node.Rack,
		"state":                      node.state,
		"version":                    hadoopVersion,
		"healthReport":               "",
		"lastHealthUpdate":           v.convertToUnixMillis(v.now),
		"numContainers":              node.ContainerCount,
		"usedMemoryMB":               node.Used.MemoryMB,
		"availMemoryMB":              available.MemoryMB,
		"usedVirtualCores":           node.Used.VCores,
		"availableVirtualCores":      available.VCores,
		"usedResource":               v.encodeResource(node.Used),
		"availableResource":          v.encodeResource(available),
		"totalResource":              v.encodeResource(node.Capability),
		"numRunningOpportContainers": 0,
		"usedMemoryOpportGB":         0,
		"usedVirtualCoresOpport":     0,
		"numQueuedContainers":        0,
	}
	if node.Label != "" {
		info["nodeLabels"] = []string{node.Label}
	}
	return info
}
