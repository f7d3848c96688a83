// Package timeline aggregates a journal into the data that the report and the live page draw: time series, the
// histories of applications and nodes, faults, and sequence diagrams of sample preemptions. Its memory grows with the
// number of applications, nodes and queues, and not with the length of the run.
//
// Of this module, it may import only messages, textformat and the packages under internal/results.
package timeline

import (
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// mbPerGiB converts the journal's unit of memory to that of a [View].
const mbPerGiB = 1024

// Aggregator reduces the events of one run to a [View]. It is not safe for concurrent use.
type Aggregator struct {
	recorder *rundir.Recorder // Computes the summary.
	names    journal.NameIndex
	now      messages.Time

	apps   journal.IDList[messages.AppID, appState]
	nodes  journal.IDList[messages.NodeID, nodeState]
	queues map[string]*queueState

	capacityMB      gauge // The memory of the nodes that are up.
	runningMB       gauge // The memory of the running containers.
	pendingAppCount gauge
	runningAppCount gauge

	waitTracker waiting.Tracker
	faults      faultLog
	preemptions preemptionSampler
}

// NewAggregator returns an empty Aggregator for the run that header identifies.
func NewAggregator(header journal.Header) *Aggregator {
	return &Aggregator{recorder: rundir.NewRecorder(header), queues: map[string]*queueState{}}
}

// AddEvent aggregates the next event.
func (a *Aggregator) AddEvent(event *messages.Event) {
	a.now = max(a.now, event.Time)
	a.recorder.RecordEvent(*event)
	a.names.AddEvent(event)
	a.preemptions.addEvent(event)
	if wait := a.waitTracker.AddEvent(event); wait != nil {
		a.apps.EnsureEntry(event.App).addWait(wait)
	}
	switch event.Kind {
	case messages.EventLaunch, messages.EventExit, messages.EventNodeUp, messages.EventNodeDown:
		a.handleNodeEvent(event)
	case messages.EventSubmit, messages.EventAccept, messages.EventReject, messages.EventStart, messages.EventFinish:
		a.handleAppEvent(event)
	case messages.EventQueue:
		a.ensureQueue(event.Queue).addSample(a.now, event)
	case messages.EventWarn:
		a.ensureAppQueue(event.App).preemptionMarks.incrementCount(a.now)
	case messages.EventKill:
		a.ensureAppQueue(event.App).kills.incrementCount(a.now)
		a.nodes.EnsureEntry(event.Node).killCount++
	case messages.EventRMDown, messages.EventRMUp, messages.EventFault, messages.EventNodeLost, messages.EventDrop,
		messages.EventGap:
		a.handleFaultEvent(event)
	}
}

// BuildSummary returns the summary of the events so far.
func (a *Aggregator) BuildSummary() *results.Summary { return a.recorder.BuildSummary() }
