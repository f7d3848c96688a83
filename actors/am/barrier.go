package am

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// barrierRetryDelay is the time from the expected end of a task's save until the checkpoint request is repeated. A
// task that was still starting or restoring ignored the first request.
const barrierRetryDelay = 5 * messages.Second

// checkpointBarrier is the state of a coscheduledGroup's coordinated checkpoint, which is valid only once every task
// has saved.
type checkpointBarrier struct {
	isInProgress bool
	// nextActionTime is the start of the next periodic checkpoint or, while one is in progress, the time of the retry.
	nextActionTime   messages.Time
	deferredReleases []*Container // Containers to release when the checkpoint is complete.
}

// advanceCheckpoint completes, retries or starts a checkpoint. It runs on every heartbeat of a started group.
func (g *coscheduledGroup) advanceCheckpoint() {
	isDue := g.Job.Now() >= g.barrier.nextActionTime
	isCompleted := g.tryCompleteCheckpoint()
	switch {
	case isCompleted:
		if len(g.barrier.deferredReleases) > 0 {
			g.rollBackTasks()
		}
	case isDue && g.barrier.isInProgress:
		g.requestSaves()
	case isDue && g.Job.Spec.Checkpoint.Interval > 0:
		g.startCheckpoint()
	}
}

func (g *coscheduledGroup) startCheckpoint() {
	if g.barrier.isInProgress {
		return
	}
	g.barrier.isInProgress = true
	for i := range g.members {
		g.members[i].savedBeforeBarrier = g.members[i].Saved()
	}
	g.requestSaves()
}

func (g *coscheduledGroup) requestSaves() {
	g.barrier.nextActionTime = g.Job.Now() + g.Job.Spec.Checkpoint.Save + barrierRetryDelay
	for _, member := range g.members {
		if member.State() == Running && member.isSavePending() {
			member.Container().Save()
		}
	}
}

// isSavePending reports whether the task has neither finished nor saved since the checkpoint started.
func (m groupMember) isSavePending() bool {
	return m.State() != Done && m.Saved() <= m.savedBeforeBarrier
}

// tryCompleteCheckpoint commits the checkpoint in progress if every task has saved, and reports whether it did.
func (g *coscheduledGroup) tryCompleteCheckpoint() bool {
	if !g.barrier.isInProgress || slices.ContainsFunc(g.members, groupMember.isSavePending) {
		return false
	}
	g.barrier.isInProgress = false
	g.barrier.nextActionTime = g.Job.Now() + g.Job.Spec.Checkpoint.Interval
	for i := range g.members {
		member := &g.members[i]
		member.committedProgress = member.Saved()
		member.isResultCommitted = member.State() == Done
	}
	return true
}
