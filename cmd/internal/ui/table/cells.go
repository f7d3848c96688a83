package table

import (
	"fmt"
	"io"
	"reflect"
	"strings"

	"github.com/parquet-go/parquet-go"
)

// Cell is one value of a row whose columns are known only at run time.
type Cell struct {
	Column string
	Value  any // A string, a bool or a number.
}

// WriteCells writes rows as a table. There must be at least one, and all must have the same columns and value types.
func WriteCells(w io.Writer, format Format, rows [][]Cell) error {
	fields := make([]reflect.StructField, len(rows[0]))
	isUsed := map[string]bool{}
	for i, cell := range rows[0] {
		name := strings.ReplaceAll(cell.Column, ",", ";") // A comma would start the options of the tag.
		for isUsed[name] {
			name += "_"
		}
		isUsed[name] = true
		fields[i] = reflect.StructField{
			Name: fmt.Sprint("Column", i),
			Type: reflect.TypeOf(cell.Value),
			Tag:  reflect.StructTag(fmt.Sprintf("parquet:%q", name)),
		}
	}
	record := reflect.New(reflect.StructOf(fields)).Elem()
	writer := newWriterForSchema[any](w, format, parquet.SchemaOf(record.Interface()))
	for _, row := range rows {
		for i, cell := range row {
			record.Field(i).Set(reflect.ValueOf(cell.Value))
		}
		writer.AddRow(record.Interface())
	}
	return writer.Close()
}
