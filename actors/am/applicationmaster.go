package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Config is the configuration of an [ApplicationMaster].
type Config struct {
	ID   messages.AppID
	Spec *Spec
	// HeartbeatInterval is the interval between allocate requests.
	HeartbeatInterval messages.Duration
	// ExpiryInterval is the time without a request after which the ResourceManager ends an attempt; 0 if unknown.
	ExpiryInterval messages.Duration
	// SkipIdleHeartbeats omits idle allocate requests until the ResourceManager sends
	// [actors.ResumeHeartbeats]. It requires a network that loses no message.
	SkipIdleHeartbeats bool
	// LocateNode returns a node's name and rack. If it is nil, every task counts as local to every node.
	LocateNode func(messages.NodeID) Location
}

// ApplicationMaster is the [actors.Role] of one application. It runs one [Job] at a time. The runtimes create it; the
// author of a [Behavior] does not use it.
type ApplicationMaster struct {
	config Config
	env    actors.Env // The environment of the message being handled.
	outbox actors.Outbox
	job    *Job // Nil between attempts.

	latestAttempt uint32
	// isContainerRunning is true from StartMaster to StopMaster, while a duplicate StartMaster can arrive.
	isContainerRunning bool
	lastCrashSeq       uint64
	isHalted           bool
}

// New returns an ApplicationMaster that waits for a [messages.StartMaster].
func New(config Config) *ApplicationMaster { return &ApplicationMaster{config: config} }

// IsDiscardable implements [actors.Discardable].
func (a *ApplicationMaster) IsDiscardable() bool {
	return !a.isContainerRunning && a.lastCrashSeq == 0 && !a.isHalted
}

// HandleMessage implements [actors.Role].
func (a *ApplicationMaster) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	if a.isHalted {
		if halt, ok := message.(*messages.Halt); ok {
			env.SendMessage(from, &messages.Ack{Seq: halt.Seq})
		}
		return
	}
	a.env = env
	switch message := message.(type) {
	case *messages.Ack:
		a.outbox.AcknowledgeRequest(message.Seq)
	case *actors.Outbox:
		message.ResendExpired(env)
	case *messages.Report:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		if job := a.job; job != nil && message.Attempt == job.attempt {
			job.markChanged()
			job.handleTaskReport(message)
		}
	case *messages.StartMaster:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		a.handleStart(message.Grant)
	case *messages.StopMaster:
		a.handleStop(message.Attempt)
	case *messages.Shutdown:
		a.handleShutdown(message.Attempt)
	case *messages.Crash:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		a.handleCrash(message.Seq)
	case *messages.Halt:
		env.SendMessage(from, &messages.Ack{Seq: message.Seq})
		a.isHalted = true
	default:
		if a.job != nil {
			a.job.handleMessage(message)
		}
	}
}

func (a *ApplicationMaster) handleStart(amContainer *messages.Grant) {
	if amContainer.Attempt <= a.latestAttempt {
		return
	}
	a.discardJob()
	a.latestAttempt = amContainer.Attempt
	a.isContainerRunning = true
	a.job = newJob(a, amContainer)
	a.job.startProcess()
}

func (a *ApplicationMaster) handleStop(attempt uint32) {
	if attempt < a.latestAttempt {
		return
	}
	a.discardJob()
	a.latestAttempt = attempt
	a.isContainerRunning = false
}

func (a *ApplicationMaster) handleShutdown(attempt uint32) {
	if a.job == nil || attempt != a.latestAttempt {
		return
	}
	if a.job.state == jobFinishing {
		a.job.handleUnregistration()
	} else {
		a.exitProcess(messages.Cause_FAILED)
	}
}

func (a *ApplicationMaster) handleCrash(seq uint64) {
	if seq > a.lastCrashSeq && a.job != nil {
		a.exitProcess(messages.Cause_FAILED)
	}
	a.lastCrashSeq = max(a.lastCrashSeq, seq)
}

// exitProcess emulates the exit of the attempt's process, by sending its NodeManager a Stop with cause.
func (a *ApplicationMaster) exitProcess(cause messages.Cause) {
	amContainer := a.job.amContainer
	a.discardJob()
	request := &messages.Stop{Seq: a.allocateSeq(), Container: amContainer.Container, Cause: cause}
	a.sendWithRetry(messages.NMAddr(amContainer.NodeID()), request)
}

func (a *ApplicationMaster) discardJob() {
	a.job = nil
	a.outbox.CancelAll()
}

func (a *ApplicationMaster) allocateSeq() uint64 { return a.outbox.NextSeq(a.env) }

func (a *ApplicationMaster) sendWithRetry(to messages.Addr, request messages.Request) {
	a.outbox.SendWithRetry(a.env, to, request)
}
