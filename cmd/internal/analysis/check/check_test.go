package check_test

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/analysistest"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/check"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// checkText checks text as a file named fileName. It returns nil if the input is rejected.
func checkText(t *testing.T, fileName, text string) *check.Report {
	path := filepath.Join(t.TempDir(), fileName)
	testutil.Must(0, os.WriteFile(path, []byte(text), 0o600))
	return checkFile(t, path)
}

func checkFile(t *testing.T, path string) *check.Report {
	report, err := check.CheckPaths([]string{path}, scenario.Request{})
	if source.IsInputError(err) {
		return nil
	}
	if err != nil {
		t.Fatalf("expected a report or an input error, actual %v", err)
	}
	testutil.Must(0, report.Print(io.Discard))
	if differences := check.CompareReports(report, report).Differences; len(differences) > 0 {
		t.Errorf("expected a configuration to equal itself, actual differences %v", differences)
	}
	return report
}

// With one application, whatever keeps it from finishing is static.
func TestAppIsReportedIfAndOnlyIfItCannotFinishAlone(t *testing.T) {
	countsByOutcome := map[bool]int{}
	for seed := range testutil.SelectSize[uint64](400, 4000) {
		text := analysistest.GenerateScenario(seed, 1, 0)
		report := checkText(t, "scenario.yaml", text)
		if report == nil {
			continue
		}
		app := clustertest.Simulate(t, clustertest.LoadText(t, text), cluster.SimOptions{}).Apps["app0"]
		findingIndex := slices.IndexFunc(report.Findings, func(finding check.Finding) bool {
			return slices.Contains([]string{"app-rejected", "app-blocked", "no-node-fits"}, finding.Code)
		})
		hasFinished := app.State == results.StateFinished
		countsByOutcome[hasFinished]++
		switch {
		case !hasFinished && findingIndex < 0:
			t.Errorf("expected a finding, because the app is %s (%+v, %s):\n%s",
				app.State, app.Waiting, app.Diagnosis, text)
		case hasFinished && findingIndex >= 0 &&
			!strings.Contains(report.Findings[findingIndex].Text, "if the AM is on"):
			t.Errorf("expected no finding, because the app finishes; actual %+v:\n%s",
				report.Findings[findingIndex], text)
		}
	}
	if min(countsByOutcome[true], countsByOutcome[false]) < 50 {
		t.Errorf("expected at least 50 scenarios with each outcome, actual %v", countsByOutcome)
	}
}

func TestCorpusIsCheckedOrRejected(t *testing.T) {
	for _, path := range testutil.GlobFiles(t, filepath.Join(testutil.RequireSharedPath(t, "corpus"), "*", "*.xml")) {
		t.Run(filepath.Base(path), func(t *testing.T) { checkFile(t, path) })
	}
}

func FuzzCheckScenario(f *testing.F) {
	for seed := range uint64(20) {
		f.Add(analysistest.GenerateScenario(seed, 3, 1))
	}
	f.Add("queues: {root.a: {capacity: 100}}\nnodes: []\napps: [{queue: a}]")
	f.Fuzz(func(t *testing.T, text string) { checkText(t, "scenario.yaml", text) })
}

func FuzzCheckAllocationFile(f *testing.F) {
	f.Add(`<allocations><queue name="a"><schedulingPolicy>drf</schedulingPolicy></queue></allocations>`)
	f.Add(`<allocations><queue name="a"><weight>0</weight><minResources>9 mb, 1 vcores</minResources>` +
		`<queue name="b"><maxResources>0 mb, 1 vcores</maxResources><reservation/></queue></queue></allocations>`)
	f.Fuzz(func(t *testing.T, text string) { checkText(t, "fair-scheduler.xml", text) })
}
