package cluster_test

import (
	"math"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// study is a sweep of a duration in one scenario of examples/studies.
type study struct {
	fileName, key, bounds, metric string
	sweep                         cluster.Sweep
	seedCount                     int
}

// runSweep returns the swept values in seconds, and the mean of the metric at each.
func (s study) runSweep(t *testing.T) (seconds, means []float64) {
	t.Helper()
	paths := []string{filepath.Join(testutil.FindModuleRoot(t), "examples", "studies", s.fileName)}
	varyFlags := []string{s.key + "=" + s.bounds}
	variants := testutil.Must(cluster.BuildVariants(cluster.Request{}, paths, varyFlags, s.sweep))
	metrics := []results.CustomMetric{{Name: "studied", Expression: s.metric}}
	options := cluster.CompareOptions{SeedCount: s.seedCount, Metrics: metrics}
	for _, variant := range testutil.Must(cluster.Compare(t.Context(), variants, options)).Variants {
		seconds = append(seconds, testutil.Must(time.ParseDuration(variant.Settings[s.key])).Seconds())
		means = append(means, float64(variant.Metrics["studied"].Mean))
	}
	t.Logf("%s at %v s: %v", s.metric, seconds, means)
	return seconds, means
}

// computeErlangWait returns the mean waiting time of an M/M/c queue, from Erlang's C formula.
func computeErlangWait(serverCount int, serviceS, intervalS float64) float64 {
	load := serviceS / intervalS
	blockingProbability := 1.0 // Erlang's B formula, by recurrence.
	for i := 1; i <= serverCount; i++ {
		blockingProbability = load * blockingProbability / (float64(i) + load*blockingProbability)
	}
	waitProbability := blockingProbability / (1 - load/float64(serverCount)*(1-blockingProbability))
	return waitProbability * serviceS / (float64(serverCount) - load)
}

func TestWaitingTimeFollowsErlang(t *testing.T) {
	intervals, waits := study{
		fileName:  "mmc-queue.yaml",
		key:       "apps.job.every.exponential",
		bounds:    "5m..7m",
		metric:    "totals.wait_s.mean",
		sweep:     cluster.Sweep{StepCount: testutil.SelectSize(2, 3)},
		seedCount: testutil.SelectSize(1, 10),
	}.runSweep(t)
	tolerance := testutil.SelectSize(0.35, 0.1) // The sampling error of one seed is large.
	for i, actual := range waits {
		if expected := computeErlangWait(4, 15*60, intervals[i]); math.Abs(actual/expected-1) > tolerance {
			t.Errorf("mean wait at an interval of %g s: expected %.1f s, actual %.1f s", intervals[i], expected, actual)
		}
	}
}

func TestOptimalCheckpointIntervalFollowsDaly(t *testing.T) {
	intervals, wastes := study{
		fileName:  "checkpoint-interval.yaml",
		key:       "apps.job.checkpoint.every",
		bounds:    "30s..180s",
		metric:    "totals.waste_gbs",
		sweep:     cluster.Sweep{StepCount: testutil.SelectSize(5, 9), IsLogarithmic: true},
		seedCount: testutil.SelectSize(1, 5),
	}.runSweep(t)
	const saveS, mtbfS = 5.0, 600.0
	ratio := saveS / (2 * mtbfS)
	expected := math.Sqrt(2*saveS*mtbfS)*(1+math.Sqrt(ratio)/3+ratio/9) - saveS
	if actual := intervals[slices.Index(wastes, slices.Min(wastes))]; math.Abs(actual/expected-1) > 0.15 {
		t.Errorf("optimal interval: expected %.1f s, actual %g s", expected, actual)
	}
}
