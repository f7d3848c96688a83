package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// UserSet selects the users among whom a leaf queue is divided when the user limit is computed.
type UserSet uint8

// The values of UserSet.
const (
	ActiveUsers UserSet = iota // The users with pending requests. Allocation uses this limit.
	AllUsers                   // All users with an application in the queue. Intra-queue preemption uses this limit.
	userSetCount
)

// cachedUserLimit is a base user limit, which is valid while version equals usersManager.version.
type cachedUserLimit struct {
	version uint64
	limit   Resources
}

// userLimitsByMode holds a cached limit for each value of Hadoop's SchedulingMode.
type userLimitsByMode struct {
	respectExclusivity, ignoreExclusivity cachedUserLimit
}

// ComputeUserLimit returns the usage in partition up to which the application's user still gets another container. As
// in Hadoop, the limit is recomputed on the first call after a change. That has a side effect: it also refreshes the
// user count on which the user AM limit is based.
func (a *App) ComputeUserLimit(partition *scheduler.Partition, userSet UserSet) Resources {
	return a.applyUserWeight(a.LeafQueue.getOrComputeBaseUserLimit(partition, userSet, false))
}

// PeekUserLimit is [App.ComputeUserLimit] without the side effect.
func (a *App) PeekUserLimit(partition *scheduler.Partition, userSet UserSet) Resources {
	return a.applyUserWeight(a.LeafQueue.computeBaseUserLimit(partition, userSet, false))
}

// applyUserWeight multiplies baseLimit, the limit of a user of weight 1, by the weight of the application's user.
func (a *App) applyUserWeight(baseLimit Resources) Resources {
	return a.LeafQueue.scheduler.multiplyByUserWeight(baseLimit, a.user.weight)
}

func (s *Scheduler) multiplyByUserWeight(baseLimit Resources, weight float32) Resources {
	if weight == 1 {
		return baseLimit
	}
	return s.calculator.MultiplyAndNormalizeDown(baseLimit, float64(weight), s.minimumAllocation)
}

// getOrComputeBaseUserLimit is computeBaseUserLimit with a cache. A cache miss updates cachedPendingOnlyUserCount.
func (q *Queue) getOrComputeBaseUserLimit(
	partition *scheduler.Partition, userSet UserSet, ignoreExclusivity bool,
) Resources {
	limits := &q.PartitionUsage(partition).userLimitCache[userSet]
	cached := &limits.respectExclusivity
	if ignoreExclusivity {
		cached = &limits.ignoreExclusivity
	}
	if cached.version != q.users.version {
		cached.version = q.users.version
		cached.limit = q.computeBaseUserLimit(partition, userSet, ignoreExclusivity)
		q.users.cachedPendingOnlyUserCount = q.users.pendingOnlyUserCount
	}
	return cached.limit
}

// computeBaseUserLimit returns the limit of a user of weight 1, when the leaf queue is divided among userSet.
func (q *Queue) computeBaseUserLimit(
	partition *scheduler.Partition, userSet UserSet, ignoreExclusivity bool,
) Resources {
	currentCapacity, equalShare := q.computeEqualShare(partition, userSet)
	return q.computeUserLimit(partition, currentCapacity, equalShare, ignoreExclusivity)
}

// computeEqualShare returns two inputs of computeUserLimit. The result currentCapacity is the guarantee or, once the
// queue has reached that, its usage plus one minimum allocation. The result equalShare is a resource divided by the sum
// of the weights of userSet: currentCapacity for AllUsers, and their usage plus one minimum allocation for ActiveUsers.
func (q *Queue) computeEqualShare(
	partition *scheduler.Partition, userSet UserSet,
) (currentCapacity, equalShare Resources) {
	usage := q.PartitionUsage(partition)
	calculator := q.scheduler.calculator
	minimumAllocation := q.scheduler.minimumAllocation
	guarantee := q.computeUserLimitGuarantee(partition)
	consumed := calculator.MultiplyAndNormalizeUp(partition.TotalResource, float64(usage.usageRatio), minimumAllocation)
	currentCapacity = guarantee
	if calculator.Compare(partition.TotalResource, consumed, guarantee) >= 0 {
		currentCapacity = consumed.Add(minimumAllocation)
	}
	dividend := currentCapacity
	if userSet == ActiveUsers {
		dividend = usage.activeUsersUsed.Add(minimumAllocation)
	}
	return currentCapacity, calculator.DivideAndCeilFloat(dividend, q.users.weightSums[userSet])
}

// computeUserLimit raises equalShare to minimum-user-limit-percent of currentCapacity, and caps it at the result of
// computeUserLimitUpperBound or, if ignoreExclusivity is set, at the partition's total.
func (q *Queue) computeUserLimit(
	partition *scheduler.Partition, currentCapacity, equalShare Resources, ignoreExclusivity bool,
) Resources {
	calculator := q.scheduler.calculator
	minimumAllocation := q.scheduler.minimumAllocation
	capacityTimesPercent := scheduler.MultiplyAndRoundDown(currentCapacity, float64(q.MinimumUserLimitPercent))
	minUserLimit := calculator.DivideAndCeil(capacityTimesPercent, 100)

	maxUserLimit := partition.TotalResource
	if !ignoreExclusivity {
		maxUserLimit = q.computeUserLimitUpperBound(partition)
	}
	limit := calculator.Max(partition.TotalResource, equalShare, minUserLimit)
	limit = calculator.Min(partition.TotalResource, limit, maxUserLimit)
	return calculator.RoundUp(limit, minimumAllocation)
}

// computeUserLimitUpperBound returns user-limit-factor times the guarantee, or the queue's maximum if that product does
// not apply.
func (q *Queue) computeUserLimitUpperBound(partition *scheduler.Partition) Resources {
	if q.isUserCappedByMax(partition) {
		return q.PartitionUsage(partition).normalizedMax
	}
	return scheduler.MultiplyAndRoundDown(q.computeUserLimitGuarantee(partition), float64(q.UserLimitFactor))
}

func (q *Queue) isUserCappedByMax(partition *scheduler.Partition) bool {
	return !q.HasUserLimitFactor() || q.PartitionUsage(partition).Guarantee.IsZero()
}

// computeUserLimitGuarantee returns the guarantee as the user limit counts it: at least one minimum allocation.
func (q *Queue) computeUserLimitGuarantee(partition *scheduler.Partition) Resources {
	s := q.scheduler
	return s.calculator.Max(partition.TotalResource, q.PartitionUsage(partition).Guarantee, s.minimumAllocation)
}

// exceedsUserLimit reports whether a user with the usage used gets no further container. As in Hadoop, a user who is
// exactly at limit still gets one, so users end up one container above their limit.
func (s *Scheduler) exceedsUserLimit(used, limit Resources) bool {
	return s.compareResources(used, limit) > 0
}

// canAssignToUser reports whether limit allows app another container, and the amount of reservations that it must
// release first. Hadoop checks the reservations in the default partition, regardless of partition.
func (s *Scheduler) canAssignToUser(
	app *App, partition *scheduler.Partition, limit Resources,
) (allowed bool, amountNeededUnreserve Resources) {
	used := app.UserUsed(partition)
	if !s.exceedsUserLimit(used, limit) {
		return true, Resources{}
	}
	if s.config.ReservationsContinueLooking {
		defaultPartition := s.state.DefaultPartition()
		usedAfterUnreserve := app.UserUsed(defaultPartition).Sub(app.PartitionUsage(defaultPartition).Reserved)
		if !s.exceedsUserLimit(usedAfterUnreserve, limit) {
			return true, used.Sub(limit)
		}
	}
	return false, Resources{}
}

// ComputePendingWithinUserLimits sums the pending resources of the active applications of a leaf queue in partition,
// capped by the headroom of each user, like Hadoop's getTotalPendingResourcesConsideringUserLimit. For unreserved, each
// application's reservations are deducted first. Unless peek is set, it has the side effect of [App.ComputeUserLimit].
func (q *Queue) ComputePendingWithinUserLimits(
	partition *scheduler.Partition, peek bool,
) (total, unreserved Resources) {
	var baseLimit Resources
	switch {
	case len(q.activeApps.Items) == 0:
	case peek:
		baseLimit = q.computeBaseUserLimit(partition, ActiveUsers, false)
	default:
		baseLimit = q.getOrComputeBaseUserLimit(partition, ActiveUsers, false)
	}
	if len(q.requestingApps.Items) == 0 {
		return Resources{}, Resources{}
	}
	total = q.sumPendingWithinLimit(baseLimit, partition, false)
	if q.PartitionUsage(partition).Reserved.IsZero() {
		return total, total
	}
	return total, q.sumPendingWithinLimit(baseLimit, partition, true)
}

func (q *Queue) sumPendingWithinLimit(
	baseLimit Resources, partition *scheduler.Partition, deductReserved bool,
) (sum Resources) {
	for _, app := range q.requestingApps.Items {
		app.user.remainingHeadroom = app.applyUserWeight(baseLimit).Sub(app.UserUsed(partition)).Max(Resources{})
	}
	for _, app := range q.requestingApps.Items {
		usage := app.PartitionUsage(partition)
		pending := usage.Pending
		if deductReserved {
			pending = pending.Sub(usage.Reserved).Max(Resources{})
		}
		pending = pending.Min(app.user.remainingHeadroom)
		sum = sum.Add(pending)
		app.user.remainingHeadroom = app.user.remainingHeadroom.Sub(pending)
	}
	return sum
}
