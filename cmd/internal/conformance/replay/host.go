package replay

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/messages"
)

// roleHost is the [actors.Env] of the ResourceManager and the store. Messages have no latency and are never lost.
// Timers never fire, because the script decides when periodic tasks run.
type roleHost struct {
	now             messages.Time
	resourceManager *rm.ResourceManager
	store           *store.Store
	// intercept is called before each delivery, and returns true to consume the message. It must consume every message
	// that is not addressed to the ResourceManager or the store.
	intercept func(to messages.Addr, message messages.Message) bool

	currentAddr messages.Addr // The receiver of the message being delivered, and so the sender of any new message.
	queue       []messages.DecodedEnvelope
}

// sendToRM delivers message to the ResourceManager, and returns when all messages that result have been delivered.
func (h *roleHost) sendToRM(from messages.Addr, message messages.Message) {
	h.deliverTransitively(messages.DecodedEnvelope{From: from, To: messages.RMAddr, Body: message})
}

// deliverTransitively delivers first and then, in FIFO order, every message that is sent as a result.
func (h *roleHost) deliverTransitively(first messages.DecodedEnvelope) {
	h.queue = append(h.queue[:0], first)
	for i := 0; i < len(h.queue); i++ {
		envelope := h.queue[i]
		h.currentAddr = envelope.To
		isConsumed := h.intercept(envelope.To, envelope.Body)
		switch {
		case isConsumed:
		case envelope.To == messages.RMAddr:
			h.resourceManager.HandleMessage(h, envelope.From, envelope.Body)
		default:
			h.store.HandleMessage(h, envelope.From, envelope.Body)
		}
	}
}

func (h *roleHost) Now() messages.Time { return h.now }

func (h *roleHost) SendMessage(to messages.Addr, message messages.Message) {
	h.queue = append(h.queue, messages.DecodedEnvelope{From: h.currentAddr, To: to, Body: message})
}

func (h *roleHost) StartTimer(messages.Duration, messages.Message) {}

func (h *roleHost) ComputeRandomValue(actors.Key) uint64 { return 0 }

func (h *roleHost) RecordEvent(messages.Event) {}
