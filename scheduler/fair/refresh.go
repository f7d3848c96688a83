package fair

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// RefreshQueues applies config, as a reload of the allocation file does. A queue that is no longer
// configured remains as a dynamic queue. A queue that changes between leaf and parent is replaced once it
// has no applications.
func (s *Scheduler) RefreshQueues(config *Config) {
	s.config = config
	s.reservationThreshold = scheduler.MultiplyAndRoundDown(
		s.cluster.Config.IncrementAllocation, float64(config.ReservationThresholdMultiple))
	s.configuredQueues = make(map[string]*QueueConfig, len(config.Queues))
	var leaves, parents []*QueueConfig
	for i := range config.Queues {
		queueConfig := &config.Queues[i]
		s.configuredQueues[queueConfig.Path] = queueConfig
		if queueConfig.IsParent {
			parents = append(parents, queueConfig)
		} else {
			leaves = append(leaves, queueConfig)
		}
	}
	// Hadoop creates the leaves first, and some ties are broken by the order of creation.
	s.queuesToCreate = slices.Concat(leaves, parents)
	s.updateSchedulingPolicies()
	s.root.visitSubtree(func(queue *queue) {
		s.configureQueue(queue)
		for _, runnable := range queue.runnableApps {
			s.markDemandDirty(runnable.asAttempt)
		}
	})
	s.createConfiguredQueues()
	s.markAllDirty()
	s.updateAppsRunnability(appendPossiblyRunnableLists(nil, s.root), NoMaxApps)
}

// updateSchedulingPolicies applies the configured policies to the existing queues. If any queue's policy
// is not allowed under its parent's, all queues keep their current policy.
func (s *Scheduler) updateSchedulingPolicies() {
	isPolicyAllowed := func(queue *queue) bool {
		if queue.parent == nil {
			return true
		}
		parentPolicy := s.findAllocationConfig(queue.parent.Path).Policy
		return parentPolicy.IsChildPolicyAllowed(s.findAllocationConfig(queue.Path).Policy)
	}
	if s.root.isTrueForSubtree(isPolicyAllowed) {
		s.root.visitSubtree(func(q *queue) { q.policy = s.findAllocationConfig(q.Path).Policy })
	}
}

// createConfiguredQueues creates the queues in s.queuesToCreate, and removes empty incompatible queues to
// do so. An entry remains in the list while its incompatible queue has applications.
func (s *Scheduler) createConfiguredQueues() {
	s.queuesToCreate = slices.DeleteFunc(s.queuesToCreate, func(config *QueueConfig) bool {
		if incompatible := s.findIncompatibleQueue(config); incompatible != nil {
			if !incompatible.isTrueForSubtree(func(q *queue) bool { return q.assignedAppCount == 0 }) {
				return false
			}
			s.removeQueue(incompatible)
		}
		// Hadoop skips a queue whose policy its parent does not allow, and continues with the others.
		_, _ = s.getOrCreateQueue(config.Path, !config.IsParent)
		return true
	})
}

// findIncompatibleQueue returns the queue of the other type at config.Path, or a leaf that is an ancestor
// of that path, or nil.
func (s *Scheduler) findIncompatibleQueue(config *QueueConfig) *queue {
	nearest := s.findNearestQueue(config.Path)
	mustBeLeaf := nearest.Path == config.Path && !config.IsParent
	if nearest.isLeaf == mustBeLeaf {
		return nil
	}
	return nearest
}

// findNearestQueue returns the queue at path, or else the nearest existing ancestor of path.
func (s *Scheduler) findNearestQueue(path string) *queue {
	for s.queuesByPath[path] == nil {
		path = scheduler.ParentPath(path)
	}
	return s.queuesByPath[path]
}

// removeQueue removes a subtree that has no applications. Its last demand and fair share remain in effect
// until the next update.
func (s *Scheduler) removeQueue(removed *queue) {
	s.recomputeIfDirty()
	removed.visitSubtree(func(q *queue) { delete(s.queuesByPath, q.Path) })
	removed.parent.children = scheduler.RemoveItem(removed.parent.children, removed)
	s.areSteadySharesDirty = true
}
