package capacity

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// weightEpsilon is the sum of sibling weights up to which the siblings are treated as having no weights.
const weightEpsilon = 1e-6

// recomputeIfDirty recomputes all queue capacities if the cluster resource has changed. It is called lazily, so that
// the registration of thousands of nodes costs one recomputation.
func (s *Scheduler) recomputeIfDirty() {
	if s.capacitiesDirty {
		s.capacitiesDirty = false
		s.updateClusterResource(s.root)
	}
}

// updateClusterResource recomputes the capacities of the descendants of queue, and the limits that depend on them.
func (s *Scheduler) updateClusterResource(queue *Queue) {
	s.noOpCache.recordStateChange()
	if queue == s.root {
		for _, partition := range s.state.Partitions() {
			s.updateRootCapacity(partition)
		}
	}
	s.updateSubtreeCapacities(queue, s.state.ClusterResource)
}

// updateSubtreeCapacities recurses from queue, whose own capacity is current, with the resourceLimit from its parent.
func (s *Scheduler) updateSubtreeCapacities(queue *Queue, resourceLimit Resources) {
	if queue.Leaf {
		queue.updateLeafLimits(resourceLimit)
		return
	}
	for _, partition := range s.state.Partitions() {
		for _, child := range queue.Children {
			child.resetCapacities(partition)
		}
		if s.config.MixedCapacityMode {
			s.computeMixedChildCapacities(queue, partition)
		} else {
			s.computeLegacyChildCapacities(queue, partition)
		}
		queue.rebuildCandidates(partition)
	}
	available := s.computeParentAvailable(queue.defaultPartitionUsage(), resourceLimit)
	for _, child := range queue.Children {
		s.updateSubtreeCapacities(child, s.computeChildLimit(child.defaultPartitionUsage(), available))
	}
}

func (s *Scheduler) updateRootCapacity(partition *scheduler.Partition) {
	s.root.resetCapacities(partition)
	config := s.root.FindPartitionConfig(partition.Name)
	if config == nil {
		return
	}
	usage := s.root.PartitionUsage(partition)
	usage.Guarantee = partition.TotalResource
	usage.Max = partition.TotalResource
	usage.AbsoluteCapacity = 1
	usage.AbsoluteMaxCapacity = config.computeMaxFraction()
}

// computeMaxFraction returns maximum-capacity as a fraction of the parent's maximum, or 1 if it is not a percentage.
func (c *PartitionConfig) computeMaxFraction() float32 {
	return max(c.MaxCapacity.ValueOrDefault(UnitPercentage, 100)/100, 0)
}

// resetCapacities clears the computed capacities of q in partition, and reloads the configured values. A queue that has
// no configuration for the partition keeps zero capacity in it.
func (q *Queue) resetCapacities(partition *scheduler.Partition) {
	usage := q.PartitionUsage(partition)
	usage.blockedCache = blockedQueueCache{}
	usage.queue = q
	usage.accessible = q.CanAccessLabel(partition.Name)
	usage.Guarantee = Resources{}
	usage.Max = Resources{}
	usage.configuredMinResource = Resources{}
	usage.AbsoluteCapacity = 0
	usage.AbsoluteMaxCapacity = 0
	usage.maxAMResourcePercent = 0
	if config := q.FindPartitionConfig(partition.Name); config != nil {
		usage.maxAMResourcePercent = config.MaxAMResourcePercent
		if !usage.zeroEntitlement {
			usage.configuredMinResource = config.Capacity.AbsoluteResources()
		}
	}
}

// computeLegacyChildCapacities sets the capacities of the children of parent in legacy queue mode, in which all
// siblings use the same CapacityUnit.
func (s *Scheduler) computeLegacyChildCapacities(parent *Queue, partition *scheduler.Partition) {
	var weightSum float32
	var configuredSum Resources
	for _, child := range parent.Children {
		weightSum += child.resolveWeight(partition)
		configuredSum = configuredSum.Add(child.PartitionUsage(partition).configuredMinResource)
	}
	parentUsage := parent.PartitionUsage(partition)
	for _, child := range parent.Children {
		usage := child.PartitionUsage(partition)
		if weightSum > weightEpsilon {
			usage.AbsoluteCapacity = child.resolveWeight(partition) / weightSum * parentUsage.AbsoluteCapacity
		}
		config := child.FindPartitionConfig(partition.Name)
		if config == nil {
			continue
		}
		if config.Capacity.Unit == UnitAbsolute {
			usage.Guarantee = s.computeEffectiveMinResource(
				usage.configuredMinResource, configuredSum, parentUsage.Guarantee, parent == s.root)
			usage.Max = s.computeEffectiveMaxResource(config, parent, partition)
			s.deriveAbsoluteCapacities(usage, parentUsage, s.state.ClusterResource)
			continue
		}
		if percent := config.Capacity.ValueOrDefault(UnitPercentage, 0); percent > 0 && !usage.zeroEntitlement {
			usage.AbsoluteCapacity = percent / 100 * parentUsage.AbsoluteCapacity
		}
		usage.AbsoluteMaxCapacity = config.computeMaxFraction() * parentUsage.AbsoluteMaxCapacity
		usage.Guarantee = scheduler.MultiplyAndRoundDown(partition.TotalResource, float64(usage.AbsoluteCapacity))
		usage.Max = scheduler.MultiplyAndRoundDown(partition.TotalResource, float64(usage.AbsoluteMaxCapacity))
	}
}

// resolveWeight returns the configured weight of q in partition. The default is 1 for a queue that was created by
// flexible auto-creation, in each partition for which its parent is configured. Otherwise the default is 0.
func (q *Queue) resolveWeight(partition *scheduler.Partition) float32 {
	var defaultWeight float32
	if q.autoCreated && q.Parent.AutoCreation == AutoCreationFlexible &&
		q.Parent.FindPartitionConfig(partition.Name) != nil {
		defaultWeight = 1
	}
	if config := q.FindPartitionConfig(partition.Name); config != nil {
		return config.Capacity.ValueOrDefault(UnitWeight, defaultWeight)
	}
	return defaultWeight
}

// computeEffectiveMinResource returns the guarantee for the absolute capacity configured. If siblingSum, the sum over
// all siblings, exceeds parentGuarantee, each resource type is scaled by parentGuarantee / siblingSum. That scales up a
// resource type that is not oversubscribed.
func (s *Scheduler) computeEffectiveMinResource(
	configured, siblingSum, parentGuarantee Resources, parentIsRoot bool,
) Resources {
	if s.compareResources(parentGuarantee, siblingSum) >= 0 || parentIsRoot && parentGuarantee.IsZero() {
		return configured
	}
	effective := configured
	for i := range messages.DimensionCount {
		if siblingSum.AmountAt(i) != 0 {
			ratio := float32(parentGuarantee.AmountAt(i)) / float32(siblingSum.AmountAt(i))
			effective.SetAmount(i, scheduler.TruncateToInt64(float64(float32(configured.AmountAt(i))*ratio)))
		}
	}
	return effective
}

// computeEffectiveMaxResource returns the configured absolute maximum-capacity of config, which defaults to and is
// capped at the maximum of parent. For parent, a configured absolute value takes precedence over its effective Max.
func (s *Scheduler) computeEffectiveMaxResource(
	config *PartitionConfig, parent *Queue, partition *scheduler.Partition,
) Resources {
	parentMax := parent.PartitionUsage(partition).Max
	parentConfig := parent.FindPartitionConfig(partition.Name)
	if parentConfig != nil && !parentConfig.MaxCapacity.AbsoluteResources().IsZero() {
		parentMax = parentConfig.MaxCapacity.AbsoluteResources()
	}
	if configuredMax := config.MaxCapacity.AbsoluteResources(); !configuredMax.IsZero() {
		return s.calculator.Min(partition.TotalResource, configuredMax, parentMax)
	}
	return parentMax
}

// deriveAbsoluteCapacities computes AbsoluteCapacity and AbsoluteMaxCapacity of usage from its Guarantee and Max.
func (s *Scheduler) deriveAbsoluteCapacities(usage, parentUsage *PartitionUsage, total Resources) {
	divideOrZero := func(numerator, denominator Resources) float32 {
		quotient := s.calculator.DivideShares(total, numerator, denominator)
		if math.IsInf(float64(quotient), 0) || math.IsNaN(float64(quotient)) {
			return 0
		}
		return quotient
	}
	usage.AbsoluteCapacity = divideOrZero(usage.Guarantee, parentUsage.Guarantee) * parentUsage.AbsoluteCapacity
	usage.AbsoluteMaxCapacity = divideOrZero(usage.Max, parentUsage.Max) * parentUsage.AbsoluteMaxCapacity
}

// updateLeafLimits recomputes the application, AM and user limits of a leaf queue after its capacity has changed.
func (q *Queue) updateLeafLimits(resourceLimit Resources) {
	s := q.scheduler
	for _, partition := range s.state.Partitions() {
		usage := q.PartitionUsage(partition)
		usage.normalizedMax = s.calculator.RoundDown(usage.Max, s.minimumAllocation)
		q.recomputeUsageRatio(partition)
	}
	q.updateMaximumApplications()
	q.currentResourceLimit = s.minResource(q.defaultPartitionUsage().normalizedMax, resourceLimit)
	q.activateApplications()
	q.users.version++
	if len(q.activeApps.Items) > 0 {
		// Called for its side effect on cachedPendingOnlyUserCount.
		q.getOrComputeBaseUserLimit(s.state.DefaultPartition(), ActiveUsers, false)
	}
}
