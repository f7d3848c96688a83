package jobhistory

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
)

// jobBuilder folds events into a job.
type jobBuilder struct {
	job           record.MapReduceJob
	jobID         string
	startsByID    map[string]record.TaskAttempt // The attempts that have started and not ended, by attempt ID.
	maps, reduces map[string]taskResult         // By task ID.
}

// taskResult is the attempt that represents a task: the first that succeeded, or else the longest. Any other attempt
// was speculative, failed or was preempted, and would count the task's work twice.
type taskResult struct {
	record.TaskAttempt
	hasSucceeded bool
}

func newJobBuilder() *jobBuilder {
	return &jobBuilder{
		job:        record.MapReduceJob{Submission: record.Submission{Type: "mapreduce", IsRunning: true}},
		startsByID: map[string]record.TaskAttempt{},
		maps:       map[string]taskResult{},
		reduces:    map[string]taskResult{},
	}
}

func (b *jobBuilder) addEvent(e *event) error {
	fields := &e.Fields
	// Hadoop writes -1 or 0 for a time that it does not know.
	for _, timestamp := range []int64{fields.SubmitTime, fields.LaunchTime, fields.StartTime, fields.FinishTime} {
		if err := record.CheckTimestamp("a time of "+e.Type, max(timestamp, 0)); err != nil {
			return err
		}
	}
	job := &b.job
	if job.IsRunning {
		job.EndTime = max(job.EndTime, fields.StartTime, fields.FinishTime)
	}
	switch e.Type {
	case "AM_STARTED":
		job.LaunchTime = cmp.Or(job.LaunchTime, max(fields.StartTime, 0))
	case "JOB_SUBMITTED":
		b.jobID = fields.JobID
		job.User = strings.ToValidUTF8(fields.User, "?")
		job.Queue = strings.ToValidUTF8(fields.Queue, "?")
		job.SubmitTime = fields.SubmitTime
	case "JOB_QUEUE_CHANGED":
		job.Queue = strings.ToValidUTF8(fields.Queue, "?")
	case "JOB_INITED":
		job.InitTime = max(fields.LaunchTime, 0)
		job.IsUber = fields.IsUber
	case "JOB_FINISHED", "JOB_FAILED", "JOB_KILLED", "JOB_ERROR":
		job.IsRunning = false
	case "MAP_ATTEMPT_STARTED", "REDUCE_ATTEMPT_STARTED":
		containerID, _, _ := record.ParseContainerID([]byte(fields.ContainerID))
		attempt := record.TaskAttempt{Interval: record.Interval{Start: fields.StartTime}, ContainerID: containerID}
		b.startsByID[fields.AttemptID] = attempt
	case "MAP_ATTEMPT_FINISHED", "MAP_ATTEMPT_FAILED", "MAP_ATTEMPT_KILLED":
		b.endAttempt(b.maps, fields, e.Type == "MAP_ATTEMPT_FINISHED")
	case "REDUCE_ATTEMPT_FINISHED", "REDUCE_ATTEMPT_FAILED", "REDUCE_ATTEMPT_KILLED":
		b.endAttempt(b.reduces, fields, e.Type == "REDUCE_ATTEMPT_FINISHED")
	}
	return nil
}

func (b *jobBuilder) endAttempt(resultsByTask map[string]taskResult, fields *eventFields, hasSucceeded bool) {
	attempt := b.startsByID[fields.AttemptID]
	delete(b.startsByID, fields.AttemptID)
	attempt.End = fields.FinishTime
	if attempt.Start <= 0 || attempt.End < attempt.Start {
		return // The attempt ended before it had a container.
	}
	previous := resultsByTask[fields.TaskID]
	if !previous.hasSucceeded && (hasSucceeded || attempt.Duration() >= previous.Duration()) {
		resultsByTask[fields.TaskID] = taskResult{TaskAttempt: attempt, hasSucceeded: hasSucceeded}
	}
}

func (b *jobBuilder) buildJob() (*record.MapReduceJob, error) {
	if !strings.HasPrefix(b.jobID, jobPrefix) || b.job.SubmitTime <= 0 {
		return nil, errors.New("the job history has no JOB_SUBMITTED event with a job ID and a submit time")
	}
	b.job.Maps = sortAttempts(b.maps)
	b.job.Reduces = sortAttempts(b.reduces)
	return &b.job, nil
}

func sortAttempts(resultsByTask map[string]taskResult) []record.TaskAttempt {
	attempts := make([]record.TaskAttempt, 0, len(resultsByTask))
	for _, result := range resultsByTask {
		attempts = append(attempts, result.TaskAttempt)
	}
	slices.SortFunc(attempts, func(a, b record.TaskAttempt) int {
		return cmp.Or(
			cmp.Compare(a.Start, b.Start),
			cmp.Compare(a.ContainerID.Sequence, b.ContainerID.Sequence),
			cmp.Compare(a.End, b.End),
		)
	})
	return attempts
}

const jobPrefix = "job_"

// ConvertJobID returns the ID of the application that ran the job jobID.
func ConvertJobID(jobID string) string { return "application_" + strings.TrimPrefix(jobID, jobPrefix) }
