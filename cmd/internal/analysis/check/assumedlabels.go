package check

import (
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// buildCluster returns an idle cluster with settings and the nodes of the scenario. The files of a bare configuration
// do not say which node has which label, so each label that its queues use gets a copy of the nodes.
func (c *checker) buildCluster(settings *hadoop.Settings) *idleCluster {
	input := c.scenario.Plan
	config := settings.Common
	labels := slices.Clone(input.Labels)
	nodes := slices.Clone(input.Nodes)
	for _, label := range c.assumedLabels {
		config.NodeLabelsEnabled = true
		labels = append(labels, plan.Label{Name: label, Exclusive: true})
		for _, node := range input.Nodes {
			node.Name = label + "-" + node.Name
			node.Label = label
			nodes = append(nodes, node)
		}
	}
	return newIdleCluster(config, settings.Scheduler, labels, nodes)
}

// assumeLabels sets c.assumedLabels, if the input is a bare configuration whose nodes have no labels.
func (c *checker) assumeLabels() {
	config, ok := c.settings.Scheduler.(*capacity.Config)
	if !ok || c.scenario.Request.Path != "" || len(c.scenario.Plan.Labels) > 0 {
		return
	}
	common := &c.settings.Common
	labels := appendUsedLabels([]string{common.AMNodeLabel, common.DefaultAMNodeLabel}, config.Root)
	slices.Sort(labels)
	for _, label := range slices.Compact(labels) {
		if label != "" {
			c.assumedLabels = append(c.assumedLabels, label)
			c.Notes = append(c.Notes, source.Warningf(source.Position{},
				"partition %s is assumed to be exclusive, with as many nodes as the default partition", label))
		}
	}
}

// appendUsedLabels appends each label that a queue in the subtree of config has a capacity in or uses by default.
func appendUsedLabels(labels []string, config *capacity.QueueConfig) []string {
	labels = append(labels, config.DefaultLabel)
	for _, partition := range config.PartitionConfigs {
		if partition.Capacity.Entries[0].Value > 0 {
			labels = append(labels, partition.Label)
		}
	}
	for _, child := range config.Children {
		labels = appendUsedLabels(labels, child)
	}
	return labels
}
