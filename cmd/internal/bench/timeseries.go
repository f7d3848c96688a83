package main

import (
	"cmp"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
)

// timeSeries is a list of samples. Its methods require a cumulative counter, in order of time.
type timeSeries []sample

type sample struct {
	timeMS, value float64
}

// computeIncrease returns how much the counter grew from startMS to endMS.
func (s timeSeries) computeIncrease(startMS, endMS float64) float64 {
	return s.findValueBefore(endMS) - s.findValueBefore(startMS)
}

// findValueBefore returns the value of the last sample before timeMS, or 0 if there is none.
func (s timeSeries) findValueBefore(timeMS float64) float64 {
	index, _ := slices.BinarySearchFunc(s, timeMS, func(a sample, t float64) int { return cmp.Compare(a.timeMS, t) })
	if index == 0 {
		return 0
	}
	return s[index-1].value
}

// readTimeSeries reads two columns of the CSV file at path. The result has at least one sample.
func readTimeSeries(path, timeColumn, valueColumn string) (timeSeries, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows, err := csv.NewReader(file).ReadAll()
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if len(rows) < 2 {
		return nil, fmt.Errorf("%s has no data rows", path)
	}
	timeIndex := slices.Index(rows[0], timeColumn)
	valueIndex := slices.Index(rows[0], valueColumn)
	if timeIndex < 0 || valueIndex < 0 {
		return nil, fmt.Errorf("%s has the columns %q, expected %s and %s", path, rows[0], timeColumn, valueColumn)
	}
	var series timeSeries
	for _, row := range rows[1:] {
		series = append(series, parseSample(row[timeIndex], row[valueIndex]))
	}
	return series, nil
}

func parseSample(timeText, valueText string) sample {
	return sample{timeMS: parseFloatOrNaN(timeText), value: parseFloatOrNaN(valueText)}
}

// parseFloatOrNaN returns NaN if text is not a number, so that the error is visible in the printed table.
func parseFloatOrNaN(text string) float64 {
	value, err := strconv.ParseFloat(text, 64)
	if err != nil {
		return math.NaN()
	}
	return value
}
