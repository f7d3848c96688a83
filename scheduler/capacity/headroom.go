package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// ComputeHeadroom implements [scheduler.Scheduler]. The result is the sum over all partitions that the attempt has ever
// requested, or the headroom in the default partition if it has requested none.
func (s *Scheduler) ComputeHeadroom(sharedApp *scheduler.App) (headroom Resources) {
	s.recomputeIfDirty()
	app := LookupAttempt(sharedApp)
	if len(app.requestedPartitions) == 0 {
		headroom = s.computePartitionHeadroom(app, s.state.DefaultPartition())
	}
	for _, partition := range app.requestedPartitions {
		headroom = headroom.Add(s.computePartitionHeadroom(app, partition))
	}
	headroom.MemoryMB = max(headroom.MemoryMB, 0)
	return headroom
}

// computePartitionHeadroom returns the minimum of the user's headroom, the leaf queue's headroom, and the unused
// resources of partition.
func (s *Scheduler) computePartitionHeadroom(app *App, partition *scheduler.Partition) Resources {
	queue := app.LeafQueue
	usage := queue.PartitionUsage(partition)
	queueLimit := usage.Max
	if partition.IsDefault() {
		queue.updateCurrentLimit()
		queueLimit = queue.currentResourceLimit
	}
	userHeadroom := scheduler.SubtractNonNegative(app.ComputeUserLimit(partition, ActiveUsers), app.UserUsed(partition))
	queueHeadroom := scheduler.SubtractNonNegative(queueLimit, usage.Used)
	headroom := s.calculator.RoundDown(userHeadroom.Min(queueHeadroom), s.minimumAllocation)
	unused := partition.TotalResource.Sub(s.root.PartitionUsage(partition).Used)
	return s.calculator.Min(partition.TotalResource, unused, headroom)
}
