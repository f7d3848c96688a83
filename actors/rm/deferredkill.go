package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// deferredKill is a preempted container that has been removed from the scheduler, but keeps running until the launch of
// a successor on its node needs its memory. Its AM gets a status only when it exits, which may be by finishing its
// task.
type deferredKill struct {
	containerID   messages.ContainerID
	attemptNumber uint32
}

// deferKill frees the resources of container in the scheduler, without telling its node or its AM.
func (s *activeState) deferKill(container *scheduler.Container) {
	node := s.nodesByID[container.Node.ID]
	deferred := deferredKill{containerID: container.ID, attemptNumber: container.App.Attempt}
	node.deferredKills = append(node.deferredKills, deferred)
	s.deferredKillCount++
	s.cluster.ReleaseNodeResources(container)
	s.recordFreeEvent(container, messages.Cause_PREEMPTED)
}

// findDeferredKillIndex returns the index of containerID in n.deferredKills, or -1.
func (n *rmNode) findDeferredKillIndex(containerID messages.ContainerID) int {
	return slices.IndexFunc(n.deferredKills, func(d deferredKill) bool { return d.containerID == containerID })
}

// listDeferredVictims returns the containers that the NodeManager may kill when it launches a container.
func (n *rmNode) listDeferredVictims() []messages.ContainerID {
	var containerIDs []messages.ContainerID
	for _, deferred := range n.deferredKills {
		containerIDs = append(containerIDs, deferred.containerID)
	}
	return containerIDs
}

// completeDeferredKill reports the exit of a deferred victim to its AM. It ignores the status of any other container.
func (s *activeState) completeDeferredKill(node *rmNode, status *messages.Exit) {
	index := node.findDeferredKillIndex(status.Container)
	if index < 0 {
		return
	}
	app := s.findApp(messages.ExtractAppID(status.Container))
	if app != nil && app.Attempt == node.deferredKills[index].attemptNumber {
		s.queueCompletedContainer(app, status)
		delete(app.markedForPreemption, status.Container)
	}
	node.deferredKills = slices.Delete(node.deferredKills, index, index+1)
	s.deferredKillCount--
	s.markChanged()
}

// killVictimsWithoutSuccessor kills the deferred victims on node once no launch that could evict them is expected.
// Otherwise they would keep running on resources that the scheduler considers free.
func (s *activeState) killVictimsWithoutSuccessor(node *rmNode) {
	if node.hasPendingLaunch() {
		return
	}
	for _, deferred := range node.deferredKills {
		if !containsStatus(node.containersToKill, deferred.containerID) {
			s.addContainerToKill(node, &messages.Exit{Container: deferred.containerID, Cause: messages.Cause_PREEMPTED})
		}
	}
}

// hasPendingLaunch reports whether n has a committed preemption reservation or a container that has not launched.
func (n *rmNode) hasPendingLaunch() bool {
	for _, reservation := range n.PreemptionReservations() {
		if reservation.Committed {
			return true
		}
	}
	for container := range n.Containers() {
		if !container.Launched {
			return true
		}
	}
	return false
}
