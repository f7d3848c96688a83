package capacity

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// FindBlockingConstraints implements [scheduler.Scheduler]. It examines the first pending request of the application.
// Limits are compared with allocated containers, and one that allows the whole partition is not reported. Reservations
// are counted only if nothing else blocks the request.
func (s *Scheduler) FindBlockingConstraints(sharedApp *scheduler.App) []scheduler.BlockingConstraint {
	if len(sharedApp.PendingRequests()) == 0 {
		return nil
	}
	s.recomputeIfDirty()
	app := LookupAttempt(sharedApp)
	request := app.PendingRequests()[0]
	var constraints []scheduler.BlockingConstraint
	switch app.stage {
	case stageNonRunnable:
		constraints = append(constraints, s.findParallelAppsConstraint(app))
	case stagePending:
		constraints = append(constraints, findAMLimitConstraints(app)...)
	}
	if constraint, ok := s.findUserLimitConstraint(app, request); ok {
		constraints = append(constraints, constraint)
	}
	if constraint, ok := s.findQueueMaxConstraint(app, request); ok {
		constraints = append(constraints, constraint)
	}
	for i := range constraints {
		constraints[i].Label = request.Partition.Name
		constraints[i].Requested = request.Capability
	}
	constraints = s.state.AppendNodeConstraints(constraints, request)
	if constraints[0].Reason == messages.ReasonBehindOthers {
		if s.isAMWaitingForOwnPartition(app, request) {
			constraints[0].Reason = messages.ReasonPartition
		} else if constraint, ok := s.findReservationConstraint(app, request); ok {
			constraints[0] = constraint
		}
	}
	return constraints
}

// isAMWaitingForOwnPartition reports whether request is for an AM container that fits only in a non-exclusive
// partition, which it may not borrow.
func (s *Scheduler) isAMWaitingForOwnPartition(app *App, request *scheduler.PriorityRequests) bool {
	if !app.WaitingForAMContainer || s.config.AllowAMOnNonExclusivePartition || len(s.state.Partitions()) == 1 {
		return false
	}
	return !slices.ContainsFunc(s.state.Nodes(), func(node *scheduler.Node) bool {
		return node.Partition == request.Partition && s.calculator.FitsIn(request.Capability, node.Unallocated)
	})
}

// findReservationConstraint returns the user limit or the maximum of the deepest queue that is reached once the
// reservations of other requests are counted, as canAcceptProposal counts them.
func (s *Scheduler) findReservationConstraint(
	app *App, request *scheduler.PriorityRequests,
) (constraint scheduler.BlockingConstraint, ok bool) {
	partition := request.Partition
	if len(request.Reservations) > 0 {
		return constraint, false // The request can exchange its own reservation for a container.
	}
	constraint = scheduler.BlockingConstraint{
		Reason:    messages.ReasonUserLimit,
		Queue:     app.LeafQueue.Path,
		Label:     partition.Name,
		Requested: request.Capability,
		Used:      app.UserUsed(partition),
		Limit:     app.PeekUserLimit(partition, ActiveUsers),
		Reserved:  app.UserUsed(partition).Sub(app.computeUserAllocated(partition)),
	}
	if !constraint.Reserved.IsZero() && s.exceedsUserLimit(constraint.Used, constraint.Limit) {
		return constraint, true
	}
	for queue := app.LeafQueue; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		if !usage.Reserved.IsZero() && s.wouldExceedMax(usage.Used, request.Capability, usage.Max) {
			constraint.Reason = messages.ReasonQueueMax
			constraint.Queue = queue.Path
			constraint.Used = usage.Used
			constraint.Limit = usage.Max
			constraint.Reserved = usage.Reserved
			return constraint, true
		}
	}
	return scheduler.BlockingConstraint{}, false
}

// findParallelAppsConstraint returns the max-parallel-apps of the deepest queue that has reached it, or else of the
// user.
func (s *Scheduler) findParallelAppsConstraint(app *App) scheduler.BlockingConstraint {
	if queue := app.LeafQueue.findQueueAtParallelLimit(); queue != nil {
		return scheduler.BlockingConstraint{
			Reason:      messages.ReasonMaxRunningApps,
			Queue:       queue.Path,
			AppCount:    queue.runnableAppCount,
			MaxAppCount: queue.MaxParallelApps,
		}
	}
	return scheduler.BlockingConstraint{
		Reason:      messages.ReasonMaxRunningApps,
		PerUser:     true,
		AppCount:    app.clusterUser.runnableAppCount,
		MaxAppCount: s.lookupMaxParallelApps(app.clusterUser),
	}
}

// findAMLimitConstraints returns the AM limits that block app. If the queue's limit does not, the user's limit is
// always reported: it blocked app in the last activateApplications, even if it has grown since.
func findAMLimitConstraints(app *App) (constraints []scheduler.BlockingConstraint) {
	queue := app.LeafQueue
	partition := app.AMPartition
	if queue.exceedsAMLimit(partition, app.AMResource) {
		usage := queue.PartitionUsage(partition)
		constraints = append(constraints, scheduler.BlockingConstraint{
			Reason: messages.ReasonQueueAMLimit, Queue: queue.Path, Used: usage.AMUsed, Limit: usage.AMLimit,
		})
	}
	userAMLimit := queue.computeUserAMLimit(app.user, partition)
	if len(constraints) == 0 || queue.exceedsUserAMLimit(app, userAMLimit) {
		constraints = append(constraints, scheduler.BlockingConstraint{
			Reason: messages.ReasonUserAMLimit, Queue: queue.Path, Used: app.userAMUsed(partition), Limit: userAMLimit,
		})
	}
	return constraints
}

func (s *Scheduler) findUserLimitConstraint(
	app *App, request *scheduler.PriorityRequests,
) (constraint scheduler.BlockingConstraint, ok bool) {
	partition := request.Partition
	allocated := app.computeUserAllocated(partition)
	limit := app.PeekUserLimit(partition, ActiveUsers)
	if !s.exceedsUserLimit(allocated, limit) || s.calculator.FitsIn(partition.TotalResource, limit) {
		return scheduler.BlockingConstraint{}, false
	}
	return scheduler.BlockingConstraint{
		Reason: messages.ReasonUserLimit, Queue: app.LeafQueue.Path, Used: allocated, Limit: limit,
	}, true
}

// findQueueMaxConstraint returns the maximum of the deepest queue that blocks request.
func (s *Scheduler) findQueueMaxConstraint(
	app *App, request *scheduler.PriorityRequests,
) (constraint scheduler.BlockingConstraint, ok bool) {
	partition := request.Partition
	for queue := app.LeafQueue; queue != nil && partition.NodeCount > 0; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		allocated := usage.Used.Sub(usage.Reserved)
		blocked := s.isAtLimit(allocated, usage.Max) // Possibly in a resource type that request does not need.
		if s.wouldExceedMax(allocated, request.Capability, usage.Max) {
			bindingMax := removeNonBindingLimits(usage.Max, partition.TotalResource)
			blocked = s.wouldExceedMax(allocated, request.Capability, bindingMax)
		}
		if blocked {
			return scheduler.BlockingConstraint{
				Reason: messages.ReasonQueueMax, Queue: queue.Path, Used: allocated, Limit: usage.Max,
			}, true
		}
	}
	return scheduler.BlockingConstraint{}, false
}

// removeNonBindingLimits makes limit unlimited in each resource type in which it is at least total.
func removeNonBindingLimits(limit, total Resources) Resources {
	const unlimited = 1 << 62
	for i := range messages.DimensionCount {
		if limit.AmountAt(i) >= total.AmountAt(i) {
			limit.SetAmount(i, unlimited)
		}
	}
	return limit
}
