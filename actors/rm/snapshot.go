package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Snapshot is a copy of the ResourceManager's state at one time. It is plain data that shares no memory with the
// ResourceManager, so it may be retained, read on any goroutine, and serialized.
type Snapshot struct {
	Time            messages.Time
	ClusterResource messages.Resources
	Nodes           []NodeStatus             // The registered nodes, in registration order.
	Apps            []AppStatus              // The applications in the scheduler, in submission order.
	Queues          []scheduler.QueueMetrics // Parents before children.

	// SchedulerStatus is the result of the scheduler's [scheduler.StatusReporter], or nil if it has none. It is a
	// *capacity.QueueStatus under the Capacity Scheduler, and a fair.QueueStatuses under the Fair Scheduler.
	SchedulerStatus any
}

// NodeStatus is the state of one node in a [Snapshot].
type NodeStatus struct {
	scheduler.NodeSpec
	// Used and ContainerCount include completed containers whose resources the node has not released yet.
	Used           messages.Resources
	ContainerCount int
}

// AppStatus is the state of one application in a [Snapshot]. Its usage is the sum over all partitions.
type AppStatus struct {
	scheduler.ResourceUsage
	ID       messages.AppID
	Queue    string
	Priority int32
	AMUsed   messages.Resources // Zero while the attempt has no AM container.

	AllocatedContainerCount, ReservedContainerCount, PendingContainerCount int64
}

// TakeSnapshot copies the current state, which does not affect scheduling. now becomes [Snapshot.Time]. It returns nil
// while the ResourceManager is down.
func (r *ResourceManager) TakeSnapshot(now messages.Time) *Snapshot {
	if r.active == nil {
		return nil
	}
	cluster := r.active.cluster
	snapshot := &Snapshot{
		Time:            now,
		ClusterResource: cluster.ClusterResource,
		Queues:          slices.Collect(cluster.QueueMetrics()),
	}
	for _, node := range cluster.Nodes() {
		snapshot.Nodes = append(snapshot.Nodes, buildNodeStatus(node))
	}
	var apps []*scheduler.App
	for _, app := range r.active.liveApps {
		apps = append(apps, app.App)
		snapshot.Apps = append(snapshot.Apps, buildAppStatus(app.App))
	}
	if reporter, ok := cluster.Scheduler.(scheduler.StatusReporter); ok {
		snapshot.SchedulerStatus = reporter.BuildStatus(apps)
	}
	return snapshot
}

func buildNodeStatus(node *scheduler.Node) NodeStatus {
	status := NodeStatus{NodeSpec: node.NodeSpec, ContainerCount: node.NumContainers()}
	for container := range node.Containers() {
		status.Used = status.Used.Add(container.Resource)
	}
	return status
}

func buildAppStatus(app *scheduler.App) AppStatus {
	status := AppStatus{
		ResourceUsage:           app.TotalUsage,
		ID:                      app.ID,
		Queue:                   app.QueuePath(),
		Priority:                app.Priority,
		AllocatedContainerCount: int64(app.NumContainers()),
	}
	if app.AMContainer != nil {
		status.AMUsed = app.AMContainer.Resource
	}
	for _, request := range app.Requests() {
		status.PendingContainerCount += int64(request.Count)
		status.ReservedContainerCount += int64(len(request.Reservations))
	}
	return status
}
