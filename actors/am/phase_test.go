package am_test

import (
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

// findLastDoneTimes returns the time at which the last task of each stage finished.
func findLastDoneTimes(events map[messages.EventKind][]messages.Event) map[uint32]messages.Time {
	times := map[uint32]messages.Time{}
	for _, event := range events[messages.EventDone] {
		times[event.Stage] = event.Time
	}
	return times
}

func assertInRange(t *testing.T, name string, actual, minimum, maximum messages.Duration) {
	t.Helper()
	if actual < minimum || actual > maximum {
		t.Errorf("%s: expected %d to %d ms, actual %d ms", name, minimum, maximum, actual)
	}
}

func TestStageStartsAfterItsDependencies(t *testing.T) {
	const app = `  - {name: job, queue: root.a, stages: [
      {name: join, after: [scan, empty], duration: 1m},
      {name: scan, after: [], tasks: 2, duration: 2m},
      {name: lookup, after: [], duration: 3m},
      {name: empty, after: [lookup], tasks: 0}]}`
	for _, kind := range []string{"batch", "dag", "tez", "spark"} {
		times := findLastDoneTimes(testScenario{
			apps:       app,
			overrides:  []string{"apps.job.kind=" + kind},
			conditions: []string{"apps.job.tasks_done == 4"},
		}.collectEvents(t))
		assertInRange(t, kind+": scan to lookup", times[2]-times[1], 50*messages.Second, 70*messages.Second)
		assertInRange(t, kind+": lookup to join", times[0]-times[2], messages.Minute, 70*messages.Second)
	}
}

// The output of left and source is on node-2 and is lost while right runs. Only the branch of left runs again.
func TestSparkRecomputesThroughStageGraph(t *testing.T) {
	scenario := testScenario{
		apps: `  - {name: job, queue: root.a, kind: spark, stages: [
      {name: source, duration: 20s, nodes: [node-2], strict: true},
      {name: left, duration: 20s, nodes: [node-2], strict: true},
      {name: right, after: [], duration: 3m, nodes: [node-1], strict: true},
      {name: join, after: [left, right], duration: 20s}]}
faults: [{at: 2m, for: 1s, crash: node-2}]`,
		overrides:  []string{"nodes=[{name: node-1, memory: 8GiB}, {name: node-2, memory: 8GiB, at: 5s}]"},
		conditions: []string{`apps.job.state == "finished"`, "apps.job.attempts == 1"},
	}
	discarded := scenario.collectEvents(t)[messages.EventDiscard]
	if len(discarded) != 2 || discarded[0].Stage != 1 || discarded[1].Stage != 0 {
		t.Errorf("expected the results of stages 1 and 0 to be discarded, actual %+v", discarded)
	}
}

func TestShuffleServiceLetsIdleExecutorsEnd(t *testing.T) {
	events := testScenario{
		apps: `  - {name: job, queue: root.a, kind: spark, shuffle_service: true, stages: [
      {tasks: 4, duration: 20s}, {duration: 5m}, {duration: 1m}]}`,
	}.collectEvents(t)
	assertInRange(t, "first exit", events[messages.EventExit][0].Time, messages.Minute, 2*messages.Minute)
	if count := len(events[messages.EventDiscard]); count != 0 {
		t.Errorf("expected no discarded result, actual %d", count)
	}
}

func TestSparkExecutorCounts(t *testing.T) {
	const app = "  - {name: job, queue: root.a, kind: spark, stages: [{delay: 30s, duration: 5m}, {tasks: 6}]}"
	cases := []struct {
		executors                         string
		expectedInitial, expectedRetained int
		expectedPeak                      int
	}{
		{"{count: 3, memory: 2GiB}", 3, 3, 3},
		{"{min: 2, max: 4, memory: 2GiB}", 2, 2, 4},
		{"{initial: 5, memory: 2GiB}", 5, 1, 6},
	}
	for _, testCase := range cases {
		scenario := testScenario{apps: app, overrides: []string{"apps.job.executors=" + testCase.executors}}
		events := scenario.collectEvents(t)
		countExecutors := func(time messages.Time) (count int) {
			for kind, delta := range map[messages.EventKind]int{messages.EventLaunch: 1, messages.EventExit: -1} {
				for _, event := range events[kind] {
					if event.Time <= time {
						count += delta
					}
				}
			}
			return count
		}
		expected := [...]int{testCase.expectedInitial, testCase.expectedRetained, testCase.expectedPeak, 2048}
		actual := [...]int{
			countExecutors(25 * messages.Second), countExecutors(4 * messages.Minute),
			countExecutors(6 * messages.Minute), int(events[messages.EventLaunch][0].MemoryMB),
		}
		if actual != expected {
			t.Errorf("%s: expected counts and size %v, actual %v", testCase.executors, expected, actual)
		}
	}
}

func TestStartupAndShutdownAreSampledFromRanges(t *testing.T) {
	registrationTimes := map[messages.Time]bool{}
	for _, seed := range []string{"seed=1", "seed=2", "seed=3"} {
		events := testScenario{
			apps: `  - {name: job, queue: root.a, am: {startup: 20s..40s, shutdown: 1m..2m}, startup: 10s..30s,
      stages: [{tasks: 2, duration: 1m}]}`,
			overrides: []string{seed},
		}.collectEvents(t)
		registrationTime := events[messages.EventStart][0].Time
		registrationTimes[registrationTime/messages.Second] = true
		assertInRange(t, "registration", registrationTime, 20*messages.Second, 42*messages.Second)
		done := events[messages.EventDone]
		assertInRange(t, "first task", done[0].Time-registrationTime, 70*messages.Second, 95*messages.Second)
		assertInRange(t, "between tasks", done[1].Time-done[0].Time, 1, 22*messages.Second)
		shutdown := events[messages.EventAttemptEnd][0].Time - done[1].Time
		assertInRange(t, "shutdown", shutdown, messages.Minute, 122*messages.Second)
	}
	if len(registrationTimes) < 2 {
		t.Errorf("expected the registration time to depend on the seed, actual %v", registrationTimes)
	}
}
