package liveruntime

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// livenessTracker follows the journal to know which containers, nodes and ResourceManager are running, because a role
// that has panicked or lost its process cannot record its own crash.
type livenessTracker struct {
	containers     map[messages.ContainerID]runningContainer
	isNodeUp       map[messages.NodeID]bool
	latestAttempts map[messages.AppID]uint32
	isRMUp         bool
}

type runningContainer struct {
	appID    messages.AppID
	nodeID   messages.NodeID
	memoryMB int64
	isAM     bool
	attempt  uint32
}

func newLivenessTracker() livenessTracker {
	return livenessTracker{
		containers:     map[messages.ContainerID]runningContainer{},
		isNodeUp:       map[messages.NodeID]bool{},
		latestAttempts: map[messages.AppID]uint32{},
	}
}

func (t *livenessTracker) addEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventGrant:
		if event.IsAM {
			t.latestAttempts[event.App] = event.Attempt
		}
	case messages.EventLaunch:
		t.containers[event.Container] = runningContainer{
			appID:    event.App,
			nodeID:   event.Node,
			memoryMB: event.MemoryMB,
			isAM:     event.IsAM,
			attempt:  t.latestAttempts[event.App],
		}
	case messages.EventExit:
		delete(t.containers, event.Container)
	case messages.EventNodeUp:
		t.isNodeUp[event.Node] = true
	case messages.EventNodeDown:
		t.isNodeUp[event.Node] = event.Recovered // A node that recovers keeps its containers, which can still be lost.
	case messages.EventRMUp, messages.EventRMDown:
		t.isRMUp = event.Kind == messages.EventRMUp
	}
}

// deriveCrashEffects returns the events of the crash, at crashTime, of the roles for which hasCrashed is true. An
// ApplicationMaster and its container end together, so it also returns a message to stop whichever has survived.
func (t *livenessTracker) deriveCrashEffects(crashTime messages.Time, hasCrashed func(messages.Addr) bool) (
	events []messages.Event, stopMessages []messages.DecodedEnvelope,
) {
	if t.isRMUp && hasCrashed(messages.RMAddr) {
		events = append(events, messages.Event{Kind: messages.EventRMDown, Time: crashTime})
	}
	for _, containerID := range slices.Sorted(maps.Keys(t.containers)) {
		container := t.containers[containerID]
		node := messages.NMAddr(container.nodeID)
		amAddr := messages.AMAddr(container.appID)
		if hasCrashed(node) {
			events = append(events, messages.Event{
				Kind:      messages.EventExit,
				Time:      crashTime,
				App:       container.appID,
				Container: containerID,
				Node:      container.nodeID,
				MemoryMB:  container.memoryMB,
				Cause:     messages.Cause_NODE_LOST,
			})
		}
		if !container.isAM || hasCrashed(node) == hasCrashed(amAddr) {
			continue
		}
		stop := messages.DecodedEnvelope{From: node, To: amAddr, Body: &messages.StopMaster{Attempt: container.attempt}}
		if hasCrashed(amAddr) {
			request := &messages.Stop{Container: containerID, Cause: messages.Cause_FAILED}
			stop = messages.DecodedEnvelope{From: amAddr, To: node, Body: request}
		}
		stop.Due = crashTime + messages.Millisecond
		stopMessages = append(stopMessages, stop)
	}
	for _, nodeID := range slices.Sorted(maps.Keys(t.isNodeUp)) {
		if t.isNodeUp[nodeID] && hasCrashed(messages.NMAddr(nodeID)) {
			events = append(events, messages.Event{
				Kind:        messages.EventNodeDown,
				Time:        crashTime,
				Node:        nodeID,
				EventDetail: &messages.EventDetail{},
			})
		}
	}
	return events, stopMessages
}
