package liveruntime

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// reorderBuffer holds items until a watermark has passed their time. Items of the same time keep their order.
type reorderBuffer[T any] struct{ entries []timedItem[T] }

type timedItem[T any] struct {
	time messages.Time
	item *T
}

func (b *reorderBuffer[T]) addItem(time messages.Time, item T) {
	b.entries = append(b.entries, timedItem[T]{time: time, item: &item})
}

// releaseUntil removes the items up to and including watermark, and passes them to handleItem in order of time.
func (b *reorderBuffer[T]) releaseUntil(watermark messages.Time, handleItem func(*T)) {
	slices.SortStableFunc(b.entries, func(x, y timedItem[T]) int { return cmp.Compare(x.time, y.time) })
	count := 0
	for ; count < len(b.entries) && b.entries[count].time <= watermark; count++ {
		handleItem(b.entries[count].item)
	}
	b.entries = slices.Delete(b.entries, 0, count)
}

// bufferedEvent is an event that waits for the watermark.
type bufferedEvent struct {
	messages.Event
	// hasCrashed is set if the event is the crash of roles that cannot record its effects themselves.
	hasCrashed func(messages.Addr) bool
}

// eventMerger merges the events of all processes into the journal, in order of time. An event has a later time than its
// cause in another role, and the events of one role arrive in order, so the journal respects causality.
type eventMerger struct {
	recorder      Recorder
	recordMessage func(*messages.MessageRecord) // May be nil.
	publishEvent  func(messages.Event)

	decoder        journal.Decoder
	codec          *messages.Codec
	events         reorderBuffer[bufferedEvent]
	messageRecords reorderBuffer[messages.MessageRecord]
	watermark      messages.Time
	hasNewItems    bool // An item at or before watermark has been buffered since the last release.
	lastEventTime  messages.Time
	// endEvent is the driver's last event. It is held back until every process has sent its last measurements.
	endEvent *messages.Event

	tasks    externalTaskTracker
	liveness livenessTracker
}

// bufferReport buffers the events and message records of r, and returns the latest time of an event.
func (m *eventMerger) bufferReport(r *report) (latestTime messages.Time, err error) {
	events, err := decodeEvents(nil, &m.decoder, r.events)
	for _, event := range events {
		var hasCrashed func(messages.Addr) bool
		if event.Kind == messages.EventPanic && event.EventDetail != nil {
			hasCrashed = func(addr messages.Addr) bool { return addr == event.Sender }
		}
		m.bufferCrash(event, hasCrashed)
		latestTime = max(latestTime, event.Time)
	}
	if err != nil || m.recordMessage == nil {
		return latestTime, err
	}
	return latestTime, journal.DecodeMessageRecords(r.messageRecords, m.codec, func(record *messages.MessageRecord) {
		m.messageRecords.addItem(record.SendTime, *record)
	})
}

// bufferCrash buffers event. Unless hasCrashed is nil, the event is the crash of the roles that it selects.
func (m *eventMerger) bufferCrash(event messages.Event, hasCrashed func(messages.Addr) bool) {
	m.events.addItem(event.Time, bufferedEvent{Event: event, hasCrashed: hasCrashed})
	m.hasNewItems = m.hasNewItems || event.Time <= m.watermark
}

// releaseUntil records the events up to watermark. It returns the messages that stop what has survived a crash.
func (m *eventMerger) releaseUntil(watermark messages.Time) (stopMessages []messages.DecodedEnvelope) {
	if watermark <= m.watermark && !m.hasNewItems {
		return nil
	}
	m.watermark = max(m.watermark, watermark)
	m.hasNewItems = false
	m.events.releaseUntil(m.watermark, func(event *bufferedEvent) {
		m.recordEvent(event.Event)
		if event.hasCrashed == nil {
			return
		}
		effects, stops := m.liveness.deriveCrashEffects(m.lastEventTime, event.hasCrashed)
		for _, effect := range effects {
			m.recordEvent(effect)
		}
		stopMessages = append(stopMessages, stops...)
	})
	recordedUntil := m.watermark
	if m.hasEnded() {
		recordedUntil = m.lastEventTime
	}
	m.messageRecords.releaseUntil(recordedUntil, m.recordMessage)
	return stopMessages
}

func (m *eventMerger) hasEnded() bool { return m.endEvent != nil }

func (m *eventMerger) writeEvent(event messages.Event) {
	event.Time = m.lastEventTime
	m.recorder.RecordEvent(event)
	m.publishEvent(event)
}

func (m *eventMerger) recordEvent(event messages.Event) {
	if m.hasEnded() {
		return
	}
	m.lastEventTime = max(m.lastEventTime, event.Time)
	if event.Kind == messages.EventEnd {
		m.endEvent = new(event)
		return
	}
	m.writeEvent(event)
	m.liveness.addEvent(&event)
	if done, ok := m.tasks.deriveDoneEvent(&event, m.liveness.latestAttempts[event.App]); ok {
		m.recordEvent(done)
	}
}

// endJournal records the buffered events, an overload event unless overloadText is empty, and the end event. If the
// driver has not ended the run, the outcome is "interrupted".
func (m *eventMerger) endJournal(overloadText string) {
	m.releaseUntil(messages.Never)
	m.recordEvent(messages.Event{
		Kind:        messages.EventEnd,
		EventDetail: &messages.EventDetail{Outcome: messages.OutcomeInterrupted},
	})
	if overloadText != "" {
		detail := &messages.EventDetail{Text: overloadText}
		m.writeEvent(messages.Event{Kind: messages.EventOverload, EventDetail: detail})
	}
	m.writeEvent(*m.endEvent)
}
