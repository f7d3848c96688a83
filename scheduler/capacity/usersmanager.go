package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// user is the state of one user in one leaf queue.
type user struct {
	usage  scheduler.PerPartition[userUsage]
	name   string
	weight float32

	pendingAppCount    int  // The user's attempts in stagePending.
	activeAppCount     int  // The user's attempts in stageActive.
	requestingAppCount int  // The user's applications with makesUserActive set.
	inAllUsers         bool // The user is in usersManager.allUsers.
	// inActiveUsers is set if the user belongs to ActiveUsers. It follows requestingAppCount > 0, with one exception: a
	// user who is removed and added again between two attempts stays out of the set until that count has been zero.
	inActiveUsers     bool
	remainingHeadroom Resources // A temporary value of sumPendingWithinLimit.
}

// userUsage is the resource usage of one user in one partition of a leaf queue.
type userUsage struct {
	used       Resources // Includes reserved.
	reserved   Resources
	amUsed     Resources
	usageRatio float32 // The ratio of used to the partition's total.
}

// usersManager tracks the users of one leaf queue.
type usersManager struct {
	byName   map[string]*user // Every user that has ever submitted to the queue.
	allUsers []*user          // The members of AllUsers.
	version  uint64           // Incremented to invalidate the cached user limits.

	weightSums      [userSetCount]float32 // The sum of the weights of the users in each UserSet.
	activeUserCount int                   // The users with a positive requestingAppCount.
	// pendingOnlyUserCount is Hadoop's activeUsersWithOnlyPendingApps: the users whose attempts are all blocked by an
	// AM limit.
	pendingOnlyUserCount int
	// cachedPendingOnlyUserCount is the value of pendingOnlyUserCount when a user limit was last recomputed.
	cachedPendingOnlyUserCount int
}

func (q *Queue) getOrCreateUser(name string) *user {
	if existing := q.users.byName[name]; existing != nil {
		return existing
	}
	if q.users.byName == nil {
		q.users.byName = map[string]*user{}
	}
	created := &user{name: name, weight: lookupUserWeight(q.UserWeights, name)}
	q.users.byName[name] = created
	return created
}

// lookupUserWeight returns the configured weight of the user name. The default is 1.
func lookupUserWeight(weights map[string]float32, name string) float32 {
	if weight, ok := weights[name]; ok {
		return weight
	}
	return 1
}

// addUser adds user to AllUsers. It is idempotent.
func (m *usersManager) addUser(user *user) {
	if !user.inAllUsers {
		user.inAllUsers = true
		m.allUsers = append(m.allUsers, user)
		m.weightSums[AllUsers] += user.weight
	}
}

// removeUser removes user from AllUsers and from ActiveUsers.
func (m *usersManager) removeUser(user *user) {
	user.inAllUsers = false
	user.inActiveUsers = false
	m.allUsers = scheduler.RemoveItem(m.allUsers, user)
	m.recomputeWeightSums()
}

func (m *usersManager) updateWeights(weights map[string]float32) {
	for _, user := range m.byName {
		user.weight = lookupUserWeight(weights, user.name)
	}
	m.recomputeWeightSums()
	m.version++
}

func (m *usersManager) recomputeWeightSums() {
	m.weightSums = [userSetCount]float32{}
	for _, user := range m.allUsers {
		m.weightSums[AllUsers] += user.weight
		if user.inActiveUsers {
			m.weightSums[ActiveUsers] += user.weight
		}
	}
}

// addAppCounts adds the deltas to the counts of pending and active attempts of user.
func (m *usersManager) addAppCounts(user *user, pendingDelta, activeDelta int) {
	if user.hasOnlyPendingApps() {
		m.pendingOnlyUserCount--
	}
	user.pendingAppCount += pendingDelta
	user.activeAppCount += activeDelta
	if user.hasOnlyPendingApps() {
		m.pendingOnlyUserCount++
	}
}

func (u *user) hasOnlyPendingApps() bool { return u.pendingAppCount > 0 && u.activeAppCount == 0 }

// addActiveUserApp records that app now has pending requests, like Hadoop's UsersManager.activateApplication. It has no
// effect unless the user has an active attempt at the time of the call.
func (q *Queue) addActiveUserApp(app *App) {
	user := app.user
	if app.makesUserActive || user.activeAppCount <= 0 {
		return
	}
	app.makesUserActive = true
	user.requestingAppCount++
	if user.requestingAppCount == 1 {
		q.users.activeUserCount++
		q.setUserActive(user, true)
	}
}

// removeActiveUserApp reverses addActiveUserApp, like Hadoop's UsersManager.deactivateApplication.
func (q *Queue) removeActiveUserApp(app *App) {
	if !app.makesUserActive {
		return
	}
	app.makesUserActive = false
	user := app.user
	user.requestingAppCount--
	if user.requestingAppCount == 0 {
		q.users.activeUserCount--
		q.setUserActive(user, false)
	}
}

// setUserActive adds user to ActiveUsers or removes it, and updates the totals of that set.
func (q *Queue) setUserActive(user *user, active bool) {
	q.users.version++
	if user.inActiveUsers == active {
		return
	}
	user.inActiveUsers = active
	q.users.recomputeWeightSums()
	for _, partition := range q.scheduler.state.Partitions() {
		usage := q.PartitionUsage(partition)
		used := user.usage.GetOrCreate(partition).used
		if active {
			usage.activeUsersUsed = usage.activeUsersUsed.Add(used)
		} else {
			usage.activeUsersUsed = usage.activeUsersUsed.Sub(used)
		}
	}
}

// addUserUsage adds delta to the used resources of user. As in Hadoop, the queue's usageRatio is updated incrementally
// in float32. Its accumulated rounding error can change a user limit by one container.
func (q *Queue) addUserUsage(user *user, partition *scheduler.Partition, delta Resources) {
	queueUsage := q.PartitionUsage(partition)
	userUsage := user.usage.GetOrCreate(partition)
	userUsage.used = userUsage.used.Add(delta)
	if user.inActiveUsers {
		queueUsage.activeUsersUsed = queueUsage.activeUsersUsed.Add(delta)
	}
	ratio := q.scheduler.calculator.ComputeRatio(userUsage.used, partition.TotalResource)
	queueUsage.usageRatio += ratio - userUsage.usageRatio
	userUsage.usageRatio = ratio
	q.users.version++
}

// recomputeUsageRatio recomputes the usage ratios of all users and their sum, which discards the accumulated error.
func (q *Queue) recomputeUsageRatio(partition *scheduler.Partition) {
	queueUsage := q.PartitionUsage(partition)
	queueUsage.usageRatio = 0
	for _, user := range q.users.allUsers {
		userUsage := user.usage.GetOrCreate(partition)
		userUsage.usageRatio = q.scheduler.calculator.ComputeRatio(userUsage.used, partition.TotalResource)
		queueUsage.usageRatio += userUsage.usageRatio
	}
}

// UserUsed returns the used resources of the application's user in its leaf queue, including reservations.
func (a *App) UserUsed(partition *scheduler.Partition) Resources {
	return a.user.usage.GetOrCreate(partition).used
}

// computeUserAllocated is [App.UserUsed] without the reservations.
func (a *App) computeUserAllocated(partition *scheduler.Partition) Resources {
	usage := a.user.usage.GetOrCreate(partition)
	return usage.used.Sub(usage.reserved)
}

// UserAMUsed returns the AM resources of the active attempts of the application's user in its leaf queue.
func (a *App) userAMUsed(partition *scheduler.Partition) Resources {
	return a.user.usage.GetOrCreate(partition).amUsed
}
