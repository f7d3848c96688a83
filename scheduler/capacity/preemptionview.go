package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// RunPeriodicUpdate implements [scheduler.PreemptionView]. It does nothing, because the Capacity Scheduler updates its
// usage and limits incrementally.
func (s *Scheduler) RunPeriodicUpdate() {}

// ResourceCalculator implements [scheduler.PreemptionView].
func (s *Scheduler) ResourceCalculator() scheduler.ResourceCalculator { return s.calculator }

// SnapshotQueues implements [scheduler.PreemptionView].
func (s *Scheduler) SnapshotQueues(partition *scheduler.Partition) *scheduler.QueueSnapshot {
	return s.RootQueue().takeSnapshot(partition)
}

func (q *Queue) takeSnapshot(partition *scheduler.Partition) *scheduler.QueueSnapshot {
	usage := q.PartitionUsage(partition)
	snapshot := &scheduler.QueueSnapshot{
		Path:      q.Path,
		Guarantee: usage.Guarantee,
		Max:       usage.Max,
		Used:      usage.Used.Sub(usage.Reserved),
	}
	for _, child := range q.Children {
		childUsage := child.PartitionUsage(partition)
		if childUsage.Used.MemoryMB != 0 || childUsage.Pending.MemoryMB != 0 {
			snapshot.Children = append(snapshot.Children, child.takeSnapshot(partition))
		}
	}
	if q.Leaf {
		for _, app := range q.activeApps.Items {
			snapshot.Apps = append(snapshot.Apps, app.App)
		}
		pending, _ := q.ComputePendingWithinUserLimits(partition, true)
		// That result counts reservations against the user limits, and a snapshot must not, so they are added back.
		snapshot.Pending = pending.Add(usage.Reserved).Min(usage.Pending)
		snapshot.FairOrdering = q.OrderingPolicy != OrderingFIFO
		snapshot.PreemptionDisabled = q.PreemptionDisabled
		snapshot.IntraQueuePreemptionDisabled = q.IntraQueuePreemptionDisabled
	}
	return snapshot
}

// CanAllocate implements [scheduler.PreemptionView]. It checks the limits that every proposal must satisfy, and assumes
// that any locality delay has passed.
func (s *Scheduler) CanAllocate(request *scheduler.PriorityRequests, node *scheduler.Node) bool {
	s.recomputeIfDirty()
	app := LookupAttempt(request.App)
	partition := node.Partition
	if app.stage != stageActive || request.Partition != partition ||
		!app.LeafQueue.PartitionUsage(partition).accessible || !request.IsNodeAllowed(node) {
		return false
	}
	if s.exceedsUserLimit(app.computeUserAllocated(partition), app.PeekUserLimit(partition, ActiveUsers)) {
		return false
	}
	for queue := app.LeafQueue; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		if s.wouldExceedMax(usage.Used.Sub(usage.Reserved), request.Capability, usage.Max) {
			return false
		}
	}
	return true
}

// ApplyHypotheticalUsage implements [scheduler.PreemptionView]. For the user's usage, undo restores saved values
// instead of subtracting delta, because the float32 usage ratio would not return to exactly its previous value.
func (s *Scheduler) ApplyHypotheticalUsage(
	sharedApp *scheduler.App, partition *scheduler.Partition, delta Resources,
) (undo func()) {
	app := LookupAttempt(sharedApp)
	queue := app.LeafQueue
	usage := queue.PartitionUsage(partition)
	userUsage := app.user.usage.GetOrCreate(partition)
	savedUserUsage := *userUsage
	savedActiveUsersUsed := usage.activeUsersUsed
	savedUsageRatio := usage.usageRatio
	savedVersion := queue.users.version
	queue.addUsed(partition, delta)
	queue.addUserUsage(app.user, partition, delta)
	return func() {
		queue.addUsed(partition, delta.MultiplyBy(-1))
		*userUsage = savedUserUsage
		usage.activeUsersUsed = savedActiveUsersUsed
		usage.usageRatio = savedUsageRatio
		queue.users.version = savedVersion
	}
}

// ComputeUserLimitForCapacity implements [scheduler.PreemptionView]. The result limited is always true.
func (s *Scheduler) ComputeUserLimitForCapacity(
	sharedApp *scheduler.App, partition *scheduler.Partition, queueCapacity Resources,
) (limit Resources, limited bool) {
	app := LookupAttempt(sharedApp)
	queue := app.LeafQueue
	equalShare := s.calculator.DivideAndCeilFloat(queueCapacity, queue.users.weightSums[AllUsers])
	return app.applyUserWeight(queue.computeUserLimit(partition, queueCapacity, equalShare, false)), true
}
