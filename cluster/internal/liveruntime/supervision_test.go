package liveruntime_test

import (
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/cluster/internal/liveruntime"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// interceptedRole calls intercept before each message.
type interceptedRole struct {
	actors.Role
	intercept func(actors.Env, messages.Message)
}

func (r interceptedRole) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	r.intercept(env, message)
	r.Role.HandleMessage(env, from, message)
}

// runIntercepted runs the small scenario, and calls intercept in the actor at target before each of its messages.
func runIntercepted(
	t *testing.T, options liveruntime.Options, target messages.Addr, intercept func(actors.Env, messages.Message),
) (summary *results.Summary, events []messages.Event, err error) {
	options.NewRole = func(addr messages.Addr, newDefault func() actors.Role) actors.Role {
		if addr != target {
			return newDefault()
		}
		return interceptedRole{Role: newDefault(), intercept: intercept}
	}
	recorder := rundir.NewRecorder(journal.Header{})
	recorder.OnEvent = func(event messages.Event) { events = append(events, event) }
	input := testutil.Must(scenario.Load(scenario.Request{Path: "testdata/small.yaml"}))
	_, err = liveruntime.Run(t.Context(), input, recorder, options)
	return recorder.BuildSummary(), events, err
}

func hasEvent(events []messages.Event, kind messages.EventKind) bool {
	return slices.ContainsFunc(events, func(event messages.Event) bool { return event.Kind == kind })
}

func TestRoleRecoversFromPanic(t *testing.T) {
	t.Parallel()
	for target, expectedKind := range map[messages.Addr]messages.EventKind{
		messages.RMAddr:    messages.EventRecover,
		messages.NMAddr(1): messages.EventNodeLost,
		messages.AMAddr(1): messages.EventExit,
	} {
		t.Run(target.String(), func(t *testing.T) {
			t.Parallel()
			var hasPanicked atomic.Bool
			panicOnce := func(env actors.Env, _ messages.Message) {
				if env.Now() > 12*messages.Second && hasPanicked.CompareAndSwap(false, true) {
					panic("planted defect")
				}
			}
			summary, events, err := runIntercepted(t, liveruntime.Options{}, target, panicOnce)
			if err != nil || summary.Totals.AppsFinished != 2 || !hasEvent(events, expectedKind) {
				t.Errorf("error %v, totals %+v; expected 2 finished apps and a %s event",
					err, summary.Totals, expectedKind)
			}
			if len(summary.Violations) != 1 || summary.Violations[0].Invariant != "no-panic" ||
				!strings.Contains(summary.Violations[0].Text, "planted defect") {
				t.Errorf("violations %v, expected only the panic", summary.Violations)
			}
			if summary.EndS > 300 {
				t.Errorf("the run ended at %g s, expected it to recover without waiting for an expiry", summary.EndS)
			}
		})
	}
}

func TestFatalPanicIsInErrorAndJournal(t *testing.T) {
	t.Parallel()
	panicOnRecord := func(_ actors.Env, message messages.Message) {
		if _, isRecord := message.(*messages.AppRecord); isRecord {
			panic("planted defect")
		}
	}
	_, events, err := runIntercepted(t, liveruntime.Options{}, messages.StoreAddr, panicOnRecord)
	if err == nil || !strings.Contains(err.Error(), "store panicked on AppRecord from rm: planted defect") {
		t.Errorf("error %v, expected the panic of the store", err)
	}
	if !hasEvent(events, messages.EventPanic) || events[len(events)-1].Kind != messages.EventEnd {
		t.Errorf("events %v, expected a panic and then the end", events)
	}
}

func TestInjectedMessageReachesWrappedRole(t *testing.T) {
	t.Parallel()
	type externalEvent struct{}
	const delay = 3 * messages.Second
	node := messages.NMAddr(2)
	var receiveTime atomic.Int64
	options := liveruntime.Options{OnStart: func(injector liveruntime.Injector) error {
		injector.InjectMessage(node, delay, externalEvent{})
		return nil
	}}
	_, _, err := runIntercepted(t, options, node, func(env actors.Env, message messages.Message) {
		if message == (externalEvent{}) {
			receiveTime.Store(env.Now())
		}
	})
	if err != nil || receiveTime.Load() < delay {
		t.Errorf("error %v and receive time %d, expected at least %d", err, receiveTime.Load(), delay)
	}
}
