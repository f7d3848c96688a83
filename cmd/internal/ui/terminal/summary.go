package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"text/tabwriter"

	"github.com/dustin/go-humanize"
	"github.com/mattn/go-runewidth"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	// maxQueueRows keeps the table within one screen. The JSON summary has all queues.
	maxQueueRows  = 20
	columnPadding = 2

	metricColumnHeaders = "apps\tmean\tlongest\tmean\t\twork done\twork lost\t\n" +
		"finished\twait\twait\tjob\tkilled\tGiB·s\tGiB·s\t\n"
)

// outcomePhrases holds, by outcome, the text between the name of a run and its end time.
var outcomePhrases = map[string]string{
	messages.OutcomeCompleted:   "completed in",
	messages.OutcomeUntil:       "reached its time limit at",
	messages.OutcomeStalled:     "stalled at",
	messages.OutcomeLivelock:    "ended in a livelock at",
	messages.OutcomeInterrupted: "was interrupted at",
	results.OutcomeViolated:     "violated an invariant, and ended at",
}

// WriteSummary writes the outcome of a run, a table with a row for each queue, and lists of its waiting applications,
// failures and invariant violations.
func WriteSummary(w io.Writer, runSummary *results.Summary) error {
	var output bytes.Buffer
	totals := &runSummary.Totals
	diagnosis := textformat.QuoteUnprintable(runSummary.Diagnosis)
	hasNoFinishedApp := totals.AppsFinished == 0 && len(runSummary.Apps) > 0
	if hasNoFinishedApp {
		fmt.Fprintf(&output, "No app finished: %s.\n", diagnosis)
	}
	fmt.Fprintf(&output, "%s %s %s (seed %d).\n",
		textformat.QuoteUnprintable(cmp.Or(runSummary.Name, "The run")),
		cmp.Or(outcomePhrases[runSummary.Outcome], "ended at"),
		textformat.FormatDuration(runSummary.EndS),
		runSummary.Seed)
	if diagnosis != "" && !hasNoFinishedApp {
		fmt.Fprintf(&output, "The loop: %s.\n", diagnosis)
	}
	fmt.Fprintf(&output, "%s of %s finished, with %s done and %.0f%% of the memory in use.\n",
		humanize.Comma(int64(totals.AppsFinished)),
		textformat.FormatCount(len(runSummary.Apps), "app"),
		textformat.FormatCount(totals.TasksDone, "task"),
		100*totals.Utilization)
	if runSummary.SchedulingMode != "" {
		fmt.Fprintf(&output, "Scheduling mode: %s.\n", runSummary.SchedulingMode)
	}
	output.WriteByte('\n')
	if err := writeQueueTable(&output, runSummary); err != nil {
		return err
	}
	writeSummaryNotes(&output, runSummary)
	_, err := output.WriteTo(w)
	return err
}

// writeQueueTable pads the name column itself, because tabwriter neither left-aligns a single column nor measures wide
// characters.
func writeQueueTable(output *bytes.Buffer, runSummary *results.Summary) error {
	paths := selectBusiestQueues(runSummary)
	nameColumn := []string{"", "queue"}
	metricRows := metricColumnHeaders
	for _, path := range paths {
		nameColumn = append(nameColumn, textformat.QuoteUnprintable(path))
		metricRows += formatQueueRow(runSummary.Queues[path])
	}
	// The total is omitted if one queue has all applications.
	if len(paths) == 0 || countApps(runSummary.Queues[paths[0]]) < len(runSummary.Apps) {
		nameColumn = append(nameColumn, "total")
		metricRows += formatQueueRow(&runSummary.Totals.Queue)
	}

	var alignedRows bytes.Buffer
	aligner := tabwriter.NewWriter(&alignedRows, 0, 0, columnPadding, ' ', tabwriter.AlignRight)
	if _, err := io.WriteString(aligner, metricRows); err != nil {
		return err
	}
	if err := aligner.Flush(); err != nil {
		return err
	}
	nameWidth := 0
	for _, name := range nameColumn {
		nameWidth = max(nameWidth, runewidth.StringWidth(name))
	}
	for _, name := range nameColumn {
		row, _ := alignedRows.ReadString('\n')
		output.WriteString(runewidth.FillRight(name, nameWidth) + row)
	}
	if len(paths) == maxQueueRows && len(runSummary.Queues) > maxQueueRows {
		fmt.Fprintf(output, "These are the %d busiest of %s; --json lists all of them.\n",
			maxQueueRows, textformat.FormatCount(len(runSummary.Queues), "queue"))
	}
	return nil
}

func countApps(queue *results.Queue) int { return queue.AppsFinished + queue.AppsUnfinished }

// selectBusiestQueues returns the sorted paths of up to maxQueueRows nonempty queues with the most applications.
func selectBusiestQueues(runSummary *results.Summary) []string {
	queues := runSummary.Queues
	paths := slices.Sorted(maps.Keys(queues))
	paths = slices.DeleteFunc(paths, func(path string) bool { return countApps(queues[path]) == 0 })
	slices.SortStableFunc(paths, func(a, b string) int { return countApps(queues[b]) - countApps(queues[a]) })
	paths = paths[:min(len(paths), maxQueueRows)]
	slices.Sort(paths)
	return paths
}

func formatQueueRow(queue *results.Queue) string {
	waitCount := countApps(queue) - queue.AppsRejected
	return fmt.Sprintf("%d/%d\t%s\t%s\t%s\t%s\t%s\t%s\t\n",
		queue.AppsFinished, countApps(queue),
		formatStatistic(queue.WaitS.Mean, waitCount),
		formatStatistic(queue.WaitS.Max, waitCount),
		formatStatistic(queue.JobS.Mean, waitCount-queue.AppsFailed),
		humanize.Comma(queue.Killed),
		textformat.FormatInteger(queue.WorkDoneGBS),
		textformat.FormatInteger(queue.WorkLostGBS))
}

// formatStatistic formats seconds, which is a statistic over appCount applications.
func formatStatistic(seconds float64, appCount int) string {
	if appCount == 0 {
		return "-"
	}
	return textformat.FormatDuration(seconds)
}
