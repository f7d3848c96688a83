package waiting

import (
	"slices"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// unreachableDetail is the reason of a wait that the ResourceManager cannot record, because it is down or has not
// accepted the application yet.
var unreachableDetail = messages.EventDetail{WaitReason: messages.ReasonUnreachable}

// Tracker follows the current wait of each application. The zero value is ready for use.
type Tracker struct {
	apps       journal.IDList[messages.AppID, appState]
	now        messages.Time
	isRMDown   bool
	rmDownTime messages.Time
	hasStalled bool
}

type appState struct {
	isActive bool // Submitted and not finished.
	// earliestStart is the submission or the end of the previous wait, before which no wait can start.
	earliestStart messages.Time
	current       *Wait
}

// AddEvent processes the next event. It returns the wait of event.App that the event ends, or nil.
func (t *Tracker) AddEvent(event *messages.Event) (ended *Wait) {
	t.now = max(t.now, event.Time)
	switch event.Kind {
	case messages.EventSubmit:
		app := t.apps.EnsureEntry(event.App)
		*app = appState{isActive: true, earliestStart: event.Time}
		app.addSegment(event.Time, event.Time, unreachableDetail)
	case messages.EventWait:
		app := t.apps.EnsureEntry(event.App)
		if event.WaitReason == messages.ReasonNone {
			return app.endWait(event.Time)
		}
		if app.isActive {
			app.addSegment(event.Since, event.Time, *event.EventDetail)
		}
	case messages.EventAccept, messages.EventGrant:
		return t.apps.EnsureEntry(event.App).endWait(event.Time)
	case messages.EventReject, messages.EventFinish:
		app := t.apps.EnsureEntry(event.App)
		app.isActive = false
		return app.endWait(event.Time)
	case messages.EventRMDown:
		t.isRMDown = true
		t.rmDownTime = event.Time
		for i := range t.apps {
			if app := &t.apps[i]; app.current != nil {
				app.addSegment(event.Time, event.Time, unreachableDetail)
			}
		}
	case messages.EventRMUp:
		t.isRMDown = false
	case messages.EventEnd:
		t.hasStalled = event.Outcome == messages.OutcomeStalled
	}
	return nil
}

// FindOpenWait returns a copy of the wait of application appID that has not ended, or nil. While the ResourceManager
// is down, every unfinished application is waiting for it.
func (t *Tracker) FindOpenWait(appID messages.AppID) *Wait {
	app := *t.apps.EnsureEntry(appID)
	if app.current == nil && app.isActive && t.isRMDown && t.rmDownTime < t.now {
		app.addSegment(t.rmDownTime, t.rmDownTime, unreachableDetail)
	}
	if app.current == nil {
		return nil
	}
	return &Wait{
		Start:     app.current.Start,
		End:       t.now,
		Open:      true,
		Permanent: t.hasStalled,
		Segments:  slices.Clone(app.current.Segments),
	}
}

// addSegment appends a segment to the current wait. If there is none, it opens one at waitStart.
func (a *appState) addSegment(waitStart, reportTime messages.Time, detail messages.EventDetail) {
	if a.current == nil {
		a.current = &Wait{Start: max(waitStart, a.earliestStart)}
	}
	a.current.Segments = append(a.current.Segments, Segment{ReportTime: reportTime, EventDetail: detail})
}

// endWait ends the current wait and returns it. It returns nil if there is none, or if it is below MinDuration.
func (a *appState) endWait(endTime messages.Time) *Wait {
	wait := a.current
	a.current = nil
	if wait == nil || endTime-wait.Start < MinDuration {
		return nil
	}
	wait.End = endTime
	a.earliestStart = endTime
	return wait
}
