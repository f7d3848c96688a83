package importer

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// captureSeedCount is the number of seeds whose mean is a prediction.
const captureSeedCount = 5

// predictedCaptures lists, for each imported capture, the runs of its workload under other configurations.
var predictedCaptures = map[string][]string{
	"mixed.limited":       {"mixed.elastic", "mixed.preempt"},
	"pipeline.limited":    {"pipeline.elastic", "pipeline.preempt", "pipeline.fair", "pipeline.limited-5-nodes"},
	"short-tasks.elastic": {"short-tasks.heartbeat"},
}

func findCapture(elements ...string) string {
	return filepath.Join(append([]string{"testdata", "captures"}, elements...)...)
}

// importCapture imports the given parts of a capture, or all of it.
func importCapture(t *testing.T, name string, parts ...string) *scenario.Scenario {
	t.Helper()
	var sources []string
	for _, part := range parts {
		sources = append(sources, findCapture(name, part))
	}
	if sources == nil {
		sources = []string{findCapture(name)}
	}
	return importAndLoad(t, Options{Sources: sources})
}

// buildTargetRequest returns the request that runs imported under the configuration of the capture target.
func buildTargetRequest(imported *scenario.Scenario, target string) cluster.Request {
	request := cluster.Request{Path: imported.Request.Path}
	target, hasFiveNodes := strings.CutSuffix(strings.TrimSuffix(target, "-repeat"), "-5-nodes")
	if hasFiveNodes {
		request.Nodes = "5"
	}
	request.Conf = []string{findCapture(target, "conf")}
	return request
}

// realApp is a row of truth.csv.
type realApp struct {
	queue      string
	jobSeconds float64
}

// readTruth returns the applications of a capture, in order of submission.
func readTruth(t *testing.T, name string) (apps []realApp) {
	t.Helper()
	text := testutil.Must(os.ReadFile(findCapture(name, "truth.csv")))
	for _, row := range testutil.Must(csv.NewReader(strings.NewReader(string(text))).ReadAll()) {
		apps = append(apps, realApp{queue: row[1], jobSeconds: testutil.Must(strconv.ParseFloat(row[2], 64))})
	}
	return apps
}

// measurePredictionError returns the mean absolute relative error of the job times that imported predicts for target.
func measurePredictionError(t *testing.T, imported *scenario.Scenario, target string) float64 {
	t.Helper()
	predicted := make([]float64, len(imported.Plan.Apps))
	request := buildTargetRequest(imported, target)
	for seed := range uint64(captureSeedCount) {
		request.Seed = new(seed + 1)
		result := clustertest.Simulate(t, testutil.Must(cluster.Load(request)), cluster.SimOptions{})
		for i, spec := range imported.Plan.Apps {
			app := result.Apps[spec.Name]
			predicted[i] += (*app.FinishS - app.SubmitS) / captureSeedCount
		}
	}
	meanError := 0.0
	for i, app := range readTruth(t, target) {
		meanError += math.Abs(predicted[i]/app.jobSeconds-1) / float64(len(predicted))
	}
	t.Logf("%s: %.1f%%", target, 100*meanError)
	return meanError
}

func assertAtMost(t *testing.T, name string, actual, maximum float64) {
	t.Helper()
	if !(actual <= maximum) {
		t.Errorf("%s: expected at most %.3f, actual %.3f", name, maximum, actual)
	}
}

// The limits leave a margin for the variation between seeds. docs/importing.md has the values that -v prints.
func TestImportPredictsRealCluster(t *testing.T) {
	for _, testCase := range []struct {
		name                         string
		parts                        []string
		maxReplayError, maxMeanError float64
	}{
		{name: "all sources", maxReplayError: 0.10, maxMeanError: 0.13},
		{name: "log", parts: []string{"conf", "resourcemanager.log.gz"}, maxReplayError: 0.14, maxMeanError: 0.16},
		{name: "totals", parts: []string{"conf", "rest"}, maxReplayError: 0.16, maxMeanError: 0.19},
	} {
		t.Run(testCase.name, func(t *testing.T) {
			var replayErrors, predictionErrors []float64
			for _, source := range slices.Sorted(maps.Keys(predictedCaptures)) {
				imported := importCapture(t, source, testCase.parts...)
				replayErrors = append(replayErrors, measurePredictionError(t, imported, source))
				for _, target := range predictedCaptures[source] {
					predictionErrors = append(predictionErrors, measurePredictionError(t, imported, target))
				}
			}
			t.Logf("mean: replays %.1f%%, others %.1f%%",
				100*stat.Mean(replayErrors, nil), 100*stat.Mean(predictionErrors, nil))
			assertAtMost(t, "mean error of the replays", stat.Mean(replayErrors, nil), testCase.maxReplayError)
			assertAtMost(t, "mean error of the predictions", stat.Mean(predictionErrors, nil), testCase.maxMeanError)
		})
	}
}

func TestShortTasksArePredictedInBothSchedulingModes(t *testing.T) {
	imported := importCapture(t, "short-tasks.elastic")
	for _, target := range []string{"short-tasks.elastic", "short-tasks.heartbeat"} {
		assertAtMost(t, target, measurePredictionError(t, imported, target), 0.1)
	}
}

func compareRequests(t *testing.T, baseline, variant cluster.Request) *results.Comparison {
	t.Helper()
	variants := []cluster.Variant{{Name: "baseline", Request: baseline}, {Name: "variant", Request: variant}}
	return testutil.Must(cluster.Compare(t.Context(), variants, cluster.CompareOptions{SeedCount: 10}))
}

// computeRealChanges returns the relative change of each queue's mean job time from one capture to another.
func computeRealChanges(t *testing.T, baseline, variant string) map[string]float64 {
	t.Helper()
	sumJobTimes := func(name string) map[string]float64 {
		sums := map[string]float64{}
		for _, app := range readTruth(t, name) {
			sums[app.queue] += app.jobSeconds
		}
		return sums
	}
	baselineSums := sumJobTimes(baseline)
	changes := sumJobTimes(variant)
	for queue := range changes {
		changes[queue] = changes[queue]/baselineSums[queue] - 1
	}
	return changes
}

// One real change, from pipeline.limited to pipeline.fair in root.adhoc, is within the simulated variation.
func TestCompareNeverContradictsLargeRealChange(t *testing.T) {
	significantCount := 0
	for source, variants := range predictedCaptures {
		imported := importCapture(t, source)
		for _, variant := range variants {
			realChanges := computeRealChanges(t, source, variant)
			maps.DeleteFunc(realChanges, func(_ string, change float64) bool { return math.Abs(change) <= 0.25 })
			if len(realChanges) == 0 {
				continue
			}
			comparison := compareRequests(t,
				buildTargetRequest(imported, source), buildTargetRequest(imported, variant))
			for queue, expected := range realChanges {
				change := comparison.Variants[1].Queues[queue].Metrics["job_s.mean"].Change
				if change.Verdict == results.VerdictUnclear {
					continue
				}
				significantCount++
				if *change.Percent*expected <= 0 {
					t.Errorf("%s to %s, %s: expected %+.0f%%, actual %+.0f%%",
						source, variant, queue, 100*expected, *change.Percent)
				}
			}
		}
	}
	if significantCount < 2 {
		t.Errorf("expected both queues to gain from five nodes, actual %d significant changes", significantCount)
	}
}

func TestChangeBelowRunVariationIsUnclear(t *testing.T) {
	baseline := cluster.Request{Path: importCapture(t, "short-tasks.elastic").Request.Path}
	// The last application to finish delays no other, so this adds the same time on every seed.
	variant := baseline
	variant.Set = []string{"apps.1.am.cleanup=1800ms"}
	comparison := compareRequests(t, baseline, variant)
	change := comparison.Variants[1].Queues["root.adhoc"].Metrics["job_s.mean"].Change
	if change.Mean <= 0 || change.Verdict != results.VerdictUnclear {
		t.Errorf("expected an unclear increase, actual %g, which is %s", change.Mean, change.Verdict)
	}
	baseline.Set = []string{"apps.*.observed=null"}
	variant.Set = append(variant.Set, baseline.Set...)
	if actual := compareRequests(t, baseline, variant).Variants[1].Queues["root.adhoc"].Verdict; actual == "unclear" {
		t.Errorf("without observed times: expected a significant change, actual %s", actual)
	}
	if comparison.JobTimeError == nil || *comparison.JobTimeError > 0.1 {
		t.Errorf("expected the baseline's job time error, actual %v", comparison.JobTimeError)
	}
}

func TestSimulationNeverReadsObservedTimes(t *testing.T) {
	path := importCapture(t, "mixed.limited").Request.Path
	result, expected := clustertest.CollectEvents(t, clustertest.LoadFile(t, path))
	errorSum := 0.0
	for i, app := range readTruth(t, "mixed.limited") {
		simulated := result.Apps[fmt.Sprintf("application_1799216467455_%04d", i+1)]
		errorSum += math.Abs((*simulated.FinishS-simulated.SubmitS)/app.jobSeconds - 1)
	}
	assertAtMost(t, "deviation of job_time_error", math.Abs(*result.Totals.JobTimeError-errorSum/8), 1e-5)
	for _, override := range []string{"apps.*.observed=null", "apps.*.observed={finish: 9h}"} {
		changed, actual := clustertest.CollectEvents(t, clustertest.LoadFile(t, path, override))
		if !reflect.DeepEqual(actual, expected) {
			t.Errorf("%s changes the events", override)
		}
		if hasError := changed.Totals.JobTimeError != nil; hasError == strings.HasSuffix(override, "null") {
			t.Errorf("%s: job_time_error is %v", override, changed.Totals.JobTimeError)
		}
	}
}

// Each source must yield the submitted tasks, also where four were preempted, and under the Fair Scheduler.
func TestEveryTaskIsImportedOnce(t *testing.T) {
	const (
		loadJob  = "[14x3072 2x3072]"
		mergeJob = "[6x4096 1x4096]"
	)
	for _, testCase := range []struct {
		capture  string
		parts    []string
		expected map[int]string // By the index of the application.
	}{
		{"pipeline.limited", nil, map[int]string{0: loadJob, 1: "[8x2048]", 4: mergeJob, 5: "[12x3072]"}},
		{"pipeline.limited", []string{"history"}, map[int]string{0: loadJob, 1: mergeJob}},
		{"pipeline.preempt", nil, map[int]string{0: loadJob, 3: "[20x2048]"}},
		{"pipeline.preempt", []string{"resourcemanager.log.gz"}, map[int]string{0: loadJob}},
		{"pipeline.fair", nil, map[int]string{0: loadJob, 1: "[8x2048]", 3: "[20x2048]"}},
		{"mixed.limited", []string{"history"}, map[int]string{0: "[14x3072 1x3072]"}},
	} {
		apps := importCapture(t, testCase.capture, testCase.parts...).Plan.Apps
		for index, expected := range testCase.expected {
			if actual := formatStages(apps[index]); actual != expected {
				t.Errorf("%s %v, app %d: expected %s, actual %s",
					testCase.capture, testCase.parts, index, expected, actual)
			}
		}
	}
}

func TestSparkEventLogAloneGivesStagesAndExecutors(t *testing.T) {
	for capture, expected := range map[string]string{
		"mixed.limited":    "16 and 4 tasks, 2 slots of 2048 MiB, at most 2",
		"pipeline.limited": "32 and 8 tasks, 2 slots of 3072 MiB, at most 4",
	} {
		spec := importCapture(t, capture, "spark-events").Plan.Apps[0]
		actual := fmt.Sprintf("%d and %d tasks, %d slots of %d MiB, at most %d", spec.Stages[0].TaskCount(),
			spec.Stages[1].TaskCount(), spec.Slots, spec.ExecutorSize.MemoryMB, spec.MaxContainers)
		if actual != expected {
			t.Errorf("%s: expected %s, actual %s", capture, expected, actual)
		}
	}
}

func TestNodeCountAndConfigurationKeepNodeSizeAndRelease(t *testing.T) {
	nodes := writeFile(t, "nodes.json",
		`{"nodes": {"node": {"id": "a", "availMemoryMB": 65536, "usedVirtualCores": 24}}}`)
	imported := importAndLoad(t, Options{Sources: []string{findCapture("pipeline.limited", "resourcemanager.log.gz"),
		findCapture("pipeline.limited", "conf"), nodes}})
	request := scenario.Request{
		Path:  imported.Request.Path,
		Conf:  []string{findCapture("pipeline.elastic", "conf")},
		Nodes: "7",
	}
	changed := testutil.Must(scenario.Load(request))
	capability := changed.Plan.Nodes[6].Capability
	if capability.MemoryMB != 65536 || capability.VCores != 24 || changed.Document.Hadoop.Release != "3.5" {
		t.Errorf("expected nodes of 64 GiB and release 3.5, actual %+v and %q",
			capability, changed.Document.Hadoop.Release)
	}
}
