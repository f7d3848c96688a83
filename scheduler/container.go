package scheduler

import "github.com/yarnlab/yarnlab/messages"

// ContainerSpec describes a container. It is what a NodeManager reports to a restarted ResourceManager, like Hadoop's
// NMContainerStatus.
type ContainerSpec struct {
	ID          messages.ContainerID
	Resource    Resources
	Priority    int32
	IsAM        bool
	Label       string // The requested node label, which can differ from the label of the container's node.
	AllocatedAt messages.Time
}

// Container is an allocation of resources on one node to one application, like Hadoop's RMContainer.
type Container struct {
	ContainerSpec
	App                *App
	Node               *Node
	RequestedPartition *Partition // The partition that Label names.
	// SequenceNumber orders the containers of an attempt as Hadoop's container IDs do. It is assigned when a node is
	// reserved, whereas ID is assigned on allocation, so the two orders can differ.
	SequenceNumber uint32
	CreatedAt      messages.Time // The time at which SequenceNumber was assigned.
	Locality       Locality

	LastCheckpointAt messages.Time // Set by the ResourceManager.
	Launched         bool          // Set by the ResourceManager.
	Killable         bool          // Set by the scheduler, which kills it when a request needs its resources.

	Acquired         bool // The AM has received the container.
	Completed        bool // The container no longer counts in the usage of its application and queues.
	ReleasedFromNode bool // The container no longer occupies resources on its node.

	// relaxLocalityDisabled records, by Locality, the flag of each ask that the allocation decremented, so that
	// restoreResourceRequest can restore it.
	relaxLocalityDisabled [OffSwitch + 1]bool
	links                 [listKindCount]listLinks
}

// AllocateContainer allocates a container of size capability on node for request. If node is reserved for request, the
// container fulfills the reservation and inherits its sequence number and creation time.
func (s *ClusterState) AllocateContainer(
	request *PriorityRequests, node *Node, locality Locality, capability Resources,
) *Container {
	reservation := node.Reservation
	if reservation == nil || reservation.Request != request {
		return s.AllocateKeepingReservation(request, node, locality, capability)
	}
	s.UnreserveNode(reservation)
	template := s.decrementOutstanding(request, node, locality, capability)
	return s.createContainer(template, reservation.SequenceNumber, reservation.CreatedAt)
}

// AllocateKeepingReservation is [ClusterState.AllocateContainer], except that it keeps any reservation of node, even
// one that belongs to request.
func (s *ClusterState) AllocateKeepingReservation(
	request *PriorityRequests, node *Node, locality Locality, capability Resources,
) *Container {
	template := s.decrementOutstanding(request, node, locality, capability)
	return s.createContainer(template, request.App.assignSequenceNumber(), s.now)
}

// createContainer assigns an ID to template, a result of decrementOutstanding, and adds it to the cluster state.
func (s *ClusterState) createContainer(template Container, sequenceNumber uint32, createdAt messages.Time) *Container {
	container := &template
	app := container.App
	container.ID = messages.NewContainerID(app.ID, s.epoch, uint32(len(app.allocatedContainers)+1))
	container.IsAM = app.WaitingForAMContainer
	container.AllocatedAt = s.now
	container.SequenceNumber = sequenceNumber
	container.CreatedAt = createdAt
	app.allocatedContainers = append(app.allocatedContainers, container)
	s.addContainer(container)
	s.listener.OnContainerAllocated(container)
	return container
}

// RecoverContainer adds a container that the ResourceManager allocated before a restart.
func (s *ClusterState) RecoverContainer(app *App, node *Node, spec ContainerSpec) *Container {
	container := &Container{
		ContainerSpec:      spec,
		App:                app,
		Node:               node,
		RequestedPartition: s.getOrCreatePartition(spec.Label),
		SequenceNumber:     app.assignSequenceNumber(),
		CreatedAt:          spec.AllocatedAt,
		Locality:           OffSwitch,
		Acquired:           true,
	}
	if app.recoveredContainers == nil {
		app.recoveredContainers = map[messages.ContainerID]*Container{}
	}
	app.recoveredContainers[container.ID] = container
	if container.IsAM && app.WaitingForAMContainer {
		s.setAnyAsk(app.getOrCreateRequest(amContainerPriority), PendingAsk{}, app.AMPartition)
	}
	s.addContainer(container)
	return container
}

// addContainer charges an allocated or recovered container to its application and its node.
func (s *ClusterState) addContainer(container *Container) {
	app := container.App
	node := container.Node
	if container.IsAM {
		app.AMContainer = container
		app.WaitingForAMContainer = false
	}
	app.liveContainers.pushBack(container, appList)
	node.containers.pushBack(container, nodeList)
	s.setUnallocated(node, node.Unallocated.Sub(container.Resource))
	usage := app.PartitionUsage(node.Partition)
	usage.Used = usage.Used.Add(container.Resource)
	app.TotalUsage.Used = app.TotalUsage.Used.Add(container.Resource)
	s.containerObserver.OnContainerAdded(container)
}

// AcquireContainer records that the AM has received container.
func (s *ClusterState) AcquireContainer(container *Container) { container.Acquired = true }

// CompleteContainer subtracts container from the usage of its application and queues. The container still occupies its
// node until [ClusterState.ReleaseNodeResources]. If it is a task container that the AM never acquired, its resource
// request is restored. CompleteContainer is idempotent.
func (s *ClusterState) CompleteContainer(container *Container) {
	if container.Completed {
		return
	}
	container.Completed = true
	container.Node.Partition.CompletedMemoryMB += container.Resource.MemoryMB
	app := container.App
	app.liveContainers.removeContainer(container, appList)
	if index, ok := app.findAllocatedIndex(container.ID); ok && app.allocatedContainers[index] == container {
		app.allocatedContainers[index] = nil
	} else {
		delete(app.recoveredContainers, container.ID)
	}
	usage := app.PartitionUsage(container.Node.Partition)
	usage.Used = usage.Used.Sub(container.Resource)
	app.TotalUsage.Used = app.TotalUsage.Used.Sub(container.Resource)
	s.containerObserver.OnContainerCompleted(container)
	if !container.Acquired && !container.IsAM && app.AttemptRunning {
		s.restoreResourceRequest(container)
	}
}

// ReleaseNodeResources returns the resources of container to its node, and first completes the container if necessary.
// It is idempotent.
func (s *ClusterState) ReleaseNodeResources(container *Container) {
	if container.ReleasedFromNode {
		return
	}
	s.CompleteContainer(container)
	container.ReleasedFromNode = true
	node := container.Node
	node.containers.removeContainer(container, nodeList)
	s.setUnallocated(node, node.Unallocated.Add(container.Resource))
	s.containerObserver.OnNodeResourcesReleased(container)
}

// KillContainer makes the ResourceManager kill container immediately, to free its resources for beneficiary.
func (s *ClusterState) KillContainer(container *Container, beneficiary *App) {
	s.listener.KillKillableContainer(container, beneficiary)
}

func (a *App) assignSequenceNumber() uint32 {
	a.lastSequenceNumber++
	return a.lastSequenceNumber
}
