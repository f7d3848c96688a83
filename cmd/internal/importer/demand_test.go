package importer

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func writeFile(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// formatStages returns the task count and the size of each stage of spec, and its delay if that is at least 2 s.
func formatStages(spec *am.Spec) string {
	var stages []string
	for _, stage := range spec.Stages {
		text := fmt.Sprintf("%dx%d", stage.TaskCount(), stage.Size.MemoryMB)
		if stage.Delay >= 2000 {
			text += fmt.Sprintf("+%ds", stage.Delay/1000)
		}
		stages = append(stages, text)
	}
	return fmt.Sprint(stages)
}

// simulateJobSeconds returns the job time of the first application of imported, with overrides.
func simulateJobSeconds(t *testing.T, imported *scenario.Scenario, overrides ...string) float64 {
	t.Helper()
	app := simulateScenario(t, testutil.Must(imported.WithOverrides(overrides...))).Apps[imported.Plan.Apps[0].Name]
	return *app.FinishS - app.SubmitS
}

func assertNear(t *testing.T, name string, actual, expected, relativeTolerance float64) {
	t.Helper()
	if !(math.Abs(actual/expected-1) <= relativeTolerance) {
		t.Errorf("%s: expected %g within %g%%, actual %g", name, expected, 100*relativeTolerance, actual)
	}
}

func TestContainersAreGroupedByWhenTheyWereRequested(t *testing.T) {
	// newTask returns a container of 4 GiB. Only one fits a node beside the ApplicationMaster.
	newTask := func(allocateTime, endTime float64) syntheticTask {
		return syntheticTask{allocateTime: allocateTime, endTime: endTime, memoryMB: 4096}
	}
	lastPending := newTask(2, 60)
	lastPending.isLastPending = true
	preempted := lastPending
	preempted.isPreempted = true
	lastOfTwo := newTask(2, 50)
	lastOfTwo.isLastPending = true
	smaller := newTask(61, 120)
	smaller.memoryMB = 2048
	for name, testCase := range map[string]struct {
		nodeCount int
		tasks     []syntheticTask
		expected  string
	}{
		"one at a time":    {1, []syntheticTask{newTask(2, 60), newTask(60, 120), newTask(120, 180)}, "[3x4096]"},
		"nothing pending":  {1, []syntheticTask{lastPending, newTask(61, 120)}, "[1x4096 1x4096]"},
		"another size":     {1, []syntheticTask{newTask(2, 60), smaller}, "[1x4096 1x2048]"},
		"idle in between":  {9, []syntheticTask{newTask(2, 60), newTask(161, 180)}, "[1x4096 1x4096+100s]"},
		"late beside long": {9, []syntheticTask{newTask(2, 180), newTask(103, 180)}, "[1x4096 1x4096+100s]"},
		"preempted":        {2, []syntheticTask{lastOfTwo, preempted, newTask(61, 120)}, "[2x4096]"},
	} {
		path := writeSyntheticLog(t, testCase.nodeCount, syntheticApp{finishTime: 180, tasks: testCase.tasks})
		imported := importAndLoad(t, Options{Sources: []string{path}})
		if actual := formatStages(imported.Plan.Apps[0]); actual != testCase.expected {
			t.Errorf("%s: expected %s, actual %s", name, testCase.expected, actual)
		}
	}
}

func TestWaitForFullClusterIsNotImported(t *testing.T) {
	delayed := syntheticTask{allocateTime: 100, endTime: 110, memoryMB: 2048}
	path := writeSyntheticLog(t, 1,
		syntheticApp{finishTime: 100, tasks: []syntheticTask{{allocateTime: 2, endTime: 100, memoryMB: 6144}}},
		syntheticApp{submitTime: 5, finishTime: 110, tasks: []syntheticTask{delayed}},
	)
	if actual := formatStages(importAndLoad(t, Options{Sources: []string{path}}).Plan.Apps[1]); actual != "[1x2048]" {
		t.Errorf("expected a stage without delay, actual %s", actual)
	}
}

// writeTotals returns the sources of a cluster of nodeCount nodes of 8 GiB, and of an application that had an
// ApplicationMaster of 1 GiB and 7 containers of 2 GiB for 600 s.
func writeTotals(t *testing.T, nodeCount int, fields string) []string {
	t.Helper()
	apps := fmt.Sprintf(`{"apps": {"app": {"id": "a", "queue": "default", "startedTime": %d, "finishedTime": %d, `+
		`"memorySeconds": %d, "vcoreSeconds": 4800 %s}}}`, baseTimestamp, convertSeconds(600), 15*1024*600, fields)
	return []string{writeFile(t, "apps.json", apps), writeSyntheticLog(t, nodeCount)}
}

func TestOnlyConstrainedTotalsSpeedUpWithResources(t *testing.T) {
	for _, fields := range []string{``, `, "applicationType": "SPARK"`} {
		constrained := importAndLoad(t, Options{Sources: writeTotals(t, 2, fields)})
		assertNear(t, "replay"+fields, simulateJobSeconds(t, constrained), 600, 0.1)
		assertNear(t, "four times the nodes"+fields, simulateJobSeconds(t, constrained, "nodes.0.count=8"), 160, 0.25)
		unconstrained := importAndLoad(t, Options{Sources: writeTotals(t, 20, fields)})
		assertNear(t, "idle cluster"+fields, simulateJobSeconds(t, unconstrained, "nodes.0.count=80"), 600, 0.05)
		if limit := constrained.Plan.Apps[0].MaxContainers + unconstrained.Plan.Apps[0].MaxContainers; limit != 0 {
			t.Errorf("expected no max_containers, actual %d", limit)
		}
	}
}

func measureTaskGBS(t *testing.T, options Options) float64 {
	t.Helper()
	return simulateScenario(t, importAndLoad(t, options)).Totals.WorkDoneGBS
}

func TestPreemptedTotalsAreNotWork(t *testing.T) {
	sources := writeTotals(t, 20, fmt.Sprintf(`, "preemptedMemorySeconds": %d`, 4*1024*600))
	assertNear(t, "work", measureTaskGBS(t, Options{Sources: sources}), 10*600, 0.03)
}

func TestAppThatRunsAtFromKeepsRemainingWork(t *testing.T) {
	from := time.UnixMilli(convertSeconds(400))
	tasks := []syntheticTask{
		{allocateTime: 2, endTime: 300, memoryMB: 1024}, {allocateTime: 2, endTime: 600, memoryMB: 1024},
	}
	for expectedGBS, sources := range map[float64][]string{
		14 * 200: writeTotals(t, 20, ""),
		200:      {writeSyntheticLog(t, 2, syntheticApp{finishTime: 600, tasks: tasks}, syntheticApp{finishTime: 9})},
	} {
		options := Options{Sources: sources, From: from}
		assertNear(t, "work", measureTaskGBS(t, options), expectedGBS, 0.03)
		imported := importAndLoad(t, options)
		assertNear(t, "job time", simulateJobSeconds(t, imported), 200, 0.05)
		assertNear(t, "observed", float64(imported.Plan.ObservedJobTimes[imported.Plan.Apps[0].Name]), 200_000, 0)
	}
}

func TestWaitBeforeUnreportedLaunchIsNotImported(t *testing.T) {
	path := writeFile(t, "rm.log", fmt.Sprintf("appId=application_1_1,name=a,queue=q,startTime=%d,finishTime=%d,"+
		"memorySeconds=122880,vcoreSeconds=120", baseTimestamp, convertSeconds(3600)))
	assertNear(t, "job time", simulateJobSeconds(t, importAndLoad(t, Options{Sources: []string{path}})), 60, 0.1)
}

func TestSparkDriverWaitForExecutorsIsNotImported(t *testing.T) {
	const format = `{"Event":"SparkListenerApplicationStart","App ID":"application_1_1","Timestamp":%d}
{"Event":"SparkListenerExecutorAdded","Timestamp":%d}
{"Event":"SparkListenerExecutorAdded","Timestamp":%[2]d}
{"Event":"SparkListenerTaskEnd","Task Info":{"Launch Time":%d,"Finish Time":%d}}`
	text := fmt.Sprintf(format, baseTimestamp, convertSeconds(30), convertSeconds(40), convertSeconds(50))
	spec := importAndLoad(t, Options{Sources: []string{writeFile(t, "events", text)}}).Plan.Apps[0]
	assertNear(t, "the driver's 10 s, and an executor's start", float64(spec.Stages[0].Delay), 14_000, 0.15)
}

func TestIdleSessionKeepsItsTime(t *testing.T) {
	imported := importAndLoad(t, Options{Sources: []string{findRegression("import-idle-session.log")}})
	result := simulateScenario(t, imported)
	assertNear(t, "job time", result.Totals.JobS.Mean, 8*3600, 0.001)
	assertNear(t, "usage", result.Totals.AllocatedGBS, 8*3600, 0.001)
}

func TestSparkStagesFollowParentsAndEarlierJobs(t *testing.T) {
	var text strings.Builder
	text.WriteString(`{"Event":"SparkListenerEnvironmentUpdate","Spark Properties":{"spark.executor.instances":"3",` +
		`"spark.hadoop.fs.s3a.secret.key":"hunter2"}}` + "\n")
	fmt.Fprintf(&text, `{"Event":"SparkListenerApplicationStart","App ID":"application_1_1","Timestamp":%d}`+"\n",
		baseTimestamp)
	for id, stage := range []struct {
		parents    string
		start, end float64
	}{{"[]", 10, 50}, {"[]", 10, 30}, {"[0,1]", 50, 70}, {"[9]", 100, 120}} {
		fmt.Fprintf(&text, `{"Event":"SparkListenerStageSubmitted","Stage Info":{"Stage ID":%d,"Parent IDs":%s,`+
			`"Submission Time":%d}}`+"\n"+`{"Event":"SparkListenerTaskEnd","Stage ID":%[1]d,`+
			`"Task End Reason":{"Reason":"Success"},"Task Info":{"Launch Time":%[3]d,"Finish Time":%d}}`+"\n",
			id, stage.parents, convertSeconds(stage.start), convertSeconds(stage.end))
	}
	fmt.Fprintf(&text, `{"Event":"SparkListenerApplicationEnd","Timestamp":%d}`, convertSeconds(200))
	imported := importAndLoad(t, Options{Sources: []string{writeFile(t, "events", text.String())}})
	spec := imported.Plan.Apps[0]
	var dependencies [][]int
	for _, phase := range spec.ListPhases() {
		dependencies = append(dependencies, phase.Dependencies)
	}
	if actual := fmt.Sprint(dependencies, spec.MinExecutors); actual != "[[] [] [0 1] [2]] 3" {
		t.Errorf("expected the dependencies [[] [] [0 1] [2]] and 3 executors, actual %s", actual)
	}
	assertNear(t, "job time", simulateJobSeconds(t, imported), 200, 0.05)
	if strings.Contains(string(testutil.Must(os.ReadFile(imported.Request.Path))), "hunter2") {
		t.Error("the scenario contains a secret of the Spark configuration")
	}
}
