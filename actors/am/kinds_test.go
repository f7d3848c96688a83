package am_test

import (
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

func TestTaskDurationIsIndependentOfAppIDAndRetries(t *testing.T) {
	const app = "  - {name: job, queue: root.a, at: 1s, stages: [{tasks: 5, duration: 10s..50s}]}\n"
	expected := testScenario{apps: app}.assertConditions(t).Apps["job"].WorkDoneGBS
	actual := testScenario{
		apps:      "  - {name: other, queue: root.b}\n" + app,
		overrides: []string{"faults=[{at: 8s, for: 1s, crash: node-1}]"},
	}.assertConditions(t).Apps["job"]
	if actual.WorkDoneGBS != expected || actual.WorkLostGBS == 0 {
		t.Errorf("expected %v GiB·s of work done and some work lost, actual %+v", expected, actual.Metrics)
	}
}

func TestStrictLocalityRunsTasksOnPreferredNodes(t *testing.T) {
	for _, kind := range []string{"batch", "tez", "gang"} {
		events := testScenario{
			apps: `  - {name: job, queue: root.a, stages: [{strict: true, groups: [
      {tasks: 3, nodes: [node-2]}, {tasks: 3, nodes: [node-1]}]}]}`,
			overrides:  []string{"apps.job.kind=" + kind},
			conditions: []string{"apps.job.tasks_done == 6"},
		}.collectEvents(t)
		for _, event := range events[messages.EventWork] {
			if expected := messages.NodeID(2 - event.Task/3); event.Node != expected {
				t.Errorf("%s: task %d ran on node %d, expected node %d", kind, event.Task, event.Node, expected)
			}
		}
	}
}

func TestMaxContainersLimitsConcurrency(t *testing.T) {
	for _, kind := range []string{"batch", "tez", "spark"} {
		testScenario{
			apps:       "  - {name: job, queue: root.a, max_containers: 3, stages: [{tasks: 12, duration: 1m}]}",
			overrides:  []string{"apps.job.kind=" + kind},
			conditions: []string{"apps.job.finish_s > 240 && apps.job.finish_s < 260"},
		}.assertConditions(t)
	}
}

func TestAppFailsAfterMaxTaskFailures(t *testing.T) {
	for _, kind := range []string{"batch", "mapreduce", "sls", "spark", "tez", "stream", "gang"} {
		testScenario{
			apps:      "  - {name: job, queue: root.a}",
			overrides: []string{"apps.job.kind=" + kind, "faults=[{fail: job, rate: 100%}]"},
			conditions: []string{
				`apps.job.state == "failed"`, "apps.job.most_task_failures == 4", "apps.job.attempts == 1",
			},
		}.assertConditions(t)
	}
}

func TestLaterAttemptSkipsTasksInJobHistory(t *testing.T) {
	const app = "  - {name: job, queue: root.a, stages: [{tasks: 10, duration: 1m}, {duration: 1m}]}"
	const crash = "faults=[{at: 80s, crash: job}]"
	testScenario{
		apps:       app,
		overrides:  []string{crash},
		conditions: []string{"apps.job.attempts == 2", "apps.job.tasks_done == 11", "apps.job.work_lost_gbs < 30"},
	}.assertConditions(t)
	// Spark keeps no job history.
	testScenario{
		apps:       app,
		overrides:  []string{crash, "apps.job.kind=spark"},
		conditions: []string{"apps.job.tasks_done == 11", "apps.job.work_lost_gbs > 600"},
	}.assertConditions(t)
}

func TestReducesAreRequestedAfterSlowStart(t *testing.T) {
	const mapCount = 10
	const app = `  - {name: job, queue: root.a, kind: mapreduce, stages: [
      {tasks: 10, duration: 10s..100s}, {tasks: 2, duration: 10s}]}`
	for override, requiredMapCount := range map[string]int{
		"apps.job.slow_start=5%":                         1,
		"apps.job.slow_start=50%":                        5,
		"mapreduce.job.reduce.slowstart.completedmaps=1": 10,
	} {
		events := testScenario{apps: app, overrides: []string{override}}.collectEvents(t)
		completions := events[messages.EventDone]
		expected := completions[requiredMapCount-1].Time
		actual := events[messages.EventGrant][mapCount].Time
		if actual < expected || actual > expected+3*messages.Second {
			t.Errorf("%s: first reduce allocated at %d ms, expected within 3 s after map %d finished at %d ms",
				override, actual, requiredMapCount, expected)
		}
		if completions[mapCount].Time < completions[mapCount-1].Time+10*messages.Second {
			t.Errorf("%s: a reduce started its work before the last map finished", override)
		}
	}
}

func TestReduceRampupIsLimitedWhileMapsArePending(t *testing.T) {
	const reducePriority = 1
	events := testScenario{
		apps: `  - {name: job, queue: root.a, kind: mapreduce, stages: [
      {tasks: 200, duration: 20s..30s}, {tasks: 20, duration: 10s}]}`,
	}.collectEvents(t)
	cutoffTime := events[messages.EventDone][170].Time // Maps are still pending at this time.
	reduceCount := 0
	for _, event := range events[messages.EventGrant] {
		if event.Priority == reducePriority && event.Time < cutoffTime {
			reduceCount++
		}
	}
	if reduceCount < 5 || reduceCount > 8 {
		t.Errorf("%d reduces of 1 GiB allocated while maps are pending, expected 5 to 8 of 15 GiB", reduceCount)
	}
}

// The node of the last map crashes permanently, and reduces fill the other node.
func TestReducesArePreemptedForStarvedMap(t *testing.T) {
	events := testScenario{
		apps: `  - {name: job, queue: root.a, kind: mapreduce, stages: [
      {groups: [{tasks: 14, duration: 5s}, {duration: 20m, nodes: [node-1]}]}, {tasks: 15, duration: 10s}]}`,
		overrides:  []string{"faults=[{at: 1m, crash: node-1}]"},
		conditions: []string{"apps.job.tasks_done == 30", "apps.job.attempts == 1"},
	}.collectEvents(t)
	isReleaseAfterNodeExpiry := func(event messages.Event) bool {
		return event.Cause == messages.Cause_RELEASED && event.Time > 10*messages.Minute
	}
	if !slices.ContainsFunc(events[messages.EventFree], isReleaseAfterNodeExpiry) {
		t.Error("no reduce container was released after the node expired")
	}
}

func TestSLSActsOnlyOnHeartbeats(t *testing.T) {
	testScenario{
		apps:       "  - {name: job, queue: root.a, kind: sls, stages: [{duration: 5s}, {duration: 5s}]}",
		conditions: []string{"round(apps.job.finish_s) == 19"},
	}.assertConditions(t)
}

func TestDAGStagesOverlap(t *testing.T) {
	testScenario{
		apps:       "  - {name: job, queue: root.a, kind: dag, stages: [{duration: 1m}, {duration: 1m, delay: 30s}]}",
		conditions: []string{"apps.job.finish_s > 90 && apps.job.finish_s < 96"},
	}.assertConditions(t)
}

func TestTezReusesContainersWithinIdleTimeout(t *testing.T) {
	const app = `  - {name: job, queue: root.a, kind: tez, stages: [
      {tasks: 8, duration: 10s}, {tasks: 8, duration: 10s, delay: 30s}]}`
	testScenario{apps: app, conditions: []string{"apps.job.granted == 1 + 16"}}.assertConditions(t)
	testScenario{
		apps:       app,
		overrides:  []string{"apps.job.hold=1m"},
		conditions: []string{"apps.job.granted == 1 + 8"},
	}.assertConditions(t)
}

func TestSparkRequestsExecutorsExponentially(t *testing.T) {
	events := testScenario{
		apps: "  - {name: job, queue: root.a, kind: spark, executors: {memory: 2GiB}, slots: 2,\n" +
			"     stages: [{tasks: 14, duration: 1m}]}",
	}.collectEvents(t)
	allocations := events[messages.EventGrant]
	startTime := events[messages.EventStart][0].Time
	countsBySecond := map[messages.Time]int{}
	for _, event := range allocations {
		countsBySecond[(event.Time-startTime)/messages.Second]++
	}
	if len(allocations) != 7 || allocations[0].MemoryMB != 2048 {
		t.Errorf("%d executors of %d MB, expected 7 of 2048 MB", len(allocations), allocations[0].MemoryMB)
	}
	if countsBySecond[0] != 1 || countsBySecond[1] > 3 {
		t.Errorf("allocations by second are %v, expected 1 in second 0 and at most 3 in second 1", countsBySecond)
	}
}

func TestSparkKeepsExecutorsUntilShuffleOutputIsRead(t *testing.T) {
	events := testScenario{
		apps: `  - {name: job, queue: root.a, kind: spark, stages: [
      {tasks: 8, duration: 20s}, {duration: 5m}, {duration: 5m}]}`,
	}.collectEvents(t)
	expected := events[messages.EventDone][8].Time
	actual := events[messages.EventExit][0].Time
	if actual < expected || actual > expected+4*messages.Second {
		t.Errorf("first executor exited at %d ms, expected within 4 s after the second stage finished at %d ms",
			actual, expected)
	}
}

func TestGangLargerThanClusterTimesOutOrStalls(t *testing.T) {
	const app = "  - {name: job, queue: root.a, kind: gang, timeout: 5s, stages: [{tasks: 20}]}"
	testScenario{
		apps:       app,
		conditions: []string{`apps.job.diagnosis contains "timed out 30 times"`, "apps.job.work_lost_gbs == 0"},
	}.assertConditions(t)
	testScenario{
		apps:       app,
		overrides:  []string{"apps.job.timeout=0s"},
		conditions: []string{`outcome == "stalled"`, "end_s < 300"},
	}.assertConditions(t)
}

// The request for the second checkpoint reaches only node-2, and then node-1 crashes.
func TestStreamDiscardsIncompleteCheckpoint(t *testing.T) {
	const taskCount = 4
	events := testScenario{
		apps: `  - {name: job, queue: root.a, kind: stream, checkpoint: {every: 1m}, stages: [
      {tasks: 2, duration: 5m, nodes: [node-1], strict: true},
      {tasks: 2, duration: 5m, nodes: [node-2], strict: true}]}
faults:
  - {at: 2m, for: 30s, drop: 100%, messages: [checkpoint], to: [node-1]}
  - {at: 145s, for: 1s, crash: node-1}`,
		conditions: []string{"apps.job.tasks_done == 4", "apps.job.attempts == 1"},
	}.collectEvents(t)
	restarts := events[messages.EventResume][taskCount:]
	discardCount := len(events[messages.EventDiscard])
	if len(restarts) != taskCount || discardCount != 2 {
		t.Fatalf("%d task restarts and %d discarded checkpoints, expected 4 and 2", len(restarts), discardCount)
	}
	for _, event := range restarts {
		if event.Progress < messages.Minute || event.Progress > 62*messages.Second {
			t.Errorf("task %d of stage %d resumed from %d ms, expected the first checkpoint at 60 to 62 s",
				event.Task, event.Stage, event.Progress)
		}
	}
}
