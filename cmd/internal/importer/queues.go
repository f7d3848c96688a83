package importer

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/demand"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	defaultQueueName = "default"
	// unlimitedUserLimitFactor is the value of user-limit-factor that disables the limit.
	unlimitedUserLimitFactor = "-1"
	totalCapacityPercent     = 100.0
	// roundingScale rounds the numbers in the scenario to four decimal places.
	roundingScale = 1e4
)

// queueNode is a node of the queue tree under construction.
type queueNode struct {
	name, path   string
	children     []*queueNode
	weight       float64 // The queue's share relative to its siblings, in an arbitrary unit.
	isWeightMode bool    // Its capacity is written as a weight instead of a percentage.
	settings     scenario.PropertyMap
	// creationSettings make the queue a parent whose leaves are created on demand. They apply if it has no children.
	creationSettings scenario.PropertyMap
}

func (q *queueNode) findOrAddChild(name string) (child *queueNode, isNew bool) {
	for _, existing := range q.children {
		if existing.name == name {
			return existing, false
		}
	}
	child = &queueNode{name: name, path: q.path + "." + name}
	q.children = append(q.children, child)
	return child, true
}

// visitSubtree calls visit for q and its descendants, in pre-order.
func (q *queueNode) visitSubtree(visit func(*queueNode)) {
	visit(q)
	for _, child := range q.children {
		child.visitSubtree(visit)
	}
}

func (q *queueNode) addSetting(key, value string) {
	q.settings = append(q.settings, newProperty(key, value))
}

// addHadoopProperty sets key, unless a more authoritative source has already set it.
func addHadoopProperty(document *scenario.Document, key, value string) {
	if _, isSet := document.Hadoop.Set.Get(key); !isSet {
		document.Hadoop.Set = append(document.Hadoop.Set, newProperty(key, value))
	}
}

func newProperty(key, value string) scenario.Entry[scenario.PropertyValue] {
	return scenario.Entry[scenario.PropertyValue]{Key: key, Value: scenario.PropertyValue(value)}
}

func roundNumber(number float64) float64 { return math.Round(number*roundingScale) / roundingScale }

func formatNumber(number float64) string {
	return strconv.FormatFloat(roundNumber(number), 'f', -1, 64)
}

// addQueues adds the queues of the scheduler response, and any others that apps ran in, to document. It replaces
// the queue name of each element of apps with its full path.
func (c *clusterImporter) addQueues(document *scenario.Document, apps []*record.App) {
	root := &queueNode{name: scheduler.RootQueuePath, path: scheduler.RootQueuePath}
	isFair := c.responses.SchedulerInfo.HasField("rootQueue")
	switch {
	case isFair:
		c.importFairScheduler(document, root)
	case c.responses.SchedulerInfo.HasField("queues"):
		c.importCapacityScheduler(document, root)
	default:
		c.addAssumption("No source lists the queues, so the apps' queues get capacities in proportion to their " +
			"usage, without limits; import the scheduler response or the configuration directory for the actual " +
			"queues.")
		addHadoopProperty(document, "yarn.scheduler.capacity.maximum-am-resource-percent", "0.5")
	}
	c.describeUnimportedFields(isFair)
	c.addMissingQueues(root, apps, isFair)
	if len(root.children) == 0 {
		root.findOrAddChild(defaultQueueName)
	}
	root.visitSubtree(func(queue *queueNode) {
		if !isFair {
			queue.assignChildCapacities()
			c.applyCreationSettings(queue)
		}
		if queue != root || len(queue.settings) > 0 {
			document.Queues = append(document.Queues, scenario.Entry[scenario.PropertyMap]{
				Key:   c.anonymizer.anonymizeQueuePath(queue.path),
				Value: queue.settings,
			})
		}
	})
}

// addMissingQueues adds the queues that apps ran in but that the tree lacks, because they were deleted or because there
// is no scheduler response. It replaces the queue name of each element of apps with the path of a leaf.
func (c *clusterImporter) addMissingQueues(root *queueNode, apps []*record.App, isFair bool) {
	hasSchedulerQueues := len(root.children) > 0
	queuesByName := map[string]*queueNode{}
	root.visitSubtree(func(queue *queueNode) {
		queuesByName[queue.name] = queue
		queuesByName[queue.path] = queue
	})
	for _, app := range apps {
		queue := queuesByName[app.Queue]
		if queue == nil {
			queue = root.findOrAddDescendant(strings.TrimPrefix(app.Queue, "root."), isFair)
			queuesByName[app.Queue] = queue
			if hasSchedulerQueues {
				c.addAssumption("Queues that apps ran in but that no longer exist are added, " +
					"with a capacity of 0 if their siblings use percentages.")
			}
		}
		app.Queue = queue.path
	}
	root.visitSubtree(func(queue *queueNode) { queuesByName[queue.path] = queue })
	for _, app := range apps {
		if queue := queuesByName[app.Queue]; len(queue.children)+len(queue.creationSettings) > 0 {
			// The queue was a leaf when the application ran, but is a parent now.
			app.Queue = queue.findOrAddDescendant(defaultQueueName, isFair).path
		}
		if !hasSchedulerQueues {
			usage := max(app.MeasureMemorySeconds(), float64(app.RunInterval().Duration()))
			root.addWeightAlongPath(strings.TrimPrefix(app.Queue, "root."), usage)
		}
	}
}

// addWeightAlongPath adds weight to each queue on relativePath below q.
func (q *queueNode) addWeightAlongPath(relativePath string, weight float64) {
	if relativePath == "" {
		return
	}
	name, remainingPath, _ := strings.Cut(relativePath, ".")
	child, _ := q.findOrAddChild(name)
	child.weight += weight
	child.addWeightAlongPath(remainingPath, weight)
}

// findOrAddDescendant returns the queue at relativePath below q, and creates the queues on that path that are missing.
// A new Capacity Scheduler leaf gets no user limit.
func (q *queueNode) findOrAddDescendant(relativePath string, isFair bool) *queueNode {
	queue := q
	isNew := false
	for name := range strings.SplitSeq(relativePath, ".") {
		siblings := queue.children
		queue, isNew = queue.findOrAddChild(name)
		if isNew && len(siblings) > 0 && siblings[0].isWeightMode {
			queue.weight = 1
			queue.isWeightMode = true
		}
	}
	if isNew && !isFair {
		queue.addSetting("user-limit-factor", unlimitedUserLimitFactor)
	}
	return queue
}

// assignChildCapacities prepends a capacity setting to each child of q: a weight if all children are in weight mode,
// otherwise percentages that sum to 100. If no child has a share, all get the same weight.
func (q *queueNode) assignChildCapacities() {
	isWeightMode := true
	remainingWeight := 0.0
	for _, child := range q.children {
		isWeightMode = isWeightMode && child.isWeightMode
		remainingWeight += child.weight
	}
	remainingPercent := totalCapacityPercent
	for _, child := range q.children {
		var capacity string
		switch {
		case isWeightMode:
			capacity = formatNumber(child.weight) + "w"
		case remainingWeight <= 0 && remainingPercent == totalCapacityPercent:
			capacity = "1w"
		case remainingWeight <= 0:
			capacity = "0"
		default:
			percent := min(roundNumber(remainingPercent*child.weight/remainingWeight), remainingPercent)
			remainingPercent -= percent
			remainingWeight -= child.weight
			capacity = formatNumber(percent)
		}
		child.settings = slices.Insert(child.settings, 0, newProperty("capacity", capacity))
	}
}

// addMaximumAllocation sets the cluster's maximum allocation to the resource object maxAllocation, unless that is
// missing or unlimited. The memory is at least that of a default ApplicationMaster.
func addMaximumAllocation(document *scenario.Document, maxAllocation restapi.Value) {
	memoryMB := maxAllocation.FloatField("memory")
	if memoryMB == 0 || memoryMB >= math.MaxInt32 {
		return
	}
	memoryMB = max(memoryMB, demand.DefaultContainerMemoryMB)
	vcores := min(max(maxAllocation.FloatField("vCores"), 1), math.MaxInt32)
	addHadoopProperty(document, maximumMemoryKey, formatNumber(memoryMB))
	addHadoopProperty(document, maximumVCoresKey, formatNumber(vcores))
}
