package capacity

// blockedQueueCache lets a search skip a leaf queue in which every request is blocked by the queue's own maximum or
// user limits. Until the queue changes, the only effect of a visit would be to update its currentResourceLimit, so that
// update is deferred until the value is read. The cache is used only in the default partition.
type blockedQueueCache struct {
	blocked         bool
	skipped         bool      // A search has skipped the queue since currentResourceLimit was last updated.
	parentAvailable Resources // The result of computeParentAvailable in the last search that skipped it.
}

// canUseBlockedCache reports whether parentAvailable is large enough that a child queue is limited only by its own
// maximum. It is false if there are several partitions, because a heartbeat in any of them sets currentResourceLimit.
func (s *Scheduler) canUseBlockedCache(parentAvailable Resources) bool {
	return len(s.state.Partitions()) == 1 && s.calculator.FitsIn(s.minimumAllocation, parentAvailable)
}

// updateCurrentLimit sets currentResourceLimit to the value that the last search to skip the queue would have set.
func (q *Queue) updateCurrentLimit() {
	s := q.scheduler
	usage := q.defaultPartitionUsage()
	cache := &usage.blockedCache
	if cache.skipped && len(q.activeApps.Items) > 0 && !s.isAtLimit(usage.Used, usage.Max) {
		q.currentResourceLimit = s.minResource(usage.normalizedMax, s.computeChildLimit(usage, cache.parentAvailable))
	}
	cache.skipped = false
}

// invalidateBlockedCache must precede every change to a leaf queue.
func (q *Queue) invalidateBlockedCache() {
	if cache := &q.defaultPartitionUsage().blockedCache; cache.blocked {
		q.updateCurrentLimit()
		cache.blocked = false
	}
}
