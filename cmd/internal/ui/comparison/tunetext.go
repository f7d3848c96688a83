package comparison

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// maxPrintedParetoPoints limits the rows of the Pareto front's table. The JSON output has the whole front.
const maxPrintedParetoPoints = 10

// formatTuningSummary states the objective, how much the best trial improves it, and any violated constraints.
func formatTuningSummary(tuning *results.TuningResult) []string {
	lines := []string{
		fmt.Sprintf("Ran %d trials to minimize %s.", len(tuning.Trials), tuning.Objective),
		formatObjectiveChange(tuning),
	}
	if len(tuning.BestSettings) == 0 { // Otherwise the comparison that follows states it.
		lines = append(lines, formatJobTimeError(tuning.Comparison)...)
	}
	lines = append(lines, formatDisqualifications(tuning)...)
	if len(tuning.BestSettings) == 0 {
		lines = append(lines, formatVariantPreface(tuning.Comparison.Variants[0])...)
	}
	if tuning.BestTrial.ViolationCount > 0 {
		lines = append(lines, "No trial satisfied the constraints and invariants on every search seed. "+
			"The best trial has the fewest violations.")
	}
	if len(tuning.ValidationFailures) > 0 {
		lines = append(lines, fmt.Sprintf("On %d validation seeds, %s failed, first on %s",
			len(tuning.Comparison.Seeds), textformat.FormatCount(len(tuning.ValidationFailures), "check"),
			tuning.ValidationFailures[0]))
	}
	return lines
}

// formatDisqualifications counts the disqualified trials, and gives the reason of the first.
func formatDisqualifications(tuning *results.TuningResult) []string {
	isQualified := func(trial *results.Trial) bool { return trial.Disqualification == "" }
	disqualified := slices.DeleteFunc(slices.Clone(tuning.Trials), isQualified)
	if len(disqualified) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Disqualified %s. For example, with %s the scenario %s.",
		textformat.FormatCount(len(disqualified), "trial"), formatSettings(disqualified[0]),
		disqualified[0].Disqualification)}
}

func formatObjectiveChange(tuning *results.TuningResult) string {
	subject := fmt.Sprintf("On %d validation seeds the best trial", len(tuning.Comparison.Seeds))
	baselineMean := formatNumber(tuning.BaselineObjective.Mean)
	tunedMean := formatNumber(tuning.TunedObjective.Mean)
	change := tuning.TunedObjective.Change
	switch {
	case len(tuning.BestSettings) == 0:
		return "No trial is better than the unchanged scenario."
	case tuning.IsConfirmed && tuning.BestTrial.LostAppCount < tuning.Trials[0].LostAppCount:
		return fmt.Sprintf("%s finishes apps that the unchanged scenario does not, and gives %s.", subject, tunedMean)
	case change == nil:
		return fmt.Sprintf("%s gives %s. In the unchanged scenario the objective has no value.", subject, tunedMean)
	case change.Verdict == results.VerdictGains && change.Low == nil:
		return fmt.Sprintf("%s reduces it from %s to %s.", subject, baselineMean, tunedMean)
	case change.Verdict == results.VerdictGains:
		return fmt.Sprintf("%s reduces it from %s to %s (95%% interval of the change: %s).",
			subject, baselineMean, tunedMean, formatInterval(change.Estimate))
	default:
		return fmt.Sprintf("%s changes it from %s to %s, which does not confirm an improvement.",
			subject, baselineMean, tunedMean)
	}
}

// formatSettings returns the settings of trial on one line.
func formatSettings(trial *results.Trial) string {
	if len(trial.Settings) == 0 {
		return "unchanged"
	}
	var assignments []string
	for _, key := range slices.Sorted(maps.Keys(trial.Settings)) {
		assignments = append(assignments, shortenKey(key)+"="+trial.Settings[key])
	}
	return strings.Join(assignments, " ")
}

// WriteTuningText writes the best settings, their comparison with the baseline, the Pareto front and the XML files.
func WriteTuningText(w io.Writer, tuning *results.TuningResult) error {
	text := newTextBuffer()
	text.addLines(formatTuningSummary(tuning))
	for _, key := range slices.Sorted(maps.Keys(tuning.BestSettings)) {
		text.addLine("  --set " + key + "=" + tuning.BestSettings[key])
	}
	if len(tuning.BestSettings) > 0 {
		text.addLine()
		appendComparison(tuning.Comparison, text)
	}
	text.addLine()
	appendParetoFront(tuning, text)
	for _, name := range slices.Sorted(maps.Keys(tuning.XMLFiles)) {
		text.addLine()
		text.addLine("For " + name + ":")
		for line := range strings.Lines(tuning.XMLFiles[name]) {
			text.addLine(strings.TrimRight(strings.ReplaceAll(line, "\t", "  "), "\r\n"))
		}
	}
	return text.writeTo(w)
}

// appendParetoFront adds a table of evenly spaced trials of the front, which includes both ends.
func appendParetoFront(tuning *results.TuningResult, text *textBuffer) {
	text.addLine("Trade-off between starvation and waste (Pareto front), on the search seeds:")
	text.addLine("starved, GiB·s", "waste, GiB·s", "mean wait, s", "mean job, s", "settings")
	rowCount := min(len(tuning.ParetoFront), maxPrintedParetoPoints)
	for rowIndex := range rowCount {
		trial := tuning.ParetoFront[rowIndex*(len(tuning.ParetoFront)-1)/max(rowCount-1, 1)]
		text.addLine(formatNumber(trial.StarvedGBS), formatNumber(trial.WasteGBS),
			formatNumber(trial.WaitS), formatNumber(trial.JobS), formatSettings(trial))
	}
}
