package am_test

import (
	"bytes"
	"encoding/csv"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// meanTimes holds times that are averaged over several runs.
type meanTimes struct{ jobSeconds, makespanSeconds float64 }

// readReferenceTimes reads the Scheduler Load Simulator's results from reference.csv in directory. Its columns are the
// job, the queue, the submit time and then the finish time in each run, in milliseconds.
func readReferenceTimes(directory string) (mean meanTimes) {
	const submitColumn = 2
	const firstRunColumn = 3
	parseSeconds := func(field string) float64 { return testutil.Must(strconv.ParseFloat(field, 64)) / 1000 }
	content := testutil.Must(os.ReadFile(filepath.Join(directory, "reference.csv")))
	rows := testutil.Must(csv.NewReader(bytes.NewReader(content)).ReadAll())[1:]
	runCount := float64(len(rows[0]) - firstRunColumn)
	for column := firstRunColumn; column < len(rows[0]); column++ {
		makespan := 0.0
		for _, row := range rows {
			finishTime := parseSeconds(row[column])
			mean.jobSeconds += (finishTime - parseSeconds(row[submitColumn])) / float64(len(rows)) / runCount
			makespan = max(makespan, finishTime)
		}
		mean.makespanSeconds += makespan / runCount
	}
	return mean
}

// simulateReferenceInput simulates the Scheduler Load Simulator input in directory with several seeds.
func simulateReferenceInput(t *testing.T, directory string) (mean meanTimes, meanKillCount int64) {
	t.Helper()
	const seedCount = 5
	var totalKillCount int64
	for seed := uint64(1); seed <= seedCount; seed++ {
		scenario := testutil.Must(cluster.Load(cluster.Request{
			Conf:  []string{directory},
			Nodes: filepath.Join(directory, "nodes.json"),
			Trace: filepath.Join(directory, "trace.json"),
			Seed:  new(seed),
			Set:   []string{"traces.0.kind=sls"},
		}))
		result := clustertest.Simulate(t, scenario, cluster.SimOptions{})
		makespan := 0.0
		for _, app := range result.Apps {
			makespan = max(makespan, *app.FinishS)
		}
		mean.jobSeconds += result.Totals.JobS.Mean / seedCount
		mean.makespanSeconds += makespan / seedCount
		totalKillCount += result.Totals.Killed
	}
	return mean, totalKillCount / seedCount
}

// With -v, the test prints the documentation's table of agreement with the Scheduler Load Simulator.
func TestSLSKindMatchesSchedulerLoadSimulator(t *testing.T) {
	const maxJobErrorPercent = 5
	const maxMakespanErrorPercent = 10
	for _, name := range []string{"capacity-limits-1", "capacity-preempt-1", "capacity-drf-1", "fair-preempt-1"} {
		directory := testutil.RequireSharedPath(t, "sls", "reference", name)
		expected := readReferenceTimes(directory)
		actual, killCount := simulateReferenceInput(t, directory)
		jobErrorPercent := 100 * (actual.jobSeconds/expected.jobSeconds - 1)
		makespanErrorPercent := 100 * (actual.makespanSeconds/expected.makespanSeconds - 1)
		t.Logf("| %s | %.1f s | %.1f s (%+.1f%%) | %.0f s | %.0f s (%+.1f%%) | %d |", name,
			expected.jobSeconds, actual.jobSeconds, jobErrorPercent,
			expected.makespanSeconds, actual.makespanSeconds, makespanErrorPercent, killCount)
		if math.Abs(jobErrorPercent) > maxJobErrorPercent || math.Abs(makespanErrorPercent) > maxMakespanErrorPercent {
			t.Errorf("%s: job time differs by %+.1f%% (limit %d%%) and makespan by %+.1f%% (limit %d%%)",
				name, jobErrorPercent, maxJobErrorPercent, makespanErrorPercent, maxMakespanErrorPercent)
		}
	}
}
