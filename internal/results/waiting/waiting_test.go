package waiting_test

import (
	"testing"

	"github.com/yarnlab/yarnlab/internal/results/waiting"
	"github.com/yarnlab/yarnlab/messages"
)

// trackLimitThenShortage returns a Tracker in which application 1 has waited from 10 s: for the user limit until 100 s,
// and then for resources.
func trackLimitThenShortage() *waiting.Tracker {
	tracker := &waiting.Tracker{}
	addWaitEvent := func(time messages.Time, reason messages.WaitReason) {
		detail := &messages.EventDetail{Since: 10 * messages.Second, WaitReason: reason}
		tracker.AddEvent(&messages.Event{Time: time, Kind: messages.EventWait, App: 1, EventDetail: detail})
	}
	tracker.AddEvent(&messages.Event{Kind: messages.EventSubmit, App: 1})
	tracker.AddEvent(&messages.Event{Kind: messages.EventAccept, App: 1})
	addWaitEvent(13*messages.Second, messages.ReasonUserLimit)
	addWaitEvent(100*messages.Second, messages.ReasonInsufficientResources)
	return tracker
}

func TestWaitHasTheReasonThatTookMostOfIt(t *testing.T) {
	tracker := trackLimitThenShortage()
	actual := tracker.AddEvent(&messages.Event{Time: 110 * messages.Second, Kind: messages.EventGrant, App: 1})
	if actual.Duration() != 100*messages.Second || actual.FindMainReason() != messages.ReasonUserLimit {
		t.Errorf("expected 100 s for user-limit, actual %d ms for %s", actual.Duration(), actual.FindMainReason())
	}
	if open := tracker.FindOpenWait(1); open != nil {
		t.Errorf("expected no open wait after the allocation, actual %+v", open)
	}
}

func TestWaitOfStalledRunHasItsLastReason(t *testing.T) {
	for outcome, expected := range map[string]messages.WaitReason{
		messages.OutcomeStalled: messages.ReasonInsufficientResources,
		messages.OutcomeUntil:   messages.ReasonUserLimit,
	} {
		tracker := trackLimitThenShortage()
		detail := &messages.EventDetail{Outcome: outcome}
		tracker.AddEvent(&messages.Event{Time: 110 * messages.Second, Kind: messages.EventEnd, EventDetail: detail})
		if actual := tracker.FindOpenWait(1).FindMainReason(); actual != expected {
			t.Errorf("%s: expected %s, actual %s", outcome, expected, actual)
		}
	}
}
