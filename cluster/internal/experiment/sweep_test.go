package experiment

import (
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestSweepListsReadableValues(t *testing.T) {
	for _, test := range []struct {
		valueText string
		sweep     Sweep
		expected  string
	}{
		{valueText: "10..50", sweep: Sweep{StepCount: 5}, expected: "10 20 30 40 50"},
		{valueText: "4..30", sweep: Sweep{StepCount: 4}, expected: "4 13 21 30"},
		{valueText: "1..3", sweep: Sweep{StepCount: 9}, expected: "1 2 3"},
		{valueText: "0..1", sweep: Sweep{StepCount: 9}, expected: "0 0.125 0.25 0.375 0.5 0.625 0.75 0.875 1"},
		{valueText: "-0.2..0.2", sweep: Sweep{StepCount: 3}, expected: "-0.2 0 0.2"},
		{valueText: "0%..5%", sweep: Sweep{StepCount: 3}, expected: "0% 2.5% 5%"},
		{valueText: "30s..2m", sweep: Sweep{StepCount: 4}, expected: "30s 1m 1m30s 2m"},
		{valueText: "1GiB..4GiB", sweep: Sweep{StepCount: 4}, expected: "1GiB 2GiB 3GiB 4GiB"},
		{valueText: "0.001..1", sweep: Sweep{StepCount: 4, IsLogarithmic: true}, expected: "0.001 0.01 0.1 1"},
		{
			valueText: "0.5MiB/s..8GiB/s", sweep: Sweep{StepCount: 3, IsLogarithmic: true},
			expected: "0.5MiB/s 64MiB/s 8GiB/s",
		},
		{valueText: "1m..2m", expected: "1m..2m"},
		{valueText: "1m..2m,3m..4m", sweep: Sweep{StepCount: 3}, expected: "1m..2m 3m..4m"},
		{valueText: "../conf", sweep: Sweep{StepCount: 3}, expected: "../conf"},
	} {
		if actual := strings.Join(testutil.Must(test.sweep.listValues(test.valueText)), " "); actual != test.expected {
			t.Errorf("%s with %+v gives %s, expected %s", test.valueText, test.sweep, actual, test.expected)
		}
	}
}

func FuzzSweepValuesAscendWithinRange(f *testing.F) {
	for _, valueText := range []string{"1..99", "0.1..0.11", "1ms..1h", "1MiB..1TiB", "1w..2w", "9..1", "..", "1...2"} {
		f.Add(valueText, uint8(7), false)
		f.Add(valueText, uint8(200), true)
	}
	f.Fuzz(func(t *testing.T, valueText string, stepCount uint8, isLogarithmic bool) {
		sweep := Sweep{StepCount: int(stepCount), IsLogarithmic: isLogarithmic}
		variants, err := BuildVariants(scenario.Request{}, nil, []string{"key=" + valueText}, sweep)
		if err != nil || stepCount == 0 {
			return
		}
		axes := buildAxes(variants)
		if len(axes) != 1 || len(axes[0].Positions) != len(variants) || !slices.IsSorted(axes[0].Positions) {
			t.Errorf("axes %+v, expected one with %d ascending positions", axes, len(variants))
		}
	})
}
