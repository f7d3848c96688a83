package nm

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// lookUpCheckpoint requests the task's checkpoint from the store, or starts the attempt if the task cannot have one.
func (n *NodeManager) lookUpCheckpoint(env actors.Env, attempt *taskAttempt) {
	if attempt.container.isReusable {
		env.RecordEvent(attempt.newEvent(messages.EventTaskStart))
	}
	if !attempt.task.Restore {
		n.startAttempt(env, attempt)
		return
	}
	n.enterState(env, attempt, stateLookingUp, messages.Never)
	attempt.storeSeq = n.outbox.NextSeq(env)
	request := &messages.Restore{Seq: attempt.storeSeq, Container: attempt.container.id, Task: attempt.task}
	n.outbox.SendWithRetry(env, messages.StoreAddr, request)
}

// handleCheckpointRequest makes the container's tasks save. If request.Leave is set, the container then completes.
func (n *NodeManager) handleCheckpointRequest(env actors.Env, request *messages.Checkpoint) {
	container := n.findContainer(request.Container)
	if request.Leave && (container == nil || len(container.attempts) == 0) {
		n.stopContainer(env, request.Container, messages.Cause_CHECKPOINTED)
		return
	}
	if container == nil || request.Seq <= container.lastCheckpointSeq && !request.Leave {
		return
	}
	container.lastCheckpointSeq = max(container.lastCheckpointSeq, request.Seq)
	container.exitAfterCheckpoint = container.exitAfterCheckpoint || request.Leave
	for _, attempt := range slices.Clone(container.attempts) {
		isWorking := attempt.state == stateWorking
		switch {
		case attempt.state == stateSaving || attempt.state == stateWriting || attempt.state == stateCommitting:
			// The checkpoint in progress serves this request too.
		case isWorking && env.Now() >= attempt.stateEndTime:
			n.handleStopPoint(env, attempt)
		case isWorking && attempt.task.Checkpointing != nil && env.Now() > attempt.stateStartTime:
			n.startSave(env, attempt)
		case container.exitAfterCheckpoint:
			n.finishAttempt(env, attempt, messages.Cause_CHECKPOINTED)
		}
	}
}

// startSave suspends the attempt's work to create a checkpoint. A kill before the commit loses the checkpoint.
func (n *NodeManager) startSave(env actors.Env, attempt *taskAttempt) {
	n.enterState(env, attempt, stateSaving, env.Now()+attempt.task.Checkpointing.GetSaveMs())
	event := attempt.newEvent(messages.EventSave)
	event.Progress = attempt.progress
	env.RecordEvent(event)
}

// startTransfer reads or writes the checkpoint's data, as state (stateReading or stateWriting) selects. The store
// responds when the shared storage has transferred it. A checkpoint of size 0 needs no transfer.
func (n *NodeManager) startTransfer(env actors.Env, attempt *taskAttempt, state attemptState) {
	n.enterState(env, attempt, state, messages.Never)
	sizeMB := attempt.task.Checkpointing.GetSizeMb()
	if sizeMB == 0 {
		n.handleTransferEnd(env, attempt)
		return
	}
	attempt.storeSeq = n.outbox.NextSeq(env)
	request := &messages.Transfer{Seq: attempt.storeSeq, Container: attempt.container.id, SizeMb: sizeMB}
	n.outbox.SendWithRetry(env, messages.StoreAddr, request)
}

func (n *NodeManager) handleTransferEnd(env actors.Env, attempt *taskAttempt) {
	if attempt.state == stateReading {
		n.enterState(env, attempt, stateRestoring, env.Now()+attempt.task.Checkpointing.GetRestoreMs())
	} else {
		n.commitCheckpoint(env, attempt)
	}
}

func (n *NodeManager) commitCheckpoint(env actors.Env, attempt *taskAttempt) {
	n.enterState(env, attempt, stateCommitting, messages.Never)
	attempt.storeSeq = n.outbox.NextSeq(env)
	n.outbox.SendWithRetry(env, messages.StoreAddr, &messages.Save{
		Seq:        attempt.storeSeq,
		Container:  attempt.container.id,
		Task:       attempt.task,
		ProgressMs: attempt.progress,
	})
}

// handleStoreResponse continues the attempt that sent the Restore, Transfer or Save request with response.Seq.
func (n *NodeManager) handleStoreResponse(env actors.Env, response *messages.Stored) {
	request := n.outbox.AcknowledgeRequest(response.Seq)
	container := n.findContainer(response.Container)
	if request == nil || container == nil {
		return
	}
	index := slices.IndexFunc(container.attempts, func(a *taskAttempt) bool { return a.storeSeq == response.Seq })
	if index < 0 {
		return
	}
	switch attempt := container.attempts[index]; attempt.state {
	case stateLookingUp:
		n.restoreProgress(env, attempt, min(response.ProgressMs, attempt.totalWork))
	case stateReading, stateWriting:
		n.handleTransferEnd(env, attempt)
	default:
		n.handleCommitResponse(env, attempt)
	}
}

// restoreProgress continues attempt from the stored progress, which is 0 if the task has no checkpoint.
func (n *NodeManager) restoreProgress(env actors.Env, attempt *taskAttempt, progress messages.Duration) {
	attempt.initialProgress = progress
	attempt.progress = progress
	attempt.savedProgress = progress
	if progress > 0 {
		n.startTransfer(env, attempt, stateReading)
	} else {
		n.startAttempt(env, attempt)
	}
}

func (n *NodeManager) handleCommitResponse(env actors.Env, attempt *taskAttempt) {
	attempt.savedProgress = attempt.progress
	if attempt.container.exitAfterCheckpoint {
		n.finishAttempt(env, attempt, messages.Cause_CHECKPOINTED)
		return
	}
	n.sendTaskReport(env, attempt, &messages.Report{})
	n.resumeWork(env, attempt)
}
