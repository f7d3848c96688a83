package sim

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/cluster/internal/network"
	"github.com/yarnlab/yarnlab/messages"
)

// roleEnv implements [actors.Env] for the role at Simulator.currentAddr.
type roleEnv Simulator

func (e *roleEnv) Now() messages.Time { return e.queue.now }

func (e *roleEnv) ComputeRandomValue(key actors.Key) uint64 {
	return actors.ComputeRandomValue(e.seed, key)
}

func (e *roleEnv) StartTimer(delay messages.Duration, message messages.Message) {
	timer := delivery{message: message, from: e.currentAddr, to: e.currentAddr, generation: e.currentGeneration}
	e.queue.pushDelivery(e.queue.now+max(delay, 0), timer)
}

func (e *roleEnv) SendMessage(to messages.Addr, message messages.Message) {
	now := e.queue.now
	e.sentMessageCount++
	protocolMessage := message // The network classifies only the messages of the wire protocol.
	switch message := message.(type) {
	case *messages.Heartbeat:
		e.synthesizer.recordRealHeartbeat(e.currentAddr.NodeID())
	case *messages.RegisterNode:
		e.synthesizer.markNodeStarted(e.currentAddr.NodeID())
	case *actors.SuspendHeartbeats:
		protocolMessage = message.Request()
	}
	deliveryPlan := e.network.ComputeDelivery(e.currentAddr, to, protocolMessage, now)
	if _, isResume := message.(actors.ResumeHeartbeats); e.onMessage != nil && !isResume {
		e.onMessage(deliveryPlan.NewRecord(e.currentAddr, to, protocolMessage, now))
	}
	for _, delay := range deliveryPlan.Delays[:deliveryPlan.CopyCount] {
		entry := delivery{message: message, from: e.currentAddr, to: to}
		if _, isAllocate := protocolMessage.(*messages.Allocate); isAllocate && delay == messages.Millisecond {
			e.allocateRequests = append(e.allocateRequests, entry)
			e.allocateArrivalTime = now + delay
		} else {
			e.queue.pushDelivery(now+delay, entry)
		}
	}
	if deliveryPlan.CopyCount == 0 {
		if event, shouldRecord := network.NewDropEvent(e.currentAddr, to, protocolMessage); shouldRecord {
			e.RecordEvent(event)
		}
	}
}

func (e *roleEnv) RecordEvent(event messages.Event) {
	event.Time = e.queue.now
	if !e.keepsRunning && e.livelockDetector.InspectEvent(&event) {
		(*Simulator)(e).interruptRun()
	}
	e.recorder.RecordEvent(event)
	if event.Kind == messages.EventEnd {
		e.hasEnded = true
	}
}
