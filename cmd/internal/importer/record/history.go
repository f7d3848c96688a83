package record

import (
	"fmt"

	"github.com/yarnlab/yarnlab/messages"
)

// MapReduceJob is the content of a .jhist file and of the job configuration beside it.
type MapReduceJob struct {
	Submission
	// InitTime is when the ApplicationMaster (AM) had registered and created the tasks.
	InitTime messages.Time
	IsUber   bool // The tasks ran in the AM's container.
	// Maps and Reduces have one attempt for each task, in order of their start.
	Maps, Reduces []TaskAttempt

	// The remaining fields come from the job configuration, and are zero without it.

	AMSize, MapSize, ReduceSize Resource
	SlowStart                   *float64 // mapreduce.job.reduce.slowstart.completedmaps.
	RunningMapLimit             int      // mapreduce.job.running.map.limit.
}

// TaskAttempt is one execution of a map or a reduce. It starts at the launch of its container.
type TaskAttempt struct {
	Interval
	ContainerID ContainerID
}

// SparkApp is the content of the event log of one Spark application attempt.
type SparkApp struct {
	Submission
	Attempt int
	// Stages has the stages that ran tasks, in order of submission.
	Stages    []*SparkStage
	Executors []SparkExecutor

	AMSize, ExecutorSize Resource // As requested, including the memory overhead.
	TaskCPUs             int64    // spark.task.cpus.
	// The executor counts are spark.executor.instances and those of spark.dynamicAllocation. MaxExecutors is 0 for no
	// limit.
	InitialExecutors, MinExecutors, MaxExecutors int
	IsDynamic, HasShuffleService                 bool
	IdleTimeout                                  messages.Duration
}

// SparkStage is a stage with all its attempts.
type SparkStage struct {
	ID        int
	ParentIDs []int
	Interval  // From the submission to the end of the last of Tasks.
	// Tasks has one execution for each partition, in order of their start.
	Tasks []Interval
}

// SparkExecutor is an executor that registered with the driver.
type SparkExecutor struct {
	ContainerID  ContainerID
	RegisterTime messages.Time
}

// The range of plausible timestamps: from 2001, before Hadoop existed, to 2286. A timestamp in seconds is below it, and
// one in microseconds above it.
const (
	minTimestamp = 1_000_000_000_000
	maxTimestamp = 10_000_000_000_000
)

// CheckTimestamp returns an error unless timestamp, the value of the field fieldName, is 0 or a plausible Unix
// timestamp in milliseconds.
func CheckTimestamp(fieldName string, timestamp messages.Time) error {
	if timestamp == 0 || minTimestamp <= timestamp && timestamp < maxTimestamp {
		return nil
	}
	return fmt.Errorf("%s is %d, which is not a Unix timestamp in milliseconds", fieldName, timestamp)
}
