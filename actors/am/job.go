package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Job is one application attempt. It finishes automatically when every task is done, and fails when one task has failed
// [MaxTaskFailures] times. Its methods may be called only from the methods of its [Behavior].
type Job struct {
	// Spec describes the application. It must not be modified.
	Spec *Spec
	// Traits holds the options that the [Kind] may set.
	Traits Traits
	// Phases lists the phases in the order of their stages.
	Phases []*Phase
	// Pools has one pool for each of Spec.Stages, at the same index.
	Pools []*Pool

	am          *ApplicationMaster
	behavior    Behavior
	amContainer *messages.Grant
	attempt     uint32
	state       jobState
	// isUnregistered is true once the ResourceManager has acknowledged the final status.
	isUnregistered bool
	// randomKey is derived from the application's name, so that adding another application changes no random value.
	randomKey actors.Key

	poolsByPriority  []*Pool
	containersByID   map[messages.ContainerID]*Container
	containers       []*Container
	runnablePhases   []*Phase
	runnableVersion  uint64 // Incremented at each change of runnablePhases.
	launchCount      uint64 // The number of containers that the job has launched.
	runningTaskCount int
	taskAttemptCount uint64
	cleanupEndTime   messages.Time           // The end of Spec.AMCleanup; 0 until it has started.
	isWaitingForTime bool                    // Due has returned false since the start of the last heartbeat.
	checkpointing    *messages.Checkpointing // Sent with every task launch; nil unless Traits.Saves is set.

	client     rmClient
	heartbeat  heartbeatState
	backoff    *allocateBackoff // Nil if each heartbeat sends an allocate request.
	history    jobHistory
	preemption preemptionMessage
	defects    defectState
}

type jobState uint8

const (
	jobStarting   jobState = iota // Waiting for Spec.AMStartup.
	jobRecovering                 // Reading the job history of earlier attempts.
	jobRegistering
	jobRunning
	jobFinishing
)

func newJob(am *ApplicationMaster, amContainer *messages.Grant) *Job {
	spec := am.config.Spec
	job := &Job{
		Spec: spec,
		Traits: Traits{
			Slots:              1,
			History:            true,
			Saves:              spec.OnPreempt.canCheckpoint() || spec.Checkpoint.Interval > 0,
			CheckpointInterval: spec.Checkpoint.Interval,
		},
		am:             am,
		amContainer:    amContainer,
		attempt:        amContainer.Attempt,
		randomKey:      actors.KeyOf(spec.Name),
		containersByID: map[messages.ContainerID]*Container{},
		client:         rmClient{epoch: messages.ExtractEpoch(amContainer.Container)},
	}
	job.createPools()
	job.behavior = newBehavior(job)
	job.indexPoolsByPriority()
	if job.Traits.Saves {
		job.checkpointing = &messages.Checkpointing{
			SaveMs:    spec.Checkpoint.Save,
			RestoreMs: spec.Checkpoint.Restore,
			EveryMs:   job.Traits.CheckpointInterval,
			SizeMb:    spec.Checkpoint.SizeMB,
		}
	}
	return job
}

func (j *Job) handleMessage(message messages.Message) {
	if j.state == jobStarting {
		if message == (*startupTimer)(j) {
			j.startAttempt()
		}
		return
	}
	if canChangeDemand(message) {
		j.markChanged()
	}
	switch message := message.(type) {
	case *heartbeatTimer:
		if (*Job)(message) == j { // Otherwise the timer belongs to an earlier attempt.
			j.handleHeartbeatTimer()
		}
	case *allocateTimer:
		if (*Job)(message) == j {
			j.handleAllocateTimer()
		}
	case *dispatchTimer:
		if (*Job)(message) == j {
			j.behavior.(dispatcher).dispatchTasks()
		}
	case *cleanupTimer:
		if (*Job)(message) == j && j.state == jobRunning {
			j.finishIfDone()
		}
	case *shutdownTimer:
		if (*Job)(message) == j {
			j.am.exitProcess(messages.Cause_DONE)
		}
	case actors.ResumeHeartbeats:
		j.scheduleHeartbeat(j.Now())
	case *messages.AllocateReply:
		j.handleAllocateResponse(message)
	case *messages.Preempt:
		j.handlePreemptionMessage(message)
	case *messages.Registered:
		j.handleRegisterResponse(message)
	case *messages.Resync:
		j.handleResync(message.Epoch)
	case *messages.History:
		j.handleHistoryPage(message)
	}
}

// finishIfDone unregisters as soon as every task is done, without waiting for the next heartbeat.
func (j *Job) finishIfDone() {
	if j.Traits.HeartbeatInterval == 0 && j.isCleanupComplete() {
		j.finishApplicationMaster(messages.Cause_DONE, "")
	}
}

// Fail unregisters with the final status FAILED and the given diagnostics. No further attempt is started.
func (j *Job) Fail(diagnostics string) { j.finishApplicationMaster(messages.Cause_FAILED, diagnostics) }

// Now returns the emulated time. Times and durations are in milliseconds; see [messages.Second].
func (j *Job) Now() messages.Time { return j.am.env.Now() }

// Attempt returns the number of the application attempt, starting at 1.
func (j *Job) Attempt() uint32 { return j.attempt }

// Draw returns a uniformly distributed pseudo-random value that depends only on the scenario's seed, the application's
// name and key. Create keys with [actors.KeyOf] and [actors.Key.DeriveKey], and map the value to a range with
// [actors.SampleUniform].
func (j *Job) Draw(key actors.Key) uint64 {
	return j.am.env.ComputeRandomValue(j.randomKey.DeriveKey(uint64(key)))
}

// Due reports whether deadline has been reached. A false result also tells the job that the behavior is waiting, so
// that the run is not reported as stalled. A behavior that waits for a time must therefore call Due on every heartbeat.
func (j *Job) Due(deadline messages.Time) bool {
	if j.Now() >= deadline {
		return true
	}
	j.isWaitingForTime = true
	return false
}

// Containers returns the job's containers, excluding the ApplicationMaster's own. The caller must not modify the slice.
// [Container.Release] can reorder and shorten it, so clone it before releasing containers in a loop.
func (j *Job) Containers() []*Container { return j.containers }

// Headroom returns the resources that the application could still be allocated, as of the last allocate response that
// had a headroom. The response to an idle heartbeat of a job with [Traits].Reactive has none.
func (j *Job) Headroom() messages.Resources { return j.client.headroom }

// recordTaskEvent fills in the identity of task and appends event to the journal.
func (j *Job) recordTaskEvent(task *Task, event messages.Event) {
	event.App = j.am.config.ID
	event.Attempt = j.attempt
	event.Stage = task.Pool.Index
	event.Task = task.Index
	j.am.env.RecordEvent(event)
}
