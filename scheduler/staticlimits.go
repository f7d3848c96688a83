package scheduler

// StaticLimits holds the limits of a queue for one user in one partition, as far as they follow from the configuration
// and the nodes alone. Only the resource types that the scheduler's calculator compares are meaningful.
type StaticLimits struct {
	// Guarantee is the queue's share while every queue has demand, and Max is its limit on an idle cluster.
	Guarantee, Max Resources
	// ConfiguredMinimum is the guarantee that the configuration states as an amount, or zero if it states none.
	ConfiguredMinimum Resources

	// The remaining fields are set only for a leaf queue.

	// Queue validates the queue's requests. It must not be modified.
	Queue *QueueInfo
	// Stopped is set if the queue or an ancestor is in the state STOPPED.
	Stopped bool
	// MaxApps is the number of a user's applications above which a submission is rejected. MaxRunningApps is the number
	// of applications above which one stays pending. Each is at least math.MaxInt32 if there is no limit.
	MaxApps, MaxRunningApps int
	// UserLimit is the user's limit on an otherwise idle cluster. It is at most the queue's maximum.
	UserLimit Resources
	// AMLimit is the limit on all ApplicationMasters of the queue while every queue has demand.
	AMLimit Resources
	// UserAMLimit is the part of AMLimit that the user may use as the only user of the queue.
	UserAMLimit Resources
}

// StaticLimitReporter is an optional interface of a [Scheduler], for analyzing a configuration without running it.
type StaticLimitReporter interface {
	// ComputeStaticLimits evaluates the formulas that allocation uses, for userName in the queue queuePath. The
	// result does not depend on the current applications. ok is false if there is no such queue.
	ComputeStaticLimits(queuePath string, partition *Partition, userName string) (limits StaticLimits, ok bool)
}
