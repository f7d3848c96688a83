package actors

import (
	"math"
	"slices"
	"testing"
)

func TestLogAndExpMatchStandardLibrary(t *testing.T) {
	for exponent := -40.0; exponent < 40; exponent += 0.0137 {
		expected := math.Exp(exponent)
		if actual := computeExp(exponent); math.Abs(actual/expected-1) > 1e-13 {
			t.Fatalf("exp(%g): expected %g, actual %g", exponent, expected, actual)
		}
		if actual := computeLog(expected); math.Abs(actual-exponent) > 1e-13 {
			t.Fatalf("log(%g): expected %g, actual %g", expected, exponent, actual)
		}
	}
}

// The Kolmogorov-Smirnov test compares the samples with each distribution function, at a significance of 0.001.
func TestSamplesFollowDistributionFunction(t *testing.T) {
	const sampleCount = 20_000
	for _, test := range []struct {
		distribution Distribution
		computeCDF   func(x float64) float64
	}{
		{Distribution{Kind: Exponential, Scale: 30}, func(x float64) float64 { return 1 - math.Exp(-x/30) }},
		{
			Distribution{Kind: Lognormal, Scale: 40, Shape: 0.8},
			func(x float64) float64 { return math.Erfc(-math.Log(x/40)/0.8/math.Sqrt2) / 2 },
		},
		{Distribution{Kind: Pareto, Scale: 20, Shape: 1.1}, func(x float64) float64 { return 1 - math.Pow(20/x, 1.1) }},
		{
			Distribution{Kind: Pareto, Scale: 20, Shape: 1.1, Max: 100},
			func(x float64) float64 { return (1 - math.Pow(20/x, 1.1)) / (1 - math.Pow(0.2, 1.1)) },
		},
	} {
		samples := make([]float64, sampleCount)
		for i := range samples {
			samples[i] = test.distribution.SampleFloat(ComputeRandomValue(1, Key(i)))
		}
		slices.Sort(samples)
		for i, sample := range samples {
			if math.Abs(test.computeCDF(sample)-float64(i)/sampleCount) > 1.95/math.Sqrt(sampleCount) {
				t.Fatalf("%+v: sample %d of %d is %g", test.distribution, i, sampleCount, sample)
			}
		}
		if actual := test.computeCDF(test.distribution.ComputeMedian()); math.Abs(actual-0.5) > 1e-9 {
			t.Errorf("%+v: expected the probability 0.5 at the median, actual %g", test.distribution, actual)
		}
	}
}

func TestSampleIntClampsExtremeValues(t *testing.T) {
	for _, distribution := range []Distribution{
		{Kind: Exponential, Scale: 1e12},
		{Kind: Lognormal, Scale: 5, Shape: 2e9},
		{Kind: Pareto, Scale: 5, Shape: 1e-300},
		{Kind: Pareto, Scale: 5, Shape: 2e9, Max: 7},
		{Kind: Empirical, Values: []float64{0, 1e15}},
	} {
		for _, randomValue := range []uint64{0, 1, 1 << 63, math.MaxUint64} {
			if actual := distribution.SampleInt(randomValue, 1, 1000); actual < 1 || actual > 1000 {
				t.Errorf("%+v with %d: expected 1 to 1000, actual %d", distribution, randomValue, actual)
			}
		}
	}
}

// A different checksum means that this architecture, or a change to the code, alters the results of every scenario
// with a distribution.
func TestSamplesAreReproducible(t *testing.T) {
	var actual Key
	for _, distribution := range []Distribution{
		{Kind: Exponential, Scale: 30},
		{Kind: Lognormal, Scale: 40, Shape: 0.8},
		{Kind: Pareto, Scale: 20, Shape: 1.1, Max: 3600},
	} {
		for i := range 1000 {
			actual = actual.DeriveKey(math.Float64bits(distribution.SampleFloat(ComputeRandomValue(1, Key(i)))))
		}
	}
	if expected := Key(0xc1c24e54f760444c); actual != expected {
		t.Errorf("expected the checksum %#x, actual %#x", expected, actual)
	}
}
