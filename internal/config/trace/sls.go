package trace

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// maxUnknownKeyWarnings limits the number of warnings about keys that SLS does not define.
const maxUnknownKeyWarnings = 10

// slsParser parses the JSON traces of Hadoop's Scheduler Load Simulator.
type slsParser struct {
	*parser
	reader              *jsonstream.Reader
	stages              stageBuilder
	reportedUnknownKeys map[string]bool
}

// slsJob is one top-level object of the trace: a Job, and the fields that only addJob needs.
type slsJob struct {
	Job
	endTime     messages.Time
	copyCount   int64 // job.count
	hasTopology bool  // The object has num.nodes or num.racks. Without tasks, it is not a job.
}

// slsTask is one element of job.tasks, which describes count identical tasks.
type slsTask struct {
	stageKey
	host               string
	count              int64
	duration           messages.Duration
	startTime, endTime messages.Time
}

func (p *parser) parseSLS(input io.Reader) error {
	sls := &slsParser{
		parser:              p,
		reader:              jsonstream.NewReader(p.fileName, input),
		reportedUnknownKeys: map[string]bool{},
	}
	for position := range sls.reader.Records() {
		job := sls.parseJob(position)
		sls.addJob(job, position)
		if p.hasReachedJobLimit() {
			break
		}
	}
	isShifted := p.normalizeSubmitTimes()
	if isShifted {
		p.addWarning(source.Position{File: p.fileName},
			"job.start.ms contains Unix timestamps; times are shifted so that the first job starts at 0")
	}
	return sls.reader.Err()
}

func (p *slsParser) parseJob(position source.Position) slsJob {
	job := slsJob{Job: Job{Line: position.Line, AMResource: p.DefaultAMResource}, endTime: unsetValue}
	for key := range p.reader.ObjectKeys() {
		switch string(key) {
		case "job.id":
			job.Name = p.reader.ReadString()
		case "job.start.ms":
			job.SubmitTime = p.reader.ReadInt(0)
		case "job.end.ms":
			job.endTime = p.reader.ReadInt(unsetValue)
		case "job.queue.name":
			job.Queue = p.reader.ReadInternedString()
		case "job.user":
			job.User = p.reader.ReadInternedString()
		case "job.label.expression":
			job.Label = p.reader.ReadInternedString()
		case "job.count":
			job.copyCount = p.reader.ReadInt(1)
		case "am.type", "yarn.sls.am.type":
			job.Kind = strings.ToLower(p.reader.ReadInternedString())
		case "job.tasks":
			for taskIndex := range p.reader.ArrayElements() {
				limitListedTasks(p.reader, taskIndex)
				p.parseTask()
			}
		case "num.nodes", "num.racks":
			job.hasTopology = true
			p.reader.SkipValue()
		default:
			p.parseResourceField(key, "am.", &job.AMResource, position)
		}
	}
	return job
}

// addJob validates job and appends job.copyCount copies of it, with the tasks that were parsed since the previous job.
func (p *slsParser) addJob(job slsJob, position source.Position) {
	taskCount := p.stages.taskCount
	job.Stages = p.stages.buildAndReset()
	job.Kind = cmp.Or(job.Kind, kindMapReduce)
	if job.Name == "" {
		job.Name = fmt.Sprintf("job_%d", len(p.jobs)+1)
	}
	customStageIndex := slices.IndexFunc(job.Stages, func(stage am.Stage) bool {
		return stage.Name != mapStageName && stage.Name != reduceStageName
	})
	switch {
	case taskCount == 0 && job.hasTopology:
		return
	case taskCount == 0:
		p.reader.SetErrorAtPosition(position, "%s has no job.tasks", job.Name)
	case job.SubmitTime < 0 || job.SubmitTime > MaxTime:
		p.reader.SetErrorAtPosition(position,
			"%s: job.start.ms must be between 0 and 100 years, found %d", job.Name, job.SubmitTime)
	case job.copyCount > MaxJobs:
		p.reader.SetErrorAtPosition(position,
			"%s: job.count must be at most %d, found %d", job.Name, MaxJobs, job.copyCount)
	case job.Kind == kindMapReduce && customStageIndex >= 0:
		p.reader.SetErrorAtPosition(position, "%s: container.type must be map or reduce in a MapReduce job, found %q",
			job.Name, job.Stages[customStageIndex].Name)
	case job.Kind == kindStream && job.endTime > job.SubmitTime:
		setTaskDurations(job.Stages, clampDuration(job.endTime-job.SubmitTime))
	}
	if job.copyCount <= 1 {
		p.jobs = append(p.jobs, job.Job)
		return
	}
	if p.JobLimit == 0 && int64(len(p.jobs))+job.copyCount > MaxJobs {
		p.reader.SetErrorAtPosition(position, "%w", errTooManyJobs)
	}
	for i := int64(1); i <= job.copyCount && !p.hasReachedJobLimit() && p.reader.Err() == nil; i++ {
		jobCopy := job.Job
		jobCopy.Name = fmt.Sprintf("%s-%d", job.Name, i)
		p.jobs = append(p.jobs, jobCopy)
	}
}

func (p *slsParser) parseTask() {
	position := p.reader.Position()
	task := slsTask{
		stageKey:  stageKey{resource: p.DefaultTaskResource},
		duration:  unsetValue,
		startTime: unsetValue,
		endTime:   unsetValue,
	}
	for key := range p.reader.ObjectKeys() {
		p.parseTaskField(key, &task, position)
	}
	if task.duration == unsetValue {
		if task.startTime != unsetValue && task.endTime != unsetValue {
			task.duration = task.endTime - task.startTime
		} else {
			p.reader.SetErrorAtPosition(position,
				"this task requires container.duration.ms, or container.start.ms and container.end.ms")
		}
	}
	if task.duration <= 0 || task.duration > MaxTime {
		p.reader.SetErrorAtPosition(position,
			"the task duration must be between 1 ms and 100 years, found %d ms", task.duration)
	}
	task.name = cmp.Or(task.name, mapStageName)
	p.stages.addTasks(task.stageKey, max(task.count, 1), task.duration, p.internLocations(task.host))
	if task.count < 0 || p.stages.taskCount > MaxTasksPerJob {
		p.reader.SetErrorAtPosition(position,
			"invalid count %d: a job must have from 1 to %d tasks", task.count, MaxTasksPerJob)
	}
}

func (p *slsParser) parseTaskField(key []byte, task *slsTask, position source.Position) {
	switch string(key) {
	case "count":
		task.count = p.reader.ReadInt(1)
	case "container.host":
		task.host = p.reader.ReadInternedString()
	case "container.type":
		task.name = strings.ToLower(p.reader.ReadInternedString())
	case "container.duration.ms":
		task.duration = p.reader.ReadInt(unsetValue)
	case "duration.ms": // The legacy key. container.duration.ms takes precedence.
		duration := p.reader.ReadInt(unsetValue)
		if task.duration == unsetValue {
			task.duration = duration
		}
	case "container.start.ms":
		task.startTime = p.reader.ReadInt(unsetValue)
	case "container.end.ms":
		task.endTime = p.reader.ReadInt(unsetValue)
	case "container.request.delay":
		task.requestDelay = min(max(p.reader.ReadInt(0), 0), MaxTime)
	case "container.execution.type":
		p.checkExecutionType(p.reader.ReadInternedString(), position)
	case "container.priority", "container.allocation.id": // Neither affects the requests of SLS's ApplicationMasters.
		p.reader.SkipValue()
	default:
		p.parseResourceField(key, "container.", &task.resource, position)
	}
}

// checkExecutionType warns about any ExecutionType other than GUARANTEED.
func (p *parser) checkExecutionType(executionType string, position source.Position) {
	if executionType != "" && !strings.EqualFold(executionType, "GUARANTEED") {
		p.addNotModelledWarningOnce(position,
			"%s containers are not modelled; they run as GUARANTEED containers", executionType)
	}
}

// parseResourceField reads an amount into resources if key is prefix followed by a resource type. It skips any other
// key with a warning.
func (p *slsParser) parseResourceField(
	key []byte, prefix string, resources *messages.Resources, position source.Position,
) {
	resourceType, hasPrefix := bytes.CutPrefix(key, []byte(prefix))
	dimension := messages.FindDimension(string(resourceType), p.ResourceTypes)
	if hasPrefix && dimension >= 0 {
		readResourceAmount(p.reader, key, resources, dimension)
		return
	}
	if len(p.reportedUnknownKeys) < maxUnknownKeyWarnings && !p.reportedUnknownKeys[string(key)] {
		p.reportedUnknownKeys[string(key)] = true
		p.addWarning(position,
			"%q is neither an SLS trace key nor a resource type of this cluster, and is ignored", string(key))
	}
	p.reader.SkipValue()
}
