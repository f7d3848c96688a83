package invariant

import (
	"slices"
	"testing"

	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	m "github.com/yarnlab/yarnlab/messages"
)

// Containers of the application "etl". The node fits two of them.
var (
	container1 = jt.NewContainerEvent(1, 1)
	container2 = jt.NewContainerEvent(1, 2)
	container3 = jt.NewContainerEvent(1, 3)
	victim     = jt.WithPreemption(container1, "root.b")
)

func findViolatedInvariants(events *jt.Builder) (invariants []string) {
	var checker Checker
	events.ReplayEvents(checker.AddEvent)
	for _, violation := range checker.Violations() {
		invariants = append(invariants, violation.Invariant)
	}
	return slices.Compact(invariants)
}

func newQueueSample(usedMB int64) m.Event {
	return jt.NewDetailEvent(m.EventQueue, m.EventDetail{Queue: "root.a", UsedMB: usedMB})
}

// startWithEvents starts a journal with one event of container1 for each of kinds.
func startWithEvents(kinds ...m.EventKind) *jt.Builder {
	return jt.NewBuilder().AddEvent(container1, kinds...)
}

func startWithCheckpoint() *jt.Builder {
	return jt.NewBuilder().AddEvent(jt.WithProgress(container1, 0, 60), m.EventCheckpoint)
}

func startWithMarkedVictim() *jt.Builder {
	return startWithEvents(m.EventGrant).AddEvent(victim, m.EventWarn)
}

// startWithReservation kills the only container of root.a, and reserves its memory for "adhoc". The kill event
// declares that the queue keeps retainedMB.
func startWithReservation(retainedMB int64) *jt.Builder {
	kill := jt.WithPreemption(container1, "root.b")
	kill.ForApp = 3
	kill.ReservedMB = 2048
	kill.RetainedMB = retainedMB
	return startWithMarkedVictim().AdvanceTo(15).AddEvent(kill, m.EventKill, m.EventFree)
}

// finishExternalApp returns the events of an external application of two tasks that completes taskIndexes.
func finishExternalApp(taskIndexes ...uint32) *jt.Builder {
	submission := jt.WithDetail(m.Event{App: 4, Task: 2}, m.EventDetail{Name: "mine"})
	events := jt.NewBuilder().AddEvent(submission, m.EventSubmit)
	for _, taskIndex := range taskIndexes {
		events.AddEvent(m.Event{App: 4, Task: taskIndex, Cause: m.Cause_DONE}, m.EventWork)
	}
	return events.AddEvent(m.Event{App: 4, Cause: m.Cause_DONE}, m.EventFinish)
}

func TestEachInvariantDetectsItsViolations(t *testing.T) {
	for expected, testCases := range map[string]map[string]*jt.Builder{
		invariantNodeCapacity: {
			"running": startWithEvents(m.EventLaunch).
				AddEvent(container2, m.EventLaunch).AddEvent(container3, m.EventLaunch),
			"allocated": startWithEvents(m.EventGrant).
				AddEvent(container2, m.EventGrant).AddEvent(container3, m.EventGrant),
		},
		invariantResultsComplete: {
			"one of two tasks": finishExternalApp(0),
			"one task twice":   finishExternalApp(0, 0),
		},
		invariantContainerOnce: {
			"allocated twice":           startWithEvents(m.EventGrant, m.EventFree, m.EventGrant),
			"recovered while allocated": startWithEvents(m.EventGrant, m.EventRecover),
			"freed twice":               startWithEvents(m.EventGrant, m.EventFree, m.EventFree),
			"launched twice":            startWithEvents(m.EventLaunch, m.EventExit, m.EventLaunch),
			"exited twice":              startWithEvents(m.EventLaunch, m.EventExit, m.EventExit),
		},
		invariantZeroUsage: {
			"container after the attempt": startWithEvents(m.EventGrant, m.EventAttemptEnd),
			"container after the run":     startWithEvents(m.EventGrant).EndRun(m.OutcomeCompleted),
			"reservation after the run":   startWithEvents(m.EventReserve).EndRun(m.OutcomeCompleted),
			"queue usage after the run":   jt.NewBuilder().AddEvent(newQueueSample(1024)).EndRun(m.OutcomeCompleted),
			"negative queue usage":        jt.NewBuilder().AddEvent(newQueueSample(-1024)),
		},
		invariantGracePeriod: {
			"killed early":    startWithMarkedVictim().AdvanceTo(14).AddEvent(victim, m.EventKill),
			"killable early":  startWithMarkedVictim().AdvanceTo(14).AddEvent(victim, m.EventKillable),
			"no notice":       jt.NewBuilder().AdvanceTo(99).AddEvent(victim, m.EventKill),
			"canceled notice": startWithMarkedVictim().AdvanceTo(99).AddEvent(victim, m.EventWithdraw, m.EventKill),
			"second notice": startWithMarkedVictim().
				AdvanceTo(9).AddEvent(victim, m.EventWithdraw, m.EventWarn).
				AdvanceTo(20).AddEvent(victim, m.EventKill),
		},
		invariantGuaranteeRetained: {
			"queue below its guarantee": startWithReservation(1024),
		},
		invariantPreemptionReservation: {
			"reallocated to the victim": startWithReservation(0).AddEvent(container2, m.EventGrant),
		},
		invariantCheckpointRetained: {
			"resumed at zero": startWithCheckpoint().AddEvent(container2, m.EventResume),
		},
		invariantResultOnce: {
			"counted twice": startWithEvents(m.EventDone, m.EventDone),
		},
	} {
		for name, events := range testCases {
			if actual := findViolatedInvariants(events); !slices.Equal(actual, []string{expected}) {
				t.Errorf("%s: violated %v, expected only %s", name, actual, expected)
			}
		}
	}
}

func TestValidRunsHaveNoViolations(t *testing.T) {
	nodeRestart := m.Event{Kind: m.EventNodeUp, Node: 1, MemoryMB: 4096, EventDetail: &m.EventDetail{Name: "node-1"}}
	rmRestart := jt.NewDetailEvent(m.EventRMUp, m.EventDetail{Epoch: 1})
	secondAttempt := container1
	secondAttempt.Attempt++

	for name, events := range map[string]*jt.Builder{
		"full life cycle": startWithEvents(m.EventReserve, m.EventUnreserve, m.EventGrant, m.EventLaunch, m.EventDone).
			AddEvent(container1, m.EventFinish, m.EventExit, m.EventFree, m.EventAttemptEnd).
			EndRun(m.OutcomeCompleted),
		"external results": finishExternalApp(1, 0, 1),
		"time limit":       startWithEvents(m.EventGrant).AddEvent(newQueueSample(2048)).EndRun(m.OutcomeUntil),
		"node restart": startWithEvents(m.EventLaunch).AddEvent(container2, m.EventLaunch).
			AddEvent(nodeRestart).AddEvent(container3, m.EventLaunch),
		"RM restart": startWithEvents(m.EventGrant).AddEvent(container2, m.EventGrant).
			AddEvent(rmRestart).AddEvent(container1, m.EventRecover, m.EventFree).
			EndRun(m.OutcomeCompleted),
		"kill after the grace period": startWithMarkedVictim().AdvanceTo(15).AddEvent(victim, m.EventKill),
		"reservation fulfilled": startWithReservation(0).
			AddEvent(jt.NewContainerEvent(3, 1), m.EventGrant).AddEvent(container2, m.EventGrant),
		"checkpoint restored": startWithCheckpoint().AddEvent(jt.WithProgress(container2, 0, 60), m.EventResume),
		"checkpoint discarded": startWithCheckpoint().
			AddEvent(container1, m.EventDiscard).AddEvent(container2, m.EventResume),
		"superseded task attempt": startWithCheckpoint().AddEvent(container2, m.EventGrant, m.EventFree, m.EventResume),
		"result discarded":        startWithEvents(m.EventDone, m.EventDiscard, m.EventDone),
		"result in a new attempt": startWithEvents(m.EventDone).AddEvent(secondAttempt, m.EventDone),
		"launch after the app finished": startWithEvents(
			m.EventGrant, m.EventFinish, m.EventFree, m.EventLaunch, m.EventExit),
	} {
		if actual := findViolatedInvariants(events); actual != nil {
			t.Errorf("%s: violated %v, expected no violation", name, actual)
		}
	}
}
