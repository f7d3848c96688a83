package sparklog

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

// event has the needed fields of all events in eventHandlers.
type event struct {
	Type       string        `json:"Event"`
	Timestamp  messages.Time `json:"Timestamp"`
	AppID      string        `json:"App ID"`
	Attempt    string        `json:"App Attempt ID"`
	User       string        `json:"User"`
	Properties properties    `json:"Spark Properties"`
	Executor   struct {
		CoreCount  int64 `json:"Total Cores"`
		Attributes struct {
			ContainerID string `json:"CONTAINER_ID"`
		} `json:"Attributes"`
		LogURLs struct {
			Stderr string `json:"stderr"`
		} `json:"Log Urls"`
	} `json:"Executor Info"`
	Stage struct {
		ID             int           `json:"Stage ID"`
		ParentIDs      []int         `json:"Parent IDs"`
		TaskCount      int           `json:"Number of Tasks"`
		SubmissionTime messages.Time `json:"Submission Time"`
	} `json:"Stage Info"`
	StageID   int `json:"Stage ID"`
	EndReason struct {
		Reason string `json:"Reason"`
	} `json:"Task End Reason"`
	Task struct {
		Index       int           `json:"Index"`
		PartitionID *int          `json:"Partition ID"` // Since Spark 3.3.
		LaunchTime  messages.Time `json:"Launch Time"`
		FinishTime  messages.Time `json:"Finish Time"`
	} `json:"Task Info"`
	StageAttempt int `json:"Stage Attempt ID"`
}

func (e *event) listTimestamps() [4]messages.Time {
	return [...]messages.Time{
		e.Timestamp, e.Stage.SubmissionTime, e.Task.LaunchTime, e.Task.FinishTime,
	}
}

var eventHandlers = map[string]func(*Reader, *event){
	"SparkListenerEnvironmentUpdate": func(r *Reader, e *event) { r.properties = e.Properties },
	"SparkListenerApplicationStart":  (*Reader).startApplication,
	"SparkListenerApplicationEnd":    func(r *Reader, _ *event) { r.app.IsRunning = false },
	"SparkListenerExecutorAdded":     (*Reader).addExecutor,
	"SparkListenerStageSubmitted":    (*Reader).updateStage,
	"SparkListenerStageCompleted":    (*Reader).updateStage,
	"SparkListenerTaskEnd":           (*Reader).endTask,
}

// stageBuilder is a stage under construction.
type stageBuilder struct {
	record.SparkStage
	// successes has the first successful task of each partition. A later one recomputed lost output or was speculative.
	successes map[partitionKey]record.Interval
	// failures has the longest other task of each partition, which represents the partition if none succeeded.
	failures  map[partitionKey]record.Interval
	taskCount int // In the first attempt.
}

// partitionKey identifies a partition. Before Spark 3.3 a task has only its index within a stage attempt.
type partitionKey struct{ stageAttempt, index int }

func (r *Reader) startApplication(e *event) {
	r.appID = e.AppID
	r.app.Attempt, _ = strconv.Atoi(e.Attempt) // In client mode there is no attempt ID.
	r.app.User = e.User
	r.app.LaunchTime = e.Timestamp
}

func (r *Reader) addExecutor(e *event) {
	r.app.ExecutorSize.VCores = cmp.Or(r.app.ExecutorSize.VCores, min(max(e.Executor.CoreCount, 0), maxCount))
	// Before Spark 3.0, only the URL of the executor's log has its container.
	text := cmp.Or(e.Executor.Attributes.ContainerID, e.Executor.LogURLs.Stderr)
	containerID, _, _ := record.ParseContainerID([]byte(text[max(strings.Index(text, "container_"), 0):]))
	r.app.Executors = append(r.app.Executors, record.SparkExecutor{ContainerID: containerID, RegisterTime: e.Timestamp})
}

func (r *Reader) findStage(id int) *stageBuilder {
	stage := r.stagesByID[id]
	if stage == nil {
		stage = &stageBuilder{
			SparkStage: record.SparkStage{ID: id},
			successes:  map[partitionKey]record.Interval{},
			failures:   map[partitionKey]record.Interval{},
		}
		r.stagesByID[id] = stage
	}
	return stage
}

func (r *Reader) updateStage(e *event) {
	stage := r.findStage(e.Stage.ID)
	stage.ParentIDs = e.Stage.ParentIDs
	stage.Start = cmp.Or(stage.Start, max(e.Stage.SubmissionTime, 0))
	stage.taskCount = cmp.Or(stage.taskCount, e.Stage.TaskCount)
}

func (r *Reader) endTask(e *event) {
	task := record.Interval{Start: e.Task.LaunchTime, End: e.Task.FinishTime}
	if task.Start <= 0 || task.End < task.Start {
		return
	}
	key := partitionKey{stageAttempt: e.StageAttempt, index: e.Task.Index}
	if partitionID := e.Task.PartitionID; partitionID != nil && *partitionID >= 0 {
		key = partitionKey{index: *partitionID}
	}
	stage := r.findStage(e.StageID)
	_, hasSucceeded := stage.successes[key]
	switch {
	case hasSucceeded:
	case e.EndReason.Reason == "Success":
		stage.successes[key] = task
		delete(stage.failures, key)
	case task.Duration() >= stage.failures[key].Duration():
		stage.failures[key] = task
	}
}

// buildStages returns the stages that ran tasks, in order of submission.
func buildStages(stagesByID map[int]*stageBuilder) (stages []*record.SparkStage) {
	for _, builder := range stagesByID {
		stage := builder.SparkStage
		stage.Tasks = builder.selectTasks()
		if len(stage.Tasks) == 0 {
			continue
		}
		stage.Start = min(cmp.Or(stage.Start, messages.Never), stage.Tasks[0].Start)
		for _, task := range stage.Tasks {
			stage.End = max(stage.End, task.End)
		}
		stages = append(stages, &stage)
	}
	slices.SortFunc(stages, func(a, b *record.SparkStage) int {
		return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.ID, b.ID))
	})
	return stages
}

// selectTasks returns one task for each partition, in order of their start.
func (b *stageBuilder) selectTasks() []record.Interval {
	tasks := slices.SortedFunc(maps.Values(b.successes), compareIntervals)
	tasks = append(tasks, slices.SortedFunc(maps.Values(b.failures), compareIntervals)...)
	if b.taskCount > 0 {
		tasks = tasks[:min(len(tasks), b.taskCount)] // Without partition IDs, a later attempt adds duplicates.
	}
	slices.SortFunc(tasks, compareIntervals)
	return tasks
}

func compareIntervals(a, b record.Interval) int {
	return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End))
}
