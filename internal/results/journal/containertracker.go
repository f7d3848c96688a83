package journal

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// ContainerTracker derives from the events of a run which containers are allocated to each application. The zero value
// is ready to use. Package invariant does not use it, so that it remains an independent check.
//
// A container is allocated from its grant event until the ResourceManager frees it. When the ResourceManager loses its
// state, a running container stays allocated as an unrecovered container until it exits or is recovered, and every
// other container is freed.
type ContainerTracker struct {
	apps IDList[messages.AppID, appContainers]
	// unrecoveredByNode lists, for each node, the applications that had a running container on it when the
	// ResourceManager last lost its state.
	unrecoveredByNode map[messages.NodeID][]messages.AppID
	changes           []ContainerChange
}

// Container is the state of one container in a [ContainerTracker]. It is small because an application can have
// millions.
type Container struct {
	MemoryMB    int64
	AllocatedAt messages.Time
	VCores      int32
	NodeID      messages.NodeID
	IsAM        bool
	// WasMarked is set once the container has been marked for preemption, even if the mark is removed later.
	WasMarked bool

	isAllocated   bool
	isUnrecovered bool
	isRunning     bool
}

// Resource returns the memory and the vcores of the container. The journal has no other resource types.
func (c *Container) Resource() messages.Resources {
	return messages.Resources{MemoryMB: c.MemoryMB, VCores: int64(c.VCores)}
}

// ContainerChange is one effect of an event on a [ContainerTracker].
type ContainerChange struct {
	Container *Container // Nil for AppDrained.
	AppID     messages.AppID
	Cause     messages.Cause // Set for ContainerFreed.
	Kind      ChangeKind
}

// ChangeKind is the type of a [ContainerChange].
type ChangeKind uint8

// The values of ChangeKind.
const (
	ContainerAllocated ChangeKind = iota // It is not reported again when an unrecovered container is recovered.
	ContainerMarked                      // The container is marked for preemption for the first time.
	ContainerKilled                      // Preemption kills the container. ContainerFreed follows.
	ContainerFreed
	// AppDrained means that the application has finished and has no allocated or running container. It can repeat.
	AppDrained
)

// AppUsage is the part of an application's allocation that the ResourceManager knows of. It excludes unrecovered
// containers.
type AppUsage struct {
	ContainerCount int
	MemoryMB       int64
	AMContainerID  messages.ContainerID // Zero if the application has no ApplicationMaster container.
	AMMemoryMB     int64
}

type appContainers struct {
	containers     containerTable
	usage          AppUsage
	allocatedCount int // Includes unrecovered containers.
	runningCount   int
	hasFinished    bool
}

// AppUsage returns the current usage of appID.
func (t *ContainerTracker) AppUsage(appID messages.AppID) AppUsage {
	return t.apps.EnsureEntry(appID).usage
}

// AddEvent applies the next event, and returns its effects. The result is valid until the next call.
func (t *ContainerTracker) AddEvent(event *messages.Event) []ContainerChange {
	t.changes = t.changes[:0]
	switch event.Kind {
	case messages.EventGrant, messages.EventRecover, messages.EventLaunch, messages.EventExit, messages.EventFree,
		messages.EventWarn, messages.EventKill:
		t.handleContainerEvent(event)
	case messages.EventFinish:
		t.apps.EnsureEntry(event.App).hasFinished = true
		t.dropTableIfDrained(event.App)
	case messages.EventRMUp, messages.EventRMDown: // A ResourceManager whose process is killed records no EventRMDown.
		t.handleRMStateLoss()
	case messages.EventNodeUp:
		if !event.Recovered {
			t.exitUnrecoveredContainers(event.Node)
		}
	}
	return t.changes
}

func (t *ContainerTracker) addChange(change ContainerChange) { t.changes = append(t.changes, change) }

func (t *ContainerTracker) handleContainerEvent(event *messages.Event) {
	app := t.apps.EnsureEntry(event.App)
	container := app.containers.ensureContainer(event.Container)
	switch event.Kind {
	case messages.EventGrant, messages.EventRecover:
		t.allocateContainer(container, event)
	case messages.EventLaunch:
		container.isRunning = true
		app.runningCount++
	case messages.EventWarn:
		if !container.WasMarked {
			container.WasMarked = true
			t.addChange(ContainerChange{Kind: ContainerMarked, AppID: event.App, Container: container})
		}
	case messages.EventKill:
		t.addChange(ContainerChange{Kind: ContainerKilled, AppID: event.App, Container: container})
	case messages.EventExit:
		t.exitContainer(event.App, container, event.Cause)
		t.dropTableIfDrained(event.App)
	case messages.EventFree:
		if event.Container == app.usage.AMContainerID {
			app.usage.AMContainerID = 0
			app.usage.AMMemoryMB = 0
		}
		t.freeContainer(event.App, container, event.Cause)
		t.dropTableIfDrained(event.App)
	}
}

func (t *ContainerTracker) allocateContainer(container *Container, event *messages.Event) {
	if container.isAllocated && !container.isUnrecovered {
		return
	}
	app := &t.apps[event.App]
	if !container.isAllocated {
		container.isAllocated = true
		container.MemoryMB = event.MemoryMB
		container.VCores = int32(event.VCores)
		container.AllocatedAt = event.Time
		container.NodeID = event.Node
		container.IsAM = event.IsAM
		app.allocatedCount++
		t.addChange(ContainerChange{Kind: ContainerAllocated, AppID: event.App, Container: container})
	}
	container.isUnrecovered = false
	app.usage.ContainerCount++
	app.usage.MemoryMB += container.MemoryMB
	if event.IsAM {
		app.usage.AMContainerID = event.Container
		app.usage.AMMemoryMB = container.MemoryMB
	}
}

func (t *ContainerTracker) freeContainer(appID messages.AppID, container *Container, cause messages.Cause) {
	if !container.isAllocated {
		return
	}
	app := &t.apps[appID]
	if !container.isUnrecovered {
		app.usage.ContainerCount--
		app.usage.MemoryMB -= container.MemoryMB
	}
	container.isAllocated = false
	container.isUnrecovered = false
	app.allocatedCount--
	t.addChange(ContainerChange{Kind: ContainerFreed, AppID: appID, Container: container, Cause: cause})
}

func (t *ContainerTracker) exitContainer(appID messages.AppID, container *Container, cause messages.Cause) {
	if container.isRunning {
		container.isRunning = false
		t.apps[appID].runningCount--
	}
	if container.isUnrecovered {
		t.freeContainer(appID, container, cause)
	}
}

// dropTableIfDrained frees the table of a finished application, so that memory does not grow with the run's length.
func (t *ContainerTracker) dropTableIfDrained(appID messages.AppID) {
	if app := &t.apps[appID]; app.hasFinished && app.allocatedCount == 0 && app.runningCount == 0 {
		app.containers = containerTable{}
		t.addChange(ContainerChange{Kind: AppDrained, AppID: appID})
	}
}

// handleRMStateLoss makes each running container unrecovered, and frees all others.
func (t *ContainerTracker) handleRMStateLoss() {
	t.unrecoveredByNode = map[messages.NodeID][]messages.AppID{}
	for i := range t.apps {
		appID := messages.AppID(i)
		app := &t.apps[i]
		if app.allocatedCount == 0 {
			continue
		}
		for container := range app.containers.iterateContainers {
			if !container.isAllocated || !container.isRunning {
				t.freeContainer(appID, container, messages.Cause_ORPHANED)
				continue
			}
			container.isUnrecovered = true
			t.unrecoveredByNode[container.NodeID] = append(t.unrecoveredByNode[container.NodeID], appID)
		}
		app.usage = AppUsage{}
		t.dropTableIfDrained(appID)
	}
}

// exitUnrecoveredContainers ends the unrecovered containers of a node that restarted without recovery. If the node's
// process was killed, the journal has no exit events for them.
func (t *ContainerTracker) exitUnrecoveredContainers(nodeID messages.NodeID) {
	for _, appID := range slices.Compact(t.unrecoveredByNode[nodeID]) {
		for container := range t.apps[appID].containers.iterateContainers {
			if container.isUnrecovered && container.NodeID == nodeID {
				t.exitContainer(appID, container, messages.Cause_NODE_LOST)
			}
		}
	}
	delete(t.unrecoveredByNode, nodeID)
}
