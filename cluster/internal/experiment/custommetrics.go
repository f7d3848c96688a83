package experiment

import (
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/expression"
	"github.com/yarnlab/yarnlab/results"
)

var metricNamePattern = regexp.MustCompile(`^[\pL_][\pL\pN_.-]*$`)

// metricValue is the value of a custom metric in one run. If it has none, Error says why and Value is infinite, so that
// a run does not gain by lacking it.
type metricValue struct {
	Value results.Number `json:"value"`
	Error string         `json:"error,omitempty"`
}

func validateCustomMetrics(metrics []results.CustomMetric) error {
	for i, metric := range metrics {
		if !metricNamePattern.MatchString(metric.Name) || metric.Expression == "" {
			return fmt.Errorf("--metric %q: expected NAME=EXPR, as in cost=totals.waste_gbs, "+
				"where NAME has only alphanumeric characters, _, . and -", metric.Name)
		}
		hasSameName := func(other results.CustomMetric) bool { return other.Name == metric.Name }
		if slices.ContainsFunc(metrics[:i], hasSameName) {
			return fmt.Errorf("--metric has the name %s twice; give each name once", metric.Name)
		}
		if _, err := expression.CompileNumber(metric.Expression); err != nil {
			return fmt.Errorf("--metric %s: %w", metric.Name, err)
		}
	}
	return nil
}

func evaluateCustomMetrics(metrics []results.CustomMetric, runSummary *results.Summary) (values []metricValue) {
	for _, metric := range metrics {
		value, err := evaluateNumber(metric.Expression, runSummary)
		if err != nil {
			values = append(values, metricValue{Value: results.Number(math.Inf(1)), Error: err.Error()})
		} else {
			values = append(values, metricValue{Value: value})
		}
	}
	return values
}

// checkCustomMetricsHaveValues returns an error if a metric has no value in any run, as with a misspelled queue.
func checkCustomMetricsHaveValues(metrics []results.CustomMetric, runsByVariant [][]runResult) error {
	runs := slices.Concat(runsByVariant...)
	for i, metric := range metrics {
		if !slices.ContainsFunc(runs, func(run runResult) bool { return run.Metrics[i].Error == "" }) {
			return fmt.Errorf("--metric %s has no value in any run: %s", metric.Name, runs[0].Metrics[i].Error)
		}
	}
	return nil
}

// estimateCustomMetrics returns the results of metrics by name. baselineRuns is nil if variantRuns is the baseline.
func estimateCustomMetrics(
	metrics []results.CustomMetric, baselineRuns, variantRuns []runResult, hasObservedTimes bool,
) map[string]results.MetricResult {
	resultsByName := map[string]results.MetricResult{}
	for i, metric := range metrics {
		samples := selectMetricValues(variantRuns, i)
		result := results.MetricResult{Estimate: estimateMean(samples)}
		if baselineRuns != nil {
			baselineSamples := selectMetricValues(baselineRuns, i)
			result.Change = estimateChange(baselineSamples, samples, false)
			if hasObservedTimes {
				includeRunVariation(result.Change, baselineSamples, samples)
			}
		}
		resultsByName[metric.Name] = result
	}
	return resultsByName
}

func selectMetricValues(runs []runResult, metricIndex int) []float64 {
	values := make([]float64, len(runs))
	for i := range runs {
		values[i] = float64(runs[i].Metrics[metricIndex].Value)
	}
	return values
}

func (r *runResult) convertToRun(seed uint64) results.Run {
	run := results.Run{Seed: seed, Outcome: r.Outcome, EndS: r.EndS, Totals: r.Totals}
	for _, metric := range r.Metrics {
		run.Metrics = append(run.Metrics, metric.Value)
	}
	return run
}
