package importer

import (
	"fmt"
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler"
)

const fairSchedulerClass = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"

// importFairScheduler converts the scheduler response to queues below root and to properties of document.
func (c *clusterImporter) importFairScheduler(document *scenario.Document, root *queueNode) {
	c.addAssumption("The Fair Scheduler response lacks weights, which are derived from the steady fair shares, and " +
		"maxAMShare and the preemption settings, for which Hadoop's defaults apply; also import the configuration " +
		"directory for the actual values.")
	rootInfo := c.responses.SchedulerInfo.FindField("rootQueue")
	addHadoopProperty(document, "yarn.resourcemanager.scheduler.class", fairSchedulerClass)
	addMaximumAllocation(document, rootInfo.FindField("maxContainerAllocation"))
	importFairSubtree(root, rootInfo)
}

// importFairSubtree imports the scheduling policy of queue, and its descendants, from queueInfo.
func importFairSubtree(queue *queueNode, queueInfo restapi.Value) {
	if policy := strings.ToLower(queueInfo.StringField("schedulingPolicy")); policy != "" && policy != "fair" {
		queue.addSetting("schedulingPolicy", policy)
	}
	parentShareMB := queueInfo.FindField("steadyFairResources").FloatField("memory")
	for _, childInfo := range listFairChildQueues(queueInfo) {
		child, _ := queue.findOrAddChild(scheduler.ShortName(childInfo.StringField("queueName")))
		if parentShareMB > 0 {
			childShareMB := childInfo.FindField("steadyFairResources").FloatField("memory")
			child.addSetting("weight", formatNumber(100*childShareMB/parentShareMB))
		}
		importFairLimits(child, childInfo)
		maximum := childInfo.ResourceField("maxContainerAllocation")
		if maximum.MemoryMB > 0 && maximum != queueInfo.ResourceField("maxContainerAllocation") {
			child.addSetting("maxContainerAllocation", formatFairResources(maximum))
		}
		importFairSubtree(child, childInfo)
	}
}

func listFairChildQueues(queueInfo restapi.Value) []restapi.Value {
	if children := queueInfo.FindField("childQueues").ListField("queue"); children != nil {
		return children
	}
	// Before Hadoop 2.8, childQueues contains the queues directly, without a "queue" wrapper.
	children := queueInfo.ListField("childQueues")
	if queueInfo.FindField("childQueues").HasField("queueName") || len(children) > 1 {
		return children
	}
	return nil
}

// importFairLimits adds the limits of queue, where they differ from Hadoop's defaults.
func importFairLimits(queue *queueNode, queueInfo restapi.Value) {
	if minResources := queueInfo.ResourceField("minResources"); minResources.MemoryMB > 0 {
		queue.addSetting("minResources", formatFairResources(minResources))
	}
	maxResources := queueInfo.ResourceField("maxResources")
	if maxResources.MemoryMB > 0 && maxResources.MemoryMB < queueInfo.ResourceField("clusterResources").MemoryMB {
		queue.addSetting("maxResources", formatFairResources(maxResources))
	}
	if maxApps := queueInfo.FloatField("maxApps"); maxApps > 0 && maxApps < math.MaxInt32 {
		queue.addSetting("maxRunningApps", formatNumber(maxApps))
	}
	if queueInfo.StringField("preemptable") == "false" {
		queue.addSetting("allowPreemptionFrom", "false")
	}
}

// formatFairResources formats resources in the syntax of the allocation file.
func formatFairResources(resources record.Resource) string {
	return fmt.Sprintf("%d mb, %d vcores", resources.MemoryMB, resources.VCores)
}
