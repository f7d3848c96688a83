package fair

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// starvationState holds the results of the starvation checks of one attempt.
type starvationState struct {
	fairShareStarvation Resources     // Its deficit below its own fair share threshold.
	minShareStarvation  Resources     // Its part of its queue's deficit below the minimum share.
	lastTimeAtFairShare messages.Time // The last check that found it at or above the threshold.
	nextStarvationCheck messages.Time // Checks skip the attempt before this time.
}

// TotalStarvation returns the amount that may be preempted for the attempt, as of its last starvation check.
func (a *AppAttempt) TotalStarvation() Resources {
	return a.fairShareStarvation.Add(a.minShareStarvation)
}

// PreemptionReason returns the reason for preempting for a starved attempt. Fair share starvation takes
// precedence over minimum share starvation.
func (a *AppAttempt) PreemptionReason() messages.PreemptionReason {
	if a.fairShareStarvation.IsZero() {
		return messages.PreemptForMinShare
	}
	return messages.PreemptForFairShare
}

// isUsageBelowShare compares usage with share under the policy of leaf: by memory, or by dominant resource.
func (s *Scheduler) isUsageBelowShare(leaf *queue, usage, share Resources) bool {
	return s.selectCalculator(leaf.policy).CompareDominantShare(s.cluster.ClusterResource, usage, share) < 0
}

// isStarved is the precondition for reserving a node. Unlike the precondition for preemption, it applies no
// threshold and no timeout to the fair share.
func (s *Scheduler) isStarved(attempt *AppAttempt) bool {
	return s.isUsageBelowShare(attempt.queue, attempt.used, attempt.fairShare) || !attempt.minShareStarvation.IsZero()
}

// CanPreemptFromApp reports whether attempt would still have its fair share after losing amount.
func (s *Scheduler) CanPreemptFromApp(attempt *AppAttempt, amount Resources) bool {
	return !s.isUsageBelowShare(attempt.queue, attempt.used.Sub(amount), attempt.fairShare)
}

// IsProtectedFromPreemption reports whether the configuration forbids preempting container, because of its
// queue or because it is an ApplicationMaster.
func (s *Scheduler) IsProtectedFromPreemption(container *scheduler.Container) bool {
	leaf := LookupAttempt(container.App).queue
	if leaf.config.PreemptionDisabled {
		return true
	}
	if !container.IsAM {
		return false
	}
	if isDisabled, ok := s.config.Preemption.AMPreemptionDisabledByQueue[leaf.Path]; ok {
		return isDisabled
	}
	return s.config.Preemption.AMPreemptionDisabled
}

// IsAboveUtilizationThreshold reports whether the cluster's memory or vcore utilization exceeds
// [PreemptionConfig.UtilizationThreshold], as in Hadoop's shouldAttemptPreemption.
func (s *Scheduler) IsAboveUtilizationThreshold() bool {
	memoryUtilization := float32(s.root.used.MemoryMB) / float32(s.cluster.ClusterResource.MemoryMB)
	vcoreUtilization := float32(s.root.used.VCores) / float32(s.cluster.ClusterResource.VCores)
	return s.config.Preemption.UtilizationThreshold < max(memoryUtilization, vcoreUtilization)
}

// UpdateStarvedApps runs one starvation check, and returns the attempts whose preemption timeout has
// expired. Later checks skip them for WaitTimeBeforeKill plus WaitTimeBeforeNextStarvationCheck. It must
// follow [Scheduler.RunPeriodicUpdate]. The slice is valid until the next call.
//
// As in Hadoop, only a check that finds no starvation restarts a timeout. No check runs below the
// utilization threshold, so after such a period an attempt can count as starved immediately.
func (s *Scheduler) UpdateStarvedApps(now messages.Time) []*AppAttempt {
	s.starvedApps = s.starvedApps[:0]
	for _, leaf := range s.starvationCheckList.Items {
		fairShareStarvation := s.updateStarvedAppsFairShare(leaf, now)
		minShareStarvation := s.updateQueueMinShareStarvation(leaf, now)
		s.updateStarvedAppsMinShare(leaf, scheduler.SubtractNonNegative(minShareStarvation, fairShareStarvation), now)
	}
	s.starvationCheckCount++
	s.lastStarvationCheckTime = now
	// An attempt that is starved of both shares was appended twice. Never marks its first occurrence.
	s.starvedApps = slices.DeleteFunc(s.starvedApps, func(attempt *AppAttempt) bool {
		isDuplicate := attempt.nextStarvationCheck == messages.Never
		attempt.nextStarvationCheck = messages.Never
		return isDuplicate
	})
	config := &s.config.Preemption
	for _, attempt := range s.starvedApps {
		attempt.nextStarvationCheck = now + config.WaitTimeBeforeKill + config.WaitTimeBeforeNextStarvationCheck
	}
	return s.starvedApps
}

// nextAttemptToCheck advances iterator to the next attempt that is due for a starvation check, or returns
// nil. An attempt that ClusterMaxAMShare blocks counts as not starved, because no kill could unblock it.
func (s *Scheduler) nextAttemptToCheck(iterator *candidateIterator, now messages.Time) *AppAttempt {
	for candidate := iterator.nextCandidate(); candidate != nil; candidate = iterator.nextCandidate() {
		attempt := candidate.asAttempt
		if s.isOverClusterAMLimit(attempt) {
			attempt.lastTimeAtFairShare = now
		} else if now >= attempt.nextStarvationCheck {
			return attempt
		}
	}
	return nil
}

// computeStarvationThreshold returns the usage below which the attempt is starved: its fair share times
// FairSharePreemptionThreshold, capped at its demand.
func (a *AppAttempt) computeStarvationThreshold() Resources {
	fraction := float64(a.queue.config.FairSharePreemptionThreshold)
	return scheduler.MultiplyAndRoundDown(a.fairShare, fraction).Min(a.demand)
}

// updateStarvedAppsFairShare updates fairShareStarvation for the candidates of leaf, appends the starved
// ones to s.starvedApps, and returns their total starvation. Like Hadoop, it stops at the first candidate
// that is not starved, so the timeouts of the remaining ones are not restarted.
func (s *Scheduler) updateStarvedAppsFairShare(leaf *queue, now messages.Time) (total Resources) {
	iterator := leaf.iterateCandidates(true)
	for {
		attempt := s.nextAttemptToCheck(&iterator, now)
		if attempt == nil {
			return total
		}
		var starvation Resources
		threshold := attempt.computeStarvationThreshold()
		if !s.isUsageBelowShare(leaf, attempt.used, threshold) {
			attempt.lastTimeAtFairShare = now
		} else if now-attempt.lastTimeAtFairShare >= leaf.config.FairSharePreemptionTimeout {
			starvation = scheduler.SubtractNonNegative(threshold, attempt.used)
		}
		if starvation != attempt.fairShareStarvation {
			attempt.fairShareStarvation = starvation
			s.noOpCache.invalidateEntries()
		}
		if starvation.IsZero() {
			return total
		}
		total = total.Add(starvation)
		s.starvedApps = append(s.starvedApps, attempt)
	}
}

// computeMinShareDeficit returns the leaf's minimum share, capped at its demand, minus its usage. As in
// Hadoop, a custom resource is not clamped at zero. A leaf that uses more of one than its minimum share
// therefore has a non-zero deficit, and counts as starved.
func (q *queue) computeMinShareDeficit() Resources {
	return scheduler.SubtractNonNegative(q.minShare.Min(q.demand), q.used)
}

// computeLastTimeAtMinShare corrects leaf.lastTimeAtMinShare for the checks that skipped the leaf because
// it was not in s.starvationCheckList. They would have found no deficit.
func (s *Scheduler) computeLastTimeAtMinShare(leaf *queue) messages.Time {
	if leaf.lastStarvationCheck != s.starvationCheckCount {
		return max(leaf.lastTimeAtMinShare, s.lastStarvationCheckTime)
	}
	return leaf.lastTimeAtMinShare
}

// updateQueueMinShareStarvation updates leaf.lastTimeAtMinShare. It returns the leaf's deficit if
// MinSharePreemptionTimeout has expired, and otherwise zero.
func (s *Scheduler) updateQueueMinShareStarvation(leaf *queue, now messages.Time) Resources {
	leaf.lastTimeAtMinShare = s.computeLastTimeAtMinShare(leaf)
	leaf.lastStarvationCheck = s.starvationCheckCount + 1
	deficit := leaf.computeMinShareDeficit()
	if deficit.IsZero() {
		leaf.lastTimeAtMinShare = now
	}
	if now-leaf.lastTimeAtMinShare < leaf.config.MinSharePreemptionTimeout {
		return Resources{}
	}
	return deficit
}

// updateStarvedAppsMinShare distributes remaining, the minimum share starvation of leaf, among its
// candidates in scheduling order, and appends the recipients to s.starvedApps. It resets
// minShareStarvation for the candidates after them.
func (s *Scheduler) updateStarvedAppsMinShare(leaf *queue, remaining Resources, now messages.Time) {
	iterator := leaf.iterateCandidates(true)
	for !remaining.IsZero() || leaf.minShareStarvedCount > 0 {
		attempt := s.nextAttemptToCheck(&iterator, now)
		if attempt == nil {
			return
		}
		if remaining.IsZero() {
			s.setMinShareStarvation(attempt, Resources{})
			continue
		}
		starvation := scheduler.SubtractNonNegative(attempt.demand.Sub(attempt.used), attempt.fairShareStarvation)
		if s.selectCalculator(leaf.policy).Compare(s.cluster.ClusterResource, starvation, remaining) > 0 {
			// A Hadoop defect: an attempt whose pending demand exceeds remaining is assigned the difference
			// instead of remaining. A large job can therefore preempt far more than its queue's minimum share.
			starvation = scheduler.SubtractNonNegative(starvation, remaining)
			remaining = Resources{}
		} else {
			remaining = scheduler.SubtractNonNegative(remaining, starvation)
		}
		s.setMinShareStarvation(attempt, starvation)
		s.starvedApps = append(s.starvedApps, attempt)
	}
}

func (s *Scheduler) setMinShareStarvation(attempt *AppAttempt, starvation Resources) {
	if starvation == attempt.minShareStarvation {
		return
	}
	if attempt.minShareStarvation.IsZero() {
		attempt.queue.minShareStarvedCount++
	} else if starvation.IsZero() {
		attempt.queue.minShareStarvedCount--
	}
	attempt.minShareStarvation = starvation
	s.markOrderDirty(attempt)
}

// updateStarvationCheckList keeps leaf in s.starvationCheckList while it could be starved: while it has
// pending resources or, because of computeMinShareDeficit, uses a custom resource.
func (s *Scheduler) updateStarvationCheckList(leaf *queue) {
	needsCheck := !leaf.pending.IsZero() || leaf.used.Custom != Resources{}.Custom
	switch {
	case needsCheck && !leaf.isCheckedForStarvation:
		s.starvationCheckList.InsertItem(leaf)
	case !needsCheck && leaf.isCheckedForStarvation:
		s.starvationCheckList.RemoveItem(leaf)
	}
	leaf.isCheckedForStarvation = needsCheck
}
