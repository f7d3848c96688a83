package surgical

import (
	"github.com/yarnlab/yarnlab/preemption/idealshare"
	"github.com/yarnlab/yarnlab/scheduler"
)

// projectedUsage is the usage of the queues, users and applications in one partition as it would be after
// executing the round's plans.
type projectedUsage struct {
	view scheduler.PreemptionView
	// calculator is the one with which the scheduler compares queues.
	calculator scheduler.ResourceCalculator
	partition  *scheduler.Partition

	root   *queueSnapshot
	leaves []*queueSnapshot                // Only those with applications.
	apps   map[*scheduler.App]*appSnapshot // Nil until completeSnapshot.
}

type queueSnapshot struct {
	*scheduler.QueueSnapshot
	parent     *queueSnapshot
	idealShare idealshare.Queue
	// allocated is the usage by containers, and reserved is the usage by plans and preemption reservations.
	// Their sum decides whether the queue may preempt, but only allocated decides whether it may be preempted.
	allocated, reserved resources
	// hasUserAboveIdealLimit is true if the usage of some user exceeds that user's idealLimit.
	hasUserAboveIdealLimit bool
}

// appSnapshot is an application that has containers or may be allocated some.
type appSnapshot struct {
	*scheduler.App
	queue *queueSnapshot
	user  *userSnapshot
	used  resources // Allocated plus reserved.
}

// userSnapshot is one user in one leaf.
type userSnapshot struct {
	used     resources // Allocated plus reserved.
	hasLimit bool      // False if the scheduler has no user limits.
	// idealLimit is the user limit if the queue used its ideal share, and currentLimit is the user limit at
	// the queue's current usage.
	idealLimit, currentLimit resources
}

func newProjectedUsage(view scheduler.PreemptionView, partition *scheduler.Partition) projectedUsage {
	usage := projectedUsage{view: view, calculator: view.ResourceCalculator(), partition: partition}
	usage.root = usage.copyQueueTree(view.SnapshotQueues(partition), nil)
	return usage
}

func (u *projectedUsage) copyQueueTree(source *scheduler.QueueSnapshot, parent *queueSnapshot) *queueSnapshot {
	queue := &queueSnapshot{QueueSnapshot: source, parent: parent, allocated: source.Used}
	queue.idealShare = idealshare.Queue{
		Guarantee:          source.Guarantee,
		Max:                source.Max,
		PreemptionDisabled: source.PreemptionDisabled,
		Used:               source.Used,
		Pending:            source.Pending,
	}
	if len(source.Apps) > 0 {
		u.leaves = append(u.leaves, queue)
	}
	for _, sourceChild := range source.Children {
		child := u.copyQueueTree(sourceChild, queue)
		queue.idealShare.Children = append(queue.idealShare.Children, &child.idealShare)
		queue.idealShare.Pending = queue.idealShare.Pending.Add(child.idealShare.Pending)
	}
	queue.idealShare.AssignablePending = queue.idealShare.Pending
	return queue
}

// completeSnapshot adds the ideal shares and the usage of applications and users. It is separate from
// newProjectedUsage because only a round with contention needs them.
func (u *projectedUsage) completeSnapshot(balanceQueues bool, reservations []*scheduler.PreemptionReservation) {
	idealShareCalculator := idealshare.Calculator{ResourceCalculator: u.calculator, BalanceQueues: balanceQueues}
	idealShareCalculator.ComputeIdealAssignment(&u.root.idealShare, u.partition.TotalResource)
	u.apps = map[*scheduler.App]*appSnapshot{}
	for _, leaf := range u.leaves {
		u.snapshotApps(leaf)
	}
	for _, reservation := range reservations {
		app := u.apps[reservation.Request.App]
		if app != nil && reservation.Committed && reservation.Node.Partition == u.partition {
			// The scheduler includes a committed reservation in the queue's usage. Reclassify it as reserved.
			app.queue.addUsage(reservation.Resource.MultiplyBy(-1), resources{})
			app.addUsage(resources{}, reservation.Resource)
		}
	}
}

func (u *projectedUsage) snapshotApps(leaf *queueSnapshot) {
	usersByName := map[string]*userSnapshot{}
	for _, app := range leaf.Apps {
		user := usersByName[app.User]
		if user == nil {
			idealCapacity := u.calculator.Max(u.partition.TotalResource, leaf.idealShare.IdealAssigned, leaf.Guarantee)
			user = &userSnapshot{}
			user.idealLimit, user.hasLimit = u.view.ComputeUserLimitForCapacity(app, u.partition, idealCapacity)
			user.currentLimit, _ = u.view.ComputeUserLimitForCapacity(app, u.partition, leaf.Used)
			usersByName[app.User] = user
		}
		used := app.PartitionUsage(u.partition).Used
		u.apps[app] = &appSnapshot{App: app, queue: leaf, user: user, used: used}
		user.used = user.used.Add(used)
		if user.hasLimit && u.isLessThan(user.idealLimit, user.used) {
			leaf.hasUserAboveIdealLimit = true
		}
	}
}

// addUsage adds the two deltas to the application, its user and its queues.
func (a *appSnapshot) addUsage(allocated, reserved resources) {
	a.used = a.used.Add(allocated).Add(reserved)
	a.user.used = a.user.used.Add(allocated).Add(reserved)
	a.queue.addUsage(allocated, reserved)
}

// addUsage adds the two deltas to q and its ancestors.
func (q *queueSnapshot) addUsage(allocated, reserved resources) {
	for ; q != nil; q = q.parent {
		q.allocated = q.allocated.Add(allocated)
		q.reserved = q.reserved.Add(reserved)
	}
}

func (q *queueSnapshot) totalUsage() resources { return q.allocated.Add(q.reserved) }

// containsQueue reports whether other is q or a descendant of q.
func (q *queueSnapshot) containsQueue(other *queueSnapshot) bool {
	for other != nil && other != q {
		other = other.parent
	}
	return other == q
}

// isLessThan compares a and b by their dominant share of the partition.
func (u *projectedUsage) isLessThan(a, b resources) bool {
	return u.calculator.CompareDominantShare(u.partition.TotalResource, a, b) < 0
}
