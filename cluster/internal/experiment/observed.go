package experiment

import (
	"math"

	"gonum.org/v1/gonum/stat"

	"github.com/yarnlab/yarnlab/results"
)

// computeMeanJobTimeError returns the mean job time error of runs, or nil if their scenario has no observed times.
func computeMeanJobTimeError(runs []runResult) *float64 {
	var samples []float64
	for i := range runs {
		if jobTimeError := runs[i].Totals.JobTimeError; jobTimeError != nil {
			samples = append(samples, *jobTimeError)
		}
	}
	if len(samples) == 0 {
		return nil
	}
	return new(roundResult(stat.Mean(samples, nil)))
}

// includeRunVariation widens the interval of change to at least the standard deviation of the difference between one
// run of baseline and one of variant, and makes it unclear if it then contains zero.
//
// More seeds would make any change of a mean significant. But an imported scenario stands for a real cluster, on which
// a change below the variation between runs cannot be told from it, and is within the model's error.
func includeRunVariation(change *results.Change, baseline, variant []float64) {
	if change.Low == nil || change.Verdict == results.VerdictSame {
		return
	}
	margin := math.Sqrt(stat.Variance(baseline, nil) + stat.Variance(variant, nil))
	if math.IsNaN(margin) { // A value is unbounded in both.
		return
	}
	change.Low = new(min(*change.Low, roundResult(float64(change.Mean)-margin)))
	change.High = new(max(*change.High, roundResult(float64(change.Mean)+margin)))
	if !isSignificant(change.Estimate) {
		change.Verdict = results.VerdictUnclear
	}
}
