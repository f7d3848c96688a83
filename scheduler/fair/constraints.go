package fair

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// FindBlockingConstraints implements [scheduler.Scheduler]. It reports ClusterMaxAMShare as the AM limit of
// the root queue.
func (s *Scheduler) FindBlockingConstraints(app *scheduler.App) []scheduler.BlockingConstraint {
	pending := app.PendingRequests()
	if len(pending) == 0 {
		return nil
	}
	s.recomputeIfDirty()
	attempt := LookupAttempt(app)
	// Explain the request that AllocateOnNode tries first: the highest priority that fits in the maximum
	// shares. If none fits, explain the highest priority.
	index := slices.IndexFunc(pending, func(request *scheduler.PriorityRequests) bool {
		return attempt.queue.findQueueOverMaxShare(&request.Capability) == nil
	})
	request := pending[max(index, 0)]
	constraints := s.cluster.AppendNodeConstraints(s.findQueueConstraints(attempt, request.Capability), request)
	for i := range constraints {
		constraints[i].Requested = request.Capability
	}
	slices.SortStableFunc(constraints, func(a, b scheduler.BlockingConstraint) int {
		return cmp.Compare(a.Reason, b.Reason)
	})
	return constraints
}

// findQueueConstraints returns the maxRunningApps limits, AM limits and maximum shares that block a
// container of size capability for attempt.
func (s *Scheduler) findQueueConstraints(attempt *AppAttempt, capability Resources) []scheduler.BlockingConstraint {
	var constraints []scheduler.BlockingConstraint
	clusterResource := s.cluster.ClusterResource
	addConstraint := func(reason messages.WaitReason, queue *queue, used, limit Resources) {
		// A limit that only usage above the cluster size would exceed is not the cause of the wait.
		if used.Add(capability).Min(clusterResource).FitsIn(limit) {
			return
		}
		constraints = append(constraints, scheduler.BlockingConstraint{
			Reason: reason,
			Queue:  queue.Path,
			Used:   used,
			Limit:  limit.Min(clusterResource),
		})
	}
	leaf := attempt.queue
	if attempt.state == attemptNonRunnable {
		// The attempt does not count towards the leaf's fair share yet, so the AM limit is not meaningful.
		constraint, _ := s.findMaxRunningAppsConstraint(attempt)
		constraints = append(constraints, constraint)
	} else if s.isOverQueueAMLimit(attempt) {
		available := s.selectAvailableForDiagnosis(capability)
		addConstraint(messages.ReasonQueueAMLimit, leaf, leaf.amUsage, s.computeMaxAMResource(leaf, available))
	}
	if s.isOverClusterAMLimit(attempt) {
		addConstraint(messages.ReasonQueueAMLimit, s.root, s.amUsage, s.computeClusterAMLimit())
	}
	for queue := leaf; queue != nil; queue = queue.parent {
		if !queue.fitsInMaxShare(&capability) {
			addConstraint(messages.ReasonQueueMax, queue, queue.used, queue.maxShare)
		}
	}
	return constraints
}
