package trace

import (
	"cmp"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

var (
	requiredJobColumns = []string{"job", "submit_s", "duration_s"}
	jobColumns         = slices.Concat(requiredJobColumns,
		[]string{"tasks", "memory_mb", "vcores", "queue", "user", "kind", "stage", "after"})
)

// isJobCSVHeader reports whether columnNames is meant as the header of a CSV of jobs. Two known columns suffice, so
// that a missing one is reported by name.
func isJobCSVHeader(columnNames []string) bool {
	knownCount := 0
	for _, name := range jobColumns {
		if slices.Contains(columnNames, name) {
			knownCount++
		}
	}
	return knownCount >= 2 && (slices.Contains(columnNames, "duration_s") || !isSWIMHeader(columnNames, ','))
}

func newJobCSVFormat(layout tableLayout) fileFormat {
	format := fileFormat{
		description: "a CSV of jobs",
		parse:       func(p *parser, input io.Reader) error { return p.parseJobCSV(input, layout) },
	}
	if !slices.Contains(layout.columnNames, "stage") {
		format.countRecords = countTableRecords
	}
	return format
}

// jobCSVParser reads a CSV with one row per job or, if it has the column stage, per stage.
type jobCSVParser struct {
	*parser
	jobIndexes   map[string]int   // By job name, if the rows are stages.
	stageIndexes map[jobStage]int // Indexes in Job.Stages.
	dependencies []stageDependencies
}

// jobStage identifies a stage by the index of its job and its name.
type jobStage struct {
	jobIndex  int
	stageName string
}

// stageDependencies is the cell after of one row. It is resolved last, because it can name a stage of a later row.
type stageDependencies struct {
	jobStage
	names    []string
	position source.Position
}

func (p *parser) parseJobCSV(input io.Reader, layout tableLayout) error {
	headerPosition := source.Position{File: p.fileName, Line: layout.headerLine}
	for _, name := range layout.columnNames {
		if name != "" && !slices.Contains(jobColumns, name) {
			p.addWarning(headerPosition, "the column %.40q is ignored; %s",
				name, source.FormatSuggestion(name, jobColumns))
		}
	}
	if slices.Contains(layout.columnNames, "after") && !slices.Contains(layout.columnNames, "stage") {
		return source.Errorf(headerPosition, "the column after names stages, so it requires the column stage")
	}
	csvParser := jobCSVParser{parser: p, jobIndexes: map[string]int{}, stageIndexes: map[jobStage]int{}}
	if err := p.readTable(input, layout, requiredJobColumns, csvParser.addRow); err != nil {
		return err
	}
	p.normalizeSubmitTimes()
	return csvParser.resolveDependencies()
}

// addRow adds the job or stage in row, and reports whether further rows are needed.
func (p *jobCSVParser) addRow(row *tableRow) bool {
	name := row.readName("job")
	hasStageRows := row.hasColumn("stage")
	jobIndex, exists := p.jobIndexes[name]
	if !exists {
		if p.hasReachedJobLimit() {
			return hasStageRows && !p.hasTooManyJobs // A later row may belong to one of the jobs so far.
		}
		jobIndex = len(p.jobs)
		p.jobs = append(p.jobs, p.readJob(row, name))
	}
	job := &p.jobs[jobIndex]
	if exists {
		checkSameJob(row, job)
	}
	job.Stages = append(job.Stages, p.readStage(row))
	if hasStageRows {
		p.jobIndexes[name] = jobIndex
		p.indexStage(row, jobIndex)
	}
	return hasStageRows || !p.hasReachedJobLimit()
}

func (p *jobCSVParser) readJob(row *tableRow, name string) Job {
	if slices.Contains(totalRowNames, strings.ToLower(name)) {
		row.setError(totalRowErrorFormat, name)
	}
	return Job{
		Name:       name,
		Line:       row.position.Line,
		SubmitTime: row.readSeconds("submit_s"),
		Queue:      row.readText("queue"),
		User:       row.readText("user"),
		Kind:       cmp.Or(row.readText("kind"), kindBatch),
		AMResource: p.DefaultAMResource,
	}
}

// checkSameJob sets an error if row, a further stage of job, contradicts the job's first row.
func checkSameJob(row *tableRow, job *Job) {
	const format = "%s differs from line %d, the first row of %s; repeat that value, or leave the cell empty"
	if row.readText("submit_s") != "" && row.readSeconds("submit_s") != job.SubmitTime {
		row.setError(format, "submit_s", job.Line, job.Name)
	}
	checkText := func(column, expected string) {
		if text := row.readText(column); text != "" && text != expected {
			row.setError(format, column, job.Line, job.Name)
		}
	}
	checkText("queue", job.Queue)
	checkText("user", job.User)
	checkText("kind", job.Kind)
}

func (p *jobCSVParser) readStage(row *tableRow) am.Stage {
	size := p.DefaultTaskResource
	size.MemoryMB = row.readCount("memory_mb", size.MemoryMB, math.MaxInt32)
	size.VCores = row.readCount("vcores", size.VCores, math.MaxInt32)
	taskCount := row.readCount("tasks", 1, MaxTasksPerJob)
	return newUniformStage(row.readText("stage"), size, taskCount, row.readSeconds("duration_s"))
}

// indexStage records the name and the dependencies of the last stage of the job at jobIndex.
func (p *jobCSVParser) indexStage(row *tableRow, jobIndex int) {
	job := &p.jobs[jobIndex]
	key := jobStage{jobIndex: jobIndex, stageName: row.readName("stage")}
	if _, exists := p.stageIndexes[key]; exists {
		row.setError("%s already has a stage named %s", job.Name, key.stageName)
	}
	p.stageIndexes[key] = len(job.Stages) - 1
	if row.hasColumn("after") {
		isSeparator := func(character rune) bool { return strings.ContainsRune(tableDelimiters, character) }
		names := strings.FieldsFunc(row.readText("after"), isSeparator)
		p.dependencies = append(p.dependencies, stageDependencies{jobStage: key, names: names, position: row.position})
	}
}

func (p *jobCSVParser) resolveDependencies() error {
	for _, entry := range p.dependencies {
		job := &p.jobs[entry.jobIndex]
		indexes := []int{} // An empty slice makes the stage a root.
		for _, name := range entry.names {
			index, exists := p.stageIndexes[jobStage{jobIndex: entry.jobIndex, stageName: strings.TrimSpace(name)}]
			if !exists {
				return source.Errorf(entry.position,
					"after: %s has no stage named %.40q; separate several names with semicolons", job.Name, name)
			}
			indexes = append(indexes, index)
		}
		job.Stages[p.stageIndexes[entry.jobStage]].After = indexes
	}
	for i := 0; i < len(p.jobs) && p.dependencies != nil; i++ {
		job := &p.jobs[i]
		if names := job.findStageCycle(); names != nil {
			return source.Errorf(source.Position{File: p.fileName, Line: job.Line},
				"the stages of %s form a cycle: %s after %s", job.Name, strings.Join(names, " after "), names[0])
		}
	}
	return nil
}
