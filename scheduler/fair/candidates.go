package fair

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// candidateList holds the siblings that can use a container, in scheduling order. It is maintained
// incrementally, so a heartbeat sorts nothing and never visits an idle sibling.
type candidateList struct {
	scheduler.SortedSlice[*schedulable]
	mightReserveCount int // The number of items whose mightReserve is true.
}

// moveToList inserts the schedulable into list at key, after removing it from its current list. A nil
// list only removes it.
func (s *schedulable) moveToList(list *candidateList, key sortKey, mightReserve bool) {
	if list == s.list && key == s.sortKey && mightReserve == s.mightReserve {
		return
	}
	if s.list != nil {
		s.list.RemoveItem(s)
		s.list.mightReserveCount -= boolToInt(s.mightReserve)
	}
	s.list = list
	s.sortKey = key
	s.mightReserve = mightReserve
	if list != nil {
		list.InsertItem(s)
		list.mightReserveCount += boolToInt(mightReserve)
	}
}

func (s *schedulable) removeFromList() { s.moveToList(nil, sortKey{}, false) }

func boolToInt(value bool) int {
	if value {
		return 1
	}
	return 0
}

// candidateIterator merges the two candidate lists of a queue in scheduling order.
type candidateIterator struct{ candidates, amCandidates []*schedulable }

func (q *queue) iterateCandidates(includeAMCandidates bool) candidateIterator {
	iterator := candidateIterator{candidates: q.candidates.Items}
	if includeAMCandidates {
		iterator.amCandidates = q.amCandidates.Items
	}
	return iterator
}

// nextCandidate returns nil when both lists are exhausted.
func (it *candidateIterator) nextCandidate() (next *schedulable) {
	switch {
	case len(it.amCandidates) > 0 &&
		(len(it.candidates) == 0 || compareSchedulables(it.amCandidates[0], it.candidates[0]) < 0):
		next = it.amCandidates[0]
		it.amCandidates = it.amCandidates[1:]
	case len(it.candidates) > 0:
		next = it.candidates[0]
		it.candidates = it.candidates[1:]
	}
	return next
}

// markOrderDirty records a change that can affect the candidacy or the sort key of attempt.
func (s *Scheduler) markOrderDirty(attempt *AppAttempt) {
	s.noOpCache.invalidateEntries()
	if !attempt.isOrderDirty {
		attempt.isOrderDirty = true
		s.dirtyOrderAttempts = append(s.dirtyOrderAttempts, attempt)
	}
}

// recomputeIfDirty updates the maximum shares and the candidate lists. It must be called before either
// is read.
func (s *Scheduler) recomputeIfDirty() {
	if s.areMaxSharesDirty {
		s.areMaxSharesDirty = false
		s.root.visitSubtree(s.updateMaxShare)
	}
	for _, attempt := range s.dirtyOrderAttempts {
		attempt.isOrderDirty = false
		s.updateAttemptCandidacy(attempt)
		s.updateQueueCandidacy(attempt.queue)
	}
	s.dirtyOrderAttempts = s.dirtyOrderAttempts[:0]
}

// updateMaxShare recomputes the values of queue that depend on the cluster size.
func (s *Scheduler) updateMaxShare(queue *queue) {
	queue.maxShare = queue.maxResources.resolveAmount(s.cluster.ClusterResource).Max(queue.minShare)
	for i := range messages.DimensionCount {
		queue.DeniedResources[i] = queue.maxShare.AmountAt(i) == 0
	}
	for _, runnable := range queue.runnableApps {
		s.markOrderDirty(runnable.asAttempt)
	}
}

// updateAttemptCandidacy makes a runnable attempt a candidate if it has pending requests, unless its usage
// equals its demand from the last update. New requests therefore usually wait for the next update, as in
// Hadoop.
func (s *Scheduler) updateAttemptCandidacy(attempt *AppAttempt) {
	if attempt.state != attemptRunnable || len(attempt.PendingRequests()) == 0 || attempt.demand == attempt.used {
		s.noOpCache.clearMinRequestSize(attempt)
		attempt.removeFromList()
		return
	}
	minRequestSize := s.computeMinRequestSize(attempt)
	s.noOpCache.setMinRequestSize(attempt, minRequestSize)
	leaf := attempt.queue
	list := &leaf.candidates
	if attempt.WaitingForAMContainer {
		list = &leaf.amCandidates
		if len(list.Items) == 0 || minRequestSize.MemoryMB < leaf.minAMMemoryMB {
			leaf.minAMMemoryMB = minRequestSize.MemoryMB
		}
	}
	attempt.moveToList(list, s.computeSortKey(leaf.policy, &attempt.schedulable), s.canReserveSomeNode(attempt))
}

// updateQueueCandidacy makes queue, and then each ancestor, a candidate if it has candidates of its own
// and the smallest container fits in its maximum share.
func (s *Scheduler) updateQueueCandidacy(queue *queue) {
	if queue.isLeaf {
		s.updateStarvationCheckList(queue)
		queue.mightStartAM = len(queue.amCandidates.Items) > 0 && s.canSmallestAMFit(queue)
	}
	for ; queue.parent != nil; queue = queue.parent {
		hasCandidates := len(queue.candidates.Items) > 0 || queue.mightStartAM
		if hasCandidates && queue.fitsInMaxShare(&s.minContainerSize) {
			key := s.computeSortKey(queue.parent.policy, &queue.schedulable)
			queue.moveToList(&queue.parent.candidates, key, queue.hasReservingCandidates())
		} else {
			queue.removeFromList()
		}
	}
}

// hasReservingCandidates reports whether some candidate in the subtree might reserve a node.
func (q *queue) hasReservingCandidates() bool {
	return q.candidates.mightReserveCount > 0 || q.mightStartAM && q.amCandidates.mightReserveCount > 0
}
