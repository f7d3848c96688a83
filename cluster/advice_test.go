package cluster_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// generateTuningProblem returns a scenario, and options whose ranges include settings that reject or stall apps.
func generateTuningProblem(random *rand.Rand) (string, cluster.TuneOptions) {
	chooseOne := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	text := "queues: {root.a: {capacity: 50}, root.b: {capacity: 50}}\n"
	varyFlag := chooseOne("queues.root.a.maximum-applications=0..8", "queues.root.b.state=RUNNING,STOPPED",
		"queues.root.a.capacity=0..60", "queues.root.a.max-parallel-apps=0..3", "until=10s..10m")
	if random.IntN(2) == 0 {
		text = "hadoop: {set: {yarn.resourcemanager.scheduler.class: FairScheduler}}\n" +
			"queues: {root.a: {}, root.b: {}}\n"
		varyFlag = chooseOne("queues.root.a.maxAMShare=0.001..0.3", "queues.root.b.maxRunningApps=0..3",
			"apps.0.count=1..6")
	}
	text += fmt.Sprintf("seed: %d\nnodes: [{count: %d, memory: 8GiB}]\napps:\n", random.IntN(1000), 2+random.IntN(3))
	for _, queue := range []string{"a", "b"} {
		text += fmt.Sprintf("  - {name: %s, queue: root.%[1]s, count: %d, every: 5s, "+
			"stages: [{tasks: %d, duration: 10s..1m}]}\n",
			queue, 2+random.IntN(5), 1+random.IntN(12))
	}
	objective := chooseOne(cluster.DefaultObjective, "totals.job_s.mean", "totals.wait_s.max",
		"totals.allocated_gbs", "end_s")
	return text, cluster.TuneOptions{
		VaryFlags: []string{varyFlag}, Objective: objective, TrialCount: 6, SeedCount: 1, ValidationSeedCount: 2,
	}
}

func TestTuneNeverReturnsSettingThatFinishesFewerApps(t *testing.T) {
	disqualifiedCount := 0
	for problemSeed := range uint64(testutil.SelectSize(20, 300)) {
		text, options := generateTuningProblem(rand.New(rand.NewPCG(problemSeed, 0)))
		tuning := testutil.Must(cluster.Tune(t.Context(), clustertest.LoadText(t, text), options))
		var overrides []string
		for key, value := range tuning.BestSettings {
			overrides = append(overrides, key+"="+value)
		}
		searchSeed := tuning.Comparison.Seeds[0] - 1
		for _, seeds := range [][]uint64{{searchSeed}, tuning.Comparison.Seeds} {
			expected := countFinishedApps(t, text, nil, seeds)
			if actual := countFinishedApps(t, text, overrides, seeds); actual < expected {
				t.Errorf("%v finishes %d apps on seeds %v, expected at least %d:\n%s",
					overrides, actual, seeds, expected, text)
			}
		}
		for _, trial := range tuning.Trials {
			if trial.Disqualification != "" && trial.Objective < tuning.BestTrial.Objective {
				disqualifiedCount++
			}
		}
	}
	if disqualifiedCount == 0 {
		t.Error("no trial had a better objective by doing less, so the property was not tested")
	}
}

func countFinishedApps(t *testing.T, text string, overrides []string, seeds []uint64) (count int) {
	for _, seed := range seeds {
		scenario := clustertest.LoadText(t, text, append([]string{fmt.Sprint("seed=", seed)}, overrides...)...)
		count += clustertest.Simulate(t, scenario, cluster.SimOptions{}).Totals.AppsFinished
	}
	return count
}

func TestTuneCountsCheckpointOverheadAsWaste(t *testing.T) {
	text := `
queues: {root.q: {capacity: 100}}
nodes: [{name: am, memory: 1GiB}, {name: w, count: 4, memory: 4GiB, at: 5s}]
apps: [{name: job, stages: [{tasks: 4, memory: 4GiB, duration: 4h}], checkpoint: {save: 30s, restore: 10s, every: 2m}}]
faults:
`
	for i := range 12 {
		text += fmt.Sprintf("  - {at: %ds, for: 5s, crash: w-%d}\n", 700+1130*i, 1+i%4)
	}
	tuning := testutil.Must(cluster.Tune(t.Context(), clustertest.LoadText(t, text), cluster.TuneOptions{
		VaryFlags:  []string{"apps.job.checkpoint.every=1m..30m"},
		Objective:  "totals.work_lost_gbs + totals.checkpoint_overhead_gbs",
		TrialCount: 8, SeedCount: 1, ValidationSeedCount: 3,
	}))
	queue := tuning.Comparison.Variants[1].Queues["root.q"]
	if queue.Metrics["work_lost_gbs"].Change.Mean <= 0 || queue.Verdict != results.VerdictGains {
		t.Errorf("verdict %s with %v; expected a gain despite more lost work", queue.Verdict, tuning.BestSettings)
	}
}

// panickingBehavior panics when it is allocated a container.
type panickingBehavior struct {
	am.Batch
	counts map[string]int
}

func (b panickingBehavior) Granted(*am.Container) { b.counts["granted"]++ }

func TestChaosFailureLocatesPanicAndNamesCustomKind(t *testing.T) {
	const text = "queues: {root.a: {capacity: 100}}\nnodes: [{count: 2}]\napps: [{kind: worker}]\n"
	kinds := map[string]am.Kind{"worker": func(job *am.Job) am.Behavior {
		return panickingBehavior{Batch: am.Batch{Job: job}}
	}}
	findFailure := func(text []byte) cluster.ChaosFailure {
		path := writeScenarioFile(t, text)
		_, err := cluster.Load(cluster.Request{Path: path})
		if err == nil || !strings.Contains(err.Error(), "cmd.Main") {
			t.Errorf("error %v without the kind, expected one that names cmd.Main", err)
		}
		scenario := testutil.Must(cluster.Load(cluster.Request{Path: path, Kinds: kinds}))
		return testutil.Must(cluster.Chaos(t.Context(), scenario, cluster.ChaosOptions{Runs: 1})).Failures[0]
	}
	failure := findFailure([]byte(text))
	const location = "nil map, in cluster_test.panickingBehavior.Granted (advice_test.go:"
	for _, expected := range []string{location, "kind worker", "# at am."} {
		if !strings.Contains(string(failure.YAML), expected) {
			t.Errorf("expected %q in the saved failure:\n%s", expected, failure.YAML)
		}
	}
	if repeated := findFailure(failure.YAML); repeated.Text != failure.Text {
		t.Errorf("the saved scenario fails with %q, expected %q", repeated.Text, failure.Text)
	}
}

func writeScenarioFile(t *testing.T, text []byte) string {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, text, 0o666); err != nil {
		t.Fatal(err)
	}
	return path
}
