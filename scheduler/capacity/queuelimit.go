package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// A queue is limited by its own maximum, and by a resource limit that is passed down the tree, as in Hadoop's
// getResourceLimitsOfChild: the queue's used resources plus the resources that are still available to its parent.

// computeParentAvailable returns the additional resources that parent may use under both resourceLimit and its maximum.
// Killable containers count as available.
func (s *Scheduler) computeParentAvailable(parent *PartitionUsage, resourceLimit Resources) Resources {
	return s.minResource(resourceLimit, parent.Max).Sub(parent.Used).Add(parent.Killable)
}

// computeChildLimit returns the resource limit of child, given the result of computeParentAvailable for its parent.
func (s *Scheduler) computeChildLimit(child *PartitionUsage, parentAvailable Resources) Resources {
	return s.calculator.RoundDown(parentAvailable.Add(child.Used), s.minimumAllocation)
}

// isAtLimit reports whether used has reached limit. With the dominant calculator, one exhausted resource type therefore
// blocks even the requests that do not need that type.
func (s *Scheduler) isAtLimit(used, limit Resources) bool {
	return s.compareResources(used, limit) >= 0
}

// canUnreserveBelowLimit reports whether ReservationsContinueLooking is set, and releasing reserved would bring used
// below limit.
func (s *Scheduler) canUnreserveBelowLimit(used, reserved, limit Resources) bool {
	return s.config.ReservationsContinueLooking && reserved.MemoryMB > 0 && !s.isAtLimit(used.Sub(reserved), limit)
}

// wouldExceedMax reports whether used plus additional does not fit in maximum.
func (s *Scheduler) wouldExceedMax(used, additional, maximum Resources) bool {
	return !s.calculator.FitsIn(used.Add(additional), maximum)
}

// selectMaxResource returns the queue's maximum in partition. If ignoreExclusivity is set, it returns the partition's
// total, because any queue may use all idle resources of a non-exclusive partition.
func (q *Queue) selectMaxResource(partition *scheduler.Partition, ignoreExclusivity bool) Resources {
	if ignoreExclusivity {
		return partition.TotalResource
	}
	return q.PartitionUsage(partition).Max
}
