package experiment

import (
	"fmt"
	"math"
	"strconv"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// minStepsPerRange is the minimum number of steps into which a range is divided, unless it is limited to integers.
const minStepsPerRange = 50

// dimension is one key that the search varies.
type dimension struct {
	key         string
	formatValue valueFormatter
}

// valueFormatter returns the --set value at fraction, from 0 to 1, of a range or a list of choices.
type valueFormatter func(fraction float64) string

// listDefaultVaryFlags returns the --vary flags that tune uses if none is given: the preemption settings of the
// scenario's scheduler.
func listDefaultVaryFlags(baseline *scenario.Scenario) []string {
	if _, ok := baseline.Settings.Scheduler.(*fair.Config); ok {
		const fairPrefix = "yarn.scheduler.fair."
		return []string{
			fairPrefix + "preemption=true",
			fairPrefix + "preemption.cluster-utilization-threshold=0..0.95",
			fairPrefix + "waitTimeBeforeKill=1000..60000",
			"queues.root.fairSharePreemptionTimeout=1..120",
			"queues.root.fairSharePreemptionThreshold=0.1..1",
			"queues.root.minSharePreemptionTimeout=1..120",
		}
	}
	const preemptionPrefix = "yarn.resourcemanager.monitor.capacity.preemption."
	return []string{
		"yarn.resourcemanager.scheduler.monitor.enable=true",
		preemptionPrefix + "total_preemption_per_round=0.05..1",
		preemptionPrefix + "natural_termination_factor=0.1..1",
		preemptionPrefix + "max_ignored_over_capacity=0..0.3",
		preemptionPrefix + "max_wait_before_kill=1000..60000",
		preemptionPrefix + "monitoring_interval=1000..10000",
		preemptionPrefix + "select_based_on_reserved_containers=false,true",
	}
}

// parseDimension parses a --vary flag: KEY=LOW..HIGH for a range, or KEY=A,B for a list of choices.
func parseDimension(varyFlag string) (dimension, error) {
	key, valueText, err := splitVaryFlag(varyFlag)
	if err != nil {
		return dimension{}, err
	}
	if !isRange(valueText) {
		return dimension{key: key, formatValue: newChoiceFormatter(splitValueList(valueText))}, nil
	}
	bounds, err := parseRange(valueText)
	if err != nil {
		return dimension{}, fmt.Errorf("--vary %s: %w", varyFlag, err)
	}
	formatValue := newRangeFormatter(bounds.low, bounds.high, bounds.isInteger, bounds.unit.formatValue)
	return dimension{key: key, formatValue: formatValue}, nil
}

func newChoiceFormatter(choices []string) valueFormatter {
	return func(fraction float64) string {
		index := int(fraction * float64(len(choices)))
		return choices[min(index, len(choices)-1)]
	}
}

// newRangeFormatter returns a formatter for the values from low to high. Values are rounded to a power of ten
// that leaves at most a few hundred steps, so that they are readable in a configuration file.
func newRangeFormatter(low, high float64, isInteger bool, formatNumber func(float64) string) valueFormatter {
	decimals := int(math.Ceil(math.Log10(minStepsPerRange / (high - low))))
	if isInteger {
		decimals = min(decimals, 0)
	}
	step := math.Pow10(-decimals)
	return func(fraction float64) string {
		// The range is extended by half a step at each end, so that low and high are as likely as any other value.
		stepCount := math.Round((low - step/2 + fraction*(high-low+step)) / step)
		// Parsing the decimal form avoids the rounding error of stepCount*step.
		value, _ := strconv.ParseFloat(fmt.Sprintf("%.0fe%d", stepCount, -decimals), 64)
		return formatNumber(min(max(value, low), high) + 0) // Adding zero converts -0 to 0.
	}
}
