package am

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// The queries in this file serve the diagnosis of a scenario or a run. They have no side effects.

// IdleReason says why an application holds a container in which no task runs.
type IdleReason uint8

// The values of IdleReason.
const (
	IdleWithoutTask IdleReason = iota // The container is kept for later tasks, or for its shuffle output.
	IdleUntilMaps                     // Its reduce starts when the last map has finished.
	IdleUntilGang                     // Its task starts when every task of the gang has a container.
)

// ListIdleContainers returns the task containers of the current attempt in which no task runs.
func (a *ApplicationMaster) ListIdleContainers() map[messages.ContainerID]IdleReason {
	if a.job == nil {
		return nil
	}
	reasons := map[messages.ContainerID]IdleReason{}
	for _, container := range a.job.Containers() {
		tasks := container.Tasks()
		switch {
		case len(tasks) == 0:
			reasons[container.ID] = IdleWithoutTask
		case slices.ContainsFunc(tasks, func(task *Task) bool { return task.State() != Placed }):
		case a.config.Spec.Kind == kindMapReduce:
			reasons[container.ID] = IdleUntilMaps
		default:
			reasons[container.ID] = IdleUntilGang
		}
	}
	return reasons
}

// ComputeContainerSize returns the size of the containers that the application requests for stage.
func (s *Spec) ComputeContainerSize(stage *Stage) messages.Resources {
	if s.Kind == kindSpark {
		return s.ComputeExecutorSize()
	}
	return stage.Size
}

// ListGangs returns each set of stages whose tasks start only when all of them have a container. It returns nil for a
// kind that runs its tasks independently.
func (s *Spec) ListGangs() (gangs [][]Stage) {
	switch s.Kind {
	case kindStream:
		return [][]Stage{s.Stages}
	case kindGang:
		for _, phase := range s.ListPhases() {
			gangs = append(gangs, s.Stages[phase.FirstStage:phase.EndStage])
		}
	}
	return gangs
}
