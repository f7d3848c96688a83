package importer

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/demand"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	minimumMemoryKey = "yarn.scheduler.minimum-allocation-mb"
	maximumMemoryKey = "yarn.scheduler.maximum-allocation-mb"
	maximumVCoresKey = "yarn.scheduler.maximum-allocation-vcores"

	dominantCalculatorClass = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
)

// defaultMaximumAllocation is Hadoop's.
var defaultMaximumAllocation = record.Resource{MemoryMB: 8192, VCores: 4}

// releasePattern matches the start of a version such as 3.3.6-amzn-1.
var releasePattern = regexp.MustCompile(`^\d{1,3}\.\d{1,3}`)

// findRelease returns the value of hadoop.release.
func (c *clusterImporter) findRelease() string {
	release := releasePattern.FindString(cmp.Or(c.responses.Version, c.log.Version))
	if release == "" {
		c.addAssumption("No source has the Hadoop release, so the defaults of 3.4 apply; import /ws/v1/cluster/info.")
	}
	return release
}

// addSchedulerSettings adds the queues and the properties that the configuration files, if there are any, lack.
func (c *clusterImporter) addSchedulerSettings(document *scenario.Document, apps []*record.App) error {
	if c.configurationPaths == nil {
		c.addLoggedSettings(document)
		c.addQueues(document, apps)
		addAllocationLimits(document, apps)
		return nil
	}
	withoutNodes := *document
	withoutNodes.Nodes = []scenario.NodeGroup{}
	configured, err := scenario.BuildFromDocument(&withoutNodes)
	if err != nil {
		return err
	}
	// The /conf page and yarn-site.xml have no queues.
	const defaultPath = scheduler.RootQueuePath + "." + defaultQueueName
	hasQueues := slices.ContainsFunc(configured.LeafQueuePaths(), func(path string) bool { return path != defaultPath })
	needsQueues := slices.ContainsFunc(apps, func(app *record.App) bool {
		return app.Queue != defaultPath && app.Queue != defaultQueueName
	})
	_, createsQueues := configured.Settings.Scheduler.(*fair.Config)
	if !hasQueues && (c.hasQueueTree() || needsQueues && !createsQueues) {
		c.addQueues(document, apps)
	}
	return nil
}

// hasQueueTree reports whether the scheduler response has any queue but root.default.
func (c *clusterImporter) hasQueueTree() bool {
	info := c.responses.SchedulerInfo
	children := append(listChildQueues(info), listChildQueues(info.FindField("rootQueue"))...)
	return len(children) > 1 ||
		len(children) == 1 && scheduler.ShortName(children[0].StringField("queueName")) != defaultQueueName
}

// addLoggedSettings adds the settings that the Capacity Scheduler logged when it started.
func (c *clusterImporter) addLoggedSettings(document *scenario.Document) {
	settings := c.log.Scheduler
	if settings == nil {
		return
	}
	addHadoopProperty(document, minimumMemoryKey, formatInteger(settings.MinimumAllocation.MemoryMB))
	addHadoopProperty(document, maximumMemoryKey, formatInteger(settings.MaximumAllocation.MemoryMB))
	addHadoopProperty(document, maximumVCoresKey, formatInteger(settings.MaximumAllocation.VCores))
	addHadoopProperty(document, "yarn.scheduler.capacity.schedule-asynchronously.enable",
		strconv.FormatBool(settings.IsAsynchronous))
	if settings.Calculator == dominantCalculatorClass {
		addHadoopProperty(document, "yarn.scheduler.capacity.resource-calculator", dominantCalculatorClass)
	}
}

// addAllocationLimits adds the minimum and maximum allocation that the containers of apps imply, where no source has
// them and Hadoop's defaults would have changed or rejected a container.
func addAllocationLimits(document *scenario.Document, apps []*record.App) {
	incrementMB := int64(demand.DefaultContainerMemoryMB)
	largest := defaultMaximumAllocation
	for _, app := range apps {
		for size := range app.ListContainerSizes() {
			largest.MemoryMB = max(largest.MemoryMB, size.MemoryMB)
			largest.VCores = max(largest.VCores, size.VCores)
		}
		for container := range app.Log.ListContainers() {
			for int64(container.MemoryMB)%incrementMB != 0 {
				incrementMB /= 2
			}
		}
	}
	if incrementMB != demand.DefaultContainerMemoryMB {
		addHadoopProperty(document, minimumMemoryKey, formatInteger(incrementMB))
	}
	if largest != defaultMaximumAllocation {
		const stepMB = demand.DefaultContainerMemoryMB
		addHadoopProperty(document, maximumMemoryKey, formatNumber(min(
			float64((largest.MemoryMB+stepMB-1)/stepMB*stepMB), math.MaxInt32)))
		addHadoopProperty(document, maximumVCoresKey, formatInteger(largest.VCores))
	}
}

func formatInteger(number int64) string { return strconv.FormatInt(number, 10) }
