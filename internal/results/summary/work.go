package summary

import "github.com/yarnlab/yarnlab/messages"

// taskState separates retained work from lost work. The amount by which a task attempt raises retainedProgress is
// done, and the rest of its progress is lost. A task that is executed twice therefore shows as lost work, and a
// checkpoint that is stored after its container's exit is credited when the next task attempt ends.
type taskState struct {
	retainedProgress   messages.Duration
	checkpointProgress messages.Duration
	failureCount       uint32
	hasResult          bool // It is counted in Metrics.TasksDone.
}

func (a *appState) handleTaskEvent(event *messages.Event) {
	if a.hasDroppedTasks {
		if event.Kind == messages.EventWork {
			a.addWorkAsLost(event)
		}
		return
	}
	task := a.tasks.EnsureEntry(event.Stage, event.Task)
	switch event.Kind {
	case messages.EventWork:
		a.handleTaskAttemptEnd(task, event)
	case messages.EventCheckpoint:
		task.checkpointProgress = max(task.checkpointProgress, event.Progress)
		a.Checkpoints++
	case messages.EventDone:
		if !task.hasResult {
			task.hasResult = true
			a.TasksDone++
		}
	case messages.EventDiscard:
		a.handleDiscard(task, event)
	}
}

func (a *appState) handleTaskAttemptEnd(task *taskState, event *messages.Event) {
	validProgress := task.checkpointProgress
	switch event.Cause {
	case messages.Cause_DONE, messages.Cause_UNFINISHED:
		validProgress = event.Progress
	case messages.Cause_FAILED:
		task.failureCount++
		a.MostTaskFailures = max(a.MostTaskFailures, task.failureCount)
	}
	a.addWorkAsLost(event)
	a.setRetainedProgress(task, max(task.retainedProgress, validProgress), event.MemoryMB)
}

func (a *appState) handleDiscard(task *taskState, event *messages.Event) {
	task.checkpointProgress = min(task.checkpointProgress, event.Progress)
	if task.hasResult && event.Attempt == 0 {
		return // Attempt 0 means that the store dropped a checkpoint, which does not invalidate a result.
	}
	a.setRetainedProgress(task, min(task.retainedProgress, event.Progress), event.MemoryMB)
	if task.hasResult {
		task.hasResult = false
		a.TasksDone--
	}
}

// addWorkAsLost adds the overhead of a work event, and counts all its progress as lost. setRetainedProgress then
// reclassifies the retained part.
func (a *appState) addWorkAsLost(event *messages.Event) {
	a.workLost += (event.Progress - event.StartProgress) * event.MemoryMB
	a.checkpointOverhead += event.Overhead * event.MemoryMB
}

// setRetainedProgress sets task.retainedProgress, and moves the difference between workLost and workDone.
func (a *appState) setRetainedProgress(task *taskState, progress messages.Duration, memoryMB int64) {
	workDelta := (progress - task.retainedProgress) * memoryMB
	task.retainedProgress = progress
	a.workDone += workDelta
	a.workLost -= workDelta
}
