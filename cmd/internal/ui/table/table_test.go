package table

import (
	"bytes"
	"math"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestCellsKeepNamesAndValuesInBothFormats(t *testing.T) {
	rows := [][]Cell{{
		{Column: "job_s.mean", Value: math.Inf(1)},
		{Column: "=a,b", Value: "=1+1"},
		{Column: "seed", Value: uint64(math.MaxUint64)},
		{Column: "seed", Value: (*float64)(nil)},
	}}
	var text strings.Builder
	const expectedText = "job_s.mean,'=a;b,seed,seed_\nInf,'=1+1,18446744073709551615,\n"
	if err := WriteCells(&text, FormatCSV, rows); err != nil || text.String() != expectedText {
		t.Errorf("CSV %q, error %v; expected %q", &text, err, expectedText)
	}

	type record struct {
		Mean float64 `parquet:"job_s.mean"`
		Text string  `parquet:"=a;b"`
	}
	var file bytes.Buffer
	if err := WriteCells(&file, FormatParquet, rows); err != nil || !IsOwnParquetFile(file.Bytes()) {
		t.Fatalf("error %v, expected a Parquet file with yarnlab's metadata", err)
	}
	actual := testutil.Must(parquet.Read[record](bytes.NewReader(file.Bytes()), int64(file.Len())))
	if expected := (record{Mean: math.Inf(1), Text: "=1+1"}); len(actual) != 1 || actual[0] != expected {
		t.Errorf("Parquet rows %+v, expected %+v", actual, expected)
	}
}
