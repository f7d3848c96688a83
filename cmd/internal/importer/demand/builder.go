// Package demand converts what an application did on a real cluster into what it asked for: a scenario's app.
//
// A source reports when containers ran, which is the application's demand combined with the cluster's delays. The
// simulation adds its own delays, so this package keeps the work and its dependencies, and removes the waits. It never
// limits an application to the width at which it was observed.
//
// It may import record, the core packages and internal/config.
package demand

import (
	"cmp"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// The kinds of ApplicationMaster that imported applications have, apart from the default.
const (
	kindMapReduce = "mapreduce"
	kindSpark     = "spark"
	kindTez       = "tez"
)

// DefaultContainerMemoryMB is the assumed size of a container whose size no source reports or implies.
const DefaultContainerMemoryMB = 1024

// Basis is the source from which the tasks of an application are derived.
type Basis uint8

// The values of Basis, from the most to the least detailed.
const (
	BasisJobHistory Basis = iota
	BasisSparkEvents
	BasisContainers
	BasisContainerTotals // The lifetimes of containers that run many tasks each.
	BasisTotals
	BasisCount
)

// Cluster describes the cluster on which the applications ran.
type Cluster struct {
	TotalMemoryMB int64
	NodeCount     int64
	IncrementMB   int64 // Container sizes are multiples of it.
	// HeartbeatInterval is that of an ApplicationMaster (AM).
	HeartbeatInterval messages.Duration
	// FindQueueLimits returns the limits of the queue in which app ran.
	FindQueueLimits func(app *record.App) QueueLimits
}

// QueueLimits has the limits of a leaf queue. A limit of 0 is unknown.
type QueueLimits struct {
	MaxContainer       record.Resource
	MaxMB, UserLimitMB int64
}

// Builder converts the applications of one cluster.
type Builder struct {
	// ReducedSizeCount is the number of sizes that exceeded the maximum allocation, and were reduced to it.
	ReducedSizeCount int
	// UnknownSizeCount is the number of sizes that no source has, and that are DefaultContainerMemoryMB.
	UnknownSizeCount int

	cluster             Cluster
	origin              messages.Time
	usage               *clusterUsage
	largeContainerMB    int64
	startupSpread       float64                      // See measureStartupSpread.
	requestDelaysByType map[string]messages.Duration // See measureRequestDelays.
}

// appBuilder converts one application.
type appBuilder struct {
	*Builder
	app    *record.App
	limits QueueLimits
	entry  scenario.App
	// lastLossTime caches the result of findLastLossTime.
	lastLossTime *messages.Time
}

// NewBuilder returns a Builder for apps, all applications of cluster. origin is the scenario's time 0; the work that
// an application had done by then is omitted.
func NewBuilder(apps []*record.App, cluster Cluster, origin messages.Time) *Builder {
	return &Builder{
		cluster:             cluster,
		origin:              origin,
		usage:               measureUsage(apps),
		startupSpread:       measureStartupSpread(apps),
		largeContainerMB:    findLargeContainerMB(apps),
		requestDelaysByType: measureRequestDelays(apps, cluster.HeartbeatInterval),
	}
}

// BuildApp returns the submit time, the behavior, the stages and the observed times of app.
func (b *Builder) BuildApp(app *record.App) (scenario.App, Basis) {
	builder := &appBuilder{Builder: b, app: app, limits: b.cluster.FindQueueLimits(app)}
	basis := selectBasis(app)
	switch basis {
	case BasisJobHistory:
		builder.convertJobHistory()
	case BasisSparkEvents:
		builder.convertSparkEvents()
	case BasisContainers:
		builder.convertContainers()
	default:
		builder.convertTotals()
	}
	if basis == BasisJobHistory || basis == BasisContainers {
		builder.delayFirstRequest()
	}
	entry := &builder.entry
	if len(entry.Stages) == 0 {
		entry.Stages = []scenario.Stage{{TaskSpec: scenario.TaskSpec{Tasks: scenario.TaskCount{Fixed: new(0)}}}}
	}
	entry.At = b.convertTime(app.SubmitTime)
	if !app.IsRunning {
		entry.Observed.Start = new(b.convertTime(builder.findStartTime()))
		entry.Observed.Finish = new(b.convertTime(app.EndTime))
	}
	return *entry, basis
}

func selectBasis(app *record.App) Basis {
	hasContainers := app.Log.HasContainerSizes()
	hasOtherSource := hasContainers || app.Totals != nil
	// A history that stops before the application's end is used only if there is nothing else.
	isUsable := func(history *record.Submission) bool { return !history.IsRunning || app.IsRunning || !hasOtherSource }
	switch {
	case app.Job != nil && isUsable(&app.Job.Submission):
		return BasisJobHistory
	case app.Spark != nil && isUsable(&app.Spark.Submission):
		return BasisSparkEvents
	case hasContainers && reusesContainers(app):
		return BasisContainerTotals
	case hasContainers || app.Log != nil && app.Totals == nil:
		return BasisContainers
	}
	return BasisTotals
}

// reusesContainers reports whether app runs consecutive tasks in each container, so that a container's lifetime is not
// the duration of a task.
func reusesContainers(app *record.App) bool {
	return strings.Contains(app.Type, kindSpark) || strings.Contains(app.Type, kindTez)
}

// convertTime returns the scenario time of timestamp.
func (b *Builder) convertTime(timestamp messages.Time) scenario.Duration {
	return scenario.Duration(max(timestamp-b.origin, 0))
}

// measureRemainder returns the length of the part of [start, end) that is not before the origin.
func (b *Builder) measureRemainder(start, end messages.Time) messages.Duration {
	return record.Interval{Start: max(start, b.origin), End: end}.Duration()
}

// buildSize returns size, with defaults for its missing amounts, reduced to the maximum allocation.
func (b *appBuilder) buildSize(size record.Resource) scenario.ResourceSpec {
	maximum := b.limits.MaxContainer
	if size.MemoryMB > maximum.MemoryMB || size.VCores > maximum.VCores {
		b.ReducedSizeCount++
	}
	if size.MemoryMB == 0 {
		b.UnknownSizeCount++
	}
	memoryMB := min(cmp.Or(size.MemoryMB, DefaultContainerMemoryMB), maximum.MemoryMB)
	spec := scenario.ResourceSpec{Memory: scenario.Memory(memoryMB)}
	if vcores := min(size.VCores, maximum.VCores); vcores > 1 {
		spec.VCores = new(vcores)
	}
	return spec
}

// indexContainers returns the application's containers by ID. The result is empty without a log.
func (b *appBuilder) indexContainers() map[record.ContainerID]*record.Container {
	containersByID := map[record.ContainerID]*record.Container{}
	if log := b.app.Log; log != nil {
		for i := range log.Containers {
			containersByID[log.Containers[i].ID] = &log.Containers[i]
		}
	}
	return containersByID
}
