package am

import "github.com/yarnlab/yarnlab/messages"

// The request priorities of the Scheduler Load Simulator's MRAMSimulator.
const (
	slsMapPriority    = 20
	slsReducePriority = 10
)

// sls reproduces the timing and the requests of MRAMSimulator, the MapReduce ApplicationMaster of Hadoop's Scheduler
// Load Simulator. It processes an allocate response only at the next heartbeat, ignores preemption notices, and sends
// requests only when a phase starts or a task was killed. Such a request can race with allocations and ask for too
// much. The surplus containers then stay idle until the job ends, and are unavailable to other applications.
type sls struct {
	Batch
	phase         *Phase
	pendingRanges []taskRange  // A FIFO queue of the pending tasks.
	newContainers []*Container // Containers allocated since the last heartbeat.
	needsRequest  bool         // The ResourceManager's request counts must be set again.
	epoch         uint32
}

// taskRange is the tasks of one group from firstIndex up to endIndex.
type taskRange struct {
	group                *groupState
	firstIndex, endIndex uint32
}

func newSLS(job *Job) Behavior {
	job.Traits.HeartbeatInterval = messages.Second
	for _, pool := range job.Pools {
		pool.Priority = slsMapPriority
		if pool.Phase.Index > 0 || pool.Stage.Name == "reduce" {
			pool.Priority = slsReducePriority
		}
	}
	return &sls{Batch: Batch{Job: job}, epoch: job.Epoch()}
}

func (s *sls) Granted(container *Container) { s.newContainers = append(s.newContainers, container) }

func (*sls) Warned([]*Container) {}

func (s *sls) TaskEnded(task *Task, _ *Container, _ messages.Cause) {
	if task.State() == Pending && s.Job.defects.omittedRequestCounts[task.Pool] == 0 {
		s.enqueueTasks(task.group(), task.Index, task.Index+1)
		s.needsRequest = true
	}
}

// ContainerEnded requests a replacement for a container that completed before it was launched.
func (s *sls) ContainerEnded(container *Container, _ messages.Cause) {
	if !container.isLaunched {
		s.needsRequest = true
	}
}

func (s *sls) Heartbeat() {
	s.launchNewContainers()
	if phase := s.Job.Phase(); phase != s.phase {
		s.startPhase(phase)
	}
	if (s.needsRequest || s.epoch != s.Job.Epoch()) && len(s.pendingRanges) > 0 {
		s.sendContainerRequest()
	}
	s.needsRequest = false
	s.epoch = s.Job.Epoch()
}

func (s *sls) launchNewContainers() {
	for _, container := range s.newContainers {
		isNeeded := len(s.pendingRanges) > 0 && container.Pool.Priority == s.pendingRanges[0].group.pool.Priority
		if isNeeded && container.IsUsable() {
			container.Run(s.dequeueTask())
		} else {
			container.Launch()
		}
	}
	clear(s.newContainers)
	s.newContainers = s.newContainers[:0]
}

func (s *sls) startPhase(phase *Phase) {
	s.phase = phase
	s.needsRequest = true
	for _, pool := range phase.Pools {
		for i := range pool.groups {
			s.enqueuePendingTasks(&pool.groups[i])
		}
	}
}

// enqueuePendingTasks omits the tasks of group that an earlier application attempt has finished.
func (s *sls) enqueuePendingTasks(group *groupState) {
	index := group.endIndex - uint32(group.spec.TaskCount)
	remainingDoneCount := group.spec.TaskCount - group.pendingCount
	for ; remainingDoneCount > 0; index++ {
		if group.pool.isTaskPending(index) {
			s.enqueueTasks(group, index, index+1)
		} else {
			remainingDoneCount--
		}
	}
	if index < group.endIndex {
		s.enqueueTasks(group, index, group.endIndex)
	}
}

func (s *sls) enqueueTasks(group *groupState, firstIndex, endIndex uint32) {
	if count := len(s.pendingRanges); count > 0 {
		if last := &s.pendingRanges[count-1]; last.group == group && last.endIndex == firstIndex {
			last.endIndex = endIndex
			return
		}
	}
	s.pendingRanges = append(s.pendingRanges, taskRange{group: group, firstIndex: firstIndex, endIndex: endIndex})
}

func (s *sls) dequeueTask() *Task {
	head := &s.pendingRanges[0]
	task := head.group.pool.findTask(head.firstIndex)
	head.firstIndex++
	if head.firstIndex == head.endIndex {
		s.pendingRanges = s.pendingRanges[1:]
	}
	return task
}

// sendContainerRequest requests a container for every pending task, with the capability and priority of the first.
func (s *sls) sendContainerRequest() {
	firstPool := s.pendingRanges[0].group.pool
	capability := messages.NewSize(firstPool.Size)
	asksByName := map[string]*messages.Ask{}
	var totalCount int32
	for _, pending := range s.pendingRanges {
		taskCount := int32(pending.endIndex - pending.firstIndex)
		totalCount += taskCount
		for _, request := range pending.group.localRequests {
			ask := asksByName[request.resourceName]
			if ask == nil {
				ask = &messages.Ask{Priority: firstPool.Priority, Place: request.resourceName, Size: capability}
				asksByName[request.resourceName] = ask
				s.Job.Ask(ask)
			}
			ask.Count += taskCount
		}
	}
	s.Job.Ask(&messages.Ask{
		Priority: firstPool.Priority,
		Count:    totalCount,
		Size:     capability,
		Label:    firstPool.Stage.Label,
	})
}
