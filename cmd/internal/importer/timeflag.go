package importer

import (
	"errors"
	"time"
)

// minuteLayout is the time layout of --from and --to that error messages use.
const minuteLayout = "2006-01-02T15:04"

var timeFlagLayouts = []string{time.RFC3339, minuteLayout, time.DateTime, "2006-01-02 15:04", time.DateOnly}

// TimeFlag is the pflag.Value of --from and --to. It stores the parsed time in *Time.
type TimeFlag struct{ *time.Time }

// Set parses a date, a date and time, or a duration before now. A time without a zone is in local time.
func (f TimeFlag) Set(text string) error {
	if age, err := time.ParseDuration(text); err == nil {
		*f.Time = time.Now().Add(-age)
		return nil
	}
	for _, layout := range timeFlagLayouts {
		if parsed, err := time.ParseInLocation(layout, text, time.Local); err == nil {
			*f.Time = parsed
			return nil
		}
	}
	return errors.New("expected a date (2025-03-31), a date and time (2025-03-31T08:00) or a duration before now (24h)")
}

// String returns "", so that the help shows no default value.
func (TimeFlag) String() string { return "" }

// Type returns the placeholder for the flag's value in the help.
func (TimeFlag) Type() string { return "TIME" }
