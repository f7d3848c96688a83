package capacity

import (
	"cmp"
	"math"

	"github.com/yarnlab/yarnlab/scheduler"
)

// compareFIFO is Hadoop's FifoOrderingPolicy: the higher priority first, then the earlier submission.
func compareFIFO(a, b *App) int {
	if a.Priority != b.Priority {
		return cmp.Compare(b.Priority, a.Priority)
	}
	return scheduler.CompareSubmissionOrder(a.App, b.App)
}

// comparePendingApps is compareFIFO, except that attempts that were running before a ResourceManager restart are first.
func comparePendingApps(a, b *App) int {
	return cmp.Or(compareTrueFirst(a.recovering, b.recovering), compareFIFO(a, b))
}

// compareFair is Hadoop's FairOrderingPolicy, which ignores priority. It orders by:
//
//  1. the lower used memory;
//  2. the earlier start of the attempt;
//  3. non-zero demand before zero demand;
//  4. the earlier submission.
func compareFair(a, b *App) int {
	if a.cachedWeightedUsage != b.cachedWeightedUsage {
		return cmp.Compare(a.cachedWeightedUsage, b.cachedWeightedUsage)
	}
	return cmp.Or(
		cmp.Compare(a.cachedStartTime, b.cachedStartTime),
		compareTrueFirst(a.cachedDemandMB > 0, b.cachedDemandMB > 0),
		scheduler.CompareSubmissionOrder(a.App, b.App),
	)
}

func compareTrueFirst(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return -1
	}
	return 1
}

// applyOrderingPolicy sorts the active applications by the configured OrderingPolicy.
func (q *Queue) applyOrderingPolicy() {
	compare := compareFair
	if q.OrderingPolicy == OrderingFIFO {
		compare = compareFIFO
	}
	q.activeApps.SetComparator(compare)
	q.requestingApps.SetComparator(compare)
}

// updateRequestingApps keeps app in requestingApps exactly while it is active and has pending requests. A search visits
// only that list, so idle applications add no cost to a heartbeat.
func (q *Queue) updateRequestingApps(app *App) {
	requesting := app.stage == stageActive && app.hasPendingRequests
	if requesting == app.inRequestingApps {
		return
	}
	app.inRequestingApps = requesting
	if requesting {
		q.requestingApps.InsertItem(app)
	} else {
		q.requestingApps.RemoveItem(app)
	}
}

// markForReordering records that the sort key of app may have changed. It does nothing under FIFO ordering.
func (q *Queue) markForReordering(app *App) {
	if q.OrderingPolicy != OrderingFIFO && !app.needsReordering {
		app.needsReordering = true
		q.scheduler.hasAppsToReorder = true
		q.appsToReorder = append(q.appsToReorder, app)
	}
}

// reorderApps updates the sort keys and positions of appsToReorder. As in Hadoop, fulfilling a reservation does not
// mark an application, so it keeps its position until its next allocation or release.
func (q *Queue) reorderApps() {
	for _, app := range q.appsToReorder {
		app.needsReordering = false
		wasActive := q.activeApps.RemoveItem(app)
		if !wasActive {
			continue
		}
		if app.inRequestingApps {
			q.requestingApps.RemoveItem(app)
		}
		usedMB := app.TotalUsage.Used.MemoryMB
		app.cachedDemandMB = usedMB + app.TotalUsage.Pending.MemoryMB
		app.cachedWeightedUsage = float64(usedMB)
		if q.OrderingPolicy == OrderingFairSizeBased && usedMB > 0 {
			app.cachedWeightedUsage /= math.Log1p(float64(app.cachedDemandMB)) / math.Ln2
		}
		q.activeApps.InsertItem(app)
		if app.inRequestingApps {
			q.requestingApps.InsertItem(app)
		}
	}
	clear(q.appsToReorder)
	q.appsToReorder = q.appsToReorder[:0]
}

// SortPreemptableApps reorders the applications of every leaf queue in which preemption is enabled. Each round of
// Hadoop's preemption policy has this side effect, even a round that selects no container.
func (s *Scheduler) SortPreemptableApps() {
	if !s.hasAppsToReorder {
		return
	}
	s.hasAppsToReorder = false
	for queue := range s.root.Subtree() {
		if !queue.PreemptionDisabled {
			queue.reorderApps()
		}
	}
}

// discardAppsToReorder reproduces a Hadoop defect: a queue refresh loses the pending reorderings. An affected
// application is scheduled by its stale usage until its next allocation or release.
func (q *Queue) discardAppsToReorder() {
	for _, app := range q.appsToReorder {
		app.needsReordering = false
	}
	q.appsToReorder = nil
}

// SortActiveApps applies the pending reorderings, and returns the active applications of a leaf queue in scheduling
// order. The caller must not modify the slice.
func (q *Queue) SortActiveApps() []*App {
	q.reorderApps()
	return q.activeApps.Items
}

// ActiveApps returns the applications of a leaf queue that are eligible for containers, in the order of the last sort.
// Unlike [Queue.SortActiveApps], it has no side effects. The caller must not modify the slice.
func (q *Queue) ActiveApps() []*App { return q.activeApps.Items }

// PendingApps returns the applications of a leaf queue that an AM limit blocks. The caller must not modify the slice.
func (q *Queue) PendingApps() []*App { return q.pendingApps.Items }

// CompareApps compares a and b by the ordering policy of the leaf queue.
func (q *Queue) CompareApps(a, b *App) int { return q.activeApps.Compare(a, b) }
