package fair

import (
	"cmp"
	"iter"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Scheduler is the Fair Scheduler of one cluster. It implements [scheduler.Scheduler].
type Scheduler struct {
	cluster          *scheduler.ClusterState
	config           *Config
	configuredQueues map[string]*QueueConfig // The elements of config.Queues, by path.

	root              *queue
	queuesByPath      map[string]*queue
	createdQueueCount int
	// queuesToCreate holds the configured queues whose creation waits for an incompatible queue to empty.
	queuesToCreate      []*QueueConfig
	usersByName         map[string]*user
	nonRunnableAppCount int

	amUsage              Resources // Of all queues.
	minContainerSize     Resources // A lower bound on every normalized request.
	reservationThreshold Resources
	allocatedInHeartbeat Resources // By the current call of AllocateOnNode.

	// Derived values are recomputed only when they are read, so that a burst of changes costs one pass.

	// These are consumed by recomputeIfDirty.
	areMaxSharesDirty  bool
	dirtyOrderAttempts []*AppAttempt
	// These are consumed by RunPeriodicUpdate.
	areAllFairSharesDirty bool
	dirtyDemandAttempts   []*AppAttempt
	dirtyShareQueues      []*queue
	// This is consumed by recomputeSteadySharesIfDirty.
	areSteadySharesDirty bool

	noOpCache noOpCache

	// starvationCheckList holds the leaves that could be starved, in order of creation.
	starvationCheckList     scheduler.SortedSlice[*queue]
	starvationCheckCount    int
	lastStarvationCheckTime messages.Time

	// Buffers that are reused to avoid allocations.
	shareGroupBuffer  []shareGroup
	schedulableBuffer []*schedulable
	starvedApps       []*AppAttempt
	nodeBuffer        []*scheduler.Node
	seenUnallocatedMB map[int64]bool
}

// New creates a Fair Scheduler and attaches it to cluster, which must have no nodes or applications.
func New(cluster *scheduler.ClusterState, config *Config) *Scheduler {
	s := &Scheduler{
		cluster:           cluster,
		queuesByPath:      map[string]*queue{},
		usersByName:       map[string]*user{},
		minContainerSize:  cluster.Config.MinimumAllocation,
		seenUnallocatedMB: map[int64]bool{},
	}
	s.starvationCheckList.Compare = func(a, b *queue) int { return cmp.Compare(a.creationOrder, b.creationOrder) }
	s.root = s.createQueue(scheduler.RootQueuePath, nil, false)
	s.RefreshQueues(config)
	cluster.AttachScheduler(s)
	return s
}

// Config returns the current configuration.
func (s *Scheduler) Config() *Config { return s.config }

// ClusterState returns the cluster state that the scheduler is attached to.
func (s *Scheduler) ClusterState() *scheduler.ClusterState { return s.cluster }

// UsedResources returns the usage of the root queue.
func (s *Scheduler) UsedResources() Resources { return s.root.used }

// QueueMetrics implements [scheduler.Scheduler]. The Guarantee of an active queue is its instantaneous fair
// share, and that of an inactive queue is its steady fair share.
func (s *Scheduler) QueueMetrics() iter.Seq[scheduler.QueueMetrics] {
	return func(yield func(scheduler.QueueMetrics) bool) {
		s.recomputeIfDirty()
		s.recomputeSteadySharesIfDirty()
		s.root.isTrueForSubtree(func(q *queue) bool { return yield(s.buildQueueMetrics(q)) })
	}
}

func (s *Scheduler) recomputeSteadySharesIfDirty() {
	if s.areSteadySharesDirty {
		s.areSteadySharesDirty = false
		s.root.steadyFairShare = s.cluster.ClusterResource
		s.recomputeSteadyShares(s.root)
	}
}

func (s *Scheduler) buildQueueMetrics(queue *queue) scheduler.QueueMetrics {
	metrics := scheduler.QueueMetrics{
		Path:            queue.Path,
		Leaf:            queue.isLeaf,
		Guarantee:       queue.fairShare,
		Max:             queue.maxShare.Min(s.cluster.ClusterResource),
		Used:            queue.used,
		Pending:         queue.pending,
		FairShare:       queue.fairShare,
		SteadyFairShare: queue.steadyFairShare,
	}
	if !queue.isInActiveChildren {
		metrics.Guarantee = queue.steadyFairShare
	}
	if queue.isLeaf {
		metrics.AMLimit = s.computeMaxAMResource(queue, s.computeClusterAvailable())
		metrics.ActiveAppCount = queue.runnableAppCount
	}
	return metrics
}

// ComputeHeadroom implements [scheduler.Scheduler]. The headroom is the unused part of the fair share of
// app's leaf, capped by the leaf's maximum share and by the resources available on the nodes that app has
// not blacklisted. The fair share limits vcores only under [PolicyDRF].
func (s *Scheduler) ComputeHeadroom(app *scheduler.App) Resources {
	s.recomputeIfDirty()
	leaf := LookupAttempt(app).queue
	var blacklisted Resources
	for _, node := range app.BlacklistedNodes() {
		blacklisted = blacklisted.Add(node.Unallocated)
	}
	available := scheduler.SubtractNonNegative(s.computeClusterAvailable(), blacklisted)
	available = available.Min(leaf.maxShare.Sub(leaf.used))
	unusedFairShare := scheduler.SubtractNonNegative(leaf.fairShare, leaf.used)
	headroom := Resources{MemoryMB: min(available.MemoryMB, unusedFairShare.MemoryMB), VCores: available.VCores}
	if leaf.policy == PolicyDRF {
		headroom.VCores = min(available.VCores, unusedFairShare.VCores)
	}
	return headroom
}
