package am_test

import (
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

// preemptingApp causes the preemption of three containers of root.a after five minutes.
const preemptingApp = "\n  - {name: other, queue: root.b, at: 5m, stages: [{tasks: 2, duration: 10s}]}"

// The ResourceManager marks the newest containers, but the three oldest have just started their second task.
func TestNegotiationReleasesContainersWithLeastUnsavedWork(t *testing.T) {
	const apps = `  - {name: job, queue: root.a, kind: tez, on_preempt: release, stages: [{groups: [
      {tasks: 3, duration: 290s}, {tasks: 15, duration: 10m}]}]}` + preemptingApp
	testScenario{apps: apps, conditions: []string{"apps.job.work_lost_gbs > 800"}}.assertConditions(t)
	testScenario{
		apps:       apps,
		overrides:  []string{"apps.job.negotiate=true"},
		conditions: []string{"apps.job.work_lost_gbs < 60", "apps.job.killed == 0", "apps.other.finish_s < 330"},
	}.assertConditions(t)
}

func TestPreemptedApplicationMasterRecoversProgress(t *testing.T) {
	testScenario{
		apps: `  - {name: job, queue: root.a, am: {memory: 4GiB}, on_preempt: checkpoint, stages: [
      {tasks: 3, duration: 1m}, {tasks: 4, duration: 10m}]}
  - {name: other, queue: root.b, at: 5m, stages: [{tasks: 15, duration: 1m}]}`,
		overrides: []string{"queues.root.a.capacity=1", "queues.root.a.maximum-am-resource-percent=0.01"},
		conditions: []string{
			"apps.job.attempts >= 2", "apps.job.failed_attempts == 0",
			"apps.job.tasks_done == 7", "apps.job.work_lost_gbs < 60",
		},
	}.assertConditions(t)
}

func TestPeriodicCheckpointsBoundLostWork(t *testing.T) {
	const app = "  - {name: job, queue: root.a, checkpoint: {every: 40s}, stages: [{tasks: 15, duration: 10m}]}"
	testScenario{
		apps:       app + preemptingApp,
		conditions: []string{"apps.job.killed == 3", "apps.job.work_lost_gbs > 0 && apps.job.work_lost_gbs <= 3 * 40"},
	}.assertConditions(t)
}

func TestAdaptiveKeepsTaskThatFinishesWithinGracePeriod(t *testing.T) {
	const app = "  - {name: job, queue: root.a, on_preempt: adaptive, stages: [{tasks: 15, duration: 305s}]}"
	testScenario{
		apps:       app + preemptingApp,
		conditions: []string{"apps.job.warned > 0", "apps.job.work_lost_gbs + apps.job.checkpoint_overhead_gbs == 0"},
	}.assertConditions(t)
}

// With -v, the test prints the documentation's table of wasted work by save time.
func TestAdaptiveIsNearBestFixedResponse(t *testing.T) {
	const tolerance = 1.1
	for _, saveSeconds := range []int{1, 2, 5, 10, 12, 14, 15, 16, 20, 30} {
		row := fmt.Sprintf("| %d s |", saveSeconds)
		for _, submitTime := range []string{"6s", "5m"} {
			wastedGBS := map[string]float64{}
			for _, response := range []string{"ignore", "checkpoint", "adaptive"} {
				app := simulateExample(t, "checkpoint.yaml",
					"apps.report.at="+submitTime,
					"apps.training.on_preempt="+response,
					fmt.Sprintf("apps.training.checkpoint={save: %ds, restore: %ds}", saveSeconds, saveSeconds),
				).Apps["training"]
				wastedGBS[response] = app.WorkLostGBS + app.CheckpointOverheadGBS
				row += fmt.Sprintf(" %.0f |", wastedGBS[response])
			}
			if wastedGBS["adaptive"] > tolerance*min(wastedGBS["ignore"], wastedGBS["checkpoint"]) {
				t.Errorf("save time %d s, preemption at %s: wasted GiB·s are %v, expected adaptive near the minimum",
					saveSeconds, submitTime, wastedGBS)
			}
		}
		t.Log(row)
	}
}

func TestSingleAndAdaptiveSavesMeetGracePeriodOnSharedStorage(t *testing.T) {
	const path = "applications/shared-storage.yaml"
	single := simulateExample(t, path, "apps.report.stages.0.tasks=1").Totals
	if single.Killed != 0 || single.Checkpoints != 2 {
		t.Errorf("one save at a time: expected 0 kills and 2 checkpoints, actual %+v", single.Metrics)
	}
	adaptive := simulateExample(t, path, "apps.training.on_preempt=adaptive").Totals
	if adaptive.Checkpoints < 5 || adaptive.Checkpoints != adaptive.Released {
		t.Errorf("adaptive: expected at least 5 checkpoints, one for each release, actual %+v", adaptive.Metrics)
	}
}

func TestCheckpointTransfersShareStorageBandwidth(t *testing.T) {
	events := testScenario{
		apps: `  - {name: job, queue: root.a, checkpoint: {every: 1m, save: 0s, size: 1GiB},
      stages: [{tasks: 8, duration: 90s}]}`,
		overrides: []string{"storage.bandwidth=512MiB/s", "network.duplicate=50%"},
	}.collectEvents(t)
	checkpoints := events[messages.EventCheckpoint]
	elapsed := checkpoints[len(checkpoints)-1].Time - events[messages.EventSave][0].Time
	if len(checkpoints) != 8 || elapsed < 16*messages.Second || elapsed > 16_100*messages.Millisecond {
		t.Errorf("%d checkpoints of 1 GiB took %d ms at 512 MiB/s, expected 8 in 16 s", len(checkpoints), elapsed)
	}
}
