package timeline

import (
	"maps"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// View is the data that a page draws. A time series holds the mean over each time bucket from the start of the run,
// and a field that ends in BucketS is the bucket width in seconds. A field that ends in Count is the total number of
// items in a list that [Limits] may have truncated.
type View struct {
	Name           string              `json:"name"`
	SchedulingMode string              `json:"scheduling_mode"`
	Seed           uint64              `json:"seed,string"`
	Outcome        string              `json:"outcome"`
	Diagnosis      string              `json:"diagnosis"`
	EndS           float64             `json:"end_s"`
	Totals         results.Totals      `json:"totals"`
	Violations     []results.Violation `json:"violations"`

	ClusterBucketS float64   `json:"step_s"`
	CapacityGiB    []float32 `json:"capacity"` // The memory of the nodes that are up.
	RunningGiB     []float32 `json:"running"`  // The memory of the running containers.
	PendingApps    []float32 `json:"pending_apps"`
	RunningApps    []float32 `json:"running_apps"`

	QueueCount   int     `json:"queue_count"`
	QueueBucketS float64 `json:"queue_step_s"`
	Queues       []Queue `json:"queues"`

	AppCount int    `json:"app_count"`
	Apps     *Table `json:"apps"`

	NodeCount   int          `json:"node_count"`
	NodeBucketS float64      `json:"node_step_s"`
	NodeHeatmap []HeatmapRow `json:"bands"`
	Nodes       *Table       `json:"nodes"`

	FaultCount     int               `json:"fault_count"`
	Faults         []Fault           `json:"faults"`
	DroppedByTopic map[string]int64  `json:"dropped"`
	Preemptions    []SequenceDiagram `json:"preemptions"`
}

// Limits bounds the size of a [View].
type Limits struct {
	MaxApps         int
	MaxNodes        int
	MaxQueues       int
	MaxFaults       int
	MaxQueueBuckets int // The total over all queues.
}

// DefaultLimits is sufficient for one day of a large cluster.
var DefaultLimits = Limits{
	MaxApps:         30_000,
	MaxNodes:        5_000,
	MaxQueues:       1_200,
	MaxFaults:       maxStoredFaults,
	MaxQueueBuckets: 100_000,
}

// ReduceByThird returns limits that are two thirds of l, rounded down.
func (l Limits) ReduceByThird() Limits {
	return Limits{
		MaxApps:         l.MaxApps * 2 / 3,
		MaxNodes:        l.MaxNodes * 2 / 3,
		MaxQueues:       l.MaxQueues * 2 / 3,
		MaxFaults:       l.MaxFaults * 2 / 3,
		MaxQueueBuckets: l.MaxQueueBuckets * 2 / 3,
	}
}

// BuildView returns the run up to its last event, or up to now if that is later. The View shares no memory that later
// events modify.
func (a *Aggregator) BuildView(now messages.Time, limits Limits) *View {
	runSummary := a.BuildSummary()
	endTime := max(a.now, now)
	axis := newTimeAxis(endTime, maxFineBuckets)
	view := &View{
		Name:           runSummary.Name,
		SchedulingMode: runSummary.SchedulingMode,
		Seed:           runSummary.Seed,
		Outcome:        runSummary.Outcome,
		Diagnosis:      runSummary.Diagnosis,
		EndS:           messages.ConvertToSeconds(endTime),
		Totals:         runSummary.Totals,
		Violations:     runSummary.Violations,
		ClusterBucketS: messages.ConvertToSeconds(axis.bucketWidth()),
		CapacityGiB:    a.capacityMB.computeMeans(axis, mbPerGiB),
		RunningGiB:     a.runningMB.computeMeans(axis, mbPerGiB),
		PendingApps:    a.pendingAppCount.computeMeans(axis, 1),
		RunningApps:    a.runningAppCount.computeMeans(axis, 1),
		FaultCount:     a.faults.totalCount,
		Faults:         copyPrefix(a.faults.faults, limits.MaxFaults),
		DroppedByTopic: map[string]int64{},
		Preemptions:    []SequenceDiagram{},
	}
	maps.Copy(view.DroppedByTopic, a.faults.droppedByTopic)
	a.addQueuesToView(view, runSummary, limits, endTime)
	a.addAppsToView(view, runSummary, limits, endTime)
	a.addNodesToView(view, limits, endTime)
	for _, trace := range a.preemptions.selectTraces() {
		view.Preemptions = append(view.Preemptions, trace.buildSequenceDiagram(&a.names))
	}
	return view
}

// copyPrefix returns a copy of up to maxLength leading items. It is never nil, so JSON encodes it as an array.
func copyPrefix[T any](items []T, maxLength int) []T {
	return append([]T{}, items[:min(len(items), maxLength)]...)
}
