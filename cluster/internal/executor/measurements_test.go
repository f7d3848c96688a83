package executor

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestHistogramQuantileIsTightUpperBound(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		values := rapid.SliceOfN(rapid.Int64Range(0, 1<<50), 1, 200).Draw(t, "values")
		quantile := rapid.Float64Range(0.01, 1).Draw(t, "quantile")
		var halves [2]Histogram
		for i, value := range values {
			halves[i%2].AddValue(value)
		}
		halves[0].AddHistogram(&halves[1])
		slices.Sort(values)
		exact := values[int(math.Ceil(quantile*float64(len(values))))-1]
		if actual := halves[0].ComputeQuantile(quantile); actual < exact || actual > exact+exact/8 {
			t.Fatalf("quantile %g is %d, expected from %d to an eighth more", quantile, actual, exact)
		}
	})
}
