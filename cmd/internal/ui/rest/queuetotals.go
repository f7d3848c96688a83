package rest

import (
	"cmp"
	"iter"
	"strings"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// queueTotals sums the applications in a queue and its descendants, over all partitions.
type queueTotals struct {
	// These are current values, from the snapshot.
	scheduler.ResourceUsage
	amUsed                  messages.Resources
	allocatedContainerCount int64
	reservedContainerCount  int64
	pendingContainerCount   int64

	// These cover all applications since the start of the run, from the journal.
	appCountByState         map[string]int64
	submittedAppCount       int64
	aggregateAllocatedCount int64
	aggregatePreemptedCount int64
	aggregatePreemptedMB    int64
}

type queueTotalsByPath map[string]*queueTotals

// lookUpQueue returns the totals for path, which are zero if the queue has had no applications.
func (m queueTotalsByPath) lookUpQueue(path string) *queueTotals {
	return cmp.Or(m[path], &queueTotals{})
}

// iterateToRoot yields the totals of the queue at path and of its ancestors, and creates those that are missing.
func (m queueTotalsByPath) iterateToRoot(path string) iter.Seq[*queueTotals] {
	return func(yield func(*queueTotals) bool) {
		for current := path; current != ""; current = scheduler.ParentPath(current) {
			if m[current] == nil {
				m[current] = &queueTotals{appCountByState: map[string]int64{}}
			}
			if !yield(m[current]) {
				return
			}
		}
	}
}

func (v *clusterView) computeQueueTotals() queueTotalsByPath {
	totalsByPath := queueTotalsByPath{}
	for _, app := range v.snapshot.Apps {
		for totals := range totalsByPath.iterateToRoot(app.Queue) {
			totals.addCurrentUsage(&app)
		}
	}
	for _, app := range v.apps {
		if app == nil {
			continue
		}
		path := app.queue
		if !strings.HasPrefix(path, scheduler.RootQueuePath+".") { // The application was never placed in a queue.
			path = scheduler.RootQueuePath
		}
		for totals := range totalsByPath.iterateToRoot(path) {
			totals.addAppHistory(app)
		}
	}
	return totalsByPath
}

func (t *queueTotals) addCurrentUsage(app *rm.AppStatus) {
	t.Used = t.Used.Add(app.Used)
	t.Reserved = t.Reserved.Add(app.Reserved)
	t.Pending = t.Pending.Add(app.Pending)
	t.amUsed = t.amUsed.Add(app.AMUsed)
	t.allocatedContainerCount += app.AllocatedContainerCount
	t.reservedContainerCount += app.ReservedContainerCount
	t.pendingContainerCount += app.PendingContainerCount
}

func (t *queueTotals) addAppHistory(app *appRecord) {
	t.appCountByState[app.state]++
	t.submittedAppCount++
	t.aggregateAllocatedCount += app.totalAllocatedCount
	t.aggregatePreemptedCount += app.preemptedNonAMCount + app.preemptedAMCount
	t.aggregatePreemptedMB += app.preempted.MemoryMB
}

func (t *queueTotals) countPendingApps() int64 {
	return t.appCountByState[stateNew] + t.appCountByState[stateNewSaving] + t.appCountByState[stateAccepted]
}

// computeAvailable returns the part of limit that is neither used nor reserved.
func (t *queueTotals) computeAvailable(limit messages.Resources) messages.Resources {
	return scheduler.SubtractNonNegative(limit, t.Used.Add(t.Reserved))
}
