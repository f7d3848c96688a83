package executor

import (
	"flag"
	"math"
	"math/rand/v2"
	"testing"

	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/yarnlab/yarnlab/messages"
)

var seedCount = flag.Uint64("seeds", 8, "number of runs with random messages")

// messageFuzzer fills messages with plausible values and boundary values.
type messageFuzzer struct{ *rand.Rand }

func chooseValue[T any](n messageFuzzer, values ...T) T { return values[n.IntN(len(values))] }

func (n messageFuzzer) fillMessage(m protoreflect.Message) protoreflect.Value {
	fields := m.Descriptor().Fields()
	for i := range fields.Len() {
		switch field := fields.Get(i); {
		case field.Name() == "epoch" || n.IntN(8) == 0:
		case field.IsList():
			list := m.Mutable(field).List()
			for range n.IntN(3) {
				list.Append(n.generateValue(field, list.NewElement()))
			}
		default:
			m.Set(field, n.generateValue(field, m.NewField(field)))
		}
	}
	return protoreflect.ValueOfMessage(m)
}

func (n messageFuzzer) generateValue(field protoreflect.FieldDescriptor, zero protoreflect.Value) protoreflect.Value {
	switch field.Kind() {
	case protoreflect.MessageKind:
		return n.fillMessage(zero.Message())
	case protoreflect.StringKind:
		return protoreflect.ValueOf(chooseValue(n, "", "", "", "*", "node-1", "/rack-1", "nowhere"))
	case protoreflect.BoolKind:
		return protoreflect.ValueOf(n.IntN(3) == 0)
	case protoreflect.EnumKind:
		return protoreflect.ValueOf(protoreflect.EnumNumber(n.IntN(15)))
	case protoreflect.Uint64Kind:
		return protoreflect.ValueOf(chooseValue(n, messages.NewContainerID(1, 0, 2+n.Uint32N(20)),
			messages.NewContainerID(1, 0, 2+n.Uint32N(9)), n.Uint64()))
	case protoreflect.Uint32Kind:
		return protoreflect.ValueOf(chooseValue[uint32](n, 1, 1, 1, 1, 1, 2, 0, math.MaxUint32))
	case protoreflect.Int32Kind:
		return protoreflect.ValueOf(chooseValue[int32](n, 0, 1, 1, 5, -1, math.MaxInt32, math.MinInt32))
	default:
		return protoreflect.ValueOf(chooseValue[int64](n, 0, 0, 1, 1, 1, 1, 1024, 1024, 1024,
			1<<40, messages.Never, -1, math.MaxInt64))
	}
}

func (n messageFuzzer) generateEnvelope(now messages.Time, seq uint64) messages.DecodedEnvelope {
	envelope := (&messages.Envelope{}).ProtoReflect()
	bodies := envelope.Descriptor().Oneofs().Get(0).Fields()
	field := chooseValue(n, bodies.Get(n.IntN(bodies.Len())), bodies.ByName("allocate"), bodies.ByName("launch"))
	body := n.fillMessage(envelope.NewField(field).Message()).Message().Interface()
	if request, ok := body.(*messages.Allocate); ok {
		request.Seq = seq
	}
	to := chooseValue(n, messages.RMAddr, messages.RMAddr, messages.NMAddr(1), messages.NMAddr(2), messages.NMAddr(3),
		messages.StoreAddr, messages.DriverAddr)
	due := now + n.Int64N(10*messages.Second)
	return messages.DecodedEnvelope{From: messages.AMAddr(1), To: to, Due: due, Body: body}
}

func TestArbitraryAMMessagesDoNotPanicAnyRole(t *testing.T) {
	for seed := range *seedCount {
		fuzzer := messageFuzzer{rand.New(rand.NewPCG(seed, 0))}
		h := newHarness(t, Config{})
		var sentCount int64
		for h.Now() < 30*messages.Second {
			for range 12 {
				envelope := fuzzer.generateEnvelope(h.Now(), 1<<60+uint64(sentCount))
				if _, endsApp := envelope.Body.(*messages.Finish); !endsApp {
					sentCount++
					h.ReceiveMessage(h.codec.AppendEnvelope(nil, envelope))
				}
			}
			h.runUntil(h.Now() + h.maxClockSkew)
		}
		if panics := h.findEvents(messages.EventPanic); len(panics) > 0 {
			t.Fatalf("seed %d: %s", seed, panics[0].Text)
		}
		rejectedCount := h.TakeOutput(true).Measurements.RejectedCount
		if rejectedCount == 0 || rejectedCount == sentCount {
			t.Fatalf("seed %d: %d of %d messages were rejected, expected only some", seed, rejectedCount, sentCount)
		}
	}
}
