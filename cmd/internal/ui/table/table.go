// Package table writes rows as CSV or Parquet. It imports no other yarnlab package.
package table

import (
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Format is the file format of a table, and also its file name extension.
type Format string

// The values of Format.
const (
	FormatCSV     Format = "csv"
	FormatParquet Format = "parquet"
)

// ParseFormat parses "csv" or "parquet", ignoring case and surrounding white space.
func ParseFormat(name string) (Format, error) {
	format := Format(strings.ToLower(strings.TrimSpace(name)))
	if format != FormatCSV && format != FormatParquet {
		return "", fmt.Errorf("export format must be %s or %s, not %q", FormatCSV, FormatParquet, name)
	}
	return format, nil
}

// The metadata entry of every Parquet file that this package writes.
const (
	generatorKey  = "generator"
	generatorName = "yarnlab"
)

// IsOwnParquetFile reports whether this package wrote content as Parquet.
func IsOwnParquetFile(content []byte) bool {
	file, err := parquet.OpenFile(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return false
	}
	generator, _ := file.Lookup(generatorKey)
	return generator == generatorName
}

// maxRowsPerRowGroup limits the memory of a Parquet writer, which buffers a whole row group.
const maxRowsPerRowGroup = 1 << 20

// Writer streams rows as CSV or Parquet. In both formats, the parquet tags of Row define the columns. After the
// first error it discards rows, and Close returns that error.
type Writer[Row any] struct {
	writeRow   func(Row) error
	finishFile func() error
	err        error
}

// NewWriter returns a writer whose columns are the fields of the struct Row.
func NewWriter[Row any](w io.Writer, format Format) *Writer[Row] {
	return newWriterForSchema[Row](w, format, parquet.SchemaOf(new(Row)))
}

func newWriterForSchema[Row any](w io.Writer, format Format, schema *parquet.Schema) *Writer[Row] {
	if format == FormatCSV {
		return newCSVWriter[Row](w, schema)
	}
	return newParquetWriter[Row](w, schema)
}

// AddRow appends row to the table.
func (t *Writer[Row]) AddRow(row Row) {
	if t.err == nil {
		t.err = t.writeRow(row)
	}
}

// Close flushes the table. It does not close the underlying writer.
func (t *Writer[Row]) Close() error { return errors.Join(t.err, t.finishFile()) }

func newParquetWriter[Row any](w io.Writer, schema *parquet.Schema) *Writer[Row] {
	parquetWriter := parquet.NewGenericWriter[Row](w, schema, parquet.KeyValueMetadata(generatorKey, generatorName),
		parquet.Compression(&parquet.Zstd), parquet.MaxRowsPerRowGroup(maxRowsPerRowGroup))
	return &Writer[Row]{
		writeRow: func(row Row) error {
			_, err := parquetWriter.Write([]Row{row})
			return err
		},
		finishFile: parquetWriter.Close,
	}
}

func newCSVWriter[Row any](w io.Writer, schema *parquet.Schema) *Writer[Row] {
	csvWriter := csv.NewWriter(w)
	var cells []string // The header, and then reused for each row.
	var isUnsigned []bool
	for _, field := range schema.Fields() {
		isUnsigned = append(isUnsigned, field.GoType().Kind() == reflect.Uint64)
		cells = append(cells, escapeFormula(field.Name()))
	}
	headerErr := csvWriter.Write(cells)
	var values parquet.Row
	return &Writer[Row]{
		writeRow: func(row Row) error {
			values = schema.Deconstruct(values[:0], row)
			for i, value := range values {
				cells[i] = formatCSVCell(value, isUnsigned[i])
			}
			return csvWriter.Write(cells)
		},
		finishFile: func() error {
			csvWriter.Flush()
			return csvWriter.Error()
		},
		err: headerErr,
	}
}

func formatCSVCell(value parquet.Value, isUnsigned bool) string {
	switch {
	case value.IsNull():
		return ""
	case value.Kind() == parquet.Double && math.IsInf(value.Double(), 1):
		return "Inf" // A spreadsheet would evaluate +Inf as a formula.
	case value.Kind() == parquet.Double:
		return strconv.FormatFloat(value.Double(), 'f', -1, 64)
	case isUnsigned:
		return strconv.FormatUint(value.Uint64(), 10)
	case value.Kind() == parquet.ByteArray:
		return escapeFormula(value.String())
	}
	return value.String()
}

// escapeFormula prefixes an apostrophe to text if a spreadsheet would evaluate it as a formula. Text that starts with
// an apostrophe also gets one, so removing a leading apostrophe always restores the original.
func escapeFormula(text string) string {
	const escapedPrefixes = "=+-@\t\r\n'"
	trimmed := strings.TrimLeft(text, " ")
	if trimmed != "" && strings.ContainsRune(escapedPrefixes, rune(trimmed[0])) {
		return "'" + text
	}
	return text
}
