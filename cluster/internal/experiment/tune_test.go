package experiment

import (
	"encoding/json"
	"errors"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

func TestTuneRemovesStarvationIndependentlyOfCoreCount(t *testing.T) {
	path := filepath.Join(testutil.FindModuleRoot(t), "examples", "hoarder-small.yaml")
	baseline := testutil.Must(scenario.Load(scenario.Request{Path: path}))
	options := TuneOptions{
		Objective:           `queues["root.q2.q21"].starved_gbs`,
		Constraints:         []string{"totals.killed <= 2"},
		TrialCount:          30,
		SeedCount:           1,
		ValidationSeedCount: 3,
	}
	var outputs []string
	for _, coreCount := range []int{1, 4} {
		executor := &Executor{Runner: runner.Runner{Cores: coreCount}}
		result := testutil.Must(executor.TuneScenario(t.Context(), baseline, options))
		output := string(testutil.Must(json.Marshal(result)))
		if !result.IsConfirmed || result.TunedObjective.Mean > result.BaselineObjective.Mean/10 {
			t.Errorf("expected a confirmed reduction of starvation by at least 90%%:\n%s", output)
		}
		if !strings.Contains(result.XMLFiles["yarn-site.xml"], "total_preemption_per_round") {
			t.Errorf("expected yarn-site.xml to set total_preemption_per_round:\n%s", output)
		}
		outputs = append(outputs, output)
	}
	if outputs[0] != outputs[1] {
		t.Errorf("output with 1 core:\n%s\ndiffers from the output with 4 cores:\n%s", outputs[0], outputs[1])
	}
}

// newDistanceOptimizer returns an optimizer whose objective is the Euclidean distance from target. It adds the number
// of evaluated points to pointCount.
func newDistanceOptimizer(target []float64, seed uint64, pointCount *int) *optimizer {
	evaluatePoints := func(points [][]float64) ([]*results.Trial, error) {
		*pointCount += len(points)
		trials := make([]*results.Trial, len(points))
		for i, point := range points {
			trials[i] = &results.Trial{}
			for j, coordinate := range point {
				trials[i].Objective = results.Number(math.Hypot(float64(trials[i].Objective), coordinate-target[j]))
			}
		}
		return trials, nil
	}
	return &optimizer{dimensionCount: len(target), random: rand.NewPCG(seed, 0), evaluatePoints: evaluatePoints}
}

func TestOptimizerConvergesWithinPointBudget(t *testing.T) {
	const seedCount, pointBudget = 20, 165 // The budget gives an odd number of generations.
	for _, test := range []struct {
		target          []float64
		maxMeanDistance float64
	}{
		{target: []float64{0.37}, maxMeanDistance: 0.001},
		{target: []float64{0.2, 0.7}, maxMeanDistance: 0.01},
		{target: []float64{0, 1}, maxMeanDistance: 0}, // A corner of the cube is reached exactly.
		{target: []float64{0, 0.3, 1, 0.6, 0.5, 0.9, 0.1}, maxMeanDistance: 0.1},
	} {
		totalDistance := 0.0
		for seed := range uint64(seedCount) {
			pointCount := 0
			optimizer := newDistanceOptimizer(test.target, seed, &pointCount)
			if err := optimizer.minimizeObjective(pointBudget); err != nil || pointCount != pointBudget {
				t.Fatalf("evaluated %d points, error %v; expected %d points", pointCount, err, pointBudget)
			}
			totalDistance += float64(optimizer.bestTrial.Objective)
		}
		if actual := totalDistance / seedCount; actual > test.maxMeanDistance {
			t.Errorf("target %v: mean distance %g, expected at most %g", test.target, actual, test.maxMeanDistance)
		}
	}
}

func TestOptimizerReturnsEvaluationError(t *testing.T) {
	expected := errors.New("injected failure")
	pointCount := 0
	optimizer := newDistanceOptimizer([]float64{0.5, 0.5}, 1, &pointCount)
	evaluatePoints := optimizer.evaluatePoints
	optimizer.evaluatePoints = func(points [][]float64) ([]*results.Trial, error) {
		if pointCount >= 30 { // After the 20 points of the Latin hypercube and one generation.
			return nil, expected
		}
		return evaluatePoints(points)
	}
	if actual := optimizer.minimizeObjective(60); !errors.Is(actual, expected) {
		t.Errorf("error %v, expected %v", actual, expected)
	}
}

func TestInvariantViolationOnValidationSeedIsInfeasible(t *testing.T) {
	result := &results.TuningResult{
		BestSettings: map[string]string{"key": "value"},
		BestTrial:    &results.Trial{},
		Comparison:   &results.Comparison{Seeds: []uint64{4, 5}},
	}
	tunedRuns := []runResult{{}, {InvariantViolation: "the invariant result-once is violated"}}
	recordValidationRuns(result, []runResult{{Objective: 9}, {Objective: 9}}, tunedRuns)
	if result.IsFeasible || result.IsConfirmed || len(result.ValidationFailures) != 1 {
		t.Errorf("result %+v, expected one validation failure, and neither feasible nor confirmed", result)
	}
}

func TestUnboundedRunResultSurvivesEncoding(t *testing.T) {
	infinity := math.Inf(1)
	expected := runResult{Objective: results.Number(infinity)}
	expected.Totals.JobS = results.Distribution{Mean: infinity, P95: 7, Max: infinity}
	var actual runResult
	err := json.Unmarshal(testutil.Must(json.Marshal(expected)), &actual)
	if err != nil || actual.Objective != expected.Objective || actual.Totals.JobS != expected.Totals.JobS {
		t.Errorf("decoded %+v, error %v; expected %+v", actual, err, expected)
	}
}
