// Package livelock detects, in the events of a run, that containers keep starting and ending while no work is retained.
// It needs no help from the roles, so it serves both runtimes and every kind of ApplicationMaster. Of this module, it
// may import only messages, actors/am, textformat, plan and journal.
//
// The detector divides the time since the last progress into rounds. A round ends when
//
//  1. every task attempt that was running at its start has ended,
//  2. a container or a task attempt has started, and one has been aborted, and
//  3. minRoundDuration has elapsed.
//
// A task attempt that is left to run therefore keeps the round open, however slow it is. A livelock is
// livelockRoundCount consecutive rounds.
package livelock

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// livelockRoundCount is large, because the timing of heartbeats lets some loops end by chance.
	livelockRoundCount = 60
	// minRoundDuration keeps one burst of kills from counting as many rounds.
	minRoundDuration = 2 * messages.Minute
)

// Detector inspects the events of one run, in journal order.
type Detector struct {
	// lastChangeTime is the last known time at which a submission, a node or a fault changes the cluster. No round
	// counts before it, because the change may end the loop.
	lastChangeTime messages.Time
	// maxTimeout is the longest timer on which an application or a preemption may be waiting. No round counts until it
	// has elapsed since lastProgressTime.
	maxTimeout       messages.Duration
	lastProgressTime messages.Time

	progress progressTracker
	round    round
	// roundIDsByAttempt holds, for each running task attempt, the ID of the round in which it started.
	roundIDsByAttempt map[attemptKey]uint64
	roundCount        int // The rounds that have counted since lastProgressTime.

	names       journal.NameIndex
	activity    activityLog
	description string // Empty until a livelock is detected.
}

type round struct {
	id              uint64
	startTime       messages.Time
	oldAttemptCount int // The task attempts of earlier rounds that are still running.
	hasStart        bool
	hasAbort        bool
}

// attemptKey identifies a running task attempt. A container that is not reusable has one, and only containerID is set.
type attemptKey struct {
	containerID           messages.ContainerID
	stageIndex, taskIndex uint32
	isReusable            bool
}

func newReusableAttemptKey(event *messages.Event) attemptKey {
	return attemptKey{containerID: event.Container, stageIndex: event.Stage, taskIndex: event.Task, isReusable: true}
}

// NewDetector returns a detector for a run of runPlan.
func NewDetector(runPlan *plan.Plan) *Detector {
	return &Detector{
		lastChangeTime:    runPlan.ComputeLastChangeTime(),
		maxTimeout:        computeMaxAppTimeout(runPlan.Apps),
		roundIDsByAttempt: map[attemptKey]uint64{},
		activity:          activityLog{},
	}
}

// IncludeAddition makes the detector wait for the applications and nodes of addition, which may end a loop.
func (d *Detector) IncludeAddition(addition *plan.Addition) {
	d.lastChangeTime = max(d.lastChangeTime, plan.ComputeLastArrivalTime(addition.Apps, addition.Nodes))
	d.maxTimeout = max(d.maxTimeout, computeMaxAppTimeout(addition.Apps))
	d.resetRounds()
}

// computeMaxAppTimeout returns the longest finite time for which one of apps can be idle on purpose.
func computeMaxAppTimeout(apps []*am.Spec) (maxTimeout messages.Duration) {
	for _, spec := range apps {
		maxTimeout = max(maxTimeout, spec.AMStartup.Max, spec.AMShutdown.Max, spec.ContainerStartup.Max)
		// The modulo maps an infinite timeout to 0.
		maxTimeout = max(maxTimeout, spec.IdleTimeout%messages.Never, spec.GangTimeout)
		for i := range spec.Stages {
			maxTimeout = max(maxTimeout, spec.Stages[i].Delay)
		}
	}
	return maxTimeout
}

// InspectEvent must be called with each event before it is recorded. It returns true once, when the run is found to be
// in a livelock. The caller must then interrupt the run, and InspectEvent changes the outcome of the end event.
func (d *Detector) InspectEvent(event *messages.Event) (shouldInterrupt bool) {
	if d.description != "" {
		if event.Kind == messages.EventEnd && event.Outcome == messages.OutcomeInterrupted {
			event.EventDetail = &messages.EventDetail{Outcome: messages.OutcomeLivelock, Text: d.description}
		}
		return false
	}
	d.names.AddEvent(event)
	d.trackAttempts(event)
	d.trackTimeouts(event)
	if d.progress.addEvent(event) {
		d.lastProgressTime = event.Time
		d.resetRounds()
	}
	if d.round.isComplete(event.Time) {
		d.finishRound(event.Time)
	}
	return d.description != ""
}

func (d *Detector) trackAttempts(event *messages.Event) {
	switch event.Kind {
	case messages.EventGrant:
		d.round.hasStart = true
	case messages.EventLaunch:
		if !event.IsAM && !event.IsReusable {
			d.addAttempt(attemptKey{containerID: event.Container})
		}
	case messages.EventTaskStart:
		d.round.hasStart = true
		d.addAttempt(newReusableAttemptKey(event))
	case messages.EventExit:
		d.removeAttempt(attemptKey{containerID: event.Container})
	case messages.EventWork:
		d.removeAttempt(newReusableAttemptKey(event))
	}
	d.round.hasAbort = d.round.hasAbort || isAbort(event)
	if d.roundCount > 0 {
		d.activity.addEvent(event)
	}
}

// isAbort reports whether event ends a container or a task attempt that has not completed.
func isAbort(event *messages.Event) bool {
	return (event.Kind == messages.EventFree || event.Kind == messages.EventWork) && event.Cause != messages.Cause_DONE
}

func (d *Detector) addAttempt(key attemptKey) {
	d.removeAttempt(key)
	d.roundIDsByAttempt[key] = d.round.id
}

func (d *Detector) removeAttempt(key attemptKey) {
	roundID, isRunning := d.roundIDsByAttempt[key]
	if !isRunning {
		return
	}
	delete(d.roundIDsByAttempt, key)
	if roundID < d.round.id {
		d.round.oldAttemptCount--
	}
}

// trackTimeouts handles the changes and timers that the plan does not list.
func (d *Detector) trackTimeouts(event *messages.Event) {
	switch event.Kind {
	case messages.EventFault:
		// The modulo maps the end of a permanent fault to 0.
		d.lastChangeTime = max(d.lastChangeTime, event.Time, event.Until%messages.Never)
		d.resetRounds()
	case messages.EventWarn:
		d.maxTimeout = max(d.maxTimeout, event.GracePeriod)
	}
}

func (d *Detector) resetRounds() {
	if d.roundCount > 0 {
		d.roundCount = 0
		clear(d.activity)
	}
}

func (r *round) isComplete(now messages.Time) bool {
	return r.oldAttemptCount == 0 && r.hasStart && r.hasAbort && now-r.startTime >= minRoundDuration
}

func (d *Detector) finishRound(now messages.Time) {
	if d.round.startTime >= max(d.lastChangeTime, d.lastProgressTime+d.maxTimeout) {
		d.roundCount++
	}
	d.round = round{id: d.round.id + 1, startTime: now, oldAttemptCount: len(d.roundIDsByAttempt)}
	if d.roundCount == livelockRoundCount {
		d.description = d.activity.describeLoop(&d.names, d.lastProgressTime)
	}
}
