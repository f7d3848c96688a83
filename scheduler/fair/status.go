package fair

import "github.com/yarnlab/yarnlab/scheduler"

// QueueStatus is a copy of the settings of a queue, with the inherited values resolved. Together with the queue's
// [scheduler.QueueMetrics], it corresponds to Hadoop's FairSchedulerQueueInfo.
type QueueStatus struct {
	Policy         SchedulingPolicy
	MaxRunningApps int
	Preemptable    bool
	MinResources   Resources
	MaxAllocation  Resources
}

// QueueStatuses holds the status of every queue, by path.
type QueueStatuses map[string]QueueStatus

// BuildStatus implements [scheduler.StatusReporter]. It returns a [QueueStatuses].
func (s *Scheduler) BuildStatus([]*scheduler.App) any {
	statuses := make(QueueStatuses, len(s.queuesByPath))
	s.root.visitSubtree(func(q *queue) {
		statuses[q.Path] = QueueStatus{
			Policy:         q.policy,
			MaxRunningApps: q.config.MaxRunningApps,
			Preemptable:    !q.config.PreemptionDisabled,
			MinResources:   q.config.MinResources,
			MaxAllocation:  s.cluster.MaxAllocation(&q.QueueInfo),
		}
	})
	return statuses
}
