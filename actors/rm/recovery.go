package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file implements work-preserving recovery. After a restart, the store has the applications, each node has its
// running containers, and each AM has the containers that it acquired. Nodes and AMs register in any order. A container
// is recovered if its node runs it, unless its AM registers without it or releases it.

// unconfirmedContainer is a container of an earlier epoch, known from the store or from its AM, whose node has not yet
// registered.
type unconfirmedContainer struct {
	app   *rmApp
	grant *messages.Grant
}

// recoverApp restores an application and its current attempt from record.
func (s *activeState) recoverApp(record *messages.AppRecord) {
	if record.Ended {
		*growToIndex(&s.finalStateDecided, record.Submit.AppID()) = true
		s.finishedAppCount++
		return
	}
	if s.config.Recovery == RecoveryDisabled {
		s.storeFinalState(record.Submit, messages.Cause_FAILED,
			"the ResourceManager restarted and forgot it, because yarn.resourcemanager.recovery.enabled is false")
		return
	}
	app, err := s.addApplication(record.Submit, true)
	if err != nil {
		s.storeFinalState(record.Submit, messages.Cause_FAILED, "recovery after a restart failed: "+err.Error())
		return
	}
	app.accepted = true
	app.failureCount = record.Failures
	s.startAttempt(app, max(record.Attempt, 1), record.Master == nil)
	if record.Master != nil {
		app.amGrant = record.Master
	}
	switch {
	case record.Master == nil:
	case s.config.Recovery == RecoveryRestartsAttempts:
		s.endAttempt(app, messages.Cause_ORPHANED)
	default:
		s.addUnconfirmedContainer(app, app.amGrant)
	}
}

func (s *activeState) addUnconfirmedContainer(app *rmApp, grant *messages.Grant) {
	node := s.getOrCreateNode(grant.NodeID())
	node.unconfirmedContainers = append(node.unconfirmedContainers, unconfirmedContainer{app: app, grant: grant})
}

// removeUnconfirmedContainer handles the release of a container whose node has not yet registered. If the node reports
// the container later, it is killed and not recovered.
func (s *activeState) removeUnconfirmedContainer(app *rmApp, containerID messages.ContainerID) {
	if messages.ExtractEpoch(containerID) == s.epoch {
		return
	}
	isReleased := func(unconfirmed unconfirmedContainer) bool {
		return unconfirmed.app == app && unconfirmed.grant.Container == containerID && !unconfirmed.grant.Master
	}
	for _, node := range s.nodesByID {
		if node != nil {
			node.unconfirmedContainers = slices.DeleteFunc(node.unconfirmedContainers, isReleased)
		}
	}
}

// recoverContainersOnNode adds the running containers in request to the scheduler, unless node is reconciled already.
// The containers that it does not add are orphans, which applyStatusUpdates kills.
func (s *activeState) recoverContainersOnNode(node *rmNode, request *messages.RegisterNode) {
	if node.reconciled {
		return
	}
	for _, grant := range request.Running {
		app := s.findApp(messages.ExtractAppID(grant.Container))
		if app == nil || !s.canRecoverContainer(app, node, grant) {
			continue
		}
		container := s.cluster.RecoverContainer(app.App, node.Node, scheduler.ContainerSpec{
			ID:          grant.Container,
			Resource:    grant.Size.ToResources(),
			Priority:    grant.Priority,
			IsAM:        grant.Master,
			Label:       grant.Label,
			AllocatedAt: grant.GrantedAt,
		})
		s.recordAllocationEvent(messages.EventRecover, container)
	}
	if s.epoch > 0 {
		node.completedBeforeRecovery = request.Ended
	}
	s.reconcileNodeContainers(node)
}

// canRecoverContainer reports whether grant, which node is running, was allocated to the current attempt of app in an
// earlier epoch. If the AM has registered, the container must also be one of the node's unconfirmed containers.
func (s *activeState) canRecoverContainer(app *rmApp, node *rmNode, grant *messages.Grant) bool {
	if app.amGrant == nil || app.Attempt != grant.Attempt || messages.ExtractEpoch(grant.Container) == s.epoch {
		return false
	}
	isSameContainer := func(c unconfirmedContainer) bool { return c.grant.Container == grant.Container }
	return !app.registered || slices.ContainsFunc(node.unconfirmedContainers, isSameContainer)
}

// reconcileNodeContainers reports as completed each unconfirmed container of node that was not recovered. It is called
// when node registers, or when it has not registered within Config.NodeExpiryInterval of the restart.
func (s *activeState) reconcileNodeContainers(node *rmNode) {
	unconfirmedContainers := node.unconfirmedContainers
	node.unconfirmedContainers = nil
	node.reconciled = true
	for _, unconfirmed := range unconfirmedContainers {
		app := unconfirmed.app
		isCurrentAttempt := s.findApp(app.ID) == app && app.Attempt == unconfirmed.grant.Attempt
		if isCurrentAttempt && app.FindContainer(unconfirmed.grant.Container) == nil {
			s.reportUnrecoveredContainer(app, node, unconfirmed.grant)
		}
	}
}

// reportUnrecoveredContainer handles a container that exited while the ResourceManager was down. Its status is the one
// that node reported, or else NODE_LOST.
func (s *activeState) reportUnrecoveredContainer(app *rmApp, node *rmNode, grant *messages.Grant) {
	status := &messages.Exit{Container: grant.Container, Cause: messages.Cause_NODE_LOST}
	if index := findStatusIndex(node.completedBeforeRecovery, grant.Container); index >= 0 {
		status = node.completedBeforeRecovery[index]
	}
	s.markChanged()
	if grant.Master {
		s.endAttempt(app, status.Cause)
	} else {
		s.queueCompletedContainer(app, status)
	}
}

// reconcileAMContainers compares heldGrants, which the AM of app lists when it registers after a restart, with the
// containers that the nodes have reported so far.
func (s *activeState) reconcileAMContainers(app *rmApp, heldGrants []*messages.Grant) {
	isHeld := make(map[messages.ContainerID]bool, len(heldGrants))
	for _, grant := range heldGrants {
		isHeld[grant.Container] = true
		node := s.getOrCreateNode(grant.NodeID())
		switch {
		case grant.Master: // recoverApp has added it as unconfirmed.
		case app.FindContainer(grant.Container) != nil: // It was recovered.
		case containsStatus(app.completedContainers, grant.Container): // It was recovered, and has completed since.
		case node.reconciled:
			s.reportUnrecoveredContainer(app, node, grant)
		default:
			s.addUnconfirmedContainer(app, grant)
		}
	}
	for _, container := range slices.Collect(app.Containers()) {
		if !container.IsAM && !isHeld[container.ID] {
			s.releaseContainer(container, messages.Cause_ORPHANED)
		}
	}
}
