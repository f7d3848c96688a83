package store

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// tasksPerPage keeps a History message well below the maximum payload of NATS.
const tasksPerPage = 50_000

// appData holds the checkpoints and the job history of one application.
type appData struct {
	appEnded    bool
	checkpoints map[taskID]checkpoint
	// transferFinished has an entry for each known transfer, which is true once it has completed or been cancelled.
	transferFinished map[transferID]bool
	completedTasks   []uint64 // The job history. Each element is stage<<32 | index.
	historyAttempt   uint32   // The latest application attempt that has read the history. Earlier ones cannot write.
	isTaskInHistory  map[uint64]bool
}

type taskID struct{ stage, index uint32 }

type checkpoint struct {
	progress      messages.Duration
	taskAttemptID uint64 // The latest task attempt that has saved or restored. Earlier ones cannot save.
}

// saveCheckpoint stores the progress in request if it exceeds the stored progress and the task attempt is not fenced
// off. The reply has the stored progress in either case.
func (d *appData) saveCheckpoint(
	env actors.Env, from messages.Addr, request *messages.Save,
) (reply messages.Message, changed bool) {
	task := taskID{stage: request.Task.Stage, index: request.Task.Index}
	stored := d.checkpoints[task]
	changed = !d.appEnded && request.Task.Run >= stored.taskAttemptID && request.ProgressMs > stored.progress
	if changed {
		stored = checkpoint{progress: request.ProgressMs, taskAttemptID: request.Task.Run}
		d.setCheckpoint(task, stored)
		env.RecordEvent(messages.Event{
			Kind:      messages.EventCheckpoint,
			App:       messages.ExtractAppID(request.Container),
			Container: request.Container,
			Node:      from.NodeID(),
			MemoryMB:  request.Task.MemoryMb,
			Stage:     task.stage,
			Task:      task.index,
			Progress:  stored.progress,
		})
	}
	return &messages.Stored{Seq: request.Seq, Container: request.Container, ProgressMs: stored.progress}, changed
}

// restoreCheckpoint replies with the stored progress of a task. The first request of a task attempt fences off the
// earlier attempts, and discards any progress beyond request.Task.RollbackMs.
func (d *appData) restoreCheckpoint(env actors.Env, request *messages.Restore) (reply messages.Message, changed bool) {
	task := taskID{stage: request.Task.Stage, index: request.Task.Index}
	stored := d.checkpoints[task]
	changed = request.Task.Run > stored.taskAttemptID
	if changed {
		if maxProgress := request.Task.RollbackMs; maxProgress != nil && *maxProgress < stored.progress {
			stored.progress = *maxProgress
			env.RecordEvent(messages.Event{
				Kind:     messages.EventDiscard,
				App:      messages.ExtractAppID(request.Container),
				MemoryMB: request.Task.MemoryMb,
				Stage:    task.stage,
				Task:     task.index,
				Progress: stored.progress,
			})
		}
		stored.taskAttemptID = request.Task.Run
		d.setCheckpoint(task, stored)
	}
	return &messages.Stored{Seq: request.Seq, Container: request.Container, ProgressMs: stored.progress}, changed
}

func (d *appData) setCheckpoint(task taskID, value checkpoint) {
	if d.checkpoints == nil {
		d.checkpoints = map[taskID]checkpoint{}
	}
	d.checkpoints[task] = value
}

// writeHistory appends the new tasks in request to the job history, unless its attempt is fenced off. A retransmission
// changes nothing: if each cost a write to the log, a slow log would cause more of them, and never catch up.
func (d *appData) writeHistory(request *messages.WriteHistory) (reply messages.Message, changed bool) {
	if d.isTaskInHistory == nil {
		d.isTaskInHistory = map[uint64]bool{}
	}
	for _, task := range request.Done {
		if request.Attempt >= d.historyAttempt && !d.isTaskInHistory[task] {
			d.isTaskInHistory[task] = true
			d.completedTasks = append(d.completedTasks, task)
			changed = true
		}
	}
	return &messages.Ack{Seq: request.Seq}, changed
}

// readHistory replies with the page of the job history at request.Offset, and fences off earlier attempts.
func (d *appData) readHistory(request *messages.ReadHistory) (reply messages.Message, changed bool) {
	changed = request.Attempt > d.historyAttempt
	if changed {
		d.historyAttempt = request.Attempt
	}
	remaining := d.completedTasks[min(int(request.Offset), len(d.completedTasks)):]
	pageLength := min(len(remaining), tasksPerPage)
	page := remaining[:pageLength:pageLength] // The capacity is limited because the receiver shares the array.
	return &messages.History{Seq: request.Seq, Done: page, More: pageLength < len(remaining)}, changed
}

func (d *appData) setTransferFinished(id transferID, isFinished bool) {
	if d.transferFinished == nil {
		d.transferFinished = map[transferID]bool{}
	}
	d.transferFinished[id] = isFinished
}
