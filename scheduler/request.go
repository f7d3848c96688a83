package scheduler

import (
	"cmp"
	"iter"
	"maps"
	"slices"
)

// anyResourceName is the ResourceName that matches every node. Hadoop calls it ResourceRequest.ANY, and spells it "*".
const anyResourceName = ""

// ResourceRequest is one element of the ask list of an allocate call. It replaces the previous request with the same
// Priority and ResourceName.
type ResourceRequest struct {
	Priority      int32  // A lower value is scheduled first.
	ResourceName  string // A host name, a rack name, or "" for ANY.
	NumContainers int32
	Capability    Resources
	// RelaxLocalityDisabled is Hadoop's relaxLocality=false, which forbids allocation at this locality level. On a
	// rack, it allows only the requested hosts of that rack. On ANY, it allows only the requested racks.
	RelaxLocalityDisabled bool
	Label                 string // Hadoop's nodeLabelExpression.
}

// PendingAsk is the outstanding part of a [ResourceRequest]: the containers not yet allocated for one resource name.
type PendingAsk struct {
	Count                 int32
	RelaxLocalityDisabled bool
	Capability            Resources
	// InsertionOrder orders the asks of a PriorityRequests by when each was added. The ClusterState sets it.
	InsertionOrder uint32
}

// PriorityRequests holds all resource requests of an attempt at one priority, like Hadoop's
// LocalityAppPlacementAllocator. It exists until the attempt ends.
type PriorityRequests struct {
	App      *App
	Priority int32
	// PendingAsk is the ask for ANY. Its Count is the total number of pending containers. The asks for hosts and racks
	// only express where those containers should preferably run.
	PendingAsk
	Partition    *Partition
	Reservations []*Reservation // Oldest first.

	// The scheduler sets the next four fields.

	// SchedulingOpportunities counts the heartbeats that delay scheduling skipped to wait for better locality.
	SchedulingOpportunities int
	// NonPartitionedOpportunities counts the scheduling opportunities since the last allocation in the default
	// partition. It is Hadoop's missedNonPartitionedReqSchedulingOpportunity.
	NonPartitionedOpportunities int
	// ReReservations counts the heartbeats on which a reservation could not be fulfilled. It is reset when a
	// reservation is added or removed.
	ReReservations int
	// SchedulerData is private to the scheduler.
	SchedulerData any

	localityAsks       map[ResourceNameID]PendingAsk // The asks for hosts and racks.
	lastInsertionOrder uint32
}

// LookupPendingAsk returns the ask for the host or rack id, or the zero value if there is none.
func (r *PriorityRequests) LookupPendingAsk(id ResourceNameID) PendingAsk { return r.localityAsks[id] }

// LocalityAsks yields the asks for hosts and racks, in unspecified order.
func (r *PriorityRequests) LocalityAsks() iter.Seq2[ResourceNameID, PendingAsk] {
	return maps.All(r.localityAsks)
}

// NumResourceNames returns the number of hosts and racks that have an ask. As in Hadoop, an ask that was submitted with
// a count of zero is included, but one that allocations decremented to zero is not.
func (r *PriorityRequests) NumResourceNames() int { return len(r.localityAsks) }

// PendingRequests returns the requests whose Count is positive, in scheduling order (ascending Priority). The caller
// must not modify the slice, and an allocation invalidates it.
func (a *App) PendingRequests() []*PriorityRequests { return a.pendingRequests }

// Requests returns the requests of every priority that the attempt has used, in scheduling order.
func (a *App) Requests() []*PriorityRequests { return a.requests }

func comparePriority(request *PriorityRequests, priority int32) int {
	return cmp.Compare(request.Priority, priority)
}

func (a *App) getOrCreateRequest(priority int32) *PriorityRequests {
	index, found := slices.BinarySearchFunc(a.requests, priority, comparePriority)
	if !found {
		request := &PriorityRequests{App: a, Priority: priority, Partition: a.AMPartition}
		a.requests = slices.Insert(a.requests, index, request)
	}
	return a.requests[index]
}

// UpdateResourceRequests applies the resource requests and blacklist changes of one allocate call. The requests must
// have passed [ClusterState.ValidateResourceRequests].
func (s *ClusterState) UpdateResourceRequests(
	app *App, resourceRequests []ResourceRequest, blacklistAdditions, blacklistRemovals []string,
) {
	if !app.AttemptRunning || len(resourceRequests)+len(blacklistAdditions)+len(blacklistRemovals) == 0 {
		return
	}
	for i := range resourceRequests {
		s.applyResourceRequest(app, &resourceRequests[i])
	}
	// A count of zero for ANY also cancels the asks for hosts and racks at that priority.
	for i := range resourceRequests {
		resourceRequest := &resourceRequests[i]
		if resourceRequest.ResourceName != anyResourceName || resourceRequest.NumContainers > 0 {
			continue
		}
		request := app.getOrCreateRequest(resourceRequest.Priority)
		if request.Count == 0 {
			request.localityAsks = nil
		}
	}
	s.updateBlacklist(app, blacklistAdditions, blacklistRemovals)
	s.appObserver.OnRequestsUpdated(app)
}

func (s *ClusterState) applyResourceRequest(app *App, resourceRequest *ResourceRequest) {
	var limitingQueue *QueueInfo
	if s.Config.NormalizeToQueueMaximum {
		limitingQueue = app.Queue
	}
	request := app.getOrCreateRequest(resourceRequest.Priority)
	ask := PendingAsk{
		Count:                 max(resourceRequest.NumContainers, 0),
		RelaxLocalityDisabled: resourceRequest.RelaxLocalityDisabled,
		Capability:            s.normalizeCapability(resourceRequest.Capability, limitingQueue),
	}
	if resourceRequest.ResourceName == anyResourceName {
		label := cmp.Or(resourceRequest.Label, app.Label, app.Queue.DefaultLabel)
		s.setAnyAsk(request, ask, s.getOrCreatePartition(label))
	} else {
		request.setLocalityAsk(s.internResourceName(resourceRequest.ResourceName), ask)
	}
}

// setLocalityAsk replaces the ask for the host or rack id.
func (r *PriorityRequests) setLocalityAsk(id ResourceNameID, ask PendingAsk) {
	if r.localityAsks == nil {
		r.localityAsks = map[ResourceNameID]PendingAsk{}
	}
	previous, exists := r.localityAsks[id]
	ask.InsertionOrder = r.assignInsertionOrder(previous, exists)
	r.localityAsks[id] = ask
}

// assignInsertionOrder returns the InsertionOrder of previous if that ask exists, and otherwise the next unused one.
func (r *PriorityRequests) assignInsertionOrder(previous PendingAsk, exists bool) uint32 {
	if exists {
		return previous.InsertionOrder
	}
	r.lastInsertionOrder++
	return r.lastInsertionOrder
}

// setAnyAsk replaces the ask for ANY and the partition of request, and updates the pending resources to match.
func (s *ClusterState) setAnyAsk(request *PriorityRequests, ask PendingAsk, partition *Partition) {
	previous := request.PendingAsk
	previousPartition := request.Partition
	wasPending := previous.Count > 0
	ask.InsertionOrder = request.assignInsertionOrder(previous, wasPending)
	request.PendingAsk = ask
	request.Partition = partition
	request.App.updatePendingRequests(request, wasPending)

	pendingBefore := previous.Capability.MultiplyBy(int64(previous.Count))
	pendingAfter := ask.Capability.MultiplyBy(int64(ask.Count))
	if previousPartition != partition && wasPending {
		s.addPending(request.App, previousPartition, pendingBefore.MultiplyBy(-1))
		pendingBefore = Resources{}
	}
	s.addPending(request.App, partition, pendingAfter.Sub(pendingBefore))
}

// updatePendingRequests adds request to pendingRequests, or removes it, after its Count has changed.
func (a *App) updatePendingRequests(request *PriorityRequests, wasPending bool) {
	switch {
	case wasPending && request.Count == 0:
		a.pendingRequests = RemoveItem(a.pendingRequests, request)
	case !wasPending && request.Count > 0:
		index, _ := slices.BinarySearchFunc(a.pendingRequests, request.Priority, comparePriority)
		a.pendingRequests = slices.Insert(a.pendingRequests, index, request)
	}
}

func (s *ClusterState) addPending(app *App, partition *Partition, delta Resources) {
	usage := app.PartitionUsage(partition)
	usage.Pending = usage.Pending.Add(delta)
	app.TotalUsage.Pending = app.TotalUsage.Pending.Add(delta)
	s.appObserver.OnPendingChanged(app, partition, delta)
}

// decrementOutstanding subtracts one container from the ask for ANY and, depending on locality, from the asks for the
// rack and the host of node. It returns a Container with the fields that follow from the request, for createContainer.
func (s *ClusterState) decrementOutstanding(
	request *PriorityRequests, node *Node, locality Locality, capability Resources,
) (template Container) {
	template.App = request.App
	template.Node = node
	template.RequestedPartition = request.Partition
	template.Locality = locality
	template.Resource = capability
	template.Priority = request.Priority
	template.Label = request.Partition.Name
	if locality == NodeLocal {
		template.relaxLocalityDisabled[NodeLocal] = request.decrementLocalityAsk(node.HostNameID)
	}
	if locality <= RackLocal {
		template.relaxLocalityDisabled[RackLocal] = request.decrementLocalityAsk(node.RackNameID)
	}
	template.relaxLocalityDisabled[OffSwitch] = request.RelaxLocalityDisabled
	request.Count--
	request.App.updatePendingRequests(request, true)
	s.addPending(request.App, request.Partition, request.Capability.MultiplyBy(-1))
	return template
}

// decrementLocalityAsk subtracts one container from the ask for the host or rack id, and deletes the ask at zero.
func (r *PriorityRequests) decrementLocalityAsk(id ResourceNameID) (relaxLocalityDisabled bool) {
	ask := r.localityAsks[id]
	ask.Count--
	if ask.Count > 0 {
		r.localityAsks[id] = ask
	} else {
		delete(r.localityAsks, id)
	}
	return ask.RelaxLocalityDisabled
}

// restoreResourceRequest reverses decrementOutstanding for a container that its AM never received, because the AM would
// not request it again. It is Hadoop's recoverResourceRequestForContainer.
func (s *ClusterState) restoreResourceRequest(container *Container) {
	request := container.App.getOrCreateRequest(container.Priority)
	incrementAsk := func(previous PendingAsk, level Locality) PendingAsk {
		return PendingAsk{
			Count:                 previous.Count + 1,
			RelaxLocalityDisabled: container.relaxLocalityDisabled[level],
			Capability:            container.Resource,
		}
	}
	if container.Locality == NodeLocal {
		host := container.Node.HostNameID
		request.setLocalityAsk(host, incrementAsk(request.LookupPendingAsk(host), NodeLocal))
	}
	if container.Locality <= RackLocal {
		rack := container.Node.RackNameID
		request.setLocalityAsk(rack, incrementAsk(request.LookupPendingAsk(rack), RackLocal))
	}
	s.setAnyAsk(request, incrementAsk(request.PendingAsk, OffSwitch), container.RequestedPartition)
}
