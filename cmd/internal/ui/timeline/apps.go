package timeline

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// maxWaitsPerApp is the number of an application's longest waits that are retained.
const maxWaitsPerApp = 32

type appState struct {
	queue string
	// stateGauge counts the applications in this one's state. It is nil before submission and after the end.
	stateGauge       *gauge
	waits            []Wait // The longest of those that have ended.
	waitTimeByReason map[messages.WaitReason]messages.Duration
}

// Wait is a [waiting.Wait] as the report shows it, with the reason that took most of it.
type Wait struct {
	Start     messages.Time
	End       messages.Time
	Reason    messages.WaitReason
	Permanent bool
}

// MarshalJSON encodes the wait as the array [start, end, reason], with the times in seconds.
func (w Wait) MarshalJSON() ([]byte, error) {
	startS := roundToTenths(messages.ConvertToSeconds(w.Start))
	endS := roundToTenths(messages.ConvertToSeconds(w.End))
	return fmt.Appendf(nil, `[%g,%g,%q]`, startS, endS, w.Reason), nil
}

func sortLongestFirst(waits []Wait) {
	convertWait := func(w Wait) waiting.Wait { return waiting.Wait{Start: w.Start, End: w.End, Permanent: w.Permanent} }
	slices.SortFunc(waits, func(a, b Wait) int { return waiting.CompareLongestFirst(convertWait(a), convertWait(b)) })
}

func (a *Aggregator) handleAppEvent(event *messages.Event) {
	app := a.apps.EnsureEntry(event.App)
	switch event.Kind {
	case messages.EventSubmit:
		app.moveToGauge(a.now, &a.pendingAppCount)
	case messages.EventAccept:
		app.queue = event.Queue
	case messages.EventStart:
		if app.stateGauge != nil {
			app.moveToGauge(a.now, &a.runningAppCount)
		}
	case messages.EventReject, messages.EventFinish:
		app.moveToGauge(a.now, nil)
	}
}

// moveToGauge decrements the application's current state gauge and increments next. Either may be nil.
func (a *appState) moveToGauge(now messages.Time, next *gauge) {
	if a.stateGauge != nil {
		a.stateGauge.addValue(now, -1)
	}
	a.stateGauge = next
	if next != nil {
		next.addValue(now, 1)
	}
}

// addWait counts wait. It trims a.waits only at twice the limit, to amortize the sort.
func (a *appState) addWait(wait *waiting.Wait) {
	if a.waitTimeByReason == nil {
		a.waitTimeByReason = map[messages.WaitReason]messages.Duration{}
	}
	for span := range wait.Spans() {
		a.waitTimeByReason[span.Reason] += span.End - span.Start
	}
	a.waits = append(a.waits,
		Wait{Start: wait.Start, End: wait.End, Reason: wait.FindMainReason(), Permanent: wait.Permanent})
	if len(a.waits) == 2*maxWaitsPerApp {
		sortLongestFirst(a.waits)
		a.waits = a.waits[:maxWaitsPerApp]
	}
}

// App is the summary of an application, with its waits.
type App struct {
	*results.App
	ID             messages.AppID
	Name           string
	TotalWaitS     float64
	MainWaitReason messages.WaitReason // The reason with the largest share of TotalWaitS.
	Waits          []Wait              // The longest first.
}

// ListApps returns the applications of runSummary, which must come from [Aggregator.BuildSummary], in order of
// submission. A wait that has not ended counts until the last event.
func (a *Aggregator) ListApps(runSummary *results.Summary) []App {
	return a.listAppsUntil(runSummary, a.now)
}

func (a *Aggregator) listAppsUntil(runSummary *results.Summary, endTime messages.Time) []App {
	apps := make([]App, 0, len(a.apps))
	for i, state := range a.apps {
		appID := messages.AppID(i)
		name := a.names.AppName(appID)
		// The summary's key is NAME#ID if an earlier application has the same name.
		appSummary := cmp.Or(runSummary.Apps[fmt.Sprintf("%s#%d", name, appID)], runSummary.Apps[name])
		if appSummary == nil {
			continue
		}
		// state is a copy, so this leaves the current wait open in the Aggregator.
		state.waits = slices.Clone(state.waits)
		state.waitTimeByReason = maps.Clone(state.waitTimeByReason)
		if open := a.waitTracker.FindOpenWait(appID); open != nil {
			open.End = max(open.End, endTime)
			if open.Duration() >= waiting.MinDuration || open.Permanent {
				state.addWait(open)
			}
		}
		sortLongestFirst(state.waits)
		totalWait, mainReason := state.summarizeWaits()
		apps = append(apps, App{
			App:            appSummary,
			ID:             appID,
			Name:           name,
			TotalWaitS:     messages.ConvertToSeconds(totalWait),
			MainWaitReason: mainReason,
			Waits:          state.waits,
		})
	}
	return apps
}

func (a *appState) summarizeWaits() (total messages.Duration, mainReason messages.WaitReason) {
	for _, reason := range slices.Sorted(maps.Keys(a.waitTimeByReason)) {
		duration := a.waitTimeByReason[reason]
		total += duration
		if duration > a.waitTimeByReason[mainReason] {
			mainReason = reason
		}
	}
	return total, mainReason
}

// addAppsToView adds up to limits.MaxApps applications, preferring those that waited longest.
func (a *Aggregator) addAppsToView(view *View, runSummary *results.Summary, limits Limits, endTime messages.Time) {
	apps := a.listAppsUntil(runSummary, endTime)
	view.AppCount = len(apps)
	if len(apps) > limits.MaxApps {
		slices.SortFunc(apps, func(left, right App) int {
			return cmp.Or(cmp.Compare(right.TotalWaitS, left.TotalWaitS), cmp.Compare(right.ID, left.ID))
		})
		apps = apps[:limits.MaxApps]
		slices.SortFunc(apps, func(left, right App) int { return cmp.Compare(left.ID, right.ID) })
	}
	// limits.MaxApps also limits the total number of waits.
	waitsPerApp := min(max(limits.MaxApps/max(len(apps), 1), 1), maxWaitsPerApp)
	view.Apps = newTable("name", "queue", "user", "state", "submit_s", "start_s", "finish_s", "waited_s", "waits",
		"killed", "work_lost_gbs", "diagnosis", "observed_job_s")
	for _, app := range apps {
		view.Apps.addRow(
			app.Name,
			internedString(app.Queue),
			internedString(app.User),
			internedString(app.State),
			roundToTenths(app.SubmitS),
			roundOptionalToTenths(app.StartS),
			roundOptionalToTenths(app.FinishS),
			roundToTenths(app.TotalWaitS),
			copyPrefix(app.Waits, waitsPerApp),
			app.Killed,
			math.Round(app.WorkLostGBS),
			internedString(app.Diagnosis),
			roundToTenths(app.ObservedJobS),
		)
	}
}

func roundToTenths(seconds float64) float64 { return math.Round(seconds*10) / 10 }

func roundOptionalToTenths(seconds *float64) any {
	if seconds == nil {
		return nil
	}
	return roundToTenths(*seconds)
}
