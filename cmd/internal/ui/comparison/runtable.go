package comparison

import (
	"bytes"
	"fmt"
	"path/filepath"
	"reflect"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
	"github.com/yarnlab/yarnlab/results"
)

// runTableSignature starts a run table in CSV.
const runTableSignature = "variant,seed,outcome,end_s,"

// checkRunTable returns the format that the extension of path selects, or an error if path must not be overwritten.
func checkRunTable(path string) (table.Format, error) {
	format, err := table.ParseFormat(strings.TrimPrefix(filepath.Ext(path), "."))
	if err != nil {
		return "", fmt.Errorf("--export %s: the file name must end in .csv or .parquet", path)
	}
	return format, checkReplaceable(path, func(content []byte) bool {
		return bytes.HasPrefix(content, []byte(runTableSignature)) || table.IsOwnParquetFile(content)
	})
}

func writeRunTable(comparison *results.Comparison, path string) error {
	format, err := checkRunTable(path)
	if err != nil {
		return err
	}
	var rows [][]table.Cell
	for _, variant := range comparison.Variants {
		for i := range variant.Runs {
			rows = append(rows, buildRunRow(comparison, variant, &variant.Runs[i]))
		}
	}
	var content bytes.Buffer
	if err := table.WriteCells(&content, format, rows); err != nil {
		return err
	}
	return writeFile(path, content.Bytes())
}

func buildRunRow(comparison *results.Comparison, variant *results.VariantResult, run *results.Run) []table.Cell {
	row := []table.Cell{
		{Column: "variant", Value: variant.Name},
		{Column: "seed", Value: run.Seed},
		{Column: "outcome", Value: run.Outcome},
		{Column: "end_s", Value: run.EndS},
	}
	for i := range comparison.Axes {
		axis := &comparison.Axes[i]
		row = append(row, table.Cell{Column: axis.Key, Value: convertSetting(axis, variant.Settings[axis.Key])})
	}
	for i, metric := range comparison.CustomMetrics {
		row = append(row, table.Cell{Column: metric.Name, Value: float64(run.Metrics[i])})
	}
	return appendFieldCells(row, "totals", reflect.ValueOf(run.Totals))
}

// convertSetting returns value as a number if every value of axis is one without a unit, and otherwise unchanged.
func convertSetting(axis *results.Axis, value string) any {
	for _, other := range axis.Values {
		if _, err := strconv.ParseFloat(other, 64); err != nil {
			return value
		}
	}
	number, _ := strconv.ParseFloat(value, 64) // It is one of axis.Values.
	return number
}

// appendFieldCells appends a cell for each number in value, named by its path in the summary, such as totals.job_s.p95.
// A metric that is added to the summary is thus exported too.
func appendFieldCells(row []table.Cell, path string, value reflect.Value) []table.Cell {
	switch {
	case value.CanInt() || value.CanFloat() || value.Type() == reflect.TypeFor[*float64]():
		return append(row, table.Cell{Column: path, Value: value.Interface()})
	case value.Kind() != reflect.Struct:
		return row
	}
	for field, fieldValue := range value.Fields() {
		fieldPath := path
		if !field.Anonymous {
			fieldPath += "." + field.Tag.Get("expr")
		}
		row = appendFieldCells(row, fieldPath, fieldValue)
	}
	return row
}
