package nm

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// inlineUpdateCount is the number of status updates that need no separate heap allocation.
const inlineUpdateCount = 2

// heartbeatTimer is the timer message of a node heartbeat.
type heartbeatTimer struct{}

// MarkHeartbeatTimer implements [actors.HeartbeatTimer].
func (heartbeatTimer) MarkHeartbeatTimer() {}

// statusUpdater is the state of the heartbeats to the ResourceManager, like Hadoop's NodeStatusUpdater.
type statusUpdater struct {
	pendingUpdates    []statusUpdate // Updates that the ResourceManager has not acknowledged.
	lastSeq           uint64         // The seq of the newest update. Updates are numbered consecutively.
	lastHeartbeatTime messages.Time
	originTime        messages.Time // Heartbeats are a whole number of intervals from this time.
	scheduledTime     messages.Time // The time of the earliest timer that is set; Never if there is none.
	emptyHeartbeat    *messages.Heartbeat
	inlineUpdates     [inlineUpdateCount]statusUpdate // The backing array of pendingUpdates while they fit.
}

// statusUpdate is the completion of a container or, if completed is nil, the start of one.
type statusUpdate struct {
	startedID messages.ContainerID
	completed *messages.Exit
}

func (n *NodeManager) queueStatusUpdate(env actors.Env, update statusUpdate) {
	n.updater.pendingUpdates = append(n.updater.pendingUpdates, update)
	n.updater.lastSeq++
	n.scheduleHeartbeat(env)
}

// scheduleHeartbeat sets the timer for the next heartbeat, unless it is set or the heartbeat can be skipped.
func (n *NodeManager) scheduleHeartbeat(env actors.Env) {
	updater := &n.updater
	if !n.isUp || updater.scheduledTime < messages.Never || n.canSkipHeartbeat() {
		return
	}
	earliestTime := max(env.Now(), updater.lastHeartbeatTime+1)
	nextTime := actors.ComputeNextHeartbeatTime(earliestTime, updater.originTime, n.config.HeartbeatInterval)
	updater.startTimer(env, nextTime)
}

// scheduleOutOfBandHeartbeat moves the next heartbeat to now, as Hadoop's NodeManager does when a container ends. The
// containers that end in one millisecond share the heartbeat.
func (n *NodeManager) scheduleOutOfBandHeartbeat(env actors.Env) {
	if n.config.OutOfBandHeartbeats && n.isUp && n.updater.scheduledTime > env.Now() {
		n.updater.originTime = env.Now()
		n.updater.startTimer(env, env.Now())
	}
}

func (u *statusUpdater) startTimer(env actors.Env, time messages.Time) {
	u.scheduledTime = time
	env.StartTimer(time-env.Now(), heartbeatTimer{})
}

func (n *NodeManager) handleHeartbeatTimer(env actors.Env) {
	if env.Now() < n.updater.scheduledTime {
		return // An out-of-band heartbeat superseded the timer.
	}
	n.updater.scheduledTime = messages.Never
	n.updater.lastHeartbeatTime = env.Now()
	switch {
	case !n.isUp, n.canSkipHeartbeat():
	case len(n.updater.pendingUpdates) > 0:
		env.SendMessage(messages.RMAddr, n.buildHeartbeat())
	default:
		env.SendMessage(messages.RMAddr, n.updater.emptyHeartbeat)
	}
	n.scheduleHeartbeat(env)
}

// buildHeartbeat returns a heartbeat with every unacknowledged status update.
func (n *NodeManager) buildHeartbeat() *messages.Heartbeat {
	// One heap allocation holds the message and, typically, both of its lists.
	storage := new(struct {
		heartbeat messages.Heartbeat
		started   [inlineUpdateCount]messages.ContainerID
		completed [inlineUpdateCount]*messages.Exit
	})
	heartbeat := &storage.heartbeat
	heartbeat.Seq = n.updater.lastSeq
	heartbeat.Boot = n.bootTime
	heartbeat.Started = storage.started[:0]
	heartbeat.Ended = storage.completed[:0]
	for _, update := range n.updater.pendingUpdates {
		if update.completed != nil {
			heartbeat.Ended = append(heartbeat.Ended, update.completed)
		} else {
			heartbeat.Started = append(heartbeat.Started, update.startedID)
		}
	}
	return heartbeat
}

// acknowledgeUpdates removes the pending updates up to and including seq.
func (u *statusUpdater) acknowledgeUpdates(seq uint64) {
	if remainingCount := u.lastSeq - seq; seq <= u.lastSeq && remainingCount < uint64(len(u.pendingUpdates)) {
		u.pendingUpdates = slices.Delete(u.pendingUpdates, 0, len(u.pendingUpdates)-int(remainingCount))
	}
	if len(u.pendingUpdates) == 0 {
		u.pendingUpdates = u.inlineUpdates[:0]
	}
}

// resetForBoot discards the state of the previous boot. Timers cannot be cancelled, so their times are preserved.
func (u *statusUpdater) resetForBoot(bootTime messages.Time) {
	*u = statusUpdater{
		lastSeq:           actors.ComputeFirstSeq(bootTime),
		lastHeartbeatTime: bootTime,
		originTime:        u.originTime,
		scheduledTime:     u.scheduledTime,
		emptyHeartbeat:    &messages.Heartbeat{Boot: bootTime},
	}
	u.pendingUpdates = u.inlineUpdates[:0]
}

// registerNodeManager sends the ResourceManager of epoch every container that the node knows. It needs no retry timer:
// until the registration arrives, the ResourceManager answers each heartbeat with another Resync.
func (n *NodeManager) registerNodeManager(env actors.Env, epoch uint32) {
	request := &messages.RegisterNode{
		Seq:   n.updater.lastSeq,
		Boot:  n.bootTime,
		Epoch: epoch,
		Name:  n.config.Name,
		Rack:  n.config.Rack,
		Label: n.config.Label,
		Size:  messages.NewSize(n.config.Capability),
	}
	for _, container := range n.containers {
		request.Running = append(request.Running, container.allocation)
	}
	for _, entry := range n.tombstones {
		request.Ended = append(request.Ended, entry.status)
	}
	for _, update := range n.updater.pendingUpdates {
		if update.completed != nil {
			request.Ended = append(request.Ended, update.completed)
		}
	}
	env.SendMessage(messages.RMAddr, request)
}
