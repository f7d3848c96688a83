package hadoop

// CapacityPrefix is the common prefix of the Capacity Scheduler's keys.
const CapacityPrefix = "yarn.scheduler.capacity."

const (
	perQueuePrefix   = CapacityPrefix + "<queue>."
	noteWildcardPath = "the queue path may end in `*`"
)

// FormatQueueKey returns the Capacity Scheduler's key for setting in the queue with the given path.
func FormatQueueKey(path, setting string) string { return CapacityPrefix + path + "." + setting }

// FormatLabelPrefix returns the prefix that restricts a per-queue setting to the partition of label. It is empty for
// the default partition, whose label is "".
func FormatLabelPrefix(label string) string {
	if label == "" {
		return ""
	}
	return "accessible-node-labels." + label + "."
}

var capacityKeys = []keyInfo{
	{name: resourceCalculatorKey, note: "DefaultResourceCalculator or DominantResourceCalculator"},
	{name: legacyQueueModeKey},
	{name: CapacityPrefix + "maximum-applications"},
	{name: CapacityPrefix + "global-queue-max-application"},
	{name: CapacityPrefix + "maximum-am-resource-percent"},
	{name: CapacityPrefix + "minimum-user-limit-percent"},
	{name: CapacityPrefix + "user-limit-factor"},
	{name: CapacityPrefix + "max-parallel-apps"},
	{name: CapacityPrefix + "user.max-parallel-apps"},
	{name: CapacityPrefix + "user.<user>.max-parallel-apps"},
	{name: CapacityPrefix + "node-locality-delay"},
	{name: CapacityPrefix + "rack-locality-additional-delay"},
	{name: CapacityPrefix + "rack-locality-full-reset"},
	{name: CapacityPrefix + "reservations-continue-look-all-nodes"},
	{name: perHeartbeatPrefix + "multiple-assignments-enabled"},
	{name: perHeartbeatPrefix + "maximum-container-assignments"},
	{name: perHeartbeatPrefix + "maximum-offswitch-assignments"},
	{name: AMOnNonExclusiveKey},
	{name: queueMappingsKey},
	{name: CapacityPrefix + "queue-mappings-override.enable"},
	{name: placementRulesKey, note: "user-group and app-name"},
	{name: appNameMappingsKey},
	{name: ruleFormatKey},
	{name: ruleJSONKey},
	{name: ruleJSONFileKey},
	{name: CapacityPrefix + "auto-queue-creation-v2.maximum-queue-depth"},
	{name: asyncSchedulingPrefix + "enable", note: "the default is `true` from `hadoop.release` 3.5"},
	{name: asyncSchedulingPrefix + "scheduling-interval-ms"},
	{name: multiNodePlacementKey, note: noteNotVerified},
	{name: multiNodePolicyKey + "*", note: noteNotVerified + "; the least used node is tried first"},

	{name: perQueuePrefix + "queues"},
	{name: perQueuePrefix + "capacity", note: "percentage, weight, absolute or mixed"},
	{name: perQueuePrefix + "maximum-capacity"},
	{name: perQueuePrefix + "state"},
	{name: perQueuePrefix + "minimum-user-limit-percent"},
	{name: perQueuePrefix + "user-limit-factor"},
	{name: perQueuePrefix + "user-settings.<user>.weight"},
	{name: perQueuePrefix + "maximum-am-resource-percent"},
	{name: perQueuePrefix + "maximum-applications"},
	{name: perQueuePrefix + "max-parallel-apps"},
	{name: perQueuePrefix + "maximum-allocation"},
	{name: perQueuePrefix + "maximum-allocation-mb"},
	{name: perQueuePrefix + "maximum-allocation-vcores"},
	{name: perQueuePrefix + "ordering-policy", note: "fifo or fair; for a parent, utilization or priority-utilization"},
	{name: perQueuePrefix + "ordering-policy.fair.enable-size-based-weight"},
	{name: perQueuePrefix + "priority"},
	{name: perQueuePrefix + "default-application-priority"},
	{name: perQueuePrefix + "acl_submit_applications"},
	{name: perQueuePrefix + "acl_administer_queue"},
	{name: perQueuePrefix + "acl_application_max_priority"},
	{name: perQueuePrefix + "accessible-node-labels"},
	{name: perQueuePrefix + "accessible-node-labels.<label>.capacity"},
	{name: perQueuePrefix + "accessible-node-labels.<label>.maximum-capacity"},
	{name: perQueuePrefix + "accessible-node-labels.<label>.maximum-am-resource-percent"},
	{name: perQueuePrefix + "default-node-label-expression"},
	{name: perQueuePrefix + "disable_preemption"},
	{name: perQueuePrefix + "intra-queue-preemption.disable_preemption"},
	{name: perQueuePrefix + "reservable", note: "adds the leaf NAME-default; " + noteNoReservationSystem},
	{name: perQueuePrefix + "allow-zero-capacity-sum"},
	{name: perQueuePrefix + "auto-create-child-queue.enabled"},
	{name: perQueuePrefix + "auto-create-child-queue.max-queues"},
	{name: perQueuePrefix + "auto-create-child-queue.fail-on-exceeding-parent-capacity"},
	{name: perQueuePrefix + "leaf-queue-template.<setting>"},
	{name: perQueuePrefix + "auto-queue-creation-v2.enabled"},
	{name: perQueuePrefix + "auto-queue-creation-v2.max-queues"},
	{name: perQueuePrefix + "auto-queue-creation-v2.maximum-queue-depth"},
	{name: perQueuePrefix + "auto-queue-creation-v2.template.<setting>", note: noteWildcardPath},
	{name: perQueuePrefix + "auto-queue-creation-v2.leaf-template.<setting>", note: noteWildcardPath},
	{name: perQueuePrefix + "auto-queue-creation-v2.parent-template.<setting>", note: noteWildcardPath},

	newNoEffectKey(CapacityPrefix+"user-metrics.enable", ""),
	newNoEffectKey(CapacityPrefix+"application.fail-fast", ""),
	newNoEffectKey(asyncSchedulingPrefix+"maximum-*",
		"thread count and backlog limit; scheduling takes no emulated time"),
	newNoEffectKey(CapacityPrefix+"skip-allocate-on-nodes-with-reserved-containers",
		"multi-node placement always skips such nodes"),
	newNoEffectKey(CapacityPrefix+"queue.auto.refresh.monitoring-interval", "use a `set` fault to refresh queues"),
	newNoEffectKey(perQueuePrefix+"show-reservations-as-queues", ""),
	newNoEffectKey(perQueuePrefix+"acl_<action>_reservations", ""),

	newUnmodelledKey(CapacityPrefix+"workflow-priority-mappings", "",
		"applications have no workflow tags"),
	newUnmodelledKey(CapacityPrefix+"workflow-priority-mappings-override.enable", "false",
		"applications have no workflow tags"),
	newUnmodelledKey(perQueuePrefix+"maximum-application-lifetime", "-1",
		"applications have no lifetime limit"),
	newUnmodelledKey(perQueuePrefix+"default-application-lifetime", "-1",
		"applications have no lifetime limit"),
	newUnmodelledKey(perQueuePrefix+"reservation-*", "", noteNoReservationSystem),
	newUnmodelledKey(perQueuePrefix+"average-capacity", "", noteNoReservationSystem),
	newUnmodelledKey(perQueuePrefix+"instantaneous-max-capacity", "", noteNoReservationSystem),
	newUnmodelledKey(perQueuePrefix+"multi-node-sorting.policy", "",
		"all queues use the same policy"),
	newUnmodelledKey(perQueuePrefix+"ordering-policy.exclusive-enforced-partitions", "",
		"all partitions use the same ordering policy"),
	newUnmodelledKey(perQueuePrefix+"auto-create-child-queue.management-policy", "",
		"a managed leaf has either the template's capacity or zero"),
	newUnmodelledKey(perQueuePrefix+"auto-queue-creation-v2.queue-auto-removal.enable", "false",
		"auto-created queues are never removed"),
	newUnmodelledKey(CapacityPrefix+"auto-queue-creation-v2.queue-expiration-time", "",
		"auto-created queues are never removed"),
	newUnmodelledKey("yarn.resourcemanager.monitor.capacity.queue-management.monitoring-interval", "",
		"the capacity of an idle managed leaf is reclaimed only at a refresh"),
}
