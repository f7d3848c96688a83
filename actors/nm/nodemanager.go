// Package nm implements the NodeManager. It runs containers whose tasks make progress in emulated time, and reports
// started and completed containers to the ResourceManager. It queues a launch that would exceed the node's memory.
//
// Of this module, the package may import only actors and messages.
package nm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Config is the configuration of one node.
type Config struct {
	// The node sends heartbeats at HeartbeatOffset plus each multiple of HeartbeatInterval.
	HeartbeatInterval, HeartbeatOffset messages.Duration
	// OutOfBandHeartbeats makes the node send a heartbeat as soon as a container ends, and restart its interval.
	OutOfBandHeartbeats bool
	// ContainerExpiryInterval is the maximum time from a container's allocation to its launch.
	ContainerExpiryInterval messages.Duration
	// SkipIdleHeartbeats omits heartbeats that have no container status updates. The runtime must synthesize them.
	SkipIdleHeartbeats bool

	ID           messages.NodeID
	Slowdowns    []Slowdown
	TaskFailures []TaskFailure

	Capability        messages.Resources
	Name, Rack, Label string
	// JoinTime is the time at which the node first starts.
	JoinTime messages.Time
}

// NodeManager is the [actors.Role] of one node. The fields that every container launch uses come first and are
// adjacent, because with thousands of nodes the time to handle a message is dominated by cache misses.
type NodeManager struct {
	// isUp is true while the daemon runs. After a crash with work-preserving recovery, containers run without it.
	isUp      bool
	needsBoot bool // The daemon starts next with empty state.
	isHalted  bool
	bootTime  messages.Time
	updater   statusUpdater

	containers         []*container           // Running and queued containers, in arrival order.
	containerIDs       []messages.ContainerID // Parallel to containers, so that a search dereferences no pointer.
	queuedCount        int                    // The number of containers that wait for memory.
	usedMB             int64
	tombstones         []tombstone   // In order of completionTime.
	lastCompletionTime messages.Time // The completionTime of the newest tombstone.

	config Config
	outage actors.Outage
	outbox actors.Outbox
}

// joinTimer is the timer message that starts a node at Config.JoinTime.
type joinTimer struct{}

// New returns a NodeManager that waits for [actors.Start].
func New(config Config) *NodeManager {
	updater := statusUpdater{originTime: config.HeartbeatOffset, scheduledTime: messages.Never}
	return &NodeManager{config: config, needsBoot: true, updater: updater}
}

// HandleMessage implements [actors.Role].
func (n *NodeManager) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	if halt, ok := message.(*messages.Halt); ok {
		n.handleHalt(env, from, halt)
	}
	if n.isHalted {
		return
	}
	switch message := message.(type) {
	case *taskAttempt:
		n.handleAttemptTimer(env, message)
	case heartbeatTimer:
		n.handleHeartbeatTimer(env)
	case *messages.Ack:
		n.outbox.AcknowledgeRequest(message.Seq)
	case *messages.Stored:
		n.handleStoreResponse(env, message)
	case *actors.Outbox:
		message.ResendExpired(env)
	case *messages.Crash:
		n.handleCrash(env, from, message)
	case *actors.Outage:
		message.HandleTimer(env)
		n.startDaemonIfDue(env)
	case actors.Start:
		if delay := n.config.JoinTime - env.Now(); delay > 0 {
			env.StartTimer(delay, joinTimer{})
		}
		n.startDaemonIfDue(env)
	case joinTimer:
		n.startDaemonIfDue(env)
	default:
		if n.isUp {
			n.handleDaemonMessage(env, from, message)
		}
	}
}

// handleDaemonMessage handles the messages that are lost while the daemon is down.
func (n *NodeManager) handleDaemonMessage(env actors.Env, from messages.Addr, message messages.Message) {
	switch message := message.(type) {
	case *messages.Launch:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		n.handleLaunchRequest(env, message)
	case *messages.HeartbeatReply:
		n.updater.acknowledgeUpdates(message.Seq)
	case *messages.Kill:
		for _, status := range message.Containers {
			n.stopContainer(env, status.Container, status.Cause)
		}
	case *messages.Stop:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		if message.Run == 0 {
			n.stopContainer(env, message.Container, message.Cause)
		} else {
			n.stopAttempt(env, message)
		}
	case *messages.Checkpoint:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		n.handleCheckpointRequest(env, message)
	case *messages.Resync:
		n.registerNodeManager(env, message.Epoch)
	}
}

// startDaemonIfDue starts the daemon, unless it is up, an outage is in progress or Config.JoinTime is in the future.
func (n *NodeManager) startDaemonIfDue(env actors.Env) {
	if n.isUp || n.outage.IsDown || env.Now() < n.config.JoinTime {
		return
	}
	n.isUp = true
	env.RecordEvent(messages.Event{
		Kind:     messages.EventNodeUp,
		Node:     n.config.ID,
		MemoryMB: n.config.Capability.MemoryMB,
		VCores:   n.config.Capability.VCores,
		EventDetail: &messages.EventDetail{
			Name:      n.config.Name,
			Rack:      n.config.Rack,
			Label:     n.config.Label,
			Recovered: !n.needsBoot,
		},
	})
	if n.needsBoot {
		n.needsBoot = false
		n.bootTime = env.Now()
		n.updater.resetForBoot(n.bootTime)
		n.registerNodeManager(env, 0)
	}
	n.startQueuedContainers(env)
	n.scheduleHeartbeat(env)
}

// handleCrash stops the daemon. Unless crash.Recover is set, the node also loses its containers and all its state.
func (n *NodeManager) handleCrash(env actors.Env, from messages.Addr, crash *messages.Crash) {
	isNewCrash := n.outage.HandleCrash(env, from, crash)
	if !isNewCrash || n.needsBoot {
		return
	}
	n.isUp = false
	if !crash.Recover {
		for len(n.containers) > 0 {
			n.completeContainer(env, n.containers[0], messages.Cause_NODE_LOST)
		}
		n.needsBoot = true
		n.tombstones = nil
		n.outbox.CancelAll()
	}
	env.RecordEvent(messages.Event{
		Kind:        messages.EventNodeDown,
		Node:        n.config.ID,
		EventDetail: &messages.EventDetail{Recovered: crash.Recover},
	})
}

// handleHalt records the work of the unfinished task attempts at the end of the run.
func (n *NodeManager) handleHalt(env actors.Env, from messages.Addr, halt *messages.Halt) {
	if !n.isHalted {
		for _, container := range n.containers {
			for _, attempt := range container.attempts {
				n.recordWork(env, attempt, messages.Cause_UNFINISHED)
			}
		}
	}
	n.isHalted = true
	env.SendMessage(from, &messages.Ack{Seq: halt.Seq})
}
