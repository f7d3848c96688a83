package cluster

import (
	"errors"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// Output selects where the events of a run go. The zero value only aggregates them into the [Result].
type Output struct {
	// Directory is the run directory, which receives the journal, the summary and a copy of the inputs.
	Directory string
	// RecordMessages also stores every message in Directory, which must be set. It does not change the events.
	RecordMessages bool
	// OnEvent, if not nil, receives each event in journal order. No two calls overlap, and the run waits for each. It
	// may keep the event, but must not modify its EventDetail.
	OnEvent func(messages.Event)

	messageLogHeader journal.MessageLogHeader // Set by the runtime.
}

// Result is the result of one run.
type Result struct {
	// Summary holds the metrics, as in summary.json.
	*results.Summary
	// ResourceUsage holds the time and memory that the emulator itself used, as in cost.json.
	ResourceUsage results.ResourceUsage
	// Unmet has one [*InputError] for each of the scenario's expectations that is false.
	Unmet []error

	hasExpectations bool
}

// Passed reports whether the run satisfied every invariant and every expectation. A scenario without expectations does
// not pass if all its applications were rejected or failed.
func (r *Result) Passed() bool {
	hasOnlyFailedApps := len(r.Apps) > 0 && r.Totals.AppsFailed+r.Totals.AppsRejected == len(r.Apps)
	return len(r.Violations) == 0 && len(r.Unmet) == 0 && (r.hasExpectations || !hasOnlyFailedApps)
}

// runtimeFunc runs a scenario in one runtime. It sends the events to recorder, and sets the runtime's fields of usage.
type runtimeFunc func(recorder *rundir.Recorder, usage *results.ResourceUsage) error

// recordRun calls execute with a recorder for output, then evaluates the expectations of input on the summary.
func recordRun(input *scenario.Scenario, output Output, execute runtimeFunc) (*Result, error) {
	if output.RecordMessages && output.Directory == "" {
		return nil, errors.New("recording messages (--record-messages) requires an output directory (--out)")
	}
	header := journal.NewHeader(input.Plan)
	recorder, err := rundir.CreateRecorder(output.Directory, header, input.WriteArchive)
	if err != nil {
		return nil, convertError(err)
	}
	recorder.OnEvent = output.OnEvent
	result := &Result{hasExpectations: len(input.Conditions) > 0}
	if output.RecordMessages {
		recorder.CreateMessageLog(output.messageLogHeader)
	}
	runErr := execute(recorder, &result.ResourceUsage)
	result.Summary, err = recorder.Close(&result.ResourceUsage)
	if err := errors.Join(runErr, err); err != nil {
		return nil, err
	}
	for _, unmet := range input.CheckExpectations(result.Summary) {
		result.Unmet = append(result.Unmet, convertError(unmet))
	}
	return result, nil
}
