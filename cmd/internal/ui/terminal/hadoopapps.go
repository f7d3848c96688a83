package terminal

import (
	"fmt"
	"io"
	"strings"
	"text/tabwriter"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// WriteHadoopApps writes the outcome of each real application, and how its ApplicationMaster answered preemption
// notices. It writes nothing if apps is empty.
func WriteHadoopApps(w io.Writer, apps []results.HadoopApp) error {
	if len(apps) == 0 {
		return nil
	}
	table := tabwriter.NewWriter(w, 0, 0, columnPadding, ' ', 0)
	fmt.Fprintln(table, "\nreal app\tstatus\tattempts\tcontainers\tnotices\treleased\texited\twithdrawn\tkilled\tname")
	delayedCount := 0
	for _, app := range apps {
		status := app.FinalStatus
		if status == "UNDEFINED" {
			status = app.State
		}
		released := fmt.Sprint(app.Released)
		if app.Released > 0 {
			released += fmt.Sprintf(" after %.1fs", app.MeanReleaseSeconds)
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%d\t%d\t%s\t%d\t%d\t%d\t%s\n", app.ID, status, app.Attempts, app.Containers,
			app.Notices, released, app.Exited, app.Withdrawn, app.Killed, textformat.QuoteUnprintable(app.Name))
		delayedCount += app.Delayed
	}
	if delayedCount > 0 {
		fmt.Fprintf(table, "%s waited at the limit of --max-processes.\n",
			textformat.FormatCount(delayedCount, "container"))
	}
	return table.Flush()
}

// FormatCommandRun returns one line about a run of `chaos -- COMMAND`.
func FormatCommandRun(run cluster.CommandRun) string {
	outcome := "passed"
	if run.Failure != "" {
		outcome = fmt.Sprintf("FAILED: %s; see %s", run.Failure, run.Directory)
	}
	return fmt.Sprintf("seed %d [%s]: %s", run.Seed, strings.Join(run.Faults, ", "), outcome)
}

// WriteCommandChaosReport writes the failed runs and their count.
func WriteCommandChaosReport(w io.Writer, report *cluster.CommandChaosReport) error {
	var text strings.Builder
	for _, run := range report.Failures {
		fmt.Fprintln(&text, FormatCommandRun(run))
	}
	fmt.Fprintf(&text, "%d of %s failed.\n", report.Failed, textformat.FormatCount(report.Runs, "run"))
	_, err := io.WriteString(w, text.String())
	return err
}
