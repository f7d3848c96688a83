package scenario

import (
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestInvalidStageGraphsAndExecutorsAreRejected(t *testing.T) {
	expectedErrors := map[string]string{
		"    stages:\n    - {name: scan}\n    - {after: [scam]}":    "s.yaml:11: after: the app has no stage",
		"    stages:\n    - {name: a, after: [b]}\n    - {name: b}": "s.yaml:10: the stages form a cycle",
		"    stages: [{name: a, after: [a]}]":                       "s.yaml:9: the stages form a cycle: a after a",
		"    kind: mapreduce\n    stages: [{after: []}]":            "s.yaml:10: kind mapreduce defines the order",
		"    executors: {count: 2}":                                 "s.yaml:9: executors requires kind spark",
		"    shuffle_service: true":                                 "s.yaml:9: shuffle_service requires kind spark",
		"    kind: spark\n    executors: {count: 2, min: 1}":        "s.yaml:10: executors.count selects static",
		"    kind: spark\n    executors: {min: 3, max: 2}":          "s.yaml:10: executors.min (3)",
		"    kind: spark\n    executors: {memory: 99GiB}":           "s.yaml:10: an executor of job",
		"    am: {startup: 6s..3s}":                                 "s.yaml:9: startup: 6s..3s must be a duration",
	}
	for text, expected := range expectedErrors {
		_, err := loadText(minimalScenario + text)
		assertInputError(t, text, err, expected)
	}
}

func TestStageGraphSurvivesEncoding(t *testing.T) {
	scenario := testutil.Must(loadText(minimalScenario + `    kind: spark
    am: {startup: 0s..2s}
    executors: {count: 2, memory: 3GiB}
    stages: [{name: a}, {name: b, after: []}, {after: [a, b]}, {}]`))
	var actual [][]int
	for _, phase := range scenario.Plan.Apps[0].ListPhases() {
		actual = append(actual, phase.Dependencies)
	}
	assertEqual(t, "dependencies", actual, [][]int{nil, nil, {0, 1}, {2}})
	assertStandaloneRoundTrip(t, scenario)
}

func TestFrameworkDefaultSizesAreAllocatable(t *testing.T) {
	const app = "    kind: spark\n    stages: [{memory: 4GiB}]"
	expectedSizesMB := map[string][2]int64{ // The AM and the executor.
		"seed=1": {1408, 4096 + 409},
		"yarn.scheduler.maximum-allocation-mb=4096": {1408, 4096},
		"queues.root.a.maximum-allocation-mb=4096":  {1408, 4096},
		"nodes.0.memory=4200MiB":                    {1408, 4096},
		"yarnlab.defaults=0.1":                      {1024, 4096},
	}
	for override, expected := range expectedSizesMB {
		spec := testutil.Must(loadText(minimalScenario+app, override)).Plan.Apps[0]
		assertEqual(t, override, [2]int64{spec.AMResource.MemoryMB, spec.ComputeExecutorSize().MemoryMB}, expected)
	}
	small := testutil.Must(loadText(minimalScenario+"    kind: mapreduce", "yarn.scheduler.maximum-allocation-mb=1024"))
	assertEqual(t, "MapReduce AM", small.Plan.Apps[0].AMResource.MemoryMB, 1024)
}

func TestSlowStartAboveOneIsRejected(t *testing.T) {
	const override = "mapreduce.job.reduce.slowstart.completedmaps=1.5"
	_, err := loadText(minimalScenario, override)
	assertInputError(t, override, err, "must be a fraction in [0, 1], got 1.5")
}

func TestTraceKeepsItsStageGraph(t *testing.T) {
	files := source.NewInMemoryFileSet(map[string]string{
		"s.yaml": "queues: {root.a: {capacity: 100}}\nnodes: [{count: 1}]\ntraces: [{file: t, machine_memory: 100GiB}]",
		"t":      "R2_1,1,j_1,1,Terminated,5,9,100,2\nM1,3,j_1,1,Terminated,1,5,100,1\n",
	})
	loaded := testutil.Must(LoadFromFiles(files, Request{Path: "s.yaml"}))
	stage := loaded.Plan.Apps[0].Stages[0]
	assertEqual(t, "dependencies", stage.After, []int{1})
	assertEqual(t, "memory", stage.Size.MemoryMB, 2048)
	assertStandaloneRoundTrip(t, loaded)
	_, err := loaded.WithOverrides("traces.0.kind=gang")
	assertInputError(t, "kind gang", err, "t:1: kind gang defines the order of its stages")
}
