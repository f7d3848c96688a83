package fair

import (
	"container/heap"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file corresponds to Hadoop's MaxRunningAppsEnforcer.

// user tracks the attempts of one user across all queues.
type user struct {
	runnableAppCount int
	nonRunnableApps  attemptList
}

func (s *Scheduler) lookupUserMaxApps(userName string) int {
	if maxApps, ok := s.config.UserMaxApps[userName]; ok {
		return maxApps
	}
	return s.config.UserMaxAppsDefault
}

// findMaxRunningAppsConstraint returns the limit of attempt's user, or else of its lowest queue, that one
// more runnable application would exceed.
func (s *Scheduler) findMaxRunningAppsConstraint(
	attempt *AppAttempt,
) (constraint scheduler.BlockingConstraint, found bool) {
	constraint.Reason = messages.ReasonMaxRunningApps
	if maxApps := s.lookupUserMaxApps(attempt.User); attempt.user.runnableAppCount >= maxApps {
		constraint.PerUser = true
		constraint.AppCount = attempt.user.runnableAppCount
		constraint.MaxAppCount = maxApps
		return constraint, true
	}
	for queue := attempt.queue; queue != nil; queue = queue.parent {
		if queue.runnableAppCount >= queue.config.MaxRunningApps {
			constraint.Queue = queue.Path
			constraint.AppCount = queue.runnableAppCount
			constraint.MaxAppCount = queue.config.MaxRunningApps
			return constraint, true
		}
	}
	return constraint, false
}

func (s *Scheduler) canAppBeRunnable(attempt *AppAttempt) bool {
	_, isBlocked := s.findMaxRunningAppsConstraint(attempt)
	return !isBlocked
}

// addAttempt tracks a new attempt as runnable if the limits allow it, and otherwise as non-runnable.
func (s *Scheduler) addAttempt(attempt *AppAttempt) {
	attempt.user = s.usersByName[attempt.User]
	if attempt.user == nil {
		attempt.user = &user{}
		s.usersByName[attempt.User] = attempt.user
	}
	if s.canAppBeRunnable(attempt) {
		s.trackRunnableApp(attempt)
		return
	}
	attempt.state = attemptNonRunnable
	attempt.queue.nonRunnableApps = append(attempt.queue.nonRunnableApps, attempt)
	attempt.user.nonRunnableApps = append(attempt.user.nonRunnableApps, attempt)
	s.nonRunnableAppCount++
}

func (s *Scheduler) trackRunnableApp(attempt *AppAttempt) {
	attempt.state = attemptRunnable
	attempt.queue.runnableApps = append(attempt.queue.runnableApps, &attempt.schedulable)
	s.addRunnableAppCount(attempt, 1)
}

// addRunnableAppCount adds delta, which is 1 or -1, to the counts of attempt's user and queues.
func (s *Scheduler) addRunnableAppCount(attempt *AppAttempt, delta int) {
	attempt.user.runnableAppCount += delta
	s.markSharesDirty(attempt.queue)
	for queue := attempt.queue; queue != nil; queue = queue.parent {
		wasActive := queue.runnableAppCount > 0
		queue.runnableAppCount += delta
		if isActive := queue.runnableAppCount > 0; queue.parent != nil && isActive != wasActive {
			s.handleActivityChange(queue)
		}
	}
	s.markDemandDirty(attempt)
}

func (s *Scheduler) untrackNonRunnableApp(attempt *AppAttempt) {
	attempt.queue.nonRunnableApps = scheduler.RemoveItem(attempt.queue.nonRunnableApps, attempt)
	attempt.user.nonRunnableApps = scheduler.RemoveItem(attempt.user.nonRunnableApps, attempt)
	s.nonRunnableAppCount--
}

func (s *Scheduler) removeAttempt(attempt *AppAttempt) {
	previousState := attempt.state
	attempt.state = attemptStopped
	if previousState == attemptNonRunnable {
		s.untrackNonRunnableApp(attempt)
		return
	}
	attempt.queue.runnableApps = scheduler.RemoveItem(attempt.queue.runnableApps, &attempt.schedulable)
	s.addRunnableAppCount(attempt, -1)
	if s.nonRunnableAppCount > 0 {
		s.updateRunnabilityOnAppRemoval(attempt)
	}
}

// updateRunnabilityOnAppRemoval reconsiders the non-runnable attempts of the user and of the queues that
// were at their limit until removed ended.
func (s *Scheduler) updateRunnabilityOnAppRemoval(removed *AppAttempt) {
	var highestUnblockedQueue *queue
	for queue := removed.queue; queue != nil; queue = queue.parent {
		if queue.runnableAppCount == queue.config.MaxRunningApps-1 {
			highestUnblockedQueue = queue
		}
	}
	var lists []attemptList
	if highestUnblockedQueue != nil {
		lists = appendPossiblyRunnableLists(nil, highestUnblockedQueue)
	}
	if removed.user.runnableAppCount == s.lookupUserMaxApps(removed.User)-1 {
		lists = append(lists, removed.user.nonRunnableApps)
	}
	s.updateAppsRunnability(lists, len(lists))
}

// appendPossiblyRunnableLists appends the non-runnable attempts of each leaf in the subtree of queue. It
// skips the subtrees that are at their MaxRunningApps.
func appendPossiblyRunnableLists(lists []attemptList, queue *queue) []attemptList {
	if queue.runnableAppCount >= queue.config.MaxRunningApps {
		return lists
	}
	if queue.isLeaf {
		return append(lists, queue.nonRunnableApps)
	}
	for _, child := range queue.children {
		lists = appendPossiblyRunnableLists(lists, child)
	}
	return lists
}

// updateAppsRunnability makes up to maxCount attempts from lists runnable, oldest first, if their limits
// allow it. Hadoop breaks ties in start time by the layout of a binary heap of the lists, including the
// empty ones, so this function uses the same structure.
func (s *Scheduler) updateAppsRunnability(lists []attemptList, maxCount int) {
	var oldestFirst attemptListHeap
	for _, list := range lists {
		heap.Push(&oldestFirst, list)
	}
	var nowRunnable []*AppAttempt
	for len(nowRunnable) < maxCount && len(oldestFirst) > 0 && len(oldestFirst[0]) > 0 {
		list := heap.Pop(&oldestFirst).(attemptList)
		heap.Push(&oldestFirst, list[1:])
		// An attempt can occur twice: in the list of its queue and in that of its user.
		if attempt := list[0]; s.canAppBeRunnable(attempt) && attempt.state == attemptNonRunnable {
			s.trackRunnableApp(attempt)
			nowRunnable = append(nowRunnable, attempt)
		}
	}
	for _, attempt := range nowRunnable {
		s.untrackNonRunnableApp(attempt)
	}
}

// attemptList holds non-runnable attempts, oldest first.
type attemptList []*AppAttempt

func (l attemptList) earliestStartTime() messages.Time {
	if len(l) == 0 {
		return messages.Never
	}
	return l[0].startTime
}

// attemptListHeap is a [heap.Interface] ordered by earliestStartTime.
type attemptListHeap []attemptList

func (h attemptListHeap) Len() int { return len(h) }

func (h attemptListHeap) Less(i, j int) bool {
	return h[i].earliestStartTime() < h[j].earliestStartTime()
}

func (h attemptListHeap) Swap(i, j int)  { h[i], h[j] = h[j], h[i] }
func (h *attemptListHeap) Push(list any) { *h = append(*h, list.(attemptList)) }

func (h *attemptListHeap) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
