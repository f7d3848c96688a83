package scenario

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// addQueueRefreshes adds a queue refresh to the plan at the start and at the end of each fault with a set field, and
// builds the configuration periods between them.
func (b *builder) addQueueRefreshes() error {
	b.periods = []configurationPeriod{newConfigurationPeriod(0, b.Settings)}
	var setFaults []*Fault
	var refreshes []plan.Fault
	for i := range b.Document.Faults {
		fault := &b.Document.Faults[i]
		if len(fault.Set) == 0 {
			continue
		}
		setFaults = append(setFaults, fault)
		description := fault.formatDescription()
		refreshes = append(refreshes, plan.Fault{StartTime: fault.startTime(), Description: description})
		if fault.For != nil {
			refreshes = append(refreshes, plan.Fault{StartTime: fault.endTime(), Description: "undo " + description})
		}
	}
	slices.SortStableFunc(setFaults, func(left, right *Fault) int { return cmp.Compare(left.At, right.At) })
	sortFaultsByStartTime(refreshes)
	for _, refresh := range refreshes {
		settings, err := b.parseRefreshedSettings(refresh.StartTime, setFaults)
		if err != nil {
			return err
		}
		refresh.Kind = plan.FaultRefreshQueues
		refresh.EndTime = messages.Never
		refresh.Hadoop = &settings.HadoopSettings
		b.Plan.Faults = append(b.Plan.Faults, refresh)
		b.periods = append(b.periods, newConfigurationPeriod(refresh.StartTime, settings))
	}
	return nil
}

// parseRefreshedSettings parses the Hadoop configuration with the overrides of the setFaults that are active at
// refreshTime.
func (b *builder) parseRefreshedSettings(refreshTime messages.Time, setFaults []*Fault) (*hadoop.Settings, error) {
	editor := &documentEditor{Document: *b.Document, scenarioPath: b.Request.Path}
	for _, fault := range setFaults {
		if refreshTime < fault.startTime() || refreshTime >= fault.endTime() {
			continue
		}
		editor.queueOverrides = nil // Each fault rescales its own siblings, including those that an earlier fault set.
		for _, entry := range fault.Set {
			if !isRefreshableKey(entry.Key) {
				return nil, source.Errorf(entry.Position,
					"a refresh cannot change %s, only queues.* paths and the scheduler's properties", entry.Key)
			}
			err := editor.applyOverride(override{key: entry.Key, value: string(entry.Value), position: entry.Position})
			if err != nil {
				return nil, err
			}
		}
		b.addUniqueWarnings(editor.rescaleCapacities(b.xmlConfig.properties))
	}
	settings, err := b.parseSettings(&editor.Document)
	if err != nil {
		return nil, err
	}
	b.addUniqueWarnings(settings.Warnings)
	return settings, nil
}

func isRefreshableKey(key string) bool {
	return key != schedulerClassKey && (isHadoopPropertyKey(key) || strings.HasPrefix(key, queuesPathPrefix))
}

// addUniqueWarnings adds the warnings that have not been reported yet. Each refresh parses the entire configuration
// again, and so repeats the earlier warnings.
func (b *builder) addUniqueWarnings(warnings []source.Warning) {
	for _, warning := range warnings {
		if !slices.Contains(b.Warnings, warning) && !slices.Contains(b.Settings.Warnings, warning) {
			b.Warnings = append(b.Warnings, warning)
		}
	}
}
