package fair

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// StarvationStatus describes whether and when an attempt qualifies for preemption.
type StarvationStatus struct {
	// IsExcluded is true if starvation checks skip the attempt, because it is not runnable or because
	// ClusterMaxAMShare blocks it.
	IsExcluded      bool
	Used, FairShare Resources
	// IsBelowShare is true if the attempt is below its fair share, or its queue below its minimum share.
	IsBelowShare bool
	// Threshold is the usage below which the attempt is starved of its fair share.
	Threshold Resources
	// HasTimeout is true if FairSharePreemptionTimeout is set. It is also true if MinSharePreemptionTimeout
	// is set and the queue is below its minimum share, or has one while the attempt is at its fair share.
	HasTimeout bool
	// ProjectedStarvation is the amount that can be preempted for the attempt from StarvedAt on, if the
	// cluster state does not change. StarvedAt is [messages.Never] if no timeout is running.
	ProjectedStarvation Resources
	StarvedAt           messages.Time
}

// ComputeStarvationStatus returns the current status of attempt. It has no side effects.
func (s *Scheduler) ComputeStarvationStatus(attempt *AppAttempt) StarvationStatus {
	leaf := attempt.queue
	minShareDeficit := leaf.computeMinShareDeficit()
	isBelowMinShare := !minShareDeficit.IsZero()
	isBelowFairShare := s.isUsageBelowShare(leaf, attempt.used, attempt.fairShare)
	hasFairShareTimeout := leaf.config.FairSharePreemptionTimeout < messages.Never
	hasMinShareTimeout := leaf.config.MinSharePreemptionTimeout < messages.Never
	isMinShareRelevant := isBelowMinShare || !isBelowFairShare && !leaf.minShare.IsZero()
	status := StarvationStatus{
		IsExcluded:   attempt.state != attemptRunnable || s.isOverClusterAMLimit(attempt),
		Used:         attempt.used,
		FairShare:    attempt.fairShare,
		IsBelowShare: isBelowFairShare || isBelowMinShare,
		Threshold:    attempt.computeStarvationThreshold(),
		HasTimeout:   hasFairShareTimeout || hasMinShareTimeout && isMinShareRelevant,
		StarvedAt:    messages.Never,
	}
	if hasFairShareTimeout && s.isUsageBelowShare(leaf, attempt.used, status.Threshold) {
		status.ProjectedStarvation = scheduler.SubtractNonNegative(status.Threshold, attempt.used)
		status.StarvedAt = attempt.lastTimeAtFairShare + leaf.config.FairSharePreemptionTimeout
	}
	if hasMinShareTimeout && isBelowMinShare {
		minShareExpiry := s.computeLastTimeAtMinShare(leaf) + leaf.config.MinSharePreemptionTimeout
		status.ProjectedStarvation = status.ProjectedStarvation.Max(minShareDeficit)
		status.StarvedAt = min(status.StarvedAt, minShareExpiry)
	}
	status.StarvedAt = max(status.StarvedAt, attempt.nextStarvationCheck)
	return status
}
