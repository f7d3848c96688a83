package experiment

import (
	"context"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"sync/atomic"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/cluster/internal/runner/runnertest"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

const comparisonSeedCount = 100

const twoQueueScenario = `
queues: {root.a: {capacity: 50}, root.b: {capacity: 50}}
nodes: [{count: 2, memory: 4GiB}]
apps:
  - {queue: root.a, stages: [{tasks: 6, duration: 5s..10s}]}
  - {queue: root.b, stages: [{tasks: 6, duration: 5s..10s}]}
`

// buildCapacityVariants returns twoQueueScenario, and a variant that moves capacity from root.b to root.a.
func buildCapacityVariants(t *testing.T) []Variant {
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(twoQueueScenario), 0o666); err != nil {
		t.Fatal(err)
	}
	varyFlags := []string{"queues.root.a.capacity=50,75"}
	return testutil.Must(BuildVariants(scenario.Request{}, []string{path}, varyFlags, Sweep{}))
}

// compareAndEncode returns the comparison of variants and its JSON encoding.
func compareAndEncode(t *testing.T, executor *Executor, variants []Variant) (*results.Comparison, string) {
	metric := results.CustomMetric{Name: "slowdown", Expression: "totals.slowdown.mean"}
	comparison := testutil.Must(executor.CompareVariants(t.Context(), variants, comparisonSeedCount, metric))
	return comparison, string(testutil.Must(json.Marshal(comparison)))
}

func TestWorkersMatchLocalOutputDespiteWorkerCrash(t *testing.T) {
	variants := buildCapacityVariants(t)
	comparison, expected := compareAndEncode(t, &Executor{}, variants)
	queues := comparison.Variants[1].Queues
	if queues["root.a"].Verdict != results.VerdictGains || queues["root.b"].Verdict != results.VerdictLoses {
		t.Errorf("expected root.a to gain and root.b to lose:\n%s", expected)
	}

	const (
		ackTimeout        = 2 * time.Second
		workerCount       = 3
		crashingExecution = 100
	)
	server := runnertest.NewServer(t)
	var executionCount atomic.Int64
	for range workerCount {
		queue, disconnect := server.OpenQueue()
		jobType := NewSimulationJobType(nil)
		jobType.Execute = func(ctx context.Context, files *source.FileSet, job simulationJob) (runResult, error) {
			if executionCount.Add(1) == crashingExecution {
				disconnect() // This job is never acknowledged.
			}
			return executeSimulationJob(ctx, files, job)
		}
		server.StartWorker(queue, ackTimeout, jobType)
	}
	queue, _ := server.OpenQueue()
	_, actual := compareAndEncode(t, &Executor{Runner: runner.Runner{Queue: queue}}, variants)
	if actual != expected {
		t.Errorf("output on workers:\n%s\nexpected the local output:\n%s", actual, expected)
	}
	if jobCount := int64(len(variants) * comparisonSeedCount); executionCount.Load() <= jobCount {
		t.Errorf("%d executions of %d jobs; expected the crashed worker's job to be redelivered",
			executionCount.Load(), jobCount)
	}
}

func TestEstimateChangeUsesPairedDifferences(t *testing.T) {
	// The differences are 1, 2 and 3: their mean is 2, their standard error is 1/√3, and t(0.975, 2) is 4.3027.
	change := estimateChange([]float64{10, 200, 3000}, []float64{11, 202, 3003}, false)
	expectedHigh := 2 + 4.3027/math.Sqrt(3)
	if change.Mean != 2 || math.Abs(*change.High-expectedHigh) > 1e-3 || change.Verdict != results.VerdictUnclear {
		t.Errorf("mean %v, upper limit %v, verdict %s; expected 2, %v, unclear",
			change.Mean, *change.High, change.Verdict, expectedHigh)
	}
}

func TestEstimateChangeAssignsVerdict(t *testing.T) {
	baseline := []float64{10, 20, 300}
	increased := []float64{12, 22, 302.5}
	for expected, change := range map[results.Verdict]*results.Change{
		results.VerdictLoses:   estimateChange(baseline, increased, false),
		results.VerdictGains:   estimateChange(baseline, increased, true),
		results.VerdictSlight:  estimateChange([]float64{900, 1000}, []float64{901, 1001}, false),
		results.VerdictSame:    estimateChange(baseline, baseline, false),
		results.VerdictUnclear: estimateChange(baseline[:1], increased[:1], false),
	} {
		if change.Verdict != expected {
			t.Errorf("verdict %s, expected %s", change.Verdict, expected)
		}
	}
}

func TestQueueResultExcludesSeedsWithoutApps(t *testing.T) {
	withApp := &results.Queue{AppsFinished: 1, WaitS: results.Distribution{Mean: 9}}
	result := newQueueResult([]*results.Queue{withApp, withApp, withApp}, []*results.Queue{{}, nil, withApp}, false)
	if result.Verdict != results.VerdictSame || result.Metrics["wait_s.mean"].SeedCount != 1 {
		t.Errorf("result %+v, expected the verdict same from 1 seed", result)
	}
}
