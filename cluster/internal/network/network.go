// Package network emulates message loss, duplication and delay. A message's [DeliveryPlan] is a pure function of the
// seed, the link, the message and the send time, so both runtimes and all processes compute the same result without
// shared state.
//
// Of this module, the package may import only actors, messages and plan.
package network

import (
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// maxCopyCount is the number of copies of a duplicated message.
const maxCopyCount = 2

// The offsets from a message's key to the keys of its random choices.
const (
	dropKeyOffset      = 0
	duplicateKeyOffset = 1
	jitterKeyOffset    = 2 // Plus the index of the copy.
)

var deliveryKey = actors.KeyOf("message fate")

// Network is the emulated network of one run. It is immutable, and therefore safe for concurrent use.
type Network struct {
	seed        uint64
	defaultLink plan.Network // The parameters of a link that no fault affects.
	faults      []plan.Fault
}

// DeliveryPlan is the outcome of sending one message.
type DeliveryPlan struct {
	// CopyCount is 0 for a dropped message, 2 for a duplicated one, and otherwise 1.
	CopyCount int
	// Delays holds the delay of each of the CopyCount copies.
	Delays [maxCopyCount]messages.Duration
}

// NewRecord returns the record of message, which is sent at sendTime and has the outcome p.
func (p DeliveryPlan) NewRecord(
	from, to messages.Addr, message messages.Message, sendTime messages.Time,
) *messages.MessageRecord {
	envelope := messages.DecodedEnvelope{From: from, To: to, Body: message}
	if p.CopyCount > 0 {
		envelope.Due = sendTime + slices.Min(p.Delays[:p.CopyCount])
	}
	return &messages.MessageRecord{DecodedEnvelope: envelope, SendTime: sendTime, CopyCount: p.CopyCount}
}

// New returns the network of runPlan. Its latency is at least one millisecond.
func New(runPlan *plan.Plan) *Network {
	network := &Network{seed: runPlan.Seed, defaultLink: runPlan.Network}
	network.defaultLink.Latency = max(network.defaultLink.Latency, messages.Millisecond)
	return network.WithFaults(runPlan.Faults...)
}

// WithFaults returns a copy of the network that also has faults. It ignores the kinds that do not affect messages.
func (n *Network) WithFaults(faults ...plan.Fault) *Network {
	extended := &Network{seed: n.seed, defaultLink: n.defaultLink, faults: slices.Clone(n.faults)}
	for _, fault := range faults {
		if fault.Kind == plan.FaultPartition || fault.Kind == plan.FaultNetwork {
			extended.faults = append(extended.faults, fault)
		}
	}
	return extended
}

// ComputeDelayBounds returns a lower and an upper bound on the delay of every message other than a control message.
func (n *Network) ComputeDelayBounds() (minDelay, maxDelay messages.Duration) {
	maxDelay = n.defaultLink.Latency + n.defaultLink.Jitter
	for i := range n.faults {
		maxDelay += n.faults[i].Network.Latency + n.faults[i].Network.Jitter
	}
	return n.defaultLink.Latency, maxDelay
}

// ComputeDelivery returns the DeliveryPlan of message if it is sent at sendTime. Control messages, and
// acknowledgements to the driver, are always delivered once and without delay.
func (n *Network) ComputeDelivery(
	from, to messages.Addr, message messages.Message, sendTime messages.Time,
) DeliveryPlan {
	topic, seq := messages.ClassifyMessage(message)
	if topic == messages.TopicControl || topic == messages.TopicAck && to == messages.DriverAddr {
		return DeliveryPlan{CopyCount: 1}
	}
	link := n.defaultLink
	for i := range n.faults {
		if fault := &n.faults[i]; fault.IsActive(sendTime) {
			link = applyFault(link, fault, from, to, topic)
		}
	}
	if link.DropProbability == 0 && link.DuplicateProbability == 0 && link.Jitter == 0 {
		return DeliveryPlan{CopyCount: 1, Delays: [maxCopyCount]messages.Duration{link.Latency}}
	}
	linkKey := deliveryKey.DeriveKey(encodeAddress(from)<<8 | uint64(topic)).DeriveKey(encodeAddress(to))
	return n.sampleDelivery(&link, linkKey.DeriveKey(uint64(sendTime)).DeriveKey(seq))
}

func (n *Network) sampleDelivery(link *plan.Network, key actors.Key) DeliveryPlan {
	if actors.SampleBernoulli(actors.ComputeRandomValue(n.seed, key+dropKeyOffset), link.DropProbability) {
		return DeliveryPlan{}
	}
	delivery := DeliveryPlan{CopyCount: 1}
	if link.DuplicateProbability > 0 &&
		actors.SampleBernoulli(actors.ComputeRandomValue(n.seed, key+duplicateKeyOffset), link.DuplicateProbability) {
		delivery.CopyCount = maxCopyCount
	}
	for i := range delivery.CopyCount {
		delivery.Delays[i] = link.Latency
		if link.Jitter > 0 {
			randomValue := actors.ComputeRandomValue(n.seed, key+jitterKeyOffset+actors.Key(i))
			delivery.Delays[i] += actors.SampleUniform(randomValue, 0, link.Jitter)
		}
	}
	return delivery
}

func encodeAddress(address messages.Addr) uint64 {
	return uint64(address.Role)<<32 | uint64(address.ID)
}

// applyFault returns link with the effect of fault added, if fault matches a message of topic between from and to.
func applyFault(link plan.Network, fault *plan.Fault, from, to messages.Addr, topic messages.Topic) plan.Network {
	if fault.Kind == plan.FaultPartition {
		if isBlockedByPartition(fault, from, to) {
			link.DropProbability = 1
		}
		return link
	}
	matchesLink := plan.MatchesAddress(fault.Senders, from) && plan.MatchesAddress(fault.Receivers, to)
	if matchesLink && (len(fault.Topics) == 0 || slices.Contains(fault.Topics, topic)) {
		link.Latency += fault.Network.Latency
		link.Jitter += fault.Network.Jitter
		link.DropProbability = combineProbabilities(link.DropProbability, fault.Network.DropProbability)
		link.DuplicateProbability = combineProbabilities(link.DuplicateProbability, fault.Network.DuplicateProbability)
	}
	return link
}

// isBlockedByPartition reports whether a message crosses the boundary of partition.Targets in a blocked direction.
func isBlockedByPartition(partition *plan.Fault, from, to messages.Addr) bool {
	isSenderInside := plan.MatchesAddress(partition.Targets, from)
	isReceiverInside := plan.MatchesAddress(partition.Targets, to)
	isOutbound := isSenderInside && !isReceiverInside
	isInbound := isReceiverInside && !isSenderInside
	return isOutbound && partition.Direction != plan.DirectionInbound ||
		isInbound && partition.Direction != plan.DirectionOutbound
}

// combineProbabilities returns the probability that at least one of two independent events occurs. The explicit
// conversion prevents a fused multiply-add, whose result would differ between architectures.
func combineProbabilities(first, second float64) float64 { return 1 - float64((1-first)*(1-second)) }

// NewDropEvent returns the journal event for a dropped message. shouldRecord is false for a heartbeat without container
// status updates, because the simulator may not send such a heartbeat at all.
func NewDropEvent(from, to messages.Addr, message messages.Message) (event messages.Event, shouldRecord bool) {
	if heartbeat, ok := message.(*messages.Heartbeat); ok && !heartbeat.HasStatusUpdates() {
		return event, false
	}
	topic, _ := messages.ClassifyMessage(message)
	detail := &messages.EventDetail{Topic: topic, Sender: from, Receiver: to}
	return messages.Event{Kind: messages.EventDrop, EventDetail: detail}, true
}
