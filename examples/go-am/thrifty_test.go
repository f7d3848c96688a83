package thrifty_test

import (
	"testing"

	"example.com/thrifty"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/messages"
)

// loadScenario loads scenario.yaml, with kind as the implementation of `kind: thrifty`.
func loadScenario(t *testing.T, kind am.Kind) *cluster.Scenario {
	t.Helper()
	scenario, err := cluster.Load(cluster.Request{Path: "scenario.yaml", Kinds: map[string]am.Kind{"thrifty": kind}})
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

func assertPassed(t *testing.T, result *cluster.Result, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
	if !result.Passed() {
		t.Errorf("unmet expectations: %v; violated invariants: %v", result.Unmet, result.Violations)
	}
}

func TestFinishesAfterPreemptionInSimulation(t *testing.T) {
	result, err := cluster.Simulate(t.Context(), loadScenario(t, thrifty.New), cluster.SimOptions{})
	assertPassed(t, result, err)
}

func TestFinishesAfterPreemptionOverNATS(t *testing.T) {
	result, err := cluster.Run(t.Context(), loadScenario(t, thrifty.New), cluster.RunOptions{})
	assertPassed(t, result, err)
}

func runChaos(t *testing.T, kind am.Kind) []cluster.ChaosFailure {
	t.Helper()
	report, err := cluster.Chaos(t.Context(), loadScenario(t, kind), cluster.ChaosOptions{Runs: 100})
	if err != nil {
		t.Fatal(err)
	}
	return report.Failures
}

func TestPassesUnderRandomFaults(t *testing.T) {
	for _, failure := range runChaos(t, thrifty.New) {
		t.Errorf("%s\n%s", failure.Text, failure.YAML)
	}
}

// defectiveBehavior has an injected bug: it requests no replacement for a container that is lost with its node.
type defectiveBehavior struct{ am.Behavior }

func (b defectiveBehavior) TaskEnded(task *am.Task, container *am.Container, cause messages.Cause) {
	if cause != messages.Cause_NODE_LOST {
		b.Behavior.TaskEnded(task, container, cause)
	}
}

func TestChaosDetectsInjectedDefect(t *testing.T) {
	failures := runChaos(t, func(job *am.Job) am.Behavior { return defectiveBehavior{Behavior: thrifty.New(job)} })
	if len(failures) == 0 {
		t.Fatal("no run failed, expected the defect to be detected")
	}
	failure := failures[0]
	if failure.Kind != "unfinished" {
		t.Errorf("failure kind is %q, expected \"unfinished\"", failure.Kind)
	}
	t.Logf("%s\n%s", failure.Text, failure.YAML)
}
