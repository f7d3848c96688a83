package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// rmNode is the ResourceManager's state of one NodeManager, like Hadoop's RMNode.
type rmNode struct {
	*scheduler.Node // Nil unless the node is registered.

	bootTime            messages.Time // The start time of the NodeManager instance that registered last.
	lastStatusSeq       uint64        // The seq of the last status updates that were applied.
	lastHeartbeatTime   messages.Time
	skipsIdleHeartbeats bool
	// containersToKill is sent in reply to each heartbeat. Its elements are never overwritten, because a Kill message
	// in flight shares the array.
	containersToKill []*messages.Exit
	// stoppingContainers have completed in the scheduler, but hold node resources until the node reports their exit.
	stoppingContainers map[messages.ContainerID]*scheduler.Container
	deferredKills      []deferredKill

	// reconciled is true once the node's containers from earlier epochs have been recovered or reported as completed.
	reconciled bool
	// unconfirmedContainers are the containers that the node is believed to run, until it is reconciled.
	unconfirmedContainers []unconfirmedContainer
	// completedBeforeRecovery are the statuses in the node's first registration after a restart.
	completedBeforeRecovery []*messages.Exit
}

func (n *rmNode) isRegistered() bool { return n.Node != nil }

// recordHeartbeat requires that the node is registered.
func (n *rmNode) recordHeartbeat(now messages.Time) {
	n.lastHeartbeatTime = now
	if !n.skipsIdleHeartbeats {
		n.LastHeartbeatTime = now
	}
}

func (s *activeState) getOrCreateNode(nodeID messages.NodeID) *rmNode {
	entry := growToIndex(&s.nodesByID, nodeID)
	if *entry == nil {
		*entry = &rmNode{}
	}
	return *entry
}

// registerNodeManager adds the node at from, and applies the container statuses in request. For a node that is already
// registered, a request with a higher seq is handled as a heartbeat.
func (s *activeState) registerNodeManager(from messages.Addr, request *messages.RegisterNode) {
	node := s.getOrCreateNode(from.NodeID())
	if request.Epoch != s.epoch { // request.Running may be out of date.
		s.sendResync(from)
		return
	}
	if request.Boot < node.bootTime { // A delayed request from before the NodeManager restarted.
		return
	}
	if request.Boot > node.bootTime && node.isRegistered() { // The NodeManager restarted and lost its containers.
		s.handleExpiry(Expiry{Node: node.ID})
	}
	wasRegistered := node.isRegistered()
	if !wasRegistered {
		s.addNode(from, node, request)
	}
	node.recordHeartbeat(s.now)
	if request.Seq > node.lastStatusSeq {
		heartbeat := convertToHeartbeat(request)
		if wasRegistered {
			s.handleNodeHeartbeat(from, heartbeat)
			return
		}
		s.applyStatusUpdates(node, heartbeat)
	}
	s.env.SendMessage(from, &messages.HeartbeatReply{Seq: request.Seq})
}

// addNode adds node to the scheduler and recovers its containers.
func (s *activeState) addNode(from messages.Addr, node *rmNode, request *messages.RegisterNode) {
	s.observeInput(from, request)
	capability := request.Size.ToResources()
	node.Node = s.cluster.AddNode(scheduler.NodeSpec{
		ID:         from.NodeID(),
		Name:       request.Name,
		Rack:       request.Rack,
		Capability: capability,
		Label:      request.Label,
	})
	node.skipsIdleHeartbeats = s.config.SkipsIdleHeartbeats != nil && s.config.SkipsIdleHeartbeats(node.ID)
	node.bootTime = request.Boot
	node.lastStatusSeq = 0
	s.markChanged()
	s.env.RecordEvent(messages.Event{
		Kind:     messages.EventNodeJoin,
		Node:     node.ID,
		MemoryMB: capability.MemoryMB,
		VCores:   capability.VCores,
	})
	s.recoverContainersOnNode(node, request)
}

// convertToHeartbeat returns a heartbeat that has the container statuses of request.
func convertToHeartbeat(request *messages.RegisterNode) *messages.Heartbeat {
	heartbeat := &messages.Heartbeat{Seq: request.Seq, Boot: request.Boot, Ended: request.Ended}
	for _, grant := range request.Running {
		heartbeat.Started = append(heartbeat.Started, grant.Container)
	}
	return heartbeat
}

// emptyHeartbeat is passed to the observer in place of a heartbeat that has no new status updates.
var emptyHeartbeat = &messages.Heartbeat{}

// handleNodeHeartbeat applies any new status updates in heartbeat, and then lets the scheduler allocate on the node.
func (s *activeState) handleNodeHeartbeat(from messages.Addr, heartbeat *messages.Heartbeat) {
	node := s.getOrCreateNode(from.NodeID())
	if heartbeat.Boot < node.bootTime { // A delayed heartbeat from before the NodeManager restarted.
		return
	}
	if !node.isRegistered() || heartbeat.Boot > node.bootTime {
		s.sendResync(from)
		return
	}
	node.recordHeartbeat(s.now)
	if heartbeat.HasStatusUpdates() {
		s.env.SendMessage(from, &messages.HeartbeatReply{Seq: heartbeat.Seq})
	}
	if heartbeat.Seq <= node.lastStatusSeq {
		s.observeInput(from, emptyHeartbeat)
		s.sendContainersToKill(node)
	} else {
		s.observeInput(from, heartbeat)
		s.applyStatusUpdates(node, heartbeat)
	}
	if s.isSchedulerReady() {
		s.cluster.AllocateOnNode(node.Node)
	}
	if len(node.deferredKills) > 0 {
		s.killVictimsWithoutSuccessor(node)
	}
}

// applyStatusUpdates applies the started and completed containers in heartbeat. As in Hadoop, the containers to kill
// are sent before the completions are processed, so a kill that they cause is sent in reply to the next heartbeat.
func (s *activeState) applyStatusUpdates(node *rmNode, heartbeat *messages.Heartbeat) {
	node.lastStatusSeq = heartbeat.Seq
	for _, containerID := range heartbeat.Started {
		s.handleContainerLaunched(node, containerID)
	}
	for _, status := range heartbeat.Ended {
		s.removeContainerToKill(node, status.Container)
	}
	s.sendContainersToKill(node)
	for _, status := range heartbeat.Ended {
		s.handleContainerExited(node, status)
	}
}

// handleContainerLaunched marks a container as launched. An unknown container is an orphan, and is killed.
func (s *activeState) handleContainerLaunched(node *rmNode, containerID messages.ContainerID) {
	if container := s.findContainerOnNode(node, containerID); container != nil {
		container.Launched = true
	} else if !containsStatus(node.containersToKill, containerID) && node.findDeferredKillIndex(containerID) < 0 {
		s.addContainerToKill(node, &messages.Exit{Container: containerID, Cause: messages.Cause_ORPHANED})
	}
}

func (s *activeState) handleContainerExited(node *rmNode, status *messages.Exit) {
	if container := s.findContainerOnNode(node, status.Container); container != nil {
		s.releaseNodeResources(node, container, status)
	} else {
		s.completeDeferredKill(node, status)
	}
}

// findContainerOnNode returns the container with containerID if it holds resources on node, and otherwise nil.
func (s *activeState) findContainerOnNode(node *rmNode, containerID messages.ContainerID) *scheduler.Container {
	if container := s.findContainer(containerID); container != nil && container.Node == node.Node {
		return container
	}
	return node.stoppingContainers[containerID]
}

// removeLostNode completes all containers on node and removes it from the scheduler.
func (s *activeState) removeLostNode(node *rmNode) {
	s.env.RecordEvent(messages.Event{Kind: messages.EventNodeLost, Node: node.ID})
	for _, container := range slices.Collect(node.Containers()) { // A copy, because the loop removes containers.
		status := &messages.Exit{Container: container.ID, Cause: messages.Cause_NODE_LOST}
		s.releaseNodeResources(node, container, status)
	}
	for _, containerID := range node.listDeferredVictims() {
		s.completeDeferredKill(node, &messages.Exit{Container: containerID, Cause: messages.Cause_PREEMPTED})
	}
	s.setContainersToKill(node, nil)
	s.cluster.RemoveNode(node.Node)
	node.Node = nil
	s.markChanged()
}

func (s *activeState) sendContainersToKill(node *rmNode) {
	if len(node.containersToKill) > 0 {
		s.env.SendMessage(messages.NMAddr(node.ID), &messages.Kill{Containers: node.containersToKill})
	}
}

func (s *activeState) addContainerToKill(node *rmNode, status *messages.Exit) {
	s.setContainersToKill(node, append(node.containersToKill, status))
}

// removeContainerToKill removes containerID from node.containersToKill, without modifying the shared array.
func (s *activeState) removeContainerToKill(node *rmNode, containerID messages.ContainerID) {
	statuses := node.containersToKill
	if index := findStatusIndex(statuses, containerID); index == 0 {
		s.setContainersToKill(node, statuses[1:])
	} else if index > 0 {
		s.setContainersToKill(node, slices.Concat(statuses[:index], statuses[index+1:]))
	}
}

// setContainersToKill replaces node.containersToKill and maintains s.nodesWithKillsCount.
func (s *activeState) setContainersToKill(node *rmNode, statuses []*messages.Exit) {
	if len(node.containersToKill) > 0 {
		s.nodesWithKillsCount--
	}
	if len(statuses) > 0 {
		s.nodesWithKillsCount++
	}
	node.containersToKill = statuses
}

// hasPendingKills reports whether any node has yet to report the exit of a killed container or a deferred victim.
func (s *activeState) hasPendingKills() bool { return s.nodesWithKillsCount+s.deferredKillCount > 0 }

// findStatusIndex returns the index of the status of containerID in statuses, or -1.
func findStatusIndex(statuses []*messages.Exit, containerID messages.ContainerID) int {
	return slices.IndexFunc(statuses, func(status *messages.Exit) bool { return status.Container == containerID })
}

func containsStatus(statuses []*messages.Exit, containerID messages.ContainerID) bool {
	return findStatusIndex(statuses, containerID) >= 0
}
