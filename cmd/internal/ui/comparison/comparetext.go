// Package comparison renders the results of compare and tune as terminal text and as HTML pages, and writes their
// output files. Of this module, it may import messages, results, table, textformat and the configuration packages.
package comparison

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// maxPrintedQueues limits the queues in a table or a list for the terminal. The JSON output has all queues.
const maxPrintedQueues = 20

// metricRow is one formatted table row: one metric of one queue, in the baseline and in a variant.
type metricRow struct {
	Queue, Metric             string
	BaselineMean, VariantMean string
	Change, Percent, Interval string
	Verdict                   results.Verdict
	IsFirstOfQueue            bool

	change     *results.Change // Nil if the queue has no seed with applications in both variants.
	largerMean results.Number  // The larger of the two means.
}

// buildQueueRows returns a row for each metric of queue, except those that are equal on every seed. Either baseline or
// variant is nil if the queue has no applications there.
func buildQueueRows(queue string, baseline, variant *results.QueueResult) []metricRow {
	var rows []metricRow
	for _, metric := range results.ListComparedMetrics() {
		row := metricRow{
			Queue:          queue,
			Metric:         metric.Label,
			BaselineMean:   formatMean(baseline, metric.Key),
			VariantMean:    formatMean(variant, metric.Key),
			IsFirstOfQueue: len(rows) == 0,
		}
		if variant != nil && variant.Metrics[metric.Key].Change != nil {
			row.setChange(variant.Metrics[metric.Key].Change)
			row.largerMean = max(baseline.Metrics[metric.Key].Mean, variant.Metrics[metric.Key].Mean)
		}
		if row.Verdict != results.VerdictSame {
			rows = append(rows, row)
		}
	}
	return rows
}

func formatMean(result *results.QueueResult, metricKey string) string {
	if result == nil {
		return "no apps"
	}
	return formatNumber(result.Metrics[metricKey].Mean)
}

func (r *metricRow) setChange(change *results.Change) {
	r.change = change
	r.Change = formatSignedNumber(change.Mean)
	r.Interval = formatInterval(change.Estimate)
	r.Verdict = change.Verdict
	if change.Percent != nil {
		r.Percent = formatSignedNumber(math.Round(*change.Percent*10)/10) + "%"
	}
}

// buildRows returns the table that compares variant with the baseline, for at most maxQueueCount queues. If there are
// more, it keeps those with the most significant changes.
func buildRows(
	comparison *results.Comparison, variant *results.VariantResult, maxQueueCount int,
) (rows []metricRow, omittedQueueCount int) {
	baseline := comparison.Variants[0]
	queues := maps.Clone(baseline.Queues)
	maps.Copy(queues, variant.Queues)
	// A verdict that is not in this list has index -1, so it sorts first.
	insignificantVerdicts := []results.Verdict{results.VerdictUnclear, results.VerdictSlight, results.VerdictSame}
	paths := slices.Sorted(maps.Keys(queues))
	slices.SortStableFunc(paths, func(left, right string) int {
		leftRank := slices.Index(insignificantVerdicts, queues[left].Verdict)
		rightRank := slices.Index(insignificantVerdicts, queues[right].Verdict)
		return leftRank - rightRank
	})
	listedPaths := paths[:min(len(paths), maxQueueCount)]
	slices.Sort(listedPaths)
	for _, path := range listedPaths {
		rows = append(rows, buildQueueRows(path, baseline.Queues[path], variant.Queues[path])...)
	}
	if len(queues) != 1 { // The totals would repeat the rows of a single queue.
		rows = append(rows, buildQueueRows("all queues", baseline.Totals, variant.Totals)...)
	}
	return append(rows, buildCustomRows(comparison, variant)...), len(paths) - len(listedPaths)
}

// buildCustomRows returns a row for each custom metric, even if it is equal on every seed.
func buildCustomRows(comparison *results.Comparison, variant *results.VariantResult) (rows []metricRow) {
	for i, metric := range comparison.CustomMetrics {
		baselineResult := comparison.Variants[0].Metrics[metric.Name]
		variantResult := variant.Metrics[metric.Name]
		row := metricRow{
			Queue:          "--metric",
			Metric:         metric.Name,
			BaselineMean:   formatNumber(baselineResult.Mean),
			VariantMean:    formatNumber(variantResult.Mean),
			IsFirstOfQueue: i == 0,
			largerMean:     max(baselineResult.Mean, variantResult.Mean),
		}
		row.setChange(variantResult.Change)
		rows = append(rows, row)
	}
	return rows
}

// verdictLabels gives the order and the labels of the lines that list the queues by verdict.
var verdictLabels = []struct {
	verdict results.Verdict
	label   string
}{
	{verdict: results.VerdictGains, label: "Gains"},
	{verdict: results.VerdictLoses, label: "Loses"},
	{verdict: results.VerdictMixed, label: "Gains and loses"},
	{verdict: results.VerdictUnclear, label: "No significant change"},
	{verdict: results.VerdictSlight, label: "Changes by less than 1%"},
	{verdict: results.VerdictSame, label: "No change"},
}

// formatVariantSummary lists the queues by verdict, then counts runs with an abnormal outcome or an unmet expectation.
func formatVariantSummary(variant *results.VariantResult) []string {
	pathsByVerdict := map[results.Verdict][]string{}
	for _, path := range slices.Sorted(maps.Keys(variant.Queues)) {
		verdict := variant.Queues[path].Verdict
		pathsByVerdict[verdict] = append(pathsByVerdict[verdict], path)
	}
	var lines []string
	for _, entry := range verdictLabels {
		paths := pathsByVerdict[entry.verdict]
		if omittedCount := len(paths) - maxPrintedQueues; omittedCount > 0 {
			paths = append(paths[:maxPrintedQueues], fmt.Sprintf("and %d more", omittedCount))
		}
		if len(paths) > 0 {
			lines = append(lines, entry.label+": "+strings.Join(paths, ", ")+".")
		}
	}
	return append(lines, formatRunProblems(variant)...)
}

func formatRunProblems(variant *results.VariantResult) (lines []string) {
	for _, outcome := range slices.Sorted(maps.Keys(variant.OutcomeCounts)) {
		if outcome != messages.OutcomeCompleted && outcome != messages.OutcomeUntil {
			lines = append(lines, fmt.Sprintf("Runs with outcome %s: %d.", outcome, variant.OutcomeCounts[outcome]))
		}
	}
	if variant.UnmetRunCount > 0 {
		lines = append(lines, fmt.Sprintf("Runs with an unmet expectation: %d.", variant.UnmetRunCount))
	}
	for _, message := range variant.UnmetExpectations {
		lines = append(lines, "Unmet on "+message+".")
	}
	return lines
}

// formatVariantPreface returns the lines that must be read before the metrics of variant: that it does less than the
// baseline, and why a run finished no application or ended in a livelock.
func formatVariantPreface(variant *results.VariantResult) []string {
	var lines []string
	if variant.Totals != nil && variant.Totals.Reason != "" {
		lines = append(lines, "Loses: it "+variant.Totals.Reason+".")
	} else {
		for _, path := range slices.Sorted(maps.Keys(variant.Queues)) {
			if reason := variant.Queues[path].Reason; reason != "" && len(lines) < maxPrintedQueues {
				lines = append(lines, "Loses: "+path+" "+reason+".")
			}
		}
	}
	return append(lines, formatDiagnosis(variant)...)
}

func formatDiagnosis(variant *results.VariantResult) []string {
	switch {
	case variant.OutcomeCounts[messages.OutcomeLivelock] > 0:
		return []string{"Livelock on " + variant.Diagnosis + "."}
	case variant.Diagnosis != "":
		return []string{"No app finished on " + variant.Diagnosis + "."}
	}
	return nil
}

// formatJobTimeError returns the line that qualifies a verdict about an imported scenario, or none for another
// scenario.
func formatJobTimeError(comparison *results.Comparison) []string {
	if comparison.JobTimeError == nil {
		return nil
	}
	return []string{fmt.Sprintf("The baseline's job times differ from the observed ones by %.1f%% (job_time_error). "+
		"Intervals include the variation between runs.", 100**comparison.JobTimeError)}
}

func formatHeading(comparison *results.Comparison) string {
	if len(comparison.Seeds) == 1 {
		return fmt.Sprintf("%s, seed %d. A single seed gives no confidence interval, so no change is significant. %s",
			comparison.Name, comparison.Seeds[0], formatSchedulingModes(comparison))
	}
	return fmt.Sprintf("%s, means over seeds %d to %d. %s", comparison.Name,
		comparison.Seeds[0], comparison.Seeds[len(comparison.Seeds)-1], formatSchedulingModes(comparison))
}

// formatSchedulingModes names the scheduling mode of the baseline, and that of each variant in which it differs.
func formatSchedulingModes(comparison *results.Comparison) string {
	baselineMode := comparison.Variants[0].SchedulingMode
	text := "Scheduling mode: " + baselineMode
	for _, variant := range comparison.Variants[1:] {
		if variant.SchedulingMode != baselineMode {
			text += fmt.Sprintf("; %s with %s", variant.SchedulingMode, variant.Name)
		}
	}
	return text + "."
}

// WriteText writes one table for each variant, which compares it with the baseline.
func WriteText(w io.Writer, comparison *results.Comparison) error {
	text := newTextBuffer()
	appendComparison(comparison, text)
	return text.writeTo(w)
}

func appendComparison(comparison *results.Comparison, text *textBuffer) {
	baseline := comparison.Variants[0]
	text.addLine(formatHeading(comparison))
	text.addLine("Baseline: " + baseline.Name)
	text.addLines(formatVariantPreface(baseline))
	text.addLines(formatVariantSummary(baseline))
	for _, variant := range comparison.Variants[1:] {
		text.addLine()
		text.addLine("Variant: " + variant.Name)
		text.addLines(formatVariantPreface(variant))
		rows, omittedQueueCount := buildRows(comparison, variant, maxPrintedQueues)
		if len(rows) > 0 {
			text.addLine("queue", "metric", "baseline", "variant", "change", "", "95% interval", "")
		}
		for _, row := range rows {
			queue := ""
			if row.IsFirstOfQueue {
				queue = row.Queue
			}
			text.addLine(queue, row.Metric, row.BaselineMean, row.VariantMean,
				row.Change, row.Percent, row.Interval, string(row.Verdict))
		}
		if omittedQueueCount > 0 {
			text.addLine(fmt.Sprintf("%d more queues are omitted; --json includes all queues.", omittedQueueCount))
		}
		text.addLines(formatVariantSummary(variant))
		text.addLines(formatJobTimeError(comparison))
	}
}
