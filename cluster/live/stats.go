package live

import "github.com/yarnlab/yarnlab/messages"

// Stats holds the measurements that only a live run has. It is stored under "live" in cost.json. The counts of NATS
// errors exclude processes that were lost during the run.
type Stats struct {
	// MessagesSent is the number of messages that roles sent.
	MessagesSent int64 `json:"-"`

	// Speed is the requested speed at the end of the run, as [Speed.String] formats it.
	Speed string `json:"speed_asked"`
	// Lateness is the delay from the due time of a message or timer until it was handled.
	Lateness Lateness `json:"lateness_ms"`
	// MaxClockLagS is the maximum lateness at a fixed speed, in wall-clock seconds.
	MaxClockLagS float64 `json:"behind_s"`
	// Roles has one entry for each kind of role.
	Roles []RoleLoad `json:"roles"`

	// SlowConsumers is the number of times that a NATS client dropped messages because its process read too slowly.
	SlowConsumers int64 `json:"slow_consumers"`
	// Reconnects is the number of times that a NATS connection was lost and re-established.
	Reconnects int64 `json:"reconnects"`
	// FramesUnsent is the number of frames that a process could not publish, usually while it was disconnected.
	FramesUnsent int64 `json:"frames_unsent"`
	// MessagesRejected is the number of messages that failed validation, and so reached no role.
	MessagesRejected int64 `json:"messages_refused"`
	// MailboxOverflows is the number of messages that were dropped because the mailbox of their role was full.
	MailboxOverflows int64 `json:"mailbox_overflows"`

	// ProcessesReplaced is the number of times that a standby process replaced a lost one.
	ProcessesReplaced int `json:"processes_replaced"`
	// Processes has an entry for each process that was present at the end of the run, except the driver's.
	Processes []ProcessUsage `json:"processes,omitempty"`
}

// Lateness is the median, 99th percentile and maximum of a delay, in emulated milliseconds. The percentiles are upper
// bounds, at most an eighth above the exact value.
type Lateness struct {
	P50 messages.Duration `json:"p50"`
	P99 messages.Duration `json:"p99"`
	Max messages.Duration `json:"max"`
}

// ProcessUsage is the resource usage of one operating system process.
type ProcessUsage struct {
	// Components names what the process hosted, as [ComponentSet.String] formats it.
	Components string `json:"role"`
	// CPUSeconds is the CPU time of the process.
	CPUSeconds float64 `json:"cpu_s"`
	// PeakMemoryMB is the peak memory of the process, in MiB.
	PeakMemoryMB int64 `json:"peak_memory_mb"`
}
