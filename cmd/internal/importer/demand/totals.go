package demand

import (
	"cmp"
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// The assumptions about tasks that no source reports.
const (
	typicalTaskSeconds         = 60.0
	reusedContainerTaskSeconds = 10.0 // For frameworks that run consecutive tasks in one container.
	// minConstrainedWaveCount is the number of tasks that are assumed to have run one after another, at the least,
	// while an application was constrained. It is how much faster that part can become.
	minConstrainedWaveCount = 4
	// minConstrainedFraction is the part of a run below which constraints are ignored.
	minConstrainedFraction = 0.2

	maxSteadyStageCount = 20
	maxStageTaskCount   = 20_000
)

// frameworkAMMemoryMB is the default request of a MapReduce ApplicationMaster (AM). That of a Spark driver, 1,408 MiB,
// is rounded up to the same container by the usual increments.
const frameworkAMMemoryMB = 1536

// totalsEstimate is what the totals of an application imply about its containers.
type totalsEstimate struct {
	amSize, taskSize record.Resource
	taskSeconds      float64 // The sum of the lifetimes of containers of taskSize, without preempted ones.
}

// convertTotals imports an application of which only the amount of work is known. While nothing constrained it, its
// mean width was its demand, and that part becomes consecutive stages of that width. The work that it did while the
// cluster or a limit constrained it becomes one stage of short tasks, which runs as wide as the simulated cluster
// allows.
func (b *appBuilder) convertTotals() {
	estimate := b.estimateSizes()
	if b.app.Log.HasContainerSizes() {
		estimate = b.sumContainers()
	}
	run := record.Interval{Start: b.findStartTime(), End: b.app.EndTime}
	width := estimate.taskSeconds / messages.ConvertToSeconds(max(run.Duration(), 1))
	run.Start = max(run.Start, b.origin)
	runSeconds := messages.ConvertToSeconds(run.Duration())
	if reusesContainers(b.app) {
		b.entry.Kind = kindTez
		b.entry.Startup = newFixedDelay(0) // The totals include the launch, and the time that containers were idle.
		b.entry.Hold = new(scenario.Duration(0))
	}
	constrainedSeconds := runSeconds * b.estimateConstrainedFraction(run, width, estimate.taskSize)
	b.addConstrainedStage(estimate.taskSize, width, constrainedSeconds)
	idleSeconds := b.addSteadyStages(estimate.taskSize, width, runSeconds-constrainedSeconds)
	b.setAM(estimate.amSize, b.app.EndTime-messages.Duration(idleSeconds*float64(messages.Second)))
}

// estimateConstrainedFraction returns the fraction of run in which the application could have used more than width.
func (b *appBuilder) estimateConstrainedFraction(run record.Interval, width float64, size record.Resource) float64 {
	// A session that mostly had no executor was idle, and a stream runs for its time whatever its resources.
	isIdleSession := reusesContainers(b.app) && width < 1 || width*maxProbeCount < 1
	if isIdleSession || b.isStream() {
		return 0
	}
	fraction := b.measureConstrainedFraction(run, size.MemoryMB)
	switch {
	case fraction < minConstrainedFraction:
		return 0
	case fraction > 1-minConstrainedFraction:
		return 1
	}
	return fraction
}

func (b *appBuilder) isStream() bool { return strings.Contains(b.app.Type, "flink") }

func (b *appBuilder) findTypicalTaskSeconds() float64 {
	if reusesContainers(b.app) {
		return reusedContainerTaskSeconds
	}
	return typicalTaskSeconds
}

// addConstrainedStage adds the work of width containers of size during seconds, as tasks that can all run at once.
func (b *appBuilder) addConstrainedStage(size record.Resource, width, seconds float64) {
	if seconds <= 0 {
		return
	}
	waveCount := max(seconds/b.findTypicalTaskSeconds(), minConstrainedWaveCount)
	taskCount := math.Ceil(width * waveCount)
	if totals := b.app.Totals; totals != nil && !reusesContainers(b.app) && float64(totals.ContainerCount-1) >= width {
		taskCount = math.Ceil(float64(totals.ContainerCount-1) * seconds /
			messages.ConvertToSeconds(b.app.RunInterval().Duration()))
	}
	taskCount = min(max(taskCount, 1), maxStageTaskCount)
	b.addUniformStage(size, taskCount, width*seconds/taskCount-b.computeAcquisitionSeconds())
}

// addSteadyStages adds the work of width containers of size during seconds, as stages that take that long on an idle
// cluster. It returns the seconds that remain, because the number of containers is rounded up.
func (b *appBuilder) addSteadyStages(size record.Resource, width, seconds float64) (idleSeconds float64) {
	// A stage is requested at the AM's next heartbeat, and its containers are acquired at the one after that.
	acquisitionSeconds := b.computeAcquisitionSeconds()
	requestSeconds := messages.ConvertToSeconds(b.cluster.HeartbeatInterval)
	if width*seconds <= requestSeconds {
		return seconds
	}
	stageCount := min(max(math.Round(min(width, 1)*seconds/b.findTypicalTaskSeconds()), 1), maxSteadyStageCount)
	if b.isStream() {
		stageCount = 1
	}
	allocationCount := stageCount
	if reusesContainers(b.app) {
		allocationCount = 1
	}
	availableSeconds := max(seconds-allocationCount*requestSeconds, seconds/2)
	// The tolerance keeps the rounding of the totals from adding a container.
	const tolerance = 0.01
	taskCount := min(math.Ceil(width*seconds/availableSeconds*(1-tolerance)), maxStageTaskCount)
	allocatedSeconds := width * seconds / taskCount
	for range int(stageCount) {
		b.addUniformStage(size, taskCount, (allocatedSeconds-allocationCount*acquisitionSeconds)/stageCount)
	}
	return max(availableSeconds-allocatedSeconds, 0)
}

// computeAcquisitionSeconds returns the mean time for which a container is allocated before its AM learns of it.
func (b *appBuilder) computeAcquisitionSeconds() float64 {
	return messages.ConvertToSeconds(b.cluster.HeartbeatInterval) / 2
}

func (b *appBuilder) addUniformStage(size record.Resource, taskCount, taskSeconds float64) {
	runSeconds := messages.ConvertToSeconds(b.app.RunInterval().Duration())
	duration := max(scenario.Duration(min(taskSeconds, runSeconds)*float64(messages.Second)), 1)
	b.entry.Stages = append(b.entry.Stages, scenario.Stage{
		TaskSpec: scenario.TaskSpec{
			Tasks:    scenario.TaskCount{Fixed: new(int(taskCount))},
			Duration: scenario.TaskDuration{Fixed: scenario.DurationRange{Min: duration, Max: duration}},
		},
		ResourceSpec: b.buildSize(size),
	})
}

// sumContainers returns the exact totals of the containers in the log, in units of the largest.
func (b *appBuilder) sumContainers() (estimate totalsEstimate) {
	memorySeconds := 0.0
	for i := range b.app.Log.Containers {
		// A preempted executor loses only its running tasks, so its lifetime counts too.
		if container := &b.app.Log.Containers[i]; container.HasLaunched {
			seconds := messages.ConvertToSeconds(b.measureWork(container).Duration())
			memorySeconds += float64(container.MemoryMB) * seconds
			if int64(container.MemoryMB) > estimate.taskSize.MemoryMB {
				estimate.taskSize = container.Size()
			}
		}
	}
	estimate.taskSize.MemoryMB = cmp.Or(estimate.taskSize.MemoryMB, DefaultContainerMemoryMB)
	estimate.taskSeconds = memorySeconds / float64(estimate.taskSize.MemoryMB)
	return estimate
}

// estimateSizes derives the container sizes from memorySeconds and vcoreSeconds. It assumes one vcore per container, as
// the DefaultResourceCalculator allocates, so that the tasks' memory per vcore is their size. Of the likely sizes of
// the AM, it selects the one that makes the size of a task closest to a multiple of the allocation increment.
func (b *appBuilder) estimateSizes() totalsEstimate {
	totals := b.app.Totals
	runSeconds := messages.ConvertToSeconds(b.app.RunInterval().Duration())
	defaultMB := b.roundUpSize(DefaultContainerMemoryMB)
	if totals == nil || !totals.HasUsage {
		size := record.Resource{MemoryMB: int64(defaultMB)}
		return totalsEstimate{amSize: size, taskSize: size, taskSeconds: runSeconds}
	}
	amSeconds := runSeconds + messages.ConvertToSeconds(b.estimateShutdown())
	taskVCoreSeconds := totals.VCoreSeconds - amSeconds
	// The mean size of all containers is that of the AM if it was alone, or if all were equal.
	amMB := b.roundSize(totals.MemorySeconds / cmp.Or(totals.VCoreSeconds, math.Inf(1)))
	taskMB := defaultMB
	if totals.VCoreSeconds == 0 {
		amMB = defaultMB
	} else if taskVCoreSeconds > runSeconds/100+1 {
		candidates := []float64{defaultMB, amMB}
		if b.findFrameworkDefaults().Kind != "" {
			candidates = []float64{b.roundUpSize(frameworkAMMemoryMB), defaultMB, amMB}
		}
		amMB, taskMB = b.selectSizes(candidates, func(amMB float64) float64 {
			return (totals.MemorySeconds - amMB*amSeconds) / taskVCoreSeconds
		})
	}
	taskMemorySeconds := totals.MemorySeconds - amMB*amSeconds
	if !reusesContainers(b.app) {
		taskMemorySeconds -= totals.PreemptedMemorySeconds // Those tasks ran again.
	}
	return totalsEstimate{
		amSize:      record.Resource{MemoryMB: int64(amMB)},
		taskSize:    record.Resource{MemoryMB: int64(taskMB)},
		taskSeconds: max(taskMemorySeconds, 0) / taskMB,
	}
}

// selectSizes returns the element of amCandidates for which computeTaskMB is closest to a valid size, and that size. An
// earlier candidate is more likely, so a later one must be at least twice as close.
func (b *appBuilder) selectSizes(
	amCandidates []float64, computeTaskMB func(amMB float64) float64,
) (amMB, taskMB float64) {
	leastErrorMB := math.Inf(1)
	for _, candidate := range amCandidates {
		exactMB := computeTaskMB(candidate)
		if errorMB := math.Abs(exactMB - b.roundSize(exactMB)); errorMB < leastErrorMB/2 {
			leastErrorMB = errorMB
			amMB = candidate
			taskMB = b.roundSize(exactMB)
		}
	}
	return amMB, taskMB
}

// roundSize returns the valid container size that is closest to memoryMB.
func (b *appBuilder) roundSize(memoryMB float64) float64 {
	incrementMB := float64(b.cluster.IncrementMB)
	return min(max(math.Round(memoryMB/incrementMB), 1)*incrementMB, float64(b.limits.MaxContainer.MemoryMB))
}

func (b *appBuilder) roundUpSize(memoryMB float64) float64 {
	incrementMB := float64(b.cluster.IncrementMB)
	return b.roundSize(math.Ceil(memoryMB/incrementMB) * incrementMB)
}
