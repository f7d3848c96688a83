package livelock

import (
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// maxRepeatCount is how often a task may repeat retained work and still count as progress. Repeating is how an
// application recovers from a lost result, but a loop can also consist of completing and losing the same task.
const maxRepeatCount = 8

// progressTracker decides which events are progress. Every run has a finite amount of it.
type progressTracker struct {
	// tasksByApp has an entry for each unfinished application that has had an abort. No other can have repeated work.
	tasksByApp journal.IDList[messages.AppID, *journal.IDGrid[taskProgress]]
}

// taskProgress holds the checkpoints of one task. A result is a checkpoint at messages.Never.
type taskProgress struct {
	highest, latest messages.Duration
	repeatCount     int // The checkpoints since highest that did not exceed their predecessor.
}

// addEvent reports whether event is progress.
func (p *progressTracker) addEvent(event *messages.Event) bool {
	switch {
	case event.Kind == messages.EventSubmit:
		return true
	case event.Kind == messages.EventFinish:
		*p.tasksByApp.EnsureEntry(event.App) = nil
		return true
	case event.Kind == messages.EventCheckpoint:
		return p.addCheckpoint(event, event.Progress)
	case event.Kind == messages.EventWork && event.Cause == messages.Cause_DONE:
		return p.addCheckpoint(event, messages.Never)
	case isAbort(event):
		if tasks := p.tasksByApp.EnsureEntry(event.App); *tasks == nil {
			*tasks = &journal.IDGrid[taskProgress]{}
		}
	}
	return false
}

func (p *progressTracker) addCheckpoint(event *messages.Event, progress messages.Duration) (isProgress bool) {
	tasks := *p.tasksByApp.EnsureEntry(event.App)
	if tasks == nil {
		return true
	}
	task := tasks.EnsureEntry(event.Stage, event.Task)
	switch {
	case progress > task.highest:
		task.highest = progress
		task.repeatCount = 0
	case progress <= task.latest:
		task.repeatCount++
	}
	task.latest = progress
	return task.repeatCount <= maxRepeatCount
}
