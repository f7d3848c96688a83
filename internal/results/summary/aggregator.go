// Package summary aggregates the events of a run into a [results.Summary]. The same events always produce the same
// summary. Of this module, it may import only messages, results, textformat and journal.
package summary

import (
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// Aggregator reduces the events of one run to a [results.Summary]. The zero value is ready to use.
type Aggregator struct {
	now                 messages.Time
	outcome             string
	loopDescription     string // Of a livelock.
	apps                journal.IDList[messages.AppID, *appState]
	nodes               journal.IDList[messages.NodeID, nodeState]
	starvationByQueue   map[string]*timeIntegral
	clusterMemory       timeIntegral
	containers          journal.ContainerTracker
	overload            string
	gaps                []results.Gap
	droppedMessageCount int64
	queuedLaunchCount   int64
}

type appState struct {
	results.App
	name            string
	isAccepted      bool
	submitTime      messages.Time
	startTime       messages.Time // messages.Never until the ApplicationMaster starts.
	finishTime      messages.Time // messages.Never until the application ends.
	allocatedMemory timeIntegral

	// These three are in MB × ms.
	workDone           int64
	workLost           int64
	checkpointOverhead int64

	tasks           journal.TaskTable[taskState]
	hasDroppedTasks bool // The application has ended and has no container, so tasks was freed.
}

type nodeState struct {
	registeredMB int64 // Zero while the node is not registered with the ResourceManager.
	pendingKills []pendingKill
}

// timeIntegral is an amount of memory and its integral over time.
type timeIntegral struct {
	valueMB    int64
	updateTime messages.Time
	integral   float64 // In MB × ms, up to updateTime.
}

func (t *timeIntegral) setValue(now messages.Time, valueMB int64) {
	t.integral = t.computeIntegral(now)
	t.updateTime = now
	t.valueMB = valueMB
}

func (t *timeIntegral) addValue(now messages.Time, deltaMB int64) { t.setValue(now, t.valueMB+deltaMB) }

// computeIntegral returns the integral up to now. The outer conversion rounds the product, which prevents a fused
// multiply-add and so gives the same result on every architecture.
func (t *timeIntegral) computeIntegral(now messages.Time) float64 {
	return t.integral + float64(float64(t.valueMB)*float64(now-t.updateTime))
}

// AddEvent aggregates the next event.
func (a *Aggregator) AddEvent(event *messages.Event) {
	a.now = max(a.now, event.Time)
	switch event.Kind {
	case messages.EventGrant:
		a.handleAllocation(event)
	case messages.EventWork, messages.EventDone, messages.EventCheckpoint, messages.EventDiscard:
		a.ensureApp(event.App).handleTaskEvent(event)
	case messages.EventKill:
		a.handleKill(event)
	case messages.EventSubmit, messages.EventAccept, messages.EventReject, messages.EventStart,
		messages.EventAttemptEnd, messages.EventFinish, messages.EventWait:
		a.ensureApp(event.App).handleLifecycleEvent(event)
	default:
		a.handleClusterEvent(event)
	}
	changes := a.containers.AddEvent(event)
	for i := range changes {
		a.ensureApp(changes[i].AppID).applyContainerChange(a.now, &changes[i])
	}
}

func (a *Aggregator) ensureApp(appID messages.AppID) *appState {
	entry := a.apps.EnsureEntry(appID)
	if *entry == nil {
		*entry = &appState{
			App:        results.App{State: results.StateWaiting},
			submitTime: a.now,
			startTime:  messages.Never,
			finishTime: messages.Never,
		}
	}
	return *entry
}

func (a *appState) handleLifecycleEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventSubmit:
		a.name = event.Name
		a.User = event.User
		a.submitTime = event.Time
		a.CriticalPathS = messages.ConvertToSeconds(event.Progress)
		if a.Queue == "" {
			a.Queue = event.Queue
		}
	case messages.EventAccept:
		a.Queue = event.Queue
		a.isAccepted = true
	case messages.EventReject:
		a.State = results.StateRejected
		a.Diagnosis = event.Text
	case messages.EventStart:
		a.startTime = min(a.startTime, event.Time)
		if a.State == results.StateWaiting {
			a.State = results.StateRunning
		}
	case messages.EventAttemptEnd:
		if event.Cause == messages.Cause_FAILED || event.Cause == messages.Cause_EXPIRED {
			a.FailedAttempts++
		}
	case messages.EventFinish:
		a.handleFinish(event)
	case messages.EventWait:
		a.handleWait(event)
	}
}

func (a *appState) handleFinish(event *messages.Event) {
	a.State = results.StateFinished
	a.finishTime = event.Time
	a.Waiting = nil
	if event.Cause != messages.Cause_DONE {
		a.State = results.StateFailed
		a.Diagnosis = event.Text
	}
}

func (a *appState) handleWait(event *messages.Event) {
	if event.WaitReason == messages.ReasonNone || a.finishTime != messages.Never {
		a.Waiting = nil
		return
	}
	a.Waiting = ConvertWaitEvent(event.EventDetail)
}

// ConvertWaitEvent returns the values of a [messages.EventWait] as the summary reports them.
func ConvertWaitEvent(detail *messages.EventDetail) *results.Wait {
	return &results.Wait{
		Reason:    detail.WaitReason.String(),
		SinceS:    messages.ConvertToSeconds(detail.Since),
		PendingMB: detail.PendingMB,
		Queue:     detail.Queue,
		UsedMB:    detail.UsedMB,
		LimitMB:   detail.LimitMB,
		Resource:  detail.ResourceType,
		Used:      detail.UsedAmount,
		Limit:     detail.LimitAmount,
	}
}

func (a *Aggregator) handleClusterEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventQueue:
		starvedMB := max(0, min(event.PendingMB, event.GuaranteeMB-event.UsedMB))
		a.ensureQueueStarvation(event.Queue).setValue(a.now, starvedMB)
	case messages.EventNodeJoin, messages.EventNodeLost: // MemoryMB is zero in a node-lost event.
		node := a.nodes.EnsureEntry(event.Node)
		a.clusterMemory.addValue(a.now, event.MemoryMB-node.registeredMB)
		node.registeredMB = event.MemoryMB
	case messages.EventHold:
		a.queuedLaunchCount++
	case messages.EventDrop:
		a.droppedMessageCount++
	case messages.EventOverload:
		a.overload = event.Text
	case messages.EventGap:
		a.gaps = append(a.gaps, results.Gap{
			FromS: messages.ConvertToSeconds(event.Since),
			ToS:   messages.ConvertToSeconds(event.Until),
			Text:  event.Text,
		})
	case messages.EventEnd:
		a.outcome = event.Outcome
		a.loopDescription = event.Text
	}
}

func (a *Aggregator) ensureQueueStarvation(path string) *timeIntegral {
	starvation := a.starvationByQueue[path]
	if starvation == nil {
		if a.starvationByQueue == nil {
			a.starvationByQueue = map[string]*timeIntegral{}
		}
		starvation = &timeIntegral{}
		a.starvationByQueue[path] = starvation
	}
	return starvation
}
