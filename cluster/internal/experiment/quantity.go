package experiment

import (
	"encoding"
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// unit converts between one kind of value in a --vary flag and a number.
type unit struct {
	parseValue  func(text string) (value float64, ok bool)
	formatValue func(value float64) string
	// isPlain is true for a decimal number, with or without suffix.
	isPlain bool
	suffix  string
}

// units lists the kinds of quantities, in the order in which they are tried. The suffix w marks a queue weight.
var units = []unit{
	newPlainUnit(""),
	newPlainUnit("%"),
	newPlainUnit("w"),
	{
		parseValue:  parseQuantity[scenario.Duration],
		formatValue: func(milliseconds float64) string { return scenario.Duration(milliseconds).String() },
	},
	{
		parseValue:  parseQuantity[scenario.Memory],
		formatValue: func(mebibytes float64) string { return scenario.Memory(mebibytes).String() },
	},
	{
		parseValue:  parseQuantity[scenario.DataRate],
		formatValue: formatDataRate,
	},
}

func formatDataRate(mebibytes float64) string {
	if mebibytes != math.Trunc(mebibytes) {
		return strconv.FormatFloat(mebibytes, 'f', -1, 64) + "MiB/s"
	}
	return scenario.Memory(mebibytes).String() + "/s"
}

var decimalPattern = regexp.MustCompile(`^-?[0-9]*\.?[0-9]+$`)

func newPlainUnit(suffix string) unit {
	return unit{
		parseValue: func(text string) (float64, bool) {
			number, hasSuffix := strings.CutSuffix(text, suffix)
			value, err := strconv.ParseFloat(number, 64)
			return value, hasSuffix && err == nil && decimalPattern.MatchString(number)
		},
		formatValue: func(value float64) string { return strconv.FormatFloat(value, 'f', -1, 64) + suffix },
		isPlain:     true,
		suffix:      suffix,
	}
}

func parseQuantity[T ~int64 | ~float64, Pointer interface {
	*T
	encoding.TextUnmarshaler
}](text string) (float64, bool) {
	var value T
	err := Pointer(&value).UnmarshalText([]byte(text))
	return float64(value), err == nil
}

// parseQuantities parses texts in the first unit that accepts all of them. values is nil if there is none.
func parseQuantities(texts []string) (values []float64, commonUnit unit) {
	for _, candidate := range units {
		values = nil
		for _, text := range texts {
			if value, ok := candidate.parseValue(strings.TrimSpace(text)); ok {
				values = append(values, value)
			}
		}
		if len(values) == len(texts) {
			return values, candidate
		}
	}
	return nil, unit{}
}

// valueRange is the LOW..HIGH of a --vary flag.
type valueRange struct {
	low, high float64
	unit      unit
	isInteger bool
}

// isRange reports whether valueText has the form LOW..HIGH, rather than that of a list, a mapping or a path.
func isRange(valueText string) bool {
	return strings.Contains(valueText, "..") && !strings.Contains(valueText, "../") &&
		!strings.ContainsAny(valueText, `,[{"'`)
}

// parseRange limits a range of plain numbers to integers if neither bound has a decimal point, except for 0..1.
func parseRange(valueText string) (valueRange, error) {
	lowText, highText, _ := strings.Cut(valueText, "..")
	values, commonUnit := parseQuantities([]string{lowText, highText})
	if values == nil || values[0] >= values[1] || math.IsInf(values[1]-values[0], 0) {
		return valueRange{}, errors.New("LOW must be less than HIGH, and both must be numbers, durations, " +
			"memory sizes or data rates, as in 0.1..0.9, 5s..2m or 1GiB..8GiB")
	}
	bounds := valueRange{low: values[0], high: values[1], unit: commonUnit}
	isFractional := strings.Contains(lowText+highText, ".") || bounds.low == 0 && bounds.high == 1
	bounds.isInteger = !commonUnit.isPlain || !isFractional
	return bounds, nil
}
