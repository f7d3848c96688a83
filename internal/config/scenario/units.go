package scenario

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

const mebibytesPerGibibyte = 1024

// Duration is emulated time in milliseconds. Its text form requires a unit, as in 500ms, 90s, 1h30m or 2d.
type Duration int64

// durationOrDefault returns *optional, or defaultValue if optional is nil.
func durationOrDefault(optional *Duration, defaultValue messages.Duration) messages.Duration {
	return messages.Duration(valueOrDefault(optional, Duration(defaultValue)))
}

// UnmarshalText implements encoding.TextUnmarshaler. It accepts the syntax of time.ParseDuration, extended with
// the units d and min, and rounds to milliseconds.
func (d *Duration) UnmarshalText(text []byte) error {
	// An imported workload has millions of durations, all in the syntax that needs none of the following.
	if parsed, err := time.ParseDuration(string(text)); err == nil && parsed%time.Millisecond == 0 {
		if milliseconds := parsed.Milliseconds(); 0 <= milliseconds && milliseconds <= trace.MaxTime {
			*d = Duration(milliseconds)
			return nil
		}
	}
	normalized := strings.ToLower(strings.ReplaceAll(string(text), " ", ""))
	if number, err := strconv.ParseFloat(normalized, 64); err == nil && number != 0 {
		return fmt.Errorf("%s needs a unit, as in %[1]ss or %[1]sm", text)
	}
	var milliseconds float64
	daysText, remainder, hasDays := strings.Cut(normalized, "d")
	if days, err := strconv.ParseFloat(daysText, 64); hasDays && err == nil {
		milliseconds = days * float64(24*messages.Hour)
		normalized = "0s" + remainder // The prefix makes an empty remainder valid.
	}
	parsed, err := time.ParseDuration(strings.Replace(normalized, "min", "m", 1))
	if err != nil {
		return fmt.Errorf("%q is not a duration such as 500ms, 90s, 1h30m or 2d", text)
	}
	milliseconds += float64(parsed) / float64(time.Millisecond)
	isInRange := milliseconds >= 0 && milliseconds <= float64(trace.MaxTime)
	switch {
	case !isInRange:
		return fmt.Errorf("%s is not between 0 and 100 years", text)
	case milliseconds > 0 && milliseconds < 1:
		return fmt.Errorf("%s is less than 1ms, the resolution of emulated time", text)
	}
	*d = Duration(math.Round(milliseconds))
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (d Duration) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// String formats d like time.Duration, but without trailing components of zero: 1h instead of 1h0m0s.
func (d Duration) String() string {
	text := (time.Duration(d) * time.Millisecond).String()
	if strings.HasSuffix(text, "m0s") {
		text = strings.TrimSuffix(text, "0s")
	}
	if strings.HasSuffix(text, "h0m") {
		text = strings.TrimSuffix(text, "0m")
	}
	return text
}

// DurationRange is an inclusive range of durations. Its text form is 1m..5m, or a single duration if Min equals Max.
type DurationRange struct{ Min, Max Duration }

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *DurationRange) UnmarshalText(text []byte) error {
	if err := (*DelayRange)(r).parseBounds(text); err != nil {
		return err
	}
	if r.Max == 0 || r.Min > r.Max {
		return fmt.Errorf("%s must be a positive duration, or a range MIN..MAX with MIN at most MAX", text)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (r DurationRange) MarshalText() ([]byte, error) {
	if r.Min == r.Max {
		return r.Max.MarshalText()
	}
	return fmt.Appendf(nil, "%s..%s", r.Min, r.Max), nil
}

// DelayRange is a [DurationRange] that may be 0s.
type DelayRange struct{ Min, Max Duration }

func (r *DelayRange) parseBounds(text []byte) error {
	minText, maxText, isRange := strings.Cut(string(text), "..")
	if !isRange {
		maxText = minText
	}
	return cmp.Or(r.Min.UnmarshalText([]byte(minText)), r.Max.UnmarshalText([]byte(maxText)))
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *DelayRange) UnmarshalText(text []byte) error {
	if err := r.parseBounds(text); err != nil {
		return err
	}
	if r.Min > r.Max {
		return fmt.Errorf("%s must be a duration, or a range MIN..MAX with MIN at most MAX", text)
	}
	return nil
}

// MarshalText implements encoding.TextMarshaler.
func (r DelayRange) MarshalText() ([]byte, error) { return DurationRange(r).MarshalText() }

// delayOrDefault returns *optional, or defaultValue if optional is nil.
func delayOrDefault(optional *DelayRange, defaultValue am.DurationRange) am.DurationRange {
	if optional == nil {
		return defaultValue
	}
	return am.DurationRange{Min: messages.Duration(optional.Min), Max: messages.Duration(optional.Max)}
}

// Memory is a size in MiB. Its text form requires a unit. As in Hadoop, MB and GB mean MiB and GiB.
type Memory int64

// unitPrefixes lists the binary prefixes in increasing order. Each is 2^10 times the previous one.
const unitPrefixes = "kmgtp"

// sizePattern captures the number and the unit prefix of a size.
var sizePattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)^\s*([0-9.]+)\s*(?:([` + unitPrefixes + `])i?b?)?\s*$`)
})

// parseMebibytes parses a size with a unit and returns it in MiB.
func parseMebibytes(text string) (float64, error) {
	match := sizePattern().FindStringSubmatch(text)
	if match == nil {
		return 0, fmt.Errorf("%q is not a size such as 512MiB or 16GiB", text)
	}
	unitPrefix := strings.ToLower(match[2])
	if unitPrefix == "" {
		return 0, fmt.Errorf("%s needs a unit, as in %[1]sMiB or %[1]sGiB", text)
	}
	number, err := strconv.ParseFloat(match[1], 64)
	exponent := 10 * (strings.Index(unitPrefixes, unitPrefix) - strings.Index(unitPrefixes, "m"))
	mebibytes := math.Ldexp(number, exponent)
	if err != nil || mebibytes <= 0 || mebibytes > math.MaxInt32 {
		return 0, fmt.Errorf("%s must be positive and less than 2PiB", text)
	}
	return mebibytes, nil
}

// UnmarshalText implements encoding.TextUnmarshaler. It rounds up to a multiple of 1 MiB.
func (m *Memory) UnmarshalText(text []byte) error {
	mebibytes, err := parseMebibytes(string(text))
	*m = Memory(math.Ceil(mebibytes))
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (m Memory) MarshalText() ([]byte, error) { return []byte(m.String()), nil }

// String formats m in GiB if that is exact, and otherwise in MiB.
func (m Memory) String() string {
	if m%mebibytesPerGibibyte == 0 {
		return fmt.Sprintf("%dGiB", m/mebibytesPerGibibyte)
	}
	return fmt.Sprintf("%dMiB", int64(m))
}

// DataRate is a throughput in MiB per second. Its text form is a size followed by /s, as in 4MiB/s.
type DataRate float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (r *DataRate) UnmarshalText(text []byte) error {
	mebibytes, err := parseMebibytes(strings.TrimSuffix(string(text), "/s"))
	*r = DataRate(mebibytes)
	return err
}

// MarshalText implements encoding.TextMarshaler.
func (r DataRate) MarshalText() ([]byte, error) {
	return []byte(strconv.FormatFloat(float64(r), 'f', -1, 64) + "MiB/s"), nil
}

// Percent is a fraction in [0, 1]. Its text form is 5% or 0.05.
type Percent float64

// UnmarshalText implements encoding.TextUnmarshaler.
func (p *Percent) UnmarshalText(text []byte) error {
	number, hasPercentSign := strings.CutSuffix(strings.TrimSpace(string(text)), "%")
	number = strings.TrimSpace(number)
	if hasPercentSign {
		number += "e-2" // Parsing and then dividing by 100 would round twice.
	}
	fraction, err := strconv.ParseFloat(number, 64)
	isInRange := fraction >= 0 && fraction <= 1
	if err != nil || !isInRange {
		return fmt.Errorf("%q is not a percentage from 0%% to 100%%", text)
	}
	*p = Percent(fraction)
	return nil
}

// MarshalText implements encoding.TextMarshaler. It writes a percentage if that parses back to exactly p, and otherwise
// a fraction.
func (p Percent) MarshalText() ([]byte, error) {
	text := fmt.Appendf(nil, "%.6g%%", float64(p)*100)
	var reparsed Percent
	if err := reparsed.UnmarshalText(text); err != nil || reparsed != p {
		text = strconv.AppendFloat(nil, float64(p), 'f', -1, 64)
	}
	return text, nil
}
