package am

import (
	"cmp"

	"github.com/yarnlab/yarnlab/messages"
)

// spark models Spark in cluster mode. All executors have the same size, and an executor gets tasks only once it has
// started. The driver keeps Spec.MinExecutors, and requests more while tasks are pending. Static allocation is the case
// in which Spec.MinExecutors equals Spec.MaxContainers.
type spark struct {
	*reuseScheduler
	requestedCount int // Executors that are requested and not yet allocated.
	executorsToAdd int // The increase of requestedCount at the next heartbeat; Spark's numExecutorsToAdd.
	// isInitializing is true until a stage is submitted or an executor times out. Until then the driver maintains
	// Spec.InitialExecutors.
	isInitializing bool

	lostOutputs        map[*Phase][]*Task          // Finished tasks whose shuffle output is lost.
	fetchFailureCounts map[*Phase]int              // The consecutive attempts of a phase that lost their input.
	outputsByNode      map[messages.NodeID][]*Task // The output that the external shuffle service stores.

	decommissioningExecutors []*executor
	peerCursor               int // The round-robin position among the executors that receive migrated output.
}

func newSpark(job *Job) Behavior {
	job.Traits.Slots = max(job.Spec.Slots, 1)
	job.Traits.History = false // A restarted Spark driver runs every task again.
	job.enableAllocateBackoff()
	executorSize := job.Spec.ComputeExecutorSize()
	for _, pool := range job.Pools {
		pool.Size = executorSize
	}
	scheduler := newReuseScheduler(job)
	scheduler.waitsForStartup = true
	return &spark{
		reuseScheduler:     scheduler,
		executorsToAdd:     1,
		isInitializing:     true,
		lostOutputs:        map[*Phase][]*Task{},
		fetchFailureCounts: map[*Phase]int{},
		outputsByNode:      map[messages.NodeID][]*Task{},
	}
}

// ComputeExecutorSize returns the container size of a `spark` application. Where ExecutorSize has no amount, that is
// Slots times the maximum of the stages' sizes, so that any task fits any slot.
func (s *Spec) ComputeExecutorSize() messages.Resources {
	var slotSize messages.Resources
	for i := range s.Stages {
		slotSize = slotSize.Max(s.Stages[i].Size)
	}
	size := slotSize.MultiplyBy(int64(max(s.Slots, 1)))
	size.MemoryMB = cmp.Or(s.ExecutorSize.MemoryMB, size.MemoryMB)
	size.VCores = cmp.Or(s.ExecutorSize.VCores, size.VCores)
	for i, amount := range s.ExecutorSize.Custom {
		size.Custom[i] = cmp.Or(amount, size.Custom[i])
	}
	return size
}

// Heartbeat requests 1, 2, 4, ... additional executors in successive heartbeats while tasks are pending.
func (s *spark) Heartbeat() {
	s.advanceDecommissioning()
	s.dispatchTasks()
	s.releaseTimedOutExecutors()
	minimumCount := s.Job.Spec.MinExecutors
	if s.isInitializing {
		minimumCount = max(minimumCount, s.Job.Spec.InitialExecutors)
		s.isInitializing = !s.hasSubmittedStage()
	}
	limit := s.requestedCount + s.executorsToAdd
	s.requestedCount = s.requestContainers(minimumCount-len(s.Job.Containers()), limit)
	if s.requestedCount == limit {
		s.executorsToAdd *= 2
	} else {
		s.executorsToAdd = 1
	}
}

// releaseTimedOutExecutors releases the idle executors that store no required shuffle output, down to
// Spec.MinExecutors.
func (s *spark) releaseTimedOutExecutors() {
	executorCount := len(s.Job.Containers())
	s.releaseIdleExecutors(func(executor *executor) bool {
		return len(s.Job.Containers()) <= s.Job.Spec.MinExecutors || executor.shuffle.isRequired()
	})
	if len(s.Job.Containers()) < executorCount {
		s.isInitializing = false
	}
}

// hasSubmittedStage reports whether the delay of any runnable stage has elapsed.
func (s *spark) hasSubmittedStage() bool {
	for _, phase := range s.Job.RunnablePhases() {
		for _, pool := range phase.Pools {
			if pool.IsReady() {
				return true
			}
		}
	}
	return false
}

// Granted releases a container that matches no outstanding request, as Spark's YarnAllocator does.
func (s *spark) Granted(container *Container) {
	if s.requestedCount == 0 {
		container.Data = &executor{Container: container}
		container.Release()
		return
	}
	s.requestedCount--
	s.resubmitLostTasks()
	s.reuseScheduler.Granted(container)
}

func (s *spark) TaskEnded(task *Task, container *Container, cause messages.Cause) {
	if task.State() == Done {
		s.recordOutput(task, container)
		if task.Pool.Phase.IsComplete() {
			delete(s.fetchFailureCounts, task.Pool.Phase)
		}
	}
	if container.IsUsable() || task.State() == Done {
		s.resubmitLostTasks()
		s.reuseScheduler.TaskEnded(task, container, cause)
	}
}

func (s *spark) ContainerEnded(container *Container, cause messages.Cause) {
	s.discardOutput(container, cause)
}

// dispatchTasks implements dispatcher. A task must not start while its input is lost.
func (s *spark) dispatchTasks() {
	s.resubmitLostTasks()
	s.reuseScheduler.dispatchTasks()
}
