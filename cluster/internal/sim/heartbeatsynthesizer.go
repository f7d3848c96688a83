package sim

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/nm"
	"github.com/yarnlab/yarnlab/cluster/internal/network"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// heartbeatSynthesizer generates the idle heartbeats that nodes skip, but only while the ResourceManager has
// schedulable work. It can generate a heartbeat after its send time, because send times follow from the node's last
// real heartbeat, and a heartbeat's DeliveryPlan is a pure function of its send time. Nodes skip heartbeats only if the
// network's delay is below the heartbeat interval.
type heartbeatSynthesizer struct {
	simulator          *Simulator
	heartbeatInterval  messages.Duration
	minDelay, maxDelay messages.Duration // Bounds on a heartbeat's network delay.
	nodeExpiryInterval messages.Duration

	nodes            []synthesizedNode // By node ID.
	startedNodeCount int
	wheel            *heartbeatWheel // The nodes that skip their idle heartbeats.

	// cursorTime is the earliest send time that has not been considered. nextSendTime is at or after it, and no node
	// has a heartbeat between the two.
	cursorTime, nextSendTime messages.Time
}

// synthesizedNode is the heartbeat schedule of one node.
type synthesizedNode struct {
	heartbeatOffset messages.Duration
	// lastRealSendTime is when the NodeManager itself last sent a heartbeat, or else its join time.
	lastRealSendTime    messages.Time
	skipsIdleHeartbeats bool
	hasStarted          bool
}

// synthesizedHeartbeat is the typed nil that represents a synthesized heartbeat in flight.
var synthesizedHeartbeat *messages.Heartbeat

func newHeartbeatSynthesizer(simulator *Simulator, runPlan *plan.Plan) *heartbeatSynthesizer {
	minDelay, maxDelay := simulator.network.ComputeDelayBounds()
	s := &heartbeatSynthesizer{
		simulator:          simulator,
		heartbeatInterval:  runPlan.Hadoop.NodeHeartbeatInterval,
		minDelay:           minDelay,
		maxDelay:           maxDelay,
		nodeExpiryInterval: runPlan.Hadoop.NodeExpiryInterval,
		nodes:              make([]synthesizedNode, 1),
		wheel:              newHeartbeatWheel(runPlan.Hadoop.NodeHeartbeatInterval),
	}
	nodeIDs := make([]messages.NodeID, len(runPlan.Nodes))
	for i := range nodeIDs {
		nodeIDs[i] = messages.NodeID(i + 1)
	}
	s.addNodes(nodeIDs)
	return s
}

// addNodes includes nodeIDs, which must be the next ids. It must precede step 4 of the current millisecond.
func (s *heartbeatSynthesizer) addNodes(nodeIDs []messages.NodeID) {
	for _, nodeID := range nodeIDs {
		config := s.simulator.roles.factory.NewNodeManagerConfig(nodeID)
		s.nodes = append(s.nodes, synthesizedNode{
			heartbeatOffset:     config.HeartbeatOffset,
			lastRealSendTime:    max(config.JoinTime, s.simulator.queue.now),
			skipsIdleHeartbeats: config.SkipIdleHeartbeats,
		})
		if config.SkipIdleHeartbeats {
			s.wheel.insertEntry(wheelEntry{offset: config.HeartbeatOffset, nodeID: nodeID})
		}
	}
	if s.wheel.entryCount > 0 {
		s.setCursorTime(s.cursorTime)
	}
}

// markNodeStarted records that nodeID has sent a registration. A node that has not cannot be missing at the
// ResourceManager, so nodes that are still to join do not make heartbeats necessary.
func (s *heartbeatSynthesizer) markNodeStarted(nodeID messages.NodeID) {
	if node := &s.nodes[nodeID]; !node.hasStarted {
		node.hasStarted = true
		s.startedNodeCount++
	}
}

func (s *heartbeatSynthesizer) setCursorTime(cursorTime messages.Time) {
	s.cursorTime = cursorTime
	s.nextSendTime = s.wheel.findNextSendTime(cursorTime)
}

// recordRealHeartbeat restarts the schedule of nodeID, which is sending a heartbeat in step 3. It first accounts for
// the skipped heartbeats of the old schedule, of which the last may still be in flight.
func (s *heartbeatSynthesizer) recordRealHeartbeat(nodeID messages.NodeID) {
	node := &s.nodes[nodeID]
	if !node.skipsIdleHeartbeats {
		return
	}
	now := s.simulator.queue.now
	s.updateLastHeartbeatTime(nodeID)
	if offset := now % s.heartbeatInterval; offset != node.heartbeatOffset {
		sendTime := actors.ComputeNextHeartbeatTime(now-s.heartbeatInterval, node.heartbeatOffset, s.heartbeatInterval)
		if sendTime >= max(s.cursorTime, now-s.maxDelay) {
			s.scheduleArrivals(nodeID, sendTime, 0)
		}
		s.wheel.removeEntry(wheelEntry{offset: node.heartbeatOffset, nodeID: nodeID})
		s.wheel.insertEntry(wheelEntry{offset: offset, nodeID: nodeID})
		node.heartbeatOffset = offset
		s.nextSendTime = min(s.nextSendTime, now+s.heartbeatInterval)
	}
	node.lastRealSendTime = now
}

// isNeeded reports whether a skipped heartbeat could change the scheduler's state.
func (s *heartbeatSynthesizer) isNeeded() bool {
	return s.wheel.entryCount > 0 && s.simulator.resourceManager.HasSchedulableWork(s.startedNodeCount)
}

// peekNextTime returns the earliest possible arrival of the next skipped heartbeat, or Never if none is needed.
func (s *heartbeatSynthesizer) peekNextTime() messages.Time {
	if !s.isNeeded() {
		return messages.Never
	}
	return max(s.nextSendTime+s.minDelay, s.simulator.queue.now)
}

// synthesizeHeartbeats schedules the skipped heartbeats that can arrive now or are still in flight. Arrivals in the
// current millisecond have already been processed up to lastNodeID.
func (s *heartbeatSynthesizer) synthesizeHeartbeats(lastNodeID messages.NodeID) {
	now := s.simulator.queue.now
	if s.nextSendTime < now-s.maxDelay {
		s.setCursorTime(now - s.maxDelay)
	}
	for s.nextSendTime+s.minDelay <= now {
		for _, entry := range s.wheel.listEntries(s.nextSendTime) {
			s.scheduleArrivals(entry.nodeID, s.nextSendTime, lastNodeID)
		}
		s.setCursorTime(s.nextSendTime + 1)
	}
}

// scheduleArrivals schedules the heartbeat of nodeID at sendTime, if the node skipped it. It omits arrivals in the
// past, and those in the current millisecond unless nodeID is above lastNodeID.
func (s *heartbeatSynthesizer) scheduleArrivals(
	nodeID messages.NodeID, sendTime messages.Time, lastNodeID messages.NodeID,
) {
	if sendTime <= s.nodes[nodeID].lastRealSendTime {
		return
	}
	simulator := s.simulator
	deliveryPlan := s.computeDelivery(nodeID, sendTime)
	for _, delay := range deliveryPlan.Delays[:deliveryPlan.CopyCount] {
		if arrivalTime := sendTime + delay; arrivalTime > simulator.queue.now {
			entry := delivery{message: synthesizedHeartbeat, from: messages.NMAddr(nodeID), to: messages.RMAddr}
			simulator.queue.pushDelivery(arrivalTime, entry)
		} else if arrivalTime == simulator.queue.now && nodeID > lastNodeID {
			arrival := heartbeatArrival{nodeID: nodeID, heartbeat: synthesizedHeartbeat}
			simulator.heartbeatArrivals = append(simulator.heartbeatArrivals, arrival)
		}
	}
}

func (s *heartbeatSynthesizer) computeDelivery(nodeID messages.NodeID, sendTime messages.Time) network.DeliveryPlan {
	return s.simulator.network.ComputeDelivery(messages.NMAddr(nodeID), messages.RMAddr, synthesizedHeartbeat, sendTime)
}

func (s *heartbeatSynthesizer) getEmptyHeartbeat(nodeID messages.NodeID) *messages.Heartbeat {
	return s.simulator.roles.findOrCreateRole(messages.NMAddr(nodeID)).(*nm.NodeManager).EmptyHeartbeat()
}

// updateLastHeartbeatTimes calls updateLastHeartbeatTime for every node that skips its idle heartbeats.
func (s *heartbeatSynthesizer) updateLastHeartbeatTimes() {
	for i := range s.nodes {
		if s.nodes[i].skipsIdleHeartbeats {
			s.updateLastHeartbeatTime(messages.NodeID(i))
		}
	}
}

// updateLastHeartbeatTime gives the ResourceManager's liveness monitor the time at which the latest skipped heartbeat
// of nodeID would have arrived. It searches backwards past dropped heartbeats, for at most the node expiry interval.
func (s *heartbeatSynthesizer) updateLastHeartbeatTime(nodeID messages.NodeID) {
	now := s.simulator.queue.now
	node := &s.nodes[nodeID]
	cutoffTime := max(node.lastRealSendTime, now-s.nodeExpiryInterval-s.heartbeatInterval)
	sendTime := actors.ComputeNextHeartbeatTime(now-s.heartbeatInterval, node.heartbeatOffset, s.heartbeatInterval)
	for hasArrived := false; !hasArrived && sendTime > cutoffTime; sendTime -= s.heartbeatInterval {
		deliveryPlan := s.computeDelivery(nodeID, sendTime)
		for _, delay := range deliveryPlan.Delays[:deliveryPlan.CopyCount] {
			if arrivalTime := sendTime + delay; arrivalTime < now {
				s.simulator.resourceManager.RecordHeartbeat(nodeID, arrivalTime)
				hasArrived = true
			}
		}
	}
}
