package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

var (
	amStartupKey        = actors.KeyOf("am startup")
	amShutdownKey       = actors.KeyOf("am shutdown")
	containerStartupKey = actors.KeyOf("container startup")
)

// The timer messages of a job. Each is the job itself, so that a timer of an earlier attempt can be recognized.
type (
	startupTimer  Job // The end of Spec.AMStartup.
	cleanupTimer  Job // The end of Spec.AMCleanup.
	shutdownTimer Job // The end of Spec.AMShutdown.
	dispatchTimer Job // A time that was passed to Job.scheduleDispatch.
)

// dispatcher is a behavior that starts tasks between heartbeats.
type dispatcher interface{ dispatchTasks() }

// sampleDuration returns the value of durations for key in this application attempt.
func (j *Job) sampleDuration(durations DurationRange, key actors.Key) messages.Duration {
	if durations.Min == durations.Max {
		return durations.Max
	}
	return actors.SampleUniform(j.Draw(key.DeriveKey(uint64(j.attempt))), durations.Min, durations.Max)
}

// startProcess starts the attempt after Spec.AMStartup.
func (j *Job) startProcess() {
	if delay := j.sampleDuration(j.Spec.AMStartup, amStartupKey); delay > 0 {
		j.am.env.StartTimer(delay, (*startupTimer)(j))
	} else {
		j.startAttempt()
	}
}

func (j *Job) startAttempt() {
	j.state = jobRecovering
	if j.attempt > 1 && j.Traits.History {
		j.requestHistoryPage()
	} else {
		j.registerApplicationMaster()
	}
	j.startHeartbeats()
}

// isCleanupComplete reports whether every task is done, and Spec.AMCleanup has elapsed since that was first found.
func (j *Job) isCleanupComplete() bool {
	if j.Phase() != nil || j.Spec.AMCleanup == 0 {
		return j.Phase() == nil
	}
	if j.cleanupEndTime == 0 {
		j.cleanupEndTime = j.Now() + j.Spec.AMCleanup
		j.am.env.StartTimer(j.Spec.AMCleanup, (*cleanupTimer)(j))
	}
	return j.Due(j.cleanupEndTime)
}

// handleUnregistration exits after Spec.AMShutdown. Until then the job keeps its containers, including its own.
func (j *Job) handleUnregistration() {
	if j.isUnregistered {
		return
	}
	j.isUnregistered = true
	if delay := j.sampleDuration(j.Spec.AMShutdown, amShutdownKey); delay > 0 {
		j.am.env.StartTimer(delay, (*shutdownTimer)(j))
	} else {
		j.am.exitProcess(messages.Cause_DONE)
	}
}

// scheduleDispatch calls the behavior's dispatchTasks at time, if it is a dispatcher.
func (j *Job) scheduleDispatch(time messages.Time) {
	if _, ok := j.behavior.(dispatcher); ok && time > j.Now() {
		j.am.env.StartTimer(time-j.Now(), (*dispatchTimer)(j))
	}
}
