package explain

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// This file proposes changes to the capacities of the Capacity Scheduler's queues. Each value is in the unit of the
// existing setting: a percentage, a weight or absolute resources.

// The bounds of a proposed capacity.
const (
	minCapacityGrowth = 1.2  // As a multiple of the current guarantee.
	maxCapacityGrowth = 1000 // As a multiple of the current guarantee.
	minBaseWeight     = 0.1  // Replaces a smaller weight before it is multiplied.
	maxQueueWeight    = 10000
)

// findPartitionConfig returns the configuration of queue for the partition of the request, or the zero value.
func (c *capacityExplainer) findPartitionConfig(queue *capacity.Queue) capacity.PartitionConfig {
	if config := queue.FindPartitionConfig(c.request.Partition.Name); config != nil {
		return *config
	}
	return capacity.PartitionConfig{}
}

// formatAbsoluteCapacity returns resources in Hadoop's syntax, quoted so that YAML does not parse it as a list.
func (c *capacityExplainer) formatAbsoluteCapacity(resources messages.Resources) string {
	parts := []string{fmt.Sprintf("memory=%d,vcores=%d", resources.MemoryMB, resources.VCores)}
	for i, name := range c.commonConfig.CustomTypes {
		parts = append(parts, fmt.Sprintf("%s=%d", name, resources.Custom[i]))
	}
	return `"[` + strings.Join(parts, ",") + `]"`
}

// proposeHigherMaxCapacity proposes a maximum-capacity that covers required, for queue and for each ancestor whose
// maximum is too low.
func (c *capacityExplainer) proposeHigherMaxCapacity(cost int, queue *capacity.Queue, required messages.Resources) {
	if queue.Parent == nil {
		return
	}
	required = required.Min(c.request.Partition.TotalResource)
	var changes []any
	for ; queue.Parent != nil; queue = queue.Parent {
		configured := c.findPartitionConfig(queue).MaxCapacity
		effective := c.queueUsage(queue).Max
		key := formatCapacityKey(queue, c.qualifySetting(maxCapacitySetting))
		switch {
		case c.computeRatio(required, effective) <= 1 && len(changes) > 0:
		case configured.Unit == capacity.UnitAbsolute || configured.Unit == capacity.UnitVector:
			changes = append(changes, key, c.formatAbsoluteCapacity(required.Max(effective)))
		case configured.ValueOrDefault(capacity.UnitPercentage, 100) < 100:
			// Add one percentage point, because Hadoop's arithmetic can give one megabyte less than the exact value.
			percent := math.Floor(100*c.computeRatio(required, c.queueUsage(queue.Parent).Max)) + 1
			changes = append(changes, key, min(percent, 100))
		}
	}
	c.proposeFix(cost, changes...)
}

// proposeHigherCapacity proposes, for the leaf and separately for each ancestor, to multiply its guarantee by factor
// at the expense of its siblings.
func (c *capacityExplainer) proposeHigherCapacity(factor float64) {
	factor = min(max(factor, minCapacityGrowth), maxCapacityGrowth)
	for queue := c.leaf; queue.Parent != nil; queue = queue.Parent {
		usage := c.queueUsage(queue)
		configured := c.findPartitionConfig(queue).Capacity
		key := formatCapacityKey(queue, c.qualifySetting(capacitySetting))
		percent := float64(configured.ValueOrDefault(capacity.UnitPercentage, 0))
		switch {
		case len(queue.Parent.Children) == 1 && !isAutoCreated(queue) && !usage.Guarantee.IsZero():
			// There is no sibling to take capacity from.
		case configured.Unit == capacity.UnitWeight:
			weight := max(float64(configured.ValueOrDefault(capacity.UnitWeight, 1)), minBaseWeight)
			c.proposeFix(costBroad, key, fmt.Sprintf("%gw", min(roundUpSetting(weight*factor*factor), maxQueueWeight)))
		case configured.Unit == capacity.UnitAbsolute:
			guarantee := scheduler.MultiplyAndRoundUp(usage.Guarantee, factor).Min(usage.Max)
			c.proposeFix(costBroad, key, c.formatAbsoluteCapacity(guarantee))
		case configured.Unit == capacity.UnitVector:
		case percent == 0:
			// Zero cannot be scaled: propose the queue's demand, up to half of the parent.
			demandRatio := c.computeRatio(usage.Used.Add(c.computeDemand()), c.request.Partition.TotalResource)
			c.proposeFix(costBroad, key, min(math.Ceil(100*demandRatio), 50))
		default:
			// The siblings keep at least a fifth of their capacity.
			newPercent := min(math.Ceil(percent*factor), math.Floor(100-(100-percent)/5))
			if newPercent > percent {
				c.proposeFix(costBroad, key, newPercent)
			}
		}
	}
}

// proposeDefaultPartition proposes to make partition the leaf's default-node-label-expression and, if the leaf has
// no guarantee there, to do so together with access and a capacity.
func (c *capacityExplainer) proposeDefaultPartition(partition *scheduler.Partition) {
	changes := []any{c.formatLeafKey(defaultLabelSetting), cmp.Or(partition.Name, "null")}
	c.proposeFix(costTargeted, changes...)
	if !partition.IsDefault() && c.leaf.PartitionUsage(partition).Guarantee.IsZero() {
		c.proposeFix(costBroad+1, append(changes, c.buildPartitionAccessChanges(partition)...)...)
	}
}

// buildPartitionAccessChanges returns the keys and values that give access and a capacity in partition to the leaf and
// to each ancestor without a guarantee there. A queue gets half of a parent that has a guarantee, and otherwise all.
func (c *capacityExplainer) buildPartitionAccessChanges(partition *scheduler.Partition) []any {
	var changes []any
	for queue := c.leaf; queue != nil && queue.PartitionUsage(partition).Guarantee.IsZero(); queue = queue.Parent {
		percent := 100
		if queue.Parent != nil && !queue.Parent.PartitionUsage(partition).Guarantee.IsZero() {
			percent = 50
		}
		changes = append(changes,
			formatCapacityKey(queue, "accessible-node-labels"), "*",
			formatCapacityKey(queue, formatPartitionSetting(partition, capacitySetting)), percent)
	}
	return changes
}

// proposeIntraQueueFixes proposes to divide the leaf's resources differently, if its other applications hold them.
func (c *capacityExplainer) proposeIntraQueueFixes() {
	if !c.hasCompetitorInSameQueue() {
		return
	}
	orderingPolicyKey := c.formatLeafKey(orderingPolicySetting)
	c.proposeFix(costBroad, orderingPolicyKey, "fair")
	c.proposeFix(costBroad+1, c.formatLeafKey(maxParallelAppsSetting), 1)
	c.proposeFix(costBroad+2,
		monitorEnableKey, true, intraQueuePreemptionKey, true, c.formatLeafKey(minUserPercentSetting), 50)
	c.proposeFix(costExtension+2, monitorEnableKey, true, preemptionPolicyKey, "surgical",
		intraQueuePreemptionKey, true, orderingPolicyKey, "fair")
}

func (c *capacityExplainer) proposeShareFixes() {
	usage := c.queueUsage(c.leaf)
	demand := c.computeDemand()
	c.proposeHigherCapacity(c.computeRatio(usage.Used.Add(demand), usage.Guarantee))
	if c.isPartitionDominatedByAMs() {
		amPercent := c.capacityApp.ComputeLimitInputs(c.request.Partition).MaxAMResourcePercent
		c.proposeFix(costTargeted, c.formatLeafKey(c.resolveAMPercentSetting()), roundUpSetting(float64(amPercent)/2))
	}
	c.proposeIntraQueueFixes()
	switch competitor := c.findLargestCompetitor(); {
	case competitor == nil:
	case competitor.Queue != c.leaf.Path:
		c.proposeLowerMaxCapacity(c.findQueue(competitor.Queue), demand)
	case competitor.User != c.app.User:
		// Limit each user to half of the queue's current usage, which leaves resources for a second user.
		factor := roundUpSetting(c.computeRatio(usage.Used, usage.Guarantee) / 2)
		c.proposeFix(costBroad+2, c.formatLeafKey(userLimitFactorSetting), factor)
	}
}

// proposeLowerMaxCapacity proposes a maximum-capacity for a competing queue that is its allocation minus demand, but
// not less than its guarantee.
func (c *capacityExplainer) proposeLowerMaxCapacity(queue *capacity.Queue, demand messages.Resources) {
	usage := c.queueUsage(queue)
	maximum := usage.Used.Sub(usage.Reserved).Sub(demand).Max(usage.Guarantee)
	key := formatCapacityKey(queue, c.qualifySetting(maxCapacitySetting))
	if c.findPartitionConfig(queue).Capacity.Unit == capacity.UnitAbsolute {
		c.proposeFix(costBroad+1, key, c.formatAbsoluteCapacity(maximum))
		return
	}
	parentMaximumMB := max(c.queueUsage(queue.Parent).Max.MemoryMB, 1)
	c.proposeFix(costBroad+1, key, min(math.Ceil(100*float64(maximum.MemoryMB)/float64(parentMaximumMB)), 99))
}
