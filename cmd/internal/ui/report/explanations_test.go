package report

import (
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestHeadlineAndExplanationDescribeTheSameWait(t *testing.T) {
	scenario := clustertest.LoadFile(t, filepath.Join(testutil.FindModuleRoot(t), "examples", "tenants", "mix-01.yaml"))
	aggregator := timeline.NewAggregator(journal.Header{})
	output := cluster.Output{Directory: t.TempDir()}
	output.OnEvent = func(event messages.Event) { aggregator.AddEvent(&event) }
	clustertest.Simulate(t, scenario, cluster.SimOptions{Output: output})
	directory := testutil.Must(rundir.Open(output.Directory))
	comparedCount := 0
	for _, app := range aggregator.ListApps(aggregator.BuildSummary()) {
		if app.TotalWaitS < longWaitThresholdS {
			continue
		}
		comparedCount++
		expected := app.Waits[0]
		options := explain.Options{SkipFixSearch: true}
		actual := testutil.Must(explain.ExplainRun(t.Context(), directory, app.Name, options))
		expectedInterval := explain.WaitInterval{
			FromSeconds: messages.ConvertToSeconds(expected.Start),
			ToSeconds:   messages.ConvertToSeconds(expected.End),
		}
		if actual.Wait == nil || *actual.Wait != expectedInterval || actual.Reason != expected.Reason.String() {
			t.Errorf("%s: expected the wait %+v, actual %+v for %s", app.Name, expected, actual.Wait, actual.Reason)
		}
	}
	if comparedCount == 0 {
		t.Error("expected an app with a long wait, actual none")
	}
}
