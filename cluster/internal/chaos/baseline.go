package chaos

import (
	"context"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/sim"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	// timeLimitFactor multiplies the scenario's `until` for the baseline run.
	timeLimitFactor = 10
	// maxAnchorsPerEventKind is the number of anchor times that a baseline keeps for each event kind.
	maxAnchorsPerEventKind = 16
)

// baseline is the result of the fault-free run, from which the trials' faults and time limits are derived.
type baseline struct {
	Outcome string        `json:"Outcome"`
	EndTime messages.Time `json:"End"`
	// AnchorTimes holds the times of the events that a fault is most likely to race with.
	AnchorTimes []messages.Time `json:"Moments"`

	// These are only reported, so a trial does not need them.
	diagnosis        string
	finishedAppCount int
}

func (b *baseline) isCompleted() bool { return b.Outcome == messages.OutcomeCompleted }

// runBaseline simulates original without transient faults. It raises the time limit so that all work can complete,
// unless keepTimeLimit is set because the scenario's expectations refer to that limit.
func runBaseline(ctx context.Context, original *scenario.Scenario, keepTimeLimit bool) (*baseline, error) {
	document := buildReferenceDocument(original.Document)
	if document.Until != nil && !keepTimeLimit {
		timeLimit := min(original.Plan.EndTime, messages.Never/timeLimitFactor) * timeLimitFactor
		document.Until = new(scenario.Duration(timeLimit))
	}
	faultFree, err := original.WithDocument(document)
	if err != nil {
		return nil, err
	}
	var recorder baselineRecorder
	recorder.recordSimulation(ctx, faultFree)
	result := &baseline{Outcome: recorder.outcome, EndTime: recorder.lastEventTime}
	runSummary := recorder.aggregator.BuildSummary(journal.Header{}, nil)
	result.diagnosis = runSummary.Diagnosis
	result.finishedAppCount = runSummary.Totals.AppsFinished
	if !result.isCompleted() {
		result.EndTime = min(result.EndTime, original.Plan.EndTime)
	}
	for _, times := range recorder.timesByEventKind {
		// Sample evenly from the times before EndTime.
		candidateCount, _ := slices.BinarySearch(times, result.EndTime)
		sampleCount := min(candidateCount, maxAnchorsPerEventKind)
		for i := range sampleCount {
			result.AnchorTimes = append(result.AnchorTimes, times[i*candidateCount/sampleCount])
		}
	}
	return result, ctx.Err()
}

// baselineRecorder collects the candidate anchor times of a run, at least one second apart for each event kind.
type baselineRecorder struct {
	timesByEventKind [messages.EventEnd][]messages.Time
	outcome          string
	lastEventTime    messages.Time
	aggregator       summary.Aggregator
}

// recordSimulation simulates faultFree. A panic only sets the outcome, because the trials will reproduce and report it.
func (r *baselineRecorder) recordSimulation(ctx context.Context, faultFree *scenario.Scenario) {
	defer func() {
		if recover() != nil {
			r.outcome = failurePanic
		}
	}()
	sim.New(faultFree.Plan, r, sim.Options{}).Run(ctx)
}

// RecordEvent implements [sim.Recorder].
func (r *baselineRecorder) RecordEvent(event messages.Event) {
	r.lastEventTime = event.Time
	r.aggregator.AddEvent(&event)
	switch event.Kind {
	case messages.EventSubmit, messages.EventStart, messages.EventFinish, messages.EventWarn, messages.EventKill,
		messages.EventSave, messages.EventReserve, messages.EventDone:
		times := r.timesByEventKind[event.Kind]
		if len(times) == 0 || event.Time >= times[len(times)-1]+messages.Second {
			r.timesByEventKind[event.Kind] = append(times, event.Time)
		}
	case messages.EventEnd:
		r.outcome = event.Outcome
	}
}

// removeFaultsAndDefects returns a copy of original without the things whose effects chaos testing looks for: transient
// faults (those with `for`) and injected application defects. It keeps `mtbf` faults, from which no run recovers
// for good.
func removeFaultsAndDefects(original *scenario.Document) *scenario.Document {
	document := *original
	document.Faults = slices.Clone(document.Faults)
	document.Faults = slices.DeleteFunc(document.Faults, func(fault scenario.Fault) bool {
		return fault.For != nil && fault.MTBF == nil
	})
	document.Apps = slices.Clone(document.Apps)
	for i := range document.Apps {
		document.Apps[i].Defect = ""
	}
	document.Traces = slices.Clone(document.Traces)
	for i := range document.Traces {
		document.Traces[i].Defect = ""
	}
	return &document
}

// buildReferenceDocument is removeFaultsAndDefects, but the result can be simulated: the default kind of
// ApplicationMaster takes the place of each external one.
func buildReferenceDocument(original *scenario.Document) *scenario.Document {
	document := removeFaultsAndDefects(original)
	for i := range document.Apps {
		replaceExternalKind(&document.Apps[i].Behavior)
	}
	for i := range document.Traces {
		replaceExternalKind(&document.Traces[i].Behavior)
	}
	return document
}

func replaceExternalKind(behavior *scenario.Behavior) {
	if strings.EqualFold(behavior.Kind, am.KindExternal) {
		behavior.Kind = ""
	}
}

// simulateWithoutFaults returns the summary of the reference document of input.
func simulateWithoutFaults(ctx context.Context, input *scenario.Scenario) (*results.Summary, error) {
	reference, err := input.WithDocument(buildReferenceDocument(input.Document))
	if err != nil {
		return nil, err
	}
	return simulateScenario(ctx, reference)
}

func simulateScenario(ctx context.Context, input *scenario.Scenario) (*results.Summary, error) {
	return sim.ComputeSummary(ctx, input.Plan)
}
