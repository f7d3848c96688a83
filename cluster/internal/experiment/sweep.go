package experiment

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/results"
)

const (
	maxStepCount = 1000
	// roundingStepsPerGap bounds the rounding of a value: to at most this fraction of its distance from the previous.
	roundingStepsPerGap = 10
	integerTolerance    = 1e-6
)

// Sweep selects the values of each KEY=LOW..HIGH. cluster.Sweep documents the fields.
type Sweep struct {
	StepCount     int
	IsLogarithmic bool
}

func (s Sweep) validateFlags(varyFlags []string) error {
	hasRange := slices.ContainsFunc(varyFlags, func(varyFlag string) bool {
		_, valueText, _ := strings.Cut(varyFlag, "=")
		return isRange(valueText)
	})
	switch {
	case s == Sweep{}:
		return nil
	case s.StepCount < 2 || s.StepCount > maxStepCount:
		return fmt.Errorf("--steps must be from 2 to %d, got %d", maxStepCount, s.StepCount)
	case !hasRange:
		return errors.New("--steps requires a range, as in --vary KEY=LOW..HIGH")
	}
	return nil
}

// listValues returns the values of a --vary flag. Without steps, LOW..HIGH is one value, as a task's duration can be.
// A range of integers can have fewer values than steps.
func (s Sweep) listValues(valueText string) ([]string, error) {
	if s.StepCount == 0 || !isRange(valueText) {
		return splitValueList(valueText), nil
	}
	bounds, err := parseRange(valueText)
	if err != nil {
		return nil, err
	}
	if s.IsLogarithmic && bounds.low <= 0 {
		return nil, errors.New("--log-scale requires a LOW above zero")
	}
	values := []string{bounds.unit.formatValue(bounds.low)}
	for step := 1; step < s.StepCount-1; step++ {
		value := s.interpolateValue(bounds, step)
		decimals := int(math.Ceil(math.Log10(roundingStepsPerGap / (value - s.interpolateValue(bounds, step-1)))))
		if !s.IsLogarithmic {
			decimals++ // This keeps a value such as 0.125 exact.
		}
		if math.Abs(value-math.Round(value)) < integerTolerance {
			decimals = max(decimals, 0) // This keeps a value such as 2048 MiB exact.
		}
		if bounds.isInteger && bounds.unit.suffix == "" {
			decimals = min(decimals, 0)
		}
		values = append(values, bounds.unit.formatValue(roundToDecimals(value, decimals)))
	}
	return slices.Compact(append(values, bounds.unit.formatValue(bounds.high))), nil
}

func (s Sweep) interpolateValue(bounds valueRange, step int) float64 {
	fraction := float64(step) / float64(s.StepCount-1)
	if s.IsLogarithmic {
		return bounds.low * math.Pow(bounds.high/bounds.low, fraction)
	}
	return bounds.low + float64(fraction*(bounds.high-bounds.low))
}

// roundToDecimals rounds value to a multiple of 10 to the power of -decimals. Adding zero converts -0 to 0.
func roundToDecimals(value float64, decimals int) float64 {
	if decimals < 0 {
		return math.Round(value/math.Pow10(-decimals))*math.Pow10(-decimals) + 0
	}
	return math.Round(value*math.Pow10(decimals))/math.Pow10(decimals) + 0
}

func (v *Variant) indexSettings() map[string]string {
	valuesByKey := map[string]string{}
	for _, setting := range v.Settings {
		key, value, _ := strings.Cut(setting, "=")
		valuesByKey[key] = value
	}
	return valuesByKey
}

// buildAxes returns an axis for each key of the first variant's settings.
func buildAxes(variants []Variant) (axes []results.Axis) {
	for _, setting := range variants[0].Settings {
		key, _, _ := strings.Cut(setting, "=")
		axis := results.Axis{Key: key}
		isListed := map[string]bool{}
		for i := range variants {
			if value := variants[i].indexSettings()[key]; !isListed[value] {
				isListed[value] = true
				axis.Values = append(axis.Values, value)
			}
		}
		axis.Positions, _ = parseQuantities(axis.Values)
		axes = append(axes, axis)
	}
	return axes
}
