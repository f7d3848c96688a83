package demand

import (
	"cmp"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// taskSet is the maps or the reduces of a job.
type taskSet struct {
	size  record.Resource
	tasks []record.Interval
}

// convertJobHistory imports the tasks of a job history file.
func (b *appBuilder) convertJobHistory() {
	job := b.app.Job
	if job.IsUber {
		b.setAM(job.AMSize, 0)
		return
	}
	var estimated totalsEstimate
	if b.app.Totals != nil {
		estimated = b.estimateSizes()
	}
	containersByID := b.indexContainers()
	collectTasks := func(attempts []record.TaskAttempt, requestedSize record.Resource) taskSet {
		set := taskSet{size: requestedSize}
		set.size.MemoryMB = cmp.Or(requestedSize.MemoryMB, estimated.taskSize.MemoryMB)
		for _, attempt := range attempts {
			task := attempt.Interval
			// A container is allocated for longer than the history shows, and the scheduler sees the former.
			if container := containersByID[attempt.ContainerID]; container != nil {
				set.size = cmp.Or(container.Size(), set.size)
				task = b.measureWork(container)
			}
			set.tasks = append(set.tasks, task)
		}
		return set
	}
	amSize := cmp.Or(job.AMSize, estimated.amSize)
	b.setMapReduceStages(collectTasks(job.Maps, job.MapSize), collectTasks(job.Reduces, job.ReduceSize), amSize)
	b.entry.MaxContainers = job.RunningMapLimit
	if job.SlowStart != nil {
		b.entry.SlowStart = new(scenario.Percent(*job.SlowStart))
	}
}

// setMapReduceStages imports a job. A reduce's duration starts when the last map ends: until then it only waits, and
// the simulation reproduces that.
func (b *appBuilder) setMapReduceStages(maps, reduces taskSet, amSize record.Resource) {
	b.entry.Kind = kindMapReduce
	b.entry.Startup = newFixedDelay(0) // The durations include the launch.
	lastMapEndTime := findLastEnd(maps.tasks)
	for i := range reduces.tasks {
		reduces.tasks[i].Start = max(reduces.tasks[i].Start, lastMapEndTime)
	}
	addStage := func(name string, set taskSet) {
		if stage, ok := b.buildStage(set.tasks); ok {
			stage.Name = name
			stage.ResourceSpec = b.buildSize(set.size)
			b.entry.Stages = append(b.entry.Stages, stage)
		}
	}
	addStage("map", maps)
	addStage("reduce", reduces)
	b.setAM(amSize, max(lastMapEndTime, findLastEnd(reduces.tasks)))
}
