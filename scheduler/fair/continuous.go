package fair

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// SchedulingMode implements [scheduler.ModeReporter].
func (c *Config) SchedulingMode() scheduler.Mode {
	if c.ContinuousSchedulingInterval > 0 {
		return scheduler.ModeContinuous
	}
	return scheduler.ModeHeartbeat
}

// TickInterval implements [scheduler.PeriodicAllocator]. It returns 0 if continuous scheduling is disabled.
func (s *Scheduler) TickInterval() messages.Duration { return s.config.ContinuousSchedulingInterval }

// AllocateOnTick implements [scheduler.PeriodicAllocator] as Hadoop's continuousSchedulingAttempt. It schedules
// on each node that fits the minimum allocation, in descending order of unallocated memory.
//
// Hadoop sorts the nodes by inserting them into a set. As a result, among the nodes with equal
// unallocated memory only one is scheduled on per tick.
func (s *Scheduler) AllocateOnTick() {
	if s.config.ContinuousSchedulingInterval == 0 || !s.HasSchedulableWork() {
		return
	}
	minimumAllocation := s.cluster.Config.MinimumAllocation
	clear(s.seenUnallocatedMB)
	s.nodeBuffer = s.nodeBuffer[:0]
	for _, node := range s.cluster.Nodes() {
		unallocatedMB := node.Unallocated.MemoryMB
		if unallocatedMB >= minimumAllocation.MemoryMB && !s.seenUnallocatedMB[unallocatedMB] {
			s.seenUnallocatedMB[unallocatedMB] = true
			s.nodeBuffer = append(s.nodeBuffer, node)
		}
	}
	slices.SortFunc(s.nodeBuffer, func(a, b *scheduler.Node) int {
		return cmp.Compare(b.Unallocated.MemoryMB, a.Unallocated.MemoryMB)
	})
	for _, node := range s.nodeBuffer {
		if minimumAllocation.FitsIn(node.Unallocated) {
			s.AllocateOnNode(node)
		}
	}
}
