package journal

import "github.com/yarnlab/yarnlab/messages"

// An EventDetail of format 1 has only the strings before detailRack and the integers before detailGuaranteeMB.
const (
	format1DetailStringCount  = detailRack
	format1DetailIntegerCount = detailGuaranteeMB
)

// migrateFormat1Event moves the values of an event that was decoded from format 1 into the current fields. Format 1
// has fewer fields, and the meaning of some depends on event.Kind.
func migrateFormat1Event(event *messages.Event) {
	switch event.Kind {
	case messages.EventResume:
		moveValue(&event.Progress, &event.StartProgress)
	case messages.EventRMUp:
		event.EventDetail = &messages.EventDetail{}
		moveValue(&event.Epoch, &event.Attempt)
	}
	if event.EventDetail == nil {
		return
	}
	switch event.Kind {
	case messages.EventWait, messages.EventFault, messages.EventGap:
		moveValue(&event.Since, &event.StartProgress)
		moveValue(&event.Until, &event.Progress)
	case messages.EventWarn, messages.EventKillable, messages.EventKill:
		moveValue(&event.ForQueue, &event.Queue)
		moveValue(&event.ReservedMB, &event.PendingMB)
		moveValue(&event.RetainedMB, &event.LimitMB)
	case messages.EventNodeUp:
		moveValue(&event.Rack, &event.Text)
		moveValue(&event.Label, &event.Queue)
	case messages.EventQueue:
		moveValue(&event.GuaranteeMB, &event.LimitMB)
	case messages.EventEnd:
		moveValue(&event.Outcome, &event.Text)
	}
}

// moveValue copies *source to *destination and zeroes *source.
func moveValue[T any](destination, source *T) {
	var zero T
	*destination = *source
	*source = zero
}
