package hadoop

import (
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// EMRAMNodeLabelKey is Amazon EMR's setting for the partition of an ApplicationMaster whose application has no label.
const EMRAMNodeLabelKey = "yarn.node-labels.am.default-node-label-expression"

const (
	skipNodeKey            = "yarn.scheduler.skip.node.multiplier"
	resourceTypesKey       = "yarn.resource-types"
	nodeMemoryKey          = "yarn.nodemanager.resource.memory-mb"
	nodeVCoresKey          = "yarn.nodemanager.resource.cpu-vcores"
	nodeResourcePrefix     = "yarn.nodemanager.resource-type."
	nodeHeartbeatKey       = "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms"
	nodeExpiryKey          = "yarn.nm.liveness-monitor.expiry-interval-ms"
	amExpiryKey            = "yarn.am.liveness-monitor.expiry-interval-ms"
	containerExpiryKey     = "yarn.resourcemanager.rm.container-allocation.expiry-interval-ms"
	schedulingWaitKey      = "yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms"
	amGlobalMaxAttemptsKey = "yarn.resourcemanager.am.global.max-attempts"
	amMaxAttemptsKey       = "yarn.resourcemanager.am.max-attempts"
	amBlacklistingPrefix   = "yarn.resourcemanager.am-scheduling.node-blacklisting-"
	amNodeLabelKey         = "yarn.resourcemanager.node-labels.am.default-node-label-expression"
	staticGroupsKey        = "hadoop.user.group.static.mapping.overrides"

	noteUnlimitedRetries = "nodes and ApplicationMasters wait for the ResourceManager indefinitely"
	noteNodeDefault      = "the default for nodes that do not specify it"
)

var clusterKeys = []keyInfo{
	{name: schedulerClassKey, note: "CapacityScheduler or FairScheduler"},
	{name: "yarn.scheduler.minimum-allocation-mb"},
	{name: "yarn.scheduler.minimum-allocation-vcores"},
	{name: "yarn.scheduler.maximum-allocation-mb"},
	{name: "yarn.scheduler.maximum-allocation-vcores"},
	{name: resourceTypesKey, note: "up to four custom types"},
	{name: resourceTypesKey + ".<type>.minimum-allocation"},
	{name: resourceTypesKey + ".<type>.maximum-allocation"},
	{name: nodeMemoryKey, note: noteNodeDefault},
	{name: nodeVCoresKey, note: noteNodeDefault},
	{name: nodeResourcePrefix + "<type>", note: noteNodeDefault},
	{name: nodeHeartbeatKey},
	{name: outOfBandHeartbeatKey, note: "yarnlab extension: `true`, unless every app is of kind `sls`"},
	{name: nodeExpiryKey},
	{name: amExpiryKey},
	{name: containerExpiryKey},
	{name: schedulingWaitKey},
	{name: amMaxAttemptsKey},
	{name: amGlobalMaxAttemptsKey, note: "caps `am.max_attempts`"},
	{name: amBlacklistingPrefix + "enabled"},
	{name: amBlacklistingPrefix + "disable-threshold"},
	{name: "yarn.node-labels.enabled"},
	{name: amNodeLabelKey},
	{name: EMRAMNodeLabelKey, note: "Amazon EMR only: the partition of the AM of an app without a label"},
	{name: RecoveryKey, note: "yarnlab's default is `true`"},
	{name: workPreservingKey},
	{name: skipNodeKey, note: "applies to asynchronous scheduling"},
	{name: DefaultsKey, note: "yarnlab extension: `current`, or `0.1` for the defaults of that release"},
	{name: "yarn.cluster.max-application-priority"},
	{name: "yarn.acl.enable"},
	{name: staticGroupsKey, note: "the only source of group membership"},

	newNoEffectKey("yarn.admin.acl", "does not grant permission to submit"),
	newNoEffectKey("yarn.resourcemanager.max-completed-applications", "every finished app stays listed"),
	newNoEffectKey("yarn.scheduler.include-port-in-node-name", ""),
	newNoEffectKey("yarn.scheduler.configuration.*", "selects the configuration store"),

	newUnmodelledKey("yarn.resourcemanager.nodemanagers.heartbeat-interval-scaling-enable", "false",
		"the heartbeat interval is constant"),
	newUnmodelledKey("yarn.resourcemanager.reservation-system.enable", "false", noteNoReservationSystem),
	newUnmodelledKey("yarn.resourcemanager.opportunistic-container-allocation.enabled", "false",
		"every container has the execution type GUARANTEED"),
	newUnmodelledKey("yarn.resourcemanager.placement-constraints.handler", "disabled",
		"requests have no placement constraints"),
	newUnmodelledKey("yarn.resourcemanager.scheduler.autocorrect.container.allocation", "false",
		"a request is not reduced by containers that were allocated while it was in transit"),
	newUnmodelledKey("yarn.resourcemanager.application-tag-based-placement.enable", "false",
		"applications have no tags"),
	newUnmodelledKey("yarn.node-labels.exclusive-enforced-partitions", "",
		"the label of a request is never replaced"),
	newUnmodelledKey("yarn.scheduler.app-placement-allocator.class", "", "requests specify only nodes and racks"),
	newUnmodelledKey("yarn.nodemanager.recovery.enabled", "false",
		"a crashed node keeps its containers only if the fault has `recover: true`"),
	newUnmodelledKey("yarn.nodemanager.resource.detect-hardware-capabilities", "false",
		"a node whose size is not specified has 8 GiB and 8 vcores"),
	newUnmodelledKey("yarn.nodemanager.distributed-scheduling.enabled", "false",
		"only the ResourceManager allocates containers"),
	newUnmodelledKey("yarn.nodemanager.resourcemanager.connect.max-wait.ms", "", noteUnlimitedRetries),
	newUnmodelledKey("yarn.resourcemanager.connect.max-wait.ms", "900000", noteUnlimitedRetries),
	newUnmodelledKey("yarn.resourcemanager.connect.retry-interval.ms", "30000",
		"nodes and ApplicationMasters retry at each heartbeat"),
	newUnmodelledKey("yarn.resourcemanager.submission-preprocessor.enabled", "false",
		"the queue and the label of a submission do not depend on its host"),
	newUnmodelledKey("yarn.resourcemanager.application-master-service.processors", "",
		"allocate requests reach the scheduler unchanged"),
	newUnmodelledKey("yarn.federation.enabled", "false", "the cluster has one ResourceManager and no Router"),
}

// parseClusterSettings reads the settings that do not depend on the scheduler. It sets up a resource calculator that
// counts only memory, and an allocation increment equal to the minimum allocation. A scheduler may change both.
func parseClusterSettings(r *propertyReader, settings *Settings) {
	settings.ResourceTypes = parseResourceTypes(r)
	config := scheduler.CommonConfig{
		Calculator:        scheduler.ResourceCalculator{CustomTypeCount: len(settings.ResourceTypes)},
		CustomTypes:       settings.ResourceTypes,
		NodeLabelsEnabled: r.readBool("yarn.node-labels.enabled", false),
		AMNodeLabel:       r.readString(amNodeLabelKey, ""),
		MaxPriority:       int32(r.readInt("yarn.cluster.max-application-priority", 0)),
		ACLsEnabled:       r.readBool("yarn.acl.enable", false),
		UserGroups:        parseUserGroups(r),
	}
	config.DefaultAMNodeLabel = r.readString(EMRAMNodeLabelKey, "")
	minimum := &config.MinimumAllocation
	maximum := &config.MaximumAllocation
	minimum.MemoryMB, maximum.MemoryMB = parseAllocationRange(r, "memory-mb", 1024, 8192)
	minimum.VCores, maximum.VCores = parseAllocationRange(r, "vcores", 1, 4)
	settings.NodeCapability.MemoryMB = readNodeResource(r, nodeMemoryKey, 8192)
	settings.NodeCapability.VCores = readNodeResource(r, nodeVCoresKey, 8)
	for i, name := range settings.ResourceTypes {
		minimum.Custom[i] = r.readLong(resourceTypesKey+"."+name+".minimum-allocation", 0)
		maximum.Custom[i] = r.readLong(resourceTypesKey+"."+name+".maximum-allocation", math.MaxInt64)
		settings.NodeCapability.Custom[i] = readNodeResource(r, nodeResourcePrefix+name, 0)
	}
	config.IncrementAllocation = config.MinimumAllocation
	settings.Common = config

	parseFrameworkSettings(r, settings)
	parseModelSettings(r, settings)
	settings.Recovery = parseRecovery(r)
	parseIntervals(r, settings)
	settings.AMMaxAttempts = uint32(min(r.readPositiveLong(amMaxAttemptsKey, 2), math.MaxInt32))
	settings.AMGlobalMaxAttempts = readAttemptLimit(r, amGlobalMaxAttemptsKey, 0)
	settings.AMBlacklistDisableThreshold = parseAMBlacklistThreshold(r)
}

// readAttemptLimit returns 0 for a value that is not positive. yarn-default.xml lists some such keys without a value.
func readAttemptLimit(r *propertyReader, key string, defaultLimit uint32) uint32 {
	if r.readString(key, "") == "" {
		return defaultLimit
	}
	return uint32(max(r.readInt(key, 0), 0))
}

func parseIntervals(r *propertyReader, settings *Settings) {
	const defaultExpiry = 10 * messages.Minute
	settings.NodeHeartbeatInterval = r.readPositiveLong(nodeHeartbeatKey, messages.Second)
	skipMultiplier := int64(r.readInt(skipNodeKey, 2))
	settings.Common.MaxHeartbeatAge = max(skipMultiplier, 1) * min(settings.NodeHeartbeatInterval, math.MaxInt32)
	settings.AMHeartbeatInterval = r.readPositiveLong(amHeartbeatKey, messages.Second)
	settings.NodeExpiryInterval = r.readPositiveLong(nodeExpiryKey, defaultExpiry)
	defaultAMExpiry := 15 * messages.Minute
	if settings.UsesFirstReleaseDefaults {
		defaultAMExpiry = defaultExpiry
	}
	settings.AMExpiryInterval = r.readDuration(amExpiryKey, defaultAMExpiry)
	settings.ContainerExpiryInterval = r.readPositiveLong(containerExpiryKey, defaultExpiry)
	settings.SchedulingWait = max(0, r.readLong(schedulingWaitKey, 10*messages.Second))
}

// parseAMBlacklistThreshold returns the disable threshold of ApplicationMaster node blacklisting, or 0 if blacklisting
// is off. As on Hadoop, a threshold outside [0, 1] is replaced by the default.
func parseAMBlacklistThreshold(r *propertyReader) float32 {
	const defaultThreshold = 0.2
	threshold := r.readFloat(amBlacklistingPrefix+"disable-threshold", defaultThreshold)
	switch {
	case !r.readBool(amBlacklistingPrefix+"enabled", false):
		return 0
	case threshold < 0 || threshold > 1:
		return defaultThreshold
	}
	return threshold
}

// readNodeResource reads one resource of a node. Hadoop's value -1, for automatic detection, gives defaultValue.
func readNodeResource(r *propertyReader, key string, defaultValue int64) int64 {
	if amount := r.readLong(key, -1); amount >= 0 {
		return amount
	}
	return defaultValue
}

// parseResourceTypes returns the names of the custom resource types.
func parseResourceTypes(r *propertyReader) []string {
	var customTypes []string
	for _, name := range r.readList(resourceTypesKey) {
		switch {
		case name == "memory-mb" || name == "vcores":
		case name == "memory":
			r.rejectKey(resourceTypesKey, "memory is built in and cannot be declared")
		case slices.Contains(customTypes, name):
			r.rejectKey(resourceTypesKey, "%s is declared twice", name)
		case len(customTypes) == messages.MaxCustomResources:
			r.rejectKey(resourceTypesKey, "yarnlab models at most %d custom resource types", len(customTypes))
		default:
			customTypes = append(customTypes, name)
		}
	}
	return customTypes
}

// resolveAllocationKey returns the effective key for the "minimum" or "maximum" (bound) allocation of "memory-mb" or
// "vcores" (resourceType). The key under yarn.resource-types takes precedence over the one under yarn.scheduler.
func resolveAllocationKey(r *propertyReader, bound, resourceType string) string {
	resourceTypeKey := resourceTypesKey + "." + resourceType + "." + bound + "-allocation"
	if r.readLong(resourceTypeKey, -1) != -1 {
		return resourceTypeKey
	}
	return "yarn.scheduler." + bound + "-allocation-" + strings.TrimPrefix(resourceType, "memory-")
}

func parseAllocationRange(
	r *propertyReader, resourceType string, defaultMinimum, defaultMaximum int64,
) (minimum, maximum int64) {
	minimumKey := resolveAllocationKey(r, "minimum", resourceType)
	maximumKey := resolveAllocationKey(r, "maximum", resourceType)
	minimum = r.readInteger(minimumKey, defaultMinimum, 32)
	maximum = r.readInteger(maximumKey, defaultMaximum, 32)
	switch {
	case minimum < 0:
		r.rejectKey(minimumKey, "must not be negative, got %d", minimum)
	case minimum > maximum:
		r.rejectKey(r.findFirstSetKey(minimumKey, maximumKey),
			"the minimum allocation, %d, is above the maximum, %d", minimum, maximum)
	}
	return minimum, maximum
}

// parseUserGroups reads a mapping of the form "user=group,group;user=group".
func parseUserGroups(r *propertyReader) map[string][]string {
	groupsByUser := map[string][]string{}
	for _, entry := range splitList(r.readString(staticGroupsKey, ""), ";") {
		user, groups, _ := strings.Cut(entry, "=")
		if strings.Contains(groups, "=") {
			r.rejectKey(staticGroupsKey, "%q is not of the form user=group,group", entry)
		}
		groupsByUser[strings.TrimSpace(user)] = splitList(groups, ",")
	}
	return groupsByUser
}
