package nm

import (
	"math"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Slowdown is an injected fault: in [StartTime, EndTime), work takes Factor times as long. The factors of overlapping
// slowdowns multiply.
type Slowdown struct {
	StartTime, EndTime messages.Time
	Factor             float64
}

// TaskFailure is an injected fault: a task attempt that starts in [StartTime, EndTime) fails with Probability, at a
// uniformly distributed point of its remaining work.
type TaskFailure struct {
	StartTime, EndTime messages.Time
	App                messages.AppID // The affected application; 0 for all.
	Probability        float64
}

var failureKey = actors.KeyOf("task failure")

// sampleFailureProgress returns the progress at which attempt, which starts now, fails. It returns Never if the attempt
// does not fail.
func (n *NodeManager) sampleFailureProgress(env actors.Env, attempt *taskAttempt) messages.Duration {
	for _, fault := range n.config.TaskFailures {
		appID := attempt.container.appID()
		isActive := fault.StartTime <= env.Now() && env.Now() < fault.EndTime
		if !isActive || fault.App != 0 && fault.App != appID || attempt.initialProgress >= attempt.totalWork {
			continue
		}
		key := failureKey.DeriveKey(uint64(fault.StartTime)).DeriveKey(uint64(appID)).DeriveKey(attempt.task.Run)
		if actors.SampleBernoulli(env.ComputeRandomValue(key), fault.Probability) {
			randomValue := env.ComputeRandomValue(key.DeriveKey(1))
			return actors.SampleUniform(randomValue, attempt.initialProgress, attempt.totalWork-1)
		}
	}
	return messages.Never
}

// computeSlowdownFactor returns the combined slowdown factor at time, and the next time at which it changes.
func (n *NodeManager) computeSlowdownFactor(time messages.Time) (factor float64, changeTime messages.Time) {
	factor = 1
	changeTime = messages.Never
	for _, slowdown := range n.config.Slowdowns {
		if time < slowdown.StartTime {
			changeTime = min(changeTime, slowdown.StartTime)
		} else if time < slowdown.EndTime {
			factor *= slowdown.Factor
			changeTime = min(changeTime, slowdown.EndTime)
		}
	}
	return factor, changeTime
}

// computeWorkDone returns the progress that a task makes on this node from startTime to endTime.
func (n *NodeManager) computeWorkDone(startTime, endTime messages.Time) (work messages.Duration) {
	for startTime < endTime {
		factor, changeTime := n.computeSlowdownFactor(startTime)
		segmentEndTime := min(changeTime, endTime)
		work += messages.Duration(float64(segmentEndTime-startTime) / factor)
		startTime = segmentEndTime
	}
	return work
}

// computeWorkEndTime returns the time at which a task that runs from startTime has completed work.
func (n *NodeManager) computeWorkEndTime(startTime messages.Time, work messages.Duration) messages.Time {
	for {
		factor, changeTime := n.computeSlowdownFactor(startTime)
		if duration := math.Ceil(float64(work) * factor); duration <= float64(changeTime-startTime) {
			return startTime + messages.Duration(duration)
		}
		if changeTime == messages.Never {
			return messages.Never
		}
		work -= n.computeWorkDone(startTime, changeTime)
		startTime = changeTime
	}
}
