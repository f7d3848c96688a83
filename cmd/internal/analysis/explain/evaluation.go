package explain

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// This file evaluates a candidate fix: first for the waiting application, and then over the whole run for everyone.

const (
	// maxMessageGrowth bounds the simulation of a fix, as a multiple of the baseline's messages. The remaining budget
	// is allowed in addition.
	maxMessageGrowth = 4
	// maxHarmlessSlowdown is the factor by which a fix may lengthen the run or the mean job time, or reduce the
	// allocated resources, before another fix is preferred. A delay below minHarmfulDelayS is always harmless.
	maxHarmlessSlowdown = 1.15
	minHarmfulDelayS    = 30
	// maxHarmlessIneffectiveKills is the number of additional ineffective kills above which a fix is wasteful, if they
	// are also most of its additional kills.
	maxHarmlessIneffectiveKills = 20
	// killLoopWindow is the time before the end of a run in which a kill shows that a wasteful fix keeps killing.
	killLoopWindow = messages.Minute
)

// fixOutcome is the effect of a candidate.
type fixOutcome struct {
	candidateFix
	scenario           *scenario.Scenario // With the candidate applied.
	app                *results.App       // At waitQuery.evaluationTime.
	remainingDiagnosis *diagnosis         // Why the application still waits at that time, or when the run stalls.
	final              *runResult         // At waitQuery.finalTime. Nil if there was no gain.
	// gain is the number of containers retained or tasks done beyond the baseline, or zero if they are of no benefit.
	gain int64
	// onlyFinishesEarlier is set if the gain shows only after evaluationTime.
	onlyFinishesEarlier bool
	// stillBlocked is set if the gain is small and the application remains as blocked as in the baseline.
	stillBlocked bool
	// isMinimal is set if only the ApplicationMaster starts, only fewer containers are preempted, or the
	// application can still never finish.
	isMinimal bool
	// rejection says why the candidate must never be the fix, and slowdown why any other that unblocks the
	// application is better. Each is a predicate, or empty.
	rejection, slowdown string
}

// effectiveness ranks outcomes, from the worst to the best.
type effectiveness int

const (
	noEffect      effectiveness = iota
	minimalEffect               // See fixOutcome.isMinimal.
	partialEffect               // The application gains containers, but remains blocked.
	costlyEffect                // The application is unblocked, with a slowdown of the run as a whole.
	fullEffect                  // The application is unblocked.
)

// rateEffectiveness returns the rank of o, which may be nil.
func (o *fixOutcome) rateEffectiveness() effectiveness {
	switch {
	case o == nil || o.gain == 0 || o.rejection != "":
		return noEffect
	case o.isMinimal:
		return minimalEffect
	case o.stillBlocked:
		return partialEffect
	case o.slowdown != "":
		return costlyEffect
	}
	return fullEffect
}

// isBetterThan reports whether o is more effective than other, or gains more at the same effectiveness and cost.
// other may be nil.
func (o *fixOutcome) isBetterThan(other *fixOutcome) bool {
	switch rank := o.rateEffectiveness(); {
	case rank != other.rateEffectiveness() || rank == noEffect:
		return rank > other.rateEffectiveness()
	case rank == costlyEffect:
		return maxHarmlessSlowdown*o.final.EndS < other.final.EndS
	}
	return o.cost == other.cost && o.gain > other.gain
}

// evaluateCandidate compares variant, which has candidate applied, with the baseline at evaluationTime. If there is a
// gain, or the application finishes considerably earlier, it continues to the end of the run.
func (s *fixSearch) evaluateCandidate(
	ctx context.Context, candidate candidateFix, variant *scenario.Scenario,
) (*fixOutcome, error) {
	run := newSimulation(variant)
	run.maxMessageCount = maxMessageGrowth*s.finalBaseline.messageCount + max(s.budget.remainingMessages, 0)
	defer func() { s.budget.remainingMessages -= max(run.simulator.SentMessageCount()-s.baseline.messageCount, 0) }()
	if err := run.advanceClock(ctx, s.evaluationTime); err != nil {
		return nil, err
	}
	outcome := &fixOutcome{
		candidateFix:       candidate,
		scenario:           variant,
		app:                run.captureResult().Apps[s.App],
		remainingDiagnosis: diagnoseApp(run, s.history.id, nil),
	}
	outcome.gain = computeGain(outcome.app, s.baseline.Apps[s.App])
	if outcome.gain == 0 {
		deadline := s.computeFinishDeadline()
		if deadline <= run.now {
			return outcome, nil
		}
		if err := run.advanceClock(ctx, deadline); err != nil {
			return nil, err
		}
		if app := run.captureResult().Apps[s.App]; outcome.app == nil || app.State != results.StateFinished {
			return outcome, nil
		}
		outcome.onlyFinishesEarlier = true
	}
	if err := run.advanceClock(ctx, s.finalTime); err != nil {
		return nil, err
	}
	if run.hasExceededMessageLimit() {
		s.budgetExhausted = true
		outcome.gain = 0
		return outcome, nil
	}
	outcome.final = run.captureResult()
	if outcome.final.isFinishImpossible(s.App) {
		outcome.remainingDiagnosis = diagnoseApp(run, s.history.id, nil) // The next candidates must address this one.
	}
	s.evaluateAppResult(outcome)
	outcome.rejection = findRejectionReason(s.finalBaseline, outcome.final)
	outcome.slowdown = findSlowdown(s.finalBaseline, outcome.final)
	return outcome, nil
}

// computeFinishDeadline returns the time by which the application must finish for a fix to count without a gain at
// evaluationTime: a quarter of the wait earlier than in the baseline. It returns 0 if there is no such time.
func (s *fixSearch) computeFinishDeadline() messages.Time {
	switch app := s.finalBaseline.Apps[s.App]; {
	case s.finalBaseline.isFinishImpossible(s.App):
		return s.finalTime
	case app.State == results.StateFinished && s.wait != nil:
		margin := max(s.wait.Duration()/4, minHarmfulDelayS*messages.Second)
		return messages.Time(*app.FinishS*float64(messages.Second)) - margin
	}
	return 0
}

// evaluateAppResult corrects the gain of outcome by how the application ends, and sets stillBlocked and isMinimal.
func (s *fixSearch) evaluateAppResult(outcome *fixOutcome) {
	before := s.finalBaseline.Apps[s.App]
	after := outcome.final.Apps[s.App]
	hasFinished := after.State == results.StateFinished
	switch {
	case outcome.onlyFinishesEarlier, hasFinished && s.finalBaseline.isFinishImpossible(s.App):
		outcome.gain = max(outcome.gain, 1)
		return
	case hasFinished && before.State == results.StateFinished &&
		*after.FinishS > *before.FinishS+minReportedDelaySeconds,
		!hasFinished && countRetainedContainers(after) < countRetainedContainers(before),
		after.State == results.StateFailed:
		outcome.gain = 0 // The early gain has turned into a loss.
		return
	}
	outcome.isMinimal = s.startsOnlyAM(outcome) || onlyReducesPreemption(outcome.app, s.baseline.Apps[s.App]) ||
		outcome.final.isFinishImpossible(s.App)
	hasNoFinalGain := computeGain(after, before) == 0 || onlyReducesPreemption(after, before)
	outcome.stillBlocked = s.isStillBlocked(outcome) || !hasFinished && before.Waiting != nil && hasNoFinalGain
}

// startsOnlyAM reports whether the application has only its ApplicationMaster container, and its first task starts
// hardly earlier than in the baseline.
func (s *fixSearch) startsOnlyAM(outcome *fixOutcome) bool {
	app := outcome.app
	if app.ContainersAtEnd != 1 || app.TasksDone > 0 {
		return false
	}
	firstTaskTime, hasTask := outcome.final.firstTaskTimes[s.history.id]
	baselineTime, hadTask := s.finalBaseline.firstTaskTimes[s.history.id]
	if hasTask && hadTask && s.wait != nil {
		return baselineTime-firstTaskTime < s.wait.Duration()/4
	}
	return !hasTask && outcome.remainingDiagnosis.reason != messages.ReasonNone
}

// isStillBlocked reports whether outcome serves less than a quarter of the pending containers, and the application
// then has the same diagnosis as before or one that waiting does not resolve. Preemption that is already on its way is
// no such diagnosis.
func (s *fixSearch) isStillBlocked(outcome *fixOutcome) bool {
	before := s.simulatedDiagnosis
	after := outcome.remainingDiagnosis
	unchanged := after.reason == before.reason && after.preemptionStatus == before.preemptionStatus &&
		after.preemptionStatus != messages.PreemptionGracePeriod.String()
	permanent := after.reason == messages.ReasonPlacement ||
		after.preemptionStatus == messages.PreemptionIneffective.String()
	return 4*outcome.gain < before.pendingCount && (unchanged || permanent)
}

// computeGain returns how many more containers app retained, or how many more tasks it completed, than baseline.
// Containers that were preempted again, or that only served a further attempt, do not count. Either may be nil.
func computeGain(app, baseline *results.App) int64 {
	if app == nil || baseline == nil ||
		app.ContainersAtEnd <= baseline.ContainersAtEnd && app.TasksDone <= baseline.TasksDone {
		return 0
	}
	return max(countRetainedContainers(app)-countRetainedContainers(baseline), app.TasksDone-baseline.TasksDone, 0)
}

func onlyReducesPreemption(app, baseline *results.App) bool {
	return app.Granted <= baseline.Granted && app.TasksDone <= baseline.TasksDone
}

// countRetainedContainers returns the number of allocated containers that were not lost to preemption.
func countRetainedContainers(app *results.App) int64 { return app.Granted - app.Killed - app.Released }

// findRejectionReason returns a predicate that says why the run withFix is unacceptable, or "".
func findRejectionReason(baseline, withFix *runResult) string {
	switch {
	case withFix.Outcome == messages.OutcomeLivelock:
		return "ends in a livelock"
	case withFix.Totals.AppsFinished < baseline.Totals.AppsFinished:
		return fmt.Sprintf("finishes %s instead of %d",
			textformat.FormatCount(withFix.Totals.AppsFinished, "app"), baseline.Totals.AppsFinished)
	case isWasteful(baseline, withFix) && withFix.isKillingAtEnd():
		return "starts a kill loop that lasts to the end of the run: " + formatKills(withFix)
	}
	return ""
}

// findSlowdown returns a predicate that says how the run withFix is considerably worse for everyone, or "".
func findSlowdown(baseline, withFix *runResult) string {
	isSlower := func(beforeS, afterS float64) bool {
		return afterS > max(maxHarmlessSlowdown*beforeS, beforeS+minHarmfulDelayS)
	}
	beforeJobS, afterJobS := computeMeanJobTimes(baseline, withFix)
	switch {
	case baseline.Outcome == messages.OutcomeCompleted && isSlower(baseline.EndS, withFix.EndS):
		return fmt.Sprintf("makes the run take %s instead of %s",
			textformat.FormatDuration(withFix.EndS), textformat.FormatDuration(baseline.EndS))
	case isSlower(beforeJobS, afterJobS):
		return fmt.Sprintf("raises the mean job time from %s to %s",
			textformat.FormatDuration(beforeJobS), textformat.FormatDuration(afterJobS))
	case isWasteful(baseline, withFix):
		return "causes " + formatKills(withFix)
	case withFix.Outcome == messages.OutcomeUntil && withFix.hasWaitingApp() &&
		maxHarmlessSlowdown*withFix.Totals.AllocatedGBS < baseline.Totals.AllocatedGBS:
		return fmt.Sprintf("lowers the utilization from %.0f%% to %.0f%%",
			100*baseline.Totals.Utilization, 100*withFix.Totals.Utilization)
	}
	return ""
}

// isWasteful reports whether withFix has many more ineffective kills than baseline, and few more effective ones.
func isWasteful(baseline, withFix *runResult) bool {
	ineffectiveCount := withFix.Totals.FutileKills - baseline.Totals.FutileKills
	return ineffectiveCount > maxHarmlessIneffectiveKills &&
		2*ineffectiveCount > withFix.Totals.Killed-baseline.Totals.Killed
}

func formatKills(result *runResult) string {
	return fmt.Sprintf("%s, %d of them ineffective, the last at %s",
		textformat.FormatCount(result.Totals.Killed, "kill"), result.Totals.FutileKills,
		formatTime(result.lastKillTime))
}

// computeMeanJobTimes returns the mean job time in each run of the applications that finish in both, or zeros.
func computeMeanJobTimes(baseline, withFix *runResult) (beforeS, afterS float64) {
	appCount := 0
	for _, name := range slices.Sorted(maps.Keys(baseline.Apps)) {
		before := baseline.Apps[name]
		after := withFix.Apps[name]
		if after != nil && before.State == results.StateFinished && after.State == results.StateFinished {
			appCount++
			beforeS += *before.FinishS - before.SubmitS
			afterS += *after.FinishS - after.SubmitS
		}
	}
	return beforeS / float64(max(appCount, 1)), afterS / float64(max(appCount, 1))
}
