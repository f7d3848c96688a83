package scheduler

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
)

// TruncateToInt64 converts value as Java converts a double to a long: it rounds towards zero, maps NaN to 0, and
// saturates on overflow. In Go, the result for NaN and on overflow depends on the architecture.
func TruncateToInt64(value float64) int64 {
	switch {
	case value >= math.MaxInt64:
		return math.MaxInt64
	case value <= math.MinInt64:
		return math.MinInt64
	case math.IsNaN(value):
		return 0
	}
	return int64(value)
}

// MultiplyAndRoundDown multiplies each resource type by factor and rounds towards zero. Most of Hadoop's factors are
// float32 values, so 70% of 81920 MB is 57343 MB instead of 57344 MB.
func MultiplyAndRoundDown(resources Resources, factor float64) Resources {
	for i := range messages.DimensionCount {
		if amount := resources.AmountAt(i); amount != 0 {
			resources.SetAmount(i, TruncateToInt64(float64(amount)*factor))
		}
	}
	return resources
}

// MultiplyAndRoundUp multiplies each resource type by factor and rounds up.
func MultiplyAndRoundUp(resources Resources, factor float64) Resources {
	for i := range messages.DimensionCount {
		resources.SetAmount(i, TruncateToInt64(math.Ceil(float64(resources.AmountAt(i))*factor)))
	}
	return resources
}

// SubtractNonNegative returns left - right with memory and vcores clamped at zero. As in Hadoop, custom resource types
// are not clamped and can be negative.
func SubtractNonNegative(left, right Resources) Resources {
	difference := left.Sub(right)
	difference.MemoryMB = max(difference.MemoryMB, 0)
	difference.VCores = max(difference.VCores, 0)
	return difference
}

// DivideSafelyAsFloat divides in float32, and defines 0/0 as 0.
func DivideSafelyAsFloat(numerator, denominator int64) float32 {
	if numerator == 0 && denominator == 0 {
		return 0
	}
	return float32(numerator) / float32(denominator)
}

// divideAndCeil divides and rounds up. It returns 0 if denominator is 0.
func divideAndCeil(numerator, denominator int64) int64 {
	if denominator == 0 {
		return 0
	}
	return (numerator + denominator - 1) / denominator
}

func roundUp(amount, step int64) int64 {
	if step == 0 {
		return amount
	}
	return divideAndCeil(amount, step) * step
}

func roundDown(amount, step int64) int64 {
	if step == 0 {
		return amount
	}
	return amount / step * step
}
