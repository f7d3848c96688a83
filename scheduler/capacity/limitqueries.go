package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// The queries in this file call the functions that allocation calls, so that a diagnosis cannot disagree with the
// scheduler. They do not affect scheduling.

// ComputeStaticLimits implements [scheduler.StaticLimitReporter].
func (s *Scheduler) ComputeStaticLimits(
	queuePath string, partition *scheduler.Partition, userName string,
) (limits scheduler.StaticLimits, ok bool) {
	s.recomputeIfDirty()
	queue := s.queuesByPath[queuePath]
	if queue == nil {
		return scheduler.StaticLimits{}, false
	}
	usage := queue.PartitionUsage(partition)
	limits = scheduler.StaticLimits{Guarantee: usage.Guarantee, Max: usage.Max}
	if config := queue.FindPartitionConfig(partition.Name); config != nil {
		limits.ConfiguredMinimum = config.Capacity.AbsoluteResources()
	}
	if !queue.Leaf {
		return limits, true
	}
	limits.Queue = &queue.QueueInfo
	limits.MaxApps = min(queue.maxApps, queue.maxAppsPerUser)
	limits.MaxRunningApps = queue.MaxParallelApps
	for ancestor := queue; ancestor != nil; ancestor = ancestor.Parent {
		limits.Stopped = limits.Stopped || ancestor.stopped
		limits.MaxRunningApps = min(limits.MaxRunningApps, ancestor.MaxParallelApps)
	}
	weight := lookupUserWeight(queue.UserWeights, userName)
	// The equal share of the only active user grows with its usage, so only the upper bound of the limit binds.
	upperBound := queue.computeUserLimitUpperBound(partition)
	baseUserLimit := queue.computeUserLimit(partition, upperBound, upperBound, false)
	amLimit := queue.computeAMLimitForBase(partition, usage.Guarantee)
	userAMLimit := queue.computeUncappedUserAMLimit(partition, queue.computeUserAMFractionAmong(1, weight))
	limits.UserLimit = s.multiplyByUserWeight(baseUserLimit, weight).Min(usage.Max)
	limits.AMLimit = amLimit
	limits.UserAMLimit = s.minResource(userAMLimit, amLimit)
	return limits, true
}

// LimitInputs holds the terms of the AM limit and user limit formulas, for diagnostic output.
type LimitInputs struct {
	// CurrentAMLimit is MaxAMResourcePercent of AMLimitBase. It differs from the enforced PartitionUsage.AMLimit
	// if AMLimitBase has changed since applications were last activated.
	CurrentAMLimit, AMLimitBase Resources
	MaxAMResourcePercent        float32

	HasUserLimitFactor bool    // user-limit-factor is not -1.
	UserAMFraction     float32 // The user's fraction of the AM limit, which applies only with HasUserLimitFactor.

	// UserLimitUpperBound is the queue's maximum if IsUserCappedByMax is set, and otherwise user-limit-factor times
	// UserLimitGuarantee, which is the guarantee but at least the minimum allocation.
	UserLimitUpperBound, UserLimitGuarantee Resources
	IsUserCappedByMax                       bool
	// Below its upper bound, the user limit is the larger of EqualShare and minimum-user-limit-percent of
	// CurrentCapacity. EqualShare is the share of each of ActiveUserCount users.
	CurrentCapacity, EqualShare Resources
	ActiveUserCount             int
	UserWeight                  float32
}

// ComputeLimitInputs returns the terms of the application's limits in partition.
func (a *App) ComputeLimitInputs(partition *scheduler.Partition) LimitInputs {
	queue := a.LeafQueue
	currentCapacity, equalShare := queue.computeEqualShare(partition, ActiveUsers)
	return LimitInputs{
		CurrentAMLimit:       queue.computeAMLimit(partition),
		AMLimitBase:          queue.selectAMLimitBase(partition),
		MaxAMResourcePercent: queue.PartitionUsage(partition).maxAMResourcePercent,
		HasUserLimitFactor:   queue.HasUserLimitFactor(),
		UserAMFraction:       queue.computeUserAMFraction(a.user),
		UserLimitUpperBound:  queue.computeUserLimitUpperBound(partition),
		UserLimitGuarantee:   queue.computeUserLimitGuarantee(partition),
		IsUserCappedByMax:    queue.isUserCappedByMax(partition),
		CurrentCapacity:      currentCapacity,
		EqualShare:           equalShare,
		ActiveUserCount:      queue.users.activeUserCount,
		UserWeight:           a.user.weight,
	}
}
