package cluster_test

import (
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const examplesDirectory = "../examples"

// listExamples returns the paths of the example scenarios. It omits those with a custom ApplicationMaster, which are
// tested in the directory of its source.
func listExamples(t *testing.T) []string {
	t.Helper()
	var paths []string
	err := filepath.WalkDir(examplesDirectory, func(path string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(path, ".yaml") && !strings.Contains(filepath.Dir(path), "-am") {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("found %d scenarios in %s, error %v", len(paths), examplesDirectory, err)
	}
	return paths
}

func formatExamplePath(name string) string { return filepath.Join(examplesDirectory, name+".yaml") }

// formatSimCommand returns the shell command that reproduces a simulation.
func formatSimCommand(path string, overrides []string) string {
	command := "yarnlab sim " + path
	for _, override := range overrides {
		command += " --set '" + override + "'"
	}
	return command
}

// simulateFile simulates the scenario at path with --set overrides. It fails the test if an invariant is violated.
func simulateFile(t *testing.T, path string, overrides ...string) *cluster.Result {
	t.Helper()
	return simulateWithOptions(t, cluster.SimOptions{}, path, overrides...)
}

func simulateWithOptions(t *testing.T, options cluster.SimOptions, path string, overrides ...string) *cluster.Result {
	t.Helper()
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: path, Set: overrides}))
	result := testutil.Must(cluster.Simulate(t.Context(), scenario, options))
	if len(result.Violations) > 0 {
		t.Errorf("%s\nviolates invariants: %v", formatSimCommand(path, overrides), result.Violations)
	}
	return result
}

func TestExamplesSatisfyTheirExpectations(t *testing.T) {
	for _, path := range listExamples(t) {
		for _, err := range simulateFile(t, path).Unmet {
			t.Error(err)
		}
	}
}

func TestCheckpointReducesLostWorkOnlyIfSavedBeforeKill(t *testing.T) {
	const minLostGBS, maxLostGBS = 15_000, 17_000 // Without checkpoints, Hadoop loses about 16,000 GiB·s.
	path := formatExamplePath("checkpoint")

	ignoring := simulateFile(t, path, "apps.training.on_preempt=ignore")
	lostGBS := ignoring.Totals.WorkLostGBS
	if ignoring.Totals.Killed != 25 || lostGBS < minLostGBS || lostGBS > maxLostGBS {
		t.Errorf("on_preempt=ignore: %d containers killed and %.0f GiB·s lost; expected Hadoop's 25 and about 16,000",
			ignoring.Totals.Killed, lostGBS)
	}
	saving := simulateFile(t, path)
	if saving.Totals.WorkLostGBS > lostGBS/20 || saving.EndS >= ignoring.EndS {
		t.Errorf("with checkpoints: %.0f GiB·s lost and an end at %.0f s; expected at most %.0f and before %.0f s",
			saving.Totals.WorkLostGBS, saving.EndS, lostGBS/20, ignoring.EndS)
	}
	for _, override := range []string{
		"apps.training.checkpoint.save=20s",          // Longer than the grace period.
		"faults=[{drop: 100%, messages: [preempt]}]", // The ApplicationMaster receives no PreemptionMessage.
	} {
		if actual := simulateFile(t, path, override).Totals.WorkLostGBS; actual < minLostGBS {
			t.Errorf("%s: %.0f GiB·s lost, expected at least %d", override, actual, minLostGBS)
		}
	}
	lossyNetwork := simulateFile(t, path, "network.drop=20%", "network.duplicate=10%")
	if actual := lossyNetwork.Totals.TasksDone; actual != 87 {
		t.Errorf("lossy network: %d tasks done, expected 87", actual)
	}
}

func TestConfigurationRefreshEnablesPreemption(t *testing.T) {
	const monitorKey = "yarn.resourcemanager.scheduler.monitor.enable"
	path := formatExamplePath("hoarder")
	disabled := simulateFile(t, path, monitorKey+"=false")
	refreshed := simulateFile(t, path, monitorKey+"=false", "faults=[{at: 1m, set: {"+monitorKey+": true}}]")
	if disabled.Totals.Killed != 0 || refreshed.Totals.Killed != 4 {
		t.Errorf("%d containers killed without the refresh and %d with it, expected 0 and 4",
			disabled.Totals.Killed, refreshed.Totals.Killed)
	}
}
