package trace

import (
	"fmt"
	"io"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// rumenParser parses the MapReduce job histories that Hadoop's Rumen tool writes.
type rumenParser struct {
	*parser
	reader            *jsonstream.Reader
	stages            stageBuilder
	reduces           []taskAttempt // The reduces of the current job.
	lastMapFinishTime messages.Time // In the current job.
	skippedTaskCount  int           // Tasks without a finished attempt.
}

// rumenJob is a Job and the container sizes of its tasks. The sizes are applied at the end of the job, because
// jobProperties may follow the tasks.
type rumenJob struct {
	Job
	mapResource, reduceResource messages.Resources
}

// taskAttempt is one execution of a task.
type taskAttempt struct {
	host                  string
	startTime, finishTime messages.Time
	shuffleFinishTime     messages.Time // Not positive if the trace has none.
	succeeded             bool
}

func (p *parser) parseRumen(input io.Reader) error {
	registerRumenRedactor(p.files, p.fileName)
	rumen := &rumenParser{parser: p, reader: jsonstream.NewReader(p.fileName, input)}
	for position := range rumen.reader.Records() {
		job := rumen.parseJob(position)
		rumen.addJob(job, position)
		if p.hasReachedJobLimit() {
			break
		}
	}
	if rumen.skippedTaskCount > 0 {
		p.addWarning(source.Position{File: p.fileName},
			"%d tasks have no finished attempt, and are skipped", rumen.skippedTaskCount)
	}
	p.normalizeSubmitTimes()
	return rumen.reader.Err()
}

// registerRumenRedactor limits the stored copy of a trace to the values that parseJob reads. A job's jobProperties are
// its whole configuration, with any credentials in it.
func registerRumenRedactor(files *source.FileSet, name string) {
	files.SetRedactor(name, func(w io.Writer, _ source.AllowList) error {
		rumen := &rumenParser{parser: &parser{locationsByHost: map[string][]am.Location{}}}
		return jsonstream.CopyReadValues(w, files, name, func(reader *jsonstream.Reader) {
			rumen.reader = reader
			rumen.parseJob(source.Position{})
			rumen.addReduces()
			rumen.stages.buildAndReset()
		})
	})
}

func (p *rumenParser) parseJob(position source.Position) rumenJob {
	job := rumenJob{
		Job:            Job{Line: position.Line, SubmitTime: unsetValue, Kind: kindMapReduce},
		mapResource:    p.MapReduceSizes.Map,
		reduceResource: p.MapReduceSizes.Reduce,
	}
	job.AMResource = p.MapReduceSizes.AM
	for key := range p.reader.ObjectKeys() {
		switch string(key) {
		case "jobID":
			job.Name = p.reader.ReadString()
		case "user":
			job.User = p.reader.ReadInternedString()
		case "queue":
			job.Queue = p.reader.ReadInternedString()
		case "submitTime":
			job.SubmitTime = p.reader.ReadInt(unsetValue)
		case "mapTasks":
			p.parseTasks(mapStageName)
		case "reduceTasks":
			p.parseTasks(reduceStageName)
		case "jobProperties":
			p.parseJobProperties(&job)
		default:
			p.reader.SkipValue()
		}
	}
	return job
}

// addJob validates job and appends it, with the tasks that were parsed since the previous job.
func (p *rumenParser) addJob(job rumenJob, position source.Position) {
	if job.Name == "" {
		job.Name = fmt.Sprintf("job_%d", len(p.jobs)+1)
	}
	if job.SubmitTime < 0 || job.SubmitTime > MaxTime {
		p.reader.SetErrorAtPosition(position, "%s has no valid submitTime", job.Name)
	}
	p.addReduces()
	job.Stages = p.stages.buildAndReset()
	if len(job.Stages) == 0 {
		p.addWarning(position, "%s ran no tasks, and is skipped", job.Name)
		return
	}
	for i := range job.Stages {
		stage := &job.Stages[i]
		if stage.Name == reduceStageName {
			stage.Size = job.reduceResource
		} else {
			stage.Size = job.mapResource
		}
	}
	p.jobs = append(p.jobs, job.Job)
}

// parseJobProperties reads the container sizes from the job's configuration.
func (p *rumenParser) parseJobProperties(job *rumenJob) {
	targetByKey := map[string]*int64{
		"mapreduce.map.memory.mb":                   &job.mapResource.MemoryMB,
		"mapreduce.map.cpu.vcores":                  &job.mapResource.VCores,
		"mapreduce.reduce.memory.mb":                &job.reduceResource.MemoryMB,
		"mapreduce.reduce.cpu.vcores":               &job.reduceResource.VCores,
		"yarn.app.mapreduce.am.resource.mb":         &job.AMResource.MemoryMB,
		"yarn.app.mapreduce.am.resource.cpu-vcores": &job.AMResource.VCores,
	}
	for key := range p.reader.ObjectKeys() {
		target := targetByKey[string(key)]
		if target == nil {
			p.reader.SkipValue()
			continue
		}
		amount := p.reader.ReadInt(unsetValue)
		if amount > 0 { // MapReduce writes -1 for the default.
			*target = amount
		}
	}
}

func (p *rumenParser) parseTasks(stageName string) {
	for taskIndex := range p.reader.ArrayElements() {
		limitListedTasks(p.reader, taskIndex)
		var attempt taskAttempt
		for key := range p.reader.ObjectKeys() {
			if string(key) == "attempts" {
				attempt = p.selectAttempt()
			} else {
				p.reader.SkipValue()
			}
		}
		switch {
		case attempt.finishTime == 0:
			p.skippedTaskCount++
		case stageName == reduceStageName:
			p.reduces = append(p.reduces, attempt)
		default:
			p.lastMapFinishTime = max(p.lastMapFinishTime, attempt.finishTime)
			p.addTask(mapStageName, attempt)
		}
	}
}

func (p *rumenParser) addTask(stageName string, attempt taskAttempt) {
	duration := clampDuration(attempt.finishTime - attempt.startTime)
	p.stages.addTasks(stageKey{name: stageName}, 1, duration, p.internLocations(attempt.host))
}

// addReduces adds the reduces of the current job. The simulation reproduces the wait of a reduce for the last map, so
// that wait is not part of its duration. A map can run again after a reduce has read its output.
func (p *rumenParser) addReduces() {
	for _, attempt := range p.reduces {
		waitEndTime := p.lastMapFinishTime
		if attempt.shuffleFinishTime > 0 {
			waitEndTime = min(waitEndTime, attempt.shuffleFinishTime)
		}
		if !p.KeepsShuffleWait && waitEndTime <= attempt.finishTime {
			attempt.startTime = max(attempt.startTime, waitEndTime)
		}
		p.addTask(reduceStageName, attempt)
	}
	p.reduces = p.reduces[:0]
	p.lastMapFinishTime = 0
}

// selectAttempt parses the attempts of a task. It returns the last successful attempt, otherwise the last finished
// attempt, otherwise the zero value.
func (p *rumenParser) selectAttempt() (selected taskAttempt) {
	for range p.reader.ArrayElements() {
		attempt := p.parseAttempt()
		isFinished := attempt.startTime > 0 && attempt.finishTime >= attempt.startTime
		if isFinished && (attempt.succeeded || !selected.succeeded) {
			selected = attempt
		}
	}
	return selected
}

func (p *rumenParser) parseAttempt() (attempt taskAttempt) {
	for key := range p.reader.ObjectKeys() {
		switch string(key) {
		case "hostName":
			attempt.host = p.reader.ReadInternedString()
		case "startTime":
			attempt.startTime = p.reader.ReadInt(unsetValue)
		case "finishTime":
			attempt.finishTime = p.reader.ReadInt(unsetValue)
		case "shuffleFinished":
			attempt.shuffleFinishTime = p.reader.ReadInt(unsetValue)
		case "result":
			attempt.succeeded = strings.EqualFold(p.reader.ReadInternedString(), "SUCCESS")
		default:
			p.reader.SkipValue()
		}
	}
	return attempt
}
