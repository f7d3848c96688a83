package livelock

import (
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	m "github.com/yarnlab/yarnlab/messages"
)

// buildLoop returns cycleCount cycles of cycleSeconds, in each of which a container is allocated and preempted.
// addEvents, if not nil, adds events while the container runs.
func buildLoop(cycleCount, cycleSeconds int64, addEvents func(b *jt.Builder, event m.Event, cycle int64)) *jt.Builder {
	b := jt.NewBuilder()
	for cycle := range cycleCount {
		event := jt.NewContainerEvent(1, uint32(cycle+1))
		b.AddEvent(event, m.EventGrant, m.EventLaunch).AdvanceTo((cycle + 1) * cycleSeconds)
		if addEvents != nil {
			addEvents(b, event, cycle)
		}
		b.AddEvent(jt.WithCause(event, m.Cause_PREEMPTED), m.EventFree, m.EventExit)
	}
	return b
}

func TestDetectorRequiresRoundsWithoutProgress(t *testing.T) {
	const cycleCount, cycleSeconds = 200, 300
	for name, test := range map[string]struct {
		events   *jt.Builder
		expected bool
	}{
		"a loop":            {events: buildLoop(cycleCount, cycleSeconds, nil), expected: true},
		"a burst of kills":  {events: buildLoop(3000, 1, nil)},
		"a few slow cycles": {events: buildLoop(livelockRoundCount/2, 36000, nil)},
		"one result is lost in each cycle": {
			events: buildLoop(cycleCount, cycleSeconds, func(b *jt.Builder, event m.Event, _ int64) {
				b.AddEvent(jt.WithCause(event, m.Cause_DONE), m.EventWork)
			}),
			expected: true,
		},
		"all results are computed twice": {
			events: buildLoop(cycleCount, cycleSeconds, func(b *jt.Builder, event m.Event, cycle int64) {
				event.Task = uint32(cycle % (cycleCount / 2))
				b.AddEvent(jt.WithCause(event, m.Cause_DONE), m.EventWork)
			}),
		},
		"the checkpoint advances": {
			events: buildLoop(cycleCount, cycleSeconds, func(b *jt.Builder, event m.Event, cycle int64) {
				b.AddEvent(jt.WithProgress(event, 0, cycle), m.EventCheckpoint)
			}),
		},
		"the checkpoint does not advance": {
			events: buildLoop(cycleCount, cycleSeconds, func(b *jt.Builder, event m.Event, _ int64) {
				b.AddEvent(jt.WithProgress(event, 0, 60), m.EventCheckpoint)
			}),
			expected: true,
		},
		"faults keep being injected": {
			events: buildLoop(cycleCount, cycleSeconds, func(b *jt.Builder, _ m.Event, _ int64) {
				b.AddEvent(jt.NewDetailEvent(m.EventFault, m.EventDetail{Until: m.Never}))
			}),
		},
	} {
		detector := NewDetector(&plan.Plan{})
		actual := false
		test.events.EndRun(m.OutcomeInterrupted).ReplayEvents(func(event *m.Event) {
			actual = detector.InspectEvent(event) || actual
		})
		outcome := test.events.Events[len(test.events.Events)-1].Outcome
		if actual != test.expected || (outcome == m.OutcomeLivelock) != test.expected {
			t.Errorf("%s: detected %v with outcome %s, expected %v", name, actual, outcome, test.expected)
		}
	}
}
