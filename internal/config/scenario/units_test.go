package scenario

import (
	"encoding"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/internal/testutil"
)

func assertTextRoundTrip[T interface {
	comparable
	encoding.TextMarshaler
}](t *rapid.T, expected T) {
	text := testutil.Must(expected.MarshalText())
	var actual T
	if err := any(&actual).(encoding.TextUnmarshaler).UnmarshalText(text); err != nil {
		t.Fatalf("unmarshaling %q: %v", text, err)
	}
	if actual != expected {
		t.Fatalf("unmarshaling %q: expected %v, actual %v", text, expected, actual)
	}
}

func TestUnitsRoundTripThroughText(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		assertTextRoundTrip(t, Duration(rapid.Int64Range(0, 1<<40).Draw(t, "milliseconds")))
		assertTextRoundTrip(t, Percent(rapid.Float64Range(0, 1).Draw(t, "fraction")))
		assertTextRoundTrip(t, Memory(rapid.Int64Range(1, 1<<30).Draw(t, "mebibytes")))
	})
}
