package capacity

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// This file keeps the resource usage of queues and users consistent with the cluster state.

// OnNodeAdded implements [scheduler.NodeObserver].
func (s *Scheduler) OnNodeAdded(node *scheduler.Node) {
	node.SchedulerData = &nodeData{asyncIndex: s.asyncNodes.addNode(node)}
	s.markPartitionResized(node.Partition)
	s.updateNodeStatus(node)
	s.recomputeForPendingApps()
}

// OnNodeRemoved implements [scheduler.NodeObserver].
func (s *Scheduler) OnNodeRemoved(node *scheduler.Node) {
	s.setNodeStatus(node, nodeFull)
	s.asyncNodes.removeNode(node)
	s.markPartitionResized(node.Partition)
	s.recomputeForPendingApps()
}

// recomputeForPendingApps applies a change of the cluster's size now, if an attempt waits for an AM limit. Hadoop
// activates attempts after each node, so a small AM can use the resources that a later node would have given to a
// larger one ahead of it. Without such an attempt, one recomputation after the last node is equivalent.
func (s *Scheduler) recomputeForPendingApps() {
	if s.pendingAttemptCount > 0 {
		s.recomputeIfDirty()
	}
}

// markPartitionResized invalidates the values that depend on the set of nodes in partition.
func (s *Scheduler) markPartitionResized(partition *scheduler.Partition) {
	s.capacitiesDirty = true
	s.nodeSets.GetOrCreate(partition).sortedNodes = nil
}

// OnAttemptStarted implements [scheduler.AppObserver].
func (s *Scheduler) OnAttemptStarted(sharedApp *scheduler.App) {
	app := LookupAttempt(sharedApp)
	s.beginAppChange(app)
	app.recovering = !app.WaitingForAMContainer
	app.requestedPartitions = app.requestedPartitions[:0]
	app.cachedStartTime = app.StartedAt
	app.cachedDemandMB = 0
	app.cachedWeightedUsage = 0
	app.LeafQueue.users.addUser(app.user)
	if s.canAppBeRunnable(app) {
		app.makeRunnable()
	} else {
		app.trackAsNonRunnable()
	}
}

// OnAttemptEnded implements [scheduler.AppObserver].
func (s *Scheduler) OnAttemptEnded(sharedApp *scheduler.App) {
	app := LookupAttempt(sharedApp)
	s.beginAppChange(app)
	if app.stage == stageNonRunnable {
		app.untrackAsNonRunnable()
		app.stage = stageNoAttempt
		return
	}
	app.LeafQueue.removeApplicationAttempt(app)
	s.updateRunnabilityOnAppRemoval(app)
}

// OnAppRemoved implements [scheduler.AppObserver].
func (s *Scheduler) OnAppRemoved(sharedApp *scheduler.App) {
	app := LookupAttempt(sharedApp)
	s.beginAppChange(app)
	s.appCount--
	app.LeafQueue.removeActiveUserApp(app)
}

// OnPendingChanged implements [scheduler.AppObserver].
func (s *Scheduler) OnPendingChanged(sharedApp *scheduler.App, partition *scheduler.Partition, delta Resources) {
	app := LookupAttempt(sharedApp)
	s.beginAppChange(app)
	app.LeafQueue.addPending(partition, delta)
	if !slices.Contains(app.requestedPartitions, partition) {
		app.requestedPartitions = append(app.requestedPartitions, partition)
	}
	hasPendingRequests := len(app.PendingRequests()) > 0
	if hasPendingRequests == app.hasPendingRequests {
		return
	}
	app.hasPendingRequests = hasPendingRequests
	app.LeafQueue.updateRequestingApps(app)
	if hasPendingRequests {
		app.LeafQueue.addActiveUserApp(app)
	} else if app.AttemptRunning {
		// As in Hadoop, an attempt that ends with pending requests keeps its user active. The user still counts when
		// the limits of other users are computed, until the application is removed or a later attempt is satisfied.
		app.LeafQueue.removeActiveUserApp(app)
	}
}

// OnRequestsUpdated implements [scheduler.AppObserver].
func (s *Scheduler) OnRequestsUpdated(sharedApp *scheduler.App) {
	app := LookupAttempt(sharedApp)
	s.beginAppChange(app)
	if app.LeafQueue.OrderingPolicy == OrderingFairSizeBased {
		app.LeafQueue.markForReordering(app)
	}
}

// OnContainerAdded implements [scheduler.ContainerObserver].
func (s *Scheduler) OnContainerAdded(container *scheduler.Container) {
	if !s.fulfillingReservation {
		s.addAppUsage(LookupAttempt(container.App), container.Node.Partition, container.Resource)
	}
	s.updateNodeStatus(container.Node)
}

// OnContainerCompleted implements [scheduler.ContainerObserver].
func (s *Scheduler) OnContainerCompleted(container *scheduler.Container) {
	delta := container.Resource.MultiplyBy(-1)
	s.addAppUsage(LookupAttempt(container.App), container.Node.Partition, delta)
	if container.Killable {
		s.killableContainers = scheduler.RemoveItem(s.killableContainers, container)
		addKillableUsage(container, delta)
	}
}

// OnNodeResourcesReleased implements [scheduler.ContainerObserver].
func (s *Scheduler) OnNodeResourcesReleased(container *scheduler.Container) {
	if container.Killable {
		data := unwrapNode(container.Node)
		data.killableContainers = scheduler.RemoveItem(data.killableContainers, container)
		data.killableResources = data.killableResources.Sub(container.Resource)
	}
	s.updateNodeStatus(container.Node)
}

// OnReservationAdded implements [scheduler.ReservationObserver].
func (s *Scheduler) OnReservationAdded(reservation *scheduler.Reservation) {
	s.addReservedUsage(reservation, reservation.Resource)
}

// OnReservationRemoved implements [scheduler.ReservationObserver].
func (s *Scheduler) OnReservationRemoved(reservation *scheduler.Reservation) {
	s.addReservedUsage(reservation, reservation.Resource.MultiplyBy(-1))
}

// addReservedUsage adds delta to both the reserved and the used resources of the reservation's queues and user.
func (s *Scheduler) addReservedUsage(reservation *scheduler.Reservation, delta Resources) {
	app := LookupAttempt(reservation.App)
	partition := reservation.Node.Partition
	if !s.fulfillingReservation {
		s.addAppUsage(app, partition, delta)
	}
	for queue := app.LeafQueue; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		usage.Reserved = usage.Reserved.Add(delta)
	}
	userUsage := app.user.usage.GetOrCreate(partition)
	userUsage.reserved = userUsage.reserved.Add(delta)
	s.updateNodeStatus(reservation.Node)
}

// OnPreemptionReservationChanged implements [scheduler.ReservationObserver].
func (s *Scheduler) OnPreemptionReservationChanged(reservation *scheduler.PreemptionReservation, delta Resources) {
	if !delta.IsZero() {
		s.addAppUsage(LookupAttempt(reservation.Request.App), reservation.Node.Partition, delta)
	}
	s.updateNodeStatus(reservation.Node)
}

// addAppUsage adds delta, which is negative for a release, to the used resources of the queues and the user of app.
func (s *Scheduler) addAppUsage(app *App, partition *scheduler.Partition, delta Resources) {
	s.beginAppChange(app)
	app.LeafQueue.addUsed(partition, delta)
	app.LeafQueue.addUserUsage(app.user, partition, delta)
	app.LeafQueue.markForReordering(app)
}

// addUsed adds delta to the used resources of q and its ancestors.
func (q *Queue) addUsed(partition *scheduler.Partition, delta Resources) {
	for queue := q; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		usage.Used = usage.Used.Add(delta)
		if usage.isCandidate {
			queue.reorderCandidate(partition)
		}
	}
}

// addPending adds delta to the pending resources of q and its ancestors.
func (q *Queue) addPending(partition *scheduler.Partition, delta Resources) {
	for queue := q; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		hadPending := usage.Pending.MemoryMB > 0
		usage.Pending = usage.Pending.Add(delta)
		if hadPending != (usage.Pending.MemoryMB > 0) {
			queue.updateCandidacy()
		}
	}
}

// beginAppChange must precede every change to the usage of app. It evaluates the lazily computed values while their
// inputs are still unchanged, and invalidates the caches that the change affects.
func (s *Scheduler) beginAppChange(app *App) {
	s.recomputeIfDirty()
	app.LeafQueue.invalidateBlockedCache()
	s.noOpCache.recordStateChange()
}
