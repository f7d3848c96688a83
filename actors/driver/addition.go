package driver

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/messages"
)

// Addition is the message with which the runtime tells the driver about applications and nodes that it has added to
// the run. They take the next free ids. The runtime starts the nodes itself. The driver ignores an Addition once
// [Driver.IsHalting] is true.
type Addition struct {
	// Apps are submitted at their SubmitTime, or immediately if it has passed.
	Apps      []*am.Spec
	NodeCount uint32
	// LastChangeTime is the latest submit time or join time in the addition.
	LastChangeTime messages.Time
	// Source is the user's description, which the driver journals. It is empty for an addition that a role made.
	Source string
}

// addedAppTimer is the timer message for the submission of an added application.
type addedAppTimer struct{ appID messages.AppID }

func (d *Driver) handleAddition(env actors.Env, addition Addition) {
	if addition.Source != "" {
		kind := messages.EventAddApps
		if addition.NodeCount > 0 {
			kind = messages.EventAddNodes
		}
		env.RecordEvent(messages.Event{Kind: kind, EventDetail: &messages.EventDetail{Text: addition.Source}})
	}
	d.config.NodeCount += addition.NodeCount
	d.recordChange(max(env.Now(), addition.LastChangeTime))
	for _, spec := range addition.Apps {
		d.config.Apps = append(d.config.Apps, spec)
		appID := messages.AppID(len(d.config.Apps))
		if delay := spec.SubmitTime - env.Now(); delay > 0 {
			env.StartTimer(delay, addedAppTimer{appID: appID})
		} else {
			d.submitApp(env, appID)
		}
	}
}
