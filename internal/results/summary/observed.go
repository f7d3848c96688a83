package summary

import (
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// errorScale gives Totals.JobTimeError six decimals.
const errorScale = 1e6

// addObservedJobTimes sets the observed job time of each application of summary that has one, and their mean error.
func addObservedJobTimes(summary *results.Summary, jobTimesByName map[string]messages.Duration) {
	var errorSum, appCount float64
	// Sorted, because floating-point addition depends on the order.
	for _, name := range slices.Sorted(maps.Keys(jobTimesByName)) {
		app := summary.Apps[name]
		if app == nil || jobTimesByName[name] <= 0 {
			continue
		}
		app.ObservedJobS = messages.ConvertToSeconds(jobTimesByName[name])
		if relativeError, ok := summary.ComputeJobTimeError(app); ok {
			errorSum += math.Abs(relativeError)
			appCount++
		}
	}
	if appCount > 0 {
		summary.Totals.JobTimeError = new(math.Round(errorSum/appCount*errorScale) / errorScale)
	}
}
