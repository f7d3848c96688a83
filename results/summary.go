package results

// OutcomeViolated is the outcome of a run that violated an invariant. It overrides the driver's outcome.
const OutcomeViolated = "violated"

// The values of [App.State].
const (
	StateWaiting  = "waiting"
	StateRunning  = "running"
	StateFinished = "finished"
	StateFailed   = "failed"
	StateRejected = "rejected"
)

// Summary is the content of summary.json. In this and the nested types, each field is named after its JSON key. The
// suffix S means emulated seconds, and GBS means GiB × seconds.
type Summary struct {
	Format  int     `json:"format" expr:"format"`
	Name    string  `json:"name" expr:"name"`
	Seed    uint64  `json:"seed" expr:"seed"`
	EndS    float64 `json:"end_s" expr:"end_s"`
	Outcome string  `json:"outcome" expr:"outcome"`
	// SchedulingMode is heartbeat, asynchronous or continuous. It is empty for a run of release 0.1.0.
	SchedulingMode string `json:"scheduling_mode,omitempty" expr:"scheduling_mode"`
	// Diagnosis describes the loop of a livelock or, if no application finished, the reason.
	Diagnosis  string      `json:"diagnosis,omitempty" expr:"diagnosis"`
	Violations []Violation `json:"violations" expr:"violations"`
	Gaps       []Gap       `json:"gaps,omitempty" expr:"gaps"`
	// Overload says why a live run was too late for its results to be trusted. It is empty for every other run.
	Overload string            `json:"overload,omitempty" expr:"overload"`
	Totals   Totals            `json:"totals" expr:"totals"`
	Queues   map[string]*Queue `json:"queues" expr:"queues"` // The leaf queues, by path.
	Apps     map[string]*App   `json:"apps" expr:"apps"`     // The submitted applications, by name.
}

// Violation describes an event that violated an invariant.
type Violation struct {
	Invariant string  `json:"invariant" expr:"invariant"`
	AtS       float64 `json:"at_s" expr:"at_s"` // The time of the event, in seconds.
	Text      string  `json:"text" expr:"text"`
}

// Gap is an interval for which the journal lacks the events of a lost process. The metrics exclude what that process
// had not yet reported.
type Gap struct {
	FromS float64 `json:"from_s" expr:"from_s"`
	ToS   float64 `json:"to_s" expr:"to_s"`
	Text  string  `json:"text" expr:"text"`
}

// Metrics are the counters that each application, each queue and the whole run have.
type Metrics struct {
	// Granted counts allocated containers, including ApplicationMaster containers.
	Granted int64 `json:"granted" expr:"granted"`
	// Warned counts containers that were marked for preemption, each once.
	Warned int64 `json:"warned" expr:"warned"`
	// Killed counts containers that preemption killed.
	Killed int64 `json:"killed" expr:"killed"`
	// Released counts marked containers that their ApplicationMaster released, stopped or checkpointed.
	Released int64 `json:"released" expr:"released"`
	// Checkpoints counts checkpoints that reached the store.
	Checkpoints int64 `json:"checkpoints" expr:"checkpoints"`
	// TasksDone counts tasks that have a valid result, each once.
	TasksDone int64 `json:"tasks_done" expr:"tasks_done"`
	// FutileKills counts ineffective kills: those after which the node allocated no container to another queue (or,
	// for intra-queue preemption, to another application) within 30 seconds.
	FutileKills int64 `json:"futile_kills" expr:"futile_kills"`
	// AllocatedGBS is the integral of allocated memory over time.
	AllocatedGBS float64 `json:"allocated_gbs" expr:"allocated_gbs"`
	// WorkDoneGBS is retained task progress: completed, checkpointed, or still running at the end of the run.
	WorkDoneGBS float64 `json:"work_done_gbs" expr:"work_done_gbs"`
	// WorkLostGBS is all other task progress.
	WorkLostGBS float64 `json:"work_lost_gbs" expr:"work_lost_gbs"`
	// CheckpointOverheadGBS is spent saving and restoring checkpoints.
	CheckpointOverheadGBS float64 `json:"checkpoint_overhead_gbs" expr:"checkpoint_overhead_gbs"`
	// WasteGBS is WorkLostGBS plus CheckpointOverheadGBS.
	WasteGBS float64 `json:"waste_gbs" expr:"waste_gbs"`
}

// Queue holds the metrics of the applications in a leaf queue or, as part of [Totals], of all applications.
type Queue struct {
	Metrics
	AppsFinished int `json:"apps_finished" expr:"apps_finished"`
	// AppsUnfinished counts all other applications, including AppsFailed and AppsRejected.
	AppsUnfinished int `json:"apps_unfinished" expr:"apps_unfinished"`
	AppsFailed     int `json:"apps_failed" expr:"apps_failed"`
	AppsRejected   int `json:"apps_rejected" expr:"apps_rejected"`
	// StarvedGBS is the integral of the pending memory that would fit within the guarantee.
	StarvedGBS float64 `json:"starved_gbs" expr:"starved_gbs"`
	// WaitS is the time from submission until the ApplicationMaster starts. A rejected application has none.
	WaitS Distribution `json:"wait_s" expr:"wait_s"`
	// JobS is the time from submission until the application finishes. A rejected or failed application has none. That
	// of an unfinished application is infinite after a stall or a livelock, and otherwise ends with the run.
	JobS Distribution `json:"job_s" expr:"job_s"`
	// Slowdown is the job time divided by [App.CriticalPathS], for the applications that have both.
	Slowdown Distribution `json:"slowdown" expr:"slowdown"`
}

// Totals holds the metrics of the whole run.
type Totals struct {
	Queue
	MessagesDropped int64 `json:"messages_dropped" expr:"messages_dropped"`
	// LaunchesHeld counts container launches that were queued until their node had enough memory.
	LaunchesHeld int64 `json:"launches_held" expr:"launches_held"`
	// Utilization is the allocated fraction of the registered nodes' memory, from 0 to 1.
	Utilization float64 `json:"utilization" expr:"utilization"`
	// JobTimeError is the mean of the absolute values of [Summary.ComputeJobTimeError], or nil if no application has
	// one.
	JobTimeError *float64 `json:"job_time_error,omitempty" expr:"job_time_error"`
	// Goodput is WorkDoneGBS as a fraction of the registered nodes' memory over time, from 0 to 1.
	Goodput float64 `json:"goodput" expr:"goodput"`
	// Fairness is Jain's index over the applications' slowdowns. It is 1 if they are equal, and 0 if one is unbounded
	// or there is none.
	Fairness float64 `json:"fairness" expr:"fairness"`
}

// App holds the state and the metrics of one application.
type App struct {
	Queue   string   `json:"queue" expr:"queue"`
	User    string   `json:"user" expr:"user"`
	State   string   `json:"state" expr:"state"`
	SubmitS float64  `json:"submit_s" expr:"submit_s"`
	StartS  *float64 `json:"start_s" expr:"start_s"`   // Nil until the ApplicationMaster starts.
	FinishS *float64 `json:"finish_s" expr:"finish_s"` // Nil until the application finishes or fails.
	// ObservedJobS is the job time on a real cluster, from the scenario's `observed`, or 0.
	ObservedJobS float64 `json:"observed_job_s,omitempty" expr:"observed_job_s"`
	// CriticalPathS is the longest path through the stages, on which each takes its delay and its longest task.
	CriticalPathS float64 `json:"critical_path_s" expr:"critical_path_s"`
	Metrics
	Attempts uint32 `json:"attempts" expr:"attempts"`
	// FailedAttempts counts attempts whose ApplicationMaster crashed or expired.
	FailedAttempts uint32 `json:"failed_attempts" expr:"failed_attempts"`
	// MostTaskFailures is the maximum failure count of any one task.
	MostTaskFailures uint32 `json:"most_task_failures" expr:"most_task_failures"`
	ContainersAtEnd  int    `json:"containers_at_end" expr:"containers_at_end"`
	// Diagnosis holds the diagnostics of a failed or rejected application.
	Diagnosis string `json:"diagnosis,omitempty" expr:"diagnosis"`
	// Waiting is nil unless the application was waiting for a container when the run ended.
	Waiting *Wait `json:"waiting,omitempty" expr:"waiting"`
}

// Wait describes why an application was waiting for a container when the run ended.
type Wait struct {
	Reason    string  `json:"reason" expr:"reason"`
	SinceS    float64 `json:"since_s" expr:"since_s"`
	PendingMB int64   `json:"pending_mb" expr:"pending_mb"`
	// Queue is the queue whose limit blocks the allocation. UsedMB is the usage that counts against LimitMB.
	Queue   string `json:"queue" expr:"queue"`
	UsedMB  int64  `json:"used_mb" expr:"used_mb"`
	LimitMB int64  `json:"limit_mb" expr:"limit_mb"`
	// Resource names the resource type that blocks the allocation, such as "vcores", and is empty for memory. Used and
	// Limit are UsedMB and LimitMB in that type.
	Resource string `json:"resource,omitempty" expr:"resource"`
	Used     int64  `json:"used,omitempty" expr:"used"`
	Limit    int64  `json:"limit,omitempty" expr:"limit"`
}
