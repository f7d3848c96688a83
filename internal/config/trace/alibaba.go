package trace

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// DefaultMachineMemoryMB is the default of Options.MachineMemoryMB. Alibaba does not publish the actual size.
	DefaultMachineMemoryMB = 256 << 10

	// alibabaResourceScale is one core in plan_cpu, and the memory of the largest machine in plan_mem.
	alibabaResourceScale = 100
	alibabaSuccessStatus = "Terminated"
)

var (
	// alibabaColumns are the columns of batch_task.csv in cluster-trace-v2018, which is published without a header.
	alibabaColumns = []string{
		"task_name", "instance_num", "job_name", "task_type", "status",
		"start_time", "end_time", "plan_cpu", "plan_mem",
	}
	alibabaStatuses = []string{alibabaSuccessStatus, "Running", "Waiting", "Failed", "Ready", "Cancelled"}
)

func isAlibabaRow(cells []string) bool {
	return len(cells) >= len(alibabaColumns) &&
		slices.Contains(alibabaStatuses, strings.TrimSpace(cells[slices.Index(alibabaColumns, "status")]))
}

func isAlibabaHeader(columnNames []string) bool {
	return slices.Contains(columnNames, "task_name") && slices.Contains(columnNames, "job_name")
}

func newAlibabaFormat(layout tableLayout) fileFormat {
	// The trace's documentation uses both names.
	if index := slices.Index(layout.columnNames, "inst_num"); index >= 0 {
		layout.columnNames[index] = "instance_num"
	}
	return fileFormat{
		description: "an Alibaba trace",
		parse:       func(p *parser, input io.Reader) error { return p.parseAlibaba(input, layout) },
	}
}

// alibabaParser reads one row per stage. Alibaba's task is a stage, and its instance is a task.
type alibabaParser struct {
	*parser
	jobIndexes map[string]int
	records    []alibabaRecord // records[i] belongs to jobs[i].
}

// alibabaRecord holds what is needed to complete a job once all its rows are known.
type alibabaRecord struct {
	endTimes     []messages.Time // By stage index.
	isIncomplete bool
}

func (p *parser) parseAlibaba(input io.Reader, layout tableLayout) error {
	alibaba := alibabaParser{parser: p, jobIndexes: map[string]int{}}
	if err := p.readTable(input, layout, alibabaColumns, alibaba.addRow); err != nil || p.hasTooManyJobs {
		return err
	}
	if err := alibaba.completeJobs(); err != nil {
		return err
	}
	earliestTime := p.findEarliestSubmitTime()
	for i := range p.jobs {
		p.jobs[i].SubmitTime -= earliestTime
	}
	p.addWarning(source.Position{File: p.fileName},
		"an Alibaba trace has only the times of stages and relative memory sizes, so each task takes as long as "+
			"its stage, and plan_mem is a percentage of machine_memory (%d MiB)", p.MachineMemoryMB)
	return nil
}

// addRow adds the stage in row. The rows of a job need not be adjacent, so JobLimit does not end the file.
func (p *alibabaParser) addRow(row *tableRow) bool {
	name := row.readName("job_name")
	jobIndex, exists := p.jobIndexes[name]
	if !exists {
		if p.hasReachedJobLimit() {
			return !p.hasTooManyJobs
		}
		jobIndex = len(p.jobs)
		p.jobIndexes[name] = jobIndex
		p.records = append(p.records, alibabaRecord{})
		p.jobs = append(p.jobs, Job{
			Name:       name,
			Line:       row.position.Line,
			SubmitTime: messages.Never,
			Kind:       kindBatch,
			AMResource: p.DefaultAMResource,
		})
	}
	job := &p.jobs[jobIndex]
	record := &p.records[jobIndex]
	if row.readText("status") != alibabaSuccessStatus || row.readText("instance_num") == "" {
		record.isIncomplete = true
		return true
	}
	startTime := row.readSeconds("start_time")
	endTime := row.readSeconds("end_time")
	// The time 0 stands for one outside the traced period.
	if startTime == 0 || endTime < startTime || row.readNumber("instance_num", 0, MaxTasksPerJob) == 0 {
		record.isIncomplete = true
		return true
	}
	taskCount := row.readCount("instance_num", 1, MaxTasksPerJob)
	job.Stages = append(job.Stages,
		newUniformStage(row.readName("task_name"), p.readTaskSize(row), taskCount, endTime-startTime))
	job.SubmitTime = min(job.SubmitTime, startTime)
	record.endTimes = append(record.endTimes, endTime)
	return true
}

// readTaskSize returns the default size for an amount that is missing or, as -1 or 101 in plan_mem, marked invalid.
func (p *alibabaParser) readTaskSize(row *tableRow) messages.Resources {
	readAmount := func(column string, maxValue float64, fullAmount, defaultAmount int64) int64 {
		value := 0.0
		if row.readText(column) != "" {
			value = row.readNumber(column, -1, math.MaxInt32)
		}
		if value <= 0 || value > maxValue {
			p.addWarningOnce(row.position, "tasks without a valid plan_cpu or plan_mem get the default size")
			return defaultAmount
		}
		return int64(math.Ceil(value * float64(fullAmount) / alibabaResourceScale))
	}
	size := p.DefaultTaskResource
	size.VCores = readAmount("plan_cpu", math.MaxInt32, 1, size.VCores)
	size.MemoryMB = readAmount("plan_mem", alibabaResourceScale, p.MachineMemoryMB, size.MemoryMB)
	return size
}

// completeJobs resolves the dependencies of each job, and removes the jobs that cannot be replayed.
func (p *alibabaParser) completeJobs() error {
	totalCount := len(p.jobs)
	keptCount := 0
	firstOmittedLine := 0
	for i := range p.jobs {
		job := &p.jobs[i]
		if err := p.resolveDependencies(job, p.records[i].isIncomplete); err != nil {
			return err
		}
		if p.records[i].isIncomplete || job.findStageCycle() != nil {
			firstOmittedLine = cmp.Or(firstOmittedLine, job.Line)
			continue
		}
		subtractDependencyWaits(job, p.records[i].endTimes)
		p.jobs[keptCount] = *job
		keptCount++
	}
	p.jobs = p.jobs[:keptCount]
	const format = "%d of %d jobs are omitted, first this one: a task is not Terminated, has no instances or " +
		"a time of 0 (outside the traced period), or the dependencies form a cycle"
	position := source.Position{File: p.fileName, Line: firstOmittedLine}
	switch keptCount {
	case totalCount:
	case 0:
		return source.Errorf(position, format, totalCount, totalCount)
	default:
		p.addWarning(position, format, totalCount-keptCount, totalCount)
	}
	return nil
}

// resolveDependencies sets After in each stage of job from the stage's name.
func (p *alibabaParser) resolveDependencies(job *Job, isIncomplete bool) error {
	if isIncomplete {
		return nil
	}
	position := source.Position{File: p.fileName, Line: job.Line}
	indexesByID := make(map[string]int, len(job.Stages))
	for i, stage := range job.Stages {
		id, _ := parseAlibabaTaskName(stage.Name)
		if other, exists := indexesByID[id]; exists {
			return source.Errorf(position, "the tasks %s and %s of %s have the same number or name",
				job.Stages[other].Name, stage.Name, job.Name)
		}
		indexesByID[id] = i
	}
	for i := range job.Stages {
		stage := &job.Stages[i]
		stage.After = []int{}
		_, dependencyIDs := parseAlibabaTaskName(stage.Name)
		for _, id := range dependencyIDs {
			if index, exists := indexesByID[id]; exists {
				stage.After = append(stage.After, index)
			} else {
				p.addWarningOnce(position, "dependencies on tasks that are not in the trace are ignored, "+
					"such as that of %s in %s on task %s", stage.Name, job.Name, id)
			}
		}
	}
	return nil
}

// parseAlibabaTaskName returns the number of a task and those of its dependencies: M5_3_4 is task 5, after 3 and 4. A
// name of another form, such as task_Nzg3 or MergeTask, is its own id and has no dependencies.
func parseAlibabaTaskName(name string) (id string, dependencyIDs []string) {
	isNotDigit := func(character rune) bool { return character < '0' || character > '9' }
	isNotNumber := func(text string) bool { return text == "" || strings.ContainsFunc(text, isNotDigit) }
	parts := strings.Split(name, "_")
	id = strings.TrimLeftFunc(parts[0], isNotDigit)
	if isNotNumber(id) {
		return name, nil
	}
	return id, slices.DeleteFunc(parts[1:], isNotNumber)
}

// subtractDependencyWaits limits each stage's duration to the time after its dependencies ended. start_time is when
// the stage was registered, which can precede that, and the run would otherwise count the wait twice.
func subtractDependencyWaits(job *Job, endTimes []messages.Time) {
	for i := range job.Stages {
		duration := job.Stages[i].Groups[0].MaxDuration
		for _, dependency := range job.Stages[i].After {
			duration = min(duration, endTimes[i]-endTimes[dependency])
		}
		setTaskDurations(job.Stages[i:i+1], max(duration, messages.Second)) // The resolution of the trace.
	}
}
