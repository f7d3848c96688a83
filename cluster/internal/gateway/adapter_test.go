package gateway

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// adapterScript delivers messages to an adapter in a chosen order. It is the adapter's [actors.Env].
type adapterScript struct {
	actors.Env
	t       *testing.T
	adapter *adapter
	sent    []messages.Message
	timers  []messages.Message
	results []callResult
}

func (*adapterScript) Now() messages.Time { return 0 }

func (s *adapterScript) SendMessage(_ messages.Addr, m messages.Message) { s.sent = append(s.sent, m) }

func (s *adapterScript) StartTimer(_ messages.Duration, m messages.Message) {
	s.timers = append(s.timers, m)
}

func (s *adapterScript) deliverMessages(list ...messages.Message) {
	for _, message := range list {
		s.adapter.HandleMessage(s, messages.RMAddr, message)
	}
}

func (s *adapterScript) fireTimers() {
	timers := s.timers
	s.timers = nil
	s.deliverMessages(timers...)
}

func (s *adapterScript) startCall(attempt uint32, request messages.Message) {
	respond := func(result callResult) { s.results = append(s.results, result) }
	s.deliverMessages(&call{attempt: attempt, request: request, respond: respond})
}

// takeResult returns the only result since the previous call, which must have expectedErr.
func (s *adapterScript) takeResult(expectedErr error) callResult {
	s.t.Helper()
	results := s.results
	s.results = nil
	if len(results) != 1 || fmt.Sprint(results[0].err) != fmt.Sprint(expectedErr) {
		s.t.Fatalf("expected one result with the error %v, actual %v", expectedErr, results)
	}
	return results[0]
}

func (s *adapterScript) completeAllocate(reply *messages.AllocateReply, others ...messages.Message) callResult {
	s.t.Helper()
	request := &messages.Allocate{}
	s.startCall(1, request)
	reply.Seq = request.Seq
	reply.Attempt = 1
	reply.Epoch = request.Epoch
	s.deliverMessages(append([]messages.Message{reply, reply}, others...)...)
	s.fireTimers()
	return s.takeResult(nil)
}

var taskGrant = &messages.Grant{Container: 2, Node: 1, Attempt: 1}

// newRunningScript returns an adapter whose ApplicationMaster has registered, before its StartMaster, and holds
// taskGrant.
func newRunningScript(t *testing.T) *adapterScript {
	s := &adapterScript{t: t, adapter: newAdapter(1, false)}
	s.startCall(1, &messages.RegisterMaster{})
	s.deliverMessages(&messages.StartMaster{Grant: &messages.Grant{Container: 1, Node: 1, Attempt: 1, Master: true}})
	s.deliverMessages(&messages.Registered{Attempt: 1})
	s.takeResult(nil)
	s.completeAllocate(&messages.AllocateReply{Grants: []*messages.Grant{taskGrant}})
	s.sent = nil
	return s
}

func TestAdapterResendsUntilTheMatchingReply(t *testing.T) {
	s := newRunningScript(t)
	s.startCall(1, &messages.Allocate{})
	s.deliverMessages(&messages.AllocateReply{Seq: 1, Attempt: 1})
	s.deliverMessages(&messages.AllocateReply{Seq: 2, Attempt: 1, Epoch: 1})
	s.fireTimers()
	if len(s.results) != 0 || len(s.sent) != 2 || s.sent[0] != s.sent[1] {
		t.Errorf("expected the same request twice and no result, actual %v and %v", s.sent, s.results)
	}
}

func TestAdapterListsHeldContainersAfterARestart(t *testing.T) {
	s := newRunningScript(t)
	s.startCall(1, &messages.Allocate{})
	s.deliverMessages(&messages.Resync{Epoch: 1})
	s.takeResult(errNotRegistered)
	s.startCall(1, &messages.RegisterMaster{})
	s.deliverMessages(&messages.Resync{Epoch: 1}, &messages.Resync{Epoch: 2})
	actual := s.sent[len(s.sent)-1].(*messages.RegisterMaster)
	if actual.Epoch != 2 || !slices.Equal(actual.Held, []*messages.Grant{taskGrant}) {
		t.Errorf("expected a registration in epoch 2 with the container, actual %v", actual)
	}
}

func TestAdapterReportsACompletionOnce(t *testing.T) {
	s := newRunningScript(t)
	for _, expected := range []int{1, 0} {
		result := s.completeAllocate(&messages.AllocateReply{Ended: []*messages.Exit{{Container: 2}}})
		if actual := len(result.reply.Ended); actual != expected {
			t.Errorf("expected %d completions, actual %d", expected, actual)
		}
	}
}

func TestAdapterReturnsTheNewestNoticeForKnownContainers(t *testing.T) {
	s := newRunningScript(t)
	result := s.completeAllocate(&messages.AllocateReply{},
		&messages.Preempt{Seq: 5, Attempt: 1, Containers: []uint64{1, 2, 3}}, &messages.Preempt{Seq: 4, Attempt: 1})
	if !slices.Equal(result.markedIDs, []uint64{1, 2}) {
		t.Errorf("expected the containers 1 and 2, actual %v", result.markedIDs)
	}
}

func TestAdapterFailsALaunchOnALostNode(t *testing.T) {
	s := newRunningScript(t)
	var launchErr error
	s.deliverMessages(&call{1, &messages.Launch{Grant: taskGrant}, func(result callResult) { launchErr = result.err }})
	s.timers = nil
	lost := &messages.Exit{Container: 2, Cause: messages.Cause_NODE_LOST}
	s.completeAllocate(&messages.AllocateReply{Ended: []*messages.Exit{lost}})
	if !strings.Contains(fmt.Sprint(launchErr), "does not respond") || !s.adapter.outbox.IsEmpty() {
		t.Errorf("expected the launch to fail and to be cancelled, actual %v", launchErr)
	}
}

func TestAdapterFencesAnEarlierAttempt(t *testing.T) {
	s := newRunningScript(t)
	s.startCall(1, &messages.Allocate{})
	s.deliverMessages(&messages.StartMaster{Grant: &messages.Grant{Container: 3, Node: 1, Attempt: 2, Master: true}})
	s.takeResult(errAttemptNotFound)
	s.startCall(1, &messages.Finish{})
	s.takeResult(errAttemptNotFound)
}

// restartingNodeManager ignores the first Stop, as a NodeManager does whose daemon is down.
type restartingNodeManager struct{ stopCount int }

func (n *restartingNodeManager) HandleMessage(env actors.Env, _ messages.Addr, message messages.Message) {
	n.stopCount++
	if n.stopCount > 1 {
		env.RecordEvent(messages.Event{Kind: messages.EventExit, Container: message.(*messages.Stop).Container})
	}
}

func (*adapterScript) RecordEvent(messages.Event) {}

func TestAgentRepeatsAnExitUntilTheNodeManagerHandlesIt(t *testing.T) {
	nodeManager := &restartingNodeManager{}
	agent := (&Gateway{nodes: map[messages.NodeID]*node{}}).newNodeAgent(1, nodeManager)
	agent.node.running = map[messages.ContainerID]*container{2: {id: 2}}
	s := &adapterScript{timers: []messages.Message{processExit{containerID: 2}}}
	for i := 0; i < len(s.timers) && i < 5; i++ {
		agent.HandleMessage(s, messages.NMAddr(1), s.timers[i])
	}
	if nodeManager.stopCount != 2 {
		t.Errorf("expected 2 Stop messages, actual %d", nodeManager.stopCount)
	}
}

func TestPrioritiesAreReversibleAndOrdered(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var table priorityTable
		var previous schedulerKey
		for range 20 {
			key := schedulerKey{rapid.Int32().Draw(t, "priority"), rapid.Int64Range(-1, 3).Draw(t, "id")}
			priority := table.assignPriority(key)
			if priority < 1 || table.findKey(priority) != key {
				t.Fatalf("%v has priority %d, which stands for %v", key, priority, table.findKey(priority))
			}
			expected := cmp.Compare(key.priority, previous.priority)
			isOrdered := min(key.priority, previous.priority) >= 0 &&
				max(key.priority, previous.priority) < maxOrderedPriority
			if isOrdered && expected != 0 && cmp.Compare(priority, table.assignPriority(previous)) != expected {
				t.Fatalf("the order of %v and %v is reversed", key, previous)
			}
			previous = key
		}
	})
}
