package scheduler

import (
	"errors"
	"iter"

	"github.com/yarnlab/yarnlab/messages"
)

// DecisionListener is notified synchronously of each scheduling decision. The ResourceManager implements it.
type DecisionListener interface {
	// OnContainerAllocated reports a new container. It is not called for a recovered one.
	OnContainerAllocated(container *Container)
	// OnNodeReserved reports that node is reserved for a container of size capability.
	OnNodeReserved(app *App, node *Node, capability Resources)
	// OnNodeUnreserved reports that the reservation of node was fulfilled, moved or canceled.
	OnNodeUnreserved(app *App, node *Node, capability Resources)
	// KillKillableContainer must kill container for beneficiary, and call [ClusterState.CompleteContainer] before it
	// returns.
	KillKillableContainer(container *Container, beneficiary *App)
}

// Scheduler is a scheduling algorithm that is attached to a [ClusterState]. These methods are required. A scheduler
// may also implement any of these interfaces:
//
//   - [NodeObserver], [AppObserver], [ContainerObserver] and [ReservationObserver], to be notified of changes.
//   - [PeriodicAllocator], to allocate without waiting for node heartbeats.
//   - [IdleDetector], to let the simulator skip node heartbeats.
//   - [PreemptionView], to support the preemption policies that work with any scheduler.
//   - [StaticLimitReporter], to report its limits to `yarnlab check`.
//   - [StatusReporter], to add its own state to a snapshot of the ResourceManager.
type Scheduler interface {
	// AdmitApp assigns app to a queue, or returns the reason for rejecting submission. Only [ClusterState.SubmitApp]
	// calls it. It must call [ClusterState.NormalizeAMRequest], and set the Queue, Priority and SchedulerData of app.
	AdmitApp(app *App, submission Submission) error
	// AllocateOnNode runs the scheduling for one heartbeat of node.
	AllocateOnNode(node *Node)
	// ComputeHeadroom returns the additional resources that are reported to the AM of app as available.
	ComputeHeadroom(app *App) Resources
	// FindBlockingConstraints returns the constraints that keep app pending, ordered by Reason. It has no side effects.
	FindBlockingConstraints(app *App) []BlockingConstraint
	// QueueMetrics yields the metrics of every queue in the default partition, parents before children.
	QueueMetrics() iter.Seq[QueueMetrics]
}

// Factory selects and configures a scheduler. Each scheduler's configuration type implements it. Concurrent runs share
// a Factory, so its methods must not modify it.
type Factory interface {
	// SchedulerName returns the name that identifies the scheduler in results, such as "capacity".
	SchedulerName() string
	// NewScheduler creates the scheduler and attaches it to cluster, which must have no nodes or applications.
	NewScheduler(cluster *ClusterState) Scheduler
	// RefreshScheduler applies the configuration to running, like "yarn rmadmin -refreshQueues". If it returns an
	// error, running is unchanged. The error is [ErrSchedulerChanged] if running is another kind of scheduler.
	RefreshScheduler(running Scheduler) error
}

// ErrSchedulerChanged rejects a refresh that selects another kind of scheduler than the running one.
var ErrSchedulerChanged = errors.New("a refresh cannot change yarn.resourcemanager.scheduler.class")

// PeriodicAllocator is a [Scheduler] that supports asynchronous or continuous scheduling.
type PeriodicAllocator interface {
	// AllocateOnTick runs one pass of scheduling that does not depend on heartbeats.
	AllocateOnTick()
	// TickInterval returns the interval between AllocateOnTick calls, or 0 if none are needed.
	TickInterval() messages.Duration
}

// AppLimiter is a [Scheduler] whose limits on the applications of a queue count only those that have an attempt.
type AppLimiter interface {
	// ReachesAppLimit reports whether attemptCount more attempts of the user of app, in its queue, would reach a limit.
	ReachesAppLimit(app *App, attemptCount int) bool
}

// StatusReporter is a [Scheduler] that reports more of its state than [QueueMetrics] holds.
type StatusReporter interface {
	// BuildStatus returns plain data that shares no memory with the scheduler, and must not affect scheduling. apps
	// holds all admitted applications. To cross processes, the type of the result must be registered with encoding/gob.
	BuildStatus(apps []*App) any
}

// QueueMetrics is the capacity and usage of one queue.
type QueueMetrics struct {
	Path                       string
	Leaf                       bool
	Guarantee, Max             Resources
	Used, Pending              Resources
	AMLimit                    Resources // Set only for a leaf queue.
	ActiveAppCount             int       // The applications in a leaf queue that are eligible for containers.
	FairShare, SteadyFairShare Resources // The Fair Scheduler's instantaneous and steady fair shares.
}
