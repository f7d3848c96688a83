package gateway

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// processExit is the message that tells a node's agent that a container's process has ended by itself.
type processExit struct {
	containerID messages.ContainerID
	cause       messages.Cause
}

// nodeAgent wraps a NodeManager, which still decides when each container starts and ends. The agent makes the processes
// follow those decisions, which it reads from the NodeManager's events, and reports a process's exit as a Stop.
type nodeAgent struct {
	actors.Env  // Of the message being handled.
	gateway     *Gateway
	node        *node
	nodeManager actors.Role
}

// newNodeAgent also kills the processes that a previous NodeManager of the node has left by a panic.
func (g *Gateway) newNodeAgent(nodeID messages.NodeID, nodeManager actors.Role) *nodeAgent {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	agent := &nodeAgent{gateway: g, node: g.ensureNode(nodeID), nodeManager: nodeManager}
	for _, record := range agent.node.running {
		agent.node.endContainer(record, messages.Cause_NODE_LOST)
	}
	return agent
}

// HandleMessage implements [actors.Role].
func (a *nodeAgent) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	a.Env = env
	switch message := message.(type) {
	case processExit:
		a.reportProcessExit(message)
		return
	case *messages.Launch:
		if message.Grant.Master {
			a.prepareAMLaunch(message.Grant)
		}
	}
	a.nodeManager.HandleMessage(a, from, message)
}

func (a *nodeAgent) prepareAMLaunch(grant *messages.Grant) {
	g := a.gateway
	if owner := g.waitForRealApp(messages.ExtractAppID(grant.Container)); owner != nil {
		g.mutex.Lock()
		defer g.mutex.Unlock()
		g.acquireContainer(grant).launchContext = owner.submission.GetAmContainerSpec()
	}
}

// reportProcessExit repeats itself while the NodeManager's daemon is down and its containers keep running.
func (a *nodeAgent) reportProcessExit(exit processExit) {
	if a.isRunning(exit.containerID) {
		stop := &messages.Stop{Container: exit.containerID, Cause: exit.cause}
		a.nodeManager.HandleMessage(a, messages.NMAddr(a.node.id), stop)
	}
	if a.isRunning(exit.containerID) {
		a.StartTimer(resendInterval, exit)
	}
}

func (a *nodeAgent) isRunning(containerID messages.ContainerID) bool {
	a.gateway.mutex.Lock()
	defer a.gateway.mutex.Unlock()
	return a.node.running[containerID] != nil
}

// SendMessage implements [actors.Env]. It drops the acknowledgement of the agent's own Stop.
func (a *nodeAgent) SendMessage(to messages.Addr, message messages.Message) {
	if to != messages.NMAddr(a.node.id) {
		a.Env.SendMessage(to, message)
	}
}

// RecordEvent implements [actors.Env].
func (a *nodeAgent) RecordEvent(event messages.Event) {
	a.Env.RecordEvent(event)
	g := a.gateway
	g.mutex.Lock()
	defer g.mutex.Unlock()
	switch event.Kind {
	case messages.EventLaunch:
		if owner := g.apps[event.App]; owner != nil && owner.isReal() && owner.containers[event.Container] != nil {
			g.startContainer(a.node, owner.containers[event.Container])
		}
	case messages.EventExit:
		if record := a.node.running[event.Container]; record != nil {
			a.node.endContainer(record, event.Cause)
		}
	case messages.EventNodeUp:
		a.node.isDown = false
	case messages.EventNodeDown:
		a.node.isDown = true
		if !event.Recovered {
			clear(a.node.jobSecrets)
		}
	}
}

func (n *node) endContainer(record *container, cause messages.Cause) {
	delete(n.running, record.id)
	record.hasExited = true
	record.exitCause = cause
	if record.stopProcess != nil {
		record.killProcess(cause == messages.Cause_NODE_LOST || cause == messages.Cause_FAILED)
	}
}
