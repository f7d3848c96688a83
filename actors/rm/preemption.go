package rm

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// MarkForPreemption implements [preemption.Effects]. It adds victim to the PreemptionMessage of its AM.
func (s *activeState) MarkForPreemption(victim preemption.Victim) {
	container := victim.Container
	s.config.Observer.OnMarkForPreemption(container)
	if container.Completed {
		return
	}
	app := s.appsByID[container.App.ID]
	if _, isMarked := app.markedForPreemption[container.ID]; isMarked {
		return
	}
	if app.markedForPreemption == nil {
		app.markedForPreemption = map[messages.ContainerID]struct{}{}
	}
	app.markedForPreemption[container.ID] = struct{}{}
	s.advancePreemptionSeq(app)
	s.recordVictimEvent(messages.EventWarn, victim)
}

// CancelPreemption implements [preemption.Effects]. It removes container from the PreemptionMessage of its AM.
func (s *activeState) CancelPreemption(container *scheduler.Container) {
	app := s.appsByID[container.App.ID]
	if _, isMarked := app.markedForPreemption[container.ID]; isMarked {
		delete(app.markedForPreemption, container.ID)
		s.advancePreemptionSeq(app)
		s.env.RecordEvent(newContainerEvent(messages.EventWithdraw, container))
	}
}

// ReportKillable implements [preemption.Effects].
func (s *activeState) ReportKillable(victim preemption.Victim) {
	s.markChanged()
	s.recordVictimEvent(messages.EventKillable, victim)
	s.config.Observer.OnMarkKillable(victim.Container)
}

// KillContainer implements [preemption.Effects]. With victim.KillOnLaunch, the kill of a running container other than
// an AM container is deferred.
func (s *activeState) KillContainer(victim preemption.Victim) {
	container := victim.Container
	if container.Completed {
		return
	}
	s.recordVictimEvent(messages.EventKill, victim)
	s.config.Observer.OnContainerPreempted(container)
	if victim.KillOnLaunch && container.Launched && !container.IsAM {
		s.deferKill(container)
	} else {
		s.releaseContainer(container, messages.Cause_PREEMPTED)
	}
}

// KillKillableContainer implements [scheduler.DecisionListener].
func (s *activeState) KillKillableContainer(container *scheduler.Container, beneficiary *scheduler.App) {
	s.KillContainer(preemption.Victim{
		Container:        container,
		Beneficiary:      beneficiary,
		BeneficiaryQueue: beneficiary.QueuePath(),
	})
}

// ScheduleExpiry implements [preemption.Effects].
func (s *activeState) ScheduleExpiry(dueTime messages.Time) {
	s.env.StartTimer(max(dueTime-s.now, 0), &Timer{Task: TaskKillOverdueContainers, owner: s})
}

// advancePreemptionSeq starts a new version of app.markedForPreemption, which is sent to the AM until it is
// acknowledged. The seq is derived from the clock, so it also increases across restarts.
func (s *activeState) advancePreemptionSeq(app *rmApp) {
	s.resumeAMHeartbeats(app)
	app.preemptionSeq = max(app.preemptionSeq+1, actors.ComputeFirstSeq(s.now))
	s.markChanged()
}

// sendPreemptionMessage sends the AM all marked containers, unless it has acknowledged the current version. The message
// corresponds to the PreemptionMessage in Hadoop's AllocateResponse.
func (s *activeState) sendPreemptionMessage(app *rmApp) {
	if app.hasUnacknowledgedPreemption() {
		s.env.SendMessage(messages.AMAddr(app.ID), &messages.Preempt{
			Seq:        app.preemptionSeq,
			Attempt:    app.Attempt,
			Containers: slices.Sorted(maps.Keys(app.markedForPreemption)),
		})
	}
}

func (s *activeState) recordVictimEvent(kind messages.EventKind, victim preemption.Victim) {
	event := newContainerEvent(kind, victim.Container)
	event.EventDetail = &messages.EventDetail{
		PreemptionReason: victim.Reason,
		ForQueue:         victim.BeneficiaryQueue,
		GracePeriod:      victim.GracePeriod,
		ReservedMB:       victim.ReservedResource.MemoryMB,
		RetainedMB:       victim.MinRetainedMB,
	}
	if victim.Beneficiary != nil {
		event.ForApp = victim.Beneficiary.ID
	}
	s.env.RecordEvent(event)
}
