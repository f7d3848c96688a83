package nm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/messages"
)

// testEnv is an [actors.Env] that hosts one 4 GiB node and the store. It formats the container events as text.
type testEnv struct {
	now         messages.Time
	currentAddr messages.Addr
	roles       map[messages.Addr]actors.Role
	deliveries  []testDelivery
	events      []string
}

type testDelivery struct {
	time     messages.Time
	from, to messages.Addr
	message  messages.Message
}

var nodeAddr = messages.NMAddr(1)

func newTestEnv(slowdowns ...Slowdown) *testEnv {
	node := New(Config{
		ID:                      1,
		Capability:              messages.Resources{MemoryMB: 4096},
		HeartbeatInterval:       messages.Second,
		ContainerExpiryInterval: 10 * messages.Minute,
		Slowdowns:               slowdowns,
	})
	env := &testEnv{roles: map[messages.Addr]actors.Role{messages.StoreAddr: store.New(nil), nodeAddr: node}}
	env.scheduleMessage(0, actors.Start{})
	return env
}

func (e *testEnv) Now() messages.Time { return e.now }

func (e *testEnv) ComputeRandomValue(key actors.Key) uint64 { return actors.ComputeRandomValue(1, key) }

func (e *testEnv) SendMessage(to messages.Addr, message messages.Message) {
	e.deliveries = append(e.deliveries, testDelivery{time: e.now, from: e.currentAddr, to: to, message: message})
}

func (e *testEnv) StartTimer(delay messages.Duration, message messages.Message) {
	timer := testDelivery{time: e.now + delay, from: e.currentAddr, to: e.currentAddr, message: message}
	e.deliveries = append(e.deliveries, timer)
}

// RecordEvent formats event as "TIME KIND CONTAINER". A work event adds "PROGRESS_RANGE +OVERHEAD CAUSE".
func (e *testEnv) RecordEvent(event messages.Event) {
	text := fmt.Sprintf("%d %s c%d", e.now, event.Kind, messages.ExtractSequenceNumber(event.Container))
	switch event.Kind {
	case messages.EventWork:
		text += fmt.Sprintf(" %d..%d +%d ", event.StartProgress, event.Progress, event.Overhead)
		e.events = append(e.events, text+event.Cause.DisplayName())
	case messages.EventLaunch, messages.EventHold, messages.EventCheckpoint:
		e.events = append(e.events, text)
	default:
	}
}

// scheduleMessage delivers message from the ApplicationMaster to the node at time.
func (e *testEnv) scheduleMessage(time messages.Time, message messages.Message) {
	delivery := testDelivery{time: time, from: messages.AMAddr(1), to: nodeAddr, message: message}
	e.deliveries = append(e.deliveries, delivery)
}

// assertEvents runs for one emulated minute and compares the recorded events with expected.
func (e *testEnv) assertEvents(t *testing.T, expected ...string) {
	t.Helper()
	for e.now < messages.Minute && len(e.deliveries) > 0 {
		slices.SortStableFunc(e.deliveries, func(a, b testDelivery) int { return cmp.Compare(a.time, b.time) })
		delivery := e.deliveries[0]
		e.deliveries = e.deliveries[1:]
		e.now = delivery.time
		e.currentAddr = delivery.to
		if role := e.roles[delivery.to]; role != nil {
			role.HandleMessage(e, delivery.from, delivery.message)
		}
	}
	if !slices.Equal(e.events, expected) {
		t.Errorf("actual events:\n%s\nexpected:\n%s", strings.Join(e.events, "\n"), strings.Join(expected, "\n"))
	}
}

func newContainerID(containerNumber uint32) messages.ContainerID {
	return messages.NewContainerID(1, 0, containerNumber)
}

// newLaunch returns a request to run task 0, which has 10 s of work, saves in 2 s and restores in 1 s. Every container
// after the first restores the task's checkpoint.
func newLaunch(containerNumber uint32, memoryMB int64) *messages.Launch {
	return &messages.Launch{
		Grant: &messages.Grant{
			Container: newContainerID(containerNumber),
			Node:      1,
			Size:      &messages.Size{MemoryMb: memoryMB},
		},
		Task: &messages.Task{
			Run:           uint64(containerNumber),
			WorkMs:        10_000,
			Restore:       containerNumber > 1,
			Checkpointing: &messages.Checkpointing{SaveMs: 2000, RestoreMs: 1000},
		},
	}
}

func newKill(containerNumber uint32) *messages.Kill {
	status := &messages.Exit{Container: newContainerID(containerNumber), Cause: messages.Cause_PREEMPTED}
	return &messages.Kill{Containers: []*messages.Exit{status}}
}

func TestLaunchIsQueuedUntilMemoryIsFree(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 3072))
	env.scheduleMessage(5, newLaunch(2, 2048))
	env.assertEvents(t,
		"0 launch c1",
		"5 hold c2",
		"10000 work c1 0..10000 +0 done",
		"10000 launch c2",
		"20000 work c2 0..10000 +0 done")
}

func TestDuplicateLaunchAndLaunchAfterKillAreIgnored(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.scheduleMessage(5, newLaunch(1, 1024))
	env.scheduleMessage(30, newKill(2))
	env.scheduleMessage(40, newLaunch(2, 1024))
	env.scheduleMessage(20_000, newLaunch(1, 1024))
	env.assertEvents(t, "0 launch c1", "10000 work c1 0..10000 +0 done")
}

func TestRestoredTaskResumesFromCheckpoint(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.scheduleMessage(4000, &messages.Checkpoint{Seq: 1, Container: newContainerID(1), Leave: true})
	env.scheduleMessage(20_000, newLaunch(2, 1024))
	env.assertEvents(t,
		"0 launch c1",
		"6000 checkpoint c1",
		"6000 work c1 0..4000 +2000 checkpointed",
		"20000 launch c2",
		"27000 work c2 4000..10000 +1000 done")
}

func TestKillDuringSaveLosesCheckpoint(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.scheduleMessage(4000, &messages.Checkpoint{Seq: 1, Container: newContainerID(1), Leave: true})
	env.scheduleMessage(5000, newKill(1))
	env.scheduleMessage(20_000, newLaunch(2, 1024))
	env.assertEvents(t,
		"0 launch c1",
		"5000 work c1 0..4000 +1000 preempted",
		"20000 launch c2",
		"30000 work c2 0..10000 +0 done")
}

func TestSlowdownAppliesOnlyWithinItsInterval(t *testing.T) {
	env := newTestEnv(Slowdown{StartTime: 2000, EndTime: 8000, Factor: 3})
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.assertEvents(t, "0 launch c1", "14000 work c1 0..10000 +0 done")
}

func TestCrashKillsContainersAndInvalidatesTheirTokens(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.scheduleMessage(3000, &messages.Crash{Seq: 1, Until: 5000})
	env.scheduleMessage(6000, newLaunch(1, 1024))
	env.assertEvents(t, "0 launch c1", "3000 work c1 0..3000 +0 node-lost")
}

func TestCrashWithRecoveryKeepsContainersRunning(t *testing.T) {
	env := newTestEnv()
	env.scheduleMessage(0, newLaunch(1, 1024))
	env.scheduleMessage(3000, &messages.Crash{Seq: 1, Until: 5000, Recover: true})
	env.assertEvents(t, "0 launch c1", "10000 work c1 0..10000 +0 done")
}
