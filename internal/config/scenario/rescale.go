package scenario

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	totalCapacityPercent = 100.0
	// capacitySumTolerance is the deviation from totalCapacityPercent, in percentage points, that needs no rescaling.
	capacitySumTolerance = 1e-3
	// capacityRoundingScale rounds a rescaled capacity to four decimal places.
	capacityRoundingScale = 1e4
	// zeroCapacityThreshold absorbs the floating-point error in a sum of capacities that is actually zero.
	zeroCapacityThreshold = 1e-9
)

// queueCapacity is the configured capacity of a Capacity Scheduler queue.
type queueCapacity struct {
	path    string
	percent float64
}

// rescaleCapacities restores a sum of 100% under each parent in which a capacity was overridden by a queues.* path.
// It returns a warning for each override that caused a change.
func (e *documentEditor) rescaleCapacities(xmlProperties *hadoopxml.Properties) (warnings []source.Warning) {
	for _, changed := range e.queueOverrides {
		if !changed.isCapacity() || changed.path == scheduler.RootQueuePath {
			continue
		}
		descriptions := e.rescaleSiblings(changed, xmlProperties)
		if descriptions != nil {
			warnings = append(warnings, source.Warningf(changed.position,
				"rescaled its siblings to keep the sum at 100: %s", strings.Join(descriptions, ", ")))
		}
	}
	return warnings
}

// rescaleSiblings distributes the capacity that the overrides leave among the other siblings of changed.path, in
// proportion to their previous capacities, or equally if those are all zero. It returns a description of each change.
func (e *documentEditor) rescaleSiblings(
	changed queueOverride, xmlProperties *hadoopxml.Properties,
) (descriptions []string) {
	var siblings []queueCapacity // Those without an override of their own.
	availablePercent := totalCapacityPercent
	previousPercentSum := 0.0
	for _, path := range e.listChildQueues(scheduler.ParentPath(changed.path), xmlProperties) {
		text, isSet := e.findQueueSetting(path, changed.setting, xmlProperties)
		if !isSet {
			continue
		}
		percent, err := strconv.ParseFloat(strings.TrimSuffix(text, "%"), 64)
		if err != nil {
			return nil // Weights and absolute resources have no required sum.
		}
		if e.hasQueueOverride(path, changed.setting) {
			availablePercent -= percent
		} else {
			siblings = append(siblings, queueCapacity{path: path, percent: percent})
			previousPercentSum += percent
		}
	}
	if availablePercent < 0 || math.Abs(availablePercent-previousPercentSum) < capacitySumTolerance {
		return nil
	}
	// Each sibling gets a fraction of what remains, so the last one absorbs the rounding errors.
	for i, sibling := range siblings {
		fraction := 1 / float64(len(siblings)-i)
		if previousPercentSum > zeroCapacityThreshold {
			fraction = sibling.percent / previousPercentSum
		}
		percent := max(math.Round(availablePercent*fraction*capacityRoundingScale)/capacityRoundingScale, 0)
		availablePercent -= percent
		previousPercentSum -= sibling.percent
		text := strconv.FormatFloat(percent, 'f', -1, 64)
		settings, _ := e.Queues.Get(sibling.path)
		settings = settings.withEntry(changed.setting, PropertyValue(text), changed.position)
		e.replaceQueueSettings(sibling.path, changed.setting, settings, changed.position)
		descriptions = append(descriptions, fmt.Sprintf("%s from %g to %s", sibling.path, sibling.percent, text))
	}
	return descriptions
}

func (e *documentEditor) hasQueueOverride(path, setting string) bool {
	return slices.ContainsFunc(e.queueOverrides, func(other queueOverride) bool {
		return other.path == path && other.setting == setting
	})
}

// findQueueSetting returns the effective value of a Capacity Scheduler queue setting. In decreasing order of
// precedence, it comes from hadoop.set, queues or xmlProperties.
func (e *documentEditor) findQueueSetting(path, setting string, xmlProperties *hadoopxml.Properties) (string, bool) {
	key := hadoop.FormatQueueKey(path, setting)
	if value, ok := e.Hadoop.Set.Get(key); ok {
		return strings.TrimSpace(string(value)), true
	}
	settings, _ := e.Queues.Get(path)
	if value, ok := settings.Get(setting); ok {
		return strings.TrimSpace(string(value)), true
	}
	property, ok := xmlProperties.Peek(key)
	return property.Value, ok
}

// listChildQueues returns the paths of the children of parentPath: those in its "queues" setting, and those that
// the paths in the scenario's queues field imply.
func (e *documentEditor) listChildQueues(parentPath string, xmlProperties *hadoopxml.Properties) (paths []string) {
	addChild := func(name string) {
		path := parentPath + "." + strings.TrimSpace(name)
		if name != "" && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	childList, _ := e.findQueueSetting(parentPath, "queues", xmlProperties)
	for name := range strings.SplitSeq(childList, ",") {
		addChild(name)
	}
	for _, queue := range e.Queues {
		if relativePath, ok := strings.CutPrefix(queue.Key, parentPath+"."); ok {
			name, _, _ := strings.Cut(relativePath, ".")
			addChild(name)
		}
	}
	return paths
}
