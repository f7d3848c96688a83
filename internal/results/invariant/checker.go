// Package invariant checks the safety properties that must hold in every run, under any faults. It reads only journal
// events and shares no code with the roles that it checks, so it may import only messages and journal.
//
// A killed process loses its last events, so no check fails merely because an event of another role is missing.
package invariant

import (
	"fmt"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// The names of the invariants, as they appear in [results.Violation.Invariant].
const (
	// The running memory and the allocated memory of a node never exceed its capability.
	invariantNodeCapacity = "node-capacity"
	// No container is allocated, freed, launched or exited twice.
	invariantContainerOnce = "container-once"
	// A finished attempt or a completed run has no resource usage, and no usage is negative.
	invariantZeroUsage = "accounts-zero"
	// No container is preempted before the grace period of its preemption notice has elapsed.
	invariantGracePeriod = "grace-period"
	// No task resumes with less progress than its last completed checkpoint.
	invariantCheckpointRetained = "checkpoint-kept"
	// An attempt counts the result of a task once, unless it discards the result.
	invariantResultOnce = "result-once"
	// No role panics. Only a live run continues after a panic.
	invariantNoPanic = "no-panic"

	// The next two apply only to policies whose kill events set RetainedMB and ReservedMB, respectively.

	// No kill reduces a queue's usage below its guarantee.
	invariantGuaranteeRetained = "guarantee-kept"
	// Resources that were preempted for a beneficiary are not allocated to the victim's application again.
	invariantPreemptionReservation = "room-held"
	// An external ApplicationMaster finishes successfully only after each of its tasks has completed.
	invariantResultsComplete = "result-lost"
)

// maxViolationsPerInvariant limits the output, because one defect usually causes many violations.
const maxViolationsPerInvariant = 10

// Checker checks the events of one run, in journal order. The zero value is ready to use.
type Checker struct {
	names                  journal.NameIndex
	apps                   journal.IDList[messages.AppID, appState]
	nodes                  journal.IDList[messages.NodeID, nodeState]
	preemptionMarks        map[messages.ContainerID]preemptionMark
	preemptionReservations []preemptionReservation
	queueAllocatedMB       map[string]*int64                // The sum over the queue's containers, by path.
	lastQueueSamples       map[string]*messages.EventDetail // The scheduler's own metrics, by path.
	violations             []results.Violation
	violationCounts        map[string]int // By invariant, including the violations that were not stored.
	hasGap                 bool           // The events of a lost process are missing.
}

type appState struct {
	containers          journal.IDGrid[containerFlags]
	tasks               journal.TaskTable[taskState]
	allocatedCount      int32 // The containers that the current ResourceManager counts as allocated.
	runningCount        int32
	reservationCount    int32
	requiredResultCount uint32 // Zero unless the ApplicationMaster is external.
	completedTaskCount  uint32 // Counted only if requiredResultCount is set.
	hasFinished         bool
	queueAllocatedMB    *int64 // The entry of its queue in Checker.queueAllocatedMB. Nil until it is accepted.
}

// isQuiescent reports whether the application has finished and has no allocated or running container.
func (a *appState) isQuiescent() bool {
	return a.hasFinished && a.allocatedCount == 0 && a.runningCount == 0
}

// dropTablesIfQuiescent frees the container and task tables, so that memory does not grow with the length of the run.
func (a *appState) dropTablesIfQuiescent() {
	if a.isQuiescent() {
		*a = appState{hasFinished: true, reservationCount: a.reservationCount}
	}
}

// Violations returns the first 10 violations of each invariant, in order of time.
func (c *Checker) Violations() []results.Violation { return c.violations }

// AddEvent checks the next event.
func (c *Checker) AddEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventGrant, messages.EventRecover:
		c.checkAllocation(event)
	case messages.EventFree:
		c.checkFree(event)
	case messages.EventLaunch:
		c.checkLaunch(event)
	case messages.EventExit:
		c.checkExit(event)
	case messages.EventResume, messages.EventCheckpoint, messages.EventDone, messages.EventDiscard:
		c.checkTaskEvent(event)
	case messages.EventWarn, messages.EventWithdraw, messages.EventKillable, messages.EventKill:
		c.checkPreemptionEvent(event)
	case messages.EventWork:
		c.countCompletedTask(event)
	case messages.EventGap:
		c.hasGap = true
	case messages.EventSubmit:
		c.names.AddEvent(event)
		c.apps.EnsureEntry(event.App).requiredResultCount = event.Task
	case messages.EventNodeUp:
		c.names.AddEvent(event)
		c.handleNodeUp(event)
	case messages.EventNodeJoin:
		c.nodes.EnsureEntry(event.Node).registeredMB = event.MemoryMB
	case messages.EventQueue:
		c.checkQueueSample(event)
	case messages.EventReserve:
		c.apps.EnsureEntry(event.App).reservationCount++
	case messages.EventUnreserve:
		c.apps.EnsureEntry(event.App).reservationCount--
	case messages.EventAccept:
		c.apps.EnsureEntry(event.App).queueAllocatedMB = c.ensureQueueCounter(event.Queue)
	case messages.EventNodeLost:
		c.removeReservations(func(r preemptionReservation) bool { return r.nodeID == event.Node })
	case messages.EventAttemptEnd:
		c.removeReservations(func(r preemptionReservation) bool { return r.beneficiary == event.App })
		c.checkAppUsageIsZero(event, event.App, "its attempt ended")
	case messages.EventFinish:
		c.checkResultsComplete(event)
		app := c.apps.EnsureEntry(event.App)
		app.hasFinished = true
		app.dropTablesIfQuiescent()
	case messages.EventRMUp:
		c.resetRMState()
	case messages.EventPanic:
		c.reportViolation(event, invariantNoPanic, "%s", event.Text)
	case messages.EventEnd:
		c.checkFinalUsage(event)
	}
}

// resetRMState handles the start of a ResourceManager, which knows of no container until a node reports it.
func (c *Checker) resetRMState() {
	clear(c.preemptionMarks)
	clear(c.lastQueueSamples)
	c.preemptionReservations = nil
	for _, allocatedMB := range c.queueAllocatedMB {
		*allocatedMB = 0
	}
	for i := range c.nodes {
		c.nodes[i].allocatedMB = 0
	}
	for i := range c.apps {
		app := &c.apps[i]
		for flags := range app.containers.All {
			*flags &^= flagAllocated
		}
		app.allocatedCount = 0
		app.reservationCount = 0
		app.dropTablesIfQuiescent()
	}
}

func (c *Checker) reportViolation(event *messages.Event, invariant, format string, args ...any) {
	if c.violationCounts == nil {
		c.violationCounts = map[string]int{}
	}
	c.violationCounts[invariant]++
	if c.violationCounts[invariant] > maxViolationsPerInvariant {
		return
	}
	c.violations = append(c.violations, results.Violation{
		Invariant: invariant,
		AtS:       messages.ConvertToSeconds(event.Time),
		Text:      fmt.Sprintf(format, args...),
	})
}
