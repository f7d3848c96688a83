package demand

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// request is a set of containers of one size that the application is assumed to have requested at once.
type request struct {
	size  record.Resource
	tasks []record.Interval
	// delay is the time from when the request's phase could start to the request. It excludes waits for the cluster.
	delay record.Interval
}

// phase is a set of requests that the application made after all its earlier containers had ended.
type phase struct {
	requests []*request
	// openRequests has the requests that were made last, by size. A further container belongs to one of them.
	openRequests      map[record.Resource]*request
	openDelay         record.Interval
	firstAllocateTime messages.Time
}

// convertContainers imports each container as a task.
func (b *appBuilder) convertContainers() {
	containers := b.selectWorkContainers()
	if strings.Contains(b.app.Type, kindMapReduce) && b.convertMapReduceContainers(containers) {
		return
	}
	var lastEndTime messages.Time
	for phaseIndex, phase := range b.splitPhases(containers) {
		for _, request := range phase.requests {
			lastEndTime = max(lastEndTime, findLastEnd(request.tasks))
			stage, ok := b.buildStage(request.tasks)
			if !ok {
				continue
			}
			if len(phase.requests) > 1 {
				stage.Name = "phase-" + strconv.Itoa(phaseIndex+1)
			}
			stage.ResourceSpec = b.buildSize(request.size)
			stage.Delay = scenario.Duration(b.measureRemainder(request.delay.Start, request.delay.End))
			b.entry.Stages = append(b.entry.Stages, stage)
		}
	}
	b.setAM(record.Resource{}, lastEndTime)
}

// isWork reports whether container did work that the application needed once. Any other was a surplus, or was preempted
// or lost, in which case its replacement is in the log too.
func (b *appBuilder) isWork(container *record.Container) bool {
	endsWithApp := container.EndTime >= b.app.Log.EndTime
	wasLost := container.State == record.StateKilled && !endsWithApp
	return container.HasLaunched && !container.IsPreempted && !wasLost
}

func (b *appBuilder) selectWorkContainers() (containers []*record.Container) {
	for i := range b.app.Log.Containers {
		if container := &b.app.Log.Containers[i]; b.isWork(container) {
			containers = append(containers, container)
		}
	}
	return containers
}

// measureWork returns the part of container's life in which it ran a task. What follows the end of the application is
// part of the ApplicationMaster's shutdown.
func (b *appBuilder) measureWork(container *record.Container) record.Interval {
	work := container.RunInterval()
	work.End = min(work.End, b.app.EndTime)
	return work
}

// splitPhases groups containers, which are in order of allocation, by when they were requested. A container is assumed
// to have been requested as early as the log allows, because any later time could turn a wait into a dependency.
func (b *appBuilder) splitPhases(containers []*record.Container) (phases []*phase) {
	lastEndTime := b.findStartTime()
	lastAllocateTime := lastEndTime
	var current *phase
	for _, container := range containers {
		requestTime, isLate := b.findRequestTime(container, lastAllocateTime)
		isIdle := container.AllocateTime >= lastEndTime
		switch {
		case current == nil || isIdle && (isLate || b.followsBarrier(container, current, lastAllocateTime)):
			current = &phase{firstAllocateTime: container.AllocateTime}
			current.openDelay = record.Interval{Start: lastEndTime, End: requestTime}
			phases = append(phases, current)
		case isLate:
			firstDelay := current.requests[0].delay.Duration()
			current.openDelay = record.Interval{Start: current.firstAllocateTime - firstDelay, End: requestTime}
			current.openRequests = nil
		}
		current.addTask(container.Size(), b.measureWork(container))
		lastAllocateTime = container.AllocateTime
		lastEndTime = max(lastEndTime, container.EndTime)
	}
	return phases
}

// followsBarrier reports whether container, which was allocated while the application had no other, was requested only
// after the previous phase: it has a new size, or the log shows that no request was pending after lastAllocateTime.
func (b *appBuilder) followsBarrier(container *record.Container, previous *phase, lastAllocateTime messages.Time) bool {
	if previous.openRequests[container.Size()] == nil {
		return true
	}
	log := b.app.Log
	// The scheduler logs the deactivation while it allocates, so that line can precede the allocation's.
	index, _ := slices.BinarySearch(log.DeactivationTimes, lastAllocateTime-b.cluster.HeartbeatInterval/10)
	wasSatisfied := index < len(log.DeactivationTimes) &&
		log.DeactivationTimes[index] < container.AllocateTime-b.cluster.HeartbeatInterval/10
	if b.lastLossTime == nil {
		b.lastLossTime = new(b.findLastLossTime())
	}
	// The request for the replacement of a lost container depends on no other task.
	return wasSatisfied && *b.lastLossTime < previous.firstAllocateTime
}

// findLastLossTime returns when the last container that had to be replaced ended, or 0.
func (b *appBuilder) findLastLossTime() (lastLossTime messages.Time) {
	for i := range b.app.Log.Containers {
		if container := &b.app.Log.Containers[i]; container.HasLaunched && !b.isWork(container) {
			lastLossTime = max(lastLossTime, container.EndTime)
		}
	}
	return lastLossTime
}

func (p *phase) addTask(size record.Resource, task record.Interval) {
	open := p.openRequests[size]
	if open == nil {
		if p.openRequests == nil {
			p.openRequests = map[record.Resource]*request{}
		}
		open = &request{size: size, delay: p.openDelay}
		p.openRequests[size] = open
		p.requests = append(p.requests, open)
	}
	open.tasks = append(open.tasks, task)
}

// minReduceLifetimeRatio is the ratio to the median lifetime above which a container may have waited for the maps.
const minReduceLifetimeRatio = 1.25

// convertMapReduceContainers imports a MapReduce job without history whose reduces can be recognized, and reports
// whether it did. A reduce that starts early waits for the maps, so its lifetime is not work. It has another size than
// the first container, or else is long-lived and outlives every short-lived one.
func (b *appBuilder) convertMapReduceContainers(containers []*record.Container) bool {
	if len(containers) == 0 {
		return false
	}
	byLifetime := slices.SortedFunc(slices.Values(containers), func(a, b *record.Container) int {
		return cmp.Compare(a.RunInterval().Duration(), b.RunInterval().Duration())
	})
	longLifetime := minReduceLifetimeRatio * float64(byLifetime[(len(byLifetime)-1)/2].RunInterval().Duration())
	var lastShortEndTime messages.Time
	hasOneSize := true
	for _, container := range containers {
		hasOneSize = hasOneSize && container.Size() == containers[0].Size()
		if float64(container.RunInterval().Duration()) <= longLifetime {
			lastShortEndTime = max(lastShortEndTime, container.EndTime)
		}
	}
	firstEndTime := slices.MinFunc(containers, func(a, b *record.Container) int {
		return cmp.Compare(a.EndTime, b.EndTime)
	}).EndTime
	var maps, reduces taskSet
	for _, container := range containers {
		isReduce := container.Size() != containers[0].Size()
		if hasOneSize { // Slow start requests no reduce before a map has completed.
			isReduce = container.EndTime > lastShortEndTime && container.AllocateTime >= firstEndTime
		}
		set := &maps
		if isReduce {
			set = &reduces
		}
		set.size = container.Size()
		set.tasks = append(set.tasks, b.measureWork(container))
	}
	if len(reduces.tasks) == 0 || len(maps.tasks) == 0 {
		return false
	}
	b.setMapReduceStages(maps, reduces, record.Resource{})
	return true
}
