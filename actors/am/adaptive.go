package am

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// respondAdaptively implements [ResponseAdaptive]. It visits marked in descending order of unsaved work. A container
// whose tasks will certainly finish before the kill keeps running. Otherwise it is checkpointed if that is beneficial,
// given the checkpoints already in progress. No container is released without a checkpoint, because a notice can expire
// without a kill.
func (j *Job) respondAdaptively(marked []*Container) {
	slices.SortStableFunc(marked, func(a, b *Container) int {
		return cmp.Compare(b.computeUnsavedWork(), a.computeUnsavedWork())
	})
	concurrentSaveCount := 0
	for _, container := range j.containers {
		if container.isStopping && container.saveRequestTime > 0 {
			concurrentSaveCount += len(container.tasks)
		}
	}
	for _, container := range marked {
		taskCount := len(container.tasks)
		if !container.hasRunningTask() || j.estimateCompletionProbability(container.computeRemainingWork()) == 1 {
			continue
		}
		if j.isCheckpointBeneficial(container.computeUnsavedWork(), taskCount, concurrentSaveCount+taskCount) {
			concurrentSaveCount += taskCount
			container.SaveAndRelease()
		}
	}
}

// estimateCompletionProbability returns the probability that an operation of the given duration, started on receipt of
// a preemption notice, completes before the kill. The notice and the kill each wait for a heartbeat, so the probability
// falls linearly from 1 to 0 within one heartbeat interval on either side of the grace period.
func (j *Job) estimateCompletionProbability(duration messages.Duration) float64 {
	interval := j.computeMaxAllocateInterval()
	return min(max(float64(j.Spec.Checkpoint.GracePeriod+interval-duration)/float64(2*interval), 0), 1)
}

// isCheckpointBeneficial reports whether the expected work retained by checkpointing taskCount tasks exceeds the cost.
// concurrentSaveCount includes those tasks. Other applications' checkpoints are unknown to the job, and can still make
// this one miss the grace period.
func (j *Job) isCheckpointBeneficial(unsavedWork messages.Duration, taskCount, concurrentSaveCount int) bool {
	config := &j.Spec.Checkpoint
	var transferTime messages.Duration
	if config.BandwidthMBPerSecond > 0 {
		transferTime = config.SizeMB * int64(concurrentSaveCount) * messages.Second / config.BandwidthMBPerSecond
	}
	probability := j.estimateCompletionProbability(config.Save + transferTime)
	if probability < 1 && transferTime > 0 && concurrentSaveCount > taskCount {
		// The bandwidth is shared, so this checkpoint could also make the job's others miss the grace period.
		return false
	}
	// A kill would also lose the work that is done during the grace period.
	retainedWork := unsavedWork + int64(taskCount)*(config.GracePeriod-config.Restore-transferTime)
	return probability*float64(retainedWork) > float64(int64(taskCount)*(config.Save+transferTime))
}
