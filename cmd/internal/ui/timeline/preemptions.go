package timeline

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	maxActiveTraces = 8
	// maxTraceEvents limits the events that can repeat, such as notices, checkpoints and dropped messages.
	maxTraceEvents = 24
	// successorTimeout is how long a trace waits for the next allocation on the victim's node.
	successorTimeout = messages.Minute
)

// preemptionOutcome classifies the result of a preemption.
type preemptionOutcome uint8

const (
	outcomeKilled            preemptionOutcome = iota
	outcomeKilledIneffective                   // The next container on the node went to the victim's application.
	outcomeCheckpointed
	outcomeReleased
	outcomeCanceled
	outcomeExitedBeforeKill
	outcomeInProgress
	preemptionOutcomeCount
)

// preemptionSampler traces up to maxActiveTraces victims at a time, and keeps the first trace with each outcome.
type preemptionSampler struct {
	activeTraces   []*preemptionTrace
	firstByOutcome [preemptionOutcomeCount]*preemptionTrace
	recordedTraces []*preemptionTrace // The traces that receive messages. Nil until the first message.
}

// preemptionTrace holds the events that concern one victim, from the event that first selects it.
type preemptionTrace struct {
	events  []messages.Event
	outcome preemptionOutcome
	freedAt messages.Time // When the ResourceManager killed or freed the victim, or messages.Never.
	// successor is the next grant event on the victim's node after freedAt. Its App is 0 until then.
	successor           messages.Event
	hasVictimExited     bool
	isSuccessorLaunched bool

	hasMessageLog bool
	messages      []tracedMessage
}

func (s *preemptionSampler) addEvent(event *messages.Event) {
	if s.shouldStartTrace(event) {
		s.activeTraces = append(s.activeTraces, &preemptionTrace{outcome: outcomeInProgress, freedAt: messages.Never})
	}
	for i := 0; i < len(s.activeTraces); {
		trace := s.activeTraces[i]
		trace.addEvent(event)
		if !trace.isComplete(event) {
			i++
			continue
		}
		if trace.outcome == outcomeKilled && trace.successor.App == trace.victimEvent().App {
			trace.outcome = outcomeKilledIneffective
		}
		if s.firstByOutcome[trace.outcome] == nil {
			s.firstByOutcome[trace.outcome] = trace
		}
		s.activeTraces = slices.Delete(s.activeTraces, i, i+1)
	}
}

func (s *preemptionSampler) shouldStartTrace(event *messages.Event) bool {
	if event.Kind != messages.EventWarn && event.Kind != messages.EventKillable && event.Kind != messages.EventKill {
		return false
	}
	isSameVictim := func(trace *preemptionTrace) bool { return trace.victimEvent().Container == event.Container }
	return len(s.activeTraces) < maxActiveTraces && !slices.ContainsFunc(s.activeTraces, isSameVictim)
}

// selectTraces returns one completed trace for each outcome. Until any has completed, it returns the oldest active one.
func (s *preemptionSampler) selectTraces() (traces []*preemptionTrace) {
	for _, trace := range s.firstByOutcome {
		if trace != nil {
			traces = append(traces, trace)
		}
	}
	if len(traces) == 0 {
		return copyPrefix(s.activeTraces, 1)
	}
	return traces
}

// victimEvent returns the event that started the trace.
func (t *preemptionTrace) victimEvent() *messages.Event { return &t.events[0] }

func (t *preemptionTrace) addEvent(event *messages.Event) {
	switch {
	case len(t.events) == 0 || event.Container == t.victimEvent().Container:
		t.addVictimEvent(event)
	case event.Kind == messages.EventGrant && t.isSuccessorAllocation(event):
		t.successor = *event
		t.events = append(t.events, *event)
	case event.Kind == messages.EventLaunch && event.Container == t.successor.Container:
		t.isSuccessorLaunched = true
		t.events = append(t.events, *event)
	case event.Kind == messages.EventDrop && t.isRelevantDrop(event) && len(t.events) < maxTraceEvents:
		t.events = append(t.events, *event)
	}
}

func (t *preemptionTrace) isSuccessorAllocation(event *messages.Event) bool {
	return event.Node == t.victimEvent().Node && event.Time >= t.freedAt && t.successor.App == 0
}

func (t *preemptionTrace) addVictimEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventKill:
		t.outcome = outcomeKilled
		t.freedAt = event.Time
	case messages.EventWithdraw:
		t.outcome = outcomeCanceled
	case messages.EventFree:
		t.freedAt = min(t.freedAt, event.Time)
		if t.outcome == outcomeKilled {
			return
		}
		t.outcome = classifyFreeCause(event.Cause)
	case messages.EventExit:
		t.hasVictimExited = true
	case messages.EventWarn, messages.EventKillable, messages.EventSave, messages.EventCheckpoint, messages.EventWork:
		isTaskCompletion := event.Kind == messages.EventWork && event.Cause == messages.Cause_DONE
		if len(t.events) >= maxTraceEvents || isTaskCompletion {
			return
		}
	default:
		return
	}
	t.events = append(t.events, *event)
}

// classifyFreeCause returns the outcome for a victim that was freed with cause before any kill.
func classifyFreeCause(cause messages.Cause) preemptionOutcome {
	switch cause {
	case messages.Cause_CHECKPOINTED:
		return outcomeCheckpointed
	case messages.Cause_RELEASED, messages.Cause_STOPPED:
		return outcomeReleased
	}
	return outcomeExitedBeforeKill
}

// isRelevantDrop reports whether the dropped message in event would have advanced this preemption.
func (t *preemptionTrace) isRelevantDrop(event *messages.Event) bool {
	victimAM := messages.AMAddr(t.victimEvent().App)
	victimNM := messages.NMAddr(t.victimEvent().Node)
	switch event.Topic {
	case messages.TopicPreempt:
		return event.Receiver == victimAM && t.freedAt == messages.Never
	case messages.TopicKill:
		return event.Receiver == victimNM && event.Time >= t.freedAt && !t.hasVictimExited
	case messages.TopicCheckpoint, messages.TopicStop:
		return event.Sender == victimAM && event.Receiver == victimNM && !t.hasVictimExited
	}
	return false
}

// isComplete reports whether the trace needs no event after lastEvent.
func (t *preemptionTrace) isComplete(lastEvent *messages.Event) bool {
	return t.outcome == outcomeCanceled ||
		t.isSuccessorLaunched && t.hasVictimExited ||
		lastEvent.Time > t.freedAt+successorTimeout ||
		lastEvent.Kind == messages.EventEnd
}
