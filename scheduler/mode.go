package scheduler

// Mode is what triggers allocations. Its values are those of `scheduling_mode` in results.
type Mode string

const (
	// ModeHeartbeat allocates on a node when its heartbeat arrives.
	ModeHeartbeat Mode = "heartbeat"
	// ModeAsynchronous is the Capacity Scheduler's thread, which iterates over the nodes and ignores heartbeats.
	ModeAsynchronous Mode = "asynchronous"
	// ModeContinuous is the Fair Scheduler's thread, which iterates over the nodes in addition to heartbeats.
	ModeContinuous Mode = "continuous"
)

// ModeReporter is a [Factory] whose scheduler has other modes than [ModeHeartbeat].
type ModeReporter interface{ SchedulingMode() Mode }

// FindMode returns the mode of the scheduler that factory creates.
func FindMode(factory Factory) Mode {
	if reporter, ok := factory.(ModeReporter); ok {
		return reporter.SchedulingMode()
	}
	return ModeHeartbeat
}
