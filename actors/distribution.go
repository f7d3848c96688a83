package actors

import "math"

// DistributionKind is a family of distributions. It determines which fields of a [Distribution] are used.
type DistributionKind string

const (
	// Exponential has the mean Scale.
	Exponential DistributionKind = "exponential"
	// Lognormal has the median Scale, and its logarithm has the standard deviation Shape.
	Lognormal DistributionKind = "lognormal"
	// Pareto has the minimum Scale and the tail index Shape. If Max is not 0, it is the bounded Pareto distribution.
	Pareto DistributionKind = "pareto"
	// Empirical gives each element of Values the same probability.
	Empirical DistributionKind = "empirical"
)

// Distribution is a probability distribution of non-negative numbers. Its JSON keys are part of the listing that an
// external ApplicationMaster gets.
type Distribution struct {
	Kind   DistributionKind `json:"type"`
	Scale  float64          `json:"scale,omitempty"`
	Shape  float64          `json:"shape,omitempty"`
	Max    float64          `json:"max,omitempty"`
	Values []float64        `json:"values,omitempty"` // In ascending order.
}

// SampleFloat maps randomValue to a value of d, which is the same on every architecture. One randomValue selects the
// same quantile under any parameters, so the variants of a sweep stay paired. The result may be infinite.
func (d *Distribution) SampleFloat(randomValue uint64) float64 {
	switch d.Kind {
	case Lognormal:
		return d.Scale * computeExp(d.Shape*sampleStandardNormal(randomValue))
	case Empirical:
		return d.Values[SampleUniform(randomValue, 0, int64(len(d.Values)-1))]
	}
	return d.computeQuantile(sampleOpenUnitInterval(randomValue))
}

// SampleInt is SampleFloat, rounded and clamped to the closed interval [low, high].
func (d *Distribution) SampleInt(randomValue uint64, low, high int64) int64 {
	return int64(min(max(math.Round(d.SampleFloat(randomValue)), float64(low)), float64(high)))
}

// ComputeMedian returns the median of d.
func (d *Distribution) ComputeMedian() float64 {
	switch d.Kind {
	case Lognormal:
		return d.Scale
	case Empirical:
		return d.Values[len(d.Values)/2]
	}
	return d.computeQuantile(0.5)
}

// computeQuantile is the inverse distribution function of Exponential and Pareto.
func (d *Distribution) computeQuantile(probability float64) float64 {
	if d.Kind == Exponential {
		return d.Scale * -computeLog(1-probability)
	}
	if d.Max > 0 {
		probability = float64(probability * (1 - computeExp(d.Shape*computeLog(d.Scale/d.Max))))
	}
	return d.Scale * computeExp(-computeLog(1-probability)/d.Shape)
}

// sampleOpenUnitInterval maps randomValue uniformly to (0, 1). Every operation is exact.
func sampleOpenUnitInterval(randomValue uint64) float64 {
	return float64(randomValue>>11|1) / (1 << 53)
}

// sampleStandardNormal uses Marsaglia's polar method, which needs no trigonometric function. randomValue seeds the
// points that it tries.
func sampleStandardNormal(randomValue uint64) float64 {
	for i := uint64(0); ; i += 2 {
		x := 2*sampleOpenUnitInterval(uint64(Key(randomValue).DeriveKey(i))) - 1
		y := 2*sampleOpenUnitInterval(uint64(Key(randomValue).DeriveKey(i+1))) - 1
		squaredRadius := float64(x*x) + float64(y*y)
		if squaredRadius < 1 {
			return x * math.Sqrt(-2*computeLog(squaredRadius)/squaredRadius)
		}
	}
}

// math.Log and math.Exp have assembly versions whose last bits differ between architectures. computeLog and computeExp
// use only correctly rounded operations, and their float64 conversions prevent fused multiply-add.
const (
	// seriesTermCount makes the truncation error of both series smaller than the rounding error.
	seriesTermCount = 14
	// maxExpArgument is beyond the arguments at which the exponential overflows and underflows.
	maxExpArgument = 800
)

// computeLog returns the natural logarithm of a positive, finite x.
func computeLog(x float64) float64 {
	fraction, exponent := math.Frexp(x)
	if fraction < math.Sqrt2/2 {
		fraction = math.Ldexp(fraction, 1)
		exponent--
	}
	// log(fraction) = 2 * (ratio + ratio^3/3 + ratio^5/5 + ...)
	ratio := (fraction - 1) / (fraction + 1)
	sum := 0.0
	for i := seriesTermCount - 1; i >= 0; i-- {
		sum = float64(sum*ratio*ratio) + 1/float64(2*i+1)
	}
	return float64(2*ratio*sum) + float64(float64(exponent)*math.Ln2)
}

// computeExp returns e to the power of x.
func computeExp(x float64) float64 {
	x = float64(min(max(x, -maxExpArgument), maxExpArgument))
	exponent := math.Round(x / math.Ln2)
	remainder := x - float64(exponent*math.Ln2)
	sum := 1.0
	for i := seriesTermCount; i > 0; i-- {
		sum = 1 + sum*remainder/float64(i)
	}
	return math.Ldexp(sum, int(exponent))
}
