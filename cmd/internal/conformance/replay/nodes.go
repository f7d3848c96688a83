package replay

import (
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// scriptedNode is a NodeManager, with the container statuses for its next heartbeat.
type scriptedNode struct {
	id                  messages.NodeID
	schedulerNode       *scheduler.Node // Nil once the node is lost.
	heartbeatSeq        uint64
	launchedContainers  []messages.ContainerID
	completedContainers []*messages.Exit
}

func (r *runner) findNodeByID(nodeID messages.NodeID) *scriptedNode { return r.nodesByID[nodeID-1] }

// registerNode registers a new node, or a lost node under its previous id.
func (r *runner) registerNode(step *parsedStep) {
	name := step.args[0]
	capability := step.parseResource(step.args[2], r.settings.ResourceTypes)
	node := r.nodesByName[name]
	if node != nil && node.schedulerNode != nil {
		step.recordError("node %s is already registered", name)
	}
	if capability.MemoryMB <= 0 || !(messages.Resources{}).FitsIn(capability) {
		step.recordError("node size %s is invalid: memory must be positive, and no amount negative", step.args[2])
	}
	if step.err != nil {
		return
	}
	if node == nil {
		node = &scriptedNode{id: messages.NodeID(len(r.nodesByID) + 1)}
		r.nodesByName[name] = node
		r.nodesByID = append(r.nodesByID, node)
	}
	r.sendToRM(messages.NMAddr(node.id), &messages.RegisterNode{
		Name:  name,
		Rack:  step.args[1],
		Label: step.options["label"],
		Size:  messages.NewSize(capability),
	})
	schedulerNodes := r.resourceManager.ClusterState().Nodes()
	*node = scriptedNode{id: node.id, schedulerNode: schedulerNodes[len(schedulerNodes)-1]}
	r.registeredNodes = append(r.registeredNodes, node)
}

func (r *runner) expireNode(step *parsedStep) {
	node := resolveName(step, "node", r.nodesByName, step.args[0])
	if node == nil {
		return
	}
	r.sendToRM(messages.RMAddr, rm.Expiry{Node: node.id})
	node.schedulerNode = nil
	r.registeredNodes = slices.DeleteFunc(r.registeredNodes, func(n *scriptedNode) bool { return n == node })
}

func (r *runner) launchContainers(step *parsedStep) {
	for _, container := range r.findContainers(step) {
		node := r.findNodeByID(container.Node.ID)
		node.launchedContainers = append(node.launchedContainers, container.ID)
	}
}

func (r *runner) exitContainers(step *parsedStep) {
	cause := messages.Cause_DONE
	if causeName, ok := step.options["cause"]; ok {
		value, isKnown := messages.Cause_value[strings.ToUpper(strings.ReplaceAll(causeName, "-", "_"))]
		if !isKnown {
			step.recordError("%q is not a cause of a container exit, such as done, failed or preempted", causeName)
		}
		cause = messages.Cause(value)
	}
	for _, container := range r.findContainers(step) {
		r.exitContainer(container, cause)
	}
}

// exitContainer adds the exit status of container to the next heartbeat of its node.
func (r *runner) exitContainer(container *scheduler.Container, cause messages.Cause) {
	node := r.findNodeByID(container.Node.ID)
	node.completedContainers = append(node.completedContainers, &messages.Exit{Container: container.ID, Cause: cause})
}

func (r *runner) expireContainers(step *parsedStep) {
	for _, container := range r.findContainers(step) {
		r.sendToRM(messages.RMAddr, rm.Expiry{Container: container.ID})
	}
}

// sendNodeHeartbeats sends a heartbeat from each node that step names, or from all registered nodes if it names none.
func (r *runner) sendNodeHeartbeats(step *parsedStep) {
	nodes := r.registeredNodes
	if len(step.args) > 0 {
		nodes = resolveNames(step, "node", r.nodesByName, step.args)
	}
	for i, node := range nodes {
		if node.schedulerNode == nil { // Only a named node can be lost.
			step.recordError("node %s is lost, and must register before it sends a heartbeat", step.args[i])
			return
		}
		if !r.manualMode {
			node.launchAcquiredContainers()
		}
		r.sendToRM(messages.NMAddr(node.id), node.takeHeartbeat())
		r.finishInput()
	}
}

// takeHeartbeat returns the next heartbeat, and clears the statuses that it reports.
func (n *scriptedNode) takeHeartbeat() *messages.Heartbeat {
	n.heartbeatSeq++
	heartbeat := &messages.Heartbeat{Seq: n.heartbeatSeq, Started: n.launchedContainers, Ended: n.completedContainers}
	n.launchedContainers = nil
	n.completedContainers = nil
	return heartbeat
}

// launchAcquiredContainers launches each container that its AM has acquired, unless it has exited already.
func (n *scriptedNode) launchAcquiredContainers() {
	for container := range n.schedulerNode.Containers() {
		isOwnStatus := func(status *messages.Exit) bool { return status.Container == container.ID }
		if container.Acquired && !container.Launched && !slices.ContainsFunc(n.completedContainers, isOwnStatus) {
			n.launchedContainers = append(n.launchedContainers, container.ID)
		}
	}
}
