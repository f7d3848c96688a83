package liveruntime

import (
	"github.com/yarnlab/yarnlab/messages"
)

// externalTaskTracker derives the "done" events of external ApplicationMasters, which cannot write to the journal. A
// task is done when a NodeManager first runs it to completion.
type externalTaskTracker struct {
	isExternal func(messages.AppID) bool
	isTaskDone map[taskID]bool
}

type taskID struct {
	app          messages.AppID
	stage, index uint32
}

func newExternalTaskTracker(isExternal func(messages.AppID) bool) externalTaskTracker {
	return externalTaskTracker{isExternal: isExternal, isTaskDone: map[taskID]bool{}}
}

// deriveDoneEvent returns a "done" event of attempt if event is the first completion of an external application's
// task.
func (t *externalTaskTracker) deriveDoneEvent(event *messages.Event, attempt uint32) (done messages.Event, ok bool) {
	if event.Kind != messages.EventWork || event.Cause != messages.Cause_DONE {
		return messages.Event{}, false
	}
	task := taskID{app: event.App, stage: event.Stage, index: event.Task}
	if !t.isExternal(event.App) || t.isTaskDone[task] {
		return messages.Event{}, false
	}
	t.isTaskDone[task] = true
	return messages.Event{
		Kind:    messages.EventDone,
		Time:    event.Time,
		App:     event.App,
		Attempt: attempt,
		Stage:   event.Stage,
		Task:    event.Task,
	}, true
}
