package explain

import (
	"fmt"
	"maps"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file translates a fix into the changes that an operator makes to Hadoop's files.

// listChangedProperties returns the properties of after that before lacks or has with another value. Either may be nil.
func listChangedProperties(before, after *hadoopxml.Properties) (changed []hadoopxml.Property) {
	if before == nil || after == nil {
		return nil
	}
	for property := range after.All() {
		if previous, ok := before.Peek(property.Key); !ok || previous.Value != property.Value {
			changed = append(changed, property)
		}
	}
	return changed
}

// addSiblingCapacities returns the overrides of fix, and one for each capacity that loading them has rescaled. Hadoop
// does not rescale, and refuses siblings whose capacities do not add up to 100.
func (s *fixSearch) addSiblingCapacities(fix *fixOutcome) map[string]string {
	overrides := maps.Clone(fix.overrides)
	before := s.scenario.FindEffectiveSettings(s.time)
	after := fix.scenario.FindEffectiveSettings(s.time)
	for _, property := range listChangedProperties(before.Properties, after.Properties) {
		queueKey, isQueueKey := strings.CutPrefix(property.Key, hadoop.CapacityPrefix)
		if !isQueueKey || !strings.HasSuffix(queueKey, "."+capacitySetting) {
			continue
		}
		key := resolveOverrideKey(s.scenario, s.time, "queues."+queueKey)
		if overrides[key] == "" && overrides[property.Key] == "" {
			overrides[key] = property.Value
		}
	}
	return overrides
}

// listHadoopChanges returns fix in the syntax of Hadoop's files, one line for each property or element. It returns nil
// if the --set keys already are Hadoop's.
func (s *fixSearch) listHadoopChanges(fix *fixOutcome) (lines []string) {
	if !fix.hasKeyPrefix("queues.") && !fix.hasKeyPrefix("faults.") {
		return nil
	}
	before := s.scenario.FindEffectiveSettings(s.time)
	after := fix.scenario.FindEffectiveSettings(s.time)
	for _, property := range listChangedProperties(before.Properties, after.Properties) {
		lines = append(lines, fmt.Sprintf("%s = %s", property.Key, property.Value))
	}
	for _, property := range listChangedProperties(before.AllocationSettings, after.AllocationSettings) {
		element := scheduler.ShortName(property.Key)
		lines = append(lines, fmt.Sprintf("<%s>%s</%s> in the queue %s",
			element, property.Value, element, scheduler.ParentPath(property.Key)))
	}
	return lines
}
