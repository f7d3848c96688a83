package chaos

import (
	"context"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// maxShrinkRunCount is the maximum number of candidate scenarios that are run to shrink one failure.
const maxShrinkRunCount = 600

// shrinker minimizes a failing scenario. It applies one reduction at a time, and keeps those after which the scenario
// still has the same kind of failure.
type shrinker struct {
	ctx      context.Context
	checker  checker
	original *scenario.Scenario
	document *scenario.Document // The smallest failing scenario. It is standalone, so any list entry can be removed.
	failure  *finding           // The failure of document.
	runCount int
	// initialNodeCount is the number of the scenario's own nodes. The late nodes of the trial follow them.
	initialNodeCount int
}

// shrinkScenario repeats the reductions until none succeeds. Unless isFullShrink is set, it removes only faults and
// late nodes.
func (s *shrinker) shrinkScenario(isFullShrink bool) {
	s.document.Expect = nil
	if s.failure.kind == failureExpectation {
		s.document.Expect = s.failure.buildExpectations()
	}
	var previous *scenario.Document
	for previous != s.document {
		previous = s.document
		shrinkList(s, func(d *scenario.Document) *[]scenario.Fault { return &d.Faults })
		if isFullShrink {
			shrinkList(s, func(d *scenario.Document) *[]scenario.App { return &d.Apps })
			shrinkList(s, func(d *scenario.Document) *[]scenario.NodeGroup { return &d.Nodes })
			s.shrinkFaultTargets()
			s.shrinkTaskCounts()
		} else {
			s.shrinkLateNodes()
		}
	}
}

func (s *shrinker) shrinkLateNodes() {
	for i := len(s.document.Nodes) - 1; i >= s.initialNodeCount; i-- {
		s.tryReduction(func(d *scenario.Document) { d.Nodes = slices.Delete(slices.Clone(d.Nodes), i, i+1) })
	}
}

// tryReduction applies reduce to a shallow copy of the document, and keeps the copy if it has the same kind of failure.
// It rejects an invalid copy, such as one in which a fault targets a removed node.
func (s *shrinker) tryReduction(reduce func(*scenario.Document)) (isKept bool) {
	if s.runCount == maxShrinkRunCount || s.ctx.Err() != nil {
		return false
	}
	document := *s.document
	reduce(&document)
	candidate, err := s.original.WithDocument(&document)
	if err != nil || len(document.Nodes) == 0 || len(document.Apps) == 0 {
		return false
	}
	s.runCount++
	failure, err := s.checker.checkScenario(s.ctx, candidate)
	if err != nil || failure == nil || failure.kind != s.failure.kind {
		return false
	}
	if failure.failsWithoutFaults && !s.failure.failsWithoutFaults {
		// Most expectations fail on a small enough cluster. That would be a different failure from the original.
		return false
	}
	s.document = &document
	s.failure = failure
	return true
}

// shrinkList tries to remove chunks of halving size from the list that selectList returns. It starts at the end of the
// list, where a removal changes the fewest node and application IDs.
func shrinkList[T any](shrinker *shrinker, selectList func(*scenario.Document) *[]T) {
	for chunkSize := len(*selectList(shrinker.document)); chunkSize > 0; chunkSize /= 2 {
		for endIndex := len(*selectList(shrinker.document)); endIndex > 0; endIndex -= chunkSize {
			shrinker.tryReduction(func(document *scenario.Document) {
				list := selectList(document)
				*list = slices.Delete(slices.Clone(*list), max(0, endIndex-chunkSize), endIndex)
			})
		}
	}
}

// shrinkFaultTargets shrinks the `partition` and `slow` lists of each fault.
func (s *shrinker) shrinkFaultTargets() {
	for i := range s.document.Faults {
		shrinkList(s, func(d *scenario.Document) *[]string { return &cloneFault(d, i).Partition })
		shrinkList(s, func(d *scenario.Document) *[]string { return &cloneFault(d, i).Slow })
	}
}

// cloneFault gives document its own copy of the faults, and returns the one at index for modification.
func cloneFault(document *scenario.Document, index int) *scenario.Fault {
	document.Faults = slices.Clone(document.Faults)
	return &document.Faults[index]
}

// shrinkTaskCounts halves the task count of each stage for as long as the failure remains.
func (s *shrinker) shrinkTaskCounts() {
	for appIndex, app := range s.document.Apps {
		for stageIndex, stage := range app.Stages {
			for isKept := true; isKept && stage.Tasks.Fixed != nil && *stage.Tasks.Fixed > 1; {
				stage.Tasks.Fixed = new(*stage.Tasks.Fixed / 2)
				isKept = s.tryReduction(func(d *scenario.Document) { replaceStage(d, appIndex, stageIndex, stage) })
			}
		}
	}
}

// replaceStage sets one stage of document without modifying the slices that it shares with other documents.
func replaceStage(document *scenario.Document, appIndex, stageIndex int, stage scenario.Stage) {
	document.Apps = slices.Clone(document.Apps)
	app := &document.Apps[appIndex]
	app.Stages = slices.Clone(app.Stages)
	app.Stages[stageIndex] = stage
}
