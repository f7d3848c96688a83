package demand

import (
	"gonum.org/v1/gonum/stat"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// initialGroupTolerance is the relative difference up to which the durations of consecutive tasks are one group.
	initialGroupTolerance = 0.05
	// maxGroupCount bounds the size of a stage in the scenario. The tolerance is doubled until a stage has no more.
	maxGroupCount = 16
)

// buildStage returns a stage with the parts of tasks that are not before the origin. ok is false if none remains.
//
// Consecutive tasks of similar duration become a group, whose range has their mean and variance. The order of the tasks
// is kept, because it determines how the stage ends, and each seed samples other durations, as a second run would have.
func (b *Builder) buildStage(tasks []record.Interval) (stage scenario.Stage, ok bool) {
	durations := make([]float64, 0, len(tasks))
	for _, task := range tasks {
		if task.End >= b.origin {
			durations = append(durations, float64(max(b.measureRemainder(task.Start, task.End), messages.Millisecond)))
		}
	}
	tolerance := initialGroupTolerance
	groups := splitDurations(durations, tolerance)
	for len(groups) > maxGroupCount {
		tolerance *= 2
		groups = splitDurations(durations, tolerance)
	}
	for _, group := range groups {
		stage.Groups = append(stage.Groups, scenario.TaskGroup{TaskSpec: summarizeDurations(group)})
	}
	if len(stage.Groups) == 1 {
		stage.TaskSpec = stage.Groups[0].TaskSpec
		stage.Groups = nil
	}
	return stage, len(groups) > 0
}

// splitDurations splits durations into runs in which the longest exceeds the shortest by at most the fraction
// tolerance.
func splitDurations(durations []float64, tolerance float64) (groups [][]float64) {
	for len(durations) > 0 {
		shortest := durations[0]
		longest := shortest
		length := 1
		for ; length < len(durations); length++ {
			shortest = min(shortest, durations[length])
			longest = max(longest, durations[length])
			if longest > shortest*(1+tolerance) {
				break
			}
		}
		groups = append(groups, durations[:length])
		durations = durations[length:]
	}
	return groups
}

func summarizeDurations(durations []float64) scenario.TaskSpec {
	mean, deviation := stat.PopMeanStdDev(durations, nil)
	halfWidth := 0.0
	if len(durations) > 1 {
		halfWidth = min(halfWidthPerDeviation*deviation, mean-1)
	}
	return scenario.TaskSpec{
		Tasks: scenario.TaskCount{Fixed: new(len(durations))},
		Duration: scenario.TaskDuration{Fixed: scenario.DurationRange{
			Min: max(scenario.Duration(mean-halfWidth+0.5), 1),
			Max: max(scenario.Duration(mean+halfWidth+0.5), 1),
		}},
	}
}

// findLastEnd returns the time at which the last of tasks ended, or 0 if there is none.
func findLastEnd(tasks []record.Interval) (lastEndTime messages.Time) {
	for _, task := range tasks {
		lastEndTime = max(lastEndTime, task.End)
	}
	return lastEndTime
}
