package check

import (
	"cmp"
	"strconv"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// defaultContainerMB is the memory of an assumed MapReduce container whose size is not configured.
const defaultContainerMB = 1024

// containerRequest is a container size that the workload requests, and its first requester.
type containerRequest struct {
	requested   messages.Resources
	normalized  messages.Resources // The size that the scheduler allocates.
	isAM        bool
	description string // A noun phrase such as "a task of etl".
	position    source.Position
}

// workloadKey identifies a leaf queue in the partition of label.
type workloadKey struct{ queuePath, label string }

// queueWorkload summarizes the applications of one leaf queue in one partition.
type queueWorkload struct {
	isAssumed   bool // The input has no applications.
	largestAM   containerRequest
	peaksByUser map[string]peakDemand
}

// peakDemand is the most that one application requests at the same time.
type peakDemand struct {
	appName   string // Empty if the workload is assumed.
	resources messages.Resources
}

func (c *checker) ensureWorkload(queuePath, label string) *queueWorkload {
	key := workloadKey{queuePath: queuePath, label: label}
	if c.workloads[key] == nil {
		c.workloads[key] = &queueWorkload{peaksByUser: map[string]peakDemand{}}
	}
	return c.workloads[key]
}

// addWorkload adds Plan.Apps[index], which the scheduler has admitted as app, to c.workloads.
func (c *checker) addWorkload(index int, app *scheduler.App) {
	spec := c.scenario.Plan.Apps[index]
	amLabel := app.AMPartition.Name
	if workload := c.ensureWorkload(app.QueuePath(), amLabel); !app.AMResource.FitsIn(workload.largestAM.normalized) {
		workload.largestAM = c.newAMRequest(index)
	}
	for i := range spec.Stages {
		stage := &spec.Stages[i]
		containerCount := (stage.TaskCount() + max(spec.Slots, 1) - 1) / max(spec.Slots, 1)
		containerCount = min(containerCount, cmp.Or(spec.MaxContainers, containerCount))
		demand := c.newTaskRequest(index, stage).normalized.MultiplyBy(int64(containerCount))
		label := cmp.Or(stage.Label, spec.Label, app.Queue.DefaultLabel)
		if label == amLabel {
			demand = demand.Add(app.AMResource)
		}
		peaks := c.ensureWorkload(app.QueuePath(), label).peaksByUser
		if demand.MemoryMB > peaks[spec.User].resources.MemoryMB {
			peaks[spec.User] = peakDemand{appName: spec.Name, resources: demand}
		}
	}
}

func (c *checker) newAMRequest(appIndex int) containerRequest {
	spec := c.scenario.Plan.Apps[appIndex]
	return c.newRequest(spec.AMResource, true, "the ApplicationMaster of "+spec.Name, c.scenario.AppPosition(appIndex))
}

func (c *checker) newTaskRequest(appIndex int, stage *am.Stage) containerRequest {
	spec := c.scenario.Plan.Apps[appIndex]
	size := spec.ComputeContainerSize(stage)
	return c.newRequest(size, false, "a task of "+spec.Name, c.scenario.AppPosition(appIndex))
}

// normalizeSize returns the size that the scheduler allocates for a request of size.
func (c *checker) normalizeSize(size messages.Resources) messages.Resources {
	config := &c.settings.Common
	return config.Calculator.NormalizeResource(
		size, config.MinimumAllocation, config.MaximumAllocation, config.IncrementAllocation)
}

func (c *checker) newRequest(
	requested messages.Resources, isAM bool, description string, position source.Position,
) containerRequest {
	return containerRequest{
		requested:   requested,
		normalized:  c.normalizeSize(requested),
		isAM:        isAM,
		description: description,
		position:    position,
	}
}

// collectRequests sets c.requests, c.typicalAM and c.typicalTask.
func (c *checker) collectRequests() {
	apps := c.scenario.Plan.Apps
	if len(apps) == 0 {
		c.assumeMapReduceWorkload()
		return
	}
	c.typicalAM = c.settings.Common.MinimumAllocation
	c.typicalTask = c.settings.Common.MinimumAllocation
	seenSizes := map[containerRequest]bool{}
	addRequest := func(request containerRequest) {
		if size := (containerRequest{requested: request.requested, isAM: request.isAM}); !seenSizes[size] {
			seenSizes[size] = true
			c.requests = append(c.requests, request)
		}
	}
	for i, app := range apps {
		addRequest(c.newAMRequest(i))
		for stageIndex := range app.Stages {
			addRequest(c.newTaskRequest(i, &app.Stages[stageIndex]))
		}
	}
}

// assumeMapReduceWorkload gives each leaf queue a MapReduce job that has the configured container sizes and requests
// a whole partition.
func (c *checker) assumeMapReduceWorkload() {
	amRequest := c.readConfiguredRequest(true, "MapReduce's ApplicationMaster",
		"yarn.app.mapreduce.am.resource.mb", "yarn.app.mapreduce.am.resource.cpu-vcores")
	c.requests = []containerRequest{
		amRequest,
		c.readConfiguredRequest(false, "a map task", "mapreduce.map.memory.mb", "mapreduce.map.cpu.vcores"),
		c.readConfiguredRequest(false, "a reduce task", "mapreduce.reduce.memory.mb", "mapreduce.reduce.cpu.vcores"),
	}
	c.typicalAM = amRequest.requested
	c.typicalTask = c.requests[1].requested.Max(c.requests[2].requested)
	for _, queue := range c.queues {
		if !queue.isLeaf() {
			continue
		}
		workload := c.ensureWorkload(queue.path, queue.partition.Name)
		workload.isAssumed = true
		workload.largestAM = amRequest
		workload.peaksByUser[""] = peakDemand{resources: messages.Resources{MemoryMB: queue.Max.MemoryMB}}
	}
}

// readConfiguredRequest returns a request with the size that memoryKey and vcoresKey specify. The default is one vcore
// and the larger of defaultContainerMB and the minimum allocation.
func (c *checker) readConfiguredRequest(isAM bool, description, memoryKey, vcoresKey string) containerRequest {
	readAmount := func(key string, defaultValue int64) int64 {
		property, _ := c.settings.Properties.Peek(key)
		if amount, err := strconv.ParseInt(property.Value, 10, 32); err == nil && amount > 0 {
			return amount
		}
		return defaultValue
	}
	requested := messages.Resources{
		MemoryMB: readAmount(memoryKey, max(c.settings.Common.MinimumAllocation.MemoryMB, defaultContainerMB)),
		VCores:   readAmount(vcoresKey, 1),
	}
	return c.newRequest(requested, isAM, description, c.findPosition(memoryKey, vcoresKey))
}
