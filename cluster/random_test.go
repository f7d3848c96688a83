package cluster_test

import (
	"math"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

func TestNodesCrashIndependentlyAtTheirMTBF(t *testing.T) {
	listCrashes := func(overrides ...string) []messages.Event {
		_, events := simulateModel(t, "random", overrides...)
		return selectEvents(events, messages.EventFault)
	}
	crashes := listCrashes()
	countsByText := map[string]float64{}
	for _, crash := range crashes {
		countsByText[crash.Text]++
	}
	const expectedCount = 7200.0 / (55 + 5)
	for _, text := range []string{"crash task-1", "crash task-2"} {
		if actual := countsByText[text]; math.Abs(actual-expectedCount) > 3*math.Sqrt(expectedCount) {
			t.Errorf("%s: expected about %g events, actual %g", text, expectedCount, actual)
		}
	}
	if len(countsByText) != 2 || crashes[0].Time == crashes[1].Time {
		t.Errorf("expected independent crashes of the two task nodes, actual %v", countsByText)
	}
	for i, crash := range listCrashes("apps.job.count=3")[:100] {
		if crash.Time != crashes[i].Time {
			t.Fatalf("crash %d with another workload: expected %d ms, actual %d ms", i, crashes[i].Time, crash.Time)
		}
	}
}

func TestRunWaitsForTheEndOfARandomOutage(t *testing.T) {
	simulateModel(t, "random", "apps.job=null", "apps.clock.stages.0.duration=2m", "faults.0.crash=nodes",
		"faults.0.for=30m", "faults.0.mtbf=2m", "yarn.resourcemanager.am.max-attempts=100", "nodes.task=null",
		"apps.clock.stages.0.nodes=core", "apps.clock.stages.0.tasks=20", "apps.clock.checkpoint.every=20s",
		formatExpectation(`outcome == "completed" && end_s > 1800`))
}
