package explain

import (
	"cmp"
	"context"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// minEvaluationDelay is the time after the start of a wait that a fix is given to take effect, even if the original
	// run stalled earlier.
	minEvaluationDelay = 5 * messages.Minute
	// sampleCount is the number of times at which a wait is diagnosed to find its most frequent cause.
	sampleCount = 12
)

// diagnosisSample is the diagnosis of an application at one time of the baseline simulation.
type diagnosisSample struct {
	time      messages.Time
	diagnosis *diagnosis
	snapshot  allocationSnapshot
}

// simulateBaseline simulates the unchanged scenario once. It pauses at each time at which a query needs a diagnosis
// or, if searchesForFixes is set, a summary.
func (x *waitIndex) simulateBaseline(
	ctx context.Context, original *scenario.Scenario, queries []*waitQuery, searchesForFixes bool,
) error {
	type breakpoint struct {
		time    messages.Time
		inspect func()
	}
	var breakpoints []breakpoint
	addBreakpoint := func(time messages.Time, inspect func()) {
		breakpoints = append(breakpoints, breakpoint{time: time, inspect: inspect})
	}
	run := newSimulation(original)
	for _, query := range queries {
		if !query.isAppActive() {
			continue
		}
		for _, time := range query.sampleTimes {
			addBreakpoint(time, func() { query.addSample(run) })
		}
		if !searchesForFixes {
			continue
		}
		query.evaluationTime = query.computeEvaluationTime(original.Plan.EndTime)
		query.finalTime = messages.Never
		if x.isInterrupted() {
			query.finalTime = max(query.evaluationTime, x.endTime)
		}
		addBreakpoint(query.evaluationTime, func() { query.baseline = run.captureResult() })
		addBreakpoint(query.finalTime, func() { query.finalBaseline = run.captureResult() })
	}
	slices.SortStableFunc(breakpoints, func(a, b breakpoint) int { return cmp.Compare(a.time, b.time) })
	for _, next := range breakpoints {
		if err := run.advanceClock(ctx, next.time); err != nil {
			return err
		}
		next.inspect()
	}
	for _, query := range queries {
		query.selectSample()
	}
	return nil
}

// listSampleTimes returns ascending times that are spread evenly over the parts of q.wait that have its main reason.
// The last instant of a wait is a poor sample: the constraint is already removed, and the released resources are being
// allocated. lastTime is that instant, which is included if the wait did not end.
func (q *waitQuery) listSampleTimes(lastTime messages.Time) (times []messages.Time) {
	if q.wait.Permanent {
		return []messages.Time{lastTime}
	}
	main := q.wait.SumReasons(q.wait.End)[0]
	var elapsed messages.Duration
	for span := range q.wait.Spans() {
		if span.Reason != main.Reason {
			continue
		}
		for len(times) < sampleCount {
			time := span.Start + main.Duration*int64(2*len(times)+1)/(2*sampleCount) - elapsed
			if time >= span.End {
				break
			}
			times = append(times, min(time, lastTime))
		}
		elapsed += span.End - span.Start
	}
	if times == nil || q.wait.Open && q.wait.FindSegment(lastTime).WaitReason == main.Reason {
		times = append(times, lastTime)
	}
	return times
}

func (q *waitQuery) addSample(run *simulation) {
	q.samples = append(q.samples, diagnosisSample{
		time:      run.now,
		diagnosis: diagnoseApp(run, q.history.id, q.wait),
		snapshot:  run.allocations.takeSnapshot(run.now),
	})
}

// selectSample makes q explain the latest sample that has the most frequent reason and preemption status. A sample
// that contradicts the main reason in the journal, which records a change late, is used only if all do.
func (q *waitQuery) selectSample() {
	type signature struct {
		reason           messages.WaitReason
		preemptionStatus string
	}
	votes := map[signature]int{}
	computeSignature := func(sample *diagnosisSample) signature {
		return signature{reason: sample.diagnosis.reason, preemptionStatus: sample.diagnosis.preemptionStatus}
	}
	for i := range q.samples {
		// The journal cannot record that nodes are unreachable, so that reason does not contradict it.
		if reason := q.samples[i].diagnosis.reason; q.wait != nil && reason == q.wait.FindMainReason() ||
			reason == messages.ReasonUnreachable {
			votes[computeSignature(&q.samples[i])] += len(q.samples) + 1
		} else if reason != messages.ReasonNone {
			votes[computeSignature(&q.samples[i])]++
		}
	}
	var best *diagnosisSample
	for i := range q.samples {
		if sample := &q.samples[i]; best == nil || votes[computeSignature(sample)] >= votes[computeSignature(best)] {
			best = sample
		}
	}
	if best != nil {
		q.time = best.time
		q.simulatedDiagnosis = best.diagnosis
		q.simulatedSnapshot = best.snapshot
	}
	q.samples = nil
}

// computeEvaluationTime returns the time by which a fix must have resulted in more containers than the baseline. A
// wait that ended without a fix must become at least a quarter shorter.
func (q *waitQuery) computeEvaluationTime(scenarioEndTime messages.Time) messages.Time {
	waitStart := q.time
	latest := scenarioEndTime
	if q.wait != nil {
		waitStart = q.wait.Start
		if !q.wait.Open {
			latest = q.wait.End - q.wait.Duration()/4
		}
	}
	return min(latest, max(q.time, waitStart+minEvaluationDelay))
}
