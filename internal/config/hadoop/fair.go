package hadoop

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// FairUserMaxAppsPrefix plus a user name is the key that overrides <maxRunningApps> in that <user> element of
// the allocation file.
const FairUserMaxAppsPrefix = "yarnlab.fair.user-max-running-apps."

const (
	fairPrefix           = "yarn.scheduler.fair."
	fairPreemptionKey    = fairPrefix + "preemption"
	clusterMaxAMShareKey = "yarnlab.fair.cluster-max-am-share"
)

// legacyIncrementKeys holds the older keys for the allocation increment of the built-in resource types, by dimension.
var legacyIncrementKeys = [...]string{
	"yarn.scheduler.increment-allocation-mb", "yarn.scheduler.increment-allocation-vcores",
}

// incrementUnits are the keys of mebibytesPerUnit that a memory increment may have.
var incrementUnits = []string{"", "Ki", "Mi", "Gi", "Ti", "k", "M", "G"}

// parseFairScheduler reads the Fair Scheduler's properties, and its allocation file with input.Queues applied, into
// settings.
func parseFairScheduler(r *propertyReader, input Input, settings *Settings) {
	commonConfig := &settings.Common
	commonConfig.Calculator.Dominant = true
	commonConfig.NormalizeToQueueMaximum = true
	commonConfig.IgnoreNodeLabels = true
	parseAllocationIncrements(r, commonConfig)
	config := fair.DefaultConfig()
	parseFairAssignment(r, config)
	parseFairPreemption(r, config)
	config.PlacementRules = buildDefaultPlacementRules(r)

	allocations, err := applyFairOverlays(input.Allocations, input.Queues)
	if err != nil {
		r.recordError(err)
		return
	}
	fileReader := newAllocationFileReader(commonConfig, config)
	fileReader.flattenFile(allocations)
	fileReader.buildQueueConfigs()
	applyUserMaxAppsOverrides(r, fileReader)
	r.recordError(fileReader.err)
	r.warnings = append(r.warnings, fileReader.warnings...)
	settings.Scheduler = config
	settings.Allocations = allocations
	settings.AllocationSettings = fileReader.properties
}

// applyUserMaxAppsOverrides applies the keys under FairUserMaxAppsPrefix. They exist because a user's maxRunningApps
// is the only limit in the allocation file that --set cannot address through a queue.
func applyUserMaxAppsOverrides(r *propertyReader, fileReader *allocationFileReader) {
	for property := range r.properties.All() {
		if user, ok := strings.CutPrefix(property.Key, FairUserMaxAppsPrefix); ok {
			fileReader.properties.Set(formatUserMaxAppsKey(user), property.Value, property.Position)
			fileReader.setUserMaxApps(user, r.readInt(property.Key, fair.NoMaxApps))
		}
	}
}

func parseAllocationIncrements(r *propertyReader, config *scheduler.CommonConfig) {
	increment := messages.Resources{MemoryMB: 1024, VCores: 1}
	for dimension := range len(legacyIncrementKeys) + len(config.CustomTypes) {
		key := resourceTypesKey + "." + config.ResourceTypeName(dimension) + ".increment-allocation"
		if r.isSet(key) {
			increment.SetAmount(dimension, readIncrement(r, key, dimension))
		} else if dimension < len(legacyIncrementKeys) {
			amount := r.readPositiveLong(legacyIncrementKeys[dimension], increment.AmountAt(dimension))
			increment.SetAmount(dimension, amount)
		}
	}
	config.IncrementAllocation = increment
}

// readIncrement reads the allocation increment of dimension. Only memory may have a unit, and only a custom resource
// type may have an increment of zero.
func readIncrement(r *propertyReader, key string, dimension int) int64 {
	value := r.readString(key, "")
	groups := regexp.MustCompile(`^(\d+) ?([a-zA-Z]*)$`).FindStringSubmatch(value)
	if groups == nil {
		r.rejectKey(key, "%q is not an integer with an optional unit", value)
		return 1
	}
	unit := groups[2]
	if !slices.Contains(incrementUnits, unit) || dimension > 0 && unit != "" {
		r.rejectKey(key, "the unit %q is not valid for this resource", unit)
		return 1
	}
	number, err := strconv.ParseInt(groups[1], 10, 32)
	amount := int64(float64(number) * mebibytesPerUnit[unit])
	if isBuiltIn := dimension < len(legacyIncrementKeys); err != nil || amount == 0 && isBuiltIn {
		r.rejectKey(key, "must be greater than 0 and fit in 32 bits, got %s", value)
	}
	return amount
}

func parseFairAssignment(r *propertyReader, config *fair.Config) {
	const updateIntervalKey = fairPrefix + "update-interval-ms"
	if interval := r.readLong(updateIntervalKey, config.UpdateInterval); interval > 0 {
		config.UpdateInterval = interval
	} else {
		r.warnAboutKey(updateIntervalKey, "is not greater than 0, so %d is used", config.UpdateInterval)
	}
	config.SizeBasedWeight = r.readBool(fairPrefix+"sizebasedweight", false)
	config.AssignMultiple = r.readBool(fairPrefix+"assignmultiple", false)
	config.DynamicMaxAssign = r.readBool(fairPrefix+"dynamic.max.assign", config.DynamicMaxAssign)
	config.MaxAssign = r.readInt(fairPrefix+"max.assign", config.MaxAssign)
	config.ReservableNodesRatio = r.readFloat(fairPrefix+"reservable-nodes", config.ReservableNodesRatio)
	config.ReservationThresholdMultiple = r.readFloat(
		"yarn.scheduler.reservation-threshold.increment-multiple", config.ReservationThresholdMultiple)
	config.NodeLocalityThreshold = r.readFloat(fairPrefix+"locality.threshold.node", config.NodeLocalityThreshold)
	config.RackLocalityThreshold = r.readFloat(fairPrefix+"locality.threshold.rack", config.RackLocalityThreshold)
	config.NodeLocalityDelay = r.readLong(fairPrefix+"locality-delay-node-ms", config.NodeLocalityDelay)
	config.RackLocalityDelay = r.readLong(fairPrefix+"locality-delay-rack-ms", config.RackLocalityDelay)
	if r.readBool(fairPrefix+"continuous-scheduling-enabled", false) {
		sleepInterval := int64(r.readInt(fairPrefix+"continuous-scheduling-sleep-ms", 5))
		config.ContinuousSchedulingInterval = max(sleepInterval, messages.Millisecond)
	}
	config.ClusterMaxAMShare = r.readFloat(clusterMaxAMShareKey, 0)
	if r.isSet(clusterMaxAMShareKey) && (config.ClusterMaxAMShare <= 0 || config.ClusterMaxAMShare > 1) {
		r.rejectKey(clusterMaxAMShareKey, "must be a fraction in (0, 1], got %v", config.ClusterMaxAMShare)
	}
}

func parseFairPreemption(r *propertyReader, fairConfig *fair.Config) {
	const (
		waitTimeBeforeKillKey = fairPrefix + "waitTimeBeforeKill"
		amPreemptionKey       = fairPrefix + "am.preemption"
	)
	if r.readBool(monitorEnableKey, false) &&
		strings.Contains(r.readString(monitorPoliciesKey, proportionalPolicyClass), proportionalPolicyClass) {
		r.rejectKey(monitorEnableKey, "Hadoop does not start with the Capacity Scheduler's preemption monitor under "+
			"the Fair Scheduler; set %s instead", fairPreemptionKey)
	}
	config := &fairConfig.Preemption
	config.Enabled = r.readBool(fairPreemptionKey, false)
	config.UtilizationThreshold = r.readFloat(
		fairPreemptionKey+".cluster-utilization-threshold", config.UtilizationThreshold)
	config.WaitTimeBeforeKill = int64(r.readInt(waitTimeBeforeKillKey, int(config.WaitTimeBeforeKill)))
	if config.WaitTimeBeforeKill < 0 && config.Enabled {
		r.rejectKey(waitTimeBeforeKillKey, "must not be negative, got %d", config.WaitTimeBeforeKill)
	}
	// With continuous scheduling, Hadoop adds ten scheduling intervals to the configured wait. Otherwise it intends to
	// add four heartbeat intervals, but reads that interval before it is initialized. The next starvation check of an
	// application is therefore earlier than intended.
	configuredWait := r.readLong(
		fairPrefix+"waitTimeBeforeNextStarvationCheck", config.WaitTimeBeforeNextStarvationCheck)
	config.WaitTimeBeforeNextStarvationCheck = 10*fairConfig.ContinuousSchedulingInterval +
		min(configuredWait, messages.Never/2)
	config.AMPreemptionDisabled = !r.readBool(amPreemptionKey, true)
	config.AMPreemptionDisabledByQueue = map[string]bool{}
	for property := range r.properties.All() {
		if path, ok := strings.CutPrefix(property.Key, amPreemptionKey+"."); ok {
			config.AMPreemptionDisabledByQueue[path] = !r.readBool(property.Key, true)
		}
	}
}
