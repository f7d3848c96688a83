package cluster_test

import (
	"math"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/messages"
)

const idleClusterScenario = "queues: {root.a: {capacity: 100}}\nnodes: [{count: 8}]\napps: [{name: job}]\n"

func TestCriticalPathFollowsStageGraph(t *testing.T) {
	const twoStages = "[{tasks: 2, duration: 100s}, {tasks: 2, duration: 30s}]"
	for _, test := range []struct {
		kind, stages string
		expected     float64
	}{
		{kind: "batch", stages: twoStages, expected: 130},
		{kind: "stream", stages: twoStages, expected: 100},
		{kind: "batch", stages: "[{duration: 100s}, {duration: 30s, delay: 20s}]", expected: 150},
		{
			kind: "tez", expected: 260,
			stages: `[{name: join, after: [scan, lookup], duration: 60s}, {name: scan, after: [], duration: 100s},
				{name: lookup, after: [], duration: 200s}]`,
		},
	} {
		scenario := clustertest.LoadText(t, idleClusterScenario,
			"apps.job.kind="+test.kind, "apps.job.stages="+test.stages)
		result := clustertest.Simulate(t, scenario, cluster.SimOptions{})
		app := result.Apps["job"]
		slowdown := result.Queues["root.a"].Slowdown.Mean
		if app.CriticalPathS != test.expected || math.Abs(slowdown-*app.FinishS/test.expected) > 0.001 || slowdown < 1 {
			t.Errorf("%s %s: critical path %g s, job time %g s, slowdown %g; expected a path of %g s",
				test.kind, test.stages, app.CriticalPathS, *app.FinishS, slowdown, test.expected)
		}
	}
}

func TestCriticalPathUsesSampledTaskDurations(t *testing.T) {
	stages := "apps.job.stages=[{tasks: 3, duration: 1m..9m}, {tasks: 4, duration: 1m..9m}]"
	result, events := clustertest.CollectEvents(t, clustertest.LoadText(t, idleClusterScenario, stages))
	var longestTasks [2]messages.Duration
	for _, event := range events {
		if event.Kind == messages.EventWork {
			longestTasks[event.Stage] = max(longestTasks[event.Stage], event.Progress)
		}
	}
	expected := messages.ConvertToSeconds(longestTasks[0] + longestTasks[1])
	if actual := result.Apps["job"].CriticalPathS; actual != expected {
		t.Errorf("critical path %g s, expected %g s", actual, expected)
	}
}

func TestFairnessAndGoodput(t *testing.T) {
	// The node holds one AM and one task, so the slowdowns are about 1 and 2, and half the memory does work.
	const text = `
queues: {root.a: {capacity: 100, max-parallel-apps: 1}}
nodes: [{count: 1, memory: 2GiB}]
apps: [{count: 2, am: {memory: 1GiB}, stages: [{tasks: 1, memory: 1GiB, duration: 1h}]}]
`
	totals := clustertest.Simulate(t, clustertest.LoadText(t, text), cluster.SimOptions{}).Totals
	if math.Abs(totals.Fairness-0.9) > 0.01 || math.Abs(totals.Goodput-0.5) > 0.01 {
		t.Errorf("fairness %g and goodput %g, expected 0.9 and 0.5", totals.Fairness, totals.Goodput)
	}
	stalled := clustertest.LoadText(t, text, "queues.root.a.max-parallel-apps=0")
	totals = clustertest.Simulate(t, stalled, cluster.SimOptions{}).Totals
	if totals.Fairness != 0 || totals.Goodput != 0 || !math.IsInf(totals.Slowdown.Mean, 1) {
		t.Errorf("totals %+v of a stalled run, expected no fairness or goodput, and an unbounded slowdown", totals)
	}
}
