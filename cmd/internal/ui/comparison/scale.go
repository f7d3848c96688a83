package comparison

import (
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/results"
)

const (
	// targetTickCount is the approximate number of intervals between the ticks of a value axis.
	targetTickCount = 4
	// minLogarithmicRatio is the smallest ratio between the ends of an axis for which it can be logarithmic.
	minLogarithmicRatio = 8
)

// scale maps the values from low to high to fractions from 0 to 1.
type scale struct {
	low, high     float64
	isLogarithmic bool
}

// fitScale returns the linear scale that spans values.
func fitScale(values []float64) scale {
	if len(values) == 0 {
		return scale{}
	}
	return scale{low: slices.Min(values), high: slices.Max(values)}
}

// fitPositionScale returns the scale that spans positions. It is logarithmic if that spaces them more evenly.
func fitPositionScale(positions []float64) scale {
	linear := fitScale(positions)
	if linear.low <= 0 || linear.high < minLogarithmicRatio*linear.low {
		return linear
	}
	logarithmic := linear
	logarithmic.isLogarithmic = true
	sorted := slices.Sorted(slices.Values(positions))
	if logarithmic.computeLargestGap(sorted) < linear.computeLargestGap(sorted) {
		return logarithmic
	}
	return linear
}

func (s scale) computeLargestGap(sortedValues []float64) (largestGap float64) {
	for i := 1; i < len(sortedValues); i++ {
		largestGap = max(largestGap, s.computeFraction(sortedValues[i])-s.computeFraction(sortedValues[i-1]))
	}
	return largestGap
}

// computeFraction limits its result to the range from 0 to 1. A scale of one value puts it in the middle.
func (s scale) computeFraction(value float64) float64 {
	if s.low == s.high {
		return 0.5
	}
	value = min(max(value, s.low), s.high)
	if s.isLogarithmic {
		return math.Log(value/s.low) / math.Log(s.high/s.low)
	}
	return (value - s.low) / (s.high - s.low)
}

// extendToTicks returns a linear scale that contains s and ends at round numbers, and its ticks.
func (s scale) extendToTicks() (extended scale, ticks []float64) {
	if s.low == s.high {
		return s, []float64{s.low}
	}
	minStep := (s.high - s.low) / (targetTickCount + 1)
	magnitude := math.Pow10(int(math.Floor(math.Log10(minStep))))
	multiples := []float64{1, 2, 5, 10, 20}
	step := magnitude * multiples[slices.IndexFunc(multiples, func(m float64) bool { return m*magnitude >= minStep })]
	firstMultiple := math.Floor(s.low / step)
	for i := range int(math.Ceil(s.high/step)-firstMultiple) + 1 {
		ticks = append(ticks, (firstMultiple+float64(i))*step)
	}
	return fitScale(ticks), ticks
}

// listEstimateBounds returns the finite means of metric in variants, and the limits of their intervals. It raises a
// negative limit to zero if the mean is not negative, because most metrics cannot be.
func listEstimateBounds(variants []*results.VariantResult, metric plottedMetric) (values []float64) {
	for _, variant := range variants {
		estimate := metric.readEstimate(variant)
		if estimate.Mean.IsFinite() {
			values = append(values, float64(estimate.Mean))
		}
		switch {
		case estimate.Low != nil && estimate.Mean >= 0:
			values = append(values, max(*estimate.Low, 0), *estimate.High)
		case estimate.Low != nil:
			values = append(values, *estimate.Low, *estimate.High)
		}
	}
	return values
}
