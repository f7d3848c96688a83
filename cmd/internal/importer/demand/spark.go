package demand

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// convertSparkEvents imports the stages and the executor settings of a Spark event log.
func (b *appBuilder) convertSparkEvents() {
	spark := b.app.Spark
	entry := &b.entry
	entry.Kind = kindSpark
	entry.Slots = int(max(spark.ExecutorSize.VCores/spark.TaskCPUs, 1))
	entry.ShuffleService = spark.HasShuffleService
	if spark.IsDynamic {
		entry.Executors.Min = spark.MinExecutors
		entry.Executors.Initial = spark.InitialExecutors
		entry.Executors.Max = spark.MaxExecutors
		entry.Hold = new(scenario.Duration(spark.IdleTimeout))
	} else {
		entry.Executors.Count = spark.InitialExecutors
	}
	b.setExecutorSizeAndStartup()
	b.setAM(spark.AMSize, b.addSparkStages())
}

// setExecutorSizeAndStartup prefers the containers in the log to the settings. Without them, the startup is Spark's
// default.
func (b *appBuilder) setExecutorSizeAndStartup() {
	size := b.app.Spark.ExecutorSize
	containersByID := b.indexContainers()
	var startupSum, startupCount int64
	for _, executor := range b.app.Spark.Executors {
		if container := containersByID[executor.ContainerID]; container != nil {
			size = cmp.Or(container.Size(), size)
			startupSum += record.Interval{Start: container.RunInterval().Start, End: executor.RegisterTime}.Duration()
			startupCount++
		}
	}
	b.entry.Executors.ResourceSpec = b.buildSize(size)
	b.entry.Executors.VCores = cmp.Or(b.entry.Executors.VCores, new(int64(1))) // The default is one for each slot.
	if startupCount > 0 {
		b.entry.Startup = b.buildStartupRange(startupSum / startupCount)
	}
}

// addSparkStages adds the stages with their dependencies, and returns when the last one ended. The time between the end
// of a stage's dependencies and its submission is the driver's, so it becomes the stage's delay.
func (b *appBuilder) addSparkStages() (lastEndTime messages.Time) {
	graph := newStageGraph(b.app.Spark.Stages)
	startTime := b.findDriverStartTime()
	previousName := ""
	for _, source := range b.app.Spark.Stages {
		lastEndTime = max(lastEndTime, source.End)
		dependencies := graph.addStage(source, b.cluster.HeartbeatInterval)
		stage, ok := b.buildStage(source.Tasks)
		if !ok {
			continue
		}
		stage.Name = formatStageName(source)
		readyTime := startTime
		after := []string{}
		for _, dependency := range dependencies {
			readyTime = max(readyTime, dependency.End)
			if dependency.End >= b.origin {
				after = append(after, formatStageName(dependency))
			}
		}
		if previousName != "" && !slices.Equal(after, []string{previousName}) {
			stage.After = &after
		}
		stage.Delay = scenario.Duration(b.measureRemainder(readyTime, source.Start))
		b.entry.Stages = append(b.entry.Stages, stage)
		previousName = stage.Name
	}
	return lastEndTime
}

// The defaults of spark.scheduler.minRegisteredResourcesRatio and maxRegisteredResourcesWaitingTime on YARN.
const (
	minRegisteredRatio  = 0.8
	maxRegistrationWait = 30 * messages.Second
)

// findDriverStartTime returns the time from which the delay of a first stage counts. That excludes earlier attempts,
// and the time for which the cluster kept a new driver waiting for its initial executors.
func (b *appBuilder) findDriverStartTime() messages.Time {
	spark := b.app.Spark
	startTime := b.findStartTime()
	if spark.Attempt > 1 {
		startup, _ := b.estimateStartup()
		startTime = max(startTime, spark.LaunchTime+startup.Duration())
	}
	requiredCount := int(math.Ceil(minRegisteredRatio * float64(spark.InitialExecutors)))
	if requiredCount == 0 {
		return startTime
	}
	waitEndTime := startTime + maxRegistrationWait
	if requiredCount <= len(spark.Executors) {
		waitEndTime = min(waitEndTime, spark.Executors[requiredCount-1].RegisterTime)
	}
	if len(spark.Stages) > 0 {
		waitEndTime = min(waitEndTime, spark.Stages[0].Start)
	}
	executorStartup := computeMean(b.findFrameworkDefaults().ContainerStartup)
	if measured := b.entry.Startup; measured != nil {
		executorStartup = messages.Duration(measured.Min+measured.Max) / 2
	}
	return max(startTime, waitEndTime-executorStartup-b.cluster.HeartbeatInterval)
}

func formatStageName(stage *record.SparkStage) string { return "stage-" + strconv.Itoa(stage.ID) }

// stageGraph derives the dependencies of stages that are added in order of submission.
type stageGraph struct {
	byEndTime []*record.SparkStage
	addedByID map[int]*record.SparkStage
}

func newStageGraph(stages []*record.SparkStage) *stageGraph {
	byEndTime := slices.Clone(stages)
	slices.SortStableFunc(byEndTime, func(a, b *record.SparkStage) int { return cmp.Compare(a.End, b.End) })
	return &stageGraph{byEndTime: byEndTime, addedByID: map[int]*record.SparkStage{}}
}

// addStage returns the dependencies of stage: its parents that ran, and the stage that ended last before it unless a
// parent ended within tolerance of its submission. The event log has no dependency between jobs, but a driver submits a
// job when an earlier one has returned.
func (g *stageGraph) addStage(
	stage *record.SparkStage, tolerance messages.Duration,
) (dependencies []*record.SparkStage) {
	followsParent := false
	for _, id := range slices.Compact(slices.Sorted(slices.Values(stage.ParentIDs))) {
		if parent := g.addedByID[id]; parent != nil {
			dependencies = append(dependencies, parent)
			followsParent = followsParent || parent.End >= stage.Start-tolerance
		}
	}
	endedCount, _ := slices.BinarySearchFunc(g.byEndTime, stage.Start+1, func(s *record.SparkStage, t int64) int {
		return cmp.Compare(s.End, t)
	})
	if endedCount > 0 && !followsParent {
		if last := g.addedByID[g.byEndTime[endedCount-1].ID]; last != nil && !slices.Contains(dependencies, last) {
			dependencies = append(dependencies, last)
		}
	}
	g.addedByID[stage.ID] = stage
	return dependencies
}
