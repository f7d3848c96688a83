package gateway

import (
	"cmp"
	"maps"
	"slices"

	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// HandleEvent updates the records with the next event of the journal.
func (g *Gateway) HandleEvent(event messages.Event) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	g.now = event.Time
	switch event.Kind {
	case messages.EventSubmit:
		g.handleSubmitEvent(&event)
	case messages.EventNodeUp:
		node := g.ensureNode(event.Node)
		node.name = event.Name
		node.rack = event.Rack
		node.label = event.Label
	case messages.EventNodeJoin:
		g.ensureNode(event.Node).capability = messages.Resources{MemoryMB: event.MemoryMB, VCores: event.VCores}
		g.setNodeState(event.Node, pb.NodeState_NS_RUNNING)
		if len(g.awaitedNodes) == 1 && g.awaitedNodes[event.Node] {
			close(g.initialNodesJoined)
		}
		delete(g.awaitedNodes, event.Node)
	case messages.EventNodeLost:
		g.setNodeState(event.Node, pb.NodeState_NS_LOST)
	case messages.EventRMUp:
		g.resetAllocations()
	default:
		if app := g.apps[event.App]; app != nil && event.Container != 0 {
			app.handleContainerEvent(&event)
		} else if app != nil {
			app.handleLifeCycleEvent(&event)
			g.removeLocalDataIfUnused(app)
		}
	}
}

// handleSubmitEvent creates the record of an application. That of a real one is pending in appsByHadoopID, under the
// name that the event has, because the event can precede the return of the call that added it.
func (g *Gateway) handleSubmitEvent(event *messages.Event) {
	record := g.apps[event.App]
	if record == nil {
		record = g.appsByHadoopID[g.newRealAppID(g.pendingAppNumber)]
	}
	if record == nil || record.hadoopID.String() != event.Name {
		hadoopID := applicationID{clusterTimestamp: g.config.StartTime.UnixMilli(), number: int32(event.App)}
		record = g.createApp(hadoopID, event.Name, event.User, event.Queue)
	}
	g.bindApp(record, event.App)
	record.submitTime = max(event.Time, 1)
}

func (g *Gateway) createApp(hadoopID applicationID, name, user, queue string) *app {
	record := &app{hadoopID: hadoopID, name: name, user: user, queue: queue, state: pb.YarnApplicationState_NEW_SAVING}
	record.containers = map[messages.ContainerID]*container{}
	g.appsByHadoopID[hadoopID] = record
	return record
}

func (g *Gateway) bindApp(record *app, appID messages.AppID) {
	if record.id == 0 {
		record.id = appID
		g.apps[appID] = record
	}
}

func (g *Gateway) setNodeState(nodeID messages.NodeID, state pb.NodeState) {
	node := g.ensureNode(nodeID)
	if node.state != state {
		g.nodeUpdates = append(g.nodeUpdates, nodeUpdate{node: node, state: state})
	}
	node.state = state
	node.lastChangeTime = g.now
}

// resetAllocations follows a restart of the ResourceManager, which counts no container until it has recovered it.
func (g *Gateway) resetAllocations() {
	for _, app := range g.apps {
		for _, record := range app.containers {
			if record.isAllocated {
				record.freeContainer(g.now, messages.Cause_NODE_LOST)
			}
		}
	}
}

func (a *app) handleLifeCycleEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventAccept:
		a.queue = event.Queue
		a.setRunningState(pb.YarnApplicationState_ACCEPTED)
		first := a.ensureAttempt(1)
		first.startTime = event.Time
		if a.submission.GetUnmanagedAm() {
			first.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_LAUNCHED
		}
	case messages.EventStart:
		a.setRunningState(pb.YarnApplicationState_RUNNING)
		a.ensureAttempt(event.Attempt).state = pb.YarnApplicationAttemptState_APP_ATTEMPT_RUNNING
	case messages.EventAttemptEnd:
		a.setRunningState(pb.YarnApplicationState_ACCEPTED)
		if event.Attempt > 0 {
			a.ensureAttempt(event.Attempt).recordEnd(event)
		}
	case messages.EventReject:
		a.recordEnd(event, pb.YarnApplicationState_FAILED, pb.FinalApplicationStatus_APP_FAILED)
	case messages.EventFinish:
		a.handleFinishEvent(event)
	}
}

func (a *app) setRunningState(state pb.YarnApplicationState) {
	if !a.hasEnded() {
		a.state = state
	}
}

func (t *attempt) recordEnd(event *messages.Event) {
	t.endTime = event.Time
	switch {
	case event.Cause == messages.Cause_KILLED:
		t.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_KILLED
	case t.finishRequest != nil, t.app.state == pb.YarnApplicationState_FINISHED:
		t.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_FINISHED
	default:
		t.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_FAILED
	}
}

// handleFinishEvent follows Hadoop: an application whose ApplicationMaster has unregistered is FINISHED, whatever its
// final status.
func (a *app) handleFinishEvent(event *messages.Event) {
	last := a.ensureLastAttempt()
	switch {
	case event.Cause == messages.Cause_KILLED:
		a.recordEnd(event, pb.YarnApplicationState_KILLED, pb.FinalApplicationStatus_APP_KILLED)
	case last.finishRequest != nil:
		status := cmp.Or(last.finishRequest.GetFinalApplicationStatus(), pb.FinalApplicationStatus_APP_ENDED)
		a.recordEnd(event, pb.YarnApplicationState_FINISHED, status)
	case event.Cause == messages.Cause_DONE:
		a.recordEnd(event, pb.YarnApplicationState_FINISHED, pb.FinalApplicationStatus_APP_SUCCEEDED)
	default:
		a.recordEnd(event, pb.YarnApplicationState_FAILED, pb.FinalApplicationStatus_APP_FAILED)
		if a.isReal() && last.amContainer != nil {
			a.diagnostics += ". " + last.describeAMExit()
		}
	}
}

func (a *app) recordEnd(event *messages.Event, state pb.YarnApplicationState, status pb.FinalApplicationStatus) {
	a.state = state
	a.finalStatus = status
	a.endTime = event.Time
	if event.EventDetail != nil {
		a.diagnostics = event.Text
	}
}

func (a *app) handleContainerEvent(event *messages.Event) {
	record := a.containers[event.Container]
	switch {
	case event.Kind == messages.EventGrant, event.Kind == messages.EventRecover:
		a.handleAllocationEvent(event)
	case record == nil:
	case event.Kind == messages.EventLaunch && event.IsAM:
		a.launchTime = cmp.Or(a.launchTime, event.Time)
		if record.attempt.state == pb.YarnApplicationAttemptState_APP_ATTEMPT_ALLOCATED {
			record.attempt.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_LAUNCHED
		}
	case event.Kind == messages.EventWarn:
		a.closingReport.Notices++
		record.noticeTime = event.Time
	case event.Kind == messages.EventWithdraw && record.noticeTime != 0:
		a.closingReport.Withdrawn++
		record.noticeTime = 0
	case event.Kind == messages.EventFree:
		a.countPreemptionOutcome(record, event)
		record.freeContainer(event.Time, event.Cause)
	}
}

func (a *app) handleAllocationEvent(event *messages.Event) {
	record := a.ensureContainer(&messages.Grant{
		Container: event.Container,
		Node:      uint32(event.Node),
		Size:      &messages.Size{MemoryMb: event.MemoryMB, Vcores: event.VCores},
		Priority:  event.Priority,
		Attempt:   event.Attempt,
		GrantedAt: event.Time,
		Master:    event.IsAM,
	})
	record.isAllocated = true
	record.endTime = 0
	a.usage.addUsage(event.Time, record.grant.Size.ToResources())
	if event.Kind == messages.EventGrant {
		a.closingReport.Containers++
	}
	if event.Kind == messages.EventGrant && event.IsAM {
		record.attempt.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_ALLOCATED
		record.attempt.startTime = cmp.Or(record.attempt.startTime, event.Time)
	}
}

func (c *container) freeContainer(now messages.Time, cause messages.Cause) {
	if c.isAllocated {
		c.app.usage.addUsage(now, c.grant.Size.ToResources().MultiplyBy(-1))
	}
	c.isAllocated = false
	c.endTime = now
	c.cause = cause
	if c.noticeTime != 0 { // Only a restart of the ResourceManager leaves a notice without an outcome.
		c.app.closingReport.Withdrawn++
		c.noticeTime = 0
	}
	if !c.app.isReal() {
		delete(c.app.containers, c.id)
	}
}

func (a *app) countPreemptionOutcome(record *container, event *messages.Event) {
	report := &a.closingReport
	switch {
	case event.Cause == messages.Cause_PREEMPTED:
		report.Killed++
	case record.noticeTime == 0:
	case event.Cause == messages.Cause_RELEASED, event.Cause == messages.Cause_STOPPED:
		report.Released++
		a.releaseDelayMs += event.Time - record.noticeTime
	default:
		report.Exited++
	}
	record.noticeTime = 0
}

// listApps returns the records in order of submission.
func (g *Gateway) listApps() []*app {
	return slices.SortedFunc(maps.Values(g.apps), func(a, b *app) int { return cmp.Compare(a.id, b.id) })
}

// BuildClosingReport returns the outcome of each real application so far.
func (g *Gateway) BuildClosingReport() []results.HadoopApp {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	reports := []results.HadoopApp{}
	for _, app := range g.listApps() {
		if !app.isReal() {
			continue
		}
		report := app.closingReport
		report.ID = app.hadoopID.String()
		report.Name = app.name
		report.State = app.state.String()
		report.FinalStatus = app.finalStatus.String()[len("APP_"):]
		report.Attempts = len(app.attempts)
		if report.Released > 0 {
			report.MeanReleaseSeconds = messages.ConvertToSeconds(app.releaseDelayMs) / float64(report.Released)
		}
		reports = append(reports, report)
	}
	return reports
}
