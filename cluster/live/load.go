package live

// Load describes how well the roles kept up with the clock during the last whole second of wall-clock time.
type Load struct {
	// AchievedSpeed is the number of emulated seconds that passed per wall-clock second.
	AchievedSpeed float64 `json:"achieved_speed"`
	// Roles has one entry for each kind of role.
	Roles []RoleLoad `json:"roles"`
	// Overload says why the whole run so far was too late for its results to be trusted. It is empty if it was not.
	Overload string `json:"overload,omitempty"`
}

// RoleLoad describes the messages and timers that all roles of one kind have handled.
type RoleLoad struct {
	// Role is "driver", "store", "rm", "nm" or "am".
	Role string `json:"role"`
	// HandledCount is the number of messages and timers.
	HandledCount int64 `json:"handled"`
	// MaxMailboxDepth is the greatest number that one role had in its mailbox, including the one that it was handling.
	MaxMailboxDepth int `json:"max_mailbox_depth"`
	// Latency is the time from entering the mailbox until the role had handled it.
	Latency Latency `json:"latency_ms"`
	// Lateness is the time from when it was due until the role started to handle it.
	Lateness Lateness `json:"lateness_ms"`
}

// Latency is the median, 99th percentile and maximum of a delay, in wall-clock milliseconds. The percentiles are upper
// bounds, at most an eighth above the exact value.
type Latency struct {
	P50 float64 `json:"p50"`
	P99 float64 `json:"p99"`
	Max float64 `json:"max"`
}

// ReadLoad returns the recent mailbox depth, latency and lateness of the roles in all processes.
func (c *Control) ReadLoad() (load Load, err error) {
	err = c.callRuntime(func(runtime Runtime) error {
		load, err = runtime.ReadLoad()
		return err
	})
	return load, err
}
