package am

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// Spec describes one application of a scenario, with all defaults applied. It is shared between concurrent runs and
// must not be modified. Where a scenario field has a different name, the comment gives it in backquotes.
type Spec struct {
	Name       string
	SubmitTime messages.Time // `at`.
	Queue      string
	User       string
	Priority   *int32 // The application priority; nil for the queue's default.
	Label      string // The node label of the ApplicationMaster's container, and the default for the stages.
	Kind       string
	CustomKind Kind              `json:"-"` // The registered constructor, if Kind is not one of [KindNames].
	Options    map[string]string // Free-form settings for a custom kind.

	AMResource       messages.Resources // `am`: the size of the ApplicationMaster's container.
	AMStartup        DurationRange      // `am.startup`: from the launch of that container to the registration.
	AMCleanup        messages.Duration  // `am.cleanup`: from the end of the last task to the unregistration.
	AMShutdown       DurationRange      // `am.shutdown`: from the unregistration to the exit of that container.
	ContainerStartup DurationRange      // `startup`: from a task container's launch until it can run a task.
	IdleTimeout      messages.Duration  // `hold`: how long tez and spark keep an idle container.
	Blacklist        []string           // The nodes and racks on which no task container is allocated.
	Stages           []Stage

	// MaxAttempts (`am.max_attempts`) is the number of failed attempts at which the application fails, up to the
	// cluster's maximum; 0 for the cluster's default.
	MaxAttempts uint32
	// FailureValidityInterval, unless it is 0, is how long a failed attempt counts towards MaxAttempts.
	FailureValidityInterval messages.Duration

	OnPreempt PreemptionResponse
	// Negotiate lets [Job.Respond] substitute, for a marked container, one of the same size with less unsaved work.
	Negotiate  bool
	Checkpoint CheckpointConfig

	SlowStart         float64           // mapreduce: the fraction of maps that finish before reduces are requested.
	Slots             int               // spark: the number of concurrent tasks per executor.
	MaxContainers     int               // batch, spark and tez: the limit on task containers; 0 for none.
	MigrationDuration messages.Duration // spark, `migrate`: the time to migrate an executor's shuffle output.
	GangTimeout       messages.Duration // gang, `timeout`: how long a partial allocation is kept; 0 for no limit.
	Defect            Defect

	// RequiredResultCount is the number of tasks that an external ApplicationMaster must complete before it finishes.
	// It is 0 for any other kind, and if the scenario declares no stages.
	RequiredResultCount int `json:"-"`

	MapReduce MapReduceConfig

	// The fields of `executors`, for spark. The maximum is MaxContainers.
	MinExecutors, InitialExecutors int
	ExecutorSize                   messages.Resources // See [Spec.ComputeExecutorSize].
	// HasShuffleService (`shuffle_service`) keeps a Spark executor's shuffle output on its node after it has ended.
	HasShuffleService bool
}

// MapReduceConfig holds the settings of MapReduce's RMContainerAllocator, other than Spec.SlowStart.
type MapReduceConfig struct {
	// MaxRunningMaps and MaxRunningReduces limit the concurrent tasks; 0 for no limit.
	MaxRunningMaps, MaxRunningReduces int
	// ReduceRampupLimit is the maximum fraction of the job's resources that reduces use while maps are pending.
	ReduceRampupLimit float64
	// ReducePreemptionLimit is the fraction of the reduces that is preempted for maps in one heartbeat.
	ReducePreemptionLimit float64
	// UnconditionalPreemptionDelay is how long maps are starved before reduces are preempted regardless of the
	// headroom. A negative value disables that.
	UnconditionalPreemptionDelay messages.Duration
}

// DurationRange is a closed interval from which durations are sampled uniformly.
type DurationRange struct{ Min, Max messages.Duration }

// TaskCount returns the number of tasks in all stages.
func (s *Spec) TaskCount() (count int) {
	for i := range s.Stages {
		count += s.Stages[i].TaskCount()
	}
	return count
}

// Stage is a set of tasks of one size. Consecutive stages with the same non-empty Name form one [Phase].
type Stage struct {
	Name           string             // Optional; "map" or "reduce" in a MapReduce trace.
	Size           messages.Resources // The resources that each task requires.
	Groups         []TaskGroup        // Task indexes run consecutively through the groups.
	StrictLocality bool               // `strict`: tasks run only at their PreferredLocations (relaxLocality=false).
	Label          string             // The node label expression of the requests.
	Delay          messages.Duration  // The time from when the stage could start until its containers are requested.
	// After holds the indexes of the stages that must complete first. Nil selects the default of [Spec.ListPhases], and
	// an empty slice makes the stage a root. The dependencies must have no cycle.
	After []int
}

// TaskCount returns the number of tasks in all groups of the stage.
func (s *Stage) TaskCount() (count int) {
	for i := range s.Groups {
		count += s.Groups[i].TaskCount
	}
	return count
}

// TaskGroup is a range of tasks with the same parameters. Each task's duration is sampled uniformly from
// [MinDuration, MaxDuration], or from Distribution and clamped to that interval.
type TaskGroup struct {
	TaskCount                int
	MinDuration, MaxDuration messages.Duration
	PreferredLocations       []Location
	Distribution             *actors.Distribution `json:",omitempty"` // In milliseconds; nil for the uniform one.
}

// Location is a node name and its rack. In a locality preference, either may be empty.
type Location struct {
	Node string `json:"node"`
	Rack string `json:"rack"`
}

// PreemptionResponse selects what an application does with a container that is marked for preemption.
type PreemptionResponse uint8

const (
	// ResponseIgnore keeps the container until it is killed.
	ResponseIgnore PreemptionResponse = iota
	// ResponseRelease releases the container immediately.
	ResponseRelease
	// ResponseCheckpoint checkpoints the container's tasks and then releases it.
	ResponseCheckpoint
	// ResponseAdaptive checkpoints a container if that is expected to fit the grace period and to retain more work than
	// it costs. Otherwise it ignores the notice.
	ResponseAdaptive
	// ResponseDecommission (spark only) starts no new task in the executor, migrates its shuffle output and then
	// releases it.
	ResponseDecommission
	// ResponseFail (batch and dag only) is DistributedShell's: a task that preemption kills is not retried, and the
	// application fails once the other tasks of its phase have ended.
	ResponseFail
)

// PreemptionResponseNames returns the values of the scenario field `on_preempt`, indexed by [PreemptionResponse].
func PreemptionResponseNames() []string {
	return []string{"ignore", "release", "checkpoint", "adaptive", "decommission", "fail"}
}

func (r PreemptionResponse) canCheckpoint() bool {
	return r == ResponseCheckpoint || r == ResponseAdaptive
}

// CheckpointConfig holds the cost and the interval of an application's task checkpoints.
type CheckpointConfig struct {
	// Save and Restore are the times to create and to load a checkpoint, during which the task makes no progress.
	Save, Restore messages.Duration
	// Interval (`every`) is the work between automatic checkpoints. With 0, a task saves only on request.
	Interval messages.Duration
	// SizeMB is the data that each save writes and each restore reads. The transfer adds to Save and Restore, and
	// shares the storage bandwidth with all applications.
	SizeMB int64

	// GracePeriod (`grace`) is the time from a preemption notice to the kill, as assumed by [ResponseAdaptive].
	GracePeriod messages.Duration
	// BandwidthMBPerSecond is the storage bandwidth, as assumed by [ResponseAdaptive]; 0 for unlimited.
	BandwidthMBPerSecond int64
}
