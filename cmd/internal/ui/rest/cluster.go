package rest

import (
	"net/http"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// hadoopVersion is the release whose response schemas this package follows. The query handlers are named after the
// methods of its RMWebServices.
const hadoopVersion = "3.5.0"

func (v *clusterView) getClusterInfo(*http.Request) (jsonObject, error) {
	const buildVersion = hadoopVersion + " emulated by yarnlab"
	return jsonObject{"clusterInfo": jsonObject{
		"id":                            v.clusterTimestamp,
		"startedOn":                     v.convertToUnixMillis(v.rmStartTime),
		"state":                         "STARTED",
		"haState":                       "ACTIVE",
		"rmStateStoreName":              "yarnlab",
		"haZooKeeperConnectionState":    "ResourceManager HA is not enabled.",
		"resourceManagerVersion":        hadoopVersion,
		"resourceManagerBuildVersion":   buildVersion,
		"resourceManagerVersionBuiltOn": "",
		"hadoopVersion":                 hadoopVersion,
		"hadoopBuildVersion":            buildVersion,
		"hadoopVersionBuiltOn":          "",
	}}, nil
}

func (v *clusterView) getClusterMetricsInfo(*http.Request) (jsonObject, error) {
	totals := v.computeQueueTotals().lookUpQueue(scheduler.RootQueuePath)
	clusterResource := v.snapshot.ClusterResource
	available := totals.computeAvailable(clusterResource)
	activeNodeCount := len(v.snapshot.Nodes)
	lostNodeCount := len(v.listLostNodes())
	return jsonObject{"clusterMetrics": jsonObject{
		"appsSubmitted": totals.submittedAppCount,
		"appsCompleted": totals.appCountByState[stateFinished],
		"appsPending":   totals.countPendingApps(),
		"appsRunning":   totals.appCountByState[stateRunning],
		"appsFailed":    totals.appCountByState[stateFailed],
		"appsKilled":    totals.appCountByState[stateKilled],

		"totalMB":     clusterResource.MemoryMB,
		"availableMB": available.MemoryMB,
		"allocatedMB": totals.Used.MemoryMB,
		"reservedMB":  totals.Reserved.MemoryMB,
		"pendingMB":   totals.Pending.MemoryMB,

		"totalVirtualCores":     clusterResource.VCores,
		"availableVirtualCores": available.VCores,
		"allocatedVirtualCores": totals.Used.VCores,
		"reservedVirtualCores":  totals.Reserved.VCores,
		"pendingVirtualCores":   totals.Pending.VCores,

		"containersAllocated": totals.allocatedContainerCount,
		"containersReserved":  totals.reservedContainerCount,
		"containersPending":   totals.pendingContainerCount,

		"totalNodes":           activeNodeCount + lostNodeCount,
		"activeNodes":          activeNodeCount,
		"lostNodes":            lostNodeCount,
		"unhealthyNodes":       0,
		"decommissioningNodes": 0,
		"decommissionedNodes":  0,
		"rebootedNodes":        0,
		"shutdownNodes":        0,

		"totalUsedResourcesAcrossPartition":       v.encodeResource(totals.Used),
		"totalClusterResourcesAcrossPartition":    v.encodeResource(clusterResource),
		"totalReservedResourcesAcrossPartition":   v.encodeResource(totals.Reserved),
		"totalAllocatedContainersAcrossPartition": totals.allocatedContainerCount,
		"crossPartitionMetricsAvailable":          true,
	}}, nil
}

func (v *clusterView) getSchedulerInfo(*http.Request) (jsonObject, error) {
	var info jsonObject
	switch status := v.snapshot.SchedulerStatus.(type) {
	case *capacity.QueueStatus:
		info = v.buildCapacitySchedulerInfo(status)
	case fair.QueueStatuses:
		info = v.buildFairSchedulerInfo(status)
	}
	return jsonObject{"scheduler": jsonObject{"schedulerInfo": info}}, nil
}
