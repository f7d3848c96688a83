package rm

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// OnContainerAllocated implements [scheduler.DecisionListener].
func (s *activeState) OnContainerAllocated(container *scheduler.Container) {
	app := s.appsByID[container.App.ID]
	s.markChanged()
	s.resetWait(app)
	s.recordAllocationEvent(messages.EventGrant, container)
	s.config.Observer.OnContainerAllocated(container)
	if container.IsAM {
		s.handleAMContainerAllocated(app, container)
	} else {
		app.newlyAllocated = append(app.newlyAllocated, container)
		s.resumeAMHeartbeats(app)
	}
}

// OnNodeReserved implements [scheduler.DecisionListener].
func (s *activeState) OnNodeReserved(app *scheduler.App, node *scheduler.Node, resource messages.Resources) {
	s.recordReservationEvent(messages.EventReserve, app, node, resource)
	s.config.Observer.OnNodeReserved(app, node, resource)
}

// OnNodeUnreserved implements [scheduler.DecisionListener].
func (s *activeState) OnNodeUnreserved(app *scheduler.App, node *scheduler.Node, resource messages.Resources) {
	s.recordReservationEvent(messages.EventUnreserve, app, node, resource)
	s.config.Observer.OnNodeUnreserved(app, node, resource)
}

// acquireContainer marks container as acquired and fills in grant, which is the token that launches it.
func (s *activeState) acquireContainer(app *rmApp, container *scheduler.Container, grant *messages.Grant) {
	s.cluster.AcquireContainer(container)
	if app.lastGrantSize == nil || app.lastGrantSize.ToResources() != container.Resource {
		app.lastGrantSize = messages.NewSize(container.Resource)
	}
	grant.Container = container.ID
	grant.Node = uint32(container.Node.ID)
	grant.Size = app.lastGrantSize
	grant.Priority = container.Priority
	grant.Attempt = app.Attempt
	grant.GrantedAt = container.AllocatedAt
	grant.Label = container.Label
	grant.Master = container.IsAM
	if s.deferredKillCount > 0 {
		grant.Evicts = s.nodesByID[container.Node.ID].listDeferredVictims()
	}
}

// releaseContainer completes container on the ResourceManager's own initiative, and has its node kill it if it was
// acquired. The queue's usage drops at once. If the container is known to be running, its resources on the node stay
// allocated until the node reports the exit.
func (s *activeState) releaseContainer(container *scheduler.Container, cause messages.Cause) {
	if container.Completed {
		return
	}
	node := s.nodesByID[container.Node.ID]
	status := &messages.Exit{Container: container.ID, Cause: cause}
	if container.Acquired {
		s.addContainerToKill(node, status)
	}
	if !container.Launched {
		s.releaseNodeResources(node, container, status)
		return
	}
	if node.stoppingContainers == nil {
		node.stoppingContainers = map[messages.ContainerID]*scheduler.Container{}
	}
	node.stoppingContainers[container.ID] = container
	s.cluster.CompleteContainer(container)
	s.handleContainerCompleted(container, status)
}

// releaseNodeResources removes container from node. If container has not completed yet, it completes with status.
func (s *activeState) releaseNodeResources(node *rmNode, container *scheduler.Container, status *messages.Exit) {
	wasCompleted := container.Completed
	s.markChanged()
	s.cluster.ReleaseNodeResources(container)
	if wasCompleted {
		delete(node.stoppingContainers, container.ID)
	} else {
		s.handleContainerCompleted(container, status)
	}
}

// handleContainerCompleted is called once container no longer counts towards its queue's usage. The completion of an AM
// container ends the attempt, and that of another acquired container is reported to the AM.
func (s *activeState) handleContainerCompleted(container *scheduler.Container, status *messages.Exit) {
	app := s.appsByID[container.App.ID]
	s.recordFreeEvent(container, status.Cause)
	delete(app.markedForPreemption, container.ID)
	if container.IsAM {
		s.amExits = append(s.amExits, amExit{app: app, attemptNumber: app.Attempt, cause: status.Cause})
	} else if container.Acquired {
		s.queueCompletedContainer(app, status)
	}
}

func (s *activeState) recordFreeEvent(container *scheduler.Container, cause messages.Cause) {
	event := newContainerEvent(messages.EventFree, container)
	event.Cause = cause
	s.markChanged()
	s.env.RecordEvent(event)
}

// recordAllocationEvent journals an event whose kind is EventGrant or EventRecover.
func (s *activeState) recordAllocationEvent(kind messages.EventKind, container *scheduler.Container) {
	event := newContainerEvent(kind, container)
	event.VCores = container.Resource.VCores
	event.Attempt = container.App.Attempt
	event.Priority = container.Priority
	event.IsAM = container.IsAM
	s.env.RecordEvent(event)
}

func (s *activeState) recordReservationEvent(
	kind messages.EventKind, app *scheduler.App, node *scheduler.Node, resource messages.Resources,
) {
	s.env.RecordEvent(messages.Event{Kind: kind, App: app.ID, Node: node.ID, MemoryMB: resource.MemoryMB})
	s.queueSamples.reservationsChanged = true
}

func newContainerEvent(kind messages.EventKind, container *scheduler.Container) messages.Event {
	return messages.Event{
		Kind:      kind,
		App:       container.App.ID,
		Container: container.ID,
		Node:      container.Node.ID,
		MemoryMB:  container.Resource.MemoryMB,
	}
}

// findContainer returns the container with containerID, or nil if it is unknown or has completed.
func (s *activeState) findContainer(containerID messages.ContainerID) *scheduler.Container {
	if app := s.findApp(messages.ExtractAppID(containerID)); app != nil {
		return app.FindContainer(containerID)
	}
	return nil
}
