package importer

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/demand"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

const (
	// The node size that is assumed if no source reports a node count.
	defaultNodeMemoryMB = 16 << 10
	defaultNodeVCores   = 16
)

// addNodeGroups adds the nodes of the nodes response, or else those of the log, or else an estimate.
func (c *clusterImporter) addNodeGroups(document *scenario.Document, apps []*record.App) {
	c.addCountedAssumption("Nodes that are lost, unhealthy or decommissioned are omitted: %d.",
		c.responses.UnusableNodeCount)
	nodes := slices.Collect(maps.Values(c.responses.NodesByID))
	if len(nodes) == 0 && c.responses.ClusterMetrics.IntField("totalMB") == 0 {
		nodes = c.log.ListNodes()
		c.addCountedAssumption("The nodes are those that the log shows as active at its last submission, in one "+
			"rack: %d. Import /ws/v1/cluster/nodes for their racks and labels.", len(nodes))
	}
	countsByNode := map[record.Node]int{}
	for _, node := range nodes {
		countsByNode[node]++
	}
	if len(nodes) == 0 {
		capability, count := c.estimateNodes(apps)
		countsByNode[record.Node{Capability: capability}] = count
	}
	countsByCapability := map[record.Resource]int{}
	var commonCapability record.Resource
	for _, node := range slices.SortedFunc(maps.Keys(countsByNode), compareNodes) {
		capability := record.Resource{
			MemoryMB: min(node.Capability.MemoryMB, math.MaxInt32),
			VCores:   min(max(node.Capability.VCores, 1), math.MaxInt32),
		}
		document.Nodes = append(document.Nodes, scenario.NodeGroup{
			Count: new(countsByNode[node]),
			ResourceSpec: scenario.ResourceSpec{
				Memory: scenario.Memory(capability.MemoryMB),
				VCores: new(capability.VCores),
			},
			Rack:  c.anonymizer.anonymizeName(rackPrefix, node.Rack),
			Label: c.anonymizer.anonymizeName(labelPrefix, node.Label),
		})
		countsByCapability[capability] += countsByNode[node]
		if countsByCapability[capability] > countsByCapability[commonCapability] {
			commonCapability = capability
		}
	}
	// These give the nodes of `--nodes COUNT` the size of the real ones, which the ResourceManager's files may lack.
	addHadoopProperty(document, "yarn.nodemanager.resource.memory-mb", formatInteger(commonCapability.MemoryMB))
	addHadoopProperty(document, "yarn.nodemanager.resource.cpu-vcores", formatInteger(commonCapability.VCores))
}

func compareNodes(left, right record.Node) int {
	return cmp.Or(
		cmp.Compare(left.Rack, right.Rack),
		cmp.Compare(left.Label, right.Label),
		cmp.Compare(left.Capability.MemoryMB, right.Capability.MemoryMB),
		cmp.Compare(left.Capability.VCores, right.Capability.VCores),
	)
}

// estimateNodes divides the cluster's total resources among identical nodes. In decreasing order of precedence,
// the total comes from the cluster metrics, the root queue, or the peak usage of apps.
func (c *clusterImporter) estimateNodes(apps []*record.App) (capability record.Resource, count int) {
	total := cmp.Or(
		findPartitionCapacities(c.responses.SchedulerInfo, "").ResourceField("effectiveMinResource"),
		c.responses.SchedulerInfo.FindField("rootQueue").ResourceField("clusterResources"),
	)
	totalSource := "the resources of the root queue"
	var nodeCount int64
	if metrics := c.responses.ClusterMetrics; metrics.IntField("totalMB") > 0 {
		total = record.Resource{MemoryMB: metrics.IntField("totalMB"), VCores: metrics.IntField("totalVirtualCores")}
		nodeCount = cmp.Or(metrics.IntField("activeNodes"), metrics.IntField("totalNodes"))
		totalSource = "the totals in the cluster metrics"
	}
	nodeMemoryMB := int64(defaultNodeMemoryMB)
	for _, app := range apps {
		for size := range app.ListContainerSizes() {
			nodeMemoryMB = max(nodeMemoryMB, 2*size.MemoryMB)
		}
	}
	if total.MemoryMB == 0 {
		// The peak is doubled, because mean usage hides bursts, and the ApplicationMaster limit must be met as well.
		requiredMB := 2 * demand.ComputePeakMemoryMB(apps)
		requiredNodes := min(max((requiredMB+nodeMemoryMB-1)/nodeMemoryMB, 1), scenario.MaxNodes)
		total = record.Resource{MemoryMB: requiredNodes * nodeMemoryMB, VCores: requiredNodes * defaultNodeVCores}
		totalSource = "twice the peak memory usage of the apps"
	}
	if nodeCount == 0 {
		nodeCount = (total.MemoryMB + nodeMemoryMB - 1) / nodeMemoryMB
	}
	nodeCount = min(nodeCount, total.MemoryMB, scenario.MaxNodes)
	c.addAssumption("No source lists the nodes, so they are identical and sum to %s; "+
		"import /ws/v1/cluster/nodes for the actual nodes.", totalSource)
	return record.Resource{MemoryMB: total.MemoryMB / nodeCount, VCores: total.VCores / nodeCount}, int(nodeCount)
}

// addLabels declares the labels of the cluster, and every other that a node or a queue refers to. It removes from apps
// the labels that no node has, with which they could never run.
func (c *clusterImporter) addLabels(document *scenario.Document, apps []*record.App) {
	isReportedExclusive := map[string]bool{}
	for _, label := range slices.Sorted(maps.Keys(c.responses.IsExclusiveByLabel)) {
		isReportedExclusive[c.anonymizer.anonymizeName(labelPrefix, label)] = c.responses.IsExclusiveByLabel[label]
	}
	labels := map[string]bool{}
	for _, group := range document.Nodes {
		labels[group.Label] = true
	}
	for _, app := range apps {
		if app.Label != "" && !labels[c.anonymizer.anonymizeName(labelPrefix, app.Label)] {
			app.Label = ""
			c.addAssumption("Apps whose node label is on no imported node run in their queue's default partition.")
		}
	}
	for _, queue := range document.Queues {
		label, _ := queue.Value.Get(defaultLabelSetting)
		labels[string(label)] = true
	}
	maps.Copy(labels, isReportedExclusive)
	delete(labels, "")
	for _, label := range slices.Sorted(maps.Keys(labels)) {
		entry := scenario.Entry[scenario.LabelExclusivity]{Key: label, Value: scenario.LabelExclusive}
		if isExclusive, isReported := isReportedExclusive[label]; !isReported {
			c.addAssumption("Node labels are assumed to be exclusive; import /ws/v1/cluster/get-node-labels.")
		} else if !isExclusive {
			entry.Value = scenario.LabelShared
		}
		document.Labels = append(document.Labels, entry)
	}
}
