package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// maxListLines is the maximum length of a list, including the line that counts the omitted items.
const maxListLines = 8

// writeSummaryNotes writes the sections below the queue table. It omits the empty ones.
func writeSummaryNotes(output *bytes.Buffer, runSummary *results.Summary) {
	if lines := describeTotals(&runSummary.Totals); len(lines) > 0 {
		fmt.Fprintf(output, "\n%s\n", strings.Join(lines, "\n"))
	}
	writeJobTimeError(output, runSummary)
	if lines := describeApps(runSummary, describeWait); len(lines) > 0 {
		writeList(output, "Waiting at the end", lines)
		output.WriteString("After a run with --out DIR, 'yarnlab explain DIR APP' shows the cause and a fix.\n")
	}
	writeList(output, "Failed or rejected", describeApps(runSummary, describeFailure))
	if runSummary.Overload != "" {
		writeList(output, "Too late to be trusted (lower --speed, or use auto)",
			[]string{textformat.QuoteUnprintable(runSummary.Overload)})
	}
	writeList(output, "Missing from the journal", describeGaps(runSummary))
	writeList(output, "Invariant violations", describeViolations(runSummary))
}

func writeList(output *bytes.Buffer, title string, lines []string) {
	if len(lines) == 0 {
		return
	}
	if len(lines) > maxListLines {
		const shownCount = maxListLines - 1
		lines = append(lines[:shownCount], fmt.Sprintf("and %d more", len(lines)-shownCount))
	}
	fmt.Fprintf(output, "\n%s:\n  %s\n", title, strings.Join(lines, "\n  "))
}

// describeTotals returns a line each for preemption, checkpoints and dropped messages, if the run had any.
func describeTotals(totals *results.Totals) (lines []string) {
	if totals.Warned+totals.Killed > 0 {
		lines = append(lines, fmt.Sprintf("Preemption marked %s: %d released, %d killed (%d ineffective).",
			textformat.FormatCount(totals.Warned, "container"), totals.Released, totals.Killed, totals.FutileKills))
	}
	if totals.Checkpoints > 0 {
		lines = append(lines, fmt.Sprintf("Saving and restoring %s took %s GiB·s.",
			textformat.FormatCount(totals.Checkpoints, "checkpoint"),
			textformat.FormatInteger(totals.CheckpointOverheadGBS)))
	}
	if totals.MessagesDropped > 0 {
		lines = append(lines, fmt.Sprintf("The network dropped %s.",
			textformat.FormatCount(totals.MessagesDropped, "message")))
	}
	return lines
}

func describeViolations(runSummary *results.Summary) (lines []string) {
	for _, violation := range runSummary.Violations {
		lines = append(lines, fmt.Sprintf("%s at %s: %s",
			violation.Invariant, textformat.FormatDuration(violation.AtS), textformat.QuoteUnprintable(violation.Text)))
	}
	return lines
}

func describeGaps(runSummary *results.Summary) (lines []string) {
	for _, gap := range runSummary.Gaps {
		lines = append(lines, fmt.Sprintf("from %s to %s: %s",
			textformat.FormatDuration(gap.FromS), textformat.FormatDuration(gap.ToS),
			textformat.QuoteUnprintable(gap.Text)))
	}
	return lines
}

// describeApps returns, in order of submission, a line for each application for which describeApp is not empty.
func describeApps(runSummary *results.Summary, describeApp func(*results.App) string) (lines []string) {
	apps := runSummary.Apps
	var names []string
	for name, app := range apps {
		if describeApp(app) != "" {
			names = append(names, name)
		}
	}
	slices.SortFunc(names, func(a, b string) int {
		return cmp.Or(cmp.Compare(apps[a].SubmitS, apps[b].SubmitS), cmp.Compare(a, b))
	})
	for _, name := range names {
		lines = append(lines, textformat.QuoteUnprintable(name)+" "+describeApp(apps[name]))
	}
	return lines
}

func describeWait(app *results.App) string {
	wait := app.Waiting
	if wait == nil {
		return ""
	}
	var request string
	if wait.PendingMB > 0 {
		request = " for " + textformat.FormatMemory(wait.PendingMB)
	}
	if app.State == results.StateWaiting {
		request += " to start"
	}
	reason := DescribeWaitReason(wait, app.Queue)
	since := textformat.FormatDuration(wait.SinceS)
	return fmt.Sprintf("has waited since %s%s: %s (%s)", since, request, reason, wait.Reason)
}

func describeFailure(app *results.App) string {
	switch app.State {
	case results.StateFailed:
		return "failed: " + textformat.QuoteUnprintable(cmp.Or(app.Diagnosis, "no diagnostics"))
	case results.StateRejected:
		return "was rejected: " + textformat.QuoteUnprintable(app.Diagnosis)
	}
	return ""
}
