package rest

import (
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// buildFairSchedulerInfo returns Hadoop's FairSchedulerInfo.
func (v *clusterView) buildFairSchedulerInfo(statuses fair.QueueStatuses) jsonObject {
	totals := v.computeQueueTotals()
	infoByPath := map[string]jsonObject{}
	for _, queue := range v.snapshot.Queues { // Each parent precedes its children.
		info := v.buildFairQueueInfo(queue, statuses[queue.Path], totals.lookUpQueue(queue.Path))
		infoByPath[queue.Path] = info
		if parent := infoByPath[scheduler.ParentPath(queue.Path)]; parent != nil {
			siblings, _ := parent["childQueues"].(jsonObject)["queue"].([]jsonObject)
			parent["childQueues"] = wrapList("queue", append(siblings, info))
		}
	}
	return jsonObject{"type": "fairScheduler", "rootQueue": infoByPath[scheduler.RootQueuePath]}
}

// buildFairQueueInfo returns the FairSchedulerQueueInfo of queue, without its children.
func (v *clusterView) buildFairQueueInfo(
	queue scheduler.QueueMetrics, status fair.QueueStatus, totals *queueTotals,
) jsonObject {
	policyName := status.Policy.String()
	if status.Policy != fair.PolicyFair { // Hadoop's names are "fair", "FIFO" and "DRF".
		policyName = strings.ToUpper(policyName)
	}
	info := jsonObject{
		"queueName":              queue.Path,
		"schedulingPolicy":       policyName,
		"maxApps":                status.MaxRunningApps,
		"preemptable":            status.Preemptable,
		"minResources":           v.encodeResource(status.MinResources),
		"maxResources":           v.encodeResource(queue.Max),
		"clusterResources":       v.encodeResource(v.snapshot.ClusterResource),
		"usedResources":          v.encodeResource(queue.Used),
		"reservedResources":      v.encodeResource(totals.Reserved),
		"demandResources":        v.encodeResource(queue.Used.Add(totals.Pending).Min(queue.Max)),
		"steadyFairResources":    v.encodeResource(queue.SteadyFairShare),
		"fairResources":          v.encodeResource(queue.FairShare),
		"amUsedResources":        v.encodeResource(totals.amUsed),
		"amMaxResources":         v.encodeResource(queue.AMLimit),
		"maxContainerAllocation": v.encodeResource(status.MaxAllocation),
		"allocatedContainers":    totals.allocatedContainerCount,
		"reservedContainers":     totals.reservedContainerCount,
		"pendingContainers":      totals.pendingContainerCount,
	}
	if queue.Leaf {
		info["type"] = "fairSchedulerLeafQueueInfo"
		info["numActiveApps"] = totals.appCountByState[stateRunning]
		info["numPendingApps"] = totals.countPendingApps()
	} else {
		info["childQueues"] = jsonObject{}
	}
	return info
}
