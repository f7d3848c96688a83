// Package journaltest builds event sequences for the tests of journal consumers. Of this module, it imports only
// messages.
package journaltest

import "github.com/yarnlab/yarnlab/messages"

// Builder accumulates events. Its methods return the receiver, so calls can be chained.
type Builder struct {
	Events []messages.Event
	now    messages.Time
}

// NewBuilder returns a Builder whose initial events register the 4 GiB node "node-1", and submit and accept the
// applications "etl" (id 1) and "etl-2" (id 2) in root.a and "adhoc" (id 3) in root.b.
func NewBuilder() *Builder {
	const nodeMemoryMB = 4096
	b := &Builder{}
	nodeEvent := messages.Event{Node: 1, MemoryMB: nodeMemoryMB}
	b.AddEvent(WithDetail(nodeEvent, messages.EventDetail{Name: "node-1"}), messages.EventNodeUp)
	b.AddEvent(nodeEvent, messages.EventNodeJoin)
	b.AddApp(1, "etl", "root.a")
	b.AddApp(2, "etl-2", "root.a")
	b.AddApp(3, "adhoc", "root.b")
	return b
}

// AdvanceTo sets the time of subsequent events, in seconds since the start of the run.
func (b *Builder) AdvanceTo(seconds int64) *Builder {
	b.now = seconds * messages.Second
	return b
}

// AddEvent appends one copy of event for each of kinds. Without kinds, it appends one copy with event.Kind.
func (b *Builder) AddEvent(event messages.Event, kinds ...messages.EventKind) *Builder {
	if len(kinds) == 0 {
		kinds = append(kinds, event.Kind)
	}
	event.Time = b.now
	for _, kind := range kinds {
		event.Kind = kind
		b.Events = append(b.Events, event)
	}
	return b
}

// AddApp appends the submit and accept events of an application.
func (b *Builder) AddApp(appID messages.AppID, name, queue string) *Builder {
	event := messages.Event{App: appID}
	b.AddEvent(WithDetail(event, messages.EventDetail{Name: name, Queue: queue}), messages.EventSubmit)
	return b.AddEvent(WithDetail(event, messages.EventDetail{Queue: queue}), messages.EventAccept)
}

// EndRun appends the end event with outcome.
func (b *Builder) EndRun(outcome string) *Builder {
	return b.AddEvent(NewDetailEvent(messages.EventEnd, messages.EventDetail{Outcome: outcome}))
}

// ReplayEvents calls handleEvent with each event in order.
func (b *Builder) ReplayEvents(handleEvent func(*messages.Event)) {
	for i := range b.Events {
		handleEvent(&b.Events[i])
	}
}

// NewContainerEvent returns an event, without a kind, for a 2 GiB container of attempt 1 that runs task 0 of stage 0
// on node-1.
func NewContainerEvent(appID messages.AppID, sequenceNumber uint32) messages.Event {
	return messages.Event{
		App:       appID,
		Container: messages.NewContainerID(appID, 0, sequenceNumber),
		Node:      1,
		MemoryMB:  2048,
		Attempt:   1,
	}
}

// NewDetailEvent returns an event that has only kind and detail.
func NewDetailEvent(kind messages.EventKind, detail messages.EventDetail) messages.Event {
	return messages.Event{Kind: kind, EventDetail: &detail}
}

// WithDetail returns a copy of event with detail.
func WithDetail(event messages.Event, detail messages.EventDetail) messages.Event {
	event.EventDetail = &detail
	return event
}

// WithCause returns a copy of event with cause.
func WithCause(event messages.Event, cause messages.Cause) messages.Event {
	event.Cause = cause
	return event
}

// WithProgress returns a copy of event whose task progressed from startSeconds to endSeconds of work.
func WithProgress(event messages.Event, startSeconds, endSeconds int64) messages.Event {
	event.StartProgress = startSeconds * messages.Second
	event.Progress = endSeconds * messages.Second
	return event
}

// WithPreemption returns a copy of event whose container is preempted for forQueue, with a grace period of 15 s.
func WithPreemption(event messages.Event, forQueue string) messages.Event {
	return WithDetail(event, messages.EventDetail{ForQueue: forQueue, GracePeriod: 15 * messages.Second})
}
