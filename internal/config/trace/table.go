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

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// tableDelimiters are the cell separators of a delimited trace, in the order in which they are tried.
const tableDelimiters = "\t;|,"

// tableLayout describes a delimited trace whose columns have names.
type tableLayout struct {
	delimiter   rune
	headerLine  int      // 0 if the file has no header.
	columnNames []string // In lower case.
}

// detectTableFormat returns the format of a file that starts with prefix, if it is a CSV of jobs or an Alibaba trace.
func detectTableFormat(prefix []byte) (fileFormat, bool) {
	for _, delimiter := range tableDelimiters {
		reader := newRowReader(bufio.NewReaderSize(bytes.NewReader(prefix), detectionPrefixBytes), delimiter)
		for range maxHeaderLines {
			cells, err := readRow(reader)
			if err != nil {
				break
			}
			layout := tableLayout{delimiter: delimiter}
			layout.headerLine, _ = reader.FieldPos(0)
			for _, cell := range cells {
				layout.columnNames = append(layout.columnNames, strings.ToLower(strings.TrimSpace(cell)))
			}
			switch {
			case isAlibabaRow(cells):
				return newAlibabaFormat(tableLayout{delimiter: delimiter, columnNames: alibabaColumns}), true
			case isAlibabaHeader(layout.columnNames):
				return newAlibabaFormat(layout), true
			case isJobCSVHeader(layout.columnNames):
				return newJobCSVFormat(layout), true
			}
		}
	}
	return fileFormat{}, false
}

func newRowReader(input *bufio.Reader, delimiter rune) *csv.Reader {
	reader := csv.NewReader(normalizeLineEnds(input))
	reader.Comma = delimiter
	reader.FieldsPerRecord = -1
	reader.ReuseRecord = true
	reader.TrimLeadingSpace = delimiter != '\t'
	return reader
}

// readRow returns the next row that is neither blank nor a comment.
func readRow(reader *csv.Reader) ([]string, error) {
	for {
		cells, err := reader.Read()
		if err != nil || slices.ContainsFunc(cells, hasText) && !strings.HasPrefix(cells[0], "#") {
			return cells, err
		}
	}
}

// tableRow is one line of a table. Its methods keep the first error in err, so that a caller checks once per row.
type tableRow struct {
	columnIndexes map[string]int
	cells         []string
	position      source.Position
	err           error
}

// readTable calls addRow for each row after the header, until that returns false or sets an error.
func (p *parser) readTable(input io.Reader, layout tableLayout, requiredColumns []string, addRow func(*tableRow) bool,
) error {
	row := &tableRow{position: source.Position{File: p.fileName, Line: layout.headerLine}}
	row.indexColumns(layout.columnNames, requiredColumns)
	limiter := source.NewRecordLimiter(input, maxTableLineBytes)
	reader := newRowReader(bufio.NewReaderSize(limiter, detectionPrefixBytes), layout.delimiter)
	for hasMore := true; hasMore && row.err == nil; {
		limiter.StartRecord()
		cells, err := reader.Read()
		if parseErr, ok := errors.AsType[*csv.ParseError](err); ok {
			return source.Errorf(source.Position{File: p.fileName, Line: parseErr.StartLine}, "%w", parseErr.Err)
		}
		if err == io.EOF {
			break
		}
		if err != nil {
			return source.WrapWithPosition(source.Position{File: p.fileName, Line: row.position.Line + 1}, err)
		}
		row.position.Line, _ = reader.FieldPos(0)
		row.cells = cells
		columnCount := len(layout.columnNames)
		switch {
		case row.position.Line <= layout.headerLine || !slices.ContainsFunc(cells, hasText):
		case strings.HasPrefix(cells[0], "#") && len(cells) != columnCount: // With all columns, it is a job's name.
		case len(cells) < columnCount || slices.ContainsFunc(cells[columnCount:], hasText):
			row.setError("expected %d columns, found %d", columnCount, len(cells))
		default:
			hasMore = addRow(row)
		}
	}
	return row.err
}

func (r *tableRow) indexColumns(columnNames, requiredColumns []string) {
	r.columnIndexes = map[string]int{}
	for i, name := range columnNames {
		if name != "" && r.hasColumn(name) {
			r.setError("the header has the column %.40q twice", name)
		}
		r.columnIndexes[name] = i
	}
	for _, name := range requiredColumns {
		if !r.hasColumn(name) {
			r.setError("the header lacks the column %s; this format requires %s",
				name, strings.Join(requiredColumns, ", "))
		}
	}
}

func (r *tableRow) setError(format string, args ...any) {
	if r.err == nil {
		r.err = source.Errorf(r.position, format, args...)
	}
}

func (r *tableRow) hasColumn(column string) bool {
	_, exists := r.columnIndexes[column]
	return exists
}

// readText returns the cell in column, or "" if there is no such column. The result does not retain the line.
func (r *tableRow) readText(column string) string {
	index, exists := r.columnIndexes[column]
	if !exists {
		return ""
	}
	return strings.Clone(strings.ToValidUTF8(strings.TrimSpace(r.cells[index]), "?"))
}

// readName is readText for a cell that must not be empty.
func (r *tableRow) readName(column string) string {
	name := r.readText(column)
	if name == "" {
		r.setError("%s is empty", column)
	}
	return name
}

// readNumber returns the number in column, which must be from low to high.
func (r *tableRow) readNumber(column string, low, high float64) float64 {
	text := r.readText(column)
	value, err := strconv.ParseFloat(text, 64)
	isInRange := value >= low && value <= high
	if err != nil || !isInRange {
		r.setError("%s must be a number from %.0f to %.0f, without a unit or separators, found %.40q",
			column, low, high, text)
		return low
	}
	return value
}

// readCount returns the integer in column, which must be from 1 to high, or defaultValue if the cell is empty.
func (r *tableRow) readCount(column string, defaultValue, high int64) int64 {
	text := r.readText(column)
	if text == "" {
		return defaultValue
	}
	value := r.readNumber(column, 1, float64(high))
	// The dot in 4.000 may be a thousands separator.
	if value != math.Trunc(value) || strings.HasSuffix(text, ".000") {
		r.setError("%s must be an integer without separators, found %.40q", column, text)
	}
	return int64(value)
}

// readSeconds returns the time in column, whose unit is the second.
func (r *tableRow) readSeconds(column string) messages.Duration {
	seconds := r.readNumber(column, 0, messages.ConvertToSeconds(MaxTime))
	return messages.Duration(math.Round(seconds * float64(messages.Second)))
}
