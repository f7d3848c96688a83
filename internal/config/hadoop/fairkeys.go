package hadoop

const (
	noteDefaultPlacement = "ignored if the allocation file has a placement policy"
	noteConverterOnly    = "it applies to the tool that converts a configuration to the Capacity Scheduler"
)

var fairKeys = []keyInfo{
	{name: fairPrefix + "allocation.file", note: "searched for among the configuration files"},
	{name: fairPrefix + "user-as-default-queue", note: noteDefaultPlacement},
	{name: fairPrefix + "allow-undeclared-pools", note: noteDefaultPlacement},
	{name: fairPrefix + "update-interval-ms"},
	{name: fairPrefix + "sizebasedweight"},
	{name: fairPrefix + "assignmultiple"},
	{name: fairPrefix + "dynamic.max.assign"},
	{name: fairPrefix + "max.assign"},
	{name: fairPrefix + "reservable-nodes"},
	{name: "yarn.scheduler.reservation-threshold.increment-multiple"},
	{name: "yarn.scheduler.increment-allocation-mb"},
	{name: "yarn.scheduler.increment-allocation-vcores"},
	{name: resourceTypesKey + ".<type>.increment-allocation"},
	{name: fairPrefix + "locality.threshold.node"},
	{name: fairPrefix + "locality.threshold.rack"},
	{name: fairPrefix + "continuous-scheduling-enabled", note: noteNotVerified},
	{name: fairPrefix + "continuous-scheduling-sleep-ms", note: noteNotVerified},
	{name: fairPrefix + "locality-delay-node-ms", note: noteNotVerified},
	{name: fairPrefix + "locality-delay-rack-ms", note: noteNotVerified},
	{name: fairPreemptionKey},
	{name: fairPrefix + "preemption.cluster-utilization-threshold"},
	{name: fairPrefix + "waitTimeBeforeKill"},
	{name: fairPrefix + "waitTimeBeforeNextStarvationCheck"},
	{name: fairPrefix + "am.preemption"},
	{name: fairPrefix + "am.preemption.<leaf>"},
	{
		name: clusterMaxAMShareKey,
		note: "yarnlab extension: each queue may run one AM, and all AMs together may use this fraction of the cluster",
	},
	{
		name: FairUserMaxAppsPrefix + "<user>",
		note: "yarnlab extension: overrides the user's maxRunningApps in the allocation file",
	},
	newNoEffectKey(fairPrefix+"preemptionInterval", "Hadoop no longer reads it"),
	newUnmodelledKey(fairPrefix+"migration.mode", "false", noteConverterOnly),
	newUnmodelledKey(fairPrefix+"no-terminal-rule.check", "false", noteConverterOnly),
}

// queueElements are the children of a <queue> element in the allocation file. They are also the valid keys of a
// QueueOverlay under the Fair Scheduler.
var queueElements = []keyInfo{
	{name: "weight"},
	{name: "minResources"},
	{name: "maxResources"},
	{name: "maxChildResources"},
	{name: "maxContainerAllocation"},
	{name: "maxRunningApps"},
	{name: "maxAMShare"},
	{name: "schedulingPolicy", note: "fair, drf or fifo; also spelled schedulingMode"},
	{name: "minSharePreemptionTimeout"},
	{name: "fairSharePreemptionTimeout"},
	{name: "fairSharePreemptionThreshold"},
	{name: "allowPreemptionFrom"},
	{name: "aclSubmitApps"},
	{name: "aclAdministerApps"},
	{name: "type", note: "an attribute in the allocation file; `parent` declares a parent queue without children"},
	{name: "reservation", note: "submissions go to the leaf NAME-default; " + noteNoReservationSystem},
	newNoEffectKey("aclAdministerReservations", ""),
	newNoEffectKey("aclListReservations", ""),
	newNoEffectKey("aclSubmitReservations", ""),
}

// topLevelElements are the children of the <allocations> element.
var topLevelElements = []keyInfo{
	{name: "queue", note: "also spelled pool"},
	{name: "user", note: "contains maxRunningApps"},
	{name: "queuePlacementPolicy", note: "all rules are supported"},
	{name: "userMaxAppsDefault"},
	{name: "queueMaxAppsDefault"},
	{name: "queueMaxResourcesDefault"},
	{name: "queueMaxAMShareDefault"},
	{name: "defaultQueueSchedulingPolicy", note: "also spelled defaultQueueSchedulingMode"},
	{name: "defaultMinSharePreemptionTimeout"},
	{name: "defaultFairSharePreemptionTimeout", note: "also spelled fairSharePreemptionTimeout"},
	{name: "defaultFairSharePreemptionThreshold"},
	newNoEffectKey("reservation-agent", ""),
	newNoEffectKey("reservation-planner", ""),
	newNoEffectKey("reservation-policy", ""),
}
