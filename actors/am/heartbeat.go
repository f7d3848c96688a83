package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// heartbeatState schedules a job's heartbeats, which occur at origin plus a multiple of interval.
type heartbeatState struct {
	origin        messages.Time
	interval      messages.Duration
	lastTime      messages.Time
	scheduledTime messages.Time // The time of the earliest timer that is set; Never if there is none.
	// isUnchanged is true if Traits.Reactive is set and no input has arrived since the last Behavior.Heartbeat.
	isUnchanged bool
}

// heartbeatTimer is the timer message of a job's heartbeat. It is the job itself, so sending it allocates nothing.
type heartbeatTimer Job

// MarkHeartbeatTimer implements [actors.HeartbeatTimer].
func (*heartbeatTimer) MarkHeartbeatTimer() {}

func (j *Job) startHeartbeats() {
	j.heartbeat = heartbeatState{
		origin:        j.Now(),
		interval:      j.am.config.HeartbeatInterval,
		lastTime:      j.Now(),
		scheduledTime: messages.Never,
	}
	if j.Traits.HeartbeatInterval > 0 {
		j.heartbeat.origin = j.Spec.SubmitTime
		j.heartbeat.interval = j.Traits.HeartbeatInterval
	}
	j.scheduleHeartbeat(j.Now())
}

// scheduleHeartbeat sets a timer for the first heartbeat time at or after earliestTime, unless an earlier one is set.
func (j *Job) scheduleHeartbeat(earliestTime messages.Time) {
	state := &j.heartbeat
	nextTime := actors.ComputeNextHeartbeatTime(max(earliestTime, state.lastTime+1), state.origin, state.interval)
	if nextTime < state.scheduledTime {
		state.scheduledTime = nextTime
		j.am.env.StartTimer(nextTime-j.Now(), (*heartbeatTimer)(j))
	}
}

func (j *Job) handleHeartbeatTimer() {
	if j.Now() < j.heartbeat.scheduledTime {
		return // The timer was superseded.
	}
	j.heartbeat.lastTime = j.Now()
	j.heartbeat.scheduledTime = messages.Never
	j.runHeartbeat()
	j.scheduleHeartbeatUnlessSuspended()
}

// markChanged makes the next heartbeat call Behavior.Heartbeat. Call it for any input that can change the job's demand.
func (j *Job) markChanged() {
	if j.heartbeat.isUnchanged {
		j.heartbeat.isUnchanged = false
		j.scheduleHeartbeat(j.Now())
	}
}

// canChangeDemand reports whether message can change what a reactive behavior does in its next Heartbeat.
func canChangeDemand(message messages.Message) bool {
	switch message := message.(type) {
	case *messages.AllocateReply:
		return hasContainerUpdates(message)
	case *heartbeatTimer, actors.ResumeHeartbeats:
		return false
	default:
		return true
	}
}

// runHeartbeat calls the behavior and sends the pending request. The behavior is also called while the job registers
// again after a ResourceManager restart, because its tasks keep running.
func (j *Job) runHeartbeat() {
	isReregistering := j.state == jobRegistering && j.client.seq > 0
	if j.state == jobRunning || isReregistering {
		if !j.heartbeat.isUnchanged {
			j.isWaitingForTime = false
			if j.isCleanupComplete() {
				j.finishApplicationMaster(messages.Cause_DONE, "")
				return
			}
			// During the cleanup, only a behavior that keeps idle containers has anything to do.
			if _, isDispatcher := j.behavior.(dispatcher); isDispatcher || j.Phase() != nil {
				j.behavior.Heartbeat()
			}
			j.heartbeat.isUnchanged = j.Traits.Reactive && !j.isWaitingForTime
		}
		j.flushHistoryIfDue()
	}
	switch {
	case j.state != jobRunning:
		j.sendPendingRequest()
	case j.backoff != nil:
		j.expediteAllocate()
	default:
		j.sendAllocateRequest()
	}
}
