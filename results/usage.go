package results

// ResourceUsage is the content of cost.json: the host resources that the emulator used for a run. It is separate
// from the summary because it is not deterministic.
type ResourceUsage struct {
	Format  int     `json:"format"`
	Runtime string  `json:"runtime"` // "sim" or "live".
	WallS   float64 `json:"wall_s"`
	// CPUS is the CPU time, in seconds, of this process since its start and of the children that it has waited for.
	CPUS float64 `json:"cpu_s"`
	// PeakMemoryMB is the largest peak memory of any of those processes.
	PeakMemoryMB int64 `json:"peak_memory_mb"`
	// Speed is emulated seconds per wall-clock second.
	Speed        float64 `json:"speed"`
	Events       int64   `json:"events"`
	MessagesSent int64   `json:"messages_sent"`
	// Live is a live.Stats for a live run, with statistics such as lateness, and nil for a simulation.
	Live any `json:"live,omitempty"`
}
