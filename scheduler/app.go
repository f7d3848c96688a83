package scheduler

import (
	"cmp"
	"iter"

	"github.com/yarnlab/yarnlab/messages"
)

// amContainerPriority is the request priority of an ApplicationMaster (AM) container.
const amContainerPriority = 0

// Submission holds the scheduling-related part of Hadoop's ApplicationSubmissionContext.
type Submission struct {
	ID                       messages.AppID
	Name, Queue, User, Label string
	Priority                 *int32 // Nil selects the queue's default priority.
	AMResource               Resources
	SubmittedAt              messages.Time
	// Recovered is set if the ResourceManager accepted the application before a restart. Queue is then a full path.
	Recovered bool
}

// ResourceUsage is the used, reserved and pending resources of an application.
type ResourceUsage struct {
	Used     Resources // Allocated containers, attributed to the partition of their node.
	Reserved Resources // Reservations, attributed to the partition of their node.
	Pending  Resources // Attributed to the requested partition. A request stays pending while it has a reservation.
}

// App is an accepted application and its current attempt. It combines Hadoop's SchedulerApplication,
// SchedulerApplicationAttempt and AppSchedulingInfo.
type App struct {
	ID          messages.AppID
	Name, User  string
	Label       string // The node label of requests that specify none.
	SubmittedAt messages.Time

	Queue         *QueueInfo // Set by the scheduler.
	Priority      int32      // Set by the scheduler. A higher value is scheduled first.
	SchedulerData any        // Set by the scheduler, and private to it.

	AMResource  Resources
	AMPartition *Partition

	Attempt        uint32
	AttemptRunning bool // True between StartAttempt and EndAttempt.
	StartedAt      messages.Time
	// AMContainer is the AM container of this attempt. It is nil until that is allocated or recovered.
	AMContainer *Container
	// WaitingForAMContainer is true from the start of an attempt until its AM container is allocated.
	WaitingForAMContainer bool

	TotalUsage       ResourceUsage // The sum over all partitions.
	usageByPartition PerPartition[ResourceUsage]

	requests        []*PriorityRequests // One for each priority that this attempt has used, by ascending Priority.
	pendingRequests []*PriorityRequests // The subset of requests whose Count is positive.
	blacklist

	liveContainers      containerList
	allocatedContainers []*Container                        // Of this epoch, indexed by ID; nil once completed.
	recoveredContainers map[messages.ContainerID]*Container // Of earlier epochs.
	lastSequenceNumber  uint32                              // See [Container.SequenceNumber].
}

// QueuePath returns the full path of the application's queue.
func (a *App) QueuePath() string { return a.Queue.Path }

// PartitionUsage returns the application's resource usage in partition.
func (a *App) PartitionUsage(partition *Partition) *ResourceUsage {
	return a.usageByPartition.GetOrCreate(partition)
}

// PendingResources returns the resources that are requested and not yet allocated, summed over all partitions.
func (a *App) PendingResources() Resources { return a.TotalUsage.Pending }

// Containers yields the live containers in allocation order. The loop body may complete the current container.
func (a *App) Containers() iter.Seq[*Container] { return a.liveContainers.iterateForward(appList) }

// ContainersNewestFirst is [App.Containers] in reverse order.
func (a *App) ContainersNewestFirst() iter.Seq[*Container] {
	return a.liveContainers.iterateBackward(appList)
}

// NumContainers returns the number of live containers.
func (a *App) NumContainers() int { return a.liveContainers.length }

// FindContainer returns the live container with the given id, or nil.
func (a *App) FindContainer(id messages.ContainerID) *Container {
	if index, ok := a.findAllocatedIndex(id); ok {
		return a.allocatedContainers[index]
	}
	return a.recoveredContainers[id]
}

// findAllocatedIndex returns the index of id in allocatedContainers, and whether it is there. It compares the whole
// ID, because a container of an earlier epoch can map to the same index.
func (a *App) findAllocatedIndex(id messages.ContainerID) (index int, ok bool) {
	index = int(messages.ExtractSequenceNumber(id)) - 1
	if index < 0 || index >= len(a.allocatedContainers) {
		return 0, false
	}
	container := a.allocatedContainers[index]
	return index, container != nil && container.ID == id
}

// SubmitApp returns the App for submission, or an error if the scheduler rejects it.
func (s *ClusterState) SubmitApp(submission Submission) (*App, error) {
	app := &App{
		ID:          submission.ID,
		Name:        submission.Name,
		User:        submission.User,
		Label:       submission.Label,
		SubmittedAt: submission.SubmittedAt,
	}
	if err := s.AdmitApp(app, submission); err != nil {
		return nil, err
	}
	return app, nil
}

// StartAttempt starts an attempt of app. If needsAMContainer is set, it requests the AM container. Otherwise the
// caller is about to recover one that is already running.
func (s *ClusterState) StartAttempt(app *App, attempt uint32, needsAMContainer bool) {
	app.Attempt = attempt
	app.AttemptRunning = true
	app.StartedAt = s.now
	app.AMContainer = nil
	app.WaitingForAMContainer = needsAMContainer
	app.lastSequenceNumber = 0
	s.appObserver.OnAttemptStarted(app)
	if needsAMContainer {
		ask := PendingAsk{Count: 1, Capability: app.AMResource}
		s.setAnyAsk(app.getOrCreateRequest(amContainerPriority), ask, app.AMPartition)
	}
}

// EndAttempt removes the requests, reservations and blacklist of the current attempt of app. The caller must have
// completed the attempt's containers. EndAttempt does nothing if no attempt is running.
func (s *ClusterState) EndAttempt(app *App) {
	if !app.AttemptRunning {
		return
	}
	app.AttemptRunning = false
	s.CancelPreemptionReservations(func(r *PreemptionReservation) bool { return r.Request.App == app })
	for _, request := range app.requests {
		for len(request.Reservations) > 0 {
			s.UnreserveNode(request.Reservations[0])
		}
		if request.Count > 0 {
			s.setAnyAsk(request, PendingAsk{}, request.Partition)
		}
	}
	app.requests = nil
	app.blacklist = blacklist{}
	app.WaitingForAMContainer = false
	s.appObserver.OnAttemptEnded(app)
}

// RemoveApp ends the current attempt and removes app. The caller must have completed its containers.
func (s *ClusterState) RemoveApp(app *App) {
	s.EndAttempt(app)
	app.allocatedContainers = nil
	s.appObserver.OnAppRemoved(app)
}

// CompareSubmissionOrder orders applications as Hadoop's ApplicationIds do: the earlier submission is first. The ID
// alone does not tell, because an application that is added during a run has a higher ID than all of the scenario's.
func CompareSubmissionOrder(a, b *App) int {
	if a.SubmittedAt != b.SubmittedAt {
		return cmp.Compare(a.SubmittedAt, b.SubmittedAt)
	}
	return cmp.Compare(a.ID, b.ID)
}
