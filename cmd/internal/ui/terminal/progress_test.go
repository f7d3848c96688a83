package terminal

import (
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

func TestRunProgressIsTheLargerOfAppsAndTime(t *testing.T) {
	progress := &runProgress{appCount: 4, timeLimit: 100 * messages.Second}
	progress.addEvent(messages.Event{Kind: messages.EventFinish, Time: 10 * messages.Second})
	progress.addEvent(messages.Event{Kind: messages.EventReject, Time: 10 * messages.Second})
	if fraction, label := progress.readProgress(); fraction != 0.5 || label != "10s emulated, 2 of 4 apps ended" {
		t.Errorf("progress %v %q, expected 0.5 from 2 of 4 apps at 10s", fraction, label)
	}
	progress.addEvent(messages.Event{Kind: messages.EventGrant, Time: 75 * messages.Second})
	if fraction, _ := progress.readProgress(); fraction != 0.75 {
		t.Errorf("progress %v, expected 0.75 from the time limit", fraction)
	}
}
