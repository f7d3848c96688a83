package invariant

import "github.com/yarnlab/yarnlab/messages"

type taskState struct {
	checkpointProgress  messages.Duration
	checkpointContainer messages.ContainerID // The container that saved checkpointProgress.
	resultAttemptPlus1  uint32               // 1 + the last attempt that counted the result, or 0 if none has.
	hasCompleted        bool                 // A NodeManager has run it to completion.
}

func (c *Checker) checkTaskEvent(event *messages.Event) {
	app := c.apps.EnsureEntry(event.App)
	if app.isQuiescent() {
		return
	}
	task := app.tasks.EnsureEntry(event.Stage, event.Task)
	switch event.Kind {
	case messages.EventCheckpoint:
		if event.Progress > task.checkpointProgress {
			task.checkpointProgress = event.Progress
			task.checkpointContainer = event.Container
		}
	case messages.EventResume:
		if event.Progress < task.checkpointProgress && !app.isTaskAttemptSuperseded(task, event.Container) {
			c.reportViolation(event, invariantCheckpointRetained,
				"task %d of stage %d resumes in container %s at %g s of work, before its checkpoint at %g s",
				event.Task, event.Stage, c.names.ContainerName(event.Container),
				messages.ConvertToSeconds(event.Progress), messages.ConvertToSeconds(task.checkpointProgress))
		}
	case messages.EventDone:
		if task.resultAttemptPlus1 == event.Attempt+1 {
			c.reportViolation(event, invariantResultOnce,
				"application %s counts the result of task %d of stage %d twice",
				c.names.AppName(event.App), event.Task, event.Stage)
		}
		task.resultAttemptPlus1 = max(task.resultAttemptPlus1, event.Attempt+1)
	case messages.EventDiscard:
		task.checkpointProgress = min(task.checkpointProgress, event.Progress)
		if task.resultAttemptPlus1 == event.Attempt+1 {
			task.resultAttemptPlus1 = 0
		}
	}
}

// isTaskAttemptSuperseded reports whether the ApplicationMaster no longer needs the attempt of task in containerID,
// for example because its launch was delayed. Such a task attempt may resume at any progress.
func (a *appState) isTaskAttemptSuperseded(task *taskState, containerID messages.ContainerID) bool {
	return a.hasFinished ||
		containerID < task.checkpointContainer ||
		*a.containers.EnsureContainerEntry(containerID)&flagFreed != 0
}

// countCompletedTask counts the first completion of an external application's task. It relies on the NodeManager's
// event, because the ApplicationMaster's own count is what is being checked.
func (c *Checker) countCompletedTask(event *messages.Event) {
	app := c.apps.EnsureEntry(event.App)
	if app.requiredResultCount == 0 || event.Cause != messages.Cause_DONE {
		return
	}
	task := app.tasks.EnsureEntry(event.Stage, event.Task)
	if !task.hasCompleted {
		task.hasCompleted = true
		app.completedTaskCount++
	}
}

func (c *Checker) checkResultsComplete(event *messages.Event) {
	app := c.apps.EnsureEntry(event.App)
	if event.Cause == messages.Cause_DONE && app.completedTaskCount < app.requiredResultCount && !c.hasGap {
		c.reportViolation(event, invariantResultsComplete, "%s finished with the results of %d of its %d tasks",
			c.names.AppName(event.App), app.completedTaskCount, app.requiredResultCount)
	}
}
