package cluster_test

import (
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// loopScenario has a preemption loop: the containers that are killed for late are too small for it, and filler gets
// them back. Each test can replace the third application, which has a partition of its own.
const loopScenario = `
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
labels: {side: exclusive}
queues:
  root: {accessible-node-labels.side.capacity: 100}
  root.batch: {capacity: 50, user-limit-factor: 100}
  root.urgent: {capacity: 50, user-limit-factor: 100}
  root.side: {capacity: 0, maximum-applications: 10, accessible-node-labels.side.capacity: 100}
nodes:
  - {count: 8, memory: 16GiB, vcores: 16}
  - {name: side, memory: 8GiB, label: side}
apps:
  - {name: filler, queue: root.batch, kind: stream, stages: [{tasks: 126, duration: 10m}]}
  - {name: late, queue: root.urgent, at: 25s, stages: [{tasks: 4, memory: 8GiB, duration: 1m}]}
  - {name: other, queue: root.side, label: side, stages: [{tasks: 1, duration: 1m}]}
`

func TestLivelockEndsOnlyRunsWithoutProgress(t *testing.T) {
	const hourSeconds = 3600
	for name, test := range map[string]struct {
		overrides   []string
		minEndHours float64
	}{
		"another app has finished": {},
		"another app runs one long task": {
			overrides:   []string{"apps.other.stages.0.duration=4h"},
			minEndHours: 4,
		},
		"another app runs a task on a slow node": {
			overrides:   []string{"apps.other.stages.0.duration=10m", "faults=[{at: 0s, slow: side, factor: 24}]"},
			minEndHours: 4,
		},
		"another app is a stream": {
			overrides:   []string{"apps.other.kind=stream", "apps.other.stages.0.duration=4h"},
			minEndHours: 4,
		},
		"another app runs short tasks": {
			overrides:   []string{"apps.other.kind=tez", "apps.other.stages.0.tasks=1700"},
			minEndHours: 4,
		},
		"another app waits between stages": {
			overrides:   []string{"apps.other.stages=[{tasks: 1}, {tasks: 1, delay: 3h}]"},
			minEndHours: 3,
		},
		"another app is submitted later": {overrides: []string{"apps.other.at=4h"}, minEndHours: 4},
		"a temporary fault is pending": {
			overrides:   []string{"faults=[{at: 5m, for: 4h, crash: side}]"},
			minEndHours: 4,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			scenario := clustertest.LoadText(t, loopScenario, append(test.overrides, "until=12h")...)
			result := clustertest.Simulate(t, scenario, cluster.SimOptions{})
			if result.Outcome != messages.OutcomeLivelock || !strings.Contains(result.Diagnosis, "filler") {
				t.Errorf("outcome %s, diagnosis %q; expected a livelock of filler", result.Outcome, result.Diagnosis)
			}
			if result.Totals.AppsFinished != 1 || result.EndS < test.minEndHours*hourSeconds {
				t.Errorf("%d apps finished by %g s, expected 1 and an end after %g h",
					result.Totals.AppsFinished, result.EndS, test.minEndHours)
			}
		})
	}
}

func TestIdleContainersDoNotHideLivelock(t *testing.T) {
	// The gang never gets all its containers, and keeps those that it has without running a task.
	scenario := clustertest.LoadText(t, loopScenario, "until=12h",
		"apps.other.kind=stream", "apps.other.stages=[{tasks: 20, duration: 1000h}]")
	result := clustertest.Simulate(t, scenario, cluster.SimOptions{})
	if result.Outcome != messages.OutcomeLivelock || result.Apps["other"].ContainersAtEnd < 2 {
		t.Errorf("outcome %s, app %+v; expected a livelock while it holds containers",
			result.Outcome, result.Apps["other"])
	}
}

func TestLoopThatRetainsCheckpointsIsNoLivelock(t *testing.T) {
	scenario := clustertest.LoadText(t, loopScenario, "until=24h", "apps.filler.stages.0.duration=3h",
		"apps.filler.kind=batch", "apps.filler.on_preempt=checkpoint", "apps.filler.checkpoint={save: 1s, restore: 1s}")
	result := clustertest.Simulate(t, scenario, cluster.SimOptions{})
	if result.Outcome != messages.OutcomeCompleted || result.Totals.Released < 200 {
		t.Errorf("outcome %s after %d releases, expected completed after at least 200",
			result.Outcome, result.Totals.Released)
	}
}

// releasingBehavior releases each container that it is allocated, and then requests another.
type releasingBehavior struct{ am.Batch }

func (releasingBehavior) Granted(container *am.Container) { container.Release() }

// releaseLoopScenario has a loop that does not depend on timing. Its long intervals let a live run go fast.
const releaseLoopScenario = `
hadoop:
  set:
    yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 60000
    yarn.app.mapreduce.am.scheduler.heartbeat.interval-ms: 60000
    yarn.nm.liveness-monitor.expiry-interval-ms: 360000000
    yarn.am.liveness-monitor.expiry-interval-ms: 360000000
    yarn.resourcemanager.rm.container-allocation.expiry-interval-ms: 360000000
queues: {root.a: {capacity: 100}}
nodes: [{count: 1, memory: 4GiB}]
apps: [{name: looping, kind: releasing}]
`

func TestLiveRunEndsInLivelock(t *testing.T) {
	kinds := map[string]am.Kind{"releasing": func(job *am.Job) am.Behavior {
		return releasingBehavior{Batch: am.Batch{Job: job}}
	}}
	path := writeScenarioFile(t, []byte(releaseLoopScenario))
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: path, Kinds: kinds}))
	result, err := cluster.Run(t.Context(), scenario, cluster.RunOptions{Speed: 10_000})
	if err != nil {
		t.Fatal(err)
	}
	if result.Outcome != messages.OutcomeLivelock || !strings.Contains(result.Diagnosis, "looping had") {
		t.Errorf("outcome %s, diagnosis %q; expected a livelock of looping", result.Outcome, result.Diagnosis)
	}
}

func TestLivelockWaitsForAdditionsAndDoesNotEndRunThatKeepsRunning(t *testing.T) {
	scenario := clustertest.LoadText(t, loopScenario)
	for name, test := range map[string]struct {
		keepRunning, expectsEnd bool
		addedApp                string
	}{
		"neither":           {expectsEnd: true},
		"KeepRunning":       {keepRunning: true},
		"an app is pending": {addedApp: "{at: 5h, queue: root.side, label: side}"},
	} {
		simulator := cluster.NewSimulator(scenario, cluster.SimulatorOptions{KeepRunning: test.keepRunning})
		if test.addedApp != "" {
			if _, err := simulator.AddApps(test.addedApp); err != nil {
				t.Fatal(err)
			}
		}
		simulator.RunUntil(4 * messages.Hour)
		if simulator.HasEnded() != test.expectsEnd {
			t.Errorf("%s: HasEnded is %t after 4 hours, expected %t", name, simulator.HasEnded(), test.expectsEnd)
		}
	}
}
