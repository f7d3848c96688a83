// Package driver implements the role that represents the clients and administrators of the cluster. It submits
// applications, injects faults and ends the run. It never crashes, so every other role can.
//
// A runtime controls it with the messages [Fault], [Addition], [Progress] and [Interrupt].
//
// It may import actors, actors/am and messages, and it has no goroutine, clock or I/O. The scripts in testdata show its
// protocol.
package driver

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// Config is the workload, the fault schedule and the termination conditions of a run.
type Config struct {
	// Apps are the applications to submit. The id of an application is its index plus 1.
	Apps []*am.Spec
	// Faults are ordered by StartTime.
	Faults []Fault
	// RandomCrashes recur until the run ends.
	RandomCrashes []RandomCrash
	// NodeCount is the number of NodeManagers, whose ids are 1 to NodeCount.
	NodeCount uint32
	// TimeLimit is the time at which the run is halted, or [messages.Never].
	TimeLimit messages.Time
	// LastChangeTime is the last time at which the scenario itself changes the cluster. The run cannot stall before it.
	LastChangeTime messages.Time
	// RMResponseTimeout is the time without a Status from the ResourceManager, counted from LastChangeTime at the
	// earliest, after which the run ends as stalled.
	RMResponseTimeout messages.Duration
	// KeepRunning makes only TimeLimit and [Interrupt] end the run, so that an idle cluster waits for additions.
	KeepRunning bool
}

// Fault is a fault that the driver journals and, if a role must act on it, sends to that role. At most one of
// CrashTarget, RefreshVersion and KillAppID is set. When the runtime delivers a Fault as a message, it is injected
// immediately.
type Fault struct {
	StartTime messages.Time
	// EndTime is [messages.Never] for a permanent fault.
	EndTime messages.Time
	// Description is the text of the journal event.
	Description string

	// CrashTarget is the role to crash until EndTime.
	CrashTarget messages.Addr
	// RecoverContainers keeps the containers of a crashed NodeManager running, so that it recovers them on restart.
	RecoverContainers bool
	// RefreshVersion is the version of the configuration with which the ResourceManager refreshes its queues.
	RefreshVersion uint32
	// KillAppID is the application to kill.
	KillAppID messages.AppID
}

// Interrupt is the message with which the runtime ends a run early.
type Interrupt struct{}

// Driver is the driver role.
type Driver struct {
	config         Config
	submitOutbox   actors.Outbox    // Submit requests.
	controlOutbox  actors.Outbox    // Crash, Refresh, KillApp and Halt requests.
	unsubmittedIDs []messages.AppID // Of the initial applications, in order of submit time.
	changeCount    uint64           // The number of calls of recordChange.
	nextFaultIndex int

	lastStatusTime messages.Time // The time of the last Status from the ResourceManager.
	// suspectedStallTime is the time since which the run has appeared stalled, or Never.
	suspectedStallTime messages.Time
	// confirmedTime is the latest Progress.Time, or Never in a runtime that sends none.
	confirmedTime messages.Time
	outcome       string // Empty until the roles are told to halt.
	endRecorded   bool
}

// New returns a driver that is inactive until it receives [actors.Start].
func New(config Config) *Driver {
	config.Apps = slices.Clip(config.Apps) // Additions must not write to the caller's array.
	appIDs := make([]messages.AppID, len(config.Apps))
	for i := range appIDs {
		appIDs[i] = messages.AppID(i + 1)
	}
	slices.SortStableFunc(appIDs, func(a, b messages.AppID) int {
		return cmp.Compare(config.Apps[a-1].SubmitTime, config.Apps[b-1].SubmitTime)
	})
	return &Driver{
		config:             config,
		unsubmittedIDs:     appIDs,
		suspectedStallTime: messages.Never,
		confirmedTime:      messages.Never,
	}
}

// The driver's timer messages.
type (
	submitTimer      struct{} // The next application is due.
	faultTimer       struct{} // The next fault is due.
	statusPollTimer  struct{} // The next AskStatus is due.
	timeLimitTimer   struct{} // Config.TimeLimit is reached.
	haltTimeoutTimer struct{} // haltTimeout has elapsed since the roles were told to halt.
)

// HandleMessage implements [actors.Role].
func (d *Driver) HandleMessage(env actors.Env, _ messages.Addr, message messages.Message) {
	switch message := message.(type) {
	case *actors.Outbox:
		message.ResendExpired(env)
	case *messages.Ack:
		d.controlOutbox.AcknowledgeRequest(message.Seq)
		if d.IsHalting() && d.controlOutbox.IsEmpty() {
			d.recordEnd(env)
		}
	case haltTimeoutTimer:
		d.recordEnd(env)
	default:
		if !d.IsHalting() {
			d.handleWhileRunning(env, message)
		}
	}
}

// handleWhileRunning handles the messages that are ignored once the run is halting.
func (d *Driver) handleWhileRunning(env actors.Env, message messages.Message) {
	switch message := message.(type) {
	case actors.Start:
		if d.config.TimeLimit < messages.Never {
			env.StartTimer(d.config.TimeLimit-env.Now(), timeLimitTimer{})
		}
		d.injectDueFaults(env)
		d.startRandomCrashes(env)
		d.submitDueApps(env)
	case submitTimer:
		d.submitDueApps(env)
	case Addition:
		d.handleAddition(env, message)
	case Progress:
		d.handleProgress(env, message)
	case addedAppTimer:
		d.submitApp(env, message.appID)
	case faultTimer:
		d.injectDueFaults(env)
	case randomCrashTimer:
		d.injectRandomCrash(env, message)
	case Fault:
		// The modulo maps the EndTime of a permanent fault to 0, because its end is not a change to wait for.
		d.recordChange(max(env.Now(), message.EndTime%messages.Never))
		d.injectFault(env, message)
	case *messages.Submitted:
		d.submitOutbox.AcknowledgeRequest(message.Seq)
	case statusPollTimer:
		d.pollStatus(env)
	case *messages.Status:
		d.handleStatus(env, message)
	case timeLimitTimer:
		d.haltRoles(env, messages.OutcomeUntil)
	case Interrupt:
		d.haltRoles(env, messages.OutcomeInterrupted)
	}
}

// submitDueApps submits the applications whose submit time has been reached, and starts the timer for the next one.
// After the last one it starts polling for the end of the run.
func (d *Driver) submitDueApps(env actors.Env) {
	for ; len(d.unsubmittedIDs) > 0; d.unsubmittedIDs = d.unsubmittedIDs[1:] {
		appID := d.unsubmittedIDs[0]
		spec := d.config.Apps[appID-1]
		if spec.SubmitTime > env.Now() {
			env.StartTimer(spec.SubmitTime-env.Now(), submitTimer{})
			return
		}
		d.submitApp(env, appID)
	}
	if !d.config.KeepRunning {
		env.StartTimer(statusPollInterval, statusPollTimer{})
	}
}

func (d *Driver) submitApp(env actors.Env, appID messages.AppID) {
	spec := d.config.Apps[appID-1]
	env.RecordEvent(messages.Event{
		Kind:        messages.EventSubmit,
		App:         appID,
		Task:        uint32(spec.RequiredResultCount),
		Progress:    spec.ComputeCriticalPath(env),
		EventDetail: &messages.EventDetail{Name: spec.Name, Queue: spec.Queue, User: spec.User},
	})
	submission := &messages.Submit{
		Seq:      d.submitOutbox.NextSeq(env),
		App:      uint32(appID),
		Name:     spec.Name,
		Queue:    spec.Queue,
		User:     spec.User,
		Priority: spec.Priority,
		Label:    spec.Label,
		Master:   messages.NewSize(spec.AMResource),
		At:       env.Now(),

		MaxAttempts:       spec.MaxAttempts,
		FailureValidityMs: spec.FailureValidityInterval,
	}
	if spec.Kind == am.KindHadoop {
		maxAttempts, _ := strconv.ParseUint(spec.Options[am.OptionMaxAttempts], 10, 32) // Without the option it is 0.
		submission.MaxAttempts = uint32(maxAttempts)
		submission.Unmanaged = spec.Options[am.OptionUnmanaged] == "true"
	}
	d.submitOutbox.SendWithRetry(env, messages.RMAddr, submission)
}

// injectDueFaults injects the faults whose start time has been reached, and starts the timer for the next one.
func (d *Driver) injectDueFaults(env actors.Env) {
	for ; d.nextFaultIndex < len(d.config.Faults); d.nextFaultIndex++ {
		fault := d.config.Faults[d.nextFaultIndex]
		if fault.StartTime > env.Now() {
			env.StartTimer(fault.StartTime-env.Now(), faultTimer{})
			return
		}
		d.injectFault(env, fault)
	}
}

// injectFault journals fault and sends its control message, if it has one.
func (d *Driver) injectFault(env actors.Env, fault Fault) {
	env.RecordEvent(messages.Event{
		Kind:        messages.EventFault,
		EventDetail: &messages.EventDetail{Text: fault.Description, Until: fault.EndTime},
	})
	seq := d.controlOutbox.NextSeq(env)
	switch {
	case fault.CrashTarget != messages.Addr{}:
		crash := &messages.Crash{Seq: seq, Until: fault.EndTime, Recover: fault.RecoverContainers}
		d.controlOutbox.SendWithRetry(env, fault.CrashTarget, crash)
	case fault.RefreshVersion != 0:
		d.controlOutbox.SendWithRetry(env, messages.RMAddr, &messages.Refresh{Seq: seq, Version: fault.RefreshVersion})
	case fault.KillAppID != 0:
		d.controlOutbox.SendWithRetry(env, messages.RMAddr, &messages.KillApp{Seq: seq, App: uint32(fault.KillAppID)})
	}
}
