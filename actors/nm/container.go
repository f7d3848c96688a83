package nm

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// minTombstoneGrowth is the minimum free capacity of NodeManager.tombstones after the expired ones are removed.
const minTombstoneGrowth = 8

// container is a container that is running, or is queued until the node has memory for it.
type container struct {
	id           messages.ContainerID
	allocation   *messages.Grant
	startupDelay messages.Duration
	isReusable   bool // The container keeps running after its tasks end (Launch.Keep).

	// These are copied from allocation, which is no longer in the CPU cache when a task ends.
	isAM     bool
	nodeID   messages.NodeID
	memoryMB int64

	isRunning           bool // False while the container is queued.
	exitAfterCheckpoint bool
	readyTime           messages.Time // The end of startupDelay.
	attempts            []*taskAttempt
	knownAttemptIDs     map[uint64]bool // In a reusable container, every task attempt named by a Launch or Stop.

	lastCheckpointSeq uint64 // The highest seq of a Checkpoint request that was applied.
	amStartSeq        uint64 // The seq of the StartMaster request.

	// Most containers run one task attempt. Storing it inline avoids two heap allocations.
	inlineAttempt  taskAttempt
	inlineAttempts [1]*taskAttempt
}

// tombstone records a completed container, so that a late or duplicate Launch does not start it again.
type tombstone struct {
	status         *messages.Exit
	completionTime messages.Time
}

func (c *container) appID() messages.AppID { return messages.ExtractAppID(c.id) }

func (c *container) newEvent(kind messages.EventKind) messages.Event {
	return messages.Event{Kind: kind, App: c.appID(), Container: c.id, Node: c.nodeID, MemoryMB: c.memoryMB}
}

func (c *container) recordAttemptID(attemptID uint64) {
	if c.knownAttemptIDs == nil {
		c.knownAttemptIDs = map[uint64]bool{}
	}
	c.knownAttemptIDs[attemptID] = true
}

// findContainer returns the running or queued container with containerID, or nil.
func (n *NodeManager) findContainer(containerID messages.ContainerID) *container {
	if index := slices.Index(n.containerIDs, containerID); index >= 0 {
		return n.containers[index]
	}
	return nil
}

// handleLaunchRequest creates the container unless it exists, and adds request.Task unless it is nil or a duplicate.
func (n *NodeManager) handleLaunchRequest(env actors.Env, request *messages.Launch) {
	container := n.findContainer(request.Grant.Container)
	if container != nil && !container.isReusable && len(container.attempts) > 0 {
		return
	}
	if container == nil {
		container = n.admitContainer(env, request)
	}
	if container == nil || request.Task == nil || container.exitAfterCheckpoint {
		return
	}
	if container.isReusable {
		if container.knownAttemptIDs[request.Task.Run] {
			return
		}
		container.recordAttemptID(request.Task.Run)
	}
	n.addAttempt(env, container, request.Task)
}

// admitContainer starts or queues the container of request. It returns nil if the container has already completed, or
// if its token is invalid.
func (n *NodeManager) admitContainer(env actors.Env, request *messages.Launch) *container {
	allocation := request.Grant
	if n.hasTombstone(allocation) {
		return nil
	}
	if !n.isTokenValid(allocation, env.Now()) {
		n.recordCompletedContainer(env, allocation.Container, messages.Cause_REFUSED)
		return nil
	}
	admitted := &container{
		id:           allocation.Container,
		allocation:   allocation,
		startupDelay: request.StartupMs,
		isReusable:   request.Keep,
		isAM:         allocation.Master,
		nodeID:       allocation.NodeID(),
		memoryMB:     allocation.Size.GetMemoryMb(),
	}
	admitted.attempts = admitted.inlineAttempts[:0]
	// Deferred kills: only as many victims are killed as the new container needs.
	for _, victimID := range allocation.Evicts {
		if victim := n.findContainer(victimID); victim != nil && !n.hasMemoryFor(admitted) {
			n.completeContainer(env, victim, messages.Cause_PREEMPTED)
		}
	}
	n.containers = append(n.containers, admitted)
	n.containerIDs = append(n.containerIDs, admitted.id)
	if n.hasMemoryFor(admitted) {
		n.startContainer(env, admitted)
	} else {
		n.queuedCount++
		env.RecordEvent(admitted.newEvent(messages.EventHold))
	}
	return admitted
}

// isTokenValid reports whether allocation is for this node, was issued since its last boot, and has not expired.
func (n *NodeManager) isTokenValid(allocation *messages.Grant, now messages.Time) bool {
	return allocation.NodeID() == n.config.ID &&
		allocation.GrantedAt >= n.bootTime &&
		now-allocation.GrantedAt <= n.config.ContainerExpiryInterval
}

func (n *NodeManager) hasMemoryFor(container *container) bool {
	return n.usedMB+container.memoryMB <= n.config.Capability.MemoryMB
}

func (n *NodeManager) startContainer(env actors.Env, container *container) {
	container.isRunning = true
	container.readyTime = env.Now() + container.startupDelay
	n.usedMB += container.memoryMB
	event := container.newEvent(messages.EventLaunch)
	event.VCores = container.allocation.Size.GetVcores()
	event.IsAM = container.isAM
	event.IsReusable = container.isReusable
	env.RecordEvent(event)
	n.queueStatusUpdate(env, statusUpdate{startedID: container.id})
	if container.isAM {
		container.amStartSeq = n.outbox.NextSeq(env)
		request := &messages.StartMaster{Seq: container.amStartSeq, Grant: container.allocation}
		n.outbox.SendWithRetry(env, messages.AMAddr(container.appID()), request)
	}
	for _, attempt := range container.attempts {
		n.waitForContainerStartup(env, attempt)
	}
}

// startQueuedContainers starts, in arrival order, each queued container for which the node has memory.
func (n *NodeManager) startQueuedContainers(env actors.Env) {
	for i := 0; n.isUp && n.queuedCount > 0 && i < len(n.containers); i++ {
		if container := n.containers[i]; !container.isRunning && n.hasMemoryFor(container) {
			n.queuedCount--
			n.startContainer(env, container)
		}
	}
}

// stopContainer completes containerID with cause. An unknown container gets a tombstone too, because its Launch may
// still be in flight.
func (n *NodeManager) stopContainer(env actors.Env, containerID messages.ContainerID, cause messages.Cause) {
	if container := n.findContainer(containerID); container != nil {
		n.completeContainer(env, container, cause)
	} else {
		n.recordCompletedContainer(env, containerID, cause)
	}
}

// completeContainer ends container and its task attempts with cause, and frees its memory.
func (n *NodeManager) completeContainer(env actors.Env, container *container, cause messages.Cause) {
	for _, attempt := range container.attempts {
		n.terminateAttempt(env, attempt, cause)
	}
	container.attempts = nil
	index := slices.Index(n.containerIDs, container.id)
	n.containers = slices.Delete(n.containers, index, index+1)
	n.containerIDs = slices.Delete(n.containerIDs, index, index+1)
	n.scheduleOutOfBandHeartbeat(env)
	n.recordCompletedContainer(env, container.id, cause)
	if !container.isRunning {
		n.queuedCount--
		return
	}
	n.usedMB -= container.memoryMB
	event := container.newEvent(messages.EventExit)
	event.Cause = cause
	env.RecordEvent(event)
	if container.isAM {
		n.outbox.AcknowledgeRequest(container.amStartSeq)
		env.SendMessage(messages.AMAddr(container.appID()), &messages.StopMaster{Attempt: container.allocation.Attempt})
	}
	n.startQueuedContainers(env)
}

// recordCompletedContainer queues the status of containerID for the next heartbeat. It keeps a tombstone for at least
// Config.ContainerExpiryInterval, after which the container's token is invalid anyway.
func (n *NodeManager) recordCompletedContainer(env actors.Env, containerID messages.ContainerID, cause messages.Cause) {
	now := env.Now()
	if len(n.tombstones) == cap(n.tombstones) {
		n.tombstones = slices.DeleteFunc(n.tombstones, func(entry tombstone) bool {
			return now-entry.completionTime > n.config.ContainerExpiryInterval
		})
		n.tombstones = slices.Grow(n.tombstones, max(len(n.tombstones)/2, minTombstoneGrowth))
	}
	status := &messages.Exit{Container: containerID, Cause: cause}
	n.tombstones = append(n.tombstones, tombstone{status: status, completionTime: now})
	n.lastCompletionTime = now
	n.queueStatusUpdate(env, statusUpdate{completed: status})
}

// hasTombstone reports whether the container of allocation has completed. It searches only the tombstones that are not
// older than the allocation.
func (n *NodeManager) hasTombstone(allocation *messages.Grant) bool {
	if n.lastCompletionTime < allocation.GrantedAt {
		return false
	}
	for i := len(n.tombstones) - 1; i >= 0 && n.tombstones[i].completionTime >= allocation.GrantedAt; i-- {
		if n.tombstones[i].status.Container == allocation.Container {
			return true
		}
	}
	return false
}
