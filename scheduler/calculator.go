package scheduler

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// builtInTypeCount is the number of resource types that precede the custom ones: memory and vcores.
const builtInTypeCount = 2

// ResourceCalculator compares and rounds resources. The zero value is Hadoop's DefaultResourceCalculator, which
// considers only memory, and sets vcores to 1 in every positive result that it rounds.
type ResourceCalculator struct {
	// Dominant selects the DominantResourceCalculator, which considers every resource type and compares by the
	// dominant share: the largest fraction of the cluster's total over all types.
	Dominant        bool
	CustomTypeCount int // The number of custom resource types that the cluster declares.
}

// DimensionCount returns the number of resource types that the calculator considers.
func (c ResourceCalculator) DimensionCount() int {
	if c.Dominant {
		return builtInTypeCount + c.CustomTypeCount
	}
	return 1
}

// applyDefaultVCores converts a result of the default calculator to its memory and one vcore, or no vcore if the memory
// is not positive. It leaves a result of the dominant calculator unchanged.
func (c ResourceCalculator) applyDefaultVCores(result Resources) Resources {
	if c.Dominant {
		return result
	}
	return Resources{MemoryMB: result.MemoryMB, VCores: min(max(result.MemoryMB, 0), 1)}
}

// Compare compares left and right by their shares of total: the dominant shares first, then the next largest.
func (c ResourceCalculator) Compare(total, left, right Resources) int {
	if !c.Dominant {
		return cmp.Compare(left.MemoryMB, right.MemoryMB)
	}
	return c.compareShares(&total, &left, &right)
}

func (c ResourceCalculator) compareShares(total, left, right *Resources) int {
	switch {
	case *left == *right:
		return 0
	case total.IsZero():
		return compareComponentwise(left, right)
	}
	if c.CustomTypeCount == 0 && total.MemoryMB != 0 && total.VCores != 0 {
		leftMemory := float64(left.MemoryMB) / float64(total.MemoryMB)
		leftVCores := float64(left.VCores) / float64(total.VCores)
		rightMemory := float64(right.MemoryMB) / float64(total.MemoryMB)
		rightVCores := float64(right.VCores) / float64(total.VCores)
		return cmp.Or(
			cmp.Compare(max(leftMemory, leftVCores), max(rightMemory, rightVCores)),
			cmp.Compare(min(leftMemory, leftVCores), min(rightMemory, rightVCores)),
		)
	}
	var leftBuffer, rightBuffer [messages.DimensionCount]float64
	leftShares := c.appendSortedShares(leftBuffer[:0], total, left)
	rightShares := c.appendSortedShares(rightBuffer[:0], total, right)
	return slices.Compare(leftShares, rightShares)
}

// appendSortedShares appends resources / total for each resource type that is non-zero in total, in descending order.
func (c ResourceCalculator) appendSortedShares(shares []float64, total, resources *Resources) []float64 {
	for i := range c.DimensionCount() {
		if total.AmountAt(i) != 0 {
			shares = append(shares, float64(resources.AmountAt(i))/float64(total.AmountAt(i)))
			for j := len(shares) - 1; j > 0 && shares[j] > shares[j-1]; j-- {
				shares[j], shares[j-1] = shares[j-1], shares[j]
			}
		}
	}
	return shares
}

// compareComponentwise compares two unequal values. One is greater only if it is not smaller in any resource type.
// Otherwise the result is 0.
func compareComponentwise(left, right *Resources) int {
	switch {
	case right.FitsIn(*left):
		return 1
	case left.FitsIn(*right):
		return -1
	}
	return 0
}

// CompareDominantShare is [ResourceCalculator.Compare] without the tie-break on the smaller shares.
func (c ResourceCalculator) CompareDominantShare(total, left, right Resources) int {
	if !c.Dominant || total.IsZero() {
		return c.Compare(total, left, right)
	}
	return cmp.Compare(c.computeDominantShare(total, left), c.computeDominantShare(total, right))
}

func (c ResourceCalculator) computeDominantShare(total, resources Resources) (share float64) {
	for i := range c.DimensionCount() {
		if total.AmountAt(i) != 0 {
			share = max(share, float64(resources.AmountAt(i))/float64(total.AmountAt(i)))
		}
	}
	return share
}

// Min returns whichever of left and right compares lower, and left on a tie. It is not a componentwise minimum.
func (c ResourceCalculator) Min(total, left, right Resources) Resources {
	if c.Compare(total, left, right) <= 0 {
		return left
	}
	return right
}

// Max returns whichever of left and right compares higher, and left on a tie. It is not a componentwise maximum.
func (c ResourceCalculator) Max(total, left, right Resources) Resources {
	if c.Compare(total, left, right) >= 0 {
		return left
	}
	return right
}

// IsPositive reports whether resources compares higher than zero resources.
func (c ResourceCalculator) IsPositive(total, resources Resources) bool {
	return c.Compare(total, resources, Resources{}) > 0
}

// FitsIn reports whether required is at most available in every resource type that the calculator considers.
func (c ResourceCalculator) FitsIn(required, available Resources) bool {
	return required.MemoryMB <= available.MemoryMB && (!c.Dominant || required.FitsIn(available))
}

// IsAnyMajorResourceAboveZero reports whether any resource type that the calculator considers is positive.
func (c ResourceCalculator) IsAnyMajorResourceAboveZero(resources Resources) bool {
	return !c.FitsIn(resources, Resources{})
}

// IsAnyMajorResourceZeroOrNegative reports whether any resource type that the calculator considers is not positive.
func (c ResourceCalculator) IsAnyMajorResourceZeroOrNegative(resources Resources) bool {
	for i := range c.DimensionCount() {
		if resources.AmountAt(i) <= 0 {
			return true
		}
	}
	return false
}

// ComputeAvailableContainers returns how many containers of size required fit in available.
func (c ResourceCalculator) ComputeAvailableContainers(available, required Resources) int64 {
	count := int64(math.MaxInt32)
	for i := range c.DimensionCount() {
		if required.AmountAt(i) != 0 {
			count = min(count, available.AmountAt(i)/required.AmountAt(i))
		}
	}
	return count
}

// DivideShares divides the dominant share of numerator by that of denominator, both relative to total. The result can
// be infinite or NaN. It is Hadoop's ResourceCalculator.divide.
func (c ResourceCalculator) DivideShares(total, numerator, denominator Resources) float32 {
	if !c.Dominant {
		return DivideSafelyAsFloat(numerator.MemoryMB, denominator.MemoryMB)
	}
	return float32(c.computeDominantShare(total, numerator) / c.computeDominantShare(total, denominator))
}

// ComputeRatio returns the maximum of numerator / denominator over the resource types that the calculator considers.
func (c ResourceCalculator) ComputeRatio(numerator, denominator Resources) float32 {
	if !c.Dominant {
		return DivideSafelyAsFloat(numerator.MemoryMB, denominator.MemoryMB)
	}
	var ratio float32
	for i := range c.DimensionCount() {
		ratio = max(ratio, DivideSafelyAsFloat(numerator.AmountAt(i), denominator.AmountAt(i)))
	}
	return ratio
}

// NormalizeResource raises requested to minimum, rounds it up to a multiple of step, and caps it at maximum.
func (c ResourceCalculator) NormalizeResource(requested, minimum, maximum, step Resources) Resources {
	return c.applyDefaultVCores(c.RoundUp(requested.Max(minimum), step).Min(maximum))
}

// RoundUp rounds resources up to a multiple of step.
func (c ResourceCalculator) RoundUp(resources, step Resources) Resources {
	for i := range c.DimensionCount() {
		resources.SetAmount(i, roundUp(resources.AmountAt(i), step.AmountAt(i)))
	}
	return c.applyDefaultVCores(resources)
}

// RoundDown rounds resources towards zero to a multiple of step.
func (c ResourceCalculator) RoundDown(resources, step Resources) Resources {
	for i := range c.DimensionCount() {
		resources.SetAmount(i, roundDown(resources.AmountAt(i), step.AmountAt(i)))
	}
	return c.applyDefaultVCores(resources)
}

// MultiplyAndNormalizeUp multiplies resources by factor, and rounds the product up to a multiple of step.
func (c ResourceCalculator) MultiplyAndNormalizeUp(resources Resources, factor float64, step Resources) Resources {
	if !c.Dominant {
		// The outer float64 conversion prevents a fused multiply-add, which would round differently from Java.
		resources.MemoryMB = TruncateToInt64(float64(float64(resources.MemoryMB)*factor) + 0.5)
		return c.RoundUp(resources, step)
	}
	for i := range c.DimensionCount() {
		product := float32(float64(resources.AmountAt(i)) * factor)
		resources.SetAmount(i, TruncateToInt64(math.Ceil(float64(product))))
	}
	return c.RoundUp(resources, step)
}

// MultiplyAndNormalizeDown multiplies resources by factor, and rounds the product down to a multiple of step.
func (c ResourceCalculator) MultiplyAndNormalizeDown(resources Resources, factor float64, step Resources) Resources {
	return c.RoundDown(MultiplyAndRoundDown(resources, factor), step)
}

// DivideAndCeil divides resources by divisor and rounds up. The result is zero if divisor is 0.
func (c ResourceCalculator) DivideAndCeil(resources Resources, divisor int64) Resources {
	for i := range c.DimensionCount() {
		resources.SetAmount(i, divideAndCeil(resources.AmountAt(i), divisor))
	}
	return c.applyDefaultVCores(resources)
}

// DivideAndCeilFloat is [ResourceCalculator.DivideAndCeil] in float32 arithmetic.
func (c ResourceCalculator) DivideAndCeilFloat(resources Resources, divisor float32) Resources {
	if divisor == 0 {
		return Resources{}
	}
	for i := range c.DimensionCount() {
		quotient := float32(resources.AmountAt(i)) / divisor
		resources.SetAmount(i, TruncateToInt64(math.Ceil(float64(quotient))))
	}
	return c.applyDefaultVCores(resources)
}
