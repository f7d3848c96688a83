package rmlog

import (
	"bytes"
	"time"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/record"
	"github.com/yarnlab/yarnlab/messages"
)

const exampleTimestamp = "2025-03-31 08:00:00,000"

// dateLayouts has the dates of log4j's ISO8601 format, which Hadoop's files use, and of Hadoop's console format.
var dateLayouts = []string{time.DateOnly, "2006/01/02", "06/01/02"}

// clock parses timestamps. It caches the last date, because time.Parse is too slow for every line.
type clock struct {
	dateText []byte
	midnight messages.Time
}

// findTimestamp returns the first timestamp in text, as milliseconds since 1970 in the log's own time zone.
func (c *clock) findTimestamp(text []byte) (timestamp messages.Time, ok bool) {
	const hourLength = len(" 15")
	for offset := 0; ; {
		colonIndex := bytes.IndexByte(text[offset:], ':')
		if colonIndex < 0 {
			return 0, false
		}
		dateEnd := offset + colonIndex - hourLength
		offset += colonIndex + 1
		if dateEnd <= 0 {
			continue
		}
		if timeOfDay, ok := parseTimeOfDay(text[dateEnd+1:]); ok && c.parseDate(text[:dateEnd]) {
			return c.midnight + timeOfDay, true
		}
	}
}

// parseDate sets c.midnight from the date at the end of text, and reports whether there is one.
func (c *clock) parseDate(text []byte) bool {
	if c.dateText != nil && bytes.HasSuffix(text, c.dateText) {
		return true
	}
	for _, layout := range dateLayouts {
		dateText := text[max(len(text)-len(layout), 0):]
		date, err := time.Parse(layout, string(dateText))
		if err == nil && date.UnixMilli() != 0 && record.CheckTimestamp("date", date.UnixMilli()) == nil {
			c.dateText = bytes.Clone(dateText)
			c.midnight = date.UnixMilli()
			return true
		}
	}
	return false
}

// parseTimeOfDay parses 15:04:05 at the start of text, and the milliseconds that may follow a comma or a dot.
func parseTimeOfDay(text []byte) (timeOfDay messages.Duration, ok bool) {
	const secondsLength = len("15:04:05")
	if len(text) < secondsLength || text[2] != ':' || text[5] != ':' {
		return 0, false
	}
	for i, unit := range [...]messages.Duration{messages.Hour, messages.Minute, messages.Second} {
		number, remainder, _ := record.CutNumber(text[3*i : 3*i+2])
		if len(remainder) > 0 {
			return 0, false
		}
		timeOfDay += number * unit
	}
	if fraction := text[secondsLength:]; len(fraction) > 3 && (fraction[0] == ',' || fraction[0] == '.') {
		milliseconds, _, _ := record.CutNumber(fraction[1:4])
		timeOfDay += milliseconds
	}
	return timeOfDay, true
}
