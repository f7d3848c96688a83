package gateway

import "github.com/yarnlab/yarnlab/messages"

// nodeCallTimeout is the default of yarn.client.nodemanager-connect.max-wait-ms, after which a real client gives up.
const nodeCallTimeout = 3 * messages.Minute

// nodeTimeoutTimer is the timer message for nodeCallTimeout.
type nodeTimeoutTimer struct{ seq uint64 }

func (a *adapter) launchContainer(c *call, request *messages.Launch) {
	container := a.held[request.Grant.Container]
	if container == nil {
		c.respond(callResult{err: errContainerCompleted})
		return
	}
	if request.Task != nil {
		request.Task.Index = a.taskCount
		a.taskCount++
		request.Task.Run = uint64(a.taskCount)
		container.task = request.Task
	}
	request.Seq = a.outbox.NextSeq(a.env)
	a.sendNodeRequest(c, container, request)
}

func (a *adapter) stopContainer(c *call, request *messages.Stop) {
	container := a.held[request.Container]
	if container == nil {
		c.respond(callResult{})
		return
	}
	request.Seq = a.outbox.NextSeq(a.env)
	a.sendNodeRequest(c, container, request)
}

func (a *adapter) sendNodeRequest(c *call, container *heldContainer, request messages.Request) {
	seq := request.GetSeq()
	a.nodeCalls[seq] = c
	container.callSeqs = append(container.callSeqs, seq)
	a.outbox.SendWithRetry(a.env, messages.NMAddr(container.grant.NodeID()), request)
	a.env.StartTimer(nodeCallTimeout, nodeTimeoutTimer{seq: seq})
}

// completeNodeCall stops retransmitting the request with seq, and answers its call unless that has been done.
func (a *adapter) completeNodeCall(seq uint64, err error) {
	a.outbox.AcknowledgeRequest(seq)
	if c := a.nodeCalls[seq]; c != nil {
		delete(a.nodeCalls, seq)
		c.respond(callResult{err: err})
	}
}

// completeContainer answers the calls that still wait for the container's NodeManager. They fail if the node is lost.
// Otherwise the node has handled them, or the container is gone anyway, which the completion tells the caller.
func (a *adapter) completeContainer(container *heldContainer, cause messages.Cause) {
	delete(a.held, container.grant.Container)
	var err error
	if cause == messages.Cause_NODE_LOST {
		err = errNodeUnreachable
	}
	for _, seq := range container.callSeqs {
		a.completeNodeCall(seq, err)
	}
	if container.task != nil && cause == messages.Cause_DONE {
		event := messages.Event{Kind: messages.EventDone, App: a.appID, Attempt: a.attempt, Task: container.task.Index}
		a.env.RecordEvent(event)
	}
}
