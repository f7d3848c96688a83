// Package textformat formats durations, memory sizes, counts and user-supplied text for messages and tables.
package textformat

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/dustin/go-humanize"
)

// FormatDuration formats seconds with its two largest units, such as "1m05s", or as "∞".
func FormatDuration(seconds float64) string {
	switch whole := int64(math.Round(seconds)); {
	case math.IsInf(seconds, 1):
		return "∞"
	case seconds < 10:
		return fmt.Sprintf("%gs", math.Round(seconds*10)/10)
	case whole < 60:
		return fmt.Sprintf("%ds", whole)
	case whole < 3600:
		return fmt.Sprintf("%dm%02ds", whole/60, whole%60)
	default:
		return fmt.Sprintf("%dh%02dm", whole/3600, whole%3600/60)
	}
}

// FormatMemory formats memoryMB in MiB, or in GiB from 1 GiB up.
func FormatMemory(memoryMB int64) string {
	if memoryMB < 1024 {
		return fmt.Sprintf("%d MiB", memoryMB)
	}
	return humanize.Commaf(math.Round(float64(memoryMB)/1024*100)/100) + " GiB"
}

// FormatInteger rounds value to an integer and formats it with thousands separators.
func FormatInteger(value float64) string { return humanize.Comma(int64(math.Round(value))) }

// FormatCount formats count with the singular or plural of noun, such as "1 app" or "1,200 apps".
func FormatCount[N int | int64](count N, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return humanize.Comma(int64(count)) + " " + noun + "s"
}

// QuoteUnprintable returns text unchanged, or quoted if it contains control characters that a terminal would interpret.
func QuoteUnprintable(text string) string {
	isUnprintable := func(r rune) bool { return !unicode.IsGraphic(r) || r == unicode.ReplacementChar }
	if strings.ContainsFunc(text, isUnprintable) {
		return strconv.QuoteToGraphic(text)
	}
	return text
}

// FormatResourceAmount formats an amount of the resource type with Hadoop's name resourceType, such as "2 GiB",
// "1 vcore" or "4 yarn.io/gpu".
func FormatResourceAmount(amount int64, resourceType string) string {
	switch resourceType {
	case "memory-mb":
		return FormatMemory(amount)
	case "vcores":
		return FormatCount(amount, "vcore")
	}
	return fmt.Sprintf("%d %s", amount, resourceType)
}
