package am

import (
	"fmt"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// maxGangTimeouts is the number of allocation timeouts in one phase at which the application fails.
const maxGangTimeouts = 30

var backoffKey = actors.KeyOf("gang back-off")

// gang runs each phase as a coscheduledGroup. YARN allocates containers one at a time, so two gangs can deadlock, each
// holding part of what the other needs. A gang that is partly allocated for Spec.GangTimeout therefore releases its
// containers, and backs off for a random duration whose upper bound grows with each timeout.
type gang struct {
	*coscheduledGroup
	phase *Phase
	// partialAllocationStart is the time of the last heartbeat at which the gang had none or all of its containers.
	partialAllocationStart messages.Time
	backoffEndTime         messages.Time
	timeoutCount           int64
}

func newGang(job *Job) Behavior { return &gang{coscheduledGroup: newCoscheduledGroup(job, nil)} }

func (g *gang) Heartbeat() {
	job := g.Job
	if phase := job.Phase(); phase != g.phase {
		g.phase = phase
		g.timeoutCount = 0
		g.partialAllocationStart = job.Now()
		g.resetMembers(phase.Pools)
	}
	if g.isStarted || g.phase.Count(Placed) == 0 || g.phase.Count(Pending) == 0 {
		g.partialAllocationStart = job.Now()
	} else if job.Spec.GangTimeout > 0 && job.Due(g.partialAllocationStart+job.Spec.GangTimeout) {
		g.handleAllocationTimeout()
	}
	if job.Due(g.backoffEndTime) {
		g.coscheduledGroup.Heartbeat()
	}
}

func (g *gang) handleAllocationTimeout() {
	job := g.Job
	g.timeoutCount++
	if g.timeoutCount == maxGangTimeouts {
		job.Fail(fmt.Sprintf("allocating a gang of %d tasks timed out %d times", g.phase.Total(), g.timeoutCount))
		return
	}
	randomValue := job.Draw(backoffKey.DeriveKey(uint64(g.phase.Index)).DeriveKey(uint64(g.timeoutCount)))
	g.backoffEndTime = job.Now() + actors.SampleUniform(randomValue, 1, g.timeoutCount*job.Spec.GangTimeout)
	for _, pool := range g.pools {
		pool.Want(0)
	}
	for _, pool := range g.pools {
		for task := range pool.allocatedTasks() {
			if task.State() == Placed {
				task.Container().Release()
			}
		}
	}
}

func (g *gang) Granted(container *Container) {
	if g.Job.Now() < g.backoffEndTime {
		container.Release()
	} else {
		g.coscheduledGroup.Granted(container)
	}
}
