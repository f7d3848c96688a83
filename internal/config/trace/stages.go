package trace

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// The stage names that the MapReduce ApplicationMasters recognize.
const (
	mapStageName    = "map"
	reduceStageName = "reduce"
)

// stageKey contains the attributes that all tasks of a stage share.
type stageKey struct {
	name         string
	resource     messages.Resources
	requestDelay messages.Duration
}

// stageBuilder groups the tasks of one job into stages. Its buffers are reused across jobs.
type stageBuilder struct {
	keys        []stageKey
	taskGroups  [][]am.TaskGroup // taskGroups[i] belongs to keys[i].
	indexByKey  map[stageKey]int
	lastIndex   int // The stage of the previous task. It saves a map lookup for consecutive tasks of one stage.
	taskCount   int64
	isCountOnly bool // addTasks updates only taskCount.
}

// addTasks adds count identical tasks to the stage key. It extends the stage's last group if that has the same
// duration and locations.
func (b *stageBuilder) addTasks(key stageKey, count int64, duration messages.Duration, locations []am.Location) {
	b.taskCount += count
	if b.isCountOnly {
		return
	}
	if b.lastIndex >= len(b.keys) || b.keys[b.lastIndex] != key {
		b.lastIndex = b.findOrAddStage(key)
	}
	groups := b.taskGroups[b.lastIndex]
	if len(groups) > 0 {
		lastGroup := &groups[len(groups)-1]
		if lastGroup.MaxDuration == duration && slices.Equal(lastGroup.PreferredLocations, locations) {
			lastGroup.TaskCount += int(count)
			return
		}
	}
	b.taskGroups[b.lastIndex] = append(groups, am.TaskGroup{
		TaskCount:          int(count),
		MinDuration:        duration,
		MaxDuration:        duration,
		PreferredLocations: locations,
	})
}

// findOrAddStage returns the index of key in b.keys.
func (b *stageBuilder) findOrAddStage(key stageKey) int {
	if index, ok := b.indexByKey[key]; ok {
		return index
	}
	if b.indexByKey == nil {
		b.indexByKey = map[stageKey]int{}
	}
	index := len(b.keys)
	b.indexByKey[key] = index
	b.keys = append(b.keys, key)
	if index == len(b.taskGroups) {
		b.taskGroups = append(b.taskGroups, nil)
	}
	return index
}

// buildAndReset returns the job's stages, with the reduce stages last, and resets the builder for the next job.
func (b *stageBuilder) buildAndReset() []am.Stage {
	stages := make([]am.Stage, 0, len(b.keys))
	for _, isReducePass := range []bool{false, true} {
		for i, key := range b.keys {
			if (key.name == reduceStageName) != isReducePass {
				continue
			}
			stages = append(stages, am.Stage{
				Name:   key.name,
				Size:   key.resource,
				Delay:  key.requestDelay,
				Groups: slices.Clone(b.taskGroups[i]),
			})
			b.taskGroups[i] = b.taskGroups[i][:0]
		}
	}
	clear(b.indexByKey)
	b.keys = b.keys[:0]
	b.taskCount = 0
	return stages
}

// newUniformStage returns a stage of taskCount identical tasks.
func newUniformStage(name string, size messages.Resources, taskCount int64, duration messages.Duration) am.Stage {
	duration = clampDuration(duration)
	tasks := am.TaskGroup{TaskCount: int(taskCount), MinDuration: duration, MaxDuration: duration}
	return am.Stage{Name: name, Size: size, Groups: []am.TaskGroup{tasks}}
}

// setTaskDurations sets the duration of every task in stages. In an SLS stream job, all tasks run for the duration of
// the job.
func setTaskDurations(stages []am.Stage, duration messages.Duration) {
	for _, stage := range stages {
		for i := range stage.Groups {
			stage.Groups[i].MinDuration = duration
			stage.Groups[i].MaxDuration = duration
		}
	}
}
