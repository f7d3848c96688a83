package experiment

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/yarnlab/yarnlab/results"
)

const (
	// upperQuantile is the upper limit of a two-sided 95% confidence interval.
	upperQuantile = 0.975
	// minRelevantPercent is the smallest relative change that counts as a gain or a loss.
	minRelevantPercent = 1
)

func estimateMean(samples []float64) results.Estimate {
	sampleCount := float64(len(samples))
	mean, standardDeviation := stat.MeanStdDev(samples, nil)
	estimate := results.Estimate{Mean: results.Number(roundResult(mean)), SeedCount: len(samples)}
	if len(samples) > 1 && estimate.Mean.IsFinite() {
		distribution := distuv.StudentsT{Sigma: 1, Nu: sampleCount - 1}
		margin := distribution.Quantile(upperQuantile) * stat.StdErr(standardDeviation, sampleCount)
		estimate.Low = new(roundResult(mean - margin))
		estimate.High = new(roundResult(mean + margin))
	}
	return estimate
}

// roundResult rounds value to four decimals, or to eight if it is below 1, because the low-order digits differ between
// CPU architectures.
func roundResult(value float64) float64 {
	const decimals, smallValueDecimals = 4, 8
	if math.Abs(value) < 1 {
		return roundToDecimals(value, smallValueDecimals)
	}
	return roundToDecimals(value, decimals)
}

// estimateChange compares two samples whose elements at the same index come from the same seed.
func estimateChange(baseline, variant []float64, isHigherBetter bool) *results.Change {
	differences := make([]float64, len(baseline))
	for i := range baseline {
		if variant[i] != baseline[i] { // Two unbounded values are equal.
			differences[i] = variant[i] - baseline[i]
		}
	}
	change := &results.Change{Estimate: estimateMean(differences)}
	baselineMean := stat.Mean(baseline, nil)
	if baselineMean != 0 && !math.IsInf(baselineMean, 0) && change.Mean.IsFinite() {
		change.Percent = new(roundResult(100 * float64(change.Mean) / math.Abs(baselineMean)))
	}
	isIncrease := change.Mean > 0
	switch {
	case slices.Equal(baseline, variant):
		change.Verdict = results.VerdictSame
	case !isSignificant(change.Estimate):
		change.Verdict = results.VerdictUnclear
	case change.Percent != nil && math.Abs(*change.Percent) < minRelevantPercent:
		change.Verdict = results.VerdictSlight
	case isIncrease == isHigherBetter:
		change.Verdict = results.VerdictGains
	default:
		change.Verdict = results.VerdictLoses
	}
	return change
}

// isSignificant reports whether the confidence interval of change excludes zero. A change to or from an unbounded value
// is significant without an interval, unless there are changes in both directions.
func isSignificant(change results.Estimate) bool {
	return math.IsInf(float64(change.Mean), 0) || change.Low != nil && (*change.Low > 0 || *change.High < 0)
}
