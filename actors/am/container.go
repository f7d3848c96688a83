package am

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// taskAttemptCounterBits is the position of the application attempt in a task attempt ID. It makes the IDs increase
// across application attempts, which the store relies on for fencing.
const taskAttemptCounterBits = 40

// Container is a container allocated to the job. Its actions have no effect once [Container.IsUsable] is false.
type Container struct {
	ID   messages.ContainerID
	Node messages.NodeID
	// Pool is the pool that requested the container.
	Pool *Pool
	// Data is for the behavior's own per-container state. The job does not use it.
	Data any

	allocation  *messages.Grant
	tasks       []*Task
	inlineTasks [1]*Task // The initial backing array of tasks, which avoids an allocation.
	// requestSeqs identifies the NodeManager requests that may be unacknowledged, other than task launches.
	requestSeqs     []uint64
	index           int               // The index in Job.containers.
	startupDelay    messages.Duration // Sampled from Spec.ContainerStartup at the launch.
	readyTime       messages.Time     // The end of startupDelay.
	saveRequestTime messages.Time     // The time of SaveAndRelease; 0 if it has not been called.

	isLaunched  bool
	isMarked    bool // The latest PreemptionMessage lists the container.
	isStopping  bool // The NodeManager has been asked to end the container.
	isCompleted bool
}

// Size returns the allocated resources, which the ResourceManager may have rounded up from the request.
func (c *Container) Size() messages.Resources { return c.allocation.Size.ToResources() }

// Tasks returns the tasks that are placed or running in the container. The caller must not modify the slice.
func (c *Container) Tasks() []*Task { return c.tasks }

// Warned reports whether the container is currently marked for preemption.
func (c *Container) Warned() bool { return c.isMarked }

// IsUsable reports whether the container has neither completed nor been released, and the job is not finishing.
func (c *Container) IsUsable() bool {
	return !c.isStopping && !c.isCompleted && c.Pool.job.state != jobFinishing
}

// addAllocatedContainers creates a Container for each of allocations and passes it to the behavior.
func (j *Job) addAllocatedContainers(allocations []*messages.Grant) {
	containers := make([]Container, len(allocations)) // One heap allocation for the whole response.
	for i, allocation := range allocations {
		pool := j.findPoolByPriority(allocation.Priority)
		if pool == nil || j.state == jobFinishing {
			j.client.releases = append(j.client.releases, allocation.Container)
			continue
		}
		container := &containers[i]
		container.ID = allocation.Container
		container.Node = allocation.NodeID()
		container.Pool = pool
		container.allocation = allocation
		container.tasks = container.inlineTasks[:0]
		container.index = len(j.containers)
		j.containersByID[container.ID] = container
		j.containers = append(j.containers, container)
		pool.recordAllocation(container.Node)
		j.behavior.Granted(container)
	}
}

// Run starts task from its last checkpoint, and launches the container if necessary. The task must be pending, or
// placed in this container; otherwise Run does nothing. Unless [Traits].Reuse is set, a container accepts one task.
func (c *Container) Run(task *Task) {
	if !c.tryAssignTask(task) {
		return
	}
	job := c.Pool.job
	mayHaveCheckpoint := task.attemptID != 0 || job.attempt > 1
	job.taskAttemptCount++
	task.attemptID = uint64(job.attempt)<<taskAttemptCounterBits | job.taskAttemptCount
	task.memoryMB = c.allocation.Size.GetMemoryMb() / int64(job.Traits.Slots)

	// One heap allocation holds both messages.
	request := &struct {
		launch messages.Launch
		task   messages.Task
	}{}
	request.task.Run = task.attemptID
	request.task.Stage = task.Pool.Index
	request.task.Index = task.Index
	request.task.WorkMs = task.Work()
	request.task.MemoryMb = task.memoryMB
	request.task.Checkpointing = job.checkpointing
	request.task.Restore = job.checkpointing != nil && mayHaveCheckpoint
	request.task.RollbackMs = task.rollbackProgress
	request.launch.Task = &request.task

	task.rollbackProgress = nil
	task.setState(Running)
	task.launchSeq = c.sendLaunchRequest(&request.launch)
	task.resumeTime = max(job.Now(), c.readyTime)
	if task.savedProgress > 0 {
		task.resumeTime += job.Spec.Checkpoint.Restore
	}
}

// Place assigns the pending task to the container and launches the container, but does not start the task. The task
// is [Placed] until [Container.Run] starts it.
func (c *Container) Place(task *Task) {
	if task.state != Pending {
		return
	}
	isAssigned := c.tryAssignTask(task)
	if isAssigned {
		task.setState(Placed)
		c.Launch()
	}
}

// Launch starts the container without a task. The ResourceManager expires a container that is never launched.
func (c *Container) Launch() {
	if !c.isLaunched && c.IsUsable() {
		seq := c.sendLaunchRequest(&messages.Launch{})
		c.requestSeqs = append(c.requestSeqs, seq)
	}
}

// tryAssignTask adds task to the container if it is pending and the container can accept it. It reports whether task
// is now in the container and not running.
func (c *Container) tryAssignTask(task *Task) bool {
	if !c.IsUsable() {
		return false
	}
	if task.state == Pending && (len(c.tasks) == 0 || c.Pool.job.Traits.Reuse) {
		task.container = c
		c.tasks = append(c.tasks, task)
		return true
	}
	return task.state == Placed && task.container == c
}

// sendLaunchRequest fills in the container's fields of request, sends it and returns its seq.
func (c *Container) sendLaunchRequest(request *messages.Launch) (seq uint64) {
	job := c.Pool.job
	if !c.isLaunched {
		c.isLaunched = true
		job.launchCount++
		c.startupDelay = job.sampleDuration(job.Spec.ContainerStartup, containerStartupKey.DeriveKey(job.launchCount))
		c.readyTime = job.Now() + c.startupDelay
	}
	request.Seq = job.am.allocateSeq()
	request.Grant = c.allocation
	request.StartupMs = c.startupDelay
	request.Keep = job.Traits.Reuse
	job.am.sendWithRetry(messages.NMAddr(c.Node), request)
	return request.Seq
}

// sendRequest sends request to the container's NodeManager until it is acknowledged or the container completes.
func (c *Container) sendRequest(request messages.Request) {
	c.requestSeqs = append(c.requestSeqs, request.GetSeq())
	c.Pool.job.am.sendWithRetry(messages.NMAddr(c.Node), request)
}

// Save makes the container's running tasks write a checkpoint and continue. It requires [Traits].Saves.
func (c *Container) Save() {
	if c.IsUsable() && c.hasRunningTask() {
		c.sendRequest(&messages.Checkpoint{Seq: c.Pool.job.am.allocateSeq(), Container: c.ID})
	}
}

// SaveAndRelease makes the container's running tasks write a checkpoint, and then releases the container. The
// checkpoint is lost if the container is killed first. Without [Traits].Saves the tasks end without a checkpoint.
func (c *Container) SaveAndRelease() {
	if !c.IsUsable() || !c.hasRunningTask() {
		c.Release()
		return
	}
	job := c.Pool.job
	c.isStopping = true
	c.saveRequestTime = job.Now()
	c.sendRequest(&messages.Checkpoint{Seq: job.am.allocateSeq(), Container: c.ID, Leave: true})
}

// Release returns the container to the cluster. Its tasks lose their unsaved work and become pending. If no task is
// running, the behavior's TaskEnded and ContainerEnded are called before Release returns.
func (c *Container) Release() {
	if !c.IsUsable() {
		return
	}
	job := c.Pool.job
	if c.hasRunningTask() {
		// Only the NodeManager knows whether a task has just finished, so it decides the exit status.
		c.isStopping = true
		c.sendRequest(&messages.Stop{Seq: job.am.allocateSeq(), Container: c.ID, Cause: messages.Cause_STOPPED})
		return
	}
	job.client.releases = append(job.client.releases, c.ID)
	c.handleCompletion(messages.Cause_RELEASED)
}

func (c *Container) hasRunningTask() bool {
	return slices.ContainsFunc(c.tasks, func(t *Task) bool { return t.state == Running })
}

// computeUnsavedWork returns the sum of [Task.Unsaved] over the container's tasks.
func (c *Container) computeUnsavedWork() (total messages.Duration) {
	for _, task := range c.tasks {
		total += task.Unsaved()
	}
	return total
}

// computeRemainingWork returns the maximum of [Task.Remaining] over the container's tasks.
func (c *Container) computeRemainingWork() (maximum messages.Duration) {
	for _, task := range c.tasks {
		maximum = max(maximum, task.Remaining())
	}
	return maximum
}

// findRunningTask returns the running task whose current attempt is attemptID, or nil. The receiver may be nil.
func (c *Container) findRunningTask(attemptID uint64) *Task {
	if c == nil {
		return nil
	}
	for _, task := range c.tasks {
		if task.attemptID == attemptID && task.state == Running {
			return task
		}
	}
	return nil
}

func (c *Container) removeTask(task *Task) {
	index := slices.Index(c.tasks, task)
	c.tasks = slices.Delete(c.tasks, index, index+1)
	task.container = nil
}

// handleCompletion removes the container from the job, cancels its NodeManager requests and ends its tasks with cause.
func (c *Container) handleCompletion(cause messages.Cause) {
	job := c.Pool.job
	c.isCompleted = true
	job.removeContainer(c)
	for _, seq := range c.requestSeqs {
		job.am.outbox.AcknowledgeRequest(seq)
	}
	for len(c.tasks) > 0 {
		c.tasks[0].handleCompletion(cause)
	}
	job.behavior.ContainerEnded(c, cause)
}

// removeContainer removes container in constant time, by moving the last container to its index.
func (j *Job) removeContainer(container *Container) {
	delete(j.containersByID, container.ID)
	lastIndex := len(j.containers) - 1
	moved := j.containers[lastIndex]
	moved.index = container.index
	j.containers[container.index] = moved
	j.containers[lastIndex] = nil
	j.containers = j.containers[:lastIndex]
}
