package capacity

import (
	"math/bits"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

const bitsPerWord = 64

// asyncNodeList is the list of nodes that a pass of asynchronous scheduling iterates over.
type asyncNodeList struct {
	nodes       []*scheduler.Node
	schedulable []uint64 // A bitset over nodes. A bit is set if the node's status is not nodeFull.
	passCount   uint64
}

func (l *asyncNodeList) addNode(node *scheduler.Node) (index int) {
	if len(l.nodes)%bitsPerWord == 0 {
		l.schedulable = append(l.schedulable, 0)
	}
	l.nodes = append(l.nodes, node)
	return len(l.nodes) - 1
}

// removeNode moves the last node to the index of node, whose status must be nodeFull.
func (l *asyncNodeList) removeNode(node *scheduler.Node) {
	lastIndex := len(l.nodes) - 1
	moved := unwrapNode(l.nodes[lastIndex])
	moved.asyncIndex = unwrapNode(node).asyncIndex
	l.nodes[moved.asyncIndex] = l.nodes[lastIndex]
	l.setSchedulable(moved.asyncIndex, moved.status != nodeFull)
	l.setSchedulable(lastIndex, false)
	l.nodes[lastIndex] = nil
	l.nodes = l.nodes[:lastIndex]
	l.schedulable = l.schedulable[:(lastIndex+bitsPerWord-1)/bitsPerWord]
}

func (l *asyncNodeList) setSchedulable(index int, schedulable bool) {
	l.schedulable[index/bitsPerWord] &^= 1 << (index % bitsPerWord)
	if schedulable {
		l.schedulable[index/bitsPerWord] |= 1 << (index % bitsPerWord)
	}
}

// findSchedulable returns the lowest index of a schedulable node that is at least start, or len(l.nodes).
func (l *asyncNodeList) findSchedulable(start int) int {
	for index := start; index < len(l.nodes); index += bitsPerWord - index%bitsPerWord {
		if word := l.schedulable[index/bitsPerWord] >> (index % bitsPerWord); word != 0 {
			return index + bits.TrailingZeros64(word)
		}
	}
	return len(l.nodes)
}

// chooseStartIndex returns the index at which the next pass starts. As in Hadoop it is random, so the node that a
// container gets varies between seeds as it does between real runs.
func (l *asyncNodeList) chooseStartIndex(state *scheduler.ClusterState) int {
	l.passCount++
	index, _ := bits.Mul64(state.ComputeRandomValue(l.passCount), uint64(len(l.nodes)))
	return int(index)
}

// SchedulingMode implements [scheduler.ModeReporter].
func (c *Config) SchedulingMode() scheduler.Mode {
	if c.AsyncSchedulingInterval > 0 {
		return scheduler.ModeAsynchronous
	}
	return scheduler.ModeHeartbeat
}

// TickInterval implements [scheduler.PeriodicAllocator].
func (s *Scheduler) TickInterval() messages.Duration { return s.config.AsyncSchedulingInterval }

// AllocateOnTick implements [scheduler.PeriodicAllocator]. It visits each node, and makes at most one assignment on
// it. As in Hadoop, the node at which it starts is visited again at the end.
func (s *Scheduler) AllocateOnTick() {
	if s.config.AsyncSchedulingInterval > 0 && len(s.asyncNodes.nodes) > 0 && s.HasSchedulableWork() {
		start := s.asyncNodes.chooseStartIndex(s.state)
		s.allocateOnNodeRange(start, len(s.asyncNodes.nodes))
		s.allocateOnNodeRange(0, start+1)
	}
}

// allocateOnNodeRange visits the schedulable nodes with an index in [start, end), except those that have missed
// heartbeats.
func (s *Scheduler) allocateOnNodeRange(start, end int) {
	list := &s.asyncNodes
	for i := list.findSchedulable(start); i < end && s.HasSchedulableWork(); i = list.findSchedulable(i + 1) {
		if node := list.nodes[i]; s.state.IsNodeResponsive(node) && s.hasWorkOnNode(node) {
			s.allocateContainersToNode(node, 1)
		}
	}
}
