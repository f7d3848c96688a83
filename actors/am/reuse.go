package am

import (
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// reuseScheduler runs successive tasks in the same containers, and releases a container only after it has been idle
// for Spec.IdleTimeout. The application therefore keeps its share of the cluster however short its tasks are. It is
// the `tez` kind, and the base of [spark].
type reuseScheduler struct {
	Batch
	availableExecutors []*executor // Executors that may have a free slot.
	requestedPhases    []*Phase    // The phases for which containers were last requested.
	dispatchedVersion  uint64      // Job.runnableVersion at the last dispatchTasks.
	// waitsForStartup assigns tasks to a container only after its startup delay, instead of at its allocation.
	waitsForStartup bool
}

// executor is a reuseScheduler's state for one container. It is stored in Container.Data.
type executor struct {
	*Container
	idleStartTime     messages.Time
	isListed          bool // The executor is in availableExecutors.
	isDecommissioning bool // The executor accepts no new task.
	shuffle           shuffleOutput
}

func newReuseScheduler(job *Job) *reuseScheduler {
	job.Traits.Reuse = true
	return &reuseScheduler{Batch: Batch{Job: job}}
}

func getExecutor(container *Container) *executor { return container.Data.(*executor) }

func (s *reuseScheduler) Heartbeat() {
	s.dispatchTasks()
	s.releaseIdleExecutors(func(*executor) bool { return false })
	s.requestContainers(0, math.MaxInt)
}

// Granted launches container and starts tasks in it, or releases it if it exceeds Spec.MaxContainers.
func (s *reuseScheduler) Granted(container *Container) {
	added := &executor{Container: container, idleStartTime: s.Job.Now()}
	container.Data = added
	if limit := s.Job.Spec.MaxContainers; limit > 0 && len(s.Job.Containers()) > limit {
		container.Release()
		return
	}
	if s.waitsForStartup && s.Job.Spec.ContainerStartup.Max > 0 {
		container.Launch()
		added.idleStartTime = container.readyTime
		s.Job.scheduleDispatch(container.readyTime)
	}
	s.fillSlots(added)
	container.Launch()
}

func (s *reuseScheduler) TaskEnded(_ *Task, container *Container, _ messages.Cause) {
	executor := getExecutor(container)
	executor.idleStartTime = s.Job.Now()
	if s.Job.runnableVersion != s.dispatchedVersion {
		s.dispatchTasks()
	}
	s.fillSlots(executor)
}

func (s *reuseScheduler) hasFreeSlot(executor *executor) bool {
	return executor.IsUsable() && !executor.isDecommissioning && len(executor.Tasks()) < s.Job.Traits.Slots
}

// isStarting reports whether executor cannot be assigned a task yet.
func (s *reuseScheduler) isStarting(executor *executor) bool {
	return s.waitsForStartup && !s.Job.Due(executor.readyTime)
}

// fillSlots starts pending tasks in executor. If a slot remains free, it adds executor to availableExecutors.
func (s *reuseScheduler) fillSlots(executor *executor) {
	for s.hasFreeSlot(executor) {
		var task *Task
		if !s.isStarting(executor) {
			task = s.findRunnableTask(executor.Container)
		}
		if task == nil {
			if !executor.isListed {
				executor.isListed = true
				s.availableExecutors = append(s.availableExecutors, executor)
			}
			return
		}
		executor.Run(task)
	}
}

// findRunnableTask returns a pending task of a runnable phase whose size, partition and locality allow container, or
// nil.
func (s *reuseScheduler) findRunnableTask(container *Container) *Task {
	// The DefaultResourceCalculator allocates one vcore regardless of the request, so the requested size also counts.
	capability := container.Size().Max(container.Pool.Size)
	for _, phase := range s.Job.RunnablePhases() {
		for _, pool := range phase.Pools {
			isCompatible := pool.Size.FitsIn(capability) && pool.Stage.Label == container.Pool.Stage.Label
			if pool.Count(Pending) == 0 || !isCompatible || !pool.IsReady() {
				continue
			}
			if task := pool.Next(container); task != nil {
				return task
			}
		}
	}
	return nil
}

// dispatchTasks starts pending tasks of the runnable phases in the available executors.
func (s *reuseScheduler) dispatchTasks() {
	s.dispatchedVersion = s.Job.runnableVersion
	if !slices.ContainsFunc(s.Job.RunnablePhases(), func(phase *Phase) bool { return phase.Count(Pending) > 0 }) {
		return
	}
	for _, executor := range s.availableExecutors {
		s.fillSlots(executor)
	}
}

// releaseIdleExecutors releases the executors that have been idle for Spec.IdleTimeout, unless isRequired returns true
// for them. It also removes from availableExecutors those that have no free slot.
func (s *reuseScheduler) releaseIdleExecutors(isRequired func(*executor) bool) {
	s.availableExecutors = slices.DeleteFunc(s.availableExecutors, func(executor *executor) bool {
		isIdle := s.hasFreeSlot(executor) && len(executor.Tasks()) == 0
		if isIdle && !isRequired(executor) && s.Job.Due(executor.idleStartTime+s.Job.Spec.IdleTimeout) {
			executor.Release()
		}
		executor.isListed = s.hasFreeSlot(executor)
		return !executor.isListed
	})
}

// requestContainers requests at most limit containers for the pending tasks of the runnable phases, but at least
// minimumCount in any case. It returns the number requested.
func (s *reuseScheduler) requestContainers(minimumCount, limit int) (totalCount int) {
	if maxContainers := s.Job.Spec.MaxContainers; maxContainers > 0 {
		limit = min(limit, max(maxContainers-len(s.Job.Containers()), 0))
	}
	s.cancelStaleRequests()
	slotCount := s.Job.Traits.Slots
	spareSlotCount := s.countStartingExecutors() * slotCount
	for _, phase := range s.Job.RunnablePhases() {
		for _, pool := range phase.Pools {
			taskCount := 0
			if pool.IsReady() {
				taskCount = max(pool.Count(Pending)-spareSlotCount, 0)
				containerCount := (taskCount + slotCount - 1) / slotCount
				spareSlotCount += containerCount*slotCount - pool.Count(Pending)
			}
			pool.Want(min((taskCount+slotCount-1)/slotCount, limit-totalCount))
			totalCount += pool.requests.pendingCount
		}
	}
	if totalCount < minimumCount {
		pool := s.Job.Phase().Pools[0]
		pool.setRequestCount(pool.requests.pendingCount + minimumCount - totalCount)
	}
	return max(totalCount, minimumCount)
}

// cancelStaleRequests cancels the requests of the phases that are no longer runnable.
func (s *reuseScheduler) cancelStaleRequests() {
	for _, phase := range s.requestedPhases {
		for _, pool := range phase.Pools {
			if !phase.isRunnable {
				pool.Want(0)
			}
		}
	}
	s.requestedPhases = append(s.requestedPhases[:0], s.Job.RunnablePhases()...)
}

func (s *reuseScheduler) countStartingExecutors() (executorCount int) {
	for _, executor := range s.availableExecutors {
		if s.isStarting(executor) {
			executorCount++
		}
	}
	return executorCount
}
