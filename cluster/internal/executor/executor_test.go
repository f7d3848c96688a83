package executor

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// harness hosts every role of the small scenario in one executor, and takes the place of NATS and of the coordinator.
type harness struct {
	*Executor
	t              *testing.T
	anchorSequence uint64
	watermark      messages.Time
	events         []messages.Event
	failureErr     error
}

func newHarness(t *testing.T, config Config, overrides ...string) *harness {
	request := scenario.Request{Path: "../liveruntime/testdata/small.yaml", Set: overrides}
	config.Plan = testutil.Must(scenario.Load(request)).Plan
	config.Shards = []live.ComponentSet{live.AllComponents}
	config.Log = zerolog.Nop()
	h := &harness{Executor: New(config), t: t}
	t.Cleanup(h.Close)
	return h
}

// setClock stops the clock at now.
func (h *harness) setClock(now messages.Time) {
	h.anchorSequence++
	h.SetAnchor(Anchor{Sequence: h.anchorSequence, Time: float64(now), Limit: now})
}

// forwardOutput waits for output and delivers its messages. It fails the test if an event precedes a watermark.
func (h *harness) forwardOutput() Output {
	select {
	case <-h.OutputReady():
	case h.failureErr = <-h.Failure():
	}
	output := h.TakeOutput(false)
	for _, event := range output.Events {
		if event.Time < h.watermark {
			h.t.Errorf("%s has the time %d, before the watermark %d", event.Kind, event.Time, h.watermark)
		}
	}
	h.watermark = output.Watermark
	h.events = append(h.events, output.Events...)
	for _, message := range output.Messages {
		h.ReceiveMessage(message.Data)
	}
	return output
}

// runUntil advances the clock to endTime in steps, unless the executor fails.
func (h *harness) runUntil(endTime messages.Time) {
	for h.Now() < endTime && h.failureErr == nil {
		limit := min(h.Now()+h.maxClockSkew, endTime)
		h.setClock(limit)
		progress := h.forwardOutput().Progress
		for progress < limit && h.failureErr == nil {
			progress = h.forwardOutput().Progress
		}
	}
}

func (h *harness) findEvents(kind messages.EventKind) []messages.Event {
	return slices.DeleteFunc(slices.Clone(h.events), func(event messages.Event) bool { return event.Kind != kind })
}

// roleFunc adapts a function to [actors.Role].
type roleFunc func(env actors.Env, from messages.Addr, message messages.Message)

func (f roleFunc) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	f(env, from, message)
}

// interceptMessages returns a constructor that calls intercept before the role at target handles a message.
func interceptMessages(target messages.Addr, intercept func(actors.Env, messages.Message)) RoleConstructor {
	return func(addr messages.Addr, newDefault func() actors.Role) actors.Role {
		role := newDefault()
		if addr != target {
			return role
		}
		return roleFunc(func(env actors.Env, from messages.Addr, message messages.Message) {
			intercept(env, message)
			role.HandleMessage(env, from, message)
		})
	}
}

func TestBlockedRoleDelaysOnlyItself(t *testing.T) {
	isBlocked := make(chan struct{})
	unblock := make(chan struct{})
	blockOnce := sync.OnceFunc(func() {
		close(isBlocked)
		<-unblock
	})
	h := newHarness(t, Config{NewRole: interceptMessages(messages.NMAddr(1), func(actors.Env, messages.Message) {
		blockOnce()
	})})
	h.setClock(0)
	<-isBlocked
	const injectedCount = 5
	for range injectedCount {
		h.InjectMessage(messages.NMAddr(1), 0, &messages.Ack{})
	}
	h.setClock(5 * messages.Second)
	for len(h.findEvents(messages.EventNodeUp)) == 0 {
		h.forwardOutput()
	}
	output := h.TakeOutput(true)
	if output.Watermark != 0 || output.Progress > 0 {
		t.Errorf("watermark %d and progress %d, expected both to wait for node 1", output.Watermark, output.Progress)
	}
	if actual := output.Measurements.Roles[messages.RoleNM].MaxMailboxDepth; actual != 1+injectedCount {
		t.Errorf("mailbox depth %d, expected %d", actual, 1+injectedCount)
	}

	close(unblock)
	h.runUntil(6 * messages.Second)
	if actual := h.TakeOutput(true).Measurements.Roles[messages.RoleNM].Lateness.Max; actual < 5*messages.Second {
		t.Errorf("maximum lateness %d ms, expected at least the 5 s for which the node was blocked", actual)
	}
}

func TestBusyNodesDoNotStarveResourceManager(t *testing.T) {
	const nodeCount = 3 * maxAdmittedActors
	var runningCount atomic.Int64
	unblock := make(chan struct{})
	blockNodes := func(addr messages.Addr, newDefault func() actors.Role) actors.Role {
		if addr.Role == messages.RoleNM {
			runningCount.Add(1)
			<-unblock
		}
		return newDefault()
	}
	h := newHarness(t, Config{NewRole: blockNodes}, fmt.Sprint("nodes.0.count=", nodeCount))
	h.setClock(100)
	for len(h.findEvents(messages.EventAccept)) == 0 {
		h.forwardOutput()
	}
	if actual := runningCount.Load(); actual > maxAdmittedActors {
		t.Errorf("%d nodes run at once, expected at most %d", actual, maxAdmittedActors)
	}
	close(unblock)
	h.runUntil(messages.Second)
	if actual := len(h.findEvents(messages.EventNodeUp)); actual != nodeCount {
		t.Errorf("%d nodes have started, expected %d", actual, nodeCount)
	}
}

func TestRoleTimeFollowsDueTimeWithinSkew(t *testing.T) {
	type probe struct{}
	times := make(chan messages.Time)
	node := messages.NMAddr(1)
	h := newHarness(t, Config{NewRole: interceptMessages(node, func(env actors.Env, message messages.Message) {
		if message == (probe{}) {
			times <- env.Now()
		}
	})})
	h.InjectMessage(node, 1, probe{})
	h.InjectMessage(node, 2*messages.Second, probe{})
	h.setClock(10)
	if actual := <-times; actual != 1 {
		t.Errorf("a slightly late timer has the time %d, expected its due time 1", actual)
	}
	h.setClock(messages.Minute)
	if actual := <-times; actual != messages.Minute-h.maxClockSkew {
		t.Errorf("a very late timer has the time %d, expected %d", actual, messages.Minute-h.maxClockSkew)
	}
}

func panicOn[T any](target messages.Addr) RoleConstructor {
	return interceptMessages(target, func(_ actors.Env, message messages.Message) {
		if _, matches := message.(T); matches {
			panic("broken")
		}
	})
}

func TestCrashLoopEndsTheRun(t *testing.T) {
	h := newHarness(t, Config{NewRole: panicOn[actors.Start](messages.NMAddr(2))})
	h.runUntil(messages.Minute)
	if h.failureErr == nil || !strings.Contains(h.failureErr.Error(), "node-2 panicked on actors.Start") {
		t.Errorf("error %v, expected the panic of node-2", h.failureErr)
	}
	if actual := len(h.findEvents(messages.EventPanic)); actual != maxPanicCount {
		t.Errorf("%d panic events, expected %d", actual, maxPanicCount)
	}
}

func TestPanicOfStoreEndsTheRun(t *testing.T) {
	h := newHarness(t, Config{NewRole: panicOn[*messages.AppRecord](messages.StoreAddr)})
	h.runUntil(messages.Minute)
	if h.failureErr == nil || !strings.Contains(h.failureErr.Error(), "cannot be restarted") {
		t.Errorf("error %v, expected the panic of the store", h.failureErr)
	}
}

// failingStoreLog cannot make any request durable.
type failingStoreLog struct{ hasRequest bool }

var errLogUnavailable = errors.New("the log is unavailable")

func (l *failingStoreLog) AppendRequest(messages.Addr, messages.Message)      { l.hasRequest = true }
func (*failingStoreLog) ReplayRequests(func(messages.Addr, messages.Message)) {}
func (*failingStoreLog) TakeUnreportedEvents() []messages.Event               { return nil }

func (l *failingStoreLog) CommitRequests([]messages.Event) (uint64, error) {
	if l.hasRequest {
		return 0, errLogUnavailable
	}
	return 0, nil
}

func TestStoreDoesNotReplyBeforeItsLogIsDurable(t *testing.T) {
	h := newHarness(t, Config{StoreLog: &failingStoreLog{}})
	h.setClock(10)
	for h.failureErr == nil {
		for _, message := range h.forwardOutput().Messages {
			if message.From == messages.StoreAddr {
				t.Errorf("the store sent %s, expected no reply", message.Type)
			}
		}
	}
	if !errors.Is(h.failureErr, errLogUnavailable) {
		t.Errorf("error %v, expected %v", h.failureErr, errLogUnavailable)
	}
}
