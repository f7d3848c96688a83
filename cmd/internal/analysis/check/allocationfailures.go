package check

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
	"github.com/yarnlab/yarnlab/scheduler"
)

// limitSettings holds, for each reason that is a queue's limit, the setting of each scheduler that raises it.
var limitSettings = map[messages.WaitReason]struct{ capacity, fair string }{
	messages.ReasonMaxRunningApps: {capacity: "max-parallel-apps", fair: "maxRunningApps"},
	messages.ReasonQueueAMLimit:   {capacity: "maximum-am-resource-percent", fair: "maxAMShare"},
	messages.ReasonUserAMLimit:    {capacity: "maximum-am-resource-percent"},
	messages.ReasonUserLimit:      {capacity: "user-limit-factor"},
	messages.ReasonQueueMax:       {capacity: "maximum-capacity", fair: "maxResources"},
}

// describeFailure returns a finding without a code, whose Text is a clause that gives the cause of blocked. queuePath
// is the queue of the blocked application.
func (c *checker) describeFailure(blocked *allocationFailure, queuePath string) Finding {
	if blocked.rejection != nil {
		return Finding{Text: blocked.rejection.Error(), Position: c.findQueuePosition(queuePath, "maxResources")}
	}
	constraint := &blocked.constraint
	if partition := c.cluster.FindPartition(constraint.Label); partition != nil && constraint.Label != "" {
		queue := c.cluster.queryLimits(queuePath, partition, "")
		if queue.Max.MemoryMB == 0 && partition.NodeCount > 0 {
			return c.describeMissingCapacity(&queue)
		}
	}
	settings, isLimit := limitSettings[constraint.Reason]
	if !isLimit {
		return c.describeNodeShortage(blocked)
	}
	setting := settings.fair
	if c.isCapacityScheduler() {
		setting = settings.capacity
	}
	if constraint.Reason == messages.ReasonQueueMax {
		setting = hadoop.FormatLabelPrefix(constraint.Label) + setting
	}
	if constraint.PerUser {
		return Finding{
			Text: fmt.Sprintf("the user's limit on running apps is %d", constraint.MaxAppCount),
			Fix:  "raise the user's " + setting,
		}
	}
	finding := Finding{
		Position: c.findQueuePosition(constraint.Queue, setting),
		Fix:      fmt.Sprintf("raise %s of %s", setting, constraint.Queue),
	}
	if constraint.Reason == messages.ReasonMaxRunningApps {
		finding.Text = fmt.Sprintf("%s of %s is %d", setting, constraint.Queue, constraint.MaxAppCount)
		return finding
	}
	wait := results.Wait{
		Reason:   constraint.Reason.String(),
		Queue:    constraint.Queue,
		Resource: c.settings.Common.ResourceTypeName(blocked.dimension),
		Used:     constraint.Used.AmountAt(blocked.dimension),
		Limit:    constraint.Limit.AmountAt(blocked.dimension),
	}
	finding.Text = terminal.DescribeWaitReason(&wait, queuePath)
	if constraint.Reason != messages.ReasonUserLimit { // A user above the limit gets no container of any size.
		finding.Text += ", and the container requires " + c.formatAmount(constraint.Requested, blocked.dimension)
	}
	return finding
}

// describeMissingCapacity describes a queue that may request a partition, but whose maximum there is zero.
func (c *checker) describeMissingCapacity(queue *queuePartition) Finding {
	setting := hadoop.FormatLabelPrefix(queue.partition.Name) + "capacity"
	return Finding{
		Position: c.findQueuePosition(queue.path, setting),
		Text:     fmt.Sprintf("%s has no capacity in partition %s", queue.path, queue.partition.Name),
		Fix: fmt.Sprintf("set %s for %s and each of its ancestors, or remove %s from its accessible-node-labels",
			setting, queue.path, queue.partition.Name),
	}
}

// describeNodeShortage describes a request that no limit blocks, but that fits on no node.
func (c *checker) describeNodeShortage(blocked *allocationFailure) Finding {
	constraint := &blocked.constraint
	finding := Finding{
		Position: c.scenario.Document.FieldPosition("nodes"),
		Text: fmt.Sprintf("no node of %s has %s available",
			formatPartitionName(constraint.Label), c.formatResources(constraint.Requested)),
		Fix: "request fewer or smaller containers, or add nodes",
	}
	switch partition := c.cluster.FindPartition(constraint.Label); {
	case partition == nil || partition.NodeCount == 0:
		finding.Text = formatPartitionName(constraint.Label) + " has no nodes"
		finding.Fix = "add nodes to it, or select another with the app's label or default-node-label-expression"
		isShared := func(partition *scheduler.Partition) bool { return !partition.Exclusive && partition.NodeCount > 0 }
		if constraint.Label == "" && blocked.amNode == nil && slices.ContainsFunc(c.cluster.Partitions(), isShared) {
			finding.Text += ", and an AM may not borrow a shared partition"
			finding.Fix = "--set " + hadoop.AMOnNonExclusiveKey + "=true"
		}
		return finding
	case constraint.Reason == messages.ReasonPlacement:
		finding.Text = fmt.Sprintf("no node that its blacklist and strict locality allow has %s available",
			c.formatResources(constraint.Requested))
		finding.Fix = "shorten the blacklist, or turn off strict"
	}
	if blocked.amNode != nil && blocked.amNode.Partition.Name == constraint.Label {
		finding.Text += " if the AM is on " + blocked.amNode.Name
	}
	return finding
}

// findQueuePosition returns the position of setting for the queue path, or else that of another setting of the queue.
func (c *checker) findQueuePosition(path, setting string) source.Position {
	return c.findPosition(hadoop.FormatQueueKey(path, setting), path+"."+setting, hadoop.CapacityPrefix+setting,
		hadoop.FormatQueueKey(path, "capacity"), path+".weight")
}

// formatAmount formats one resource type of resources.
func (c *checker) formatAmount(resources messages.Resources, dimension int) string {
	if dimension == 0 {
		return formatMemory(resources.MemoryMB)
	}
	return textformat.FormatResourceAmount(resources.AmountAt(dimension), c.settings.Common.ResourceTypeName(dimension))
}

// formatResources formats the memory of resources, and each other type that the scheduler counts and that is not zero.
func (c *checker) formatResources(resources messages.Resources) string {
	text := formatMemory(resources.MemoryMB)
	for dimension := 1; dimension < c.settings.Common.Calculator.DimensionCount(); dimension++ {
		if resources.AmountAt(dimension) > 0 {
			text += " / " + c.formatAmount(resources, dimension)
		}
	}
	return text
}
