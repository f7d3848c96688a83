package am

import "github.com/yarnlab/yarnlab/messages"

// coscheduledGroup runs a set of interdependent tasks. They start when all have a container, they checkpoint together,
// and the loss of one rolls all back to the last complete checkpoint. A group of all stages is the `stream` kind;
// [gang] uses one group per phase.
type coscheduledGroup struct {
	Batch
	pools     []*Pool
	members   []groupMember // Nil until the group first starts.
	isStarted bool
	barrier   checkpointBarrier
}

// groupMember is a task of a coscheduledGroup.
type groupMember struct {
	*Task
	committedProgress  messages.Duration // The progress at the last complete checkpoint.
	savedBeforeBarrier messages.Duration // Task.Saved at the start of the checkpoint in progress.
	isResultCommitted  bool              // The task was done at the last complete checkpoint.
}

func newCoscheduledGroup(job *Job, pools []*Pool) *coscheduledGroup {
	job.Traits.Reuse = true
	job.Traits.CheckpointInterval = 0 // The group triggers the periodic checkpoints itself.
	job.Traits.History = false
	group := &coscheduledGroup{Batch: Batch{Job: job}}
	group.resetMembers(pools)
	return group
}

// resetMembers makes the tasks of pools the members of a group that has not started.
func (g *coscheduledGroup) resetMembers(pools []*Pool) {
	g.pools = pools
	g.members = nil
	g.isStarted = false
	g.barrier = checkpointBarrier{}
}

// createMembers requires that every task is placed, and so in memory.
func (g *coscheduledGroup) createMembers() {
	for _, pool := range g.pools {
		for task := range pool.allocatedTasks() {
			member := groupMember{Task: task}
			if g.Job.Attempt() > 1 {
				// A rollback must not discard any checkpoint that earlier application attempts stored.
				member.committedProgress = member.Work()
			}
			g.members = append(g.members, member)
		}
	}
}

func (g *coscheduledGroup) countTasks(state TaskState) (taskCount int) {
	for _, pool := range g.pools {
		taskCount += pool.Count(state)
	}
	return taskCount
}

func (g *coscheduledGroup) Heartbeat() {
	if g.isStarted {
		g.advanceCheckpoint()
	}
	g.startIfFullyAllocated()
	for _, pool := range g.pools {
		pool.Want(pool.Count(Pending))
	}
}

func (g *coscheduledGroup) Granted(container *Container) {
	if task := container.Pool.Next(container); task != nil {
		container.Place(task)
		g.startIfFullyAllocated()
	} else {
		container.Release()
	}
}

func (g *coscheduledGroup) startIfFullyAllocated() {
	if g.isStarted || g.countTasks(Pending) > 0 {
		return
	}
	if g.members == nil {
		g.createMembers()
	}
	g.isStarted = true
	g.barrier = checkpointBarrier{nextActionTime: g.Job.Now() + g.Job.Spec.Checkpoint.Interval}
	for _, member := range g.members {
		if member.State() == Placed {
			member.Container().Run(member.Task)
		}
	}
}

func (g *coscheduledGroup) TaskEnded(task *Task, container *Container, _ messages.Cause) {
	if task.State() == Done {
		container.Release()
		return
	}
	container.Place(task) // This has an effect only if the task failed and its container is still usable.
	if g.isStarted {
		g.tryCompleteCheckpoint()
		g.rollBackTasks()
	}
}

// rollBackTasks stops every task and discards all progress since the last complete checkpoint. It keeps the
// containers, except those whose release was deferred until a checkpoint.
func (g *coscheduledGroup) rollBackTasks() {
	deferredReleases := g.barrier.deferredReleases
	g.isStarted = false
	g.barrier = checkpointBarrier{}
	for _, member := range g.members {
		if !member.isResultCommitted {
			member.Stop()
			member.RollBack(member.committedProgress)
		}
	}
	for _, container := range deferredReleases {
		container.Release()
	}
}

// Warned releases marked. If Spec.OnPreempt calls for a checkpoint, every task of the group saves first.
func (g *coscheduledGroup) Warned(marked []*Container) {
	response := g.Job.Spec.OnPreempt
	if response == ResponseIgnore || response == ResponseAdaptive && !g.shouldCheckpointAdaptively() {
		return
	}
	g.barrier.deferredReleases = append(g.barrier.deferredReleases, marked...)
	if g.isStarted && response.canCheckpoint() {
		g.startCheckpoint()
	} else {
		g.rollBackTasks()
	}
}

func (g *coscheduledGroup) shouldCheckpointAdaptively() bool {
	return g.isStarted && !g.canFinishBeforeKill() && g.isCheckpointBeneficial()
}

func (g *coscheduledGroup) canFinishBeforeKill() bool {
	for _, member := range g.members {
		if member.State() != Done && g.Job.estimateCompletionProbability(member.Remaining()) < 1 {
			return false
		}
	}
	return true
}

func (g *coscheduledGroup) isCheckpointBeneficial() bool {
	var unsavedWork messages.Duration
	for _, member := range g.members {
		unsavedWork += member.Unsaved()
	}
	runningCount := g.countTasks(Running)
	return g.barrier.isInProgress || g.Job.isCheckpointBeneficial(unsavedWork, runningCount, runningCount)
}
