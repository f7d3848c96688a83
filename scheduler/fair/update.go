package fair

import (
	"cmp"
	"math"
	"slices"
)

// RunPeriodicUpdate implements [scheduler.PreemptionView] as Hadoop's FairScheduler.update. It recomputes
// the demands and the fair shares whose inputs have changed since the last call.
func (s *Scheduler) RunPeriodicUpdate() {
	s.recomputeIfDirty()
	if s.areAllFairSharesDirty {
		s.areAllFairSharesDirty = false
		s.root.fairShare = s.cluster.ClusterResource
		s.root.visitSubtree(func(queue *queue) {
			queue.addDemand(Resources{}) // Applies the new maxShare to the demand.
			s.markSharesDirty(queue)
			for _, runnable := range queue.runnableApps {
				s.markOrderDirty(runnable.asAttempt)
			}
		})
	}
	for _, attempt := range s.dirtyDemandAttempts {
		s.updateDemand(attempt)
	}
	s.dirtyDemandAttempts = s.dirtyDemandAttempts[:0]
	for _, queue := range s.dirtyShareQueues {
		if queue.areSharesDirty { // Recomputing an ancestor may have cleared the flag.
			s.recomputeShares(queue)
		}
	}
	s.dirtyShareQueues = s.dirtyShareQueues[:0]
	s.recomputeIfDirty()
}

// markDemandDirty records a change in the usage or the pending resources of attempt.
func (s *Scheduler) markDemandDirty(attempt *AppAttempt) {
	s.markOrderDirty(attempt)
	if !attempt.isDemandDirty {
		attempt.isDemandDirty = true
		s.dirtyDemandAttempts = append(s.dirtyDemandAttempts, attempt)
	}
}

// updateDemand recomputes the demand and the weight of attempt.
func (s *Scheduler) updateDemand(attempt *AppAttempt) {
	attempt.isDemandDirty = false
	var demand Resources
	if attempt.state != attemptStopped {
		demand = attempt.used.Add(attempt.PendingResources())
	}
	weight := s.computeAppWeight(demand)
	if demand == attempt.demand && weight == attempt.weight {
		return
	}
	if weight != attempt.weight {
		s.markSharesDirty(attempt.queue)
	}
	attempt.queue.addDemand(demand.Sub(attempt.demand))
	attempt.demand = demand
	attempt.weight = weight
	s.markOrderDirty(attempt)
}

func (s *Scheduler) computeAppWeight(demand Resources) float32 {
	if s.config.SizeBasedWeight {
		return float32(math.Log1p(float64(demand.MemoryMB)) / math.Ln2)
	}
	return 1
}

// addDemand adds delta to the demand of q. Each ancestor receives the part of the change that remains after
// the demand of its child is capped at the child's maxShare.
func (q *queue) addDemand(delta Resources) {
	for ; q != nil; q = q.parent {
		q.uncappedDemand = q.uncappedDemand.Add(delta)
		demand := q.uncappedDemand.Min(q.maxShare)
		delta = demand.Sub(q.demand)
		q.demand = demand
	}
}

// markSharesDirty makes the next update call recomputeShares for queue.
func (s *Scheduler) markSharesDirty(queue *queue) {
	if !queue.areSharesDirty {
		queue.areSharesDirty = true
		s.dirtyShareQueues = append(s.dirtyShareQueues, queue)
	}
}

// handleActivityChange records that queue gained its first runnable application or lost its last.
func (s *Scheduler) handleActivityChange(queue *queue) {
	if !queue.isInActiveChildren {
		queue.isInActiveChildren = true
		queue.parent.activeChildren = append(queue.parent.activeChildren, &queue.schedulable)
	}
	s.markSharesDirty(queue.parent)
}

// recomputeShares divides the fair share of queue among its active children or its runnable attempts.
func (s *Scheduler) recomputeShares(queue *queue) {
	queue.areSharesDirty = false
	if queue.isLeaf {
		s.recomputeAppShares(queue)
		return
	}
	queue.activeChildren = slices.DeleteFunc(queue.activeChildren, func(child *schedulable) bool {
		if child.asQueue.runnableAppCount > 0 {
			return false
		}
		child.asQueue.isInActiveChildren = false
		s.setQueueFairShare(child.asQueue, Resources{})
		return true
	})
	ratios := s.computeShareRatios(queue.activeChildren, queue.fairShare, queue.policy)
	for _, child := range queue.activeChildren {
		s.setQueueFairShare(child.asQueue, ratios.computeFairShare(child))
	}
}

func (s *Scheduler) setQueueFairShare(queue *queue, fairShare Resources) {
	if fairShare != queue.fairShare {
		queue.fairShare = fairShare
		s.noOpCache.invalidateEntries()
		s.recomputeShares(queue)
	}
}

func (s *Scheduler) recomputeAppShares(leaf *queue) {
	if len(leaf.runnableApps) == 0 {
		return
	}
	// The AM limit depends on the leaf's fair share, so leaf.mightStartAM must be recomputed even if no
	// attempt's share changes.
	s.markOrderDirty(leaf.runnableApps[0].asAttempt)
	if leaf.policy == PolicyFIFO {
		// The oldest attempt is assigned the whole share. The others are not reset, so an attempt keeps its
		// share after an older one becomes runnable.
		oldest := slices.MinFunc(leaf.runnableApps, func(a, b *schedulable) int {
			return cmp.Compare(a.asAttempt.startTime, b.asAttempt.startTime)
		})
		s.setAppFairShare(oldest.asAttempt, leaf.fairShare)
		return
	}
	ratios := s.computeShareRatios(leaf.runnableApps, leaf.fairShare, leaf.policy)
	for _, runnable := range leaf.runnableApps {
		s.setAppFairShare(runnable.asAttempt, ratios.computeFairShare(runnable))
	}
}

func (s *Scheduler) setAppFairShare(attempt *AppAttempt, fairShare Resources) {
	if fairShare != attempt.fairShare {
		attempt.fairShare = fairShare
		s.markOrderDirty(attempt)
	}
}

// recomputeSteadyShares divides the steady fair share of parent among all its descendants, active or not.
// Steady shares are only reported, and do not affect scheduling.
func (s *Scheduler) recomputeSteadyShares(parent *queue) {
	s.schedulableBuffer = s.schedulableBuffer[:0]
	for _, child := range parent.children {
		s.schedulableBuffer = append(s.schedulableBuffer, &child.schedulable)
	}
	ratios := s.computeShareRatios(s.schedulableBuffer, parent.steadyFairShare, parent.policy)
	for _, child := range parent.children {
		child.steadyFairShare = ratios.computeFairShare(&child.schedulable)
		if !child.isLeaf {
			s.recomputeSteadyShares(child)
		}
	}
}
