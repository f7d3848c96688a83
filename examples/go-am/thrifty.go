// Package thrifty is an example of an ApplicationMaster kind in a module other than yarnlab's. On a preemption notice,
// it checkpoints the tasks whose unsaved work exceeds the cost of a checkpoint, and releases the other containers.
package thrifty

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// Behavior implements [am.Behavior]. Like many real ApplicationMasters, it keeps its own count of the containers that
// it still needs, instead of deriving it from the task table.
type Behavior struct {
	am.Batch
	pendingContainers map[*am.Pool]int
}

// New is the [am.Kind]: it constructs the behavior of one application attempt.
func New(job *am.Job) am.Behavior {
	job.Traits.Saves = true
	return &Behavior{Batch: am.Batch{Job: job}, pendingContainers: map[*am.Pool]int{}}
}

// Heartbeat requests the pending containers of the current phase.
func (b *Behavior) Heartbeat() {
	for _, pool := range b.Job.Phase().Pools {
		if _, isStarted := b.pendingContainers[pool]; !isStarted {
			b.pendingContainers[pool] = pool.Count(am.Pending)
		}
		pool.Want(b.pendingContainers[pool])
	}
}

// Granted runs a pending task in container.
func (b *Behavior) Granted(container *am.Container) {
	b.pendingContainers[container.Pool] = max(b.pendingContainers[container.Pool]-1, 0)
	b.Batch.Granted(container)
}

// Warned releases each container in marked. It checkpoints first if the task's unsaved work exceeds the save time.
func (b *Behavior) Warned(marked []*am.Container) {
	for _, container := range marked {
		if container.Tasks()[0].Unsaved() > b.Job.Spec.Checkpoint.Save {
			container.SaveAndRelease()
		} else {
			container.Release()
		}
	}
}

// TaskEnded counts a replacement container for task, unless it is done.
func (b *Behavior) TaskEnded(task *am.Task, _ *am.Container, _ messages.Cause) {
	if task.State() == am.Pending {
		b.pendingContainers[task.Pool]++
	}
}
