package explain

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// candidateFix is a change that might unblock an application. Only a simulation shows whether it does.
type candidateFix struct {
	overrides map[string]string // Values by --set key.
	cost      int               // How invasive the change is.
}

// The costs of candidate fixes. Combining candidates adds their costs, and the cheapest effective fix is selected. A
// small offset orders the candidates within one class.
const (
	costCorrection = 1  // Applies a setting that is misspelt.
	costTargeted   = 2  // Changes the setting that blocks the request.
	costBroad      = 5  // Changes the shares of queues, or how all queues are treated.
	costExtension  = 8  // Uses a key that only yarnlab has.
	costAppChange  = 11 // Changes what the application requests.
	costAddNodes   = 14 // Adds nodes.
)

// The limits on a fix that adds nodes.
const (
	maxGrowthFactor  = 20 // Added nodes, as a multiple of the partition's node count.
	maxNodesPerGroup = 10_000
)

// proposeFix adds a candidate. keysAndValues alternates --set keys and their values. A candidate with a value that is
// not finite is dropped: it results from scaling an amount of zero, for which no factor suffices.
func (d *diagnosisContext) proposeFix(cost int, keysAndValues ...any) {
	candidate := candidateFix{overrides: map[string]string{}, cost: cost}
	for pair := range slices.Chunk(keysAndValues, 2) {
		value := fmt.Sprint(pair[1])
		if number, isFloat := pair[1].(float64); isFloat {
			if math.IsNaN(number) || math.IsInf(number, 0) {
				return
			}
			value = strconv.FormatFloat(number, 'f', -1, 64)
		}
		candidate.overrides[resolveOverrideKey(d.scenario, d.now, pair[0].(string))] = value
	}
	d.candidates = append(d.candidates, candidate)
}

// resolveOverrideKey returns the --set key that changes the value of key at now. If an active `set` fault refreshes
// key, that is the fault's own entry, because the refresh would undo a change of the initial value.
func resolveOverrideKey(input *scenario.Scenario, now messages.Time, key string) string {
	expandKey := func(key string) string { return strings.Replace(key, "queues.", hadoop.CapacityPrefix, 1) }
	for i, fault := range slices.Backward(input.Document.Faults) {
		startTime := messages.Time(fault.At)
		if startTime > now || fault.For != nil && startTime+messages.Time(*fault.For) <= now {
			continue
		}
		for _, faultKey := range fault.Set.Keys() {
			if expandKey(faultKey) == expandKey(key) {
				return fmt.Sprintf("faults.%d.set.%s", i, faultKey)
			}
		}
	}
	return key
}

// combineFixes returns the candidate that applies first and then second.
func combineFixes(first, second candidateFix) candidateFix {
	combined := candidateFix{overrides: map[string]string{}, cost: first.cost + second.cost}
	maps.Copy(combined.overrides, first.overrides)
	maps.Copy(combined.overrides, second.overrides)
	return combined
}

// hasKeyPrefix reports whether the candidate overrides a key that starts with prefix.
func (c *candidateFix) hasKeyPrefix(prefix string) bool {
	return slices.ContainsFunc(formatOverrides(c.overrides), func(override string) bool {
		return strings.HasPrefix(override, prefix)
	})
}

// formatOverrides returns the KEY=VALUE arguments of --set, sorted by key.
func formatOverrides(overrides map[string]string) []string {
	var arguments []string
	for _, key := range slices.Sorted(maps.Keys(overrides)) {
		arguments = append(arguments, key+"="+overrides[key])
	}
	return arguments
}

// formatQueueOverrideKey returns the --set key of the setting name of a declared queue.
func formatQueueOverrideKey(queuePath, name string) string { return "queues." + queuePath + "." + name }

// roundUpSetting rounds a proposed value up to two significant digits, which keeps the fix readable.
func roundUpSetting(value float64) float64 {
	if value <= 0 {
		return 0
	}
	const tolerance = 1e-9 // Keeps a floating-point error from rounding an exact value up.
	unit := math.Pow(10, math.Floor(math.Log10(value))-1)
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(math.Ceil(value/unit-tolerance)*unit, 'g', 3, 64), 64)
	return rounded
}

// lookupProperty returns the cluster-wide setting key, with defaultValue if it is not configured.
func (d *diagnosisContext) lookupProperty(key string, defaultValue any) Setting {
	return lookupSetting(d.settings.Properties, defaultValue, key)
}

// lookupSetting returns the first of keys that properties contains, or else keys[0] with defaultValue.
func lookupSetting(properties *hadoopxml.Properties, defaultValue any, keys ...string) Setting {
	for _, key := range keys {
		if property, ok := properties.Peek(key); ok {
			return Setting{Key: key, Value: property.Value, Position: property.Position}
		}
	}
	return Setting{Key: keys[0], Value: fmt.Sprint(defaultValue)}
}

// proposeAdditionalNodes proposes to enlarge the first node group that can serve the request: by the application's
// demand, by the demand of all applications, and by twice that, because nodes are never completely filled.
func (d *diagnosisContext) proposeAdditionalNodes() {
	partition := d.request.Partition
	groups := d.scenario.Document.Nodes
	groupIndex := slices.IndexFunc(groups, d.canUseNodeGroup)
	if groupIndex < 0 || partition.NodeCount <= 0 || d.reason <= messages.ReasonMaxRunningApps {
		return
	}
	demandLevels := d.listDemandLevels(scheduler.RootQueuePath)
	demandLevels = append(demandLevels, demandLevels[len(demandLevels)-1].MultiplyBy(2))
	for level, demand := range demandLevels {
		growthFactor := min(d.computeRatio(demand, partition.TotalResource), maxGrowthFactor)
		addedCount := int(math.Ceil(growthFactor * float64(partition.NodeCount)))
		nodeCount := min(*groups[groupIndex].Count+max(addedCount, 1), maxNodesPerGroup)
		d.proposeFix(costAddNodes+level, fmt.Sprintf("nodes.%d.count", groupIndex), nodeCount)
	}
}

// canUseNodeGroup reports whether group has a node count, has started, and could run a container of the request.
func (d *diagnosisContext) canUseNodeGroup(group scenario.NodeGroup) bool {
	hasCount := group.Count != nil && *group.Count > 0
	matchesPartition := group.Label == d.request.Partition.Name || d.settings.Common.IgnoreNodeLabels
	hasEnoughMemory := group.Memory == 0 || int64(group.Memory) >= d.request.Capability.MemoryMB
	return hasCount && matchesPartition && messages.Time(group.At) <= d.now && hasEnoughMemory
}
