package fair

import "github.com/yarnlab/yarnlab/scheduler"

// nodeState is the scheduler's state for one node, like Hadoop's FSSchedulerNode.
type nodeState struct {
	preemptedForApps []preemptedResources
	// exhaustedVersion is the last noOpCache.version at which a heartbeat of the node had no effect.
	exhaustedVersion uint64
}

func lookupNodeState(node *scheduler.Node) *nodeState { return node.SchedulerData.(*nodeState) }

// OnNodeAdded implements [scheduler.NodeObserver].
func (s *Scheduler) OnNodeAdded(node *scheduler.Node) {
	node.SchedulerData = &nodeState{}
	s.markAllDirty()
}

// OnNodeRemoved implements [scheduler.NodeObserver].
func (s *Scheduler) OnNodeRemoved(node *scheduler.Node) {
	s.noOpCache.reservationCount -= len(lookupNodeState(node).preemptedForApps)
	s.markAllDirty()
}

// markAllDirty invalidates every value that depends on the cluster size or the configuration.
func (s *Scheduler) markAllDirty() {
	s.areMaxSharesDirty = true
	s.areAllFairSharesDirty = true
	s.areSteadySharesDirty = true
	s.noOpCache.invalidateEntries()
}

// OnAttemptStarted implements [scheduler.AppObserver].
func (s *Scheduler) OnAttemptStarted(app *scheduler.App) {
	attempt := &AppAttempt{App: app, queue: LookupAttempt(app).queue, attemptID: app.Attempt, startTime: app.StartedAt}
	attempt.asAttempt = attempt
	attempt.maxShare = newUnlimitedResources()
	attempt.lastTimeAtFairShare = app.StartedAt
	app.SchedulerData = attempt
	s.addAttempt(attempt)
}

// OnAttemptEnded implements [scheduler.AppObserver].
func (s *Scheduler) OnAttemptEnded(app *scheduler.App) {
	attempt := LookupAttempt(app)
	s.setChargedAMResource(attempt, Resources{})
	s.setMinShareStarvation(attempt, Resources{})
	s.removeAttempt(attempt)
	s.markDemandDirty(attempt)
}

// OnAppRemoved implements [scheduler.AppObserver].
func (s *Scheduler) OnAppRemoved(app *scheduler.App) {
	leaf := LookupAttempt(app).queue
	leaf.assignedAppCount--
	if leaf.assignedAppCount == 0 {
		s.createConfiguredQueues()
	}
}

// OnPendingChanged implements [scheduler.AppObserver].
func (s *Scheduler) OnPendingChanged(app *scheduler.App, _ *scheduler.Partition, delta Resources) {
	attempt := LookupAttempt(app)
	for queue := attempt.queue; queue != nil; queue = queue.parent {
		queue.pending = queue.pending.Add(delta)
	}
	s.markDemandDirty(attempt)
}

// OnRequestsUpdated implements [scheduler.AppObserver].
func (s *Scheduler) OnRequestsUpdated(app *scheduler.App) {
	attempt := LookupAttempt(app)
	attempt.hasMixedCapabilities = false
	for _, request := range app.PendingRequests() {
		for _, ask := range request.LocalityAsks() {
			if ask.Count > 0 && ask.Capability != request.Capability {
				attempt.hasMixedCapabilities = true
			}
		}
	}
	s.markOrderDirty(attempt)
}

// OnContainerAdded implements [scheduler.ContainerObserver].
func (s *Scheduler) OnContainerAdded(container *scheduler.Container) {
	attempt := LookupAttempt(container.App)
	s.addAttemptUsage(attempt, container.Resource)
	if container.IsAM {
		s.setChargedAMResource(attempt, container.Resource)
	}
	s.deductPreemptedResources(lookupNodeState(container.Node), attempt, container.Resource)
}

// OnContainerCompleted implements [scheduler.ContainerObserver].
func (s *Scheduler) OnContainerCompleted(container *scheduler.Container) {
	s.addAttemptUsage(LookupAttempt(container.App), container.Resource.MultiplyBy(-1))
}

// OnNodeResourcesReleased implements [scheduler.ContainerObserver].
func (s *Scheduler) OnNodeResourcesReleased(*scheduler.Container) { s.noOpCache.invalidateEntries() }

// OnReservationAdded implements [scheduler.ReservationObserver].
func (s *Scheduler) OnReservationAdded(reservation *scheduler.Reservation) {
	s.addReservationCount(LookupAttempt(reservation.App), 1)
}

// OnReservationRemoved implements [scheduler.ReservationObserver].
func (s *Scheduler) OnReservationRemoved(reservation *scheduler.Reservation) {
	s.addReservationCount(LookupAttempt(reservation.App), -1)
}

// OnPreemptionReservationChanged implements [scheduler.ReservationObserver].
func (s *Scheduler) OnPreemptionReservationChanged(reservation *scheduler.PreemptionReservation, delta Resources) {
	attempt := LookupAttempt(reservation.Request.App)
	s.addAttemptUsage(attempt, delta)
	if attempt.WaitingForAMContainer {
		s.setChargedAMResource(attempt, attempt.chargedAMResource.Add(delta))
	}
	s.noOpCache.invalidateEntries()
}

func (s *Scheduler) addReservationCount(attempt *AppAttempt, delta int) {
	attempt.reservationCount += delta
	s.noOpCache.reservationCount += delta
	s.markOrderDirty(attempt)
}

func (s *Scheduler) addAttemptUsage(attempt *AppAttempt, delta Resources) {
	attempt.used = attempt.used.Add(delta)
	attempt.queue.addUsage(delta)
	s.markDemandDirty(attempt)
}

// setChargedAMResource replaces the part of the queue's and the cluster's AM usage that attempt accounts for.
func (s *Scheduler) setChargedAMResource(attempt *AppAttempt, amResource Resources) {
	delta := amResource.Sub(attempt.chargedAMResource)
	attempt.chargedAMResource = amResource
	attempt.queue.amUsage = attempt.queue.amUsage.Add(delta)
	s.amUsage = s.amUsage.Add(delta)
}
