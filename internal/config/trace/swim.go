package trace

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/runes"
	"golang.org/x/text/transform"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// SWIMModel contains the parameters with which task counts and durations are estimated from the byte counts in a SWIM
// trace.
type SWIMModel struct {
	MapInputMB            int64             // Input per map task.
	ReduceDataMB          int64             // Shuffle plus output data per reduce task.
	TaskOverhead          messages.Duration // The part of a task's duration that is independent of its data.
	ThroughputMBPerSecond float64           // The processing rate of one task.
	DurationSpread        float64           // Maximum relative deviation of a task's duration from the estimate.
}

// DefaultSWIMModel contains the values for the parameters that a scenario does not set.
var DefaultSWIMModel = SWIMModel{
	MapInputMB:            128,
	ReduceDataMB:          1024,
	TaskOverhead:          10 * messages.Second,
	ThroughputMBPerSecond: 4,
	DurationSpread:        0.2,
}

const (
	bytesPerMB = 1 << 20
	// maxHeaderLines limits the number of title and column header lines before the first job.
	maxHeaderLines = 10
	// swimValueLimit is the exclusive upper bound of a numeric column.
	swimValueLimit = 1 << 62
)

// The indexes of the numeric columns, which follow the job name.
const (
	submitTimeColumn = iota
	interarrivalTimeColumn
	inputBytesColumn
	shuffleBytesColumn
	outputBytesColumn
	numericColumnCount
)

var numericColumnNames = [numericColumnCount]string{
	submitTimeColumn:       "submit time",
	interarrivalTimeColumn: "interarrival time",
	inputBytesColumn:       "input bytes",
	shuffleBytesColumn:     "shuffle bytes",
	outputBytesColumn:      "output bytes",
}

const totalRowErrorFormat = "%q appears to be a spreadsheet's total row; remove the line, or rename the job"

// totalRowNames are first cells that indicate a spreadsheet's total row.
var totalRowNames = []string{"total", "totals", "total:", "grand total", "sum"}

func (p *parser) parseSWIM(input io.Reader) error {
	limiter := source.NewRecordLimiter(input, maxTableLineBytes)
	reader := newSWIMRowReader(limiter)
	line := 0
	headerLineCount := 0
	var headerErr error // Set if the last line of column names is not SWIM's. It may yet turn out to be a title.
	for !p.hasReachedJobLimit() {
		limiter.StartRecord()
		row, err := reader.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return source.Errorf(source.Position{File: p.fileName, Line: parseErr.StartLine},
				"parsing the file as SWIM, because it does not start with { or [: %w", parseErr.Err)
		}
		if err == io.EOF {
			break
		}
		if err != nil {
			return source.WrapWithPosition(source.Position{File: p.fileName, Line: line + 1}, err)
		}
		line, _ = reader.FieldPos(0)
		position := source.Position{File: p.fileName, Line: line}
		if !slices.ContainsFunc(row, hasText) || strings.HasPrefix(row[0], "#") {
			continue
		}
		if len(p.jobs) == 0 && isHeaderRow(row) && headerLineCount < maxHeaderLines {
			headerLineCount++
			p.addWarningOnce(position, "lines before the first job are skipped as headers")
			if len(row) > numericColumnCount && hasText(row[numericColumnCount]) {
				headerErr = checkSWIMHeader(row, reader.Comma, position)
			}
			continue
		}
		if headerErr != nil {
			return headerErr
		}
		if err := p.addSWIMJob(row, position); err != nil {
			return err
		}
	}
	if len(p.jobs) == 0 {
		return errors.New("not a trace: the file is not JSON (SLS, Rumen, SYNTH), " +
			"has no header with job, submit_s and duration_s (CSV), and no line has a job name and five numbers (SWIM)")
	}
	p.normalizeSubmitTimes()
	p.addWarning(source.Position{File: p.fileName},
		"a SWIM trace contains only byte counts, so task counts and durations are estimates")
	return nil
}

// newSWIMRowReader returns a CSV reader of input. SWIM's delimiter is the tab, but spreadsheets and editors replace it,
// so the delimiter is detected from the start of input. It defaults to the space.
func newSWIMRowReader(input io.Reader) *csv.Reader {
	buffered := bufio.NewReaderSize(input, detectionPrefixBytes)
	prefix, _ := buffered.Peek(buffered.Size())
	for _, delimiter := range tableDelimiters {
		if bytes.Count(prefix, []byte{byte(delimiter)}) >= numericColumnCount {
			return newRowReader(buffered, delimiter)
		}
	}
	return newRowReader(buffered, ' ')
}

// isSWIMHeader reports whether columnNames can be those of SWIM, which has no standard header but is the only format
// with shuffle bytes. With the delimiter ' ', a name of several words shifts the columns.
func isSWIMHeader(columnNames []string, delimiter rune) bool {
	index := slices.IndexFunc(columnNames, func(name string) bool {
		return strings.Contains(strings.ToLower(name), "shuf")
	})
	return index == 1+shuffleBytesColumn || index >= 0 && delimiter == ' '
}

func checkSWIMHeader(columnNames []string, delimiter rune, position source.Position) error {
	if isSWIMHeader(columnNames, delimiter) {
		return nil
	}
	return source.Errorf(position, "the header is neither that of a CSV of jobs (%s, in any order) nor SWIM's "+
		"(name, %s); rename its columns or, if the file is SWIM, start this line with #",
		strings.Join(jobColumns, ", "), strings.Join(numericColumnNames[:], ", "))
}

// normalizeLineEnds converts the line ends of a file that has only CR, as Excel for Mac writes it.
func normalizeLineEnds(input *bufio.Reader) io.Reader {
	if prefix, _ := input.Peek(input.Size()); bytes.ContainsRune(prefix, '\n') || !bytes.ContainsRune(prefix, '\r') {
		return input
	}
	return transform.NewReader(input, runes.Map(replaceCarriageReturn))
}

func replaceCarriageReturn(character rune) rune {
	if character == '\r' {
		return '\n'
	}
	return character
}

func hasText(cell string) bool { return strings.TrimSpace(cell) != "" }

// isHeaderRow reports whether row is a title or contains column names. Two numbers suffice to make it a job, so that
// a malformed job is reported instead of skipped.
func isHeaderRow(row []string) bool {
	numberCount := 0
	for _, cell := range row[1:] {
		if _, err := strconv.ParseFloat(strings.TrimSpace(cell), 64); err == nil {
			numberCount++
		}
	}
	return numberCount < 2
}

// parseNumericColumns returns the numbers that follow the job name in row. Additional columns are ignored.
func parseNumericColumns(row []string, position source.Position) (values [numericColumnCount]float64, err error) {
	if len(row) <= numericColumnCount {
		return values, source.Errorf(position, "a SWIM job has %d columns (name, %s), but this line has %d",
			1+numericColumnCount, strings.Join(numericColumnNames[:], ", "), len(row))
	}
	for i, columnName := range numericColumnNames {
		cell := strings.TrimSpace(row[i+1])
		value, err := strconv.ParseFloat(cell, 64)
		isInRange := value >= 0 && value < swimValueLimit
		// Byte counts must be integers, because the dot in 740.000 may be a thousands separator.
		isByteCount := i >= inputBytesColumn
		if err != nil || !isInRange || isByteCount && (value != math.Trunc(value) || strings.HasSuffix(cell, ".000")) {
			return values, source.Errorf(position,
				"%s must be a non-negative number without separators, found %.40q", columnName, row[i+1])
		}
		values[i] = value
	}
	return values, nil
}

func (p *parser) addSWIMJob(row []string, position source.Position) error {
	values, err := parseNumericColumns(row, position)
	if err != nil {
		return err
	}
	submitTime := values[submitTimeColumn] * float64(messages.Second)
	job := Job{
		// The clone lets the garbage collector free the rest of the line.
		Name:       strings.Clone(strings.ToValidUTF8(strings.TrimSpace(row[0]), "?")),
		Line:       position.Line,
		SubmitTime: messages.Time(math.Round(submitTime)),
		Kind:       kindMapReduce,
		AMResource: p.MapReduceSizes.AM,
		Stages:     []am.Stage{p.estimateStage(mapStageName, values[inputBytesColumn], p.SWIM.MapInputMB)},
	}
	if values[shuffleBytesColumn] > 0 {
		reduceBytes := values[shuffleBytesColumn] + values[outputBytesColumn]
		job.Stages = append(job.Stages, p.estimateStage(reduceStageName, reduceBytes, p.SWIM.ReduceDataMB))
	}
	hasTooManyTasks := func(stage am.Stage) bool { return stage.Groups[0].TaskCount > maxImpliedTasksPerJob }
	switch {
	case job.Name == "":
		return source.Errorf(position, "this job has no name")
	case slices.Contains(totalRowNames, strings.ToLower(job.Name)):
		return source.Errorf(position, totalRowErrorFormat, job.Name)
	case submitTime > float64(MaxTime):
		return source.Errorf(position, "submit time %s exceeds 100 years; its unit must be seconds", row[1])
	case slices.ContainsFunc(job.Stages, hasTooManyTasks):
		return source.Errorf(position,
			"%s would have more than %d tasks; check that its sizes are bytes, or raise map_bytes and reduce_bytes",
			job.Name, maxImpliedTasksPerJob)
	}
	p.jobs = append(p.jobs, job)
	return nil
}

// estimateStage returns a stage that processes totalBytes in equal tasks of at most maxTaskMB each.
func (p *parser) estimateStage(name string, totalBytes float64, maxTaskMB int64) am.Stage {
	taskCount := max(math.Ceil(totalBytes/bytesPerMB/float64(maxTaskMB)), 1)
	processingSeconds := totalBytes / taskCount / bytesPerMB / p.SWIM.ThroughputMBPerSecond
	duration := min(float64(p.SWIM.TaskOverhead)+float64(processingSeconds*float64(messages.Second)), float64(MaxTime))
	tasks := am.TaskGroup{
		TaskCount:   int(min(taskCount, maxImpliedTasksPerJob+1)),
		MinDuration: max(messages.Duration(math.Round(duration*(1-p.SWIM.DurationSpread))), 1),
		MaxDuration: max(messages.Duration(math.Round(duration*(1+p.SWIM.DurationSpread))), 1),
	}
	size := p.MapReduceSizes.Map
	if name == reduceStageName {
		size = p.MapReduceSizes.Reduce
	}
	return am.Stage{Name: name, Size: size, Groups: []am.TaskGroup{tasks}}
}
