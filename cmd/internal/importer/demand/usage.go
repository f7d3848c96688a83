package demand

import (
	"cmp"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// allocationHeartbeats is the number of heartbeats within which a request is satisfied if nothing constrains it:
	// one each for the ApplicationMaster and a node, and a margin.
	allocationHeartbeats = 4
	// maxProbeCount bounds the times at which the usage is inspected for one interval.
	maxProbeCount = 50
	// burstMargin is the fraction of a cluster that must be available on average for it not to be full at times.
	burstMargin = 0.15
)

// usageSeries is allocated memory over time, as steps in ascending order of time.
type usageSeries []usageStep

type usageStep struct {
	time     messages.Time
	memoryMB int64 // The change until accumulateChanges is called, and then the usage from time on.
}

func (s *usageSeries) addAllocation(interval record.Interval, memoryMB int64) {
	*s = append(*s, usageStep{time: interval.Start, memoryMB: memoryMB},
		usageStep{time: max(interval.Start, interval.End), memoryMB: -memoryMB})
}

func (s usageSeries) accumulateChanges() {
	slices.SortFunc(s, func(a, b usageStep) int { return cmp.Compare(a.time, b.time) })
	for i := 1; i < len(s); i++ {
		s[i].memoryMB += s[i-1].memoryMB
	}
}

// findUsageMB returns the usage just before time.
func (s usageSeries) findUsageMB(time messages.Time) int64 {
	index, _ := slices.BinarySearchFunc(s, time, func(step usageStep, time messages.Time) int {
		return cmp.Compare(step.time, time)
	})
	if index == 0 {
		return 0
	}
	return s[index-1].memoryMB
}

// clusterUsage is the observed usage of a cluster, its queues and their users.
type clusterUsage struct {
	total   usageSeries
	byQueue map[string]*usageSeries
	byUser  map[queueUser]*usageSeries
}

type queueUser struct{ queue, user string }

// measureUsage sums the containers of apps. An application of which only totals are known has its mean usage
// throughout.
func measureUsage(apps []*record.App) *clusterUsage {
	usage := &clusterUsage{byQueue: map[string]*usageSeries{}, byUser: map[queueUser]*usageSeries{}}
	for _, app := range apps {
		user := queueUser{queue: app.Queue, user: app.User}
		usage.byQueue[app.Queue] = cmp.Or(usage.byQueue[app.Queue], &usageSeries{})
		usage.byUser[user] = cmp.Or(usage.byUser[user], &usageSeries{})
		for _, series := range []*usageSeries{&usage.total, usage.byQueue[app.Queue], usage.byUser[user]} {
			series.addApp(app)
		}
	}
	usage.total.accumulateChanges()
	for _, series := range usage.byQueue {
		series.accumulateChanges()
	}
	for _, series := range usage.byUser {
		series.accumulateChanges()
	}
	return usage
}

func (s *usageSeries) addApp(app *record.App) {
	if !app.Log.HasContainerSizes() {
		meanMB := app.MeasureMemorySeconds() / messages.ConvertToSeconds(max(app.RunInterval().Duration(), 1))
		s.addAllocation(app.RunInterval(), int64(min(meanMB, maxMeanMemoryMB)))
		return
	}
	for container := range app.Log.ListContainers() {
		lifetime := record.Interval{Start: container.AllocateTime, End: container.EndTime}
		s.addAllocation(lifetime, int64(container.MemoryMB))
	}
}

// maxMeanMemoryMB is above the size of any cluster, and keeps sums from overflowing.
const maxMeanMemoryMB = 1 << 40

// ComputePeakMemoryMB returns the maximum concurrent memory usage of apps.
func ComputePeakMemoryMB(apps []*record.App) (peakMB int64) {
	var series usageSeries
	for _, app := range apps {
		series.addApp(app)
	}
	series.accumulateChanges()
	for i, step := range series {
		if i+1 == len(series) || series[i+1].time > step.time {
			peakMB = max(peakMB, step.memoryMB)
		}
	}
	return peakMB
}

// findLargeContainerMB returns the 95th percentile of the sizes of the containers of apps.
func findLargeContainerMB(apps []*record.App) int64 {
	countsBySize := map[int32]int{}
	totalCount := 0
	for _, app := range apps {
		for container := range app.Log.ListContainers() {
			countsBySize[container.MemoryMB]++
			totalCount++
		}
	}
	smallerCount := 0
	for _, memoryMB := range slices.Sorted(maps.Keys(countsBySize)) {
		smallerCount += countsBySize[memoryMB]
		if 100*smallerCount >= 95*totalCount {
			return int64(memoryMB)
		}
	}
	return 0
}

// hasAvailableMemory reports whether some node had memoryMB available at time, however fragmented the cluster was. A
// node with less than a large container does not count, because it may have been reserved for one.
func (b *Builder) hasAvailableMemory(memoryMB int64, time messages.Time) bool {
	memoryMB = max(memoryMB, b.largeContainerMB)
	availableMB := b.cluster.TotalMemoryMB - b.usage.total.findUsageMB(time)
	return availableMB >= memoryMB && availableMB > b.cluster.NodeCount*(memoryMB-b.cluster.IncrementMB)
}

// findRequestTime returns a time before which container cannot have been requested, if there is one after earliestTime.
//
// YARN does not log requests. But a request would have been satisfied at a time when the cluster had the resources for
// it, and neither the queue nor the user had more than when it was satisfied. It must therefore be more recent than
// that time.
func (b *appBuilder) findRequestTime(
	container *record.Container, earliestTime messages.Time,
) (requestTime messages.Time, ok bool) {
	interval := b.cluster.HeartbeatInterval
	window := allocationHeartbeats * interval
	latestTime := container.AllocateTime - interval
	if latestTime-window < earliestTime {
		return 0, false
	}
	queue := *b.usage.byQueue[b.app.Queue]
	user := *b.usage.byUser[queueUser{queue: b.app.Queue, user: b.app.User}]
	queueMB := queue.findUsageMB(container.AllocateTime)
	userMB := user.findUsageMB(container.AllocateTime)
	wasAllocatable := func(windowEnd messages.Time) bool {
		for time := windowEnd; time >= windowEnd-window; time -= interval {
			isWithinLimits := queue.findUsageMB(time) <= queueMB && user.findUsageMB(time) <= userMB
			if !isWithinLimits || !b.hasAvailableMemory(int64(container.MemoryMB), time) {
				return false
			}
		}
		return true
	}
	step := max(window, (latestTime-earliestTime)/maxProbeCount)
	for time := latestTime; time-window >= earliestTime; time -= step {
		if wasAllocatable(time) {
			return time, true
		}
	}
	return 0, false
}

// measureConstrainedFraction returns the fraction of run during which the application may have been refused another
// container of memoryMB, by the cluster's size or by a limit of its queue.
func (b *appBuilder) measureConstrainedFraction(run record.Interval, memoryMB int64) float64 {
	queue := *b.usage.byQueue[b.app.Queue]
	user := *b.usage.byUser[queueUser{queue: b.app.Queue, user: b.app.User}]
	exceedsLimit := func(series usageSeries, limitMB int64, time messages.Time) bool {
		return limitMB > 0 && series.findUsageMB(time)+memoryMB > limitMB
	}
	// The usage may be a mean that hides bursts, so the cluster counts as full unless every node had that much
	// available.
	marginMB := max(b.cluster.NodeCount*memoryMB, int64(burstMargin*float64(b.cluster.TotalMemoryMB)))
	clusterLimitMB := max(b.cluster.TotalMemoryMB-marginMB+memoryMB, 1)
	constrainedCount := 0
	for i := range int64(maxProbeCount) {
		time := run.Start + run.Duration()*(2*i+1)/(2*maxProbeCount)
		if exceedsLimit(b.usage.total, clusterLimitMB, time) || exceedsLimit(queue, b.limits.MaxMB, time) ||
			exceedsLimit(user, b.limits.UserLimitMB, time) {
			constrainedCount++
		}
	}
	return float64(constrainedCount) / maxProbeCount
}
