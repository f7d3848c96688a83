package comparison

import (
	"cmp"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/results"
)

// plottedMetric is a custom metric, or a compared metric of the totals.
type plottedMetric struct {
	label          string
	isHigherBetter bool
	readEstimate   func(*results.VariantResult) results.Estimate
}

func listCustomMetrics(comparison *results.Comparison) (metrics []plottedMetric) {
	for _, metric := range comparison.CustomMetrics {
		readEstimate := func(variant *results.VariantResult) results.Estimate {
			return variant.Metrics[metric.Name].Estimate
		}
		metrics = append(metrics, plottedMetric{label: metric.Name, readEstimate: readEstimate})
	}
	return metrics
}

func newTotalsMetric(compared results.ComparedMetric) plottedMetric {
	readEstimate := func(variant *results.VariantResult) results.Estimate {
		if variant.Totals == nil {
			return results.Estimate{}
		}
		return variant.Totals.Metrics[compared.Key].Estimate
	}
	return plottedMetric{label: compared.Label, isHigherBetter: compared.IsHigherBetter, readEstimate: readEstimate}
}

// listVaryingMetrics returns the compared metrics of the totals whose means differ between variants. If keys are given,
// it returns only those. It always includes the mean job time, so that there is something to plot.
func listVaryingMetrics(comparison *results.Comparison, keys ...string) (metrics []plottedMetric) {
	for _, compared := range results.ListComparedMetrics() {
		metric := newTotalsMetric(compared)
		isVarying := slices.ContainsFunc(comparison.Variants, func(variant *results.VariantResult) bool {
			return metric.readEstimate(variant).Mean != metric.readEstimate(comparison.Variants[0]).Mean
		})
		isSelected := len(keys) == 0 || slices.Contains(keys, compared.Key)
		if isSelected && (isVarying || compared.Key == results.MeanJobTimeMetricKey) {
			metrics = append(metrics, metric)
		}
	}
	return metrics
}

// findIncompleteVariants returns the variants that leave more applications unfinished than some other variant. Their
// metrics omit part of the work, so they are marked and never reported as the lowest.
func findIncompleteVariants(comparison *results.Comparison) map[*results.VariantResult]bool {
	unfinishedCounts := make([]int, len(comparison.Variants))
	for i, variant := range comparison.Variants {
		for j := range variant.Runs {
			unfinishedCounts[i] += variant.Runs[j].Totals.AppsUnfinished
		}
	}
	minCount := slices.Min(unfinishedCounts)
	isIncomplete := map[*results.VariantResult]bool{}
	for i, variant := range comparison.Variants {
		if unfinishedCounts[i] > minCount {
			isIncomplete[variant] = true
		}
	}
	return isIncomplete
}

// findBestVariant returns the first variant with the best mean of metric, among those that are not incomplete.
func findBestVariant(
	comparison *results.Comparison, metric plottedMetric, isIncomplete map[*results.VariantResult]bool,
) *results.VariantResult {
	candidates := slices.DeleteFunc(slices.Clone(comparison.Variants), func(variant *results.VariantResult) bool {
		return isIncomplete[variant]
	})
	compareMeans := func(left, right *results.VariantResult) int {
		return cmp.Compare(metric.readEstimate(left).Mean, metric.readEstimate(right).Mean)
	}
	if metric.isHigherBetter {
		return slices.MaxFunc(candidates, compareMeans)
	}
	return slices.MinFunc(candidates, compareMeans)
}

// listVaryingAxes returns the axes that have at least two values.
func listVaryingAxes(comparison *results.Comparison) []results.Axis {
	isConstant := func(axis results.Axis) bool { return len(axis.Values) < 2 }
	return slices.DeleteFunc(slices.Clone(comparison.Axes), isConstant)
}

// shortenKey abbreviates a Hadoop property to the last component of its key, unless the key names a queue.
func shortenKey(key string) string {
	if strings.HasPrefix(key, "yarn.") && !strings.Contains(key, ".root.") {
		return key[strings.LastIndexByte(key, '.')+1:]
	}
	return key
}
