package proportional

import (
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// maxSkippableTerminationFactor is the highest NaturalTerminationFactor that rounds an excess of 2 MB down
// to zero.
const maxSkippableTerminationFactor = 0.2

// canSkipRound reports whether a round would select nothing, because nothing is pending or reserved and no
// queue is above its maximum.
//
// The ideal shares then equal the usage, except for a rounding remainder of up to 2 MB. With a higher
// NaturalTerminationFactor, or with CountReservedAsPending, Hadoop kills a container for that remainder. With
// the DominantResourceCalculator its error is much larger. No round is skipped under those settings.
func (p *editPolicy) canSkipRound(root *capacity.Queue) bool {
	if p.cluster.Config.Calculator.Dominant || p.config.CountReservedAsPending ||
		p.config.NaturalTerminationFactor > maxSkippableTerminationFactor {
		return false
	}
	for _, partition := range p.cluster.Partitions() {
		usage := root.PartitionUsage(partition)
		if usage.Pending.MemoryMB > 0 || usage.Reserved.MemoryMB > 0 {
			return false
		}
		if usage.Used.MemoryMB > usage.Guarantee.MemoryMB || hasQueueAboveMaximum(root, partition) {
			return false
		}
	}
	return true
}

// hasQueueAboveMaximum reports whether queue or a descendant uses more memory in partition than its maximum.
func hasQueueAboveMaximum(queue *capacity.Queue, partition *scheduler.Partition) bool {
	usage := queue.PartitionUsage(partition)
	if usage.Used.MemoryMB == 0 {
		return false
	}
	for _, child := range queue.Children {
		if hasQueueAboveMaximum(child, partition) {
			return true
		}
	}
	return usage.Used.MemoryMB > usage.Max.MemoryMB
}
