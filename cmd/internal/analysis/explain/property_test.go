package explain_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/analysistest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestNoFixFinishesFewerAppsOrLivelocks(t *testing.T) {
	fixCount := 0
	for seed := range testutil.SelectSize[uint64](60, 600) {
		text := analysistest.GenerateScenario(seed, 5, 10)
		if seed%2 == 0 {
			text += "until: 8m\n" // A fix that delays another application then keeps it from finishing.
		}
		path := filepath.Join(t.TempDir(), "scenario.yaml")
		testutil.Must(0, os.WriteFile(path, []byte(text), 0o600))
		scenario, err := cluster.Load(cluster.Request{Path: path})
		if err != nil {
			continue
		}
		directory, baseline := recordRun(t, scenario)
		explanation := mustExplain(t, directory, "")
		if len(explanation.Fix) == 0 {
			continue
		}
		fixCount++
		variant := testutil.Must(scenario.WithOverrides(listOverrides(explanation)...))
		actual := clustertest.Simulate(t, variant, cluster.SimOptions{})
		if actual.Outcome == messages.OutcomeLivelock || actual.Totals.AppsFinished < baseline.Totals.AppsFinished {
			t.Errorf("expected at least %d finished apps and no livelock, actual %d and %s:\n%s\n%s",
				baseline.Totals.AppsFinished, actual.Totals.AppsFinished, actual.Outcome, text,
				formatExplanation(explanation))
		}
		for _, warning := range variant.Warnings() {
			if strings.Contains(warning.Text, "rescaled its siblings") {
				t.Errorf("expected the fix %v to include every sibling, actual warning: %s", explanation.Fix, warning)
			}
		}
	}
	if fixCount < 20 {
		t.Errorf("expected at least 20 scenarios with a fix, actual %d", fixCount)
	}
}

func TestNoteNamesOutageThatIsLongerThanEveryWait(t *testing.T) {
	directory, _ := recordRun(t, loadFixture(t, "mechanisms/tasks-on-dead-node"))
	actual := mustExplain(t, directory, "job")
	if len(actual.Notes) != 1 || !strings.Contains(actual.Notes[0], "containers on a node that was down") {
		t.Errorf("expected a note about the crashed node, actual:\n%s", formatExplanation(actual))
	}
}
