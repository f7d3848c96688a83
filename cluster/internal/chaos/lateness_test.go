package chaos

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// backoffBehavior requests nothing for 50 minutes after a task has failed or its node was lost.
type backoffBehavior struct {
	am.Batch
	resumeTime messages.Time
}

func (b *backoffBehavior) Heartbeat() {
	if b.Job.Due(b.resumeTime) {
		b.Batch.Heartbeat()
	}
}

func (b *backoffBehavior) TaskEnded(_ *am.Task, _ *am.Container, cause messages.Cause) {
	if cause == messages.Cause_FAILED || cause == messages.Cause_NODE_LOST {
		b.resumeTime = b.Job.Now() + 50*messages.Minute
	}
}

func TestLateAppIsFlaggedOnlyWithMaxSlowdown(t *testing.T) {
	kinds := map[string]am.Kind{
		"backoff": func(job *am.Job) am.Behavior { return &backoffBehavior{Batch: am.Batch{Job: job}} },
	}
	request := scenario.Request{Path: capacityScenarioPath, Set: []string{"apps.0.kind=backoff"}, Kinds: kinds}
	input := testutil.Must(scenario.Load(request))
	isLate := func(failure Failure) bool { return failure.Kind == failureLate }
	for _, failure := range runChaos(t, input, Options{RunCount: 12}).Failures {
		if isLate(failure) {
			t.Errorf("without MaxSlowdown: unexpected failure: %s", failure.Description)
		}
	}
	failures := runChaos(t, input, Options{RunCount: 12, MaxSlowdown: 2}).Failures
	if len(failures) == 0 || !isLate(failures[0]) {
		t.Fatalf("with MaxSlowdown: the failures are %+v, expected a late app", failures)
	}

	path := filepath.Join(t.TempDir(), "failure.yaml")
	if err := os.WriteFile(path, failures[0].YAML, 0o666); err != nil {
		t.Fatal(err)
	}
	saved := testutil.Must(scenario.Load(scenario.Request{Path: path, Kinds: kinds}))
	if len(saved.CheckExpectations(testutil.Must(simulateScenario(t.Context(), saved)))) == 0 {
		t.Errorf("the saved scenario does not reproduce the failure:\n%s", failures[0].YAML)
	}
}
