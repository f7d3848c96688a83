package gateway

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// resendInterval is the time after which an unanswered request to the ResourceManager is sent again.
	resendInterval = 500 * messages.Millisecond
	// preemptWait is how long an AllocateReply is held for the Preempt that the ResourceManager sends right after it.
	preemptWait = 5 * messages.Millisecond
)

// call is a blocking call of a real ApplicationMaster, which an RPC handler injects into the adapter's mailbox. An
// attempt has at most one call to the ResourceManager at a time.
type call struct {
	attempt uint32
	// request is a RegisterMaster, Allocate or Finish for the ResourceManager, or a Launch or Stop for a NodeManager.
	// The adapter fills in the fields of its protocol, such as seq and epoch.
	request messages.Message
	// respond is called once, and must not block.
	respond func(callResult)
}

// callResult is the outcome of a call. Which fields are set depends on the request.
type callResult struct {
	err       error
	queue     string
	reply     *messages.AllocateReply
	markedIDs []messages.ContainerID // The containers that are marked for preemption.
}

// The adapter's timer messages.
type (
	resendTimer      struct{ call *call }
	preemptWaitTimer struct{ call *call }
)

// adapter is the role of a real ApplicationMaster. It does for the blocking calls of Hadoop RPC what TCP does on a real
// cluster: it retransmits requests and removes duplicates. It sends nothing on its own, so an ApplicationMaster that
// stops calling allocate expires.
type adapter struct {
	appID  messages.AppID
	env    actors.Env // Of the message being handled.
	outbox actors.Outbox

	attemptState
	earlyCalls   []*call // Of an attempt whose StartMaster has not arrived.
	lastCrashSeq uint64
	taskCount    uint32 // The emulated tasks of all attempts.
}

// attemptState is the part of an adapter that each attempt starts afresh.
type attemptState struct {
	attempt     uint32
	amContainer *messages.Grant // Nil for an unmanaged ApplicationMaster.
	hasEnded    bool            // The ResourceManager no longer accepts the attempt's requests.
	epoch       uint32
	allocateSeq uint64

	rmCall *call                   // The call that waits for the ResourceManager, or nil.
	reply  *messages.AllocateReply // The reply to rmCall, during preemptWait.

	// held has the containers whose completion the ApplicationMaster has not been told of. A real one does not list
	// them when it registers with a restarted ResourceManager, which would then kill them as orphans.
	held       map[messages.ContainerID]*heldContainer
	preemption *messages.Preempt
	nodeCalls  map[uint64]*call // By seq.
}

type heldContainer struct {
	grant    *messages.Grant
	task     *messages.Task // Set if the container runs an emulated task.
	callSeqs []uint64
}

// newAdapter returns an adapter that waits for a StartMaster, unless isUnmanaged is set.
func newAdapter(appID messages.AppID, isUnmanaged bool) *adapter {
	a := &adapter{appID: appID}
	if isUnmanaged {
		a.startAttempt(1, nil)
	}
	return a
}

// HandleMessage implements [actors.Role].
func (a *adapter) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	a.env = env
	switch message := message.(type) {
	case *call:
		a.handleCall(message)
	case *actors.Outbox:
		message.ResendExpired(env)
	case *messages.Ack:
		a.completeNodeCall(message.Seq, nil)
	case nodeTimeoutTimer:
		a.completeNodeCall(message.seq, errNodeUnreachable)
	case *messages.StartMaster:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		if message.Grant.Attempt > a.attempt {
			a.startAttempt(message.Grant.Attempt, message.Grant)
		}
	case *messages.StopMaster:
		if message.Attempt > a.attempt {
			a.startAttempt(message.Attempt, nil)
		}
		if message.Attempt == a.attempt {
			a.endAttempt()
		}
	case *messages.Crash:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		a.handleCrash(message.Seq)
	case *messages.Preempt:
		if message.Attempt == a.attempt && message.Seq > a.preemption.GetSeq() {
			a.preemption = message
		}
	case *messages.Shutdown:
		a.handleShutdown(message.Attempt)
	default:
		if a.rmCall != nil {
			a.advanceRMCall(message)
		}
	}
}

func (a *adapter) startAttempt(attempt uint32, amContainer *messages.Grant) {
	a.endAttempt()
	a.attemptState = attemptState{
		attempt:     attempt,
		amContainer: amContainer,
		epoch:       messages.ExtractEpoch(amContainer.GetContainer()),
		held:        map[messages.ContainerID]*heldContainer{},
		nodeCalls:   map[uint64]*call{},
	}
	earlyCalls := a.earlyCalls
	a.earlyCalls = nil
	for _, earlyCall := range earlyCalls {
		a.handleCall(earlyCall)
	}
}

// endAttempt fails the calls that are waiting, and those that follow.
func (a *adapter) endAttempt() {
	a.hasEnded = true
	if a.rmCall != nil {
		a.completeRMCall(callResult{err: errAttemptNotFound})
	}
	for seq := range a.nodeCalls {
		a.completeNodeCall(seq, errAttemptNotFound)
	}
	a.outbox.CancelAll()
}

// handleShutdown leaves the calls to NodeManagers alone: an ApplicationMaster may stop containers after it has
// unregistered.
func (a *adapter) handleShutdown(attempt uint32) {
	if attempt != a.attempt {
		return
	}
	a.hasEnded = true
	if a.rmCall == nil {
		return
	}
	if _, isFinish := a.rmCall.request.(*messages.Finish); isFinish {
		a.completeRMCall(callResult{})
	} else {
		a.completeRMCall(callResult{err: errAttemptNotFound})
	}
}

// handleCrash has the NodeManager end the AM container, which kills the process.
func (a *adapter) handleCrash(seq uint64) {
	if seq > a.lastCrashSeq && a.amContainer != nil && !a.hasEnded {
		a.endAttempt()
		stop := &messages.Stop{Container: a.amContainer.Container, Cause: messages.Cause_FAILED}
		stop.Seq = a.outbox.NextSeq(a.env)
		a.outbox.SendWithRetry(a.env, messages.NMAddr(a.amContainer.NodeID()), stop)
	}
	a.lastCrashSeq = max(a.lastCrashSeq, seq)
}

func (a *adapter) handleCall(c *call) {
	switch {
	case c.attempt > a.attempt:
		a.earlyCalls = append(a.earlyCalls, c)
	case c.attempt < a.attempt:
		c.respond(callResult{err: errAttemptNotFound})
	default:
		switch request := c.request.(type) {
		case *messages.Launch:
			a.launchContainer(c, request)
		case *messages.Stop:
			a.stopContainer(c, request)
		default:
			a.startRMCall(c)
		}
	}
}

func (a *adapter) startRMCall(c *call) {
	if a.hasEnded {
		c.respond(callResult{err: errAttemptNotFound})
		return
	}
	switch request := c.request.(type) {
	case *messages.RegisterMaster:
		c.request = a.buildRegisterRequest()
	case *messages.Allocate:
		a.allocateSeq++
		request.Seq = a.allocateSeq
		request.Attempt = a.attempt
		request.Epoch = a.epoch
		request.PreemptSeen = a.preemption.GetSeq()
	case *messages.Finish:
		request.Attempt = a.attempt
	}
	a.rmCall = c
	a.sendRMRequest()
}

func (a *adapter) buildRegisterRequest() *messages.RegisterMaster {
	request := &messages.RegisterMaster{Attempt: a.attempt, Epoch: a.epoch}
	for _, containerID := range slices.Sorted(maps.Keys(a.held)) {
		request.Held = append(request.Held, a.held[containerID].grant)
	}
	return request
}

func (a *adapter) sendRMRequest() {
	a.env.SendMessage(messages.RMAddr, a.rmCall.request)
	a.env.StartTimer(resendInterval, resendTimer{call: a.rmCall})
}

// advanceRMCall handles the messages that matter only while rmCall waits.
func (a *adapter) advanceRMCall(message messages.Message) {
	_, isRegistering := a.rmCall.request.(*messages.RegisterMaster)
	allocate, _ := a.rmCall.request.(*messages.Allocate)
	isAllocating := allocate != nil && a.reply == nil
	switch message := message.(type) {
	case resendTimer:
		if message.call == a.rmCall && a.reply == nil {
			a.sendRMRequest()
		}
	case *messages.Registered:
		if isRegistering && message.Attempt == a.attempt && message.Epoch == a.epoch {
			a.completeRMCall(callResult{queue: message.Queue})
		}
	case *messages.AllocateReply:
		if isAllocating && message.Attempt == a.attempt && message.Epoch == a.epoch && message.Seq == allocate.Seq {
			a.reply = message
			a.env.StartTimer(preemptWait, preemptWaitTimer{call: a.rmCall})
		}
	case preemptWaitTimer:
		if message.call == a.rmCall {
			a.completeRMCall(a.applyAllocateReply())
		}
	case *messages.Resync:
		if message.Epoch > a.epoch && (isRegistering || isAllocating) {
			a.handleResync(message.Epoch, isRegistering)
		}
	}
}

// handleResync makes the ApplicationMaster register again and repeat its requests, as a restarted real ResourceManager
// does. A registration in progress is only sent again.
func (a *adapter) handleResync(epoch uint32, isRegistering bool) {
	a.epoch = epoch
	if isRegistering {
		a.rmCall.request = a.buildRegisterRequest()
		a.env.SendMessage(messages.RMAddr, a.rmCall.request)
	} else {
		a.completeRMCall(callResult{err: errNotRegistered})
	}
}

// applyAllocateReply returns each completion once, although a restarted ResourceManager can repeat it.
func (a *adapter) applyAllocateReply() callResult {
	reply := &messages.AllocateReply{
		Grants:         a.reply.Grants,
		HeadroomMb:     a.reply.HeadroomMb,
		HeadroomVcores: a.reply.HeadroomVcores,
		Refusal:        a.reply.Refusal,
	}
	for _, grant := range a.reply.Grants {
		a.held[grant.Container] = &heldContainer{grant: grant}
	}
	for _, status := range a.reply.Ended {
		if container := a.held[status.Container]; container != nil {
			a.completeContainer(container, status.Cause)
			reply.Ended = append(reply.Ended, status)
		}
	}
	result := callResult{reply: reply}
	for _, containerID := range a.preemption.GetContainers() {
		if a.held[containerID] != nil || containerID == a.amContainer.GetContainer() {
			result.markedIDs = append(result.markedIDs, containerID)
		}
	}
	return result
}

func (a *adapter) completeRMCall(result callResult) {
	a.rmCall.respond(result)
	a.rmCall = nil
	a.reply = nil
}
