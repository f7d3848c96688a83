package capacity

import (
	"iter"

	"github.com/yarnlab/yarnlab/scheduler"
)

// Scheduler is the Capacity Scheduler of one [scheduler.ClusterState].
type Scheduler struct {
	state             *scheduler.ClusterState
	config            *Config
	calculator        scheduler.ResourceCalculator
	minimumAllocation Resources

	root         *Queue
	queuesByPath map[string]*Queue
	queueStore   *queueStore
	// capacitiesDirty is set if the cluster resource has changed since the queue capacities were computed.
	capacitiesDirty bool
	// hasAppsToReorder is set if any application was marked for reordering since the last SortPreemptableApps.
	hasAppsToReorder bool

	appCount           int // The applications that are admitted and not yet removed.
	clusterUsers       map[string]*clusterUser
	killableContainers []*scheduler.Container // Marked as killable and not yet completed.
	// fulfillingReservation is set while a reservation is converted to a container of the same size. The used resources
	// of queues and users then stay unchanged.
	fulfillingReservation bool

	noOpCache           noOpCache
	nodeSets            scheduler.PerPartition[nodeSet]
	pendingAttemptCount int // The attempts that wait for an AM limit, in all queues.
	asyncNodes          asyncNodeList
	search              search // Reused, so that a heartbeat causes no heap allocation.
}

// New creates a Capacity Scheduler and attaches it to state, which must have no nodes or applications.
func New(state *scheduler.ClusterState, config *Config) *Scheduler {
	s := &Scheduler{
		state:             state,
		config:            config,
		calculator:        state.Config.Calculator,
		minimumAllocation: state.Config.MinimumAllocation,
		capacitiesDirty:   true,
		clusterUsers:      map[string]*clusterUser{},
		noOpCache:         noOpCache{version: 1},
	}
	s.root = s.buildQueue(nil, config.Root)
	s.rebuildQueueIndex()
	state.AttachScheduler(s)
	return s
}

// RootQueue returns the root queue, after it has recomputed any stale queue capacities.
func (s *Scheduler) RootQueue() *Queue {
	s.recomputeIfDirty()
	return s.root
}

// QueueMetrics implements [scheduler.Scheduler].
func (s *Scheduler) QueueMetrics() iter.Seq[scheduler.QueueMetrics] {
	return func(yield func(scheduler.QueueMetrics) bool) {
		for queue := range s.RootQueue().Subtree() {
			usage := queue.defaultPartitionUsage()
			metrics := scheduler.QueueMetrics{
				Path:           queue.Path,
				Leaf:           queue.Leaf,
				Guarantee:      usage.Guarantee,
				Max:            usage.Max,
				Used:           usage.Used,
				Pending:        usage.Pending,
				AMLimit:        usage.AMLimit,
				ActiveAppCount: len(queue.activeApps.Items),
			}
			if !yield(metrics) {
				return
			}
		}
	}
}

// compareResources compares left and right by their shares of the cluster resource.
func (s *Scheduler) compareResources(left, right Resources) int {
	return s.calculator.Compare(s.state.ClusterResource, left, right)
}

// minResource returns whichever of left and right is lower by compareResources, and left on a tie.
func (s *Scheduler) minResource(left, right Resources) Resources {
	return s.calculator.Min(s.state.ClusterResource, left, right)
}
