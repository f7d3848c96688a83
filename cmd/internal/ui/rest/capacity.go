package rest

import (
	"maps"

	"github.com/yarnlab/yarnlab/preemption/proportional"
	"github.com/yarnlab/yarnlab/preemption/surgical"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// capacityInfoBuilder builds Hadoop's CapacitySchedulerInfo.
type capacityInfoBuilder struct {
	*clusterView
	totals queueTotalsByPath
}

func (v *clusterView) buildCapacitySchedulerInfo(rootQueue *capacity.QueueStatus) jsonObject {
	builder := capacityInfoBuilder{clusterView: v, totals: v.computeQueueTotals()}
	info := builder.buildQueueInfo(rootQueue)
	info["type"] = "capacityScheduler"
	return info
}

// buildQueueInfo returns the CapacitySchedulerQueueInfo of queue, including its descendants.
func (b capacityInfoBuilder) buildQueueInfo(queue *capacity.QueueStatus) jsonObject {
	totals := b.totals.lookUpQueue(queue.Path)
	defaultPartition := &queue.Partitions[0]
	hasPreemptionPolicy := b.plan.FindEffectiveSettings(b.now).Preemption != nil
	info := jsonObject{
		"queueName":            scheduler.ShortName(queue.Path),
		"queuePath":            queue.Path,
		"queueType":            "parent",
		"state":                formatQueueState(queue),
		"queuePriority":        queue.Priority,
		"mode":                 formatCapacityMode(queue),
		"isAbsoluteResource":   queue.CapacityUnit == capacity.UnitAbsolute,
		"maxParallelApps":      queue.MaxParallelApps,
		"orderingPolicyInfo":   formatOrderingPolicy(queue),
		"numApplications":      totals.countPendingApps() + totals.appCountByState[stateRunning],
		"resourcesUsed":        b.encodeResource(defaultPartition.Used),
		"allocatedContainers":  totals.allocatedContainerCount,
		"reservedContainers":   totals.reservedContainerCount,
		"pendingContainers":    totals.pendingContainerCount,
		"minEffectiveCapacity": b.encodeResource(defaultPartition.Guarantee),
		"maxEffectiveCapacity": b.encodeResource(defaultPartition.Max),
		"maximumAllocation":    b.encodeResource(queue.MaxAllocation),
		"nodeLabels":           append([]string{}, queue.AccessibleLabels...),
		"preemptionDisabled":   !hasPreemptionPolicy || queue.PreemptionDisabled,
	}
	maps.Copy(info, buildCapacityPercentages(defaultPartition))
	b.addPartitionFields(info, queue)
	if queue.Leaf != nil {
		b.addLeafFields(info, queue)
	}
	var children []jsonObject
	for i := range queue.Children {
		children = append(children, b.buildQueueInfo(&queue.Children[i]))
	}
	if len(children) > 0 {
		info["queues"] = wrapList("queue", children)
	}
	return info
}

// buildCapacityPercentages returns the capacities of a queue in partition. The keys that start with "absolute" are
// percentages of the partition, and capacity and maxCapacity are percentages of the parent.
func buildCapacityPercentages(partition *capacity.PartitionStatus) jsonObject {
	return jsonObject{
		"capacity":             partition.CapacityPercent,
		"maxCapacity":          partition.MaxCapacityPercent,
		"weight":               partition.Weight,
		"usedCapacity":         100 * partition.UsedCapacity,
		"absoluteCapacity":     100 * partition.AbsoluteCapacity,
		"absoluteMaxCapacity":  100 * partition.AbsoluteMaxCapacity,
		"absoluteUsedCapacity": 100 * partition.AbsoluteUsedCapacity,
	}
}

// addPartitionFields adds the capacities and the resource usage of queue in each partition that it can access.
func (b capacityInfoBuilder) addPartitionFields(info jsonObject, queue *capacity.QueueStatus) {
	var capacityInfos, usageInfos []jsonObject
	for _, partition := range queue.Partitions {
		capacityInfo := buildCapacityPercentages(&partition)
		capacityInfo["partitionName"] = partition.Name
		capacityInfo["maxAMLimitPercentage"] = 100 * queue.MaxAMResourcePercent
		capacityInfo["effectiveMinResource"] = b.encodeResource(partition.Guarantee)
		capacityInfo["effectiveMaxResource"] = b.encodeResource(partition.Max)
		capacityInfos = append(capacityInfos, capacityInfo)
		usageInfos = append(usageInfos, jsonObject{
			"partitionName": partition.Name,
			"used":          b.encodeResource(partition.Used),
			"reserved":      b.encodeResource(partition.Reserved),
			"pending":       b.encodeResource(partition.Pending),
			"amUsed":        b.encodeResource(partition.AMUsed),
			"amLimit":       b.encodeResource(partition.AMLimit),
		})
	}
	info["capacities"] = wrapList("queueCapacitiesByPartition", capacityInfos)
	info["resources"] = wrapList("resourceUsagesByPartition", usageInfos)
}

// addLeafFields adds the fields of CapacitySchedulerLeafQueueInfo.
func (b capacityInfoBuilder) addLeafFields(info jsonObject, queue *capacity.QueueStatus) {
	leaf := queue.Leaf
	defaultPartition := &queue.Partitions[0]
	maps.Copy(info, jsonObject{
		"type":                         "capacitySchedulerLeafQueueInfo",
		"queueType":                    "leaf",
		"numContainers":                b.totals.lookUpQueue(queue.Path).allocatedContainerCount,
		"numActiveApplications":        leaf.ActiveAppCount,
		"numPendingApplications":       leaf.PendingAppCount,
		"maxApplications":              leaf.MaxApps,
		"maxApplicationsPerUser":       leaf.MaxAppsPerUser,
		"userLimit":                    leaf.MinimumUserLimitPercent,
		"userLimitFactor":              leaf.UserLimitFactor,
		"defaultPriority":              leaf.DefaultPriority,
		"configuredMaxAMResourceLimit": queue.MaxAMResourcePercent,
		"AMResourceLimit":              b.encodeResource(defaultPartition.AMLimit),
		"usedAMResource":               b.encodeResource(defaultPartition.AMUsed),
		"intraQueuePreemptionDisabled": !b.isIntraQueuePreemptionEnabled() || leaf.IntraQueuePreemptionDisabled,
		"users":                        wrapList("user", b.buildUserInfos(leaf.Users)),
	})
	if leaf.DefaultLabel != "" {
		info["defaultNodeLabelExpression"] = leaf.DefaultLabel
	}
}

// buildUserInfos returns Hadoop's UserInfo for each of users.
func (b capacityInfoBuilder) buildUserInfos(users []capacity.UserStatus) (infos []jsonObject) {
	for _, user := range users {
		infos = append(infos, jsonObject{
			"username":               user.Name,
			"numActiveApplications":  user.ActiveAppCount,
			"numPendingApplications": user.PendingAppCount,
			"resourcesUsed":          b.encodeResource(user.Used),
			"AMResourceUsed":         b.encodeResource(user.AMUsed),
			"userResourceLimit":      b.encodeResource(user.Limit),
			"isActive":               user.HasPendingRequests,
		})
	}
	return infos
}

func (v *clusterView) isIntraQueuePreemptionEnabled() bool {
	switch config := v.plan.FindEffectiveSettings(v.now).Preemption.(type) {
	case *surgical.Config:
		return config.IntraQueue
	case *proportional.Config:
		return config.IntraQueue.Enabled
	}
	return false
}

func formatQueueState(queue *capacity.QueueStatus) string {
	if queue.Stopped {
		return stateStopped
	}
	return stateRunning
}

func formatCapacityMode(queue *capacity.QueueStatus) string {
	switch queue.CapacityUnit {
	case capacity.UnitWeight:
		return "weight"
	case capacity.UnitAbsolute:
		return "absolute"
	case capacity.UnitVector:
		return "mixed"
	}
	return "percentage"
}

func formatOrderingPolicy(queue *capacity.QueueStatus) string {
	switch {
	case queue.Leaf != nil && queue.Leaf.OrderingPolicy == capacity.OrderingFIFO:
		return "fifo"
	case queue.Leaf != nil:
		return "fair"
	case queue.OrderChildrenByPriority:
		return "priority-utilization"
	}
	return "utilization"
}
