package timeline

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// maxHeatmapRows is the number of rows in the node heatmap. In a larger cluster, each row aggregates several nodes.
const maxHeatmapRows = 40

// nodeState is built from the NodeManager's events, so it shows what ran and not what the ResourceManager allocated.
type nodeState struct {
	rack         string
	label        string
	capabilityMB int64
	capacityMB   gauge // capabilityMB while the node can run containers, and otherwise 0.
	runningMB    gauge
	isDown       gauge // 1 from a crash until the restart, and otherwise 0.
	launchCount  int64
	killCount    int64
}

// HeatmapRow is the memory utilization over time of a range of consecutive nodes.
type HeatmapRow struct {
	FirstNode string `json:"first"`
	LastNode  string `json:"last"`
	// UtilizationPercent is, for each bucket, the share of their memory in which containers ran. It is -1 if none of
	// them was up.
	UtilizationPercent []int `json:"use"`
	// DownBuckets holds the indexes of the buckets in which any of them was down.
	DownBuckets []int `json:"down"`
}

func (a *Aggregator) handleNodeEvent(event *messages.Event) {
	node := a.nodes.EnsureEntry(event.Node)
	node.capacityMB.isCoarse = true
	node.runningMB.isCoarse = true
	node.isDown.isCoarse = true
	switch event.Kind {
	case messages.EventLaunch:
		node.launchCount++
		a.addRunningMemory(node, event.MemoryMB)
	case messages.EventExit:
		a.addRunningMemory(node, -min(event.MemoryMB, node.runningMB.value))
	case messages.EventNodeUp:
		node.rack = event.Rack
		node.label = event.Label
		node.capabilityMB = event.MemoryMB
		node.isDown.setValue(a.now, 0)
		a.setNodeCapacity(node, node.capabilityMB)
	case messages.EventNodeDown:
		node.isDown.setValue(a.now, 1)
		if !event.Recovered {
			a.setNodeCapacity(node, 0)
		}
	}
}

func (a *Aggregator) addRunningMemory(node *nodeState, deltaMB int64) {
	node.runningMB.addValue(a.now, deltaMB)
	a.runningMB.addValue(a.now, deltaMB)
}

func (a *Aggregator) setNodeCapacity(node *nodeState, capacityMB int64) {
	a.capacityMB.addValue(a.now, capacityMB-node.capacityMB.value)
	node.capacityMB.setValue(a.now, capacityMB)
}

// nodeTotals is a node with the integrals of its gauges over the whole run.
type nodeTotals struct {
	*nodeState
	name             string
	runningIntegral  float64 // In MB × ms.
	capacityIntegral float64 // In MB × ms.
	downtimeMillis   float64
}

// addNodesToView adds the heatmap, and a table of up to limits.MaxNodes nodes by descending downtime and then kills.
func (a *Aggregator) addNodesToView(view *View, limits Limits, endTime messages.Time) {
	var nodes []nodeTotals
	for i := range a.nodes {
		if node := &a.nodes[i]; node.capabilityMB > 0 {
			nodes = append(nodes, nodeTotals{nodeState: node, name: a.names.NodeName(messages.NodeID(i))})
		}
	}
	axis := newTimeAxis(endTime, maxCoarseBuckets)
	view.NodeCount = len(nodes)
	view.NodeBucketS = messages.ConvertToSeconds(axis.bucketWidth())
	view.NodeHeatmap = []HeatmapRow{}
	nodesPerRow := max((len(nodes)+maxHeatmapRows-1)/maxHeatmapRows, 1)
	for rowNodes := range slices.Chunk(nodes, nodesPerRow) {
		view.NodeHeatmap = append(view.NodeHeatmap, buildHeatmapRow(rowNodes, axis))
	}

	slices.SortStableFunc(nodes, func(left, right nodeTotals) int {
		byDowntime := cmp.Compare(right.downtimeMillis, left.downtimeMillis)
		return cmp.Or(byDowntime, cmp.Compare(right.killCount, left.killCount))
	})
	view.Nodes = newTable("name", "rack", "label", "memory_gb", "use", "launches", "kills", "down_s")
	for _, node := range nodes[:min(len(nodes), limits.MaxNodes)] {
		utilization := math.Round(1000*node.runningIntegral/max(node.capacityIntegral, 1)) / 1000
		view.Nodes.addRow(
			node.name,
			internedString(node.rack),
			internedString(node.label),
			float64(node.capabilityMB)/mbPerGiB,
			utilization,
			node.launchCount,
			node.killCount,
			roundToTenths(messages.ConvertToSeconds(int64(node.downtimeMillis))),
		)
	}
}

// buildHeatmapRow aggregates nodes into one row, and also sets the integrals in each element of nodes.
func buildHeatmapRow(nodes []nodeTotals, axis timeAxis) HeatmapRow {
	bucketCount := axis.bucketCount()
	running := make([]float64, bucketCount)
	capacity := make([]float64, bucketCount)
	downtime := make([]float64, bucketCount)
	for i := range nodes {
		node := &nodes[i]
		node.runningIntegral = node.runningMB.accumulateIntegrals(running, axis)
		node.capacityIntegral = node.capacityMB.accumulateIntegrals(capacity, axis)
		node.downtimeMillis = node.isDown.accumulateIntegrals(downtime, axis)
	}
	row := HeatmapRow{
		FirstNode:          nodes[0].name,
		LastNode:           nodes[len(nodes)-1].name,
		UtilizationPercent: make([]int, bucketCount),
		DownBuckets:        []int{},
	}
	for i := range bucketCount {
		row.UtilizationPercent[i] = -1
		if capacity[i] > 0 {
			row.UtilizationPercent[i] = int(math.Round(100 * running[i] / capacity[i]))
		}
		if downtime[i] > 0 {
			row.DownBuckets = append(row.DownBuckets, i)
		}
	}
	return row
}
