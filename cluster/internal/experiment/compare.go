package experiment

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// CompareVariants simulates each of variants on seedCount consecutive seeds. The first variant is the baseline, and its
// seed is the first seed.
func (e *Executor) CompareVariants(
	ctx context.Context, variants []Variant, seedCount int, metrics ...results.CustomMetric,
) (*results.Comparison, error) {
	if len(variants) < 2 {
		return nil, errors.New("compare requires at least two variants; " +
			"give --vary KEY=A,B, or two scenarios or configurations")
	}
	if maxSeedCount := maxRunCount / len(variants); seedCount < 1 || seedCount > maxSeedCount {
		return nil, fmt.Errorf("--seeds must be from 1 to %d for %d variants (at most %d runs), got %d",
			maxSeedCount, len(variants), maxRunCount, seedCount)
	}
	if err := validateCustomMetrics(metrics); err != nil {
		return nil, err
	}
	comparison := &results.Comparison{Format: jsonFormatVersion, Axes: buildAxes(variants), CustomMetrics: metrics}
	files := source.NewFileSet(ctx)
	jobs := make([]simulationJob, len(variants))
	for i, variant := range variants {
		// Loading validates the variant before any run, and adds its inputs to files for the workers.
		loaded, err := scenario.LoadFromFiles(files, variant.Request)
		if err != nil {
			return nil, err
		}
		e.reportWarnings(loaded)
		if i == 0 {
			comparison.Name = loaded.Plan.Name
			comparison.Seeds = listConsecutiveSeeds(loaded.Plan.Seed, seedCount)
		}
		jobs[i] = simulationJob{Request: variant.Request, Metrics: metrics}
	}
	e.Runner.TrackProgress(len(jobs)*seedCount, e.OnProgress)
	runsByVariant, err := e.runJobsOnSeeds(ctx, files, jobs, comparison.Seeds)
	if err != nil {
		return nil, err
	}
	for i, variant := range variants {
		if err := addVariant(comparison, variant.Name, runsByVariant[0], runsByVariant[i]); err != nil {
			return nil, err
		}
		comparison.Variants[i].Settings = variant.indexSettings()
	}
	if err := checkCustomMetricsHaveValues(metrics, runsByVariant); err != nil {
		return nil, err
	}
	return comparison, nil
}

// addVariant aggregates variantRuns, and compares them with baselineRuns unless this is the first variant. Both slices
// are indexed like comparison.Seeds.
func addVariant(comparison *results.Comparison, name string, baselineRuns, variantRuns []runResult) error {
	if len(comparison.Variants) == 0 {
		baselineRuns = nil
		comparison.JobTimeError = computeMeanJobTimeError(variantRuns)
	}
	hasObservedTimes := comparison.JobTimeError != nil
	result := &results.VariantResult{
		Name:          name,
		OutcomeCounts: map[string]int{},
		Queues:        map[string]*results.QueueResult{},
	}
	for i, run := range variantRuns {
		if run.Error != "" {
			return fmt.Errorf("variant %s, seed %d: %s", name, comparison.Seeds[i], run.Error)
		}
		result.Runs = append(result.Runs, run.convertToRun(comparison.Seeds[i]))
		result.SchedulingMode = run.SchedulingMode
		result.OutcomeCounts[run.Outcome]++
		isFirstLivelock := run.Outcome == messages.OutcomeLivelock && result.OutcomeCounts[run.Outcome] == 1
		if isFirstLivelock || result.Diagnosis == "" && run.Diagnosis != "" {
			result.Diagnosis = fmt.Sprintf("seed %d: %s", comparison.Seeds[i], run.Diagnosis)
		}
		for path, queue := range run.Queues {
			if result.Queues[path] == nil && hasApps(queue) {
				result.Queues[path] = newQueueResult(
					selectQueue(baselineRuns, path), selectQueue(variantRuns, path), hasObservedTimes)
			}
		}
	}
	result.Totals = newQueueResult(selectTotals(baselineRuns), selectTotals(variantRuns), hasObservedTimes)
	result.Metrics = estimateCustomMetrics(comparison.CustomMetrics, baselineRuns, variantRuns, hasObservedTimes)
	if result.Totals != nil && result.Totals.Reason != "" {
		discountGains(result.Metrics)
	}
	recordUnmetExpectations(result, comparison.Seeds, variantRuns)
	comparison.Variants = append(comparison.Variants, result)
	return nil
}

func recordUnmetExpectations(result *results.VariantResult, seeds []uint64, runs []runResult) {
	isRecorded := map[string]bool{}
	for i, run := range runs {
		if len(run.UnmetExpectations) > 0 {
			result.UnmetRunCount++
		}
		for _, text := range slices.Sorted(maps.Keys(run.UnmetExpectations)) {
			if !isRecorded[text] {
				isRecorded[text] = true
				message := fmt.Sprintf("seed %d: %s", seeds[i], run.UnmetExpectations[text])
				result.UnmetExpectations = append(result.UnmetExpectations, message)
			}
		}
	}
}

// selectQueue returns the summary of the queue at path in each of runs. It is nil for a run without that queue.
func selectQueue(runs []runResult, path string) []*results.Queue {
	var queues []*results.Queue
	for i := range runs {
		queues = append(queues, runs[i].Queues[path])
	}
	return queues
}

// selectTotals returns the totals of each of runs.
func selectTotals(runs []runResult) []*results.Queue {
	var totals []*results.Queue
	for i := range runs {
		totals = append(totals, &runs[i].Totals.Queue)
	}
	return totals
}
