package scheduler

import "github.com/yarnlab/yarnlab/messages"

// Reservation reserves a node for a request that does not fit on it yet. Without it, smaller containers would consume
// the node's resources as they are released, and starve the request.
type Reservation struct {
	App                *App
	Request            *PriorityRequests
	Node               *Node
	Resource           Resources
	RequestedPartition *Partition // Request.Partition when the reservation was created.
	SequenceNumber     uint32     // See [Container.SequenceNumber].
	CreatedAt          messages.Time
	Moved              bool // The reservation was created on another node.
}

// ReserveNode reserves node for a container of size capability. The node must have no reservation.
func (s *ClusterState) ReserveNode(request *PriorityRequests, node *Node, capability Resources) *Reservation {
	reservation := &Reservation{
		App:                request.App,
		Request:            request,
		Resource:           capability,
		RequestedPartition: request.Partition,
		SequenceNumber:     request.App.assignSequenceNumber(),
		CreatedAt:          s.now,
	}
	request.ReReservations = 0
	s.attachReservation(reservation, node)
	return reservation
}

// UnreserveNode removes reservation from its node and its request.
func (s *ClusterState) UnreserveNode(reservation *Reservation) {
	reservation.Request.ReReservations = 0
	s.detachReservation(reservation)
}

// MoveReservation moves reservation to target, which must have no reservation.
func (s *ClusterState) MoveReservation(reservation *Reservation, target *Node) {
	reservation.Moved = true
	s.detachReservation(reservation)
	s.attachReservation(reservation, target)
}

func (s *ClusterState) attachReservation(reservation *Reservation, node *Node) {
	reservation.Node = node
	node.Reservation = reservation
	reservation.Request.Reservations = append(reservation.Request.Reservations, reservation)
	reservation.App.addReserved(node.Partition, reservation.Resource)
	s.reservationObserver.OnReservationAdded(reservation)
	s.listener.OnNodeReserved(reservation.App, node, reservation.Resource)
}

func (s *ClusterState) detachReservation(reservation *Reservation) {
	node := reservation.Node
	node.Reservation = nil
	reservation.Request.Reservations = RemoveItem(reservation.Request.Reservations, reservation)
	reservation.App.addReserved(node.Partition, reservation.Resource.MultiplyBy(-1))
	s.reservationObserver.OnReservationRemoved(reservation)
	s.listener.OnNodeUnreserved(reservation.App, node, reservation.Resource)
}

func (a *App) addReserved(partition *Partition, delta Resources) {
	usage := a.PartitionUsage(partition)
	usage.Reserved = usage.Reserved.Add(delta)
	a.TotalUsage.Reserved = a.TotalUsage.Reserved.Add(delta)
}
