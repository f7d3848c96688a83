package fair

import (
	"cmp"
	"fmt"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// queue is Hadoop's FSLeafQueue if isLeaf is true, and otherwise its FSParentQueue.
type queue struct {
	schedulable
	scheduler.QueueInfo
	parent        *queue
	children      []*queue // In order of creation.
	isLeaf        bool
	creationOrder int

	config       QueueConfig // With the inherited values resolved.
	policy       SchedulingPolicy
	maxResources *ConfigurableResource // The source of maxShare.

	pending Resources
	// uncappedDemand is the total demand of the children or attempts, before maxShare is applied.
	uncappedDemand Resources
	// steadyFairShare is the fair share that the queue would have if all queues were active.
	steadyFairShare Resources
	// runnableAppCount covers the whole subtree. The queue is active if it is positive.
	runnableAppCount int

	// candidates holds a parent's children, or a leaf's attempts that have an AM container.
	candidates candidateList
	// activeChildren holds the children that were active at the last update, or have been since.
	activeChildren     []*schedulable
	isInActiveChildren bool // The queue is in parent.activeChildren.
	areSharesDirty     bool // The fair shares of its children or attempts must be recomputed.

	// The remaining fields are used only in leaves.

	assignedAppCount int            // Includes applications that are between attempts.
	runnableApps     []*schedulable // In the order in which they became runnable.
	nonRunnableApps  attemptList

	// amCandidates holds the attempts that are waiting for an AM container. They are separate from
	// candidates so that one check of the AM limit, cached in mightStartAM, can skip them all.
	amCandidates  candidateList
	mightStartAM  bool
	minAMMemoryMB int64 // A lower bound on the requests in amCandidates.
	amUsage       Resources

	isCheckedForStarvation bool          // The leaf is in Scheduler.starvationCheckList.
	lastStarvationCheck    int           // The number of the last starvation check that included the leaf.
	lastTimeAtMinShare     messages.Time // As of that check.
	minShareStarvedCount   int           // The number of attempts whose minShareStarvation is not zero.
}

// visitSubtree calls visit for q and its descendants, in pre-order.
func (q *queue) visitSubtree(visit func(*queue)) {
	visit(q)
	for _, child := range q.children {
		child.visitSubtree(visit)
	}
}

// isTrueForSubtree reports whether predicate is true for q and all its descendants. It evaluates them in
// pre-order, and stops at the first false result.
func (q *queue) isTrueForSubtree(predicate func(*queue) bool) bool {
	if !predicate(q) {
		return false
	}
	for _, child := range q.children {
		if !child.isTrueForSubtree(predicate) {
			return false
		}
	}
	return true
}

// addUsage adds delta to the usage of q and of its ancestors.
func (q *queue) addUsage(delta Resources) {
	for ; q != nil; q = q.parent {
		q.used = q.used.Add(delta)
	}
}

// createQueue adds a queue to the tree. The root, whose parent is nil, is left for RefreshQueues to configure.
func (s *Scheduler) createQueue(path string, parent *queue, isLeaf bool) *queue {
	s.createdQueueCount++
	created := &queue{
		parent:             parent,
		isLeaf:             isLeaf,
		creationOrder:      s.createdQueueCount,
		lastTimeAtMinShare: s.cluster.Now(),
	}
	created.asQueue = created
	created.Path = path
	created.candidates.Compare = compareSchedulables
	created.amCandidates.Compare = compareSchedulables
	s.queuesByPath[path] = created
	s.areSteadySharesDirty = true
	if parent != nil {
		parent.children = append(parent.children, created)
		created.policy = s.findAllocationConfig(path).Policy
		s.configureQueue(created)
		s.updateMaxShare(created)
	}
	return created
}

// getOrCreateQueue returns the queue at path, and creates it and its missing ancestors if necessary. It
// fails if a queue exists with the wrong type, or if a scheduling policy does not allow the new queue.
func (s *Scheduler) getOrCreateQueue(path string, isLeaf bool) (*queue, error) {
	if existing := s.queuesByPath[path]; existing != nil {
		switch {
		case existing.isLeaf == isLeaf:
			return existing, nil
		case isLeaf:
			return nil, fmt.Errorf("%s is not a leaf queue; submit to one of its leaves", path)
		}
		return nil, fmt.Errorf("%s is a leaf queue, so it cannot have child queues", path)
	}
	parent, err := s.getOrCreateQueue(scheduler.ParentPath(path), false)
	if err != nil {
		return nil, err
	}
	policy := s.findAllocationConfig(path).Policy
	if !parent.policy.IsChildPolicyAllowed(policy) {
		return nil, fmt.Errorf("cannot create queue %s with schedulingPolicy %s under %s with schedulingPolicy %s; "+
			"set the parent's policy to drf", path, policy, parent.Path, parent.policy)
	}
	if !isLeaf && policy == PolicyFIFO {
		return nil, fmt.Errorf("cannot create parent queue %s with schedulingPolicy fifo; use fair or drf", path)
	}
	return s.createQueue(path, parent, isLeaf), nil
}

// findAllocationConfig returns the configuration of path, or the defaults for a dynamic queue. Inherited
// values are not resolved.
func (s *Scheduler) findAllocationConfig(path string) *QueueConfig {
	return cmp.Or(s.configuredQueues[path], &s.config.DynamicQueueDefaults)
}

// LookupQueueConfig returns the effective configuration of the queue at path, with inherited values
// resolved. The queue must exist.
func (s *Scheduler) LookupQueueConfig(path string) QueueConfig { return s.queuesByPath[path].config }

// configureQueue applies the current configuration to queue. Its parent must be configured first.
func (s *Scheduler) configureQueue(queue *queue) {
	queue.config = *s.findAllocationConfig(queue.Path)
	queue.weight = queue.config.Weight
	queue.minShare = queue.config.MinResources
	queue.maxResources = &queue.config.MaxResources
	if queue.parent != nil {
		queue.config.inheritSettings(&queue.parent.config)
		if s.configuredQueues[queue.Path] == nil {
			queue.maxResources = cmp.Or(queue.parent.config.MaxChildResources, queue.maxResources)
		}
	}
	queue.MaxAllocation = queue.config.MaxContainerAllocation
	if !queue.MaxAllocation.IsZero() {
		s.minContainerSize = s.minContainerSize.Min(queue.MaxAllocation)
	}
}

func (c *QueueConfig) inheritSettings(parent *QueueConfig) {
	if c.MinSharePreemptionTimeout == Inherit {
		c.MinSharePreemptionTimeout = parent.MinSharePreemptionTimeout
	}
	if c.FairSharePreemptionTimeout == Inherit {
		c.FairSharePreemptionTimeout = parent.FairSharePreemptionTimeout
	}
	if c.FairSharePreemptionThreshold == Inherit {
		c.FairSharePreemptionThreshold = parent.FairSharePreemptionThreshold
	}
	c.MaxContainerAllocation = cmp.Or(c.MaxContainerAllocation, parent.MaxContainerAllocation)
	c.PreemptionDisabled = c.PreemptionDisabled || parent.PreemptionDisabled
}
