package rundir

import (
	"errors"
	"io"
	"time"

	"github.com/yarnlab/yarnlab/internal/results/invariant"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// Recorder passes the events of one run to the summary aggregator, the invariant checker and, if the run has an output
// directory, the journal. It is not safe for concurrent use.
//
// The events of one role must arrive in the order in which it recorded them, and those of different roles in order of
// time.
type Recorder struct {
	// OnEvent, if not nil, also receives each event.
	OnEvent func(messages.Event)
	// InspectEvent, if not nil, receives each event first, and may change it.
	InspectEvent func(*messages.Event)

	header     journal.Header
	startTime  time.Time
	directory  *directoryWriter // Nil if the run has no output directory.
	messageLog *messageLogFile  // Nil unless messages are recorded.
	aggregator summary.Aggregator
	checker    invariant.Checker
	eventCount int64
	discardErr error // From abandoning directory, because the run did not start.
}

// NewRecorder returns a Recorder that writes no files.
func NewRecorder(header journal.Header) *Recorder {
	return &Recorder{header: header, startTime: time.Now()}
}

// CreateRecorder returns a Recorder that stores the run in outputDirectory, or no files if that is empty. The first
// event replaces any previous run, so a run that fails to start does not. Unless writeInputs is nil, it writes the
// content of [InputsFile]. The error is a source.Error if the directory cannot be used.
func CreateRecorder(
	outputDirectory string, header journal.Header, writeInputs func(io.Writer) error,
) (*Recorder, error) {
	recorder := NewRecorder(header)
	if outputDirectory == "" {
		return recorder, nil
	}
	directory, err := prepareDirectory(outputDirectory, header, writeInputs)
	if err != nil {
		return nil, err
	}
	recorder.directory = directory
	return recorder, nil
}

// RecordEvent records the next event.
func (r *Recorder) RecordEvent(event messages.Event) {
	if r.InspectEvent != nil {
		event = r.applyInspection(event)
	}
	r.eventCount++
	r.aggregator.AddEvent(&event)
	r.checker.AddEvent(&event)
	if r.directory != nil && r.eventCount == 1 && isInterruption(&event) && r.directory.hasPreviousRun() {
		r.discardErr = r.directory.removeStagedInputs()
		r.directory = nil
	}
	if r.directory != nil {
		r.directory.addEvent(&event)
	}
	if r.OnEvent != nil {
		r.OnEvent(event)
	}
}

// applyInspection is a separate function so that an event escapes to the heap only if InspectEvent is set.
func (r *Recorder) applyInspection(event messages.Event) messages.Event {
	r.InspectEvent(&event)
	return event
}

// isInterruption reports whether event ends a run that was canceled or has failed.
func isInterruption(event *messages.Event) bool {
	return event.Kind == messages.EventEnd && event.Outcome == messages.OutcomeInterrupted
}

// Flush writes the buffered events to the journal file, so that they are not lost if the process is killed. The live
// runtime calls it periodically.
func (r *Recorder) Flush() error {
	if r.directory == nil {
		return nil
	}
	return errors.Join(r.directory.flushJournal(), r.messageLog.flushRecords())
}

// BuildSummary returns the summary of the events so far.
func (r *Recorder) BuildSummary() *results.Summary {
	return r.aggregator.BuildSummary(r.header, r.checker.Violations())
}

// Close ends the run, and writes the summary and usage to the output directory. The caller sets usage.Runtime,
// usage.MessagesSent and usage.Live, and Close sets the other fields. The summary is valid even if the error is not
// nil.
func (r *Recorder) Close(usage *results.ResourceUsage) (*results.Summary, error) {
	runSummary := r.BuildSummary()
	usage.Events = r.eventCount
	measureRun(usage, r.startTime, runSummary.EndS)
	if r.directory == nil {
		return runSummary, r.discardErr
	}
	if r.eventCount == 0 && r.directory.hasPreviousRun() {
		return runSummary, r.directory.removeStagedInputs()
	}
	return runSummary, r.directory.finishRun(runSummary, usage)
}
