package summary

import (
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/expression"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	m "github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// Containers of the application "etl", of 2 GiB each.
var (
	container1 = jt.NewContainerEvent(1, 1)
	container2 = jt.NewContainerEvent(1, 2)
)

func aggregateEvents(events *jt.Builder) *Aggregator {
	var aggregator Aggregator
	events.ReplayEvents(aggregator.AddEvent)
	return &aggregator
}

func summarizeEvents(events *jt.Builder) *results.Summary {
	return aggregateEvents(events).BuildSummary(journal.Header{}, nil)
}

func assertConditions(t *testing.T, events *jt.Builder, conditions ...string) {
	t.Helper()
	for _, condition := range conditions {
		compiled := testutil.Must(expression.CompileCondition(condition))
		if err := compiled.CheckCondition(summarizeEvents(events)); err != nil {
			t.Error(err)
		}
	}
}

func newWorkEvent(startSeconds, endSeconds int64, cause m.Cause) m.Event {
	event := jt.WithCause(jt.WithProgress(container1, startSeconds, endSeconds), cause)
	event.Kind = m.EventWork
	return event
}

func newProgressEvent(kind m.EventKind, progressSeconds int64) m.Event {
	event := jt.WithProgress(container1, 0, progressSeconds)
	event.Kind = kind
	return event
}

func TestWorkIsSplitIntoDoneAndLost(t *testing.T) {
	killedAt60 := newWorkEvent(0, 60, m.Cause_PREEMPTED)
	completeFrom := func(seconds int64) m.Event { return newWorkEvent(seconds, 100, m.Cause_DONE) }
	for name, testCase := range map[string]struct {
		events          []m.Event
		expectedDoneGBS float64
		expectedLostGBS float64
	}{
		"killed": {
			events:          []m.Event{killedAt60, completeFrom(0)},
			expectedDoneGBS: 200, expectedLostGBS: 120,
		},
		"killed after a checkpoint": {
			events:          []m.Event{newProgressEvent(m.EventCheckpoint, 50), killedAt60, completeFrom(50)},
			expectedDoneGBS: 200, expectedLostGBS: 20,
		},
		"checkpoint stored after the kill": {
			events:          []m.Event{killedAt60, newProgressEvent(m.EventCheckpoint, 60), completeFrom(60)},
			expectedDoneGBS: 200, expectedLostGBS: 0,
		},
		"executed twice": {
			events:          []m.Event{completeFrom(0), completeFrom(0)},
			expectedDoneGBS: 200, expectedLostGBS: 200,
		},
		"unfinished": {
			events:          []m.Event{newWorkEvent(0, 30, m.Cause_UNFINISHED)},
			expectedDoneGBS: 60, expectedLostGBS: 0,
		},
		"rolled back": {
			events:          []m.Event{completeFrom(0), newProgressEvent(m.EventDiscard, 40), completeFrom(40)},
			expectedDoneGBS: 200, expectedLostGBS: 120,
		},
		"after the app finished": {
			events:          []m.Event{completeFrom(0), newProgressEvent(m.EventFinish, 0), completeFrom(0)},
			expectedDoneGBS: 200, expectedLostGBS: 200,
		},
	} {
		events := jt.NewBuilder()
		for _, event := range testCase.events {
			events.AddEvent(event)
		}
		actual := summarizeEvents(events).Totals
		if actual.WorkDoneGBS != testCase.expectedDoneGBS || actual.WorkLostGBS != testCase.expectedLostGBS {
			t.Errorf("%s: %v done and %v lost, expected %v and %v",
				name, actual.WorkDoneGBS, actual.WorkLostGBS, testCase.expectedDoneGBS, testCase.expectedLostGBS)
		}
	}
}

func TestTaskResultIsCountedOnce(t *testing.T) {
	events := jt.NewBuilder().AddEvent(container1, m.EventDone, m.EventDiscard, m.EventDone, m.EventDone)
	assertConditions(t, events, "apps.etl.tasks_done == 1")
}

func TestAppTimesAndStates(t *testing.T) {
	events := jt.NewBuilder().
		AdvanceTo(10).AddEvent(container1, m.EventGrant, m.EventStart).
		AdvanceTo(20).AddEvent(jt.NewContainerEvent(2, 1), m.EventGrant, m.EventStart).
		AdvanceTo(50).AddEvent(container1, m.EventFinish, m.EventFree).
		AdvanceTo(100).EndRun(m.OutcomeUntil)
	assertConditions(t, events,
		`outcome == "until" && end_s == 100`,
		`apps.etl.state == "finished" && apps.etl.start_s == 10 && apps.etl.finish_s == 50`,
		`apps.etl.allocated_gbs == 80`,
		`apps["etl-2"].state == "running" && apps["etl-2"].containers_at_end == 1 && apps["etl-2"].finish_s == nil`,
		`apps.adhoc.state == "waiting" && queues["root.b"].wait_s.max == 100`,
		`queues["root.a"].wait_s.mean == 15 && queues["root.a"].job_s.mean == 75 && queues["root.a"].job_s.p95 == 100`,
		`totals.apps_finished == 1 && totals.apps_unfinished == 2`,
		`totals.allocated_gbs == 240 && totals.utilization == 0.6`,
	)
	if !aggregateEvents(events).apps[1].hasDroppedTasks {
		t.Error("the container and task tables of the finished app were not freed")
	}
}

func TestOutcomeWithoutEndEventOrWithViolation(t *testing.T) {
	assertConditions(t, jt.NewBuilder(), `outcome == "interrupted"`)
	aggregator := aggregateEvents(jt.NewBuilder().EndRun(m.OutcomeCompleted))
	actual := aggregator.BuildSummary(journal.Header{}, []results.Violation{{}}).Outcome
	if actual != results.OutcomeViolated {
		t.Errorf("outcome with a violation is %q, expected %q", actual, results.OutcomeViolated)
	}
}

func TestStarvationIsPendingMemoryWithinGuarantee(t *testing.T) {
	newSample := func(usedGiB, pendingGiB int64) m.Event {
		return jt.NewDetailEvent(m.EventQueue, m.EventDetail{
			Queue: "root.b", UsedMB: usedGiB * mbPerGiB, PendingMB: pendingGiB * mbPerGiB, GuaranteeMB: 8 * mbPerGiB,
		})
	}
	events := jt.NewBuilder().AddEvent(newSample(0, 3)).
		AdvanceTo(10).AddEvent(newSample(6, 50)).
		AdvanceTo(20).AddEvent(newSample(9, 50)).
		AdvanceTo(99).EndRun(m.OutcomeUntil)
	assertConditions(t, events, `queues["root.b"].starved_gbs == 3*10 + 2*10 && totals.starved_gbs == 50`)
}

func TestIneffectiveKillsAreCounted(t *testing.T) {
	killFor := func(queue string) *jt.Builder {
		return jt.NewBuilder().AddEvent(jt.WithPreemption(container1, queue), m.EventKill)
	}
	sameQueue := jt.NewContainerEvent(2, 1)
	otherQueue := jt.NewContainerEvent(3, 1)
	for name, testCase := range map[string]struct {
		events   *jt.Builder
		expected int64
	}{
		"allocation to another queue": {
			events:   killFor("root.b").AdvanceTo(30).AddEvent(otherQueue, m.EventGrant),
			expected: 0,
		},
		"allocation after the window": {
			events:   killFor("root.b").AdvanceTo(31).AddEvent(otherQueue, m.EventGrant),
			expected: 1,
		},
		"allocation to the victim's queue": {
			events:   killFor("root.b").AddEvent(sameQueue, m.EventGrant).AdvanceTo(40).EndRun(m.OutcomeUntil),
			expected: 1,
		},
		"intra-queue, allocation to another app": {
			events:   killFor("root.a").AddEvent(sameQueue, m.EventGrant).AdvanceTo(40).EndRun(m.OutcomeUntil),
			expected: 0,
		},
		"intra-queue, allocation to the victim": {
			events:   killFor("root.a").AddEvent(container2, m.EventGrant).AdvanceTo(40).EndRun(m.OutcomeUntil),
			expected: 1,
		},
		"time limit within the window": {events: killFor("root.b").AdvanceTo(9).EndRun(m.OutcomeUntil), expected: 0},
		"stall within the window":      {events: killFor("root.b").AdvanceTo(9).EndRun(m.OutcomeStalled), expected: 1},
	} {
		actual := summarizeEvents(testCase.events).Apps["etl"]
		if actual.FutileKills != testCase.expected || actual.Killed != 1 {
			t.Errorf("%s: %d of %d kills are ineffective, expected %d of 1",
				name, actual.FutileKills, actual.Killed, testCase.expected)
		}
	}
}

func TestOnlyMarkedContainersCountAsReleased(t *testing.T) {
	events := jt.NewBuilder().
		AddEvent(container1, m.EventGrant, m.EventWarn, m.EventWithdraw, m.EventWarn).
		AddEvent(jt.WithCause(container1, m.Cause_CHECKPOINTED), m.EventFree).
		AddEvent(jt.WithCause(container2, m.Cause_RELEASED), m.EventGrant, m.EventFree)
	assertConditions(t, events, "totals.granted == 2 && totals.warned == 1 && totals.released == 1")
}

func TestAllocatedMemoryAcrossRMRestart(t *testing.T) {
	// The ResourceManager crashes at 10 s, when container1 is running and container2 has not been launched.
	startWithCrash := func() *jt.Builder {
		return jt.NewBuilder().AddEvent(container1, m.EventGrant, m.EventLaunch).AddEvent(container2, m.EventGrant).
			AdvanceTo(10).AddEvent(m.Event{Kind: m.EventRMDown}).
			AdvanceTo(20)
	}

	exited := startWithCrash().AddEvent(container1, m.EventExit).AdvanceTo(99).EndRun(m.OutcomeUntil)
	assertConditions(t, exited, "totals.allocated_gbs == 2*20 + 2*10")

	nodeUp := m.Event{Kind: m.EventNodeUp, Node: 1, EventDetail: &m.EventDetail{}}
	nodeRestarted := startWithCrash().AddEvent(nodeUp).AdvanceTo(99).EndRun(m.OutcomeUntil)
	assertConditions(t, nodeRestarted, "totals.allocated_gbs == 60")

	recovered := startWithCrash().AddEvent(m.Event{Kind: m.EventRMUp}).
		AddEvent(container1, m.EventRecover, m.EventExit).
		AdvanceTo(30).AddEvent(container1, m.EventFree)
	assertConditions(t, recovered,
		"totals.allocated_gbs == 2*30 + 2*10 && totals.granted == 2 && apps.etl.containers_at_end == 0")
}
