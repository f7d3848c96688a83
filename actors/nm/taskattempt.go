package nm

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// taskAttempt is one execution of a task in a container. A pointer to it is also the message of its timers.
type taskAttempt struct {
	container *container
	task      *messages.Task

	// These are copied from task, which is no longer in the CPU cache when a timer fires.
	stageIndex         uint32
	taskIndex          uint32
	memoryMB           int64
	totalWork          messages.Duration
	checkpointInterval messages.Duration

	state          attemptState
	stateStartTime messages.Time
	stateEndTime   messages.Time // When the state's timer fires; Never if it has none.

	initialProgress messages.Duration // The progress restored from a checkpoint.
	progress        messages.Duration // The progress at stateStartTime.
	savedProgress   messages.Duration // The progress of the last committed checkpoint.
	failureProgress messages.Duration // The progress at which an injected failure occurs, or Never.
	overhead        messages.Duration // The time spent saving and restoring checkpoints.
	storeSeq        uint64            // The seq of the latest request to the store.
}

type attemptState uint8

const (
	stateStarting   attemptState = iota // Waiting for the container to start.
	stateLookingUp                      // Waiting for the store to return the checkpoint's progress.
	stateReading                        // Reading the checkpoint from the shared storage.
	stateRestoring                      // Loading the checkpoint, for Checkpointing.RestoreMs.
	stateWorking                        // Making progress.
	stateSaving                         // Creating a checkpoint, for Checkpointing.SaveMs.
	stateWriting                        // Writing the checkpoint to the shared storage.
	stateCommitting                     // Waiting for the store to acknowledge the checkpoint.
	stateTerminated
)

func (a *taskAttempt) newEvent(kind messages.EventKind) messages.Event {
	event := a.container.newEvent(kind)
	event.MemoryMB = a.memoryMB
	event.Stage = a.stageIndex
	event.Task = a.taskIndex
	return event
}

// addAttempt adds an attempt of task to container. Launch and Stop requests can be reordered, so the container may
// still run another attempt of the same task. Only the one with the higher ID continues.
func (n *NodeManager) addAttempt(env actors.Env, container *container, task *messages.Task) {
	existingIndex := slices.IndexFunc(container.attempts, func(existing *taskAttempt) bool {
		return existing.stageIndex == task.Stage && existing.taskIndex == task.Index
	})
	if existingIndex >= 0 {
		existing := container.attempts[existingIndex]
		if existing.task.Run > task.Run {
			return
		}
		n.finishAttempt(env, existing, messages.Cause_STOPPED)
	}
	attempt := &container.inlineAttempt
	if attempt.container != nil {
		attempt = new(taskAttempt)
	}
	*attempt = taskAttempt{
		container:          container,
		task:               task,
		stageIndex:         task.Stage,
		taskIndex:          task.Index,
		memoryMB:           task.MemoryMb,
		totalWork:          task.WorkMs,
		checkpointInterval: task.Checkpointing.GetEveryMs(),
		stateEndTime:       messages.Never,
	}
	container.attempts = append(container.attempts, attempt)
	if container.isRunning {
		n.waitForContainerStartup(env, attempt)
	}
}

func (n *NodeManager) waitForContainerStartup(env actors.Env, attempt *taskAttempt) {
	if readyTime := attempt.container.readyTime; readyTime > env.Now() {
		n.enterState(env, attempt, stateStarting, readyTime)
	} else {
		n.lookUpCheckpoint(env, attempt)
	}
}

// enterState accounts for the time in the current state and switches to state. It sets a timer for endTime, unless
// that is Never.
func (n *NodeManager) enterState(env actors.Env, attempt *taskAttempt, state attemptState, endTime messages.Time) {
	n.accountElapsedTime(env, attempt)
	attempt.state = state
	attempt.stateEndTime = endTime
	if endTime < messages.Never {
		env.StartTimer(endTime-env.Now(), attempt)
	}
}

// accountElapsedTime adds the time since stateStartTime to the attempt's progress or overhead.
func (n *NodeManager) accountElapsedTime(env actors.Env, attempt *taskAttempt) {
	now := env.Now()
	switch {
	case attempt.state == stateWorking && now >= attempt.stateEndTime:
		attempt.progress = attempt.computeStopPoint()
	case attempt.state == stateWorking:
		work := n.computeWorkDone(attempt.stateStartTime, now)
		attempt.progress = min(attempt.computeStopPoint(), attempt.progress+work)
	case attempt.state != stateStarting:
		attempt.overhead += now - attempt.stateStartTime
	}
	attempt.stateStartTime = now
}

// computeStopPoint returns the progress at which the attempt next finishes, fails or saves a periodic checkpoint.
func (a *taskAttempt) computeStopPoint() messages.Duration {
	stopPoint := min(a.totalWork, a.failureProgress)
	if a.checkpointInterval > 0 {
		stopPoint = min(stopPoint, a.savedProgress+a.checkpointInterval)
	}
	return stopPoint
}

func (n *NodeManager) handleAttemptTimer(env actors.Env, attempt *taskAttempt) {
	if env.Now() < attempt.stateEndTime {
		return // The timer belongs to an earlier state.
	}
	switch attempt.state {
	case stateStarting:
		n.lookUpCheckpoint(env, attempt)
	case stateRestoring:
		n.startAttempt(env, attempt)
	case stateWorking:
		n.handleStopPoint(env, attempt)
	case stateSaving:
		n.startTransfer(env, attempt, stateWriting)
	case stateLookingUp, stateReading, stateWriting, stateCommitting, stateTerminated:
	}
}

// startAttempt starts the attempt's work, after any restore.
func (n *NodeManager) startAttempt(env actors.Env, attempt *taskAttempt) {
	attempt.failureProgress = n.sampleFailureProgress(env, attempt)
	if attempt.task.Checkpointing != nil {
		event := attempt.newEvent(messages.EventResume)
		event.Progress = attempt.initialProgress
		env.RecordEvent(event)
	}
	n.resumeWork(env, attempt)
}

func (n *NodeManager) resumeWork(env actors.Env, attempt *taskAttempt) {
	endTime := n.computeWorkEndTime(env.Now(), attempt.computeStopPoint()-attempt.progress)
	n.enterState(env, attempt, stateWorking, endTime)
}

// handleStopPoint finishes, fails or checkpoints an attempt whose progress has reached computeStopPoint.
func (n *NodeManager) handleStopPoint(env actors.Env, attempt *taskAttempt) {
	switch attempt.computeStopPoint() {
	case attempt.totalWork:
		n.finishAttempt(env, attempt, messages.Cause_DONE)
	case attempt.failureProgress:
		n.finishAttempt(env, attempt, messages.Cause_FAILED)
	default:
		n.startSave(env, attempt)
	}
}

// finishAttempt ends attempt with cause. In a reusable container it reports the end to the ApplicationMaster; any
// other container completes with its task.
func (n *NodeManager) finishAttempt(env actors.Env, attempt *taskAttempt, cause messages.Cause) {
	container := attempt.container
	if !container.isReusable {
		n.completeContainer(env, container, cause)
		return
	}
	n.terminateAttempt(env, attempt, cause)
	index := slices.Index(container.attempts, attempt)
	container.attempts = slices.Delete(container.attempts, index, index+1)
	n.sendTaskReport(env, attempt, &messages.Report{Ended: true, Cause: cause})
	if container.exitAfterCheckpoint && len(container.attempts) == 0 {
		n.completeContainer(env, container, messages.Cause_CHECKPOINTED)
	}
}

// stopAttempt handles a Stop request for the single task attempt request.Run.
func (n *NodeManager) stopAttempt(env actors.Env, request *messages.Stop) {
	container := n.findContainer(request.Container)
	if container == nil {
		return
	}
	container.recordAttemptID(request.Run) // The attempt's Launch may still be in flight, and must then be ignored.
	index := slices.IndexFunc(container.attempts, func(a *taskAttempt) bool { return a.task.Run == request.Run })
	if index >= 0 {
		n.finishAttempt(env, container.attempts[index], request.Cause)
	}
}

// terminateAttempt records the attempt's work and cancels its request to the store.
func (n *NodeManager) terminateAttempt(env actors.Env, attempt *taskAttempt, cause messages.Cause) {
	n.recordWork(env, attempt, cause)
	if attempt.state == stateReading || attempt.state == stateWriting {
		// A size of 0 cancels the transfer. It is not retried: if it is lost, the transfer only wastes bandwidth.
		env.SendMessage(messages.StoreAddr, &messages.Transfer{Seq: attempt.storeSeq, Container: attempt.container.id})
	}
	if attempt.storeSeq != 0 {
		n.outbox.AcknowledgeRequest(attempt.storeSeq)
	}
	attempt.state = stateTerminated
	attempt.stateEndTime = messages.Never
}

func (n *NodeManager) recordWork(env actors.Env, attempt *taskAttempt, cause messages.Cause) {
	if attempt.state == stateStarting {
		return
	}
	n.accountElapsedTime(env, attempt)
	event := attempt.newEvent(messages.EventWork)
	event.Cause = cause
	event.StartProgress = attempt.initialProgress
	event.Progress = attempt.progress
	event.Overhead = attempt.overhead
	env.RecordEvent(event)
}

// sendTaskReport fills in the identity and progress of attempt, and sends report to the ApplicationMaster.
func (n *NodeManager) sendTaskReport(env actors.Env, attempt *taskAttempt, report *messages.Report) {
	container := attempt.container
	report.Seq = n.outbox.NextSeq(env)
	report.Attempt = container.allocation.Attempt
	report.Container = container.id
	report.Run = attempt.task.Run
	report.ProgressMs = attempt.progress
	n.outbox.SendWithRetry(env, messages.AMAddr(container.appID()), report)
}
