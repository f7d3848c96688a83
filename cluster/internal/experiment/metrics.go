package experiment

import (
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// newQueueResult aggregates the summaries of one queue, which are indexed by seed. baseline is nil if variant is itself
// the baseline. hasObservedTimes selects includeRunVariation.
//
// A seed on which the queue has no application is excluded, because its wait time of zero would count as a gain. The
// result is nil if that excludes every seed.
func newQueueResult(baseline, variant []*results.Queue, hasObservedTimes bool) *results.QueueResult {
	result := &results.QueueResult{Metrics: map[string]results.MetricResult{}}
	for _, metric := range results.ListComparedMetrics() {
		var samples, pairedBaseline, pairedVariant []float64
		for i, queue := range variant {
			if !hasApps(queue) {
				continue
			}
			samples = append(samples, metric.ReadValue(queue))
			if baseline != nil && hasApps(baseline[i]) {
				pairedBaseline = append(pairedBaseline, metric.ReadValue(baseline[i]))
				pairedVariant = append(pairedVariant, metric.ReadValue(queue))
			}
		}
		if len(samples) == 0 {
			return nil
		}
		metricResult := results.MetricResult{Estimate: estimateMean(samples)}
		if len(pairedBaseline) > 0 {
			metricResult.Change = estimateChange(pairedBaseline, pairedVariant, metric.IsHigherBetter)
			if hasObservedTimes {
				includeRunVariation(metricResult.Change, pairedBaseline, pairedVariant)
			}
		}
		result.Metrics[metric.Key] = metricResult
	}
	result.Verdict = combineVerdicts(result.Metrics)
	result.Reason = describeShortfall(baseline, variant)
	if result.Reason != "" {
		result.Verdict = results.VerdictLoses
		discountGains(result.Metrics)
	}
	return result
}

// describeShortfall returns how variant does less than baseline, or "" if it does not. Both are indexed by seed. It is
// the one rule by which compare and tune refuse a gain that comes from doing less.
func describeShortfall(baseline, variant []*results.Queue) string {
	var baselineCount, variantCount, seedCount, unboundedSeedCount int
	for i := range baseline {
		if !hasApps(baseline[i]) || !hasApps(variant[i]) {
			continue
		}
		seedCount++
		baselineCount += baseline[i].AppsFinished
		variantCount += variant[i].AppsFinished
		if math.IsInf(variant[i].JobS.Max, 1) {
			unboundedSeedCount++
		}
		if math.IsInf(baseline[i].JobS.Max, 1) {
			unboundedSeedCount--
		}
	}
	switch {
	case variantCount < baselineCount:
		return fmt.Sprintf("finishes fewer apps than the baseline: %d instead of %d, on %s",
			variantCount, baselineCount, textformat.FormatCount(seedCount, "seed"))
	case variantCount == baselineCount && unboundedSeedCount > 0:
		return "has apps that can never finish, on more seeds than the baseline"
	}
	return ""
}

// discountGains makes each gain unclear. The metrics of a variant that does less omit the cost of what it left out.
func discountGains(metrics map[string]results.MetricResult) {
	for _, metric := range metrics {
		if metric.Change != nil && metric.Change.Verdict == results.VerdictGains {
			metric.Change.Verdict = results.VerdictUnclear
		}
	}
}

func hasApps(queue *results.Queue) bool {
	return queue != nil && queue.AppsFinished+queue.AppsUnfinished > 0
}

// combineVerdicts returns the verdict of a queue. Starvation counts only if no other metric gains or loses: it is
// measured against the queue's guarantee, so reducing the guarantee reduces it without helping any application.
func combineVerdicts(metrics map[string]results.MetricResult) results.Verdict {
	hasVerdict := map[results.Verdict]bool{}
	for _, metric := range results.ListComparedMetrics() {
		change := metrics[metric.Key].Change
		if change != nil && !metric.IsComponent && metric.Key != results.StarvationMetricKey {
			hasVerdict[change.Verdict] = true
		}
	}
	starvationChange := metrics[results.StarvationMetricKey].Change
	switch {
	case hasVerdict[results.VerdictGains] && hasVerdict[results.VerdictLoses]:
		return results.VerdictMixed
	case !hasVerdict[results.VerdictGains] && !hasVerdict[results.VerdictLoses] && starvationChange != nil:
		hasVerdict[starvationChange.Verdict] = true
	}
	verdictsByPrecedence := []results.Verdict{
		results.VerdictGains, results.VerdictLoses, results.VerdictUnclear, results.VerdictSlight, results.VerdictSame,
	}
	for _, verdict := range verdictsByPrecedence {
		if hasVerdict[verdict] {
			return verdict
		}
	}
	return ""
}
