package check

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// Queue holds the memory limits of a queue in the default partition.
type Queue struct {
	Path string `json:"path"`
	Leaf bool   `json:"leaf"`
	// GuaranteeMB is the queue's share when all queues have demand. Under the Fair Scheduler, it is the steady fair
	// share.
	GuaranteeMB int64 `json:"guarantee_mb"`
	MaxMB       int64 `json:"max_mb"`
	// UserLimitMB is the maximum for one user, even if the cluster is idle.
	UserLimitMB int64 `json:"one_user_mb,omitempty"`
	// AMLimitMB is the maximum for all ApplicationMasters of the queue when all queues have demand.
	AMLimitMB int64 `json:"am_budget_mb,omitempty"`
}

// Amounts holds an amount of each resource type that the scheduler counts, by Hadoop's name for the type.
type Amounts map[string]int64

// Partition holds the limits of the queues in one partition.
type Partition struct {
	Label     string        `json:"label"` // Empty for the default partition.
	NodeCount int           `json:"nodes"`
	Total     Amounts       `json:"total"`
	Queues    []QueueLimits `json:"queues"` // Without the leaves that cannot access the partition.
}

// QueueLimits holds the limits of a queue in one partition, for a user who has no settings of their own. The fields
// mean the same as those of [Queue]. Those after Max are set only for a leaf.
type QueueLimits struct {
	Path          string  `json:"path"`
	Leaf          bool    `json:"leaf"`
	Guarantee     Amounts `json:"guarantee"`
	Max           Amounts `json:"max"`
	UserLimit     Amounts `json:"user_limit,omitempty"`
	AMLimit       Amounts `json:"am_limit,omitempty"`
	MaxAllocation Amounts `json:"max_container,omitempty"`
	// MaxRunningApps is nil if there is no limit.
	MaxRunningApps *int `json:"max_running_apps,omitempty"`
}

// queuePartition is a queue in one partition, with the limits that the scheduler reports for it.
type queuePartition struct {
	scheduler.StaticLimits
	path      string
	partition *scheduler.Partition
}

func (q *queuePartition) isLeaf() bool { return q.Queue != nil }

// formatName returns the path of the queue and, unless that is the default one, its partition.
func (q *queuePartition) formatName() string { return q.path + formatPartitionSuffix(q.partition.Name) }

// computeQueueLimits sets the cluster totals, Queues, Partitions and c.queues.
func (c *checker) computeQueueLimits() {
	cluster := c.cluster
	c.Scheduler = c.settings.Scheduler.SchedulerName()
	c.NodeCount = len(c.scenario.Plan.Nodes)
	c.MemoryMB = cluster.DefaultPartition().TotalResource.MemoryMB
	c.VCores = cluster.DefaultPartition().TotalResource.VCores
	for _, node := range c.scenario.Plan.Nodes {
		c.total = c.total.Add(node.Capability)
	}
	var paths []string
	for metrics := range cluster.QueueMetrics() {
		paths = append(paths, metrics.Path)
	}
	for _, partition := range cluster.Partitions() {
		if !partition.IsDefault() && partition.NodeCount == 0 {
			continue
		}
		table := Partition{
			Label:     partition.Name,
			NodeCount: partition.NodeCount,
			Total:     c.convertToAmounts(partition.TotalResource),
		}
		for _, path := range paths {
			queue := cluster.queryLimits(path, partition, "")
			if queue.isLeaf() && !queue.Queue.CanAccessLabel(partition.Name) {
				continue
			}
			c.queues = append(c.queues, queue)
			table.Queues = append(table.Queues, c.buildQueueLimits(&queue))
			if partition.IsDefault() {
				c.Queues = append(c.Queues, buildQueue(&queue))
			}
		}
		c.Partitions = append(c.Partitions, table)
	}
	if config, ok := c.settings.Scheduler.(*capacity.Config); ok {
		c.indexCapacityConfigs(config.Root)
	}
}

func buildQueue(queue *queuePartition) Queue {
	return Queue{
		Path:        queue.path,
		Leaf:        queue.isLeaf(),
		GuaranteeMB: queue.Guarantee.MemoryMB,
		MaxMB:       queue.Max.MemoryMB,
		UserLimitMB: queue.UserLimit.MemoryMB,
		AMLimitMB:   queue.AMLimit.MemoryMB,
	}
}

func (c *checker) buildQueueLimits(queue *queuePartition) QueueLimits {
	limits := QueueLimits{
		Path:      queue.path,
		Leaf:      queue.isLeaf(),
		Guarantee: c.convertToAmounts(queue.Guarantee),
		Max:       c.convertToAmounts(queue.Max),
	}
	if !queue.isLeaf() {
		return limits
	}
	limits.UserLimit = c.convertToAmounts(queue.UserLimit)
	limits.AMLimit = c.convertToAmounts(queue.AMLimit)
	limits.MaxAllocation = c.convertToAmounts(c.cluster.MaxAllocation(queue.Queue))
	if queue.MaxRunningApps < math.MaxInt32 {
		limits.MaxRunningApps = new(queue.MaxRunningApps)
	}
	return limits
}

func (c *checker) convertToAmounts(resources messages.Resources) Amounts {
	config := &c.settings.Common
	amounts := Amounts{}
	for dimension := range config.Calculator.DimensionCount() {
		amounts[config.ResourceTypeName(dimension)] = resources.AmountAt(dimension)
	}
	return amounts
}

func (c *checker) indexCapacityConfigs(config *capacity.QueueConfig) {
	c.capacityConfigs[config.Path] = config
	for _, child := range config.Children {
		c.indexCapacityConfigs(child)
	}
}

// formatPartitionSuffix returns the words that follow a queue's path to name the partition of label.
func formatPartitionSuffix(label string) string {
	if label == "" {
		return ""
	}
	return " in partition " + label
}

// formatPartitionName returns the name of the partition of label as a noun phrase.
func formatPartitionName(label string) string {
	if label == "" {
		return "the default partition"
	}
	return "partition " + label
}
