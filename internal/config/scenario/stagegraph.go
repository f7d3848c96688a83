package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
)

// maxStageDependencies limits the edges of one application's graph, in which a name can stand for many stages.
const maxStageDependencies = 1_000_000

// kindsWithoutStageGraph are the built-in kinds that define the order of their stages themselves.
var kindsWithoutStageGraph = []string{kindMapReduce, kindSLS, "stream", "gang"}

// resolveStageGraph sets Stage.After in spec from the names in entries, and rejects a cycle.
func resolveStageGraph(spec *am.Spec, entries []Stage) error {
	firstIndex := slices.IndexFunc(entries, func(entry Stage) bool { return entry.After != nil })
	if firstIndex < 0 {
		return nil
	}
	if err := checkStageGraphSupport(spec, entries[firstIndex].FieldPosition("after")); err != nil {
		return err
	}
	firstStagesByName := map[string][]int{} // The first stage of each phase.
	for _, phase := range spec.ListPhases() {
		if name := entries[phase.FirstStage].Name; name != "" {
			firstStagesByName[name] = append(firstStagesByName[name], phase.FirstStage)
		}
	}
	dependencyCount := 0
	for i := range entries {
		entry := &entries[i]
		if entry.After == nil {
			continue
		}
		spec.Stages[i].After = []int{}
		for _, name := range *entry.After {
			stageIndexes := firstStagesByName[name]
			dependencyCount += len(stageIndexes)
			switch {
			case stageIndexes == nil:
				suggestion := source.FormatSuggestion(name, slices.Sorted(maps.Keys(firstStagesByName)))
				return entry.newFieldError("after", "after: the app has no stage named %s; %s", name, suggestion)
			case dependencyCount > maxStageDependencies:
				return entry.newFieldError("after", "an app can have at most %d dependencies", maxStageDependencies)
			}
			spec.Stages[i].After = append(spec.Stages[i].After, stageIndexes...)
		}
	}
	return checkAcyclic(spec.ListPhases(), entries)
}

// checkStageGraphSupport returns an error at position if the kind of spec would ignore Stage.After.
func checkStageGraphSupport(spec *am.Spec, position source.Position) error {
	if spec.CustomKind == nil && slices.Contains(kindsWithoutStageGraph, spec.Kind) {
		return source.Errorf(position,
			"kind %s defines the order of its stages; after requires kind batch, dag, spark or tez", spec.Kind)
	}
	return nil
}

// checkAcyclic returns an error that names the stages of a cycle in phases, if there is one.
func checkAcyclic(phases []am.PhaseSpec, entries []Stage) error {
	cycle := trace.FindCycle(phases)
	if cycle == nil {
		return nil
	}
	var names []string
	var firstEntry *Stage // A cycle has at least one explicit dependency.
	for _, phaseIndex := range cycle {
		phase := phases[phaseIndex]
		names = append(names, cmp.Or(entries[phase.FirstStage].Name, fmt.Sprintf("stages.%d", phase.FirstStage)))
		for i := phase.FirstStage; i < phase.EndStage && firstEntry == nil; i++ {
			if entries[i].After != nil {
				firstEntry = &entries[i]
			}
		}
	}
	return firstEntry.newFieldError("after",
		"the stages form a cycle: %s after %s; a stage without after follows the previous one, and after: [] none",
		strings.Join(names, " after "), names[0])
}
