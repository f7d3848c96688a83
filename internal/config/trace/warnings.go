package trace

import "github.com/yarnlab/yarnlab/internal/config/source"

// warningCollector accumulates the warnings about one file.
type warningCollector struct {
	warnings    []source.Warning
	seenFormats map[string]bool
}

func (c *warningCollector) addWarning(position source.Position, format string, args ...any) {
	c.warnings = append(c.warnings, source.Warningf(position, format, args...))
}

// addWarningOnce adds a warning unless it has already added one with the same format string, so that a condition
// that affects many jobs is reported only at its first position.
func (c *warningCollector) addWarningOnce(position source.Position, format string, args ...any) {
	if c.seenFormats[format] {
		return
	}
	if c.seenFormats == nil {
		c.seenFormats = map[string]bool{}
	}
	c.seenFormats[format] = true
	c.addWarning(position, format, args...)
}

// addNotModelledWarningOnce is like addWarningOnce, for a warning of kind source.WarningNotModelled.
func (c *warningCollector) addNotModelledWarningOnce(position source.Position, format string, args ...any) {
	if !c.seenFormats[format] {
		c.addWarningOnce(position, format, args...)
		c.warnings[len(c.warnings)-1].Kind = source.WarningNotModelled
	}
}
