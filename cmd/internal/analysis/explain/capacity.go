package explain

import (
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// The names of the Capacity Scheduler's per-queue settings.
const (
	capacitySetting          = "capacity"
	maxCapacitySetting       = "maximum-capacity"
	amPercentSetting         = "maximum-am-resource-percent"
	userLimitFactorSetting   = "user-limit-factor"
	minUserPercentSetting    = "minimum-user-limit-percent"
	maxParallelAppsSetting   = "max-parallel-apps"
	orderingPolicySetting    = "ordering-policy"
	defaultLabelSetting      = "default-node-label-expression"
	disablePreemptionSetting = "disable_preemption"
)

const managedTemplatePrefix = "leaf-queue-template."

// templatePrefixes are the prefixes under which a parent configures its auto-created queues, in order of precedence.
var templatePrefixes = [...]string{
	managedTemplatePrefix, "auto-queue-creation-v2.leaf-template.", "auto-queue-creation-v2.template.",
}

// capacityExplainer is the schedulerExplainer of the Capacity Scheduler.
type capacityExplainer struct {
	*diagnosisContext
	config      *capacity.Config
	capacityApp *capacity.App
	leaf        *capacity.Queue // The queue of the application.
}

// findQueue returns the queue with the given path, or c.leaf if there is none.
func (c *capacityExplainer) findQueue(path string) *capacity.Queue {
	for queue := range c.cluster.Scheduler.(*capacity.Scheduler).RootQueue().Subtree() {
		if queue.Path == path {
			return queue
		}
	}
	return c.leaf
}

// queueUsage returns the usage and the limits of queue in the partition of the request.
func (c *capacityExplainer) queueUsage(queue *capacity.Queue) *capacity.PartitionUsage {
	return queue.PartitionUsage(c.request.Partition)
}

// qualifySetting returns the name of a per-queue setting for the partition of the request.
func (c *capacityExplainer) qualifySetting(name string) string {
	return formatPartitionSetting(c.request.Partition, name)
}

func formatPartitionSetting(partition *scheduler.Partition, name string) string {
	return hadoop.FormatLabelPrefix(partition.Name) + name
}

// lookupQueueSetting returns the setting name of queue. It tries the queue's own key, the templates of its parent if
// it is auto-created, and the key for all queues, before it uses defaultValue.
func (c *capacityExplainer) lookupQueueSetting(queue *capacity.Queue, name string, defaultValue any) Setting {
	keys := []string{hadoop.FormatQueueKey(queue.Path, name)}
	if isAutoCreated(queue) {
		for _, prefix := range templatePrefixes {
			keys = append(keys, hadoop.FormatQueueKey(queue.Parent.Path, prefix+name))
		}
	}
	keys = append(keys, hadoop.CapacityPrefix+name)
	return lookupSetting(c.settings.Properties, defaultValue, keys...)
}

// lookupInheritedSetting returns the setting name of queue, or of its nearest ancestor that configures it.
func (c *capacityExplainer) lookupInheritedSetting(queue *capacity.Queue, name string, defaultValue any) Setting {
	for ancestor := queue; ancestor != nil; ancestor = ancestor.Parent {
		if setting := c.lookupQueueSetting(ancestor, name, defaultValue); setting.isConfigured() {
			return setting
		}
	}
	return c.lookupQueueSetting(queue, name, defaultValue)
}

// lookupCapacity returns the capacity setting of queue for the partition of the request.
func (c *capacityExplainer) lookupCapacity(queue *capacity.Queue) Setting {
	return c.lookupQueueSetting(queue, c.qualifySetting(capacitySetting), 0)
}

// isAutoCreated reports whether queue was created during the run and is not declared in the configuration.
func isAutoCreated(queue *capacity.Queue) bool {
	if queue.Parent == nil || queue.Parent.AutoCreation == capacity.AutoCreationDisabled {
		return false
	}
	return !slices.ContainsFunc(queue.Parent.QueueConfig.Children, func(child *capacity.QueueConfig) bool {
		return child.Path == queue.Path
	})
}

// formatCapacityKey returns the --set key of the setting name of queue. An auto-created queue needs Hadoop's full
// key, because a key under "queues." would declare the queue.
func formatCapacityKey(queue *capacity.Queue, name string) string {
	switch {
	case !isAutoCreated(queue):
		return formatQueueOverrideKey(queue.Path, name)
	case queue.Parent.AutoCreation == capacity.AutoCreationManaged:
		return hadoop.FormatQueueKey(queue.Parent.Path, managedTemplatePrefix+name)
	}
	return hadoop.FormatQueueKey(queue.Path, name)
}

// formatLeafKey returns the --set key of the setting name of the application's queue.
func (c *capacityExplainer) formatLeafKey(name string) string { return formatCapacityKey(c.leaf, name) }

func (c *capacityExplainer) proposeAllocationRateFixes() []Setting {
	const (
		nodeDelayKey           = hadoop.CapacityPrefix + "node-locality-delay"
		rackDelayKey           = hadoop.CapacityPrefix + "rack-locality-additional-delay"
		maxOffSwitchKey        = hadoop.CapacityPrefix + "per-node-heartbeat.maximum-offswitch-assignments"
		multipleAssignmentsKey = hadoop.CapacityPrefix + "per-node-heartbeat.multiple-assignments-enabled"
	)
	config := c.config
	if c.isDelayedForLocality() {
		c.proposeFix(costTargeted, nodeDelayKey, 0, rackDelayKey, 0)
		return []Setting{
			c.lookupProperty(nodeDelayKey, config.NodeLocalityDelay),
			c.lookupProperty(rackDelayKey, config.RackLocalityAdditionalDelay),
		}
	}
	c.proposeFix(costTargeted, c.formatLeafKey(orderingPolicySetting), "fair")
	c.proposeFix(costTargeted, maxOffSwitchKey, 100, multipleAssignmentsKey, true)
	return []Setting{
		c.lookupQueueSetting(c.leaf, orderingPolicySetting, "fifo"),
		c.lookupProperty(maxOffSwitchKey, config.MaxOffSwitchAssignments),
	}
}
