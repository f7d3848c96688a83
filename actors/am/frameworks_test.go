package am_test

import (
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

func TestFailResponseDoesNotRetryPreemptedTasks(t *testing.T) {
	const apps = `  - {name: job, queue: root.a, on_preempt: fail, stages: [{tasks: 15, duration: 5m}]}
  - {name: other, queue: root.b, at: 1m, stages: [{tasks: 3}]}`
	testScenario{apps: apps, conditions: []string{
		`apps.job.state == "failed"`,
		`apps.job.diagnosis contains "preemption killed"`,
		"apps.job.killed > 0 && apps.job.tasks_done == 15 - apps.job.killed",
		"apps.job.finish_s > 300",
	}}.assertConditions(t)
}

// Each crash loses the map output on node-2 while the second stage still has pending tasks.
func TestSparkFailsAfterFourStageAttempts(t *testing.T) {
	const app = `  - {name: job, queue: root.a, kind: spark, max_containers: 2, hold: 5s, stages: [
      {duration: 10s, nodes: [node-2], strict: true}, {tasks: 200, duration: 10s}]}`
	const (
		nodes        = "nodes=[{name: node-1, memory: 8GiB}, {name: node-2, memory: 8GiB, at: 5s}]"
		threeCrashes = "faults=[{at: 2m, for: 1s, crash: node-2}, {at: 4m, for: 1s, crash: node-2}, " +
			"{at: 6m, for: 1s, crash: node-2}"
	)
	testScenario{
		apps:       app,
		overrides:  []string{nodes, threeCrashes + "]"},
		conditions: []string{`apps.job.state == "finished"`},
	}.assertConditions(t)
	testScenario{
		apps:       app,
		overrides:  []string{nodes, threeCrashes + ", {at: 8m, for: 1s, crash: node-2}]"},
		conditions: []string{`apps.job.diagnosis contains "stage 1 lost its shuffle input in 4 consecutive attempts"`},
	}.assertConditions(t)
}

// The executor is allocated when its node joins, and the driver launches it after its next allocate request.
func TestSparkBacksOffWhileExecutorsAreOutstanding(t *testing.T) {
	measureLaunchDelay := func(joinTime string) messages.Duration {
		events := testScenario{
			apps: "  - {name: job, queue: root.a, kind: spark, am: {startup: 0s}}",
			overrides: []string{
				"hadoop.release=3.5",
				"nodes=[{memory: 2GiB}, {memory: 8GiB, at: " + joinTime + "}]",
				"apps.job.executors={count: 1, memory: 2GiB}",
			},
		}.collectEvents(t)
		return events[messages.EventLaunch][0].Time - events[messages.EventGrant][0].Time
	}
	// The requests are at 0, 0.2, 0.6, 1.4, 3, 6 and 9 s.
	assertInRange(t, "at 0.1 s", measureLaunchDelay("100ms"), 50, 150)
	assertInRange(t, "at 0.7 s", measureLaunchDelay("700ms"), 650, 750)
	assertInRange(t, "at 6.5 s", measureLaunchDelay("6500ms"), 2450, 2550)
}

func TestMapReduceLimitsRunningTasks(t *testing.T) {
	events := testScenario{
		apps: "  - {name: job, queue: root.a, kind: mapreduce, stages: [{tasks: 6}, {tasks: 3}]}",
		overrides: []string{
			"mapreduce.job.running.map.limit=2", "mapreduce.job.running.reduce.limit=1",
		},
	}.collectEvents(t)
	times := findLastDoneTimes(events)
	assertInRange(t, "three waves of maps", times[0], 3*messages.Minute, 210*messages.Second)
	assertInRange(t, "three waves of reduces", times[1]-times[0], 3*messages.Minute, 210*messages.Second)
}

func TestAttemptLimitFollowsFrameworkAndCluster(t *testing.T) {
	const (
		clusterKey = "yarn.resourcemanager.am.max-attempts"
		globalKey  = "yarn.resourcemanager.am.global.max-attempts"
		app        = `  - {name: job, queue: root.a, stages: [{duration: 5m}]}
faults: [{at: 1m, crash: job}, {at: 2m, crash: job}]`
	)
	cases := []struct {
		overrides        []string
		expectedState    string
		expectedAttempts int
	}{
		{[]string{clusterKey + "=3"}, "finished", 3},
		{[]string{clusterKey + "=3", "apps.job.kind=mapreduce"}, "failed", 2},
		{[]string{globalKey + "=1", "apps.job.kind=mapreduce"}, "failed", 1},
		{[]string{"apps.job.am.max_attempts=3"}, "failed", 2},
		{[]string{globalKey + "=5", "apps.job.am.max_attempts=3"}, "finished", 3},
		{[]string{"apps.job.kind=stream"}, "finished", 3},
		{[]string{"apps.job.kind=stream", "faults.1.at=65s"}, "failed", 2},
	}
	for _, testCase := range cases {
		condition := fmt.Sprintf("apps.job.state == %q && apps.job.attempts == %d",
			testCase.expectedState, testCase.expectedAttempts)
		testScenario{apps: app, overrides: testCase.overrides, conditions: []string{condition}}.assertConditions(t)
	}
}
