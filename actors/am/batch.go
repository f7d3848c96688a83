package am

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
)

// Batch is the default [Behavior]: it runs each phase after its dependencies, with one container per task.
type Batch struct {
	// Job is the attempt that the [Kind] was called with.
	Job *Job
}

// Heartbeat requests a container for every pending task of the runnable phases, up to Spec.MaxContainers.
func (b Batch) Heartbeat() {
	remainingLimit := b.computeRemainingTaskLimit()
	for _, phase := range b.Job.RunnablePhases() {
		for _, pool := range phase.Pools {
			pool.Want(min(pool.Count(Pending), remainingLimit))
			remainingLimit -= pool.requests.pendingCount
		}
	}
}

// computeRemainingTaskLimit returns how many more tasks Spec.MaxContainers allows to run concurrently.
func (b Batch) computeRemainingTaskLimit() int {
	if limit := b.Job.Spec.MaxContainers; limit > 0 {
		return max(limit-b.Job.runningTaskCount, 0)
	}
	return math.MaxInt
}

// Granted runs a pending task in container, or releases container if there is none. Surplus containers are normal,
// because an absolute request count can race with allocations that the job has not yet received.
func (b Batch) Granted(container *Container) {
	if task := container.Pool.Next(container); task != nil && b.computeRemainingTaskLimit() > 0 {
		container.Run(task)
	} else {
		container.Release()
	}
}

// Warned passes marked to [Job.Respond].
func (b Batch) Warned(marked []*Container) { b.Job.Respond(marked) }

// TaskEnded does nothing, because the next heartbeat requests a container for every pending task.
func (Batch) TaskEnded(*Task, *Container, messages.Cause) {}

// ContainerEnded does nothing.
func (Batch) ContainerEnded(*Container, messages.Cause) {}
