package executor

import (
	"fmt"
	"runtime/debug"
	"sync"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/cluster/internal/network"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// restartDelay is the time from the panic of a ResourceManager or a NodeManager until it starts again.
	restartDelay = messages.Second
	// maxPanicCount ends a crash loop. The attempts of an application already limit those of an ApplicationMaster.
	maxPanicCount = 10
)

// roleActor is the actor of one address, and the [actors.Env] of its role.
type roleActor struct {
	executor *Executor
	addr     messages.Addr
	pid      *actor.PID

	// These fields are written with Executor.mutex held.
	now          messages.Time
	mailboxDepth int // Including the delivery that is being handled.
	isStopped    bool
	isAdmitted   bool        // It counts towards maxAdmittedActors.
	backlog      []*delivery // The deliveries that wait for its admission. They count towards mailboxDepth.

	// roleMutex is held while the role runs, so that [Executor.ReadRM] sees no partial update.
	roleMutex sync.Mutex
	role      actors.Role // Nil before its first message, after a panic, and after it is discarded.
	// incarnation counts the roles that the actor has dropped. A timer of an earlier incarnation is ignored.
	incarnation uint32
	panicCount  int
	result      *handlerResult // Of the current delivery.
}

// handlerResult buffers the effects of one delivery, because the store's must wait until its log is durable.
type handlerResult struct {
	events         []messages.Event
	messages       []*OutboundMessage
	timers         []*delivery
	messageRecords []byte
	sentCount      int64
	fatalErr       error // Set after a panic from which the run cannot recover.
}

// roleCall is the message of [Executor.CallRole].
type roleCall func(actors.Env, actors.Role)

var handlerResultPool = sync.Pool{New: func() any { return &handlerResult{} }}

func releaseHandlerResult(result *handlerResult) {
	clear(result.events)
	clear(result.messages)
	clear(result.timers)
	*result = handlerResult{events: result.events[:0], messages: result.messages[:0], timers: result.timers[:0]}
	handlerResultPool.Put(result)
}

// Receive implements [actor.Actor].
func (a *roleActor) Receive(context actor.Context) {
	d, isDelivery := context.Message().(*delivery)
	if !isDelivery || !a.executor.beginDelivery(a, d) {
		return
	}
	a.result = handlerResultPool.Get().(*handlerResult)
	a.handleDelivery(d)
	if err := a.publishResult(context); err != nil {
		a.executor.reportFailure(err)
	}
	a.executor.endDelivery(a, d, a.result)
	releaseHandlerResult(a.result)
	a.result = nil
}

// handleDelivery passes d to the role. It recovers from a panic itself, because protoactor would restart the actor
// without the crash that the other roles and the journal must see.
func (a *roleActor) handleDelivery(d *delivery) {
	a.roleMutex.Lock()
	defer a.roleMutex.Unlock()
	defer func() {
		if cause := recover(); cause != nil {
			a.handlePanic(d, cause)
		}
	}()
	if d.timerOwner != nil && d.incarnation != a.incarnation {
		return
	}
	if a.role == nil {
		if _, isStart := d.Body.(actors.Start); !isStart && a.addr.Role != messages.RoleAM {
			return // The role is down.
		}
		a.role = a.executor.config.NewRole(a.addr, func() actors.Role { return a.executor.factory.NewRole(a.addr) })
	}
	if call, isCall := d.Body.(roleCall); isCall {
		call(a, a.role)
		return
	}
	a.role.HandleMessage(a, d.From, d.Body)
	if role, ok := a.role.(actors.Discardable); ok && a.addr.Role == messages.RoleAM && role.IsDiscardable() {
		a.dropRole()
	}
}

func (a *roleActor) dropRole() {
	a.role = nil
	a.incarnation++
}

// handlePanic treats a panic as a crash of the role's daemon. A ResourceManager or a NodeManager restarts with empty
// state. The container of an ApplicationMaster fails when the panic event reaches the journal. The driver and the store
// cannot crash, so their panic ends the run.
func (a *roleActor) handlePanic(d *delivery, cause any) {
	text := fmt.Sprintf("%s panicked on %s from %s: %v", a.executor.Plan().FormatAddress(a.addr),
		messages.FormatMessageType(d.Body), d.From, cause)
	a.executor.config.Log.Error().Msgf("%s\n%s", text, debug.Stack())
	a.RecordEvent(messages.Event{
		Kind:        messages.EventPanic,
		EventDetail: &messages.EventDetail{Sender: a.addr, Text: text},
	})
	a.dropRole()
	a.panicCount++
	switch {
	case a.addr.Role == messages.RoleAM:
	case a.addr == messages.DriverAddr || a.addr == messages.StoreAddr:
		a.result.fatalErr = fmt.Errorf("%s; this role cannot be restarted", text)
	case a.panicCount >= maxPanicCount:
		a.result.fatalErr = fmt.Errorf("%s; it is not restarted after %d panics", text, a.panicCount)
	default:
		a.StartTimer(restartDelay, actors.Start{})
	}
}

// publishResult commits the store's log, and then passes on the events and the messages, in that order.
func (a *roleActor) publishResult(context actor.Context) (err error) {
	e := a.executor
	var storeSequence uint64
	if a.addr == messages.StoreAddr && e.config.StoreLog != nil {
		for _, event := range e.config.StoreLog.TakeUnreportedEvents() { // The first delivery is the start.
			a.RecordEvent(event)
		}
		storeSequence, err = e.config.StoreLog.CommitRequests(a.result.events)
		if err != nil {
			return err
		}
	}
	if len(a.result.events)+len(a.result.messageRecords) > 0 {
		e.appendRecords(a.result, storeSequence)
	}
	for _, message := range a.result.messages {
		context.Send(e.peers[e.layout.FindShard(message.To)], message)
	}
	return a.result.fatalErr
}

// Now implements [actors.Env].
func (a *roleActor) Now() messages.Time { return a.now }

// ComputeRandomValue implements [actors.Env].
func (a *roleActor) ComputeRandomValue(key actors.Key) uint64 {
	return actors.ComputeRandomValue(a.executor.config.Plan.Seed, key)
}

// StartTimer implements [actors.Env].
func (a *roleActor) StartTimer(delay messages.Duration, message messages.Message) {
	timer := messages.DecodedEnvelope{From: a.addr, To: a.addr, Due: a.now + max(delay, 0), Body: message}
	a.result.timers = append(a.result.timers, &delivery{
		DecodedEnvelope: timer,
		timerOwner:      a,
		incarnation:     a.incarnation,
	})
}

// SendMessage implements [actors.Env].
func (a *roleActor) SendMessage(to messages.Addr, message messages.Message) {
	e := a.executor
	a.result.sentCount++
	if !e.Validator().HasAddr(to) {
		return
	}
	deliveryPlan := e.network.Load().ComputeDelivery(a.addr, to, message, a.now)
	if e.config.RecordMessages {
		record := deliveryPlan.NewRecord(a.addr, to, message, a.now)
		a.result.messageRecords = journal.AppendMessageRecord(a.result.messageRecords, e.codec, record)
	}
	for _, delay := range deliveryPlan.Delays[:deliveryPlan.CopyCount] {
		due := a.now + max(delay, messages.Millisecond)
		envelope := messages.DecodedEnvelope{From: a.addr, To: to, Due: due, Body: message}
		a.result.messages = append(a.result.messages, e.encodeMessage(envelope))
	}
	if deliveryPlan.CopyCount == 0 {
		if drop, shouldRecord := network.NewDropEvent(a.addr, to, message); shouldRecord {
			a.RecordEvent(drop)
		}
	}
}

// RecordEvent implements [actors.Env].
func (a *roleActor) RecordEvent(event messages.Event) {
	event.Time = a.now
	a.result.events = append(a.result.events, event)
}
