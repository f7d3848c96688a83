package check

import (
	"cmp"
	"fmt"

	"github.com/yarnlab/yarnlab/scheduler"
)

// checkQueuesAreUsable reports each leaf queue that cannot run a job with one task in a partition that it can access.
func (c *checker) checkQueuesAreUsable() {
	if len(c.cluster.Nodes()) == 0 {
		return
	}
	for _, partition := range c.cluster.Partitions() {
		if !partition.IsDefault() && partition.NodeCount == 0 && !c.settings.Common.IgnoreNodeLabels {
			c.addFinding(Finding{
				Code:     "no-nodes",
				Position: c.scenario.Document.FieldPosition("labels"),
				Text:     fmt.Sprintf("partition %s has no nodes, so a request for it is never served", partition.Name),
			})
		}
	}
	for i := range c.queues {
		queue := &c.queues[i]
		if !queue.isLeaf() {
			continue
		}
		finding := c.findAdmissionProblem(queue)
		if finding == nil {
			finding = c.findAllocationProblem(queue)
		} else if !queue.partition.IsDefault() {
			continue // Admission is the same in every partition.
		}
		if finding != nil {
			finding.Code = "unusable-queue"
			c.addFinding(*finding)
		}
	}
}

// findAdmissionProblem returns a finding if the leaf queue accepts no application, and otherwise nil.
func (c *checker) findAdmissionProblem(queue *queuePartition) *Finding {
	switch {
	case queue.Stopped:
		return &Finding{
			Position: c.findQueuePosition(queue.path, "state"),
			Text:     queue.path + " rejects every app: it or an ancestor is STOPPED",
			Fix:      "set its state to RUNNING, or remove the queue",
		}
	case queue.MaxApps <= 0:
		return &Finding{
			Position: c.findQueuePosition(queue.path, "maximum-applications"),
			Text: queue.path + " rejects every app: its limit on one user's apps is 0. By default, " +
				"maximum-applications is proportional to the queue's capacity",
			Fix: fmt.Sprintf("--set queues.%s.maximum-applications=10000", queue.path),
		}
	}
	return nil
}

// findAllocationProblem returns a finding if the leaf queue cannot hold c.typicalAM and c.typicalTask, and otherwise
// nil.
func (c *checker) findAllocationProblem(queue *queuePartition) *Finding {
	label := queue.partition.Name
	// A recovered application bypasses the placement rules and the ACLs, which depend on the user.
	app, err := c.cluster.submitApp(
		scheduler.Submission{Queue: queue.path, Label: label, AMResource: c.typicalAM, Recovered: true})
	if err != nil {
		return &Finding{Text: fmt.Sprintf("%s rejects every app: %v", queue.path, err)}
	}
	defer c.cluster.RemoveApp(app)
	if defaultLabel := app.Queue.DefaultLabel; label == "" && defaultLabel != "" && c.hasNodes(defaultLabel) {
		return nil // The queue's applications cannot request the default partition.
	}
	amRequests := []scheduler.ResourceRequest{{Capability: c.typicalAM, Label: app.AMPartition.Name}}
	blocked := &allocationFailure{rejection: c.cluster.ValidateResourceRequests(app, amRequests)}
	consequence := "rejects every app"
	if blocked.rejection == nil {
		blocked = c.cluster.probeAllocation(app, nil, []taskDemand{{size: c.typicalTask, count: 1}})
		if blocked == nil {
			return nil
		}
		consequence = "can hold an AM and no task"
		if blocked.rejection == nil && blocked.amNode == nil {
			consequence = "can start no AM"
		}
	}
	finding := c.describeFailure(blocked, queue.path)
	finding.Position = cmp.Or(finding.Position, c.findQueuePosition(queue.path, "capacity"))
	finding.Text = fmt.Sprintf("%s %s%s: %s", queue.path, consequence, formatPartitionSuffix(label), finding.Text)
	return &finding
}

func (c *checker) hasNodes(label string) bool {
	partition := c.cluster.FindPartition(label)
	return partition != nil && partition.NodeCount > 0
}
