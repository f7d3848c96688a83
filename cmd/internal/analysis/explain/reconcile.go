package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// reconcileWithJournal fills in the Explanation. It uses the simulated diagnosis as far as that agrees with
// journalSnapshot, and the journal otherwise. It reports whether the application is waiting and the simulation is
// close enough to the run to search for a fix. storedScenario may be nil.
func (q *waitQuery) reconcileWithJournal(storedScenario *scenario.Scenario, journalSnapshot allocationSnapshot) bool {
	q.TimeSeconds = messages.ConvertToSeconds(q.time)
	if !q.isAppActive() {
		q.Headline = q.describeInactiveApp()
		return false
	}
	simulated := q.simulatedDiagnosis
	recorded := q.diagnoseFromJournal(storedScenario, &journalSnapshot)
	selected := recorded
	canSearch := false
	switch {
	case simulated == nil:
	case q.simulatedSnapshot.digest == journalSnapshot.digest:
		selected = simulated
		canSearch = true
	case simulated.reason != recorded.reason:
		q.addNote("The simulation differs from this run, which can happen for a live run: at this time its "+
			"reason is %s. This explanation therefore uses only the journal, and no fix was searched for.",
			simulated.reason)
	case q.simulatedSnapshot.hasSameAllocations(&journalSnapshot):
		q.addNote("The simulation differs from this run in timing, which is normal for a live run. At this time " +
			"it has the same reason and the same allocations as the journal, so the simulated values are used.")
		selected = simulated
		canSearch = true
	default:
		q.addNote("The simulation differs from this run, which can happen for a live run, but has the same reason at " +
			"this time. The reason and the allocations are from the journal; the preemption status and the fix are " +
			"from the simulation.")
		recorded.preemptionStatus = simulated.preemptionStatus
		recorded.preemptionDetails = simulated.preemptionDetails
		canSearch = true
	}
	q.applyDiagnosis(selected, &journalSnapshot)
	return canSearch && selected.reason != messages.ReasonNone
}

// applyDiagnosis copies selected into the Explanation and formats the headline.
func (q *waitQuery) applyDiagnosis(selected *diagnosis, journalSnapshot *allocationSnapshot) {
	q.Reason = selected.reason.String()
	q.Preemption = selected.preemptionStatus
	q.Causes = selected.causes
	q.Mechanisms = selected.mechanisms
	q.Holders = selected.holders
	if selected.reason == messages.ReasonNone {
		q.Headline = fmt.Sprintf("%s is not waiting at %s: it has no pending requests.", q.App, formatTime(q.time))
		return
	}
	if selected.reason == messages.ReasonUnreachable {
		for _, fault := range journalSnapshot.activeFaults {
			q.Causes[0].Formulas = append(q.Causes[0].Formulas, "active fault: "+fault)
		}
	}
	if selected.preemptionDetails.Text != "" {
		q.PreemptionDetails = &selected.preemptionDetails
	}
	waitText := "is waiting"
	endText := ""
	if q.wait != nil {
		q.detectIneffectiveKills()
		waitText = "has waited " + formatTime(q.time-q.wait.Start)
		q.EarlierReasons = q.describeOtherReasons(selected.reason)
		q.Wait = &WaitInterval{
			FromSeconds: messages.ConvertToSeconds(q.wait.Start),
			ToSeconds:   messages.ConvertToSeconds(q.wait.End),
		}
		if !q.wait.Open {
			endText = fmt.Sprintf(" The wait ended at %s.", formatTime(q.wait.End))
		} else if q.wait.Permanent {
			endText = " The run stalled, so the wait never ends."
		}
	}
	q.Headline = fmt.Sprintf("At %s, %s %s%s.%s",
		formatTime(q.time), formatApp(q.App, q.Queue, q.User), waitText, selected.requestText, endText)
}

// detectIneffectiveKills overrides a policy that expects to serve the application, if it killed containers for the
// application more than summary.IneffectiveKillWindow ago and the wait never ended.
func (q *waitQuery) detectIneffectiveKills() {
	killTimes := slices.DeleteFunc(slices.Clone(q.history.killTimes), func(killTime messages.Time) bool {
		return killTime < q.wait.Start || killTime > q.time-summary.IneffectiveKillWindow
	})
	expectsSuccess := q.Preemption == messages.PreemptionGracePeriod.String() ||
		q.Preemption == messages.PreemptionInProgress.String()
	if expectsSuccess && len(killTimes) > 0 && q.wait.Open {
		q.Preemption = messages.PreemptionIneffective.String()
		q.PreemptionDetails = &Description{Text: fmt.Sprintf(
			"Preemption is active but ineffective. Since %s it has killed %s for this app, "+
				"and none of the released resources were allocated to the app.",
			formatTime(killTimes[0]), textformat.FormatCount(len(killTimes), "container"))}
	}
}

// describeInactiveApp returns the headline for an application that is not yet submitted or has finished at q.time.
func (q *waitQuery) describeInactiveApp() string {
	switch app := q.history; {
	case q.time < app.submitTime:
		return fmt.Sprintf("%s is not waiting at %s: it is not submitted until %s.",
			app.name, formatTime(q.time), formatTime(app.submitTime))
	case app.rejected:
		return fmt.Sprintf("%s never waited, because it never ran. %s", app.name, app.finishText)
	case len(app.waits) == 0:
		return fmt.Sprintf("%s never waited %s or longer for a container. %s",
			app.name, formatTime(waiting.MinDuration), app.finishText)
	default:
		return fmt.Sprintf("%s is not waiting at %s. %s", app.name, formatTime(q.time), app.finishText)
	}
}
