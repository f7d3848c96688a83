package explain

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file reads the specification of the waiting application, and proposes changes to it.

func (d *diagnosisContext) lookupSpec(app *scheduler.App) *am.Spec {
	return d.scenario.Plan.Apps[app.ID-1]
}

// findScenarioEntry returns the scenario's entry for app and the prefix of its --set keys. The entry is nil for an
// application from a trace.
func (d *diagnosisContext) findScenarioEntry(app *scheduler.App) (entry *scenario.App, keyPrefix string) {
	for i := range d.scenario.Document.Apps {
		entry := &d.scenario.Document.Apps[i]
		name := cmp.Or(entry.Name, fmt.Sprintf("app-%d", i+1))
		if entry.Count == nil && app.Name != name || entry.Count != nil && !isSeriesMember(app.Name, name) {
			continue
		}
		if entry.Name == "" || strings.ContainsAny(entry.Name, "=* ") {
			name = strconv.Itoa(i) // A --set key cannot contain this name, so use the index.
		}
		return entry, "apps." + name + "."
	}
	return nil, ""
}

// isSeriesMember reports whether appName is seriesName-N, as generated for an entry with a count.
func isSeriesMember(appName, seriesName string) bool {
	suffix, hasPrefix := strings.CutPrefix(appName, seriesName+"-")
	_, err := strconv.Atoi(suffix)
	return hasPrefix && err == nil
}

// findStageIndex returns the index of the stage with the largest task memory that does not exceed request, or -1.
func (d *diagnosisContext) findStageIndex(request *scheduler.PriorityRequests) int {
	stages := d.lookupSpec(request.App).Stages
	bestIndex := -1
	for i, stage := range stages {
		memoryMB := stage.Size.MemoryMB
		if memoryMB <= request.Capability.MemoryMB && (bestIndex < 0 || memoryMB > stages[bestIndex].Size.MemoryMB) {
			bestIndex = i
		}
	}
	return bestIndex
}

// computeDemand returns the resources that a fix should make available, at most the partition's total. If the
// ApplicationMaster is not allocated yet, that includes the first stage, which it will request next.
func (d *diagnosisContext) computeDemand() messages.Resources {
	demand := d.app.PartitionUsage(d.request.Partition).Pending
	if stages := d.lookupSpec(d.app).Stages; d.waitingForAM && len(stages) > 0 {
		taskResource := d.commonConfig.Calculator.RoundUp(stages[0].Size, d.commonConfig.IncrementAllocation)
		for _, group := range stages[0].Groups {
			demand = demand.Add(taskResource.MultiplyBy(int64(group.TaskCount)))
		}
	}
	return demand.Min(d.request.Partition.TotalResource)
}

// computeUnnormalizedCapability returns the container size that the application requested, before normalization.
func (d *diagnosisContext) computeUnnormalizedCapability() messages.Resources {
	spec := d.lookupSpec(d.app)
	if d.waitingForAM {
		return spec.AMResource
	}
	if stageIndex := d.findStageIndex(d.request); stageIndex >= 0 {
		return spec.ComputeContainerSize(&spec.Stages[stageIndex])
	}
	return d.request.Capability
}

// proposeSmallerContainers proposes, for the application of request, the largest container size that fits in available.
func (d *diagnosisContext) proposeSmallerContainers(request *scheduler.PriorityRequests, available messages.Resources) {
	config := d.commonConfig
	size := config.Calculator.RoundDown(available, config.IncrementAllocation).Min(request.Capability)
	entry, keyPrefix := d.findScenarioEntry(request.App)
	if entry == nil || !config.Calculator.FitsIn(config.MinimumAllocation, size) {
		return
	}
	if request.App.WaitingForAMContainer {
		keyPrefix += "am."
	} else if stageIndex := d.findStageIndex(request); stageIndex >= 0 && entry.Stages != nil {
		keyPrefix += fmt.Sprintf("stages.%d.", stageIndex)
	} else {
		return
	}
	var changes []any
	if size.MemoryMB < request.Capability.MemoryMB {
		changes = append(changes, keyPrefix+"memory", fmt.Sprintf("%dMiB", size.MemoryMB))
	}
	if config.Calculator.Dominant && size.VCores < request.Capability.VCores {
		changes = append(changes, keyPrefix+"vcores", size.VCores)
	}
	d.proposeFix(costAppChange, changes...)
}

// proposeRelaxedLocality proposes to turn off strict locality (relaxLocality=false), and returns the settings that
// turn it on.
func (d *diagnosisContext) proposeRelaxedLocality() []Setting {
	entry, keyPrefix := d.findScenarioEntry(d.app)
	if entry == nil {
		return nil
	}
	var settings []Setting
	var changes []any
	for i := range entry.Stages {
		if stage := &entry.Stages[i]; stage.Strict {
			key := fmt.Sprintf("%sstages.%d.strict", keyPrefix, i)
			settings = append(settings, Setting{Key: key, Value: "true", Position: stage.FieldPosition("strict")})
			changes = append(changes, key, false)
		}
	}
	d.proposeFix(costAppChange, changes...)
	return settings
}

// proposeEmptyBlacklist proposes to clear the application's configured blacklist, and returns that setting.
func (d *diagnosisContext) proposeEmptyBlacklist() []Setting {
	entry, keyPrefix := d.findScenarioEntry(d.app)
	if entry == nil || len(entry.Blacklist) == 0 {
		return nil
	}
	key := keyPrefix + "blacklist"
	d.proposeFix(costAppChange, key, "[]")
	return []Setting{{Key: key, Value: formatNames(entry.Blacklist), Position: entry.FieldPosition("blacklist")}}
}

// proposeAppLabel proposes that the application request the partition of label, where "" is the default partition.
func (d *diagnosisContext) proposeAppLabel(label string) {
	entry, keyPrefix := d.findScenarioEntry(d.app)
	if entry == nil {
		return
	}
	value := cmp.Or(label, "null")
	changes := []any{keyPrefix + "label", value}
	for i, stage := range entry.Stages {
		if stage.Label != "" && stage.Label == d.request.Partition.Name {
			changes = append(changes, fmt.Sprintf("%sstages.%d.label", keyPrefix, i), value)
		}
	}
	d.proposeFix(costAppChange, changes...)
}
