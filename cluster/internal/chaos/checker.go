package chaos

import (
	"cmp"
	"context"
	"fmt"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// The values of Failure.Kind, other than the names of invariants.
const (
	failurePanic       = "panic"       // A role panicked.
	failureAppFailed   = "app-failed"  // An application failed before reaching any of YARN's failure limits.
	failureUnfinished  = "unfinished"  // Work was still unfinished long after the last fault ended.
	failureResultLost  = "result-lost" // An application finished without the results of all its tasks.
	failureLate        = "late"        // An application finished far later than the faults explain.
	failureRunError    = "run-error"   // The live runtime, or an external ApplicationMaster's process, failed.
	failureExpectation = "expect"      // An `expect` condition does not hold.
)

// finding is the failure of one run.
type finding struct {
	kind        string
	description string
	stack       []string // Of a panic, innermost frame first.
	// condition is an `expect` condition that the run violates. It is empty for a panic or an invariant violation,
	// which fail a run without one.
	condition string
	// failsWithoutFaults is set for an expectation that the fault-free run violates too.
	failsWithoutFaults bool
}

// buildExpectations returns the `expect` list that makes `yarnlab sim` fail on a scenario with this finding.
func (f *finding) buildExpectations() []scenario.Expectation {
	if f.condition == "" {
		return nil
	}
	return []scenario.Expectation{{Text: f.condition}}
}

// checker runs scenarios and detects their failures.
type checker struct {
	runScenario func(context.Context, *scenario.Scenario) (*results.Summary, error)
	// requireCompletion makes unfinished work a failure. It is set if the baseline run completed.
	requireCompletion bool
	// maxSlowdown is Options.MaxSlowdown.
	maxSlowdown float64
}

// checkScenario runs input and returns its first failure, or nil. A result that is worse than the ideal is compared
// with a fault-free run of the same seed, which is simulated only in that case or for maxSlowdown.
func (c checker) checkScenario(ctx context.Context, input *scenario.Scenario) (failure *finding, err error) {
	defer func() {
		if panicValue := recover(); panicValue != nil {
			failure = newPanicFinding(panicValue)
			err = nil
		}
	}()
	actual, err := c.runScenario(ctx, input)
	if err != nil {
		return nil, err
	}
	if len(actual.Violations) > 0 {
		return &finding{kind: actual.Violations[0].Invariant, description: actual.Violations[0].Text}, nil
	}
	if c.maxSlowdown == 0 && c.compareRuns(input, actual, nil) == nil {
		return nil, nil
	}
	faultFree, err := simulateWithoutFaults(ctx, input)
	if err != nil {
		return nil, err
	}
	failure = c.compareRuns(input, actual, faultFree)
	if failure == nil && c.maxSlowdown > 0 {
		failure = findLateApp(input, actual, faultFree, c.maxSlowdown)
	}
	return failure, nil
}

// compareRuns returns the first failure of actual relative to faultFree. If faultFree is nil, the reference is an ideal
// run in which every application finishes all its tasks.
func (c checker) compareRuns(input *scenario.Scenario, actual, faultFree *results.Summary) *finding {
	for _, spec := range input.Plan.Apps {
		var expected *results.App
		if faultFree != nil {
			expected = faultFree.Apps[spec.Name]
		} else {
			metrics := results.Metrics{TasksDone: int64(spec.TaskCount())}
			expected = &results.App{State: results.StateFinished, Metrics: metrics}
		}
		if expected != nil && spec.Kind == am.KindExternal {
			// It decides its own tasks. The invariant result-lost covers those that it declares.
			expected = &results.App{State: expected.State}
		}
		maxAttempts := input.Plan.Hadoop.ResolveMaxAttempts(spec.MaxAttempts)
		failure := compareApps(spec.Name, actual.Apps[spec.Name], expected, maxAttempts)
		if failure != nil {
			return failure
		}
	}
	isUnfinished := c.requireCompletion && actual.Outcome != messages.OutcomeCompleted
	if isUnfinished && (faultFree == nil || isLivenessViolated(input.Document, actual, faultFree)) {
		return &finding{
			kind:        failureUnfinished,
			description: describeUnfinishedRun(input, actual),
			condition:   `outcome == "completed"`,
		}
	}
	for _, condition := range input.Conditions {
		if err := condition.CheckCondition(actual); err != nil {
			return &finding{
				kind:               failureExpectation,
				description:        err.Error(),
				condition:          condition.Text,
				failsWithoutFaults: faultFree != nil && condition.CheckCondition(faultFree) != nil,
			}
		}
	}
	return nil
}

// compareApps returns the failure of the application name, or nil. YARN's own limits allow an application to fail: if
// maxAttempts is 1, if maxAttempts attempts have failed, or if one task has failed [am.MaxTaskFailures] times. A
// rejection is allowed too, because faults can cause a backlog of applications.
func compareApps(name string, actual, expected *results.App, maxAttempts uint32) *finding {
	if actual == nil || expected == nil {
		return nil
	}
	if expected.State == results.StateFailed || expected.State == results.StateRejected {
		return nil
	}
	hasReachedFailureLimit := maxAttempts <= 1 ||
		actual.FailedAttempts >= maxAttempts ||
		actual.MostTaskFailures >= am.MaxTaskFailures
	if actual.State == results.StateFailed && !hasReachedFailureLimit {
		return &finding{
			kind:        failureAppFailed,
			description: fmt.Sprintf("%s failed: %s", name, cmp.Or(actual.Diagnosis, "no diagnostics")),
			condition:   fmt.Sprintf("apps[%q].state != %q", name, actual.State),
		}
	}
	haveBothFinished := actual.State == results.StateFinished && expected.State == results.StateFinished
	if haveBothFinished && actual.TasksDone < expected.TasksDone {
		return &finding{
			kind: failureResultLost,
			description: fmt.Sprintf("%s finished with the results of %d of its %d tasks",
				name, actual.TasksDone, expected.TasksDone),
			condition: fmt.Sprintf("apps[%q].tasks_done == %d", name, expected.TasksDone),
		}
	}
	return nil
}

// isLivenessViolated reports whether faultFree completed, while actual stalled or reached its completion deadline.
func isLivenessViolated(document *scenario.Document, actual, faultFree *results.Summary) bool {
	if faultFree.Outcome != messages.OutcomeCompleted {
		return false
	}
	deadline := computeCompletionDeadline(document, convertSecondsToTime(faultFree.EndS))
	return messages.IsProgressImpossible(actual.Outcome) || convertSecondsToTime(actual.EndS) >= deadline
}

func convertSecondsToTime(seconds float64) messages.Time {
	return messages.Time(seconds * float64(messages.Second))
}

// computeCompletionDeadline returns the time, rounded down to a minute, by which a run of document must complete if the
// fault-free run ends at faultFreeEndTime.
func computeCompletionDeadline(document *scenario.Document, faultFreeEndTime messages.Time) messages.Time {
	const maxSlowdownFactor = 4
	const recoveryAllowance = 2 * messages.Hour
	var lastFaultEndTime scenario.Duration
	for _, fault := range document.Faults {
		if fault.For != nil {
			lastFaultEndTime = max(lastFaultEndTime, fault.At+*fault.For)
		}
	}
	deadline := messages.Time(lastFaultEndTime) + maxSlowdownFactor*faultFreeEndTime + recoveryAllowance
	return deadline / messages.Minute * messages.Minute
}

// describeUnfinishedRun describes the outcome of actual and its first unfinished application.
func describeUnfinishedRun(input *scenario.Scenario, actual *results.Summary) string {
	description := fmt.Sprintf("the run ended as %s at %g s", actual.Outcome, actual.EndS)
	for _, spec := range input.Plan.Apps {
		app := actual.Apps[spec.Name]
		if app == nil || app.State != results.StateWaiting && app.State != results.StateRunning {
			continue
		}
		description += fmt.Sprintf(", with %s still %s after %d of its %d tasks",
			spec.Name, app.State, app.TasksDone, spec.TaskCount())
		if app.Waiting != nil {
			description += " (" + app.Waiting.Reason + ")"
		}
		break
	}
	if actual.Outcome == messages.OutcomeLivelock {
		description += ": " + actual.Diagnosis
	}
	return description
}
