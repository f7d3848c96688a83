package explain

import (
	"fmt"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// allocationState reconstructs the allocations of all applications from a stream of events. Comparing the state of
// the journal with that of a simulation shows whether the simulation reproduces the run.
type allocationState struct {
	digest            uint64                                        // A hash of every decision and its time.
	apps              journal.IDList[messages.AppID, appAllocation] // takeSnapshot adds their usage.
	containers        journal.ContainerTracker
	queueMetrics      map[string]messages.EventDetail // The latest EventQueue of each leaf queue.
	preemptionNotices map[messages.ContainerID]messages.EventDetail
	faults            []messages.Event
}

// appAllocation is the resources allocated to one application.
type appAllocation struct {
	ResourceHolder
	allocated   messages.Resources
	amContainer messages.ContainerID // Zero if the application has no ApplicationMaster container.
	amResource  messages.Resources
	active      bool // Accepted and not finished.
}

func newAllocationState() *allocationState {
	return &allocationState{
		queueMetrics:      map[string]messages.EventDetail{},
		preemptionNotices: map[messages.ContainerID]messages.EventDetail{},
	}
}

func (s *allocationState) addEvent(event *messages.Event) {
	s.containers.AddEvent(event)
	switch event.Kind {
	case messages.EventSubmit:
		app := s.apps.EnsureEntry(event.App)
		app.ResourceHolder = ResourceHolder{App: event.Name, Queue: event.Queue, User: event.User}
	case messages.EventAccept:
		app := s.apps.EnsureEntry(event.App)
		app.Queue = event.Queue
		app.active = true
	case messages.EventFinish:
		s.apps.EnsureEntry(event.App).active = false
	case messages.EventGrant, messages.EventRecover, messages.EventFree:
		delete(s.preemptionNotices, event.Container)
	case messages.EventWarn, messages.EventKillable:
		s.preemptionNotices[event.Container] = *event.EventDetail
	case messages.EventWithdraw:
		delete(s.preemptionNotices, event.Container)
	case messages.EventQueue:
		s.queueMetrics[event.Queue] = *event.EventDetail
		return
	case messages.EventRMDown:
		clear(s.preemptionNotices)
	case messages.EventFault:
		s.faults = append(s.faults, messages.Event{Time: event.Time, EventDetail: new(*event.EventDetail)})
	case messages.EventWait:
		s.digest += uint64(event.WaitReason)
	case messages.EventNodeJoin, messages.EventNodeLost:
		// These affect only the digest.
	default:
		return
	}
	s.updateDigest(event)
}

func (s *allocationState) updateDigest(event *messages.Event) {
	const fnvPrime = 1099511628211
	fields := [...]uint64{
		uint64(event.Time), uint64(event.Kind), uint64(event.App), uint64(event.Node),
		event.Container, uint64(event.MemoryMB),
	}
	for _, field := range fields {
		s.digest = (s.digest ^ field) * fnvPrime
	}
}

// allocationSnapshot is a copy of an allocationState at one time.
type allocationSnapshot struct {
	digest            uint64
	activeApps        []appAllocation
	queueMetrics      map[string]messages.EventDetail
	preemptionNotices []messages.EventDetail
	activeFaults      []string // Formatted for display.
}

func (s *allocationState) takeSnapshot(now messages.Time) allocationSnapshot {
	snapshot := allocationSnapshot{
		digest:            s.digest,
		queueMetrics:      maps.Clone(s.queueMetrics),
		preemptionNotices: slices.Collect(maps.Values(s.preemptionNotices)),
	}
	for appID, app := range s.apps {
		if app.active {
			usage := s.containers.AppUsage(messages.AppID(appID))
			app.ContainerCount = usage.ContainerCount
			app.allocated = messages.Resources{MemoryMB: usage.MemoryMB}
			app.amContainer = usage.AMContainerID
			app.amResource = messages.Resources{MemoryMB: usage.AMMemoryMB}
			snapshot.activeApps = append(snapshot.activeApps, app)
		}
	}
	for _, fault := range s.faults {
		if now < fault.Until {
			description := fmt.Sprintf("%s, since %s", fault.Text, formatTime(fault.Time))
			snapshot.activeFaults = append(snapshot.activeFaults, description)
		}
	}
	return snapshot
}

// hasSameAllocations reports whether every application has the same container count and memory in s and in other.
func (s *allocationSnapshot) hasSameAllocations(other *allocationSnapshot) bool {
	return slices.EqualFunc(s.activeApps, other.activeApps, func(a, b appAllocation) bool {
		return a.ResourceHolder == b.ResourceHolder && a.allocated == b.allocated
	})
}

// readSnapshots returns the allocation state of the journal at each of times, in one pass over the journal.
func (x *waitIndex) readSnapshots(times []messages.Time) (map[messages.Time]allocationSnapshot, error) {
	state := newAllocationState()
	snapshots := map[messages.Time]allocationSnapshot{}
	pendingTimes := slices.Sorted(slices.Values(times))
	takeSnapshotsBefore := func(limit messages.Time) {
		for len(pendingTimes) > 0 && pendingTimes[0] < limit {
			snapshots[pendingTimes[0]] = state.takeSnapshot(pendingTimes[0])
			pendingTimes = pendingTimes[1:]
		}
	}
	err := x.rereadEvents(func(event *messages.Event) {
		takeSnapshotsBefore(event.Time)
		if len(pendingTimes) > 0 {
			state.addEvent(event)
		}
	})
	takeSnapshotsBefore(messages.Never)
	return snapshots, err
}
