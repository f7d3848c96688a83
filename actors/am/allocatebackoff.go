package am

import "github.com/yarnlab/yarnlab/messages"

// The intervals between the allocate requests of Spark's ApplicationMaster.
const (
	minAllocateInterval = 200 * messages.Millisecond // spark.yarn.scheduler.initial-allocation.interval-ms.
	maxAllocateInterval = 3 * messages.Second        // spark.yarn.scheduler.heartbeat.interval-ms.
)

// allocateBackoff times a job's allocate requests independently of Behavior.Heartbeat, as Spark does. A change of the
// demand is sent at once. While containers are outstanding, the interval then doubles from minAllocateInterval up to
// maxInterval, which is also the interval while none are.
type allocateBackoff struct {
	maxInterval   messages.Duration
	nextInterval  messages.Duration
	earliestTime  messages.Time // minAllocateInterval after the last request.
	scheduledTime messages.Time // The time of the earliest timer that is set; Never if there is none.
}

// allocateTimer is the timer message of an allocateBackoff.
type allocateTimer Job

// enableAllocateBackoff must be called in the [Kind].
func (j *Job) enableAllocateBackoff() {
	j.backoff = &allocateBackoff{maxInterval: maxAllocateInterval, scheduledTime: messages.Never}
	if expiryInterval := j.am.config.ExpiryInterval; expiryInterval > 0 {
		j.backoff.maxInterval = max(min(maxAllocateInterval, expiryInterval/2), 1)
	}
}

// expediteAllocate resets the back-off if the job has something to send, or has sent no request since it registered.
func (j *Job) expediteAllocate() {
	client := &j.client
	hasChanges := len(client.changedPools)+len(client.releases)+len(client.blacklistAdditions) > 0
	if hasChanges || j.backoff.scheduledTime == messages.Never {
		j.backoff.nextInterval = minAllocateInterval
		j.scheduleAllocate(max(j.Now(), j.backoff.earliestTime))
	}
}

func (j *Job) scheduleAllocate(time messages.Time) {
	if time < j.backoff.scheduledTime {
		j.backoff.scheduledTime = time
		j.am.env.StartTimer(time-j.Now(), (*allocateTimer)(j))
	}
}

func (j *Job) handleAllocateTimer() {
	backoff := j.backoff
	if j.Now() < backoff.scheduledTime {
		return // The timer was superseded.
	}
	backoff.scheduledTime = messages.Never
	if j.state != jobRunning {
		return
	}
	j.sendAllocateRequest()
	backoff.earliestTime = j.Now() + minAllocateInterval
	interval := backoff.maxInterval
	if j.client.requestedCount > 0 {
		interval = min(backoff.nextInterval, interval)
		backoff.nextInterval = 2 * interval
	}
	j.scheduleAllocate(j.Now() + interval)
}

// computeMaxAllocateInterval returns the longest time between two allocate requests.
func (j *Job) computeMaxAllocateInterval() messages.Duration {
	if j.backoff != nil {
		return j.backoff.maxInterval
	}
	return j.am.config.HeartbeatInterval
}
