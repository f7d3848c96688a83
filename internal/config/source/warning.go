package source

import "fmt"

// WarningKind classifies a Warning, so that callers need not inspect its text.
type WarningKind uint8

const (
	// WarningIgnoredSetting is the default kind: a part of the input is ignored, adjusted or assumed.
	WarningIgnoredSetting WarningKind = iota
	// WarningNotModelled marks input that is valid for Hadoop, but uses a feature that yarnlab does not model.
	WarningNotModelled
)

// Warning is a diagnostic about the input that does not prevent a run.
type Warning struct {
	Position Position    `json:"position,omitzero"`
	Text     string      `json:"text"`
	Kind     WarningKind `json:"-"`
	// MisspeltKey and IntendedKey are set if the warning is about a property that is probably misspelt.
	MisspeltKey string `json:"-"`
	IntendedKey string `json:"-"`
}

// Warningf returns a Warning of the default kind. position may be zero.
func Warningf(position Position, format string, args ...any) Warning {
	return Warning{Position: position, Text: fmt.Sprintf(format, args...)}
}

// String returns "file:line: text", with control characters escaped.
func (w Warning) String() string { return w.Position.formatMessage(w.Text) }
