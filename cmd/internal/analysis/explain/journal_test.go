package explain_test

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// recordDivergentRun returns a run directory with the inputs of stored, but the journal of stored with overrides
// applied, which imitates a live run that differs from its simulation. The run is interrupted at stopTime.
func recordDivergentRun(
	t *testing.T, stored *cluster.Scenario, stopTime messages.Time, overrides ...string,
) *rundir.Directory {
	outputDirectory := t.TempDir()
	writeInputs := (*scenario.Handle)(stored).Unwrap().WriteArchive
	header := journal.Header{ModelVersion: journal.CurrentModelVersion}
	recorder := testutil.Must(rundir.CreateRecorder(outputDirectory, header, writeInputs))
	variant := testutil.Must(stored.WithOverrides(overrides...))
	simulator := cluster.NewSimulator(variant, cluster.SimulatorOptions{OnEvent: recorder.RecordEvent})
	simulator.RunUntil(stopTime)
	cancelledContext, cancel := context.WithCancel(t.Context())
	cancel()
	simulator.Run(cancelledContext)
	testutil.Must(recorder.Close(&results.ResourceUsage{}))
	return testutil.Must(rundir.Open(outputDirectory))
}

func TestJournalTakesPrecedenceOverSimulation(t *testing.T) {
	scenario := loadFixture(t, "preemption/off")
	testCases := map[string]struct {
		overrides      []string
		expectedReason string
		expectedNote   string
		expectedText   string
		expectsFix     bool
	}{
		"interrupted": {expectedReason: "no-room", expectedText: "bulk", expectsFix: true},
		"different timing": {
			overrides:      []string{"network.latency=7ms"},
			expectedReason: "no-room",
			expectedNote:   "the simulated values are used",
			expectedText:   "bulk",
			expectsFix:     true,
		},
		"different allocations": {
			overrides:      []string{"nodes.0.count=3"},
			expectedReason: "no-room",
			expectedNote:   "allocations are from the journal",
			expectedText:   "24 GiB in 24 containers",
			expectsFix:     true,
		},
		"different reason": {
			overrides:      []string{"queues.root.b.maximum-capacity=50", "queues.root.max-parallel-apps=1"},
			expectedReason: "max-running-apps",
			expectedNote:   "its reason is no-room",
			expectedText:   "the journal records: root or its user is at the limit on running apps",
		},
	}
	for name, testCase := range testCases {
		t.Run(name, func(t *testing.T) {
			actual := mustExplain(t, recordDivergentRun(t, scenario, 100*messages.Second, testCase.overrides...), "job")
			text := formatExplanation(actual)
			unwrappedText := strings.Join(strings.Fields(text), " ")
			notes := strings.Join(actual.Notes, " ")
			notesMatch := strings.Contains(notes, testCase.expectedNote) &&
				(notes == "") == (testCase.expectedNote == "")
			if actual.Reason != testCase.expectedReason || !notesMatch ||
				!strings.Contains(unwrappedText, testCase.expectedText) ||
				(len(actual.Fix) > 0) != testCase.expectsFix || actual.TimeSeconds > 101 {
				t.Errorf("expected %+v, actual:\n%s", testCase, text)
			}
		})
	}
}

func TestRunWithoutInputsIsExplainedFromJournal(t *testing.T) {
	for fixtureName, expected := range map[string]struct{ reason, preemption string }{
		"capacity/own-maximum":             {reason: "queue-max", preemption: "not-needed"},
		"preemption/same-queue-other-user": {reason: "no-room", preemption: "at-guarantee"},
		"preemption/long-grace":            {reason: "no-room", preemption: "grace-period"},
		"preemption/protected":             {reason: "no-room", preemption: explain.PreemptionUnknown},
	} {
		directory, _ := recordRun(t, loadFixture(t, fixtureName))
		testutil.Must(0, os.Remove(filepath.Join(directory.Path, rundir.InputsFile)))
		actual := mustExplain(t, directory, "job")
		if actual.Reason != expected.reason || actual.Preemption != expected.preemption ||
			len(actual.Holders) == 0 || len(actual.Fix) > 0 || len(actual.Notes) != 1 {
			t.Errorf("%s: expected %+v with holders, one note and no fix, actual:\n%s",
				fixtureName, expected, formatExplanation(actual))
		}
	}
}

func TestTruncatedJournalIsReportedInNote(t *testing.T) {
	directory, _ := recordRun(t, loadFixture(t, "preemption/off"))
	journalPath := filepath.Join(directory.Path, rundir.JournalFile)
	testutil.Must(0, os.Truncate(journalPath, testutil.Must(os.Stat(journalPath)).Size()-1))
	actual := mustExplain(t, directory, "job")
	if actual.Reason != "no-room" || !strings.Contains(strings.Join(actual.Notes, ""), "truncated") {
		t.Errorf("expected the reason no-room and a note about truncation, actual:\n%s", formatExplanation(actual))
	}
}

func TestIneffectiveKillCountMatchesSummary(t *testing.T) {
	lazy := loadFixture(t, "preemption/lazy-and-large")
	eager := testutil.Must(lazy.WithOverrides("yarn.scheduler.capacity.lazy-preemption-enabled=false"))
	for _, scenario := range []*cluster.Scenario{lazy, eager} {
		directory, result := recordRun(t, scenario)
		var ineffectiveCount int64
		testutil.Must(0, directory.ReadEvents(func(event *messages.Event) {
			if event.Kind != messages.EventKill {
				return
			}
			actual := mustExplain(t, directory, messages.FormatContainerName("bulk", event.Container))
			if actual.Container.Cause != "preempted" || actual.Container.ForQueue != "root.b" {
				t.Errorf("expected a container preempted for root.b, actual:\n%s", formatExplanation(actual))
			}
			if actual.Container.IneffectiveKill {
				ineffectiveCount++
			}
		}))
		if result.Totals.Killed == 0 || ineffectiveCount != result.Totals.FutileKills {
			t.Errorf("expected %d ineffective kills of %d, as in the summary; actual %d",
				result.Totals.FutileKills, result.Totals.Killed, ineffectiveCount)
		}
	}
}
