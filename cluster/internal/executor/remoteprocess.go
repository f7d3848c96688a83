package executor

import (
	"strconv"

	"github.com/asynkron/protoactor-go/actor"

	"github.com/yarnlab/yarnlab/messages"
)

// OutboundMessage is a message that a role has sent.
type OutboundMessage struct {
	From, To messages.Addr
	Type     string // As in protocol.proto.
	Data     []byte // The encoded Envelope.
	Shard    int    // The shard that hosts To.
}

// encodeMessage is called when a role sends envelope, so the receiver shares no memory with the sender.
func (e *Executor) encodeMessage(envelope messages.DecodedEnvelope) *OutboundMessage {
	const typicalSize = 48
	return &OutboundMessage{
		From: envelope.From,
		To:   envelope.To,
		Type: messages.FormatMessageType(envelope.Body),
		Data: e.codec.AppendEnvelope(make([]byte, 0, typicalSize), envelope),
	}
}

// remoteProcess is protoactor's process for one shard, which may be the executor's own. It adds each message to the
// executor's output.
type remoteProcess struct {
	executor *Executor
	shard    int
}

func (e *Executor) connectPeers() {
	processesByAddress := map[string]actor.Process{}
	for shard := range len(e.config.Shards) {
		pid := actor.NewPID("shard-"+strconv.Itoa(shard), "executor")
		e.peers = append(e.peers, pid)
		processesByAddress[pid.Address] = &remoteProcess{executor: e, shard: shard}
	}
	e.system.ProcessRegistry.RegisterAddressResolver(func(pid *actor.PID) (actor.Process, bool) {
		process, found := processesByAddress[pid.Address]
		return process, found
	})
}

func (p *remoteProcess) SendUserMessage(_ *actor.PID, message any) {
	outbound := message.(*OutboundMessage)
	outbound.Shard = p.shard
	p.executor.mutex.Lock()
	defer p.executor.mutex.Unlock()
	p.executor.output.Messages = append(p.executor.output.Messages, outbound)
	p.executor.signalOutput()
}

// Roles neither watch nor stop each other.
func (*remoteProcess) SendSystemMessage(*actor.PID, any) {}
func (*remoteProcess) Stop(*actor.PID)                   {}
