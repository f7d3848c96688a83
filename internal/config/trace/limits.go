package trace

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"github.com/yarnlab/yarnlab/internal/config/jsonstream"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// Limits on the input, far above the size of any real workload.
const (
	MaxNodes       = 1_000_000
	MaxJobs        = 5_000_000
	MaxTasksPerJob = 50_000_000
	// MaxTime is the upper limit for both timestamps and durations: 100 years.
	MaxTime = 100 * year

	// maxTraceTasks limits the tasks of all jobs of one trace.
	maxTraceTasks = 1_000_000_000
	// maxImpliedTasksPerJob limits the tasks that a SWIM job's byte counts imply.
	maxImpliedTasksPerJob = 5_000_000
	// maxListedTasksPerJob limits the task entries of an SLS or Rumen job, each of which takes memory.
	maxListedTasksPerJob = 1_000_000
	maxTableLineBytes    = 1 << 20

	// jobCountCheckThreshold is the number of jobs at which the records of the file are counted. MaxJobs jobs need
	// gigabytes of memory, so a file with more must be rejected long before they are all parsed.
	jobCountCheckThreshold = 200_000
)

var errTooManyJobs = fmt.Errorf("the trace contains more than %d jobs; read fewer with --limit", MaxJobs)

// hasReachedJobLimit reports whether parsing should stop, because JobLimit is reached or MaxJobs is exceeded.
func (p *parser) hasReachedJobLimit() bool {
	switch {
	case p.JobLimit > 0 && p.JobLimit <= MaxJobs:
		return len(p.jobs) >= p.JobLimit
	case len(p.jobs) > MaxJobs:
		p.hasTooManyJobs = true
	case len(p.jobs) == jobCountCheckThreshold:
		p.hasTooManyJobs = p.hasTooManyJobs || p.exceedsJobCount()
	}
	return p.hasTooManyJobs
}

// exceedsJobCount reports whether the file has more than MaxJobs records. It leaves errors for the parser to report.
func (p *parser) exceedsJobCount() bool {
	input, err := p.files.Open(p.fileName)
	if err != nil {
		return false
	}
	defer func() { _ = input.Close() }()
	return p.format.countRecords != nil && p.format.countRecords(input) > MaxJobs
}

// countJSONRecords returns the number of top-level values in input, up to MaxJobs+1.
func countJSONRecords(input io.Reader) (recordCount int) {
	reader := jsonstream.NewReader("", input)
	for range reader.Records() {
		reader.SkipValue()
		recordCount++
		if recordCount > MaxJobs {
			break
		}
	}
	return recordCount
}

// countTableRecords returns the number of lines in input that can be jobs, up to MaxJobs+1.
func countTableRecords(input io.Reader) int {
	recordCount := -maxHeaderLines
	scanner := bufio.NewScanner(normalizeLineEnds(bufio.NewReaderSize(input, detectionPrefixBytes)))
	scanner.Buffer(nil, maxTableLineBytes)
	for recordCount <= MaxJobs && scanner.Scan() {
		if line := scanner.Bytes(); bytes.ContainsAny(line, "0123456789") && line[0] != '#' {
			recordCount++
		}
	}
	return recordCount
}

// checkTaskCount returns an error at the job that exceeds MaxTasksPerJob, or with which the trace exceeds
// maxTraceTasks.
func (p *parser) checkTaskCount() error {
	var taskCount int64
	for i := range p.jobs {
		var jobTaskCount int64
		for _, stage := range p.jobs[i].Stages {
			jobTaskCount += int64(stage.TaskCount())
		}
		if jobTaskCount > MaxTasksPerJob {
			return source.Errorf(source.Position{File: p.fileName, Line: p.jobs[i].Line},
				"%s has more than %d tasks", p.jobs[i].Name, MaxTasksPerJob)
		}
		taskCount += jobTaskCount
		if taskCount > maxTraceTasks {
			return source.Errorf(source.Position{File: p.fileName, Line: p.jobs[i].Line},
				"the jobs up to %s have more than %d tasks in total; read fewer with --limit",
				p.jobs[i].Name, maxTraceTasks)
		}
	}
	return nil
}

// limitListedTasks stops reader if the task at taskIndex of a job's list exceeds maxListedTasksPerJob.
func limitListedTasks(reader *jsonstream.Reader, taskIndex int) {
	if taskIndex == maxListedTasksPerJob {
		reader.SetError("this job lists more than %d tasks", maxListedTasksPerJob)
	}
}

// checkNodeCount returns an error if the node file name has more than MaxNodes nodes, without storing any. It leaves
// other errors for the parser to report.
func checkNodeCount(files *source.FileSet, name string) error {
	input, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = input.Close() }()
	reader := jsonstream.NewReader(name, input)
	nodeCount := 0
	for range reader.Records() {
		for key := range reader.ObjectKeys() {
			if string(key) != "nodes" {
				reader.SkipValue()
				continue
			}
			for range reader.ArrayElements() {
				nodeCount++
				if nodeCount > MaxNodes {
					return source.Errorf(reader.Position(), "the file has more than %d nodes", MaxNodes)
				}
				reader.SkipValue()
			}
		}
	}
	return nil
}
