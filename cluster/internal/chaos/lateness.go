package chaos

import (
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// recoveryAllowanceS is the time that re-registration, retransmission and a new attempt may take after a fault.
const recoveryAllowanceS = 60

// findLateApp returns a failure for the first application that finishes later than the faults explain, or nil.
//
// An application's recovery starts at its submission, or at the end of the last fault that began before it finished.
// At worst, all work of the applications that are then unfinished has been lost. It may therefore take as long as those
// applications take in faultFree, from the first submission to the last finish, times maxSlowdown.
func findLateApp(input *scenario.Scenario, actual, faultFree *results.Summary, maxSlowdown float64) *finding {
	backlogsByRecoveryTime := map[float64]float64{}
	for _, spec := range input.Plan.Apps {
		app := actual.Apps[spec.Name]
		if app == nil || app.FinishS == nil {
			continue
		}
		recoveryS := max(app.SubmitS, findLastFaultEnd(input.Document.Faults, actual.Gaps, *app.FinishS))
		// The backlog includes the application itself, so this test saves computing it for nearly every application.
		if *app.FinishS <= recoveryS+maxSlowdown*computeJobTime(faultFree.Apps[spec.Name])+recoveryAllowanceS {
			continue
		}
		if _, isCached := backlogsByRecoveryTime[recoveryS]; !isCached {
			backlogsByRecoveryTime[recoveryS] = computeBacklog(actual, faultFree, recoveryS)
		}
		backlogS := backlogsByRecoveryTime[recoveryS]
		if deadlineS := math.Ceil(recoveryS + maxSlowdown*backlogS + recoveryAllowanceS); *app.FinishS > deadlineS {
			return &finding{
				kind: failureLate,
				description: fmt.Sprintf("%s finished at %.0f s, but no fault affected it after %.0f s, "+
					"and the apps that were then unfinished take %.0f s without faults",
					spec.Name, *app.FinishS, recoveryS, backlogS),
				condition: fmt.Sprintf("apps[%q].finish_s <= %.0f", spec.Name, deadlineS),
			}
		}
	}
	return nil
}

// findLastFaultEnd returns the time in seconds by which every transient fault and every gap that starts before finishS
// has ended, and the messages that it delayed have arrived.
func findLastFaultEnd(faults []scenario.Fault, gaps []results.Gap, finishS float64) (endS float64) {
	for _, fault := range faults {
		if fault.For == nil || messages.ConvertToSeconds(messages.Time(fault.At)) >= finishS {
			continue
		}
		endTime := fault.At + *fault.For
		for _, delay := range []*scenario.Duration{fault.Latency, fault.Jitter} {
			if delay != nil {
				endTime += *delay
			}
		}
		endS = max(endS, messages.ConvertToSeconds(messages.Time(endTime)))
	}
	for _, gap := range gaps {
		if gap.FromS < finishS {
			endS = max(endS, gap.ToS)
		}
	}
	return endS
}

// computeJobTime returns the seconds from the submission of app to its finish, or infinity if it did not finish.
func computeJobTime(app *results.App) float64 {
	if app == nil || app.State != results.StateFinished {
		return math.Inf(1)
	}
	return *app.FinishS - app.SubmitS
}

// computeBacklog returns the seconds that faultFree takes for the applications that are unfinished at nowS in actual.
func computeBacklog(actual, faultFree *results.Summary, nowS float64) float64 {
	firstSubmitS := nowS
	lastFinishS := 0.0
	for name, app := range actual.Apps {
		if app.SubmitS <= nowS && app.State != results.StateRejected && (app.FinishS == nil || *app.FinishS > nowS) {
			firstSubmitS = min(firstSubmitS, app.SubmitS)
			lastFinishS = max(lastFinishS, app.SubmitS+computeJobTime(faultFree.Apps[name]))
		}
	}
	return lastFinishS - firstSubmitS
}
