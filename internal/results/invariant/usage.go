package invariant

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// ensureQueueCounter returns the allocated memory counter of the queue at path. Applications keep the pointer, which
// avoids a map lookup for each container.
func (c *Checker) ensureQueueCounter(path string) *int64 {
	if c.queueAllocatedMB == nil {
		c.queueAllocatedMB = map[string]*int64{}
	}
	if c.queueAllocatedMB[path] == nil {
		c.queueAllocatedMB[path] = new(int64)
	}
	return c.queueAllocatedMB[path]
}

func (a *appState) addQueueUsage(deltaMB int64) {
	if a.queueAllocatedMB != nil {
		*a.queueAllocatedMB += deltaMB
	}
}

// checkQueueSample checks the metrics that the scheduler reports for a queue, and stores them so that checkFinalUsage
// can verify that they return to zero along with the container totals.
func (c *Checker) checkQueueSample(event *messages.Event) {
	if event.UsedMB < 0 || event.PendingMB < 0 {
		c.reportViolation(event, invariantZeroUsage, "queue %s has negative usage: %d MB used, %d MB pending",
			event.Queue, event.UsedMB, event.PendingMB)
	}
	if c.lastQueueSamples == nil {
		c.lastQueueSamples = map[string]*messages.EventDetail{}
	}
	c.lastQueueSamples[event.Queue] = event.EventDetail
}

// checkAppUsageIsZero reports a violation if appID has a container or a reservation. precondition completes the
// message, and says why it must have none.
func (c *Checker) checkAppUsageIsZero(event *messages.Event, appID messages.AppID, precondition string) {
	app := c.apps.EnsureEntry(appID)
	if app.allocatedCount != 0 || app.reservationCount != 0 {
		c.reportViolation(event, invariantZeroUsage, "application %s has %d containers and %d reservations after %s",
			c.names.AppName(appID), app.allocatedCount, app.reservationCount, precondition)
	}
}

// checkFinalUsage checks that a completed run leaves no usage in any application, node or queue.
func (c *Checker) checkFinalUsage(event *messages.Event) {
	if event.Outcome != messages.OutcomeCompleted {
		return
	}
	for appID := range c.apps {
		c.checkAppUsageIsZero(event, messages.AppID(appID), "the run completed")
	}
	for nodeID, node := range c.nodes {
		if node.allocatedMB != 0 {
			c.reportViolation(event, invariantZeroUsage, "node %s has %d MB allocated after the run completed",
				c.names.NodeName(messages.NodeID(nodeID)), node.allocatedMB)
		}
	}
	for _, path := range slices.Sorted(maps.Keys(c.lastQueueSamples)) {
		if sample := c.lastQueueSamples[path]; sample.UsedMB != 0 || sample.PendingMB != 0 {
			c.reportViolation(event, invariantZeroUsage,
				"queue %s has %d MB used and %d MB pending after the run completed",
				path, sample.UsedMB, sample.PendingMB)
		}
	}
}
