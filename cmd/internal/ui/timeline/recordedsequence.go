package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxTraceMessages limits the distinct messages in one diagram.
	maxTraceMessages = 40
	// trailingMessageTimeout is how long after a trace's last event its messages can still be sent, such as the notice
	// that a preemption is canceled.
	trailingMessageTimeout = 10 * messages.Second
)

// tracedMessage is a recorded message that concerns a preemption.
type tracedMessage struct {
	sendTime         messages.Time
	sender, receiver messages.Addr
	typeName         string
	description      string
	isDropped        bool
}

// AddMessage adds record to the sequence diagrams that it concerns. It must be called after the last AddEvent. Once it
// has been called, the diagrams show recorded messages instead of messages that are inferred from events.
func (a *Aggregator) AddMessage(record *messages.MessageRecord) {
	if a.preemptions.recordedTraces == nil {
		a.preemptions.recordedTraces = append([]*preemptionTrace{}, a.preemptions.selectTraces()...)
	}
	for _, trace := range a.preemptions.recordedTraces {
		trace.addMessage(record, &a.names)
	}
}

func (t *preemptionTrace) addMessage(record *messages.MessageRecord, names *journal.NameIndex) {
	t.hasMessageLog = true
	lastEventTime := t.events[len(t.events)-1].Time
	if record.SendTime < t.victimEvent().Time || record.SendTime > lastEventTime+trailingMessageTimeout {
		return
	}
	message := tracedMessage{
		sender:      record.From,
		receiver:    record.To,
		typeName:    messages.FormatMessageType(record.Body),
		description: t.describeMessage(record, lastEventTime, names),
		isDropped:   record.IsDropped(),
	}
	// A message is retransmitted until it is acknowledged. The diagram has its first loss and its first delivery.
	isRepetition := slices.ContainsFunc(t.messages, func(earlier tracedMessage) bool {
		earlier.sendTime = 0
		return earlier == message
	})
	if message.description != "" && !isRepetition && len(t.messages) < maxTraceMessages {
		message.sendTime = record.SendTime
		t.messages = append(t.messages, message)
	}
}

// describeMessage says what record means for the preemption, or returns "" if it is irrelevant.
func (t *preemptionTrace) describeMessage(
	record *messages.MessageRecord, lastEventTime messages.Time, names *journal.NameIndex,
) string {
	victim := t.victimEvent()
	containerIDs := journal.FindReferences(&record.DecodedEnvelope).Containers
	_, isPreempt := record.Body.(*messages.Preempt)
	switch {
	case t.outcome == outcomeCanceled && record.SendTime >= lastEventTime:
		if isPreempt && record.To == messages.AMAddr(victim.App) && !slices.Contains(containerIDs, victim.Container) {
			return "The PreemptionMessage no longer lists " + names.ContainerName(victim.Container) + "."
		}
	case slices.Contains(containerIDs, victim.Container):
		return describeContainerMessage(record.Body, victim.Container, names)
	case record.SendTime <= lastEventTime && slices.Contains(containerIDs, t.successor.Container):
		return describeContainerMessage(record.Body, t.successor.Container, names)
	}
	return ""
}

// describeContainerMessage says what body, which refers to containerID, tells about that container.
func describeContainerMessage(
	body messages.Message, containerID messages.ContainerID, names *journal.NameIndex,
) string {
	isThisContainer := func(exit *messages.Exit) bool { return exit.Container == containerID }
	format := "It refers to %s."
	switch body := body.(type) {
	case *messages.Preempt:
		format = "The PreemptionMessage lists %s."
	case *messages.Checkpoint:
		format = "The AM requests a checkpoint of %s."
	case *messages.Save:
		format = "The node writes the checkpoint of %s."
	case *messages.Stored:
		format = "The store replies for %s."
	case *messages.Report:
		format = "The node reports the progress of a task in %s."
	case *messages.Stop, *messages.Kill:
		format = "The node is told to end %s."
	case *messages.Launch:
		if body.GetGrant().GetContainer() == containerID {
			format = "The node is told to launch %s."
		}
	case *messages.Heartbeat:
		format = "The node reports that %s has started."
		if slices.ContainsFunc(body.Ended, isThisContainer) {
			format = "The node reports that %s has completed."
		}
	case *messages.Allocate:
		format = "The AM reports a checkpoint of %s."
		if slices.Contains(body.Releases, containerID) {
			format = "The AM releases %s."
		}
	case *messages.AllocateReply:
		if slices.ContainsFunc(body.Ended, isThisContainer) {
			format = "The AM learns that %s has completed."
		} else if slices.ContainsFunc(body.Grants, func(g *messages.Grant) bool { return g.Container == containerID }) {
			format = "The AM receives %s."
		}
	}
	return fmt.Sprintf(format, names.ContainerName(containerID))
}

// addRecordedSteps merges tracedMessages into the steps, which so far are all local actions. In one millisecond an
// action is first, because it is the cause of the messages that are sent then.
func (b *sequenceBuilder) addRecordedSteps(tracedMessages []tracedMessage) {
	for _, message := range tracedMessages {
		b.now = message.sendTime
		if message.isDropped {
			message.description = "The network drops this message. " + message.description
		}
		b.addStep(message.sender, message.receiver, message.typeName, "%s", message.description)
		b.diagram.Steps[len(b.diagram.Steps)-1].IsDropped = message.isDropped
	}
	slices.SortStableFunc(b.diagram.Steps, func(a, b Step) int { return cmp.Compare(a.TimeS, b.TimeS) })
}

// addLocalStep shows event as an action of the role that recorded it.
func (b *sequenceBuilder) addLocalStep(event *messages.Event) {
	role := b.victimNM
	var description string
	switch event.Kind {
	case messages.EventWarn, messages.EventKillable, messages.EventKill:
		role = messages.RMAddr
		description = "is selected for " + b.formatBeneficiary(event)
	case messages.EventWithdraw:
		role = messages.RMAddr
		description = "is no longer marked for preemption"
	case messages.EventFree:
		role = messages.RMAddr
		description = "no longer counts towards its queue (" + event.Cause.DisplayName() + ")"
	case messages.EventGrant:
		role = messages.RMAddr
		description = "is the next container that is allocated on the node"
	case messages.EventSave:
		description = "starts a checkpoint of " + formatWork(event.Progress) + " of work"
	case messages.EventExit:
		description = "exits (" + event.Cause.DisplayName() + ")"
	case messages.EventLaunch:
		description = "is launched"
	default:
		return
	}
	b.addStep(role, role, event.Kind.String(), "%s %s.", b.names.ContainerName(event.Container), description)
}
