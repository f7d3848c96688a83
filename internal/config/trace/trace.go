// Package trace reads job traces (a CSV of jobs, Alibaba's batch_task.csv, SLS JSON, Rumen, SYNTH and SWIM) and the
// node files of Hadoop's Scheduler Load Simulator (SLS). It detects the format from the content, streams the file, and
// retains only the fields that a run needs.
//
// It may import the core packages, and jsonstream, plan and source of internal/config.
package trace

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	year = 365 * 24 * messages.Hour
	// minUnixTimestamp is about the start of 1990. A larger submit time is a Unix timestamp, because no trace that
	// starts at zero is that long.
	minUnixTimestamp = 20 * year
	// unsetValue marks a numeric field that the trace omits.
	unsetValue = -1
)

// The kinds of ApplicationMaster that the parsers treat specially.
const (
	kindBatch     = "batch"
	kindMapReduce = "mapreduce"
	kindStream    = "stream"
)

// Trace is the parsed content of a trace file.
type Trace struct {
	Jobs     []Job // In file order.
	Warnings []source.Warning
}

// Job is one application of a trace. Queue, User and Label are empty if the trace omits them.
type Job struct {
	Name               string
	Line               int // The line on which the job's definition starts.
	SubmitTime         messages.Time
	Queue, User, Label string
	Kind               string // The kind of ApplicationMaster.
	AMResource         messages.Resources
	Stages             []am.Stage
}

// Options configures ReadTrace, and supplies the values that a trace omits.
type Options struct {
	JobLimit      int      // The maximum number of jobs to read, or 0 for all.
	ResourceTypes []string // The cluster's custom resource types, in the order of Resources.Custom.
	// DefaultAMResource and DefaultTaskResource apply to the formats other than Rumen and SWIM.
	DefaultAMResource   messages.Resources
	DefaultTaskResource messages.Resources
	MapReduceSizes      MapReduceSizes // The defaults of Rumen and SWIM, which describe only MapReduce jobs.
	// KeepsShuffleWait includes a Rumen reduce's wait for the maps in its duration, like the Scheduler Load Simulator.
	KeepsShuffleWait bool
	SWIM             SWIMModel
	MachineMemoryMB  int64 // The memory of which an Alibaba trace's plan_mem is a percentage.
}

// MapReduceSizes holds the container sizes of a MapReduce job.
type MapReduceSizes struct{ AM, Map, Reduce messages.Resources }

// parser is the state that the parsers of all trace formats share while one file is read.
type parser struct {
	Options
	warningCollector
	files           *source.FileSet
	fileName        string
	format          fileFormat
	hasTooManyJobs  bool
	jobs            []Job
	locationsByHost map[string][]am.Location
}

// ReadTrace reads the trace file name, which may have any supported format.
func ReadTrace(files *source.FileSet, name string, options Options) (*Trace, error) {
	filePosition := source.Position{File: name}
	format, err := detectFormat(files, name)
	if err != nil {
		return nil, err
	}
	if format.parse == nil {
		return nil, source.Errorf(filePosition,
			"expected a trace (CSV, Alibaba, SLS JSON, Rumen, SYNTH or SWIM), found %s%s",
			format.description, format.usageHint)
	}
	input, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = input.Close() }()
	p := &parser{Options: options, files: files, fileName: name, format: format}
	p.locationsByHost = map[string][]am.Location{}
	if err := format.parse(p, input); err != nil {
		return nil, source.WrapWithPosition(filePosition, err)
	}
	switch {
	case p.hasTooManyJobs || len(p.jobs) > MaxJobs:
		return nil, source.WrapWithPosition(filePosition, errTooManyJobs)
	case len(p.jobs) == 0:
		return nil, source.Errorf(filePosition, "the trace contains no jobs")
	}
	if err := p.checkTaskCount(); err != nil {
		return nil, err
	}
	return &Trace{Jobs: p.jobs, Warnings: p.warnings}, nil
}

// normalizeSubmitTimes shifts submit times that are Unix timestamps, so that the earliest becomes zero. It reports
// whether it shifted them.
func (p *parser) normalizeSubmitTimes() bool {
	earliest := p.findEarliestSubmitTime()
	if earliest < minUnixTimestamp || len(p.jobs) == 0 {
		return false
	}
	for i := range p.jobs {
		p.jobs[i].SubmitTime -= earliest
	}
	return true
}

func (p *parser) findEarliestSubmitTime() messages.Time {
	earliest := messages.Never
	for i := range p.jobs {
		earliest = min(earliest, p.jobs[i].SubmitTime)
	}
	return earliest
}

// clampDuration limits duration to the valid range for a task, from 1 ms to MaxTime.
func clampDuration(duration messages.Duration) messages.Duration {
	return min(max(duration, messages.Millisecond), MaxTime)
}
