package invariant

import "github.com/yarnlab/yarnlab/messages"

// containerFlags is the life cycle state of a container, as seen by the ResourceManager and by its NodeManager.
type containerFlags uint8

const (
	flagEverAllocated containerFlags = 1 << iota
	flagAllocated                    // The current ResourceManager counts it as allocated.
	flagFreed
	flagEverLaunched
	flagRunning
)

type nodeState struct {
	// From the NodeManager's events.
	capabilityMB int64
	runningMB    int64
	// From the ResourceManager's events.
	registeredMB int64
	allocatedMB  int64
}

func (c *Checker) handleNodeUp(event *messages.Event) {
	node := c.nodes.EnsureEntry(event.Node)
	node.capabilityMB = event.MemoryMB
	if !event.Recovered {
		node.runningMB = 0
	}
}

// checkAllocation checks a grant or recover event.
func (c *Checker) checkAllocation(event *messages.Event) {
	node := c.nodes.EnsureEntry(event.Node)
	app := c.apps.EnsureEntry(event.App)
	flags := app.containers.EnsureContainerEntry(event.Container)
	isNewAllocation := event.Kind == messages.EventGrant
	if *flags&flagAllocated != 0 || isNewAllocation && *flags&flagEverAllocated != 0 {
		c.reportViolation(event, invariantContainerOnce, "container %s is allocated twice",
			c.names.ContainerName(event.Container))
		return
	}
	*flags = *flags&^flagFreed | flagEverAllocated | flagAllocated
	app.allocatedCount++
	app.addQueueUsage(event.MemoryMB)
	if isNewAllocation && len(c.preemptionReservations) > 0 {
		c.checkReservationsHonored(event)
	}
	node.allocatedMB += event.MemoryMB
	if isNewAllocation && node.allocatedMB > node.registeredMB {
		c.reportViolation(event, invariantNodeCapacity,
			"container %s raises the allocated memory of %s to %d MB, above its capability of %d MB",
			c.names.ContainerName(event.Container), c.names.NodeName(event.Node), node.allocatedMB, node.registeredMB)
	}
}

func (c *Checker) checkFree(event *messages.Event) {
	app := c.apps.EnsureEntry(event.App)
	flags := app.containers.EnsureContainerEntry(event.Container)
	if *flags&flagAllocated == 0 {
		c.reportViolation(event, invariantContainerOnce, "container %s is freed but is not allocated",
			c.names.ContainerName(event.Container))
		return
	}
	*flags = *flags&^flagAllocated | flagFreed
	c.nodes.EnsureEntry(event.Node).allocatedMB -= event.MemoryMB
	if len(c.preemptionMarks) > 0 {
		delete(c.preemptionMarks, event.Container)
	}
	app.allocatedCount--
	app.addQueueUsage(-event.MemoryMB)
	app.dropTablesIfQuiescent()
}

func (c *Checker) checkLaunch(event *messages.Event) {
	node := c.nodes.EnsureEntry(event.Node)
	app := c.apps.EnsureEntry(event.App)
	node.runningMB += event.MemoryMB
	if node.runningMB > node.capabilityMB {
		c.reportViolation(event, invariantNodeCapacity,
			"container %s raises the running memory of %s to %d MB, above its capability of %d MB",
			c.names.ContainerName(event.Container), c.names.NodeName(event.Node), node.runningMB, node.capabilityMB)
	}
	flags := app.containers.EnsureContainerEntry(event.Container)
	if *flags&flagEverLaunched != 0 {
		c.reportViolation(event, invariantContainerOnce, "container %s is launched twice",
			c.names.ContainerName(event.Container))
	}
	if *flags&flagRunning == 0 {
		app.runningCount++
	}
	*flags |= flagEverLaunched | flagRunning
}

func (c *Checker) checkExit(event *messages.Event) {
	app := c.apps.EnsureEntry(event.App)
	flags := app.containers.EnsureContainerEntry(event.Container)
	if *flags&flagRunning == 0 {
		c.reportViolation(event, invariantContainerOnce, "container %s exits but is not running",
			c.names.ContainerName(event.Container))
		return
	}
	*flags &^= flagRunning
	c.nodes.EnsureEntry(event.Node).runningMB -= event.MemoryMB
	app.runningCount--
	app.dropTablesIfQuiescent()
}
