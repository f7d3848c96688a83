package capacity

import (
	"container/heap"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// This file enforces max-parallel-apps, like Hadoop's CSMaxRunningAppsEnforcer.

// clusterUser tracks the attempts of one user over all queues, for the user's max-parallel-apps.
type clusterUser struct {
	name             string
	runnableAppCount int
	nonRunnableApps  []*App // Oldest first.
}

func (s *Scheduler) getOrCreateClusterUser(name string) *clusterUser {
	if s.clusterUsers[name] == nil {
		s.clusterUsers[name] = &clusterUser{name: name}
	}
	return s.clusterUsers[name]
}

func (s *Scheduler) lookupMaxParallelApps(user *clusterUser) int {
	if limit, ok := s.config.UserMaxParallelApps[user.name]; ok {
		return limit
	}
	return s.config.DefaultUserMaxParallelApps
}

// findQueueAtParallelLimit returns the first queue, from q up to the root, that has reached its max-parallel-apps, or
// nil.
func (q *Queue) findQueueAtParallelLimit() *Queue {
	queue := q
	for queue != nil && queue.runnableAppCount < queue.MaxParallelApps {
		queue = queue.Parent
	}
	return queue
}

func (s *Scheduler) canAppBeRunnable(app *App) bool {
	return app.clusterUser.runnableAppCount < s.lookupMaxParallelApps(app.clusterUser) &&
		app.LeafQueue.findQueueAtParallelLimit() == nil
}

// makeRunnable counts the attempt against max-parallel-apps, and passes it on to the AM limit check.
func (a *App) makeRunnable() {
	a.addRunnableCount(1)
	a.LeafQueue.addApplicationAttempt(a)
}

func (a *App) addRunnableCount(delta int) {
	a.clusterUser.runnableAppCount += delta
	for queue := a.LeafQueue; queue != nil; queue = queue.Parent {
		queue.runnableAppCount += delta
	}
}

func (a *App) trackAsNonRunnable() {
	a.stage = stageNonRunnable
	a.LeafQueue.nonRunnableApps = append(a.LeafQueue.nonRunnableApps, a)
	a.clusterUser.nonRunnableApps = append(a.clusterUser.nonRunnableApps, a)
}

func (a *App) untrackAsNonRunnable() {
	a.LeafQueue.nonRunnableApps = scheduler.RemoveItem(a.LeafQueue.nonRunnableApps, a)
	a.clusterUser.nonRunnableApps = scheduler.RemoveItem(a.clusterUser.nonRunnableApps, a)
}

// updateRunnabilityOnAppRemoval stops counting the runnable attempt of app. It then reconsiders the non-runnable
// attempts of the queues and the user that were exactly at their limit.
func (s *Scheduler) updateRunnabilityOnAppRemoval(app *App) {
	app.addRunnableCount(-1)
	var highestUnblockedQueue *Queue
	for queue := app.LeafQueue; queue != nil; queue = queue.Parent {
		if queue.runnableAppCount == queue.MaxParallelApps-1 {
			highestUnblockedQueue = queue
		}
	}
	var candidates appListHeap
	if highestUnblockedQueue != nil {
		highestUnblockedQueue.gatherNonRunnableApps(&candidates)
	}
	if app.clusterUser.runnableAppCount == s.lookupMaxParallelApps(app.clusterUser)-1 {
		heap.Push(&candidates, slices.Clone(app.clusterUser.nonRunnableApps))
	}
	s.updateAppsRunnability(candidates, len(candidates))
}

// updateRunnabilityOnRefresh makes every attempt runnable that the current limits allow.
func (s *Scheduler) updateRunnabilityOnRefresh() {
	var candidates appListHeap
	s.root.gatherNonRunnableApps(&candidates)
	s.updateAppsRunnability(candidates, math.MaxInt)
}

// gatherNonRunnableApps pushes the nonRunnableApps of each leaf queue under q. It skips subtrees that are at their
// max-parallel-apps.
func (q *Queue) gatherNonRunnableApps(candidates *appListHeap) {
	if q.runnableAppCount >= q.MaxParallelApps {
		return
	}
	if q.Leaf {
		heap.Push(candidates, slices.Clone(q.nonRunnableApps))
	}
	for _, child := range q.Children {
		child.gatherNonRunnableApps(candidates)
	}
}

// updateAppsRunnability makes up to maxCount of the attempts in candidates runnable, oldest first.
func (s *Scheduler) updateAppsRunnability(candidates appListHeap, maxCount int) {
	for maxCount > 0 && len(candidates) > 0 && len(candidates[0]) > 0 {
		apps := heap.Pop(&candidates).([]*App)
		heap.Push(&candidates, apps[1:])
		if app := apps[0]; app.stage == stageNonRunnable && s.canAppBeRunnable(app) {
			app.untrackAsNonRunnable()
			app.makeRunnable()
			maxCount--
		}
	}
}

// appListHeap is a min-heap of lists of attempts, keyed by the start time of the first attempt, with empty lists last.
// A binary heap is used because its layout breaks ties between lists as Hadoop's MultiListStartTimeIterator does.
type appListHeap [][]*App

func (h appListHeap) Len() int { return len(h) }

func (h appListHeap) Swap(i, j int) { h[i], h[j] = h[j], h[i] }

func (h appListHeap) Less(i, j int) bool {
	return len(h[i]) > 0 && (len(h[j]) == 0 || h[i][0].cachedStartTime < h[j][0].cachedStartTime)
}

func (h *appListHeap) Push(apps any) { *h = append(*h, apps.([]*App)) }

func (h *appListHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
