package liveruntime_test

import (
	"context"
	"math"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/cluster/internal/sim"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	smallScenarioTaskCount = 10
	// smallJobTimeTolerance allows for a late message that misses a heartbeat or a monitor round, which is a large part
	// of the small scenario's jobs.
	smallJobTimeTolerance = 0.25
)

// assertNoError may be called from any goroutine.
func assertNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Error(err)
	}
}

func loadSmallScenario(overrides ...string) *cluster.Scenario {
	return testutil.Must(cluster.Load(cluster.Request{Path: "testdata/small.yaml", Set: overrides}))
}

func extractStats(result *cluster.Result) live.Stats { return result.ResourceUsage.Live.(live.Stats) }

func computeJobTimeError(actual, expected *cluster.Result) float64 {
	return math.Abs(actual.Totals.JobS.Mean/expected.Totals.JobS.Mean - 1)
}

func assertAllAppsFinished(t *testing.T, result *cluster.Result) {
	t.Helper()
	if result.Outcome != messages.OutcomeCompleted || result.Totals.AppsFinished != 2 || !result.Passed() {
		t.Errorf("outcome %s, %d apps finished, violations %v; expected 2 finished apps",
			result.Outcome, result.Totals.AppsFinished, result.Violations)
	}
}

func assertAllTasksDone(t *testing.T, result *cluster.Result) {
	t.Helper()
	assertAllAppsFinished(t, result)
	if actual := result.Totals.TasksDone; actual != smallScenarioTaskCount {
		t.Errorf("%d tasks are done, expected %d", actual, smallScenarioTaskCount)
	}
	if actual := extractStats(result).MessagesRejected; actual > 0 {
		t.Errorf("%d messages of built-in roles were rejected, expected 0", actual)
	}
}

// callOnFirstEvent calls callback once, on the run's goroutine, at the first event of the given kind.
func callOnFirstEvent(control *live.Control, kind messages.EventKind, callback func()) {
	wasCalled := false
	control.Follow(func(event messages.Event) {
		if event.Kind == kind && !wasCalled {
			wasCalled = true
			callback()
		}
	})
}

func TestSmallRunMatchesSimulation(t *testing.T) {
	actual := testutil.Must(cluster.Run(t.Context(), loadSmallScenario(), cluster.RunOptions{}))
	expected := testutil.Must(cluster.Simulate(t.Context(), loadSmallScenario(), cluster.SimOptions{}))
	assertAllTasksDone(t, actual)
	if actual.Totals.Checkpoints == 0 || computeJobTimeError(actual, expected) > smallJobTimeTolerance {
		t.Errorf("live: %+v\nsim:  %+v", actual.Totals, expected.Totals)
	}
}

// Only the live runtime validates messages. If the validator rejects what a kind of ApplicationMaster sends, that kind
// works only in the simulator.
func TestValidatorAcceptsMessagesOfEveryAMKind(t *testing.T) {
	for _, name := range []string{"every-kind", "shared-storage", "stream"} {
		path := "../../../examples/applications/" + name + ".yaml"
		runPlan := testutil.Must(scenario.Load(scenario.Request{Path: path})).Plan
		validator := factory.New(runPlan, factory.Options{}).Validator()
		codec := messages.NewCodec()
		messageCount := 0
		validateRecord := func(record *messages.MessageRecord) {
			messageCount++
			envelope := testutil.Must(codec.DecodeEnvelope(codec.AppendEnvelope(nil, record.DecodedEnvelope)))
			if err := validator.ValidateEnvelope(envelope); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		options := sim.Options{EveryHeartbeat: true, OnMessage: validateRecord}
		sim.New(runPlan, rundir.NewRecorder(journal.Header{}), options).Run(t.Context())
		if messageCount == 0 {
			t.Errorf("%s: no message was sent", name)
		}
	}
}

func TestAutoSpeedKeepsRolesOnTime(t *testing.T) {
	t.Parallel()
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: "../../../examples/checkpoint.yaml"}))
	actual := testutil.Must(cluster.Run(t.Context(), scenario, cluster.RunOptions{}))
	expected := testutil.Must(cluster.Simulate(t.Context(), scenario, cluster.SimOptions{}))
	if !actual.Passed() || actual.Overload != "" || computeJobTimeError(actual, expected) > 0.05 {
		t.Errorf("job time %v, expected %v; violations %v, overload %q",
			actual.Totals.JobS, expected.Totals.JobS, actual.Violations, actual.Overload)
	}
}

func TestUnsustainableSpeedIsReported(t *testing.T) {
	t.Parallel()
	scenario := loadSmallScenario("nodes.0.count=200", "until=10m")
	result := testutil.Must(cluster.Run(t.Context(), scenario, cluster.RunOptions{Speed: 1e6}))
	if stats := extractStats(result); result.Overload == "" || stats.MaxClockLagS == 0 {
		t.Errorf("overload %q and stats %+v, expected a run that is too late to be trusted", result.Overload, stats)
	}
}

func TestAllTasksCompleteOnLossyNetwork(t *testing.T) {
	scenario := loadSmallScenario("network.drop=20%", "network.duplicate=10%", "network.jitter=30ms")
	result := testutil.Must(cluster.Run(t.Context(), scenario, cluster.RunOptions{}))
	assertAllTasksDone(t, result)
	if result.Totals.MessagesDropped == 0 {
		t.Error("no message was dropped")
	}
}

func TestCancellationInterruptsSlowRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	options := cluster.RunOptions{Speed: live.MinSpeed, Control: live.NewControl()}
	callOnFirstEvent(options.Control, messages.EventSubmit, cancel)
	result := testutil.Must(cluster.Run(ctx, loadSmallScenario(), options))
	if result.Outcome != messages.OutcomeInterrupted {
		t.Errorf("outcome %s, expected %s", result.Outcome, messages.OutcomeInterrupted)
	}
}
