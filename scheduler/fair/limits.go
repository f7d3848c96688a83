package fair

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// The checks in this file have no side effects. AllocateOnNode, CanAllocate and FindBlockingConstraints
// share them, so that all three agree.

// fitsInMaxShare reports whether the queue's usage plus capability is within its maximum share.
func (q *queue) fitsInMaxShare(capability *Resources) bool {
	return q.used.Add(*capability).FitsIn(q.maxShare)
}

// findQueueOverMaxShare returns the first of q and its ancestors that a container of size capability
// would take above its maximum share, or nil. q may be nil.
func (q *queue) findQueueOverMaxShare(capability *Resources) *queue {
	for q != nil && q.fitsInMaxShare(capability) {
		q = q.parent
	}
	return q
}

// computeClusterAvailable returns the cluster's unallocated resources. As in Hadoop, allocations do not
// reduce this value until the current heartbeat has been processed.
func (s *Scheduler) computeClusterAvailable() Resources {
	return s.cluster.ClusterResource.Sub(s.root.used).Add(s.allocatedInHeartbeat)
}

func (q *queue) hasAMLimit() bool {
	const tolerance = 0.0001 // Hadoop's, for comparing the float maxAMShare with -1.
	return math.Abs(float64(q.config.MaxAMShare-NoAMLimit)) >= tolerance
}

// computeMaxAMResource returns the limit on the AM usage of leaf: MaxAMShare of its fair share. For a
// resource type in which the fair share is zero, such as vcores under PolicyFair, clusterAvailable
// replaces it.
//
// With many active queues each fair share is small, and the limit can be less than one ApplicationMaster.
// No application can then start, even on an empty cluster (YARN-3633).
func (s *Scheduler) computeMaxAMResource(leaf *queue, clusterAvailable Resources) Resources {
	return s.computeMaxAMResourceForShare(leaf, leaf.fairShare, clusterAvailable)
}

func (s *Scheduler) computeMaxAMResourceForShare(leaf *queue, fairShare, clusterAvailable Resources) Resources {
	if !leaf.hasAMLimit() {
		return s.cluster.ClusterResource
	}
	base := leaf.computeAMLimitBase(fairShare, clusterAvailable)
	return scheduler.MultiplyAndRoundUp(base, float64(leaf.config.MaxAMShare))
}

func (q *queue) computeAMLimitBase(fairShare, clusterAvailable Resources) Resources {
	base := fairShare
	fallback := clusterAvailable.Min(q.maxShare)
	for i := range messages.DimensionCount {
		if base.AmountAt(i) == 0 {
			base.SetAmount(i, fallback.AmountAt(i))
		}
	}
	return base
}

// isAMLimitEnforced is false if leaf has no AM limit, or if ClusterMaxAMShare exempts its first
// ApplicationMaster.
func (s *Scheduler) isAMLimitEnforced(leaf *queue) bool {
	return leaf.hasAMLimit() && (s.config.ClusterMaxAMShare == 0 || !leaf.amUsage.IsZero())
}

// isOverQueueAMLimit reports whether attempt is waiting for an AM container that would exceed the AM
// limit of its leaf. It is the negation of Hadoop's FSLeafQueue.canRunAppAM.
func (s *Scheduler) isOverQueueAMLimit(attempt *AppAttempt) bool {
	leaf := attempt.queue
	return attempt.WaitingForAMContainer && s.isAMLimitEnforced(leaf) &&
		!leaf.amUsage.Add(attempt.AMResource).FitsIn(s.computeMaxAMResource(leaf, s.computeClusterAvailable()))
}

func (s *Scheduler) computeClusterAMLimit() Resources {
	return scheduler.MultiplyAndRoundUp(s.cluster.ClusterResource, float64(s.config.ClusterMaxAMShare))
}

// isOverClusterAMLimit reports whether attempt is waiting for an AM container that would exceed
// ClusterMaxAMShare. The first ApplicationMaster of the cluster is always allowed.
func (s *Scheduler) isOverClusterAMLimit(attempt *AppAttempt) bool {
	return attempt.WaitingForAMContainer && s.config.ClusterMaxAMShare != 0 && !s.amUsage.IsZero() &&
		!s.amUsage.Add(attempt.AMResource).FitsIn(s.computeClusterAMLimit())
}

func (s *Scheduler) isOverAMLimit(attempt *AppAttempt) bool {
	return s.isOverQueueAMLimit(attempt) || s.isOverClusterAMLimit(attempt)
}

// isOverAMLimitAfterPreemption is isOverAMLimit with at least attempt.AMResource available in the
// cluster. The two differ because the limit of a leaf depends on the available resources: it is zero
// while every vcore is allocated.
func (s *Scheduler) isOverAMLimitAfterPreemption(attempt *AppAttempt) bool {
	if !s.isOverQueueAMLimit(attempt) {
		return s.isOverClusterAMLimit(attempt)
	}
	limit := s.computeMaxAMResource(attempt.queue, s.computeClusterAvailable().Max(attempt.AMResource))
	return !attempt.queue.amUsage.Add(attempt.AMResource).FitsIn(limit) || s.isOverClusterAMLimit(attempt)
}

// canSmallestAMFit is false only if every attempt in leaf.amCandidates is over the leaf's AM limit. The
// result is cached in leaf.mightStartAM, so it depends only on values whose changes trigger
// updateQueueCandidacy: it compares memory, and only if the fair share has memory.
func (s *Scheduler) canSmallestAMFit(leaf *queue) bool {
	if !s.isAMLimitEnforced(leaf) || leaf.fairShare.MemoryMB == 0 {
		return true
	}
	limit := s.computeMaxAMResource(leaf, s.computeClusterAvailable())
	return leaf.amUsage.MemoryMB+leaf.minAMMemoryMB <= limit.MemoryMB
}
