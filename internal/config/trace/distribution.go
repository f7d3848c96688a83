package trace

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
)

// maxSampleValue is the largest integer that a float64 represents exactly.
const maxSampleValue = 1 << 53

// distribution is a random variable of a SYNTH trace (Sample in SLS): a constant, a normal or log-normal distribution,
// or a discrete distribution. A nil *distribution represents an omitted field.
type distribution struct {
	Mean              *float64  `json:"val"`
	StandardDeviation *float64  `json:"std"`
	Type              string    `json:"dist"` // NORM, or LOGNORM (the default).
	DiscreteValues    []any     `json:"discrete"`
	DiscreteWeights   []float64 `json:"weights"`

	outcomes []weightedValue // Parsed from DiscreteValues and DiscreteWeights.
}

type weightedValue struct{ value, weight float64 }

func (v weightedValue) selectionWeight() float64 { return v.weight }

// validateAndInitialize must be called before the first sample.
func (d *distribution) validateAndInitialize() error {
	switch {
	case d == nil:
		return nil
	case (d.Mean == nil) == (d.DiscreteValues == nil):
		return errors.New("each distribution requires exactly one of val and discrete")
	case d.Type != "" && !strings.EqualFold(d.Type, "NORM") && !strings.EqualFold(d.Type, "LOGNORM"):
		return fmt.Errorf("dist must be NORM or LOGNORM, found %q", d.Type)
	case d.Mean != nil:
		return nil
	case d.DiscreteWeights != nil && len(d.DiscreteWeights) != len(d.DiscreteValues):
		return fmt.Errorf("discrete has %d entries, but weights has %d", len(d.DiscreteValues), len(d.DiscreteWeights))
	}
	for i, rawValue := range d.DiscreteValues {
		value, err := strconv.ParseFloat(fmt.Sprint(rawValue), 64)
		if err != nil {
			return fmt.Errorf("discrete contains %v, which is not a number", rawValue)
		}
		outcome := weightedValue{value: value, weight: 1}
		if d.DiscreteWeights != nil {
			outcome.weight = d.DiscreteWeights[i]
		}
		d.outcomes = append(d.outcomes, outcome)
	}
	if !hasValidWeights(d.outcomes) {
		return errors.New("discrete requires at least one positive weight and no negative weight")
	}
	return nil
}

func (d *distribution) hasPositiveMean() bool { return d != nil && d.Mean != nil && *d.Mean > 0 }

// sampleInt returns a sample multiplied by scale, rounded, and clamped to [0, maxSampleValue]. It returns 0 if d is
// nil.
func (d *distribution) sampleInt(random *rand.Rand, scale float64) int64 {
	if d == nil {
		return 0
	}
	value := math.Round(d.sampleFloat(random) * scale)
	if value > 0 {
		return int64(min(value, maxSampleValue))
	}
	return 0
}

// sampleFloat returns one sample. The float64 conversions prevent fused multiply-add, whose results differ between
// architectures.
func (d *distribution) sampleFloat(random *rand.Rand) float64 {
	if d.Mean == nil {
		return d.outcomes[sampleWeightedIndex(random, d.outcomes)].value
	}
	mean := *d.Mean
	if d.StandardDeviation == nil || mean <= 0 {
		return mean
	}
	deviation := *d.StandardDeviation
	if deviation == 0 {
		deviation = mean / 6 // SLS treats 0 as unset and uses this default.
	}
	if strings.EqualFold(d.Type, "NORM") {
		return mean + float64(deviation*random.NormFloat64())
	}
	logVariance := math.Log1p(deviation * deviation / (mean * mean))
	return mean * math.Exp(float64(math.Sqrt(logVariance)*random.NormFloat64())-logVariance/2)
}

// weighted is an item that can be selected at random, with a probability proportional to its weight.
type weighted interface{ selectionWeight() float64 }

// sumWeights returns the total weight of items, or 0 if any weight is negative.
func sumWeights[T weighted](items []T) (total float64) {
	for _, item := range items {
		if item.selectionWeight() < 0 {
			return 0
		}
		total += item.selectionWeight()
	}
	return total
}

// hasValidWeights reports whether items has at least one positive weight and no negative weight.
func hasValidWeights[T weighted](items []T) bool { return sumWeights(items) > 0 }

// sampleWeightedIndex returns the index of a random item, with a probability proportional to its weight.
func sampleWeightedIndex[T weighted](random *rand.Rand, items []T) int {
	remaining := float64(random.Float64() * sumWeights(items))
	for i, item := range items {
		remaining -= item.selectionWeight()
		if remaining < 0 {
			return i
		}
	}
	return len(items) - 1
}
