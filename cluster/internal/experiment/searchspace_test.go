package experiment

import (
	"slices"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func TestParseDimension(t *testing.T) {
	// The expected values are those at the fractions 0, 0.5 and 1.
	for valueText, expected := range map[string][]string{
		"0..1":           {"0", "0.5", "1"},
		"1..5":           {"1", "3", "5"},
		"1.0..2":         {"1", "1.5", "2"},
		"0%..10%":        {"0%", "5%", "10%"},
		"10s..50s":       {"10s", "30s", "50s"},
		"1GiB..3GiB":     {"1GiB", "2050MiB", "3GiB"},
		"a,[b, c],'d,e'": {"a", "[b, c]", "'d,e'"},
		"1s..2s,3s..4s":  {"1s..2s", "3s..4s", "3s..4s"},
	} {
		parsed := testutil.Must(parseDimension("key=" + valueText))
		actual := []string{parsed.formatValue(0), parsed.formatValue(0.5), parsed.formatValue(1)}
		if !slices.Equal(actual, expected) {
			t.Errorf("%s: values %q, expected %q", valueText, actual, expected)
		}
	}
}

func TestRangeFormatterStaysInRangeAndReachesLimits(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		low := rapid.Float64Range(-1e6, 1e6).Draw(t, "low")
		high := low + rapid.Float64Range(1e-3, 1e7).Draw(t, "width")
		formatExactly := func(value float64) string { return strconv.FormatFloat(value, 'g', -1, 64) }
		formatValue := newRangeFormatter(low, high, false, formatExactly)
		computeValue := func(fraction float64) float64 {
			return testutil.Must(strconv.ParseFloat(formatValue(fraction), 64))
		}
		if value := computeValue(rapid.Float64Range(0, 1).Draw(t, "fraction")); value < low || value > high {
			t.Fatalf("value %v is outside %v..%v", value, low, high)
		}
		if computeValue(0) != low || computeValue(1) != high {
			t.Fatalf("limits %v..%v, expected %v..%v", computeValue(0), computeValue(1), low, high)
		}
	})
}

func FuzzParseDimension(f *testing.F) {
	for _, varyFlag := range []string{"a=1..2", "a=0.5..1e9", "a=5s..2m", "a=1GiB..2GiB", `a={b: 1, c: 2},"d,e"`} {
		f.Add(varyFlag)
	}
	f.Fuzz(func(t *testing.T, varyFlag string) {
		parsed, err := parseDimension(varyFlag)
		if err != nil {
			return
		}
		value := parsed.formatValue(0.3)
		if parsed.key == "" || (strings.Contains(value, "NaN") && !strings.Contains(varyFlag, "NaN")) {
			t.Errorf("%q gives %q=%q, expected a key and a value other than NaN", varyFlag, parsed.key, value)
		}
	})
}
