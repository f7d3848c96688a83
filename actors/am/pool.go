package am

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// TaskCounts counts the tasks of a [Pool] or [Phase] by state.
type TaskCounts struct{ counts [Done + 1]int }

// Count returns the number of tasks in state.
func (t *TaskCounts) Count(state TaskState) int { return t.counts[state] }

// Total returns the number of tasks in all states.
func (t *TaskCounts) Total() int {
	return t.counts[Pending] + t.counts[Placed] + t.counts[Running] + t.counts[Done]
}

// IsComplete reports whether every task is done.
func (t *TaskCounts) IsComplete() bool { return t.counts[Done] == t.Total() }

func (t *TaskCounts) recordTransition(from, to TaskState) {
	t.counts[from]--
	t.counts[to]++
}

// Pool holds the tasks of one stage and the ResourceRequests for their containers.
type Pool struct {
	Stage *Stage
	// Index is the index in Job.Pools and Spec.Stages.
	Index uint32
	// Phase is the phase that contains the pool.
	Phase *Phase
	// Tasks holds the stage's tasks. Refer to a task by pointer, as &pool.Tasks[i]; do not copy it.
	// It is complete for a custom [Kind]. For a built-in kind it is nil in a large pool, which uses pages instead.
	Tasks []Task
	TaskCounts

	// Size is the capability of the requested containers. The default is Stage.Size, and the [Kind] may change it.
	Size messages.Resources
	// Priority is the priority of the requests; a lower value is allocated first. The default is Index+1, and the
	// [Kind] may change it. Pools that use [Pool.Want] must have distinct priorities.
	Priority int32

	job           *Job
	pages         map[uint32]*taskPage // By index. The value is nil if all tasks of the page are done.
	groups        []groupState         // One for each of Stage.Groups.
	pendingGroups groupQueue
	delayEndTime  messages.Time // Never until the first call of IsReady.
	requests      requestTable
}

// groupState tracks the pending tasks of one TaskGroup. Tasks that are no longer pending are removed lazily.
type groupState struct {
	spec          *TaskGroup
	pool          *Pool
	nextIndex     uint32 // The tasks from nextIndex up to endIndex may not have run yet.
	endIndex      uint32
	requeuedTasks []*Task // Tasks that became pending again. They are scheduled first.
	pendingCount  int
	localRequests []*localRequest
}

// groupQueue is a FIFO queue of groups. A group without pending tasks is removed when it reaches the head.
type groupQueue []*groupState

// peekPendingTask returns the first pending task of the first group that has one, or nil.
func (q *groupQueue) peekPendingTask() *Task {
	for ; len(*q) > 0; *q = (*q)[1:] {
		if group := (*q)[0]; group.pendingCount > 0 {
			return group.peekPendingTask()
		}
	}
	return nil
}

// peekPendingTask returns the group's first pending task. It requires pendingCount > 0.
func (g *groupState) peekPendingTask() *Task {
	for ; len(g.requeuedTasks) > 0; g.requeuedTasks = g.requeuedTasks[1:] {
		if task := g.requeuedTasks[0]; task.state == Pending {
			return task
		}
	}
	for !g.pool.isTaskPending(g.nextIndex) {
		g.nextIndex++
	}
	return g.pool.findTask(g.nextIndex)
}

// createPools builds the job's phases, pools and tasks from Spec.Stages.
func (j *Job) createPools() {
	stages := j.Spec.Stages
	pools := make([]Pool, len(stages))
	j.Pools = make([]*Pool, len(stages))
	for i := range stages {
		stage := &stages[i]
		pool := &pools[i]
		*pool = Pool{
			Stage:        stage,
			Index:        uint32(i),
			Size:         stage.Size,
			Priority:     int32(i + 1),
			job:          j,
			delayEndTime: messages.Never,
		}
		pool.createTasks()
		j.Pools[i] = pool
	}
	j.createPhases()
}

func (p *Pool) createTasks() {
	p.groups = make([]groupState, len(p.Stage.Groups))
	p.counts[Pending] = p.Stage.TaskCount()
	var firstIndex uint32
	for groupIndex := range p.groups {
		spec := &p.Stage.Groups[groupIndex]
		group := &p.groups[groupIndex]
		*group = groupState{
			spec:          spec,
			pool:          p,
			nextIndex:     firstIndex,
			endIndex:      firstIndex + uint32(spec.TaskCount),
			localRequests: p.registerLocations(spec.PreferredLocations),
		}
		p.adjustPendingCount(group, spec.TaskCount)
		firstIndex = group.endIndex
	}
	p.createTaskTable()
}

// adjustPendingCount adds delta to the pending task counts of group and of its node and rack requests.
func (p *Pool) adjustPendingCount(group *groupState, delta int) {
	wasEmpty := group.pendingCount == 0
	group.pendingCount += delta
	if wasEmpty {
		p.pendingGroups = append(p.pendingGroups, group)
	}
	for _, request := range group.localRequests {
		request.taskCount += delta
		p.requests.markChanged(request)
		if wasEmpty {
			request.pendingGroups = append(request.pendingGroups, group)
		}
	}
}

// IsReady reports whether Stage.Delay has elapsed. The delay starts at the first call, which [Pool.Want] makes when its
// count is positive.
func (p *Pool) IsReady() bool {
	if p.delayEndTime == messages.Never {
		p.delayEndTime = p.job.Now() + p.Stage.Delay
		p.job.scheduleDispatch(p.delayEndTime)
	}
	return p.job.Due(p.delayEndTime)
}

// Next returns the pending task with the best locality for container: node-local, then rack-local, then any. It returns
// nil if no pending task may run there. The task stays pending until it is passed to [Container.Run] or
// [Container.Place].
func (p *Pool) Next(container *Container) *Task {
	locateNode := p.job.am.config.LocateNode
	if len(p.requests.localRequests) == 0 || locateNode == nil {
		return p.pendingGroups.peekPendingTask()
	}
	location := locateNode(container.Node)
	for _, resourceName := range [...]string{location.Node, location.Rack} {
		if request := p.requests.byName[resourceName]; request != nil && request.relaxLocality {
			if task := request.pendingGroups.peekPendingTask(); task != nil {
				return task
			}
		}
	}
	if p.Stage.StrictLocality {
		return nil
	}
	return p.pendingGroups.peekPendingTask()
}

// indexPoolsByPriority builds the index for findPoolByPriority. An allocation identifies its request only by priority.
func (j *Job) indexPoolsByPriority() {
	j.poolsByPriority = slices.Clone(j.Pools)
	slices.SortStableFunc(j.poolsByPriority, func(a, b *Pool) int { return comparePriority(a, b.Priority) })
}

func comparePriority(pool *Pool, priority int32) int { return cmp.Compare(pool.Priority, priority) }

// findPoolByPriority returns the first pool that has priority, or nil.
func (j *Job) findPoolByPriority(priority int32) *Pool {
	if index, found := slices.BinarySearchFunc(j.poolsByPriority, priority, comparePriority); found {
		return j.poolsByPriority[index]
	}
	return nil
}
