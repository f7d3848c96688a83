package hadoop

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
)

// propertyReader reads typed values, like Hadoop's Configuration class. It keeps the first error and continues with
// default values, so that its callers need no error handling. Each read method marks its key as read, which excludes
// the key from reportUnreadKeys.
type propertyReader struct {
	properties *hadoopxml.Properties
	// readOnly disables the marking of keys. It is required after ParseSettings, when concurrent runs share
	// properties.
	readOnly       bool
	capacityQueues queueIndex // Nil until the Capacity Scheduler's queues are parsed.
	err            error
	warnings       []source.Warning
}

func (r *propertyReader) applyOverrides(overrides ...hadoopxml.Property) {
	for _, property := range overrides {
		r.properties.Set(property.Key, cmp.Or(property.RawValue, property.Value), property.Position)
	}
}

func (r *propertyReader) readProperty(key string) (hadoopxml.Property, bool) {
	if r.readOnly {
		return r.properties.Peek(key)
	}
	return r.properties.Get(key)
}

// isSet reports whether key has a value. It does not mark key as read.
func (r *propertyReader) isSet(key string) bool {
	_, ok := r.properties.Peek(key)
	return ok
}

// findFirstSetKey returns the first of keys that is set, or keys[0] if none is.
func (r *propertyReader) findFirstSetKey(keys ...string) string {
	for _, key := range keys {
		if r.isSet(key) {
			return key
		}
	}
	return keys[0]
}

// findPosition returns the source position of key, or the zero position if key is not set.
func (r *propertyReader) findPosition(key string) source.Position {
	property, _ := r.properties.Peek(key)
	return property.Position
}

// recordError keeps err, which may be nil, unless there is an earlier error.
func (r *propertyReader) recordError(err error) {
	if r.err == nil {
		r.err = err
	}
}

func (r *propertyReader) rejectInput(position source.Position, format string, args ...any) {
	r.recordError(source.Errorf(position, format, args...))
}

// rejectKey records the error "KEY: MESSAGE" at the position of key.
func (r *propertyReader) rejectKey(key, format string, args ...any) {
	r.rejectInput(r.findPosition(key), "%s: %s", key, fmt.Sprintf(format, args...))
}

func (r *propertyReader) addWarning(position source.Position, format string, args ...any) {
	r.warnings = append(r.warnings, source.Warningf(position, format, args...))
}

// warnAboutKey adds the warning "KEY MESSAGE" at the position of key. The key is the subject of the sentence.
func (r *propertyReader) warnAboutKey(key, format string, args ...any) {
	r.addWarning(r.findPosition(key), "%s %s", key, fmt.Sprintf(format, args...))
}

// warnNotModelled is warnAboutKey for a warning of kind source.WarningNotModelled.
func (r *propertyReader) warnNotModelled(key, format string, args ...any) {
	r.warnAboutKey(key, format, args...)
	r.warnings[len(r.warnings)-1].Kind = source.WarningNotModelled
}

func (r *propertyReader) readString(key, defaultValue string) string {
	if property, ok := r.readProperty(key); ok {
		return property.Value
	}
	return defaultValue
}

// readList reads a comma-separated list. It returns nil if key is not set.
func (r *propertyReader) readList(key string) []string { return splitList(r.readString(key, ""), ",") }

// splitList splits text at separator, trims each item, and drops empty items.
func splitList(text, separator string) []string {
	var items []string
	for item := range strings.SplitSeq(text, separator) {
		if trimmed := strings.TrimSpace(item); trimmed != "" {
			items = append(items, trimmed)
		}
	}
	return items
}

// readBool reads true or false. Hadoop uses the default for any other value, so that is a warning and not an error.
func (r *propertyReader) readBool(key string, defaultValue bool) bool {
	switch value := r.readString(key, ""); strings.ToLower(value) {
	case "true":
		return true
	case "false":
		return false
	case "":
	default:
		r.warnAboutKey(key, "is %q, which is neither true nor false: Hadoop uses %t", value, defaultValue)
	}
	return defaultValue
}

// readInt reads a Java int, which has 32 bits.
func (r *propertyReader) readInt(key string, defaultValue int) int {
	return int(r.readInteger(key, int64(defaultValue), 32))
}

// readLong reads a Java long, which has 64 bits.
func (r *propertyReader) readLong(key string, defaultValue int64) int64 {
	return r.readInteger(key, defaultValue, 64)
}

// readInteger reads a decimal integer, or a hexadecimal one with the prefix 0x.
func (r *propertyReader) readInteger(key string, defaultValue int64, bitSize int) int64 {
	property, ok := r.readProperty(key)
	if !ok {
		return defaultValue
	}
	base := 10
	if strings.HasPrefix(strings.ToLower(strings.TrimPrefix(property.Value, "-")), "0x") {
		base = 0
	}
	value, err := strconv.ParseInt(property.Value, base, bitSize)
	if err != nil {
		r.rejectKey(key, "%q is not a %d-bit integer", property.Value, bitSize)
		return defaultValue
	}
	return value
}

func (r *propertyReader) readPositiveLong(key string, defaultValue int64) int64 {
	value := r.readLong(key, defaultValue)
	if value <= 0 {
		r.rejectKey(key, "must be greater than 0, got %d", value)
		return defaultValue
	}
	return value
}

// readDuration reads a positive number of milliseconds, or a duration with a unit, such as "15m".
func (r *propertyReader) readDuration(key string, defaultValue messages.Duration) messages.Duration {
	duration, err := time.ParseDuration(r.readString(key, ""))
	if err == nil && duration >= time.Millisecond {
		return duration.Milliseconds()
	}
	return r.readPositiveLong(key, defaultValue)
}

// readFloat reads a Java float, which has 32 bits.
func (r *propertyReader) readFloat(key string, defaultValue float32) float32 {
	return float32(r.readNumber(key, float64(defaultValue), 32))
}

// readDouble reads a Java double, which has 64 bits.
func (r *propertyReader) readDouble(key string, defaultValue float64) float64 {
	return r.readNumber(key, defaultValue, 64)
}

func (r *propertyReader) readNumber(key string, defaultValue float64, bitSize int) float64 {
	property, ok := r.readProperty(key)
	if !ok {
		return defaultValue
	}
	value, ok := parseJavaNumber(property.Value, bitSize)
	if !ok {
		r.rejectKey(key, "%q is not a number", property.Value)
		return defaultValue
	}
	return value
}

// parseJavaNumber parses a finite floating-point number in Java's syntax, which allows a type suffix as in "0.5f".
func parseJavaNumber(text string, bitSize int) (float64, bool) {
	if last := len(text) - 1; last >= 0 && strings.ContainsRune("fFdD", rune(text[last])) {
		text = text[:last]
	}
	value, err := strconv.ParseFloat(text, bitSize)
	return value, err == nil && !math.IsNaN(value) && !math.IsInf(value, 0) && !strings.Contains(text, "_")
}
