package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// The optional interfaces are detected at run time, so without this assertion a changed signature would disable one
// silently.
var _ interface {
	scheduler.NodeObserver
	scheduler.AppObserver
	scheduler.ContainerObserver
	scheduler.ReservationObserver
	scheduler.PeriodicAllocator
	scheduler.IdleDetector
	scheduler.PreemptionView
} = (*Scheduler)(nil)

// SchedulerName implements [scheduler.Factory].
func (*Config) SchedulerName() string { return "capacity" }

// NewScheduler implements [scheduler.Factory].
func (c *Config) NewScheduler(cluster *scheduler.ClusterState) scheduler.Scheduler {
	return New(cluster, c)
}

// RefreshScheduler implements [scheduler.Factory].
func (c *Config) RefreshScheduler(running scheduler.Scheduler) error {
	runningScheduler, ok := running.(*Scheduler)
	if !ok {
		return scheduler.ErrSchedulerChanged
	}
	return runningScheduler.RefreshQueues(c)
}
