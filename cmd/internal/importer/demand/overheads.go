package demand

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// halfWidthPerDeviation is the half width of a uniform distribution whose standard deviation is 1.
var halfWidthPerDeviation = math.Sqrt(3)

// measureStartup returns the time from the launch of app's ApplicationMaster (AM) to its registration, if a source has
// both. Of several attempts, it is that of the one that registered first.
func measureStartup(app *record.App) (startup record.Interval, ok bool) {
	if log := app.Log; log != nil && log.RegisterTime > 0 {
		startup = record.Interval{Start: log.RegisterTime, End: log.RegisterTime} // An unmanaged AM has no startup.
		for i := range log.AMContainers {
			if launchTime := log.AMContainers[i].RunInterval().Start; launchTime <= log.RegisterTime {
				startup.Start = launchTime
			}
		}
		return startup, true
	}
	if app.Job != nil && app.Job.InitTime > 0 && app.LaunchTime > 0 {
		return record.Interval{Start: app.LaunchTime, End: app.Job.InitTime}, true
	}
	return record.Interval{}, false
}

// measureStartupSpread returns how much the startup of a process varies on this cluster: the half width of a uniform
// distribution, relative to its mean. It compares the AMs of applications of the same type, which run the same code.
func measureStartupSpread(apps []*record.App) float64 {
	startupsByType := map[string][]float64{}
	for _, app := range apps {
		if startup, ok := measureStartup(app); ok && startup.Duration() > 0 {
			startupsByType[app.Type] = append(startupsByType[app.Type], float64(startup.Duration()))
		}
	}
	var varianceSum, degreesOfFreedom float64
	for _, appType := range slices.Sorted(maps.Keys(startupsByType)) {
		if startups := startupsByType[appType]; len(startups) > 1 {
			mean, variance := stat.MeanVariance(startups, nil)
			varianceSum += float64(len(startups)-1) * variance / (mean * mean)
			degreesOfFreedom += float64(len(startups) - 1)
		}
	}
	return min(halfWidthPerDeviation*math.Sqrt(varianceSum/max(degreesOfFreedom, 1)), 1)
}

// measureRequestDelays returns, by application type, the median time from the registration of an AM to its first
// container, over the applications that did not have to wait. Many AMs send no request before their first heartbeat.
func measureRequestDelays(apps []*record.App, heartbeatInterval messages.Duration) map[string]messages.Duration {
	samplesByType := map[string][]messages.Duration{}
	for _, app := range apps {
		if log := app.Log; log != nil && log.RegisterTime > 0 && len(log.Containers) > 0 {
			if delay := log.Containers[0].AllocateTime - log.RegisterTime; delay < 2*heartbeatInterval {
				samplesByType[app.Type] = append(samplesByType[app.Type], max(delay, 0))
			}
		}
	}
	delaysByType := map[string]messages.Duration{}
	for appType, samples := range samplesByType {
		slices.Sort(samples)
		// A simulated request leaves with the first heartbeat after its delay, which must not be the second.
		delaysByType[appType] = min(samples[len(samples)/2], heartbeatInterval*9/10)
	}
	return delaysByType
}

// delayFirstRequest gives the stages that start with the application the usual delay of its type.
func (b *appBuilder) delayFirstRequest() {
	stages := b.entry.Stages
	if b.findStartTime() < b.origin {
		return
	}
	for i := range stages {
		if i > 0 && (stages[i].Name == "" || stages[i].Name != stages[0].Name) {
			break
		}
		stages[i].Delay = max(stages[i].Delay, scenario.Duration(b.requestDelaysByType[b.app.Type]))
	}
}

// buildStartupRange returns the range around mean from which each seed samples a startup.
func (b *Builder) buildStartupRange(mean messages.Duration) *scenario.DelayRange {
	halfWidth := messages.Duration(b.startupSpread * float64(mean))
	return &scenario.DelayRange{Min: scenario.Duration(mean - halfWidth), Max: scenario.Duration(mean + halfWidth)}
}

func newFixedDelay(delay messages.Duration) *scenario.DelayRange {
	return &scenario.DelayRange{Min: scenario.Duration(delay), Max: scenario.Duration(delay)}
}

func convertRange(durations am.DurationRange) *scenario.DelayRange {
	return &scenario.DelayRange{Min: scenario.Duration(durations.Min), Max: scenario.Duration(durations.Max)}
}

func computeMean(durations am.DurationRange) messages.Duration {
	return (durations.Min + durations.Max) / 2
}

// findFrameworkDefaults returns the defaults of the application's framework, for the overheads that no source has.
func (b *appBuilder) findFrameworkDefaults() am.Spec {
	for _, kind := range []string{kindMapReduce, kindSpark, kindTez} {
		if strings.Contains(b.app.Type, kind) {
			return am.DefaultSpec(kind)
		}
	}
	return am.Spec{}
}

// estimateStartup returns the startup of the AM. Without a measurement it is the framework's, in at most half the run.
func (b *appBuilder) estimateStartup() (startup record.Interval, isMeasured bool) {
	if startup, ok := measureStartup(b.app); ok {
		return startup, true
	}
	run := b.app.RunInterval()
	duration := min(computeMean(b.findFrameworkDefaults().AMStartup), run.Duration()/2)
	return record.Interval{Start: run.Start, End: run.Start + duration}, false
}

// findStartTime returns when the AM registered.
func (b *appBuilder) findStartTime() messages.Time {
	startup, _ := b.estimateStartup()
	return max(min(startup.End, b.app.EndTime), b.app.SubmitTime)
}

// estimateShutdown returns the time from the AM's unregistration to its exit.
func (b *appBuilder) estimateShutdown() messages.Duration {
	log := b.app.Log
	if log == nil || len(log.AMContainers) == 0 {
		return computeMean(b.findFrameworkDefaults().AMShutdown)
	}
	return record.Interval{Start: log.EndTime, End: log.AMContainers[len(log.AMContainers)-1].EndTime}.Duration()
}

// setAM sets the size and the overheads of the AM. requestedSize applies if the log lacks the allocated one.
// lastEndTime is when the last task ended, or 0 if there was none.
func (b *appBuilder) setAM(requestedSize record.Resource, lastEndTime messages.Time) {
	size := requestedSize
	if log := b.app.Log; log != nil && len(log.AMContainers) > 0 {
		size = cmp.Or(log.AMContainers[0].Size(), size)
	}
	container := &b.entry.AM
	container.ResourceSpec = b.buildSize(size)
	startup, isMeasured := b.estimateStartup()
	duration := b.measureRemainder(startup.Start, startup.End)
	container.Startup = b.buildStartupRange(duration)
	if defaults := b.findFrameworkDefaults().AMStartup; !isMeasured && duration == computeMean(defaults) {
		container.Startup = convertRange(defaults)
	}
	container.Cleanup = scenario.Duration(b.measureRemainder(max(lastEndTime, startup.End), b.app.EndTime))
	container.Shutdown = newFixedDelay(b.estimateShutdown())
}
