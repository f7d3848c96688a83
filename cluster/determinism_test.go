package cluster_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

// recordJournal simulates the scenario at path, and returns the content of its journal file.
func recordJournal(t *testing.T, options cluster.SimOptions, path string, overrides ...string) []byte {
	t.Helper()
	options.Directory = t.TempDir()
	simulateWithOptions(t, options, path, overrides...)
	return testutil.Must(os.ReadFile(filepath.Join(options.Directory, rundir.JournalFile)))
}

// generateNetworkFaults returns random overrides that drop, duplicate and delay heartbeats, and make nodes expire.
func generateNetworkFaults(random *rand.Rand) []string {
	chooseOne := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	return []string{
		fmt.Sprint("seed=", random.IntN(1000)),
		"network.drop=" + chooseOne("0%", "5%", "40%"),
		"network.duplicate=" + chooseOne("0%", "20%"),
		"network.jitter=" + chooseOne("0ms", "3ms", "700ms"),
		"yarn.nm.liveness-monitor.expiry-interval-ms=" + chooseOne("600000", "6000"),
		"faults=" + chooseOne(
			"[]",
			"[{at: 40s, for: 20s, crash: rm}]",
			"[{at: 30s, for: 15s, drop: 90%, messages: [heartbeat]}]",
		),
	}
}

func TestHeartbeatElisionDoesNotChangeJournal(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, path := range listExamples(t) {
		for _, overrides := range [][]string{{"until=6m"}, append(generateNetworkFaults(random), "until=3m")} {
			withElision := recordJournal(t, cluster.SimOptions{}, path, overrides...)
			withoutElision := recordJournal(t, cluster.SimOptions{EveryHeartbeat: true}, path, overrides...)
			if !bytes.Equal(withElision, withoutElision) {
				t.Errorf("--every-heartbeat changes the journal of\n%s", formatSimCommand(path, overrides))
			}
		}
	}
}

func TestSeedDeterminesRun(t *testing.T) {
	const randomDuration = "apps.report.stages.0.duration=30s..90s"
	path := formatExamplePath("checkpoint")
	firstJournal := recordJournal(t, cluster.SimOptions{}, path, randomDuration)
	secondJournal := recordJournal(t, cluster.SimOptions{}, path, randomDuration)
	if !bytes.Equal(firstJournal, secondJournal) {
		t.Error("two runs with the same seed wrote different journals")
	}
	defaultSeedResult := simulateFile(t, path, randomDuration)
	otherSeedResult := simulateFile(t, path, randomDuration, "seed=2")
	if defaultSeedResult.Totals.JobS.Mean == otherSeedResult.Totals.JobS.Mean {
		t.Error("two runs with different seeds have the same mean job time")
	}
}
