package importer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/demand"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// defaultMaxCompletedApps is the default of yarn.resourcemanager.max-completed-applications.
const defaultMaxCompletedApps = 1000

// basisDescriptions has a format for the number of applications of each basis.
var basisDescriptions = [demand.BasisCount]string{
	demand.BasisJobHistory:  "Apps whose tasks come from a MapReduce job history: %d.",
	demand.BasisSparkEvents: "Apps whose tasks come from a Spark event log: %d.",
	demand.BasisContainers: "Apps whose tasks are their containers in the ResourceManager's log: %d. Each container " +
		"counts as requested as early as the log allows.",
	demand.BasisContainerTotals: "Spark and Tez apps without an event log: %d. The lifetimes of their containers are " +
		"divided into tasks; import Spark's event logs for the actual ones.",
	demand.BasisTotals: "Apps for which YARN records totals, not tasks: %d. Their sizes and tasks are estimated from " +
		"memorySeconds and vcoreSeconds; import the ResourceManager's log and the histories for the actual ones.",
}

// selectApps returns the applications that ran in the selected time range, sorted by submit time.
func (c *clusterImporter) selectApps() ([]*record.App, error) {
	for _, app := range c.apps {
		app.JoinSources()
		app.Queue = cmp.Or(app.Queue, defaultQueueName)
	}
	apps := slices.SortedFunc(maps.Values(c.apps), func(a, b *record.App) int {
		return cmp.Or(cmp.Compare(a.SubmitTime, b.SubmitTime), cmp.Compare(a.ID, b.ID))
	})
	apps = slices.DeleteFunc(apps, func(app *record.App) bool { return !hasRun(app) })
	if omittedCount := len(c.apps) - len(apps); omittedCount > 0 {
		c.addAssumption("Apps that never ran, or that the log only mentions, are omitted: %d.", omittedCount)
	}
	if len(apps) == 0 {
		c.addAssumption("No app was found, so the cluster is idle; add apps or traces.")
		return nil, nil
	}
	firstStart := formatTimestamp(apps[0].SubmitTime)
	lastStart := formatTimestamp(apps[len(apps)-1].SubmitTime)
	c.addFinding("The apps in the sources started from %s to %s, a span of %s.", firstStart, lastStart,
		scenario.Duration((apps[len(apps)-1].SubmitTime-apps[0].SubmitTime)/messages.Second*messages.Second))
	c.warnAboutRetention(apps)
	apps = slices.DeleteFunc(apps, func(app *record.App) bool { return !c.isInTimeRange(app) })
	if len(apps) == 0 {
		return nil, source.Errorf(source.Position{},
			"--from and --to exclude every app; the apps in the sources started from %s to %s", firstStart, lastStart)
	}
	return apps, nil
}

// hasRun reports whether app was allocated any resources.
func hasRun(app *record.App) bool {
	isUnused := app.Log == nil && app.Totals != nil && app.Totals.HasUsage && app.Totals.MemorySeconds == 0
	return app.SubmitTime > 0 && app.RunInterval().Duration() > 0 && !isUnused
}

func (c *clusterImporter) isInTimeRange(app *record.App) bool {
	return app.EndTime > c.From.UnixMilli() && (c.To.IsZero() || app.SubmitTime < c.To.UnixMilli())
}

// warnAboutRetention reports that the ResourceManager may have forgotten some of the requested applications.
func (c *clusterImporter) warnAboutRetention(apps []*record.App) {
	startsLate := !c.From.IsZero() && c.From.UnixMilli() < apps[0].SubmitTime
	if count := c.responses.FinishedAppCount; count >= defaultMaxCompletedApps || count > 0 && startsLate {
		c.addFinding("The REST API returned %d finished apps. By default a ResourceManager keeps only the last 1,000 "+
			"(yarn.resourcemanager.max-completed-applications); import its log for earlier ones.", count)
	}
}

func formatTimestamp(timestamp messages.Time) string {
	return time.UnixMilli(timestamp).Format(minuteLayout + " MST")
}

// addApps appends apps to document. Time 0 is the first submission, or From if an application was running then.
// emptyCluster supplies the limits under which they ran.
func (c *clusterImporter) addApps(
	ctx context.Context, document *scenario.Document, apps []*record.App, emptyCluster *scenario.Scenario,
) error {
	if len(apps) == 0 {
		return nil
	}
	origin := max(apps[0].SubmitTime, c.From.UnixMilli())
	builder := demand.NewBuilder(apps, c.describeCluster(emptyCluster), origin)
	var countsByBasis [demand.BasisCount]int
	document.Apps = make([]scenario.App, len(apps))
	for i, app := range apps {
		if err := ctx.Err(); err != nil {
			return err
		}
		entry, basis := builder.BuildApp(app)
		countsByBasis[basis]++
		entry.Origin = scenario.NewOrigin(app.Position)
		entry.Name = c.anonymizer.anonymizeName(appPrefix, app.ID)
		entry.Queue = c.anonymizer.anonymizeQueuePath(app.Queue)
		entry.User = c.anonymizer.anonymizeName(userPrefix, app.User)
		entry.Label = c.anonymizer.anonymizeName(labelPrefix, app.Label)
		if app.Priority > 0 {
			entry.Priority = new(app.Priority)
		}
		document.Apps[i] = entry
	}
	for basis, count := range countsByBasis {
		c.addCountedAssumption(basisDescriptions[basis], count)
	}
	c.addCountedAssumption("Container sizes above the maximum allocation are reduced to it: %d.",
		builder.ReducedSizeCount)
	c.addCountedAssumption("Container sizes that no source has are 1 GiB: %d.", builder.UnknownSizeCount)
	c.describeIncompleteApps(apps, origin)
	return nil
}

// addCountedAssumption adds the assumption format, which takes count, unless count is 0.
func (c *clusterImporter) addCountedAssumption(format string, count int) {
	if count > 0 {
		c.addAssumption(format, count)
	}
}

func (c *clusterImporter) describeIncompleteApps(apps []*record.App, origin messages.Time) {
	var earlierCount, runningCount, missingUsageCount int
	for _, app := range apps {
		if app.SubmitTime < origin {
			earlierCount++
		}
		if app.IsRunning {
			runningCount++
		}
		if app.Log == nil && app.Job == nil && app.Spark == nil && !app.Totals.HasUsage {
			missingUsageCount++
		}
	}
	c.addCountedAssumption("Apps that were running at --from are submitted at 0s with their remaining work: %d.",
		earlierCount)
	c.addCountedAssumption("Apps that are still running are imported with their usage so far, and without observed "+
		"times: %d.", runningCount)
	c.addCountedAssumption("Apps without memorySeconds get one task container for their run time, which "+
		"underestimates their usage: %d.", missingUsageCount)
}

// describeCluster returns the size and the limits of emptyCluster.
func (c *clusterImporter) describeCluster(emptyCluster *scenario.Scenario) demand.Cluster {
	settings := emptyCluster.Plan.Hadoop
	cluster := demand.Cluster{
		NodeCount: int64(len(emptyCluster.Plan.Nodes)),
		IncrementMB: max(
			settings.Common.IncrementAllocation.MemoryMB, settings.Common.MinimumAllocation.MemoryMB, 1),
		HeartbeatInterval: max(settings.AMHeartbeatInterval, 1),
	}
	for _, node := range emptyCluster.Plan.Nodes {
		cluster.TotalMemoryMB += node.Capability.MemoryMB
	}
	state := emptyCluster.Plan.BuildIdleCluster(settings)
	limitsByQueue := map[string]demand.QueueLimits{}
	for metrics := range state.QueueMetrics() {
		limits := demand.QueueLimits{MaxMB: metrics.Max.MemoryMB}
		if reporter, ok := state.Scheduler.(scheduler.StaticLimitReporter); ok {
			staticLimits, _ := reporter.ComputeStaticLimits(metrics.Path, state.DefaultPartition(), "")
			limits.UserLimitMB = staticLimits.UserLimit.MemoryMB
		}
		limitsByQueue[metrics.Path] = limits
		limitsByQueue[scheduler.ShortName(metrics.Path)] = limits
	}
	cluster.FindQueueLimits = func(app *record.App) demand.QueueLimits {
		queue := c.anonymizer.anonymizeQueuePath(app.Queue)
		limits := limitsByQueue[queue]
		maxContainer := emptyCluster.ComputeMaxContainerSize(queue)
		limits.MaxContainer = record.Resource{MemoryMB: max(maxContainer.MemoryMB, 1), VCores: maxContainer.VCores}
		return limits
	}
	return cluster
}
