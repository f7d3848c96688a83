package rest

import (
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// The values of Hadoop's YarnApplicationState, NodeState and QueueState that occur in yarnlab.
const (
	stateNew       = "NEW"
	stateNewSaving = "NEW_SAVING"
	stateAccepted  = "ACCEPTED"
	stateRunning   = "RUNNING"
	stateFinished  = "FINISHED"
	stateFailed    = "FAILED"
	stateKilled    = "KILLED"
	stateLost      = "LOST"
	stateStopped   = "STOPPED"
)

// clusterHistory aggregates the journal into what Hadoop's ResourceManager tracks outside its scheduler.
type clusterHistory struct {
	plan *plan.Plan // At the start of the run.
	// control supplies the applications and nodes, including the added ones.
	control *live.Control
	ids     applicationIDTable
	// clusterTimestamp is the start of the run in Unix milliseconds. As in Hadoop, it is also the cluster's id.
	clusterTimestamp int64
	now              messages.Time
	hasRunEnded      bool
	rmStartTime      messages.Time
	apps             journal.IDList[messages.AppID, *appRecord]
	nodes            []scheduler.NodeSpec // A cache of control.ListNodes.
	isNodeLost       journal.IDList[messages.NodeID, bool]
	containers       journal.ContainerTracker
}

// appRecord corresponds to Hadoop's RMApp.
type appRecord struct {
	applicationID string
	displayName   string
	queue         string
	state         string
	diagnostics   string
	submitTime    messages.Time
	launchTime    messages.Time // messages.Never until the first ApplicationMaster container is allocated.
	finishTime    messages.Time // messages.Never until the application ends.
	amNodeID      messages.NodeID
	priority      int32

	attempts   []attemptRecord
	containers map[*journal.Container]containerRecord // The allocated ones.

	totalAllocatedCount int64
	completedTaskCount  int64

	allocated messages.Resources
	// resourceMillis is the integral of allocated over time, up to usageUpdateTime.
	resourceMillis  messages.Resources
	usageUpdateTime messages.Time

	preempted messages.Resources
	// preemptedResourceMillis sums the resource of each preempted container multiplied by its lifetime.
	preemptedResourceMillis messages.Resources
	preemptedNonAMCount     int64
	preemptedAMCount        int64
}

func newClusterHistory(runPlan *plan.Plan, control *live.Control, clusterTimestamp int64) clusterHistory {
	ids := applicationIDTable{clusterTimestamp: clusterTimestamp, appIDs: map[string]messages.AppID{}}
	return clusterHistory{plan: runPlan, control: control, ids: ids, clusterTimestamp: clusterTimestamp}
}

func (h *clusterHistory) addEvent(event *messages.Event) {
	h.now = max(h.now, event.Time)
	switch event.Kind {
	case messages.EventSubmit:
		app := h.ensureApp(event.App, event.Time)
		app.state = stateNewSaving
		app.submitTime = event.Time
	case messages.EventNodeJoin, messages.EventNodeLost:
		*h.isNodeLost.EnsureEntry(event.Node) = event.Kind == messages.EventNodeLost
	case messages.EventEnd:
		h.hasRunEnded = true
	case messages.EventRMUp:
		h.rmStartTime = event.Time
		clear(h.isNodeLost) // The new ResourceManager knows only the nodes that register with it.
	default:
		if app := h.findApp(event.App); app != nil {
			app.handleEvent(event)
			app.updateLatestAttempt(event)
		}
	}
	for _, change := range h.containers.AddEvent(event) {
		if app := h.findApp(change.AppID); app != nil {
			app.applyContainerChange(h.now, change)
			app.trackAttempts(event, change)
		}
	}
}

// findApp returns the record of appID, or nil if it has not been submitted.
func (h *clusterHistory) findApp(appID messages.AppID) *appRecord { return *h.apps.EnsureEntry(appID) }

// ensureApp returns the record of appID, which it creates in the state NEW if necessary.
func (h *clusterHistory) ensureApp(appID messages.AppID, now messages.Time) *appRecord {
	if app := h.findApp(appID); app != nil {
		return app
	}
	spec := h.lookUpAppSpec(appID)
	app := &appRecord{
		queue:      spec.Queue,
		state:      stateNew,
		submitTime: now,
		launchTime: messages.Never,
		finishTime: messages.Never,
	}
	app.applicationID, app.displayName = h.ids.assignID(appID, spec.Name, int(appID) > len(h.plan.Apps))
	if spec.Priority != nil {
		app.priority = *spec.Priority
	}
	*h.apps.EnsureEntry(appID) = app
	return app
}

// convertToUnixMillis returns the wall-clock timestamp for time, or 0 for messages.Never.
func (h *clusterHistory) convertToUnixMillis(time messages.Time) int64 {
	if time == messages.Never {
		return 0
	}
	return h.clusterTimestamp + time
}

func (a *appRecord) hasEnded() bool { return a.finishTime != messages.Never }

func (a *appRecord) handleEvent(event *messages.Event) {
	if event.Kind == messages.EventGrant {
		a.totalAllocatedCount++
	}
	if a.hasEnded() {
		return
	}
	switch event.Kind {
	case messages.EventAccept:
		a.queue = event.Queue
		a.priority = event.Priority
		if a.state == stateNewSaving {
			a.state = stateAccepted
		}
	case messages.EventStart:
		a.state = stateRunning
	case messages.EventAttemptEnd:
		if event.Cause != messages.Cause_DONE && event.Cause != messages.Cause_KILLED {
			a.state = stateAccepted
		}
	case messages.EventDone:
		a.completedTaskCount++
	case messages.EventReject:
		a.setFinalState(stateFailed, event)
	case messages.EventFinish:
		a.setFinalState(convertCauseToState(event.Cause), event)
	}
}

func (a *appRecord) setFinalState(state string, event *messages.Event) {
	a.state = state
	a.finishTime = event.Time
	a.diagnostics = event.Text
}

func convertCauseToState(cause messages.Cause) string {
	switch cause {
	case messages.Cause_DONE:
		return stateFinished
	case messages.Cause_KILLED:
		return stateKilled
	}
	return stateFailed
}

func (a *appRecord) applyContainerChange(now messages.Time, change journal.ContainerChange) {
	switch container := change.Container; change.Kind {
	case journal.ContainerAllocated:
		a.setAllocated(now, a.allocated.Add(container.Resource()))
		if container.IsAM {
			a.launchTime = min(a.launchTime, container.AllocatedAt)
			a.amNodeID = container.NodeID
		}
	case journal.ContainerKilled:
		a.recordPreemption(container, now)
	case journal.ContainerFreed:
		a.setAllocated(now, a.allocated.Sub(container.Resource()))
	}
}

func (a *appRecord) recordPreemption(container *journal.Container, now messages.Time) {
	resourceMillis := computeResourceMillis(container.Resource(), now-container.AllocatedAt)
	a.preempted = a.preempted.Add(container.Resource())
	a.preemptedResourceMillis = a.preemptedResourceMillis.Add(resourceMillis)
	if container.IsAM {
		a.preemptedAMCount++
	} else {
		a.preemptedNonAMCount++
	}
}

func (a *appRecord) setAllocated(now messages.Time, allocated messages.Resources) {
	a.resourceMillis = a.computeAggregateUsage(now)
	a.usageUpdateTime = now
	a.allocated = allocated
}

// computeAggregateUsage returns the integral of the allocated resources up to now, in resource-milliseconds.
func (a *appRecord) computeAggregateUsage(now messages.Time) messages.Resources {
	return a.resourceMillis.Add(computeResourceMillis(a.allocated, now-a.usageUpdateTime))
}

// computeResourceMillis multiplies the memory and vcores of resource by duration.
func computeResourceMillis(resource messages.Resources, duration messages.Duration) messages.Resources {
	return messages.Resources{MemoryMB: resource.MemoryMB * duration, VCores: resource.VCores * duration}
}

// lookUpNode returns the description of nodeID, which has occurred in the journal.
func (h *clusterHistory) lookUpNode(nodeID messages.NodeID) scheduler.NodeSpec {
	if int(nodeID) > len(h.nodes) {
		h.nodes = h.control.ListNodes()
	}
	return h.nodes[nodeID-1]
}
