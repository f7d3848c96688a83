package timeline

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// SequenceDiagram shows one preemption as messages between roles. Unless the run recorded its messages, they are
// inferred from events, and each has the time of the event that caused it or that it caused.
type SequenceDiagram struct {
	Outcome      string        `json:"ending"`
	Container    string        `json:"container"`
	Participants []Participant `json:"lanes"`
	Steps        []Step        `json:"steps"`
	IsRecorded   bool          `json:"recorded"` // The messages come from the message log.
}

// Participant is a role in a [SequenceDiagram].
type Participant struct {
	Role string `json:"role"`
	Name string `json:"name"`
}

// Step is a message between two participants or, if From equals To, a local action of one.
type Step struct {
	TimeS       float64 `json:"at_s"`
	From        int     `json:"from"` // An index into SequenceDiagram.Participants.
	To          int     `json:"to"`   // An index into SequenceDiagram.Participants.
	Message     string  `json:"message"`
	Description string  `json:"text"`
	IsDropped   bool    `json:"lost"`
}

var outcomeLabels = [preemptionOutcomeCount]string{
	outcomeKilled:            "Killed",
	outcomeKilledIneffective: "Killed, and reallocated to the same app",
	outcomeCheckpointed:      "Checkpointed and released",
	outcomeReleased:          "Released",
	outcomeCanceled:          "Preemption canceled",
	outcomeExitedBeforeKill:  "Exited before the kill",
	outcomeInProgress:        "In progress",
}

// sequenceBuilder converts the events of a preemptionTrace to a SequenceDiagram.
type sequenceBuilder struct {
	diagram          SequenceDiagram
	names            *journal.NameIndex
	participantAddrs []messages.Addr // Parallel to diagram.Participants.
	victimAM         messages.Addr
	victimNM         messages.Addr
	now              messages.Time
	// needsExitHeartbeat is set if the victim exited because of a kill. The ResourceManager records no event when the
	// node reports that exit, so the builder adds the heartbeat before the next allocation.
	needsExitHeartbeat bool
}

func (t *preemptionTrace) buildSequenceDiagram(names *journal.NameIndex) SequenceDiagram {
	victim := t.victimEvent()
	builder := sequenceBuilder{
		diagram:  SequenceDiagram{Outcome: outcomeLabels[t.outcome], Container: names.ContainerName(victim.Container)},
		names:    names,
		victimAM: messages.AMAddr(victim.App),
		victimNM: messages.NMAddr(victim.Node),
	}
	for _, addr := range []messages.Addr{builder.victimAM, messages.RMAddr, builder.victimNM} {
		builder.ensureParticipant(addr)
	}
	for i := range t.events {
		event := &t.events[i]
		builder.now = event.Time
		switch {
		case t.hasMessageLog:
			builder.addLocalStep(event)
		case event.Container == victim.Container:
			builder.addVictimStep(event)
		default:
			builder.addSuccessorOrDropStep(event)
		}
	}
	if t.hasMessageLog {
		builder.diagram.IsRecorded = true
		builder.addRecordedSteps(t.messages)
	}
	return builder.diagram
}

func (b *sequenceBuilder) addVictimStep(event *messages.Event) {
	switch event.Kind {
	case messages.EventWarn:
		b.addStep(messages.RMAddr, b.victimAM, "Preempt", "%s (%s) is marked for preemption, for %s.",
			b.diagram.Container, textformat.FormatMemory(event.MemoryMB), b.formatBeneficiary(event))
	case messages.EventKillable:
		b.addStep(messages.RMAddr, messages.RMAddr, "killable",
			"The container is killed as soon as %s can use its resources.", b.formatBeneficiary(event))
	case messages.EventWithdraw:
		b.addStep(messages.RMAddr, b.victimAM, "Preempt",
			"The PreemptionMessage no longer lists the container, so its preemption is canceled.")
	case messages.EventSave:
		b.addStep(b.victimAM, b.victimNM, "Checkpoint", "Its task starts a checkpoint of %s of work.",
			formatWork(event.Progress))
	case messages.EventCheckpoint:
		b.addStep(b.victimNM, messages.StoreAddr, "Save", "The checkpoint is stored.")
	case messages.EventKill:
		b.addStep(messages.RMAddr, b.victimNM, "Kill",
			"%s is killed for %s. The command is sent in the response to the node's next heartbeat.",
			b.diagram.Container, b.formatBeneficiary(event))
	case messages.EventWork:
		b.addStep(b.victimNM, b.victimNM, "task ends", "Its task stops after %s of work.",
			formatWork(event.Progress-event.StartProgress))
	case messages.EventExit:
		b.needsExitHeartbeat = event.Cause == messages.Cause_PREEMPTED
		b.addStep(b.victimNM, b.victimNM, "exit", "The container exits (%s).", event.Cause.DisplayName())
	case messages.EventFree:
		if event.Cause == messages.Cause_RELEASED {
			b.addStep(b.victimAM, messages.RMAddr, "Allocate", "Its AM releases the container.")
		} else {
			b.addStep(b.victimNM, messages.RMAddr, "Heartbeat", "The node reports the completed container (%s).",
				event.Cause.DisplayName())
		}
	}
}

func (b *sequenceBuilder) addSuccessorOrDropStep(event *messages.Event) {
	launcher := messages.AMAddr(event.App)
	recipient := b.names.AppName(event.App)
	if event.IsAM { // The ResourceManager launches an ApplicationMaster's container itself.
		launcher = messages.RMAddr
		recipient = "the AM of " + recipient
	}
	switch event.Kind {
	case messages.EventGrant:
		if b.needsExitHeartbeat {
			b.addStep(b.victimNM, messages.RMAddr, "Heartbeat",
				"The node has reported the completed container, so its resources are available.")
		}
		b.addStep(messages.RMAddr, launcher, "Grant", "The node's next container (%s) is allocated to %s.",
			textformat.FormatMemory(event.MemoryMB), recipient)
	case messages.EventLaunch:
		b.addStep(launcher, b.victimNM, "Launch", "%s is launched.", b.names.ContainerName(event.Container))
	case messages.EventDrop:
		b.addStep(event.Sender, event.Receiver, event.Topic.String(),
			"The network drops this message, so it must be retransmitted.")
		b.diagram.Steps[len(b.diagram.Steps)-1].IsDropped = true
	}
}

func (b *sequenceBuilder) formatBeneficiary(event *messages.Event) string {
	if event.ForApp != 0 {
		return b.names.AppName(event.ForApp)
	}
	return cmp.Or(event.ForQueue, "another queue")
}

func formatWork(work messages.Duration) string {
	return textformat.FormatDuration(messages.ConvertToSeconds(work))
}

// addStep appends a step at b.now. format and args produce its description.
func (b *sequenceBuilder) addStep(sender, receiver messages.Addr, message, format string, args ...any) {
	senderIndex := b.ensureParticipant(sender)
	receiverIndex := b.ensureParticipant(receiver)
	b.diagram.Steps = append(b.diagram.Steps, Step{
		TimeS:       messages.ConvertToSeconds(b.now),
		From:        senderIndex,
		To:          receiverIndex,
		Message:     message,
		Description: fmt.Sprintf(format, args...),
	})
}

// ensureParticipant returns the index of the participant for addr, which it adds if necessary.
func (b *sequenceBuilder) ensureParticipant(addr messages.Addr) int {
	if index := slices.Index(b.participantAddrs, addr); index >= 0 {
		return index
	}
	participant := Participant{Role: addr.Role.String(), Name: b.names.RoleName(addr)}
	b.diagram.Participants = append(b.diagram.Participants, participant)
	b.participantAddrs = append(b.participantAddrs, addr)
	return len(b.participantAddrs) - 1
}
