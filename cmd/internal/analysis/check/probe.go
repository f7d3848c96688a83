package check

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// maxAMNodeCandidates limits the node sizes on which a probe places its ApplicationMaster in turn.
const maxAMNodeCandidates = 4

// idleCluster is an instance of the configured scheduler that has all nodes and no running application. Every limit
// and every failure that a check reports is an answer of this scheduler, so a check cannot disagree with a run.
type idleCluster struct {
	*scheduler.ClusterState
	lastAppID messages.AppID
}

// ignoringListener is the [scheduler.DecisionListener] of an idleCluster.
type ignoringListener struct{}

func (ignoringListener) OnContainerAllocated(*scheduler.Container)                            {}
func (ignoringListener) OnNodeReserved(*scheduler.App, *scheduler.Node, messages.Resources)   {}
func (ignoringListener) OnNodeUnreserved(*scheduler.App, *scheduler.Node, messages.Resources) {}
func (ignoringListener) KillKillableContainer(*scheduler.Container, *scheduler.App)           {}

func newIdleCluster(
	config scheduler.CommonConfig, factory scheduler.Factory, labels []plan.Label, nodes []plan.Node,
) *idleCluster {
	cluster := scheduler.NewClusterState(config, 0, ignoringListener{})
	for _, label := range labels {
		cluster.AddLabel(label.Name, label.Exclusive)
	}
	factory.NewScheduler(cluster)
	for i, node := range nodes {
		cluster.AddNode(scheduler.NodeSpec{
			ID:         messages.NodeID(i + 1),
			Name:       node.Name,
			Rack:       node.Rack,
			Capability: node.Capability,
			Label:      node.Label,
		})
	}
	return &idleCluster{ClusterState: cluster}
}

// queryLimits returns the limits of the queue path in partition for userName.
func (c *idleCluster) queryLimits(path string, partition *scheduler.Partition, userName string) queuePartition {
	queue := queuePartition{path: path, partition: partition}
	if reporter, ok := c.Scheduler.(scheduler.StaticLimitReporter); ok {
		queue.StaticLimits, _ = reporter.ComputeStaticLimits(path, partition, userName)
	}
	return queue
}

// submitApp assigns an ID to submission and submits it. The caller must remove the application.
func (c *idleCluster) submitApp(submission scheduler.Submission) (*scheduler.App, error) {
	c.lastAppID++
	submission.ID = c.lastAppID
	return c.SubmitApp(submission)
}

// taskDemand is a number of equal task containers.
type taskDemand struct {
	size  messages.Resources
	label string
	count int32
	// requiredLocations are the only nodes and racks on which the tasks may run. It is nil if they may run anywhere.
	requiredLocations []am.Location
}

// buildRequests returns the resource requests with which an ApplicationMaster asks for d.
func (d *taskDemand) buildRequests(priority int32) []scheduler.ResourceRequest {
	var requests []scheduler.ResourceRequest
	addRequest := func(resourceName string, relaxLocalityDisabled bool) {
		requests = append(requests, scheduler.ResourceRequest{
			Priority:              priority,
			ResourceName:          resourceName,
			NumContainers:         d.count,
			Capability:            d.size,
			RelaxLocalityDisabled: relaxLocalityDisabled,
		})
	}
	addRequest("", len(d.requiredLocations) > 0)
	requests[0].Label = d.label
	for _, location := range d.requiredLocations {
		if location.Node != "" {
			addRequest(location.Node, false)
		}
		if location.Rack != "" {
			addRequest(location.Rack, !slices.Contains(d.requiredLocations, am.Location{Rack: location.Rack}))
		}
	}
	return requests
}

// allocationFailure is the reason why an application that is alone in the cluster cannot get its containers.
type allocationFailure struct {
	// rejection is set if the scheduler refuses a request. The remaining fields are set if it keeps one pending.
	rejection  error
	constraint scheduler.BlockingConstraint
	dimension  int             // The resource type in which constraint binds.
	amNode     *scheduler.Node // Nil if the ApplicationMaster's own container is blocked.
	taskCount  int             // The task containers that were allocated first.
}

// probeAllocation returns the reason why app, which has no running attempt, cannot hold its ApplicationMaster and
// all of demands at the same time, or nil. The scheduler may put the AM on any node, so several are tried.
func (c *idleCluster) probeAllocation(app *scheduler.App, blacklist []string, demands []taskDemand) *allocationFailure {
	c.StartAttempt(app, app.Attempt+1, true)
	blocked := c.findBlockingConstraint(app)
	var amNodes []*scheduler.Node
	if blocked == nil {
		amNodes = c.listAMNodeCandidates(app.PendingRequests()[0])
	}
	c.EndAttempt(app)
	candidateCount := len(amNodes)
	for i := 0; i < len(amNodes) && blocked == nil; i++ {
		var taskNode *scheduler.Node
		taskNode, blocked = c.allocateAttempt(app, amNodes[i], blacklist, demands)
		// The tasks may be confined to one node, which the ApplicationMaster can take first.
		if i < candidateCount && taskNode != nil && taskNode.Partition == amNodes[i].Partition &&
			c.Config.Calculator.FitsIn(app.AMResource, taskNode.Capability) && !slices.Contains(amNodes, taskNode) {
			amNodes = append(amNodes, taskNode)
		}
	}
	return blocked
}

// listAMNodeCandidates returns one node of each size that can serve request, preferring the requested partition.
func (c *idleCluster) listAMNodeCandidates(request *scheduler.PriorityRequests) (candidates []*scheduler.Node) {
	preferred := c.findFittingNode(request, false)
	for _, node := range c.Nodes() {
		hasSameSize := func(other *scheduler.Node) bool { return other.Capability == node.Capability }
		if preferred != nil && node.Partition == preferred.Partition && c.fitsOnNode(request, node) &&
			len(candidates) < maxAMNodeCandidates && !slices.ContainsFunc(candidates, hasSameSize) {
			candidates = append(candidates, node)
		}
	}
	return candidates
}

// allocateAttempt runs an attempt of app with its ApplicationMaster on amNode, allocates demands, and ends the attempt.
// firstTaskNode is the node of the first task container, if there was one.
func (c *idleCluster) allocateAttempt(
	app *scheduler.App, amNode *scheduler.Node, blacklist []string, demands []taskDemand,
) (firstTaskNode *scheduler.Node, blocked *allocationFailure) {
	c.StartAttempt(app, app.Attempt+1, true)
	defer c.endAttempt(app)
	c.AllocateContainer(app.PendingRequests()[0], amNode, scheduler.OffSwitch, app.AMResource)
	for i := range demands {
		requests := demands[i].buildRequests(int32(i + 1))
		if err := c.ValidateResourceRequests(app, requests); err != nil {
			return nil, &allocationFailure{rejection: err}
		}
		c.UpdateResourceRequests(app, requests, blacklist, nil)
	}
	for len(app.PendingRequests()) > 0 {
		request := app.PendingRequests()[0]
		blocked = c.findBlockingConstraint(app)
		node := c.findFittingNode(request, blocked != nil)
		if node == nil {
			blocked.amNode = amNode
			blocked.taskCount = app.NumContainers() - 1
			return firstTaskNode, blocked
		}
		if firstTaskNode == nil {
			firstTaskNode = node
		}
		c.AllocateContainer(request, node, scheduler.OffSwitch, request.Capability)
	}
	return firstTaskNode, nil
}

func (c *idleCluster) endAttempt(app *scheduler.App) {
	for container := range app.Containers() {
		c.CompleteContainer(container)
		c.ReleaseNodeResources(container)
	}
	c.EndAttempt(app)
}

// findBlockingConstraint returns what blocks the first pending request of app, or nil if nothing does.
func (c *idleCluster) findBlockingConstraint(app *scheduler.App) *allocationFailure {
	constraints := c.FindBlockingConstraints(app)
	if len(constraints) == 0 || constraints[0].Reason == messages.ReasonBehindOthers {
		return nil
	}
	return &allocationFailure{constraint: constraints[0], dimension: c.FindBindingDimension(&constraints[0])}
}

// findFittingNode returns a node for request in its own partition or else in a non-exclusive one, or nil. If
// isAtLimit is set it returns only the latter, because a queue's limits do not apply to the resources that it borrows.
// It selects the node with the fewest containers, as one allocation per heartbeat spreads them.
func (c *idleCluster) findFittingNode(request *scheduler.PriorityRequests, isAtLimit bool) *scheduler.Node {
	var own, borrowed *scheduler.Node
	for _, node := range c.Nodes() {
		best := &own
		if node.Partition != request.Partition {
			best = &borrowed
		}
		if (*best == nil || node.NumContainers() < (*best).NumContainers()) && c.fitsOnNode(request, node) {
			*best = node
		}
	}
	if own == nil || isAtLimit {
		return borrowed
	}
	return own
}

func (c *idleCluster) fitsOnNode(request *scheduler.PriorityRequests, node *scheduler.Node) bool {
	return c.Config.Calculator.FitsIn(request.Capability, node.Unallocated) && request.CanUseNode(node)
}
