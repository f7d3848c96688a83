package summary

import (
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

func (a *Aggregator) handleAllocation(event *messages.Event) {
	app := a.ensureApp(event.App)
	app.Granted++
	app.Attempts = max(app.Attempts, event.Attempt)
	if node := a.nodes.EnsureEntry(event.Node); len(node.pendingKills) > 0 {
		node.resolvePendingKills(a.now, app)
	}
}

func (a *appState) applyContainerChange(now messages.Time, change *journal.ContainerChange) {
	switch change.Kind {
	case journal.ContainerAllocated:
		a.ContainersAtEnd++
		a.allocatedMemory.addValue(now, change.Container.MemoryMB)
	case journal.ContainerMarked:
		a.Warned++
	case journal.ContainerFreed:
		a.ContainersAtEnd--
		a.allocatedMemory.addValue(now, -change.Container.MemoryMB)
		if change.Container.WasMarked && isVoluntaryRelease(change.Cause) {
			a.Released++
		}
	case journal.AppDrained:
		a.tasks = journal.TaskTable[taskState]{} // Memory must not grow with the length of the run.
		a.hasDroppedTasks = true
	}
}

// isVoluntaryRelease reports whether cause means that the ApplicationMaster ended the container.
func isVoluntaryRelease(cause messages.Cause) bool {
	return cause == messages.Cause_RELEASED || cause == messages.Cause_STOPPED || cause == messages.Cause_CHECKPOINTED
}
