package am

import (
	"cmp"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// mapReduce treats the current phase as maps and the next phase as reduces. A reduce that is allocated early occupies
// its container, and starts its work when the last map finishes.
type mapReduce struct {
	Batch
	areMapsStarved      bool // At the last heartbeat, maps were pending and none was running.
	starvationStartTime messages.Time
}

func newMapReduce(job *Job) Behavior {
	// Later stages get lower priority values, so reduces are allocated before maps and preempted after them.
	for _, pool := range job.Pools {
		pool.Priority = int32(len(job.Pools)) - int32(pool.Index)
	}
	return &mapReduce{Batch: Batch{Job: job}}
}

func (m *mapReduce) Heartbeat() {
	m.Batch.Heartbeat()
	maps := m.Job.Phase()
	m.applyRunningLimit(maps)
	areMapsStarved := maps.Count(Pending) > 0 && maps.Count(Running) == 0
	if areMapsStarved && !m.areMapsStarved {
		m.starvationStartTime = m.Job.Now()
	}
	m.areMapsStarved = areMapsStarved
	m.Job.Traits.Reactive = true // readHeadroomMB resets this.
	if maps.Index+1 < len(m.Job.Phases) {
		m.scheduleReduces(maps, m.Job.Phases[maps.Index+1])
	}
}

func (m *mapReduce) scheduleReduces(maps, reduces *Phase) {
	var availableMB int64
	if m.areMapsStarved {
		m.preemptReducesIfNeeded(maps, reduces)
	} else {
		availableMB = m.computeReduceRampupMB(maps, reduces)
	}
	for _, pool := range reduces.Pools {
		containerCount := min(int64(pool.Count(Pending)), availableMB/max(pool.Size.MemoryMB, 1))
		pool.Want(int(containerCount))
		availableMB -= containerCount * pool.Size.MemoryMB
	}
	m.applyRunningLimit(reduces)
}

// countStartableTasks returns how many more containers the limit on running maps or reduces allows phase.
func (m *mapReduce) countStartableTasks(phase *Phase) int {
	limit := m.Job.Spec.MapReduce.MaxRunningMaps
	if phase.Index > 0 || phase.Pools[0].Stage.Name == "reduce" {
		limit = m.Job.Spec.MapReduce.MaxRunningReduces
	}
	if limit <= 0 {
		return math.MaxInt
	}
	return max(limit-phase.Count(Placed)-phase.Count(Running), 0)
}

// applyRunningLimit reduces the requests of phase to countStartableTasks.
func (m *mapReduce) applyRunningLimit(phase *Phase) {
	remainingCount := m.countStartableTasks(phase)
	for _, pool := range phase.Pools {
		pool.setRequestCount(min(pool.requests.pendingCount, remainingCount))
		remainingCount -= pool.requests.pendingCount
	}
}

// computeReduceRampupMB returns the additional memory that reduces may request. Their share of the job's resources is
// the fraction of completed maps, up to ReduceRampupLimit, or everything that the maps do not need if that is more.
func (m *mapReduce) computeReduceRampupMB(maps, reduces *Phase) int64 {
	completedMaps := float64(maps.Count(Done))
	totalMaps := float64(maps.Total())
	// Hadoop multiplies in float32, which affects the rounding.
	completedMapsForSlowStart := math.Ceil(float64(float32(m.Job.Spec.SlowStart) * float32(totalMaps)))
	switch {
	case completedMaps < completedMapsForSlowStart:
		return 0
	case maps.Count(Pending) == 0:
		return math.MaxInt64
	}
	runningMapMB := sumMemoryMB(maps, Running)
	placedReduceMB := sumMemoryMB(reduces, Placed)
	totalMB := m.readHeadroomMB() + runningMapMB + placedReduceMB
	reduceShare := min(completedMaps/totalMaps, m.Job.Spec.MapReduce.ReduceRampupLimit)
	idealReduceMB := int64(float64(totalMB) * reduceShare)
	unusedByMapsMB := totalMB - runningMapMB - sumMemoryMB(maps, Pending)
	return max(max(idealReduceMB, unusedByMapsMB)-placedReduceMB, 0)
}

// readHeadroomMB returns the headroom and clears Traits.Reactive. Any allocate response can change the headroom, so
// the next heartbeat must not be skipped.
func (m *mapReduce) readHeadroomMB() int64 {
	m.Job.Traits.Reactive = false
	return m.Job.Headroom().MemoryMB
}

// preemptReducesIfNeeded releases the containers of reduces, newest first, if the headroom is too small for a pending
// map or the maps have been starved for UnconditionalPreemptionDelay.
func (m *mapReduce) preemptReducesIfNeeded(maps, reduces *Phase) {
	if reduces.Count(Placed) == 0 {
		return
	}
	firstPendingIndex := slices.IndexFunc(maps.Pools, func(p *Pool) bool { return p.Count(Pending) > 0 })
	mapSizeMB := maps.Pools[firstPendingIndex].Size.MemoryMB
	headroomMB := m.readHeadroomMB()
	config := &m.Job.Spec.MapReduce
	delay := config.UnconditionalPreemptionDelay
	if mapSizeMB <= headroomMB && (delay < 0 || !m.Job.Due(m.starvationStartTime+delay)) {
		return
	}
	toPreemptMB := int64(config.ReducePreemptionLimit * float64(sumMemoryMB(reduces, Placed)))
	toPreemptMB = min(max(toPreemptMB, mapSizeMB), sumMemoryMB(maps, Pending))
	candidates := slices.Clone(m.Job.Containers())
	candidates = slices.DeleteFunc(candidates, func(c *Container) bool { return c.Pool.Phase != reduces })
	slices.SortFunc(candidates, func(a, b *Container) int { return cmp.Compare(b.ID, a.ID) })
	for _, container := range candidates {
		if toPreemptMB <= 0 {
			break
		}
		toPreemptMB -= container.Pool.Size.MemoryMB
		container.Release()
	}
}

// Granted starts a map, but only places a reduce.
func (m *mapReduce) Granted(container *Container) {
	phase := container.Pool.Phase
	switch task := container.Pool.Next(container); {
	case m.countStartableTasks(phase) == 0:
		container.Release()
	case task != nil && phase != m.Job.Phase():
		container.Place(task)
	default:
		m.Batch.Granted(container)
	}
}

// TaskEnded starts the placed reduces if task was the last map.
func (m *mapReduce) TaskEnded(task *Task, _ *Container, _ messages.Cause) {
	if current := m.Job.Phase(); current == nil || current == task.Pool.Phase || !task.Pool.Phase.IsComplete() {
		return
	}
	for _, container := range m.Job.Containers() {
		for _, reduce := range container.Tasks() {
			container.Run(reduce)
		}
	}
}

// sumMemoryMB returns the requested memory of the tasks of phase that are in state.
func sumMemoryMB(phase *Phase, state TaskState) (totalMB int64) {
	for _, pool := range phase.Pools {
		totalMB += int64(pool.Count(state)) * pool.Size.MemoryMB
	}
	return totalMB
}
