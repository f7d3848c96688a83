package capacity

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// computeMixedChildCapacities sets the capacities of the children of parent in MixedCapacityMode, separately for each
// resource type. Absolute capacities are assigned first, percentages apply to the remainder, and weights divide what is
// left after that.
func (s *Scheduler) computeMixedChildCapacities(parent *Queue, partition *scheduler.Partition) {
	if parent.FindPartitionConfig(partition.Name) == nil {
		return
	}
	const builtInTypeCount = messages.DimensionCount - messages.MaxCustomResources
	for dimension := range builtInTypeCount + s.calculator.CustomTypeCount {
		calculation := newResourceCalculation(parent, partition, dimension)
		for _, unit := range [...]CapacityUnit{UnitAbsolute, UnitPercentage, UnitWeight} {
			remainingForUnit := calculation.remaining
			for _, child := range parent.Children {
				config := child.FindPartitionConfig(partition.Name)
				if config == nil || config.Capacity.Entries[dimension].Unit != unit {
					continue
				}
				minimum := calculation.computeMinimum(config.Capacity.Entries[dimension], remainingForUnit)
				maximum := calculation.computeMaximum(config.MaxCapacity.Entries[dimension])
				calculation.assignCapacity(child.PartitionUsage(partition), minimum, maximum)
			}
		}
	}
	parentUsage := parent.PartitionUsage(partition)
	for _, child := range parent.Children {
		s.deriveAbsoluteCapacities(child.PartitionUsage(partition), parentUsage, partition.TotalResource)
	}
}

// resourceCalculation divides one resource type of a parent queue among its children, like Hadoop's
// ResourceCalculationDriver. Its formulas divide by partitionTotal and multiply by it again. They must not be
// simplified, because that would change the rounding.
type resourceCalculation struct {
	dimension       int // The index of the resource type.
	partitionTotal  float64
	parentGuarantee float64
	parentMax       float64
	remaining       float64 // The part of parentGuarantee that is not assigned yet.
	weightSum       float64
	absoluteScale   float64 // Less than 1 if the absolute capacities of the children exceed parentGuarantee.
	managedParent   bool
}

func newResourceCalculation(parent *Queue, partition *scheduler.Partition, dimension int) resourceCalculation {
	usage := parent.PartitionUsage(partition)
	calculation := resourceCalculation{
		dimension:       dimension,
		partitionTotal:  float64(partition.TotalResource.AmountAt(dimension)),
		parentGuarantee: float64(usage.Guarantee.AmountAt(dimension)),
		parentMax:       float64(usage.Max.AmountAt(dimension)),
		remaining:       float64(usage.Guarantee.AmountAt(dimension)),
		absoluteScale:   1,
		managedParent:   parent.AutoCreation == AutoCreationManaged,
	}
	var absoluteSum float64
	for _, child := range parent.Children {
		config := child.FindPartitionConfig(partition.Name)
		if config == nil {
			continue
		}
		entry := config.Capacity.Entries[dimension]
		switch entry.Unit {
		case UnitAbsolute:
			absoluteSum += entry.Value
		case UnitWeight:
			calculation.weightSum += entry.Value
		}
	}
	if absoluteSum > calculation.parentGuarantee && !calculation.managedParent {
		calculation.absoluteScale = float64(float32(calculation.parentGuarantee) / float32(absoluteSum))
	}
	return calculation
}

// computeMinimum returns the guarantee that entry specifies. The argument remainingForUnit is the value that
// c.remaining had before the first entry with the same unit.
func (c *resourceCalculation) computeMinimum(entry CapacityEntry, remainingForUnit float64) float64 {
	if c.parentGuarantee == 0 {
		return 0
	}
	remainingFraction := c.parentGuarantee / c.partitionTotal * (remainingForUnit / c.parentGuarantee)
	switch {
	case entry.Unit == UnitAbsolute:
		return math.Floor(c.absoluteScale * entry.Value)
	case entry.Unit == UnitPercentage:
		return math.Floor(c.partitionTotal * (remainingFraction * entry.Value / 100))
	case entry.Value == 0:
		return 0
	case entry.Value == c.weightSum:
		return remainingForUnit
	}
	return math.Round(c.partitionTotal * (remainingFraction * (entry.Value / c.weightSum)))
}

// computeMaximum returns the maximum that entry specifies, capped at parentMax. A value of zero selects parentMax.
func (c *resourceCalculation) computeMaximum(entry CapacityEntry) float64 {
	maximum := entry.Value
	if entry.Unit == UnitPercentage && c.partitionTotal > 0 {
		maximum = math.Floor(c.partitionTotal * (c.parentMax / c.partitionTotal * entry.Value / 100))
	}
	if maximum == 0 {
		return c.parentMax
	}
	return min(maximum, c.parentMax)
}

// assignCapacity stores minimum and maximum in usage, after it has capped minimum at maximum and at c.remaining. The
// guarantee is zero for a queue that is guaranteed no memory, and for a managed leaf queue that cannot get all of it.
func (c *resourceCalculation) assignCapacity(usage *PartitionUsage, minimum, maximum float64) {
	minimum = min(minimum, maximum)
	if c.dimension > 0 && usage.Guarantee.MemoryMB == 0 || c.managedParent && minimum > c.remaining {
		minimum = 0
	}
	minimum = min(minimum, c.remaining)
	c.remaining -= minimum
	usage.Guarantee.SetAmount(c.dimension, int64(minimum))
	usage.Max.SetAmount(c.dimension, int64(maximum))
}
