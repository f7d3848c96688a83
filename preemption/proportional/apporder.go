package proportional

import (
	"cmp"

	"github.com/emirpasic/gods/queues/priorityqueue"
	"github.com/emirpasic/gods/trees/redblacktree"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// selectAppComparator returns the order in which the applications of leaf are assigned their ideal shares.
//
// Under FIFO ordering, or if PriorityFirst is set, this is Hadoop's TAPriorityComparator: by descending
// priority, then by application ID. Otherwise it is TAFairOrderingComparator: the applications of one user
// are in the leaf's scheduling order, and those of different users are ordered by their users' usage.
func (r *round) selectAppComparator(leaf *queueSnapshot) func(a, b *tempApp) int {
	if leaf.source.OrderingPolicy == capacity.OrderingFIFO || r.config.IntraQueue.PriorityFirst {
		return func(a, b *tempApp) int {
			return cmp.Or(
				cmp.Compare(b.source.Priority, a.source.Priority),
				scheduler.CompareSubmissionOrder(a.source.App, b.source.App),
			)
		}
	}
	return func(a, b *tempApp) int {
		if a.user == b.user {
			return leaf.source.CompareApps(a.source, b.source)
		}
		return cmp.Or(
			r.compareResources(a.user.usedDeductAM, b.user.usedDeductAM),
			scheduler.CompareSubmissionOrder(a.source.App, b.source.App),
		)
	}
}

// sortApps returns apps in ascending and in descending order of compare.
//
// The two should be each other's reverse. But the fair comparator is not transitive among users with equal
// usage, so the result depends on the sorting algorithm. To match Hadoop, assignmentOrder comes from a binary
// heap and preemptionOrder from a red-black tree.
func sortApps(apps []*tempApp, compare func(a, b *tempApp) int) (assignmentOrder, preemptionOrder []*tempApp) {
	ascending := priorityqueue.NewWith(func(a, b any) int { return compare(a.(*tempApp), b.(*tempApp)) })
	descending := redblacktree.NewWith(func(a, b any) int { return compare(b.(*tempApp), a.(*tempApp)) })
	for _, app := range apps {
		ascending.Enqueue(app)
	}
	for !ascending.Empty() {
		app, _ := ascending.Dequeue()
		assignmentOrder = append(assignmentOrder, app.(*tempApp))
		descending.Put(app, nil)
	}
	for _, app := range descending.Keys() {
		preemptionOrder = append(preemptionOrder, app.(*tempApp))
	}
	return assignmentOrder, preemptionOrder
}
