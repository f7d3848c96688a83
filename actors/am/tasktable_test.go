package am_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
)

func TestMemoryDoesNotFollowDeclaredTaskCount(t *testing.T) {
	const maxAllocatedBytes = 20 << 20 // One byte per task would be 50 MB.
	for _, kind := range am.KindNames() {
		if kind == am.KindExternal {
			continue
		}
		// The locality of the second group starts tasks whose indexes are at the end of the stage.
		apps := fmt.Sprintf(`  - {name: x, queue: a, kind: %s, stages: [{groups: [
      {tasks: 49999990, duration: 5s}, {tasks: 10, duration: 5s, nodes: [/rack-1/other]}]}]}`, kind)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		result := testScenario{apps: apps, overrides: []string{"until=2m"}}.assertConditions(t)
		runtime.ReadMemStats(&after)
		if allocatedBytes := after.TotalAlloc - before.TotalAlloc; allocatedBytes > maxAllocatedBytes {
			t.Errorf("%s allocated %d bytes, expected at most %d", kind, allocatedBytes, maxAllocatedBytes)
		}
		if isCoscheduled := kind == "stream" || kind == "gang"; !isCoscheduled && result.Totals.TasksDone == 0 {
			t.Errorf("%s finished no task", kind)
		}
	}
}

func TestLargeStageSurvivesLossOfFinishedTasks(t *testing.T) {
	// The second attempt reads the finished tasks from the history, and Spark runs them again if their node is lost.
	for kind, fault := range map[string]string{
		"mapreduce": "{at: 2m, crash: x}",
		"sls":       "{at: 2m, crash: x}",
		"spark":     "{at: 2m, for: 5s, crash: node-2}",
	} {
		testScenario{
			apps: fmt.Sprintf(`  - {name: x, queue: a, kind: %s, stages: [
      {groups: [{tasks: 300, duration: 3s}, {tasks: 700, duration: 4s}]}, {tasks: 2}]}`, kind),
			overrides:  []string{"faults=" + fault},
			conditions: []string{`apps["x"].state == "finished"`, `totals.tasks_done == 1002`},
		}.assertConditions(t)
	}
}
