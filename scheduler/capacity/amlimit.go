package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// addApplicationAttempt adds a runnable attempt to pendingApps, where it stays until the AM limits allow it.
func (q *Queue) addApplicationAttempt(app *App) {
	q.invalidateBlockedCache()
	app.stage = stagePending
	q.users.addUser(app.user)
	q.users.addAppCounts(app.user, 1, 0)
	q.pendingApps.InsertItem(app)
	q.scheduler.pendingAttemptCount++
	if !q.scheduler.state.ClusterResource.IsZero() {
		q.activateApplications()
	}
}

// removeApplicationAttempt removes a pending or active attempt from the leaf queue.
func (q *Queue) removeApplicationAttempt(app *App) {
	if app.stage == stageActive {
		q.activeApps.RemoveItem(app)
		q.users.addAppCounts(app.user, 0, -1)
		q.addAMUsed(app, app.AMResource.MultiplyBy(-1))
	} else {
		q.pendingApps.RemoveItem(app)
		q.scheduler.pendingAttemptCount--
		q.users.addAppCounts(app.user, -1, 0)
	}
	app.stage = stageNoAttempt
	if app.user.pendingAppCount+app.user.activeAppCount == 0 {
		q.users.removeUser(app.user)
	}
	q.activateApplications()
}

// addAMUsed adds delta to the AM resources of the queue and of the user of app.
func (q *Queue) addAMUsed(app *App, delta Resources) {
	usage := q.PartitionUsage(app.AMPartition)
	usage.AMUsed = usage.AMUsed.Add(delta)
	userUsage := app.user.usage.GetOrCreate(app.AMPartition)
	userUsage.amUsed = userUsage.amUsed.Add(delta)
}

// cachedUserAMLimit is the user AM limit of one partition during one call of activateApplications.
type cachedUserAMLimit struct {
	computed bool
	limit    Resources
}

// activateApplications recomputes the AM limits, and activates each pending attempt that they allow. As in Hadoop, it
// runs only when an attempt is added or removed, or the queue's capacity is recomputed. An application can therefore
// stay pending after the limit that blocked it has grown.
func (q *Queue) activateApplications() {
	partitions := q.scheduler.state.Partitions()
	for _, partition := range partitions {
		q.PartitionUsage(partition).AMLimit = q.computeAMLimit(partition)
	}
	// Hadoop computes the user AM limit once per partition, for the first user that it checks, and applies it to all
	// later users regardless of their weights.
	var userAMLimits scheduler.PerPartition[cachedUserAMLimit]
	pending := q.pendingApps.Items
	stillPending := pending[:0]
	for i, app := range pending {
		partition := app.AMPartition
		if len(partitions) == 1 && q.exceedsAMLimit(partition, Resources{MemoryMB: 1}) {
			// No AM of any size fits, so the remaining applications need not be checked.
			stillPending = append(stillPending, pending[i:]...)
			break
		}
		if q.exceedsAMLimit(partition, app.AMResource) {
			stillPending = append(stillPending, app)
			continue
		}
		userAMLimit := userAMLimits.GetOrCreate(partition)
		if !userAMLimit.computed {
			userAMLimit.computed = true
			userAMLimit.limit = q.computeUserAMLimit(app.user, partition)
		}
		if q.exceedsUserAMLimit(app, userAMLimit.limit) {
			stillPending = append(stillPending, app)
			continue
		}
		q.activateApplication(app)
	}
	clear(pending[len(stillPending):])
	q.pendingApps.Items = stillPending
}

// activateApplication makes app eligible for containers. The caller removes it from pendingApps.
func (q *Queue) activateApplication(app *App) {
	app.stage = stageActive
	q.scheduler.pendingAttemptCount--
	q.users.addAppCounts(app.user, -1, 1)
	q.activeApps.InsertItem(app)
	q.updateRequestingApps(app)
	q.addAMUsed(app, app.AMResource)
}

// computeAMLimit returns maximum-am-resource-percent of the result of selectAMLimitBase.
func (q *Queue) computeAMLimit(partition *scheduler.Partition) Resources {
	return q.computeAMLimitForBase(partition, q.selectAMLimitBase(partition))
}

func (q *Queue) computeAMLimitForBase(partition *scheduler.Partition, base Resources) Resources {
	s := q.scheduler
	fraction := q.PartitionUsage(partition).maxAMResourcePercent
	return s.calculator.MultiplyAndNormalizeUp(base, float64(fraction), s.minimumAllocation)
}

// selectAMLimitBase returns the guarantee or, in the default partition, currentResourceLimit if that is larger. The AM
// limit therefore shrinks as other queues fill the cluster.
func (q *Queue) selectAMLimitBase(partition *scheduler.Partition) Resources {
	guarantee := q.PartitionUsage(partition).Guarantee
	if partition.IsDefault() && q.scheduler.calculator.FitsIn(guarantee, q.currentResourceLimit) {
		return q.currentResourceLimit
	}
	return guarantee
}

// computeUserAMLimit returns the part of the queue's AM limit that user may use. Unlike the queue's limit, it is always
// based on the guarantee.
func (q *Queue) computeUserAMLimit(user *user, partition *scheduler.Partition) Resources {
	limit := q.computeUncappedUserAMLimit(partition, q.computeUserAMFraction(user))
	return q.scheduler.minResource(limit, q.PartitionUsage(partition).AMLimit)
}

func (q *Queue) computeUncappedUserAMLimit(partition *scheduler.Partition, userFraction float32) Resources {
	s := q.scheduler
	usage := q.PartitionUsage(partition)
	fraction := usage.maxAMResourcePercent
	if q.HasUserLimitFactor() {
		fraction = fraction * userFraction * q.UserLimitFactor
	}
	return s.calculator.MultiplyAndNormalizeUp(usage.Guarantee, float64(fraction), s.minimumAllocation)
}

// computeUserAMFraction returns the larger of minimum-user-limit-percent and an equal share, multiplied by the weight
// of user and capped at 1. It is Hadoop's effectiveUserLimit.
func (q *Queue) computeUserAMFraction(user *user) float32 {
	userCount := max(q.users.activeUserCount+q.users.cachedPendingOnlyUserCount, 1)
	return q.computeUserAMFractionAmong(userCount, user.weight)
}

func (q *Queue) computeUserAMFractionAmong(userCount int, weight float32) float32 {
	fraction := max(q.MinimumUserLimitPercent/100, 1/float32(userCount))
	return min(fraction*weight, 1)
}

// exceedsAMLimit reports whether one more AM of size amResource would exceed the queue's AM limit. The first AM in each
// partition is always allowed, regardless of its size.
func (q *Queue) exceedsAMLimit(partition *scheduler.Partition, amResource Resources) bool {
	usage := q.PartitionUsage(partition)
	return usage.AMUsed.MemoryMB > 0 && !q.scheduler.calculator.FitsIn(usage.AMUsed.Add(amResource), usage.AMLimit)
}

// exceedsUserAMLimit reports whether the AM of app would take its user over limit. The exemption for the first AM
// applies per queue, not per user.
func (q *Queue) exceedsUserAMLimit(app *App, limit Resources) bool {
	partition := app.AMPartition
	return q.PartitionUsage(partition).AMUsed.MemoryMB > 0 &&
		!q.scheduler.calculator.FitsIn(app.userAMUsed(partition).Add(app.AMResource), limit)
}
