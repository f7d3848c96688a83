package network

import (
	"math"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

func TestDeliveriesMatchConfiguredDistribution(t *testing.T) {
	const messageCount = 100_000
	link := plan.Network{Latency: 5, Jitter: 10, DropProbability: 0.2, DuplicateProbability: 0.1}
	network := New(&plan.Plan{Seed: 7, Network: link})
	var fractionsByCopyCount [maxCopyCount + 1]float64
	for sendTime := range messages.Time(messageCount) {
		delivery := network.ComputeDelivery(messages.NMAddr(1), messages.RMAddr, &messages.Heartbeat{}, sendTime)
		fractionsByCopyCount[delivery.CopyCount] += 1.0 / messageCount
		for _, delay := range delivery.Delays[:delivery.CopyCount] {
			if delay < 5 || delay > 15 {
				t.Fatalf("delay is %d ms, expected 5 to 15 ms", delay)
			}
		}
	}
	for copyCount, expected := range []float64{0.2, 0.72, 0.08} {
		if actual := fractionsByCopyCount[copyCount]; math.Abs(actual-expected) > 0.01 {
			t.Errorf("fraction of messages with %d copies is %.3f, expected %.2f", copyCount, actual, expected)
		}
	}
}

func TestFaultsAffectOnlyMatchingMessages(t *testing.T) {
	node1 := messages.NMAddr(1)
	node2 := messages.NMAddr(2)
	am := messages.AMAddr(1)
	rm := messages.RMAddr
	network := New(&plan.Plan{Faults: []plan.Fault{
		{Kind: plan.FaultPartition, StartTime: 10, EndTime: 20, Targets: []messages.Addr{node1, am}},
		{
			Kind: plan.FaultPartition, StartTime: 20, EndTime: 30,
			Targets: []messages.Addr{node1}, Direction: plan.DirectionOutbound,
		},
		{
			Kind: plan.FaultNetwork, StartTime: 30, EndTime: 40,
			Topics: []messages.Topic{messages.TopicPreempt}, Network: plan.Network{DropProbability: 1},
		},
	}})
	assertCopyCount := func(
		name string, sendTime messages.Time, from, to messages.Addr, message messages.Message, expected int,
	) {
		t.Helper()
		if actual := network.ComputeDelivery(from, to, message, sendTime).CopyCount; actual != expected {
			t.Errorf("%s: CopyCount is %d, expected %d", name, actual, expected)
		}
	}
	assertCopyCount("before the partition", 9, node1, rm, &messages.Heartbeat{}, 1)
	assertCopyCount("out of the partition", 10, node1, rm, &messages.Heartbeat{}, 0)
	assertCopyCount("into the partition", 10, rm, node1, &messages.Kill{}, 0)
	assertCopyCount("inside the partition", 10, am, node1, &messages.Launch{}, 1)
	assertCopyCount("outside the partition", 10, node2, rm, &messages.Heartbeat{}, 1)
	assertCopyCount("control message into the partition", 10, messages.DriverAddr, node1, &messages.Halt{}, 1)
	assertCopyCount("out of the outbound partition", 20, node1, rm, &messages.Heartbeat{}, 0)
	assertCopyCount("into the outbound partition", 20, rm, node1, &messages.Kill{}, 1)
	assertCopyCount("dropped topic", 30, rm, am, &messages.Preempt{}, 0)
	assertCopyCount("other topic", 30, rm, am, &messages.AllocateReply{}, 1)
	assertCopyCount("after the fault", 40, rm, am, &messages.Preempt{}, 1)
}
