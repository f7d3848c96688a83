package comparison

import (
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/results"
)

// curveColumnWidth is the number of characters in which a row of the sweep table draws its interval.
const curveColumnWidth = 24

// WriteSweepText writes one row for each variant: its settings, the means of the main metrics, and a curve of the first
// metric with its confidence intervals.
func WriteSweepText(w io.Writer, comparison *results.Comparison) error {
	metrics := append(listCustomMetrics(comparison), listVaryingMetrics(comparison, results.MeanJobTimeMetricKey)...)
	metrics = append(metrics,
		listVaryingMetrics(comparison, "apps_finished", "wait_s.mean", results.StarvationMetricKey, "waste_gbs")...)
	text := newTextBuffer()
	text.addLine(formatHeading(comparison))
	appendSweepTable(comparison, metrics, text)
	text.addLine()
	text.addLine("The last column compares each row's totals with the first's; --html and --json have every queue.")
	isIncomplete := findIncompleteVariants(comparison)
	for _, metric := range metrics[:max(len(comparison.CustomMetrics), 1)] {
		best := findBestVariant(comparison, metric, isIncomplete)
		text.addLine(fmt.Sprintf("Lowest %s: %s, with %s.",
			metric.label, formatNumber(metric.readEstimate(best).Mean), best.Name))
	}
	text.addLines(formatJobTimeError(comparison))
	appendSweepNotes(comparison, text)
	return text.writeTo(w)
}

func appendSweepTable(comparison *results.Comparison, metrics []plottedMetric, text *textBuffer) {
	axes := listVaryingAxes(comparison)
	var header []string
	for _, axis := range axes {
		header = append(header, shortenKey(axis.Key))
	}
	var curveScale scale
	for i, metric := range metrics {
		header = append(header, metric.label)
		if i == 0 {
			header = append(header, "95% interval")
			curveScale = fitScale(listEstimateBounds(comparison.Variants, metric))
		}
	}
	text.addLine(append(header, "")...)
	for _, variant := range comparison.Variants {
		var cells []string
		for _, axis := range axes {
			cells = append(cells, variant.Settings[axis.Key])
		}
		for i, metric := range metrics {
			cells = append(cells, formatNumber(metric.readEstimate(variant).Mean))
			if i == 0 {
				cells = append(cells, drawInterval(metric.readEstimate(variant), curveScale))
			}
		}
		text.addLine(append(cells, formatSweepVerdict(variant))...)
	}
}

// drawInterval draws the mean and the confidence interval of estimate as a line of characters.
func drawInterval(estimate results.Estimate, columnScale scale) string {
	if !estimate.Mean.IsFinite() {
		return ""
	}
	computeColumn := func(value float64) int {
		return int(math.Round(columnScale.computeFraction(value) * (curveColumnWidth - 1)))
	}
	line := slices.Repeat([]string{" "}, curveColumnWidth)
	if estimate.Low != nil {
		for column := computeColumn(*estimate.Low); column <= computeColumn(*estimate.High); column++ {
			line[column] = "─"
		}
	}
	line[computeColumn(float64(estimate.Mean))] = "●"
	return strings.Join(line, "")
}

func formatSweepVerdict(variant *results.VariantResult) string {
	switch {
	case variant.Totals == nil:
		return ""
	case variant.Totals.Reason != "":
		return "loses: " + variant.Totals.Reason
	}
	var losingPaths []string
	for _, path := range slices.Sorted(maps.Keys(variant.Queues)) {
		if variant.Queues[path].Verdict == results.VerdictLoses && variant.Totals.Verdict != results.VerdictLoses {
			losingPaths = append(losingPaths, path)
		}
	}
	switch len(losingPaths) {
	case 0:
		return string(variant.Totals.Verdict)
	case 1:
		return fmt.Sprintf("%s; %s loses", variant.Totals.Verdict, losingPaths[0])
	}
	return fmt.Sprintf("%s; %d queues lose", variant.Totals.Verdict, len(losingPaths))
}

// appendSweepNotes adds the problems of the first variants that have any: abnormal outcomes and unmet expectations.
func appendSweepNotes(comparison *results.Comparison, text *textBuffer) {
	const maxNotedVariants = 5
	notedCount := 0
	for _, variant := range comparison.Variants {
		notes := append(formatDiagnosis(variant), formatRunProblems(variant)...)
		if len(notes) == 0 {
			continue
		}
		notedCount++
		if notedCount <= maxNotedVariants {
			text.addLine("With " + variant.Name + ": " + strings.Join(notes, " "))
		}
	}
	if omittedCount := notedCount - maxNotedVariants; omittedCount > 0 {
		text.addLine(fmt.Sprintf("%d more variants have such runs; --json includes all.", omittedCount))
	}
}
