package check

import (
	"fmt"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// guaranteeTolerance is the fraction of a guarantee that Hadoop's rounding may lose without a finding.
const guaranteeTolerance = 0.01

// hasConfiguredShare reports whether the weight or capacity of queue is greater than zero.
func (c *checker) hasConfiguredShare(queue *queuePartition) bool {
	if running, ok := c.cluster.Scheduler.(*fair.Scheduler); ok {
		return running.LookupQueueConfig(queue.path).Weight > 0
	}
	config := c.capacityConfigs[queue.path]
	if config == nil {
		return false
	}
	partitionConfig := config.FindPartitionConfig(queue.partition.Name)
	return partitionConfig != nil && partitionConfig.Capacity.Entries[0].Value > 0
}

// formatGuaranteeSetting returns the name of the setting that states a guarantee in partition.
func (c *checker) formatGuaranteeSetting(partition *scheduler.Partition) string {
	if c.isCapacityScheduler() {
		return hadoop.FormatLabelPrefix(partition.Name) + "capacity"
	}
	return "minResources"
}

// checkZeroGuarantees reports leaf queues whose share is not zero, but smaller than the minimum allocation.
func (c *checker) checkZeroGuarantees() {
	minimum := c.settings.Common.MinimumAllocation
	for i := range c.queues {
		queue := &c.queues[i]
		guarantee := queue.Guarantee
		if !c.isCapacityScheduler() {
			guarantee = guarantee.Max(withoutMemory(minimum))
		}
		dimension, isTooSmall := c.findExcess(minimum, guarantee, 0)
		if !queue.isLeaf() || !isTooSmall || queue.partition.NodeCount == 0 || !c.hasConfiguredShare(queue) {
			continue
		}
		c.addFinding(Finding{
			Code:     "zero-guarantee",
			Position: c.findQueuePosition(queue.path, c.formatGuaranteeSetting(queue.partition)),
			Text: fmt.Sprintf("the guarantee of %s rounds to zero containers: it is %s, "+
				"and the minimum allocation is %s",
				queue.formatName(), c.formatAmount(guarantee, dimension), c.formatAmount(minimum, dimension)),
			Fix: "increase the queue's share, or decrease the minimum allocation",
		})
	}
}

// withoutMemory returns the other types of resources. They replace those of a fair share, which are zero unless the
// scheduling policy is drf.
func withoutMemory(resources messages.Resources) messages.Resources {
	resources.MemoryMB = 0
	return resources
}

// checkGuaranteesCanBeMet reports guarantees that exceed the maximum of their queue, or that add up to more than the
// parent has.
func (c *checker) checkGuaranteesCanBeMet() {
	type queueKey struct {
		path      string
		partition *scheduler.Partition
	}
	childMinimums := map[queueKey]messages.Resources{}
	for _, queue := range c.queues {
		key := queueKey{path: scheduler.ParentPath(queue.path), partition: queue.partition}
		childMinimums[key] = childMinimums[key].Add(queue.ConfiguredMinimum)
	}
	for i := range c.queues {
		queue := &c.queues[i]
		if queue.partition.NodeCount == 0 {
			continue
		}
		setting := c.formatGuaranteeSetting(queue.partition)
		finding := Finding{Code: "unmet-guarantee", Position: c.findQueuePosition(queue.path, setting)}
		promised := queue.ConfiguredMinimum
		if c.isCapacityScheduler() {
			promised = promised.Max(queue.Guarantee)
		}
		if dimension, ok := c.findExcess(promised, queue.Max, guaranteeTolerance); ok {
			finding.Text = fmt.Sprintf("the guarantee of %s cannot be met: it is %s, and the queue can use at most %s",
				queue.formatName(), c.formatAmount(promised, dimension), c.formatAmount(queue.Max, dimension))
			finding.Fix = fmt.Sprintf("lower its %s, raise its maximum and those of its ancestors, or add nodes",
				setting)
			c.addFinding(finding)
			continue
		}
		available := queue.Guarantee
		if !c.isCapacityScheduler() {
			available = available.Max(withoutMemory(queue.Max))
		}
		sum := childMinimums[queueKey{path: queue.path, partition: queue.partition}]
		if dimension, ok := c.findExcess(sum, available, guaranteeTolerance); ok {
			finding.Text = fmt.Sprintf("the guarantees of the children of %s cannot all be met: they add up to %s, "+
				"and it has %s when all queues are busy",
				queue.formatName(), c.formatAmount(sum, dimension), c.formatAmount(available, dimension))
			finding.Fix = fmt.Sprintf("lower their %s, or give %s more resources", setting, queue.path)
			c.addFinding(finding)
		}
	}
}

// checkBorrowedPartitions reports a queue that has a maximum in a non-exclusive partition, and requests without a label
// that can take more than that.
func (c *checker) checkBorrowedPartitions() {
	for i := range c.queues {
		queue := &c.queues[i]
		total := queue.partition.TotalResource
		workload := c.workloads[workloadKey{queuePath: queue.path}]
		if queue.partition.Exclusive || workload == nil || queue.Max.MemoryMB == 0 ||
			queue.Max.MemoryMB >= total.MemoryMB {
			continue
		}
		setting := hadoop.FormatLabelPrefix(queue.partition.Name) + "maximum-capacity"
		c.addFinding(Finding{
			Code:     "borrowed-partition",
			Position: c.findQueuePosition(queue.path, setting),
			Text: fmt.Sprintf("%s can borrow all %s of the shared partition %s, in spite of its maximum of %s there: "+
				"that does not apply to requests without a label", queue.path, formatMemory(total.MemoryMB),
				queue.partition.Name, formatMemory(queue.Max.MemoryMB)),
			Fix: fmt.Sprintf("--set labels.%s=exclusive", queue.partition.Name),
		})
	}
}

// findExcess returns the first resource type that the scheduler counts and in which amount exceeds limit by more than
// the fraction tolerance.
func (c *checker) findExcess(amount, limit messages.Resources, tolerance float64) (dimension int, ok bool) {
	for dimension := range c.settings.Common.Calculator.DimensionCount() {
		if float64(amount.AmountAt(dimension)) > (1+tolerance)*float64(limit.AmountAt(dimension)) {
			return dimension, true
		}
	}
	return 0, false
}
