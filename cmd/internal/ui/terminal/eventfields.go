package terminal

import "github.com/yarnlab/yarnlab/messages"

// appendKindFields appends the fields that depend on event.Kind, except those of its EventDetail.
func (e *eventEncoder) appendKindFields(event *messages.Event) {
	switch event.Kind {
	case messages.EventStart:
		e.appendInteger("attempt", int64(event.Attempt))
	case messages.EventAttemptEnd:
		e.appendInteger("attempt", int64(event.Attempt))
		e.appendCause(event.Cause)
	case messages.EventFinish, messages.EventFree, messages.EventExit:
		e.appendCause(event.Cause)
	case messages.EventGrant, messages.EventRecover:
		e.appendInteger("vcores", event.VCores)
		e.appendBool("am", event.IsAM)
		e.appendInteger("attempt", int64(event.Attempt))
		e.appendInteger("priority", int64(event.Priority))
	case messages.EventLaunch:
		e.appendInteger("vcores", event.VCores)
		e.appendBool("am", event.IsAM)
		if event.IsReusable {
			e.appendBool("reusable", true)
		}
	case messages.EventNodeUp, messages.EventNodeJoin:
		e.appendInteger("vcores", event.VCores)
	case messages.EventResume, messages.EventSave, messages.EventCheckpoint, messages.EventWork, messages.EventDone,
		messages.EventDiscard, messages.EventTaskStart:
		e.appendTaskFields(event)
	}
}

func (e *eventEncoder) appendTaskFields(event *messages.Event) {
	e.appendInteger("stage", int64(event.Stage))
	e.appendInteger("task", int64(event.Task))
	switch event.Kind {
	case messages.EventResume, messages.EventSave, messages.EventCheckpoint:
		e.appendInteger("progress_ms", event.Progress)
	case messages.EventWork:
		e.appendInteger("from_ms", event.StartProgress)
		e.appendInteger("progress_ms", event.Progress)
		e.appendInteger("overhead_ms", event.Overhead)
		e.appendCause(event.Cause)
	case messages.EventDone:
		e.appendInteger("attempt", int64(event.Attempt))
	case messages.EventDiscard:
		e.appendInteger("attempt", int64(event.Attempt))
		e.appendInteger("progress_ms", event.Progress)
	}
}

// appendDetailFields appends the fields of event.EventDetail, which must not be nil.
func (e *eventEncoder) appendDetailFields(event *messages.Event) {
	switch event.Kind {
	case messages.EventWait:
		e.appendEnum("reason", event.WaitReason.String())
		e.appendInteger("since", event.Since)
		e.appendQueueUsage(event)
		e.appendInteger("limit_mb", event.LimitMB)
		if event.ResourceType != "" {
			e.appendString("resource", event.ResourceType)
			e.appendInteger("used", event.UsedAmount)
			e.appendInteger("limit", event.LimitAmount)
		}
	case messages.EventQueue:
		e.appendQueueUsage(event)
		e.appendInteger("guarantee_mb", event.GuaranteeMB)
	case messages.EventWarn, messages.EventKillable, messages.EventKill:
		e.appendPreemptionFields(event)
	case messages.EventRMUp:
		e.appendInteger("epoch", int64(event.Epoch))
	case messages.EventNodeUp, messages.EventNodeDown:
		e.appendString("rack", event.Rack)
		e.appendString("label", event.Label)
		e.appendBool("recovered", event.Recovered)
	case messages.EventDrop:
		e.appendEnum("message", event.Topic.String())
		e.appendString("from", e.names.RoleName(event.Sender))
		e.appendString("to", e.names.RoleName(event.Receiver))
	case messages.EventFault, messages.EventGap:
		e.appendIntervalFields(event)
	case messages.EventPanic:
		e.appendString("role", e.names.RoleName(event.Sender))
		e.appendString("text", event.Text)
	case messages.EventEnd:
		e.appendString("outcome", event.Outcome)
		e.appendString("text", event.Text)
	default:
		e.appendString("queue", event.Queue)
		e.appendString("user", event.User)
		e.appendString("text", event.Text)
	}
}

func (e *eventEncoder) appendQueueUsage(event *messages.Event) {
	e.appendString("queue", event.Queue)
	e.appendInteger("used_mb", event.UsedMB)
	e.appendInteger("pending_mb", event.PendingMB)
}

func (e *eventEncoder) appendPreemptionFields(event *messages.Event) {
	e.appendEnum("motive", event.PreemptionReason.String())
	e.appendString("for_queue", event.ForQueue)
	if event.ForApp != 0 {
		e.appendRaw("for_app", e.quoteAppName(event.ForApp))
	}
	e.appendInteger("grace_ms", event.GracePeriod)
	if event.ReservedMB != 0 || event.RetainedMB != 0 {
		e.appendInteger("promised_mb", event.ReservedMB)
		e.appendInteger("kept_mb", event.RetainedMB)
	}
}

// appendIntervalFields appends the fields of a fault or a gap. It omits "until" for a permanent fault.
func (e *eventEncoder) appendIntervalFields(event *messages.Event) {
	e.appendString("text", event.Text)
	if event.Kind == messages.EventGap {
		e.appendInteger("since", event.Since)
	}
	if event.Until < messages.Never {
		e.appendInteger("until", event.Until)
	}
}
