package scheduler

// A scheduler implements the interfaces in this file to keep derived state, such as the usage of its queues, consistent
// with the ClusterState. Each method is called after the ClusterState has changed.

// NodeObserver is a [Scheduler] that is notified of changes to the set of nodes.
type NodeObserver interface {
	// OnNodeAdded reports that node has registered.
	OnNodeAdded(node *Node)
	// OnNodeRemoved reports that node has left the cluster.
	OnNodeRemoved(node *Node)
}

// AppObserver is a [Scheduler] that is notified of changes to applications and their requests.
type AppObserver interface {
	// OnAttemptStarted is called before the attempt requests its AM container.
	OnAttemptStarted(app *App)
	// OnAttemptEnded is called after the attempt's requests and reservations have been removed.
	OnAttemptEnded(app *App)
	// OnAppRemoved is called after the last attempt of app has ended.
	OnAppRemoved(app *App)
	// OnPendingChanged reports that delta, which may be zero or negative, was added to the pending resources of app.
	OnPendingChanged(app *App, partition *Partition, delta Resources)
	// OnRequestsUpdated is called at the end of each [ClusterState.UpdateResourceRequests] that had a resource request
	// or a blacklist change.
	OnRequestsUpdated(app *App)
}

// ContainerObserver is a [Scheduler] that is notified of the life cycle of containers.
type ContainerObserver interface {
	// OnContainerAdded reports that container was allocated or recovered.
	OnContainerAdded(container *Container)
	// OnContainerCompleted reports that container no longer counts in the usage of its application.
	OnContainerCompleted(container *Container)
	// OnNodeResourcesReleased reports that container no longer occupies its node.
	OnNodeResourcesReleased(container *Container)
}

// ReservationObserver is a [Scheduler] that is notified of node reservations and preemption reservations.
type ReservationObserver interface {
	// OnReservationAdded reports that reservation was created on, or moved to, its node.
	OnReservationAdded(reservation *Reservation)
	// OnReservationRemoved reports that reservation was fulfilled, canceled, or moved off its node.
	OnReservationRemoved(reservation *Reservation)
	// OnPreemptionReservationChanged reports a change to reservation, and therefore to the unallocated resources of its
	// node. The scheduler must add delta to the usage of the reservation's application.
	OnPreemptionReservationChanged(reservation *PreemptionReservation, delta Resources)
}

// noOpObserver replaces each observer interface that a scheduler does not implement.
type noOpObserver struct{}

func (noOpObserver) OnNodeAdded(*Node)                                                {}
func (noOpObserver) OnNodeRemoved(*Node)                                              {}
func (noOpObserver) OnAttemptStarted(*App)                                            {}
func (noOpObserver) OnAttemptEnded(*App)                                              {}
func (noOpObserver) OnAppRemoved(*App)                                                {}
func (noOpObserver) OnPendingChanged(*App, *Partition, Resources)                     {}
func (noOpObserver) OnRequestsUpdated(*App)                                           {}
func (noOpObserver) OnContainerAdded(*Container)                                      {}
func (noOpObserver) OnContainerCompleted(*Container)                                  {}
func (noOpObserver) OnNodeResourcesReleased(*Container)                               {}
func (noOpObserver) OnReservationAdded(*Reservation)                                  {}
func (noOpObserver) OnReservationRemoved(*Reservation)                                {}
func (noOpObserver) OnPreemptionReservationChanged(*PreemptionReservation, Resources) {}
