package am

import (
	"fmt"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// MaxTaskFailures is the number of failed attempts of one task at which its application fails. It is the default of
// MapReduce, Tez and Spark. An attempt that the cluster terminates, for example by preemption, is not a failure.
const MaxTaskFailures = 4

// taskIndexBits is the position of the stage index in a task ID.
const taskIndexBits = 32

// TaskState is the life-cycle state of a [Task].
type TaskState uint8

const (
	// Pending is the state of a task that needs a container.
	Pending TaskState = iota
	// Placed is the state of a task that is assigned to a container but is not running.
	Placed
	// Running is the state of a task from [Container.Run] until the job learns that the task attempt has ended.
	Running
	// Done is the state of a task that has succeeded, or that [ResponseFail] has given up.
	Done
)

// Task is one task of a stage. Its work and progress are measured as run time on a node without a slowdown.
type Task struct {
	// Pool is the pool that contains the task.
	Pool *Pool
	// Index is the index in Pool.Tasks.
	Index uint32

	groupIndex       uint32
	page             *taskPage // Nil if the task is in Pool.Tasks.
	container        *Container
	attemptID        uint64 // The latest task attempt; 0 if the task has not run in this application attempt.
	launchSeq        uint64
	memoryMB         int64 // The task's share of the container that it last ran in.
	savedProgress    messages.Duration
	resumeTime       messages.Time      // When the task continued from savedProgress.
	rollbackProgress *messages.Duration // If not nil, the maximum progress that the next attempt may restore.
	state            TaskState
	failureCount     uint8
}

var durationKey = actors.KeyOf("task duration")

// State returns the task's life-cycle state.
func (t *Task) State() TaskState { return t.state }

// Container returns the container in which the task is placed or running, or nil.
func (t *Task) Container() *Container { return t.container }

// Work returns the task's total work. It is the same in every task attempt and application attempt.
func (t *Task) Work() messages.Duration {
	job := t.Pool.job
	return sampleTaskWork(job.am.env, job.randomKey, t.group().spec, t.encodeID())
}

// Saved returns the progress of the last checkpoint that this application attempt knows of.
func (t *Task) Saved() messages.Duration { return t.savedProgress }

// Unsaved estimates the work since the last checkpoint, which a kill would lose. It is 0 unless the task is running.
func (t *Task) Unsaved() messages.Duration {
	if t.state != Running {
		return 0
	}
	return max(t.Pool.job.Now()-t.resumeTime, 0)
}

// Remaining estimates the work until the task finishes: Work minus Saved and Unsaved.
func (t *Task) Remaining() messages.Duration { return max(t.Work()-t.savedProgress-t.Unsaved(), 0) }

// Stop ends the running task attempt and leaves the task [Placed] in its container. It does nothing unless
// [Traits].Reuse is set.
func (t *Task) Stop() {
	job := t.Pool.job
	if t.state != Running || !job.Traits.Reuse {
		return
	}
	t.setState(Placed)
	t.container.sendRequest(&messages.Stop{
		Seq:       job.am.allocateSeq(),
		Container: t.container.ID,
		Run:       t.attemptID,
		Cause:     messages.Cause_STOPPED,
	})
}

// RollBack discards the task's checkpoints beyond progress. A task that is [Done] also loses its result and becomes
// [Pending]. RollBack does nothing while the task is running. A result cannot be removed from the job history, so a
// kind that calls RollBack must clear [Traits].History.
func (t *Task) RollBack(progress messages.Duration) {
	if t.state == Running {
		return
	}
	t.savedProgress = min(t.savedProgress, progress)
	t.rollbackProgress = &progress
	if t.state == Done {
		t.setState(Pending)
		event := messages.Event{Kind: messages.EventDiscard, MemoryMB: t.memoryMB, Progress: progress}
		t.Pool.job.recordTaskEvent(t, event)
	}
}

func (t *Task) group() *groupState { return &t.Pool.groups[t.groupIndex] }

// encodeID returns the task's ID within the application. [Job.findTaskByID] is its inverse.
func (t *Task) encodeID() uint64 { return uint64(t.Pool.Index)<<taskIndexBits | uint64(t.Index) }

// findTaskByID may return nil if the task is done.
func (j *Job) findTaskByID(taskID uint64) *Task {
	return j.Pools[taskID>>taskIndexBits].findTask(uint32(taskID))
}

// setState moves the task to newState, and updates every count and queue that depends on its state.
func (t *Task) setState(newState TaskState) {
	pool := t.Pool
	job := pool.job
	group := t.group()
	switch t.state {
	case Pending:
		pool.adjustPendingCount(group, -1)
	case Running:
		job.runningTaskCount--
		job.am.outbox.AcknowledgeRequest(t.launchSeq)
	case Done:
		t.adjustDoneCount(-1)
	case Placed:
	}
	switch newState {
	case Pending:
		pool.adjustPendingCount(group, 1)
		group.requeuedTasks = append(group.requeuedTasks, t)
	case Running:
		job.runningTaskCount++
		pool.Phase.hasStartedTask = true
	case Done:
		t.adjustDoneCount(1)
	case Placed:
	}
	pool.recordTransition(t.state, newState)
	pool.Phase.recordTransition(t.state, newState)
	job.updatePhase(pool.Phase)
	t.state = newState
}

// handleCompletion removes the task from its container. The task becomes Done if it was running and cause is DONE, and
// Pending otherwise.
func (t *Task) handleCompletion(cause messages.Cause) {
	job := t.Pool.job
	container := t.container
	wasRunning := t.state == Running
	container.removeTask(t)
	phase := t.Pool.Phase
	switch {
	case wasRunning && cause == messages.Cause_DONE:
		t.setState(Done)
		job.recordTaskEvent(t, messages.Event{Kind: messages.EventDone})
		job.appendToHistory(t)
	case wasRunning && cause == messages.Cause_PREEMPTED && job.Spec.OnPreempt == ResponseFail:
		t.setState(Done)
		phase.preemptedTaskCount++
	default:
		t.setState(Pending)
	}
	if phase.preemptedTaskCount > 0 && phase.IsComplete() {
		job.Fail(fmt.Sprintf("preemption killed %d of the %d tasks of stage %d, and on_preempt is fail",
			phase.preemptedTaskCount, phase.Total(), phase.Pools[0].Index))
	}
	if wasRunning && cause == messages.Cause_CHECKPOINTED && job.Traits.Saves {
		t.savedProgress += max(container.saveRequestTime-t.resumeTime, 0)
	}
	if wasRunning && cause == messages.Cause_FAILED {
		t.failureCount++
		if t.failureCount >= MaxTaskFailures {
			job.Fail(fmt.Sprintf("task %d of stage %d failed %d times", t.Index, t.Pool.Index, t.failureCount))
		}
	}
	if job.Spec.Defect != NoDefect {
		job.injectDefect(t, container, cause)
	}
	job.behavior.TaskEnded(t, container, cause)
}

// handleTaskReport applies a NodeManager's report of a checkpoint or of the end of a task attempt. A report about an
// attempt that is no longer running changes no task.
func (j *Job) handleTaskReport(report *messages.Report) {
	if j.state == jobFinishing {
		return
	}
	container := j.containersByID[report.Container]
	task := container.findRunningTask(report.Run)
	switch {
	case task == nil && report.Ended:
		j.handleDuplicateTaskCompletion(report.Run)
	case task == nil:
	case report.Ended:
		task.handleCompletion(report.Cause)
		j.finishIfDone()
	case report.ProgressMs > task.savedProgress:
		task.savedProgress = report.ProgressMs
		task.resumeTime = j.Now()
		j.client.checkpointedContainers = append(j.client.checkpointedContainers, container.ID)
	}
}
