package driver

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	statusPollInterval = messages.Second
	// haltTimeout bounds the wait for the acknowledgements of Halt, because the process of a role may have exited.
	haltTimeout = 10 * messages.Second
)

// IsHalting reports whether the outcome of the run is fixed.
func (d *Driver) IsHalting() bool { return d.outcome != "" }

// pollStatus asks the ResourceManager whether the run is over. It halts the run as stalled if the ResourceManager has
// not answered within Config.RMResponseTimeout.
func (d *Driver) pollStatus(env actors.Env) {
	if env.Now()-max(d.lastStatusTime, d.config.LastChangeTime) > d.config.RMResponseTimeout {
		d.suspectStall(env)
	}
	if d.IsHalting() {
		return
	}
	env.SendMessage(messages.RMAddr, &messages.AskStatus{
		Seq:        d.changeCount,
		Since:      d.config.LastChangeTime,
		Nodes:      d.config.NodeCount,
		Submitting: !d.submitOutbox.IsEmpty(),
	})
	env.StartTimer(statusPollInterval, statusPollTimer{})
}

func (d *Driver) handleStatus(env actors.Env, status *messages.Status) {
	d.lastStatusTime = env.Now()
	switch {
	case status.Seq != d.changeCount: // It answers a poll from before the last change.
	case int(status.AppsEnded) == len(d.config.Apps) && status.Empty:
		d.haltRoles(env, messages.OutcomeCompleted)
	case status.Stalled:
		d.suspectStall(env)
	default:
		d.suspectedStallTime = messages.Never
	}
}

// Progress is a periodic message from a runtime whose roles can fall behind the clock. Such a role looks like a stalled
// cluster. After the first Progress, the driver therefore ends a run as stalled only once every role has caught up with
// the time at which the stall appeared.
type Progress struct {
	// Time is the time up to which every role has handled its messages and timers.
	Time messages.Time
	// IsDisrupted is set while a process is silent or is being replaced. Its return will change the cluster.
	IsDisrupted bool
}

func (d *Driver) handleProgress(env actors.Env, progress Progress) {
	d.confirmedTime = progress.Time
	if progress.IsDisrupted {
		d.recordChange(env.Now())
	}
}

// recordChange postpones any stall until after changeTime, and invalidates the polls that are in flight.
func (d *Driver) recordChange(changeTime messages.Time) {
	d.config.LastChangeTime = max(d.config.LastChangeTime, changeTime)
	d.changeCount++
	d.suspectedStallTime = messages.Never
}

// suspectStall halts the run as stalled, unless some role has not caught up with the first sign of that stall.
func (d *Driver) suspectStall(env actors.Env) {
	d.suspectedStallTime = min(d.suspectedStallTime, env.Now())
	if d.suspectedStallTime <= d.confirmedTime {
		d.haltRoles(env, messages.OutcomeStalled)
	}
}

// haltRoles fixes the outcome of the run, and sends Halt so that the roles journal their unfinished work before
// recordEnd closes the journal.
func (d *Driver) haltRoles(env actors.Env, outcome string) {
	d.outcome = outcome
	d.submitOutbox.CancelAll()
	d.controlOutbox.CancelAll()
	d.sendHalt(env, messages.RMAddr)
	d.sendHalt(env, messages.StoreAddr)
	for i := range d.config.NodeCount {
		d.sendHalt(env, messages.NMAddr(messages.NodeID(i+1)))
	}
	env.StartTimer(haltTimeout, haltTimeoutTimer{})
}

func (d *Driver) sendHalt(env actors.Env, to messages.Addr) {
	d.controlOutbox.SendWithRetry(env, to, &messages.Halt{Seq: d.controlOutbox.NextSeq(env)})
}

// recordEnd journals the last event of the run. Only the first call has an effect.
func (d *Driver) recordEnd(env actors.Env) {
	if d.endRecorded {
		return
	}
	d.endRecorded = true
	d.controlOutbox.CancelAll()
	env.RecordEvent(messages.Event{Kind: messages.EventEnd, EventDetail: &messages.EventDetail{Outcome: d.outcome}})
}
