package hadoop

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// AMOnNonExclusiveKey is the property that lets an ApplicationMaster borrow a non-exclusive partition.
const AMOnNonExclusiveKey = "yarn.resourcemanager.node-labels.am.allow-non-exclusive-allocation"

const (
	resourceCalculatorKey  = CapacityPrefix + "resource-calculator"
	legacyQueueModeKey     = CapacityPrefix + "legacy-queue-mode.enabled"
	perHeartbeatPrefix     = CapacityPrefix + "per-node-heartbeat."
	asyncSchedulingPrefix  = CapacityPrefix + "schedule-asynchronously."
	multiNodePlacementKey  = CapacityPrefix + "multi-node-placement-enabled"
	multiNodePolicyKey     = CapacityPrefix + "multi-node-sorting.policy"
	resourceUsageNodeOrder = "ResourceUsageMultiNodeLookupPolicy"
)

// parseCapacityScheduler reads the Capacity Scheduler's configuration into settings.
func parseCapacityScheduler(r *propertyReader, input Input, settings *Settings) {
	applyCapacityOverlays(r, input.Queues)
	r.applyOverrides(input.Overrides...) // Again, because they take precedence over the overlays.
	parseResourceCalculator(r, settings)
	config := &capacity.Config{
		MixedCapacityMode:              !r.readBool(legacyQueueModeKey, true),
		MaxApps:                        r.readInt(CapacityPrefix+"maximum-applications", 10000),
		MaxQueueApps:                   r.readInt(CapacityPrefix+"global-queue-max-application", -1),
		DefaultUserMaxParallelApps:     r.readInt(CapacityPrefix+"user.max-parallel-apps", math.MaxInt32),
		UserMaxParallelApps:            parseUserMaxParallelApps(r),
		OverrideWithQueueMappings:      r.readBool(CapacityPrefix+"queue-mappings-override.enable", false),
		MaxAssignmentsPerHeartbeat:     parseMaxAssignmentsPerHeartbeat(r),
		MaxOffSwitchAssignments:        max(1, r.readInt(perHeartbeatPrefix+"maximum-offswitch-assignments", 1)),
		NodeLocalityDelay:              r.readInt(CapacityPrefix+"node-locality-delay", 40),
		RackLocalityAdditionalDelay:    r.readInt(CapacityPrefix+"rack-locality-additional-delay", -1),
		RackLocalityFullReset:          r.readBool(CapacityPrefix+"rack-locality-full-reset", true),
		ReservationsContinueLooking:    r.readBool(CapacityPrefix+"reservations-continue-look-all-nodes", true),
		AllowAMOnNonExclusivePartition: r.readBool(AMOnNonExclusiveKey, false),
	}
	if r.readBool(asyncSchedulingPrefix+"enable", isAsyncSchedulingDefault(input.Release)) {
		config.AsyncSchedulingInterval = max(1, r.readLong(asyncSchedulingPrefix+"scheduling-interval-ms", 5))
	}
	parseMultiNodePlacement(r, config)
	parseQueueTree(r, &settings.Common, config)
	if r.err == nil {
		config.MappingRules = parseMappingRules(r, input.Files, config.Root)
	}
	settings.Scheduler = config
}

// isAsyncSchedulingDefault reports whether release schedules asynchronously by default, as 3.5 and later do.
func isAsyncSchedulingDefault(release string) bool {
	var version []float64
	for _, component := range splitList(release, ".") {
		number, _ := parseJavaNumber(component, 64)
		version = append(version, number)
	}
	return slices.Compare(version, []float64{3, 5}) >= 0
}

// applyCapacityOverlays converts overlays to properties.
func applyCapacityOverlays(r *propertyReader, overlays []QueueOverlay) {
	for _, overlay := range overlays {
		declareCapacityQueue(r, overlay)
		for _, property := range overlay.Settings {
			setting := property.Key
			property.Key = FormatQueueKey(overlay.Path, setting)
			r.applyOverrides(property)
			if setting == "weight" {
				r.rejectKey(property.Key, "weight is a Fair Scheduler setting; set %s to FairScheduler, "+
					"or write a Capacity Scheduler weight as capacity: 3w", schedulerClassKey)
			} else if _, known := lookupKey(property.Key); !known {
				r.rejectKey(property.Key, "the Capacity Scheduler has no such setting for a queue; %s",
					suggestKey(property.Key, "see "+settingsPage))
			}
		}
	}
}

// declareCapacityQueue adds each queue on the path of overlay to the "queues" property of its parent.
func declareCapacityQueue(r *propertyReader, overlay QueueOverlay) {
	names := strings.Split(overlay.Path, ".")
	for i := 1; i < len(names); i++ {
		key := FormatQueueKey(strings.Join(names[:i], "."), "queues")
		children, _ := r.properties.Peek(key)
		if !slices.Contains(splitList(children.Value, ","), names[i]) {
			value := strings.TrimPrefix(children.Value+","+names[i], ",")
			r.properties.Set(key, value, cmp.Or(children.Position, overlay.Position))
		}
	}
}

func parseResourceCalculator(r *propertyReader, settings *Settings) {
	switch class := r.readString(resourceCalculatorKey, "DefaultResourceCalculator"); trimJavaPackage(class) {
	case "DefaultResourceCalculator":
		if len(settings.ResourceTypes) > 0 {
			r.rejectKey(r.findFirstSetKey(resourceCalculatorKey, resourceTypesKey),
				"custom resource types require %s to be DominantResourceCalculator", resourceCalculatorKey)
		}
	case "DominantResourceCalculator":
		settings.Common.Calculator.Dominant = true
	default:
		r.rejectKey(resourceCalculatorKey,
			"%s is neither DefaultResourceCalculator nor DominantResourceCalculator", class)
	}
	const zeroMinimumError = "must be greater than 0 under the Capacity Scheduler"
	if settings.Common.MinimumAllocation.MemoryMB == 0 {
		r.rejectKey(resolveAllocationKey(r, "minimum", "memory-mb"), zeroMinimumError)
	}
	if settings.Common.MinimumAllocation.VCores == 0 {
		r.rejectKey(resolveAllocationKey(r, "minimum", "vcores"), zeroMinimumError)
	}
}

func parseMaxAssignmentsPerHeartbeat(r *propertyReader) int {
	const unlimited = -1
	maxAssignments := r.readInt(perHeartbeatPrefix+"maximum-container-assignments", 100)
	switch {
	case !r.readBool(perHeartbeatPrefix+"multiple-assignments-enabled", true):
		return 1
	case maxAssignments == unlimited:
		return math.MaxInt32
	}
	return max(1, maxAssignments)
}

func parseUserMaxParallelApps(r *propertyReader) map[string]int {
	limitsByUser := map[string]int{}
	for property := range r.properties.All() {
		suffix, hasPrefix := strings.CutPrefix(property.Key, CapacityPrefix+"user.")
		user, hasSuffix := strings.CutSuffix(suffix, ".max-parallel-apps")
		if hasPrefix && hasSuffix {
			limitsByUser[user] = r.readInt(property.Key, 0)
		}
	}
	return limitsByUser
}

func parseMultiNodePlacement(r *propertyReader, config *capacity.Config) {
	config.MultiNodePlacement = r.readBool(multiNodePlacementKey, false)
	policyName := r.readString(multiNodePolicyKey, "")
	classKey := multiNodePolicyKey + "." + policyName + ".class"
	intervalKey := multiNodePolicyKey + "." + policyName + ".sorting-interval.ms"
	class := r.readString(classKey, "")
	config.NodeSortingInterval = r.readLong(intervalKey, 1000)
	switch {
	case config.NodeSortingInterval < 0:
		r.rejectKey(intervalKey, "must not be negative, got %d", config.NodeSortingInterval)
	case policyName != "" && class == "":
		r.rejectKey(multiNodePolicyKey, "policy %s requires a class in %s", policyName, classKey)
	case config.MultiNodePlacement && trimJavaPackage(class) != resourceUsageNodeOrder:
		r.warnAboutKey(multiNodePlacementKey,
			"is modelled with %s, although %s does not select that class", resourceUsageNodeOrder, multiNodePolicyKey)
	}
}
