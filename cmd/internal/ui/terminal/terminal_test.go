package terminal

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	m "github.com/yarnlab/yarnlab/messages"
)

// unsafeText needs escaping both in JSON and on a terminal.
const unsafeText = "a\"b\\\n\x1b[2J<é>"

func formatSummary(t *testing.T, events *jt.Builder) string {
	t.Helper()
	recorder := rundir.NewRecorder(journal.Header{Name: "night", Seed: 1})
	events.ReplayEvents(func(event *m.Event) { recorder.RecordEvent(*event) })
	var output strings.Builder
	if err := WriteSummary(&output, recorder.BuildSummary()); err != nil {
		t.Fatal(err)
	}
	return output.String()
}

func TestEveryEventKindIsEncodedAsJSONWithNames(t *testing.T) {
	events := jt.NewBuilder().AddApp(4, unsafeText, unsafeText)
	firstIndex := len(events.Events)
	template := jt.WithDetail(jt.NewContainerEvent(4, 7), m.EventDetail{
		Name: unsafeText, Text: unsafeText, Queue: unsafeText, ForQueue: unsafeText,
		Rack: unsafeText, Label: unsafeText, Outcome: unsafeText, ForApp: 1,
	})
	for kind := m.EventSubmit; kind.String() != "unknown"; kind++ {
		events.AddEvent(template, kind)
	}

	var output bytes.Buffer
	err := WriteEvents(&output, &Filter{}, func(handleEvent func(*m.Event)) error {
		events.ReplayEvents(handleEvent)
		return journal.ErrTruncated
	})
	if !errors.Is(err, journal.ErrTruncated) {
		t.Fatalf("error is %v, expected ErrTruncated", err)
	}

	type decodedEvent struct{ Event, App, Container string }
	lines := strings.Split(strings.TrimSpace(output.String()), "\n")
	for i := firstIndex; i < len(events.Events); i++ {
		expected := decodedEvent{Event: events.Events[i].Kind.String(), App: unsafeText, Container: unsafeText + ".7"}
		var actual decodedEvent
		if err := json.Unmarshal([]byte(lines[i]), &actual); err != nil || actual != expected {
			t.Errorf("%s decodes to %q, error %v; expected %q", lines[i], actual, err, expected)
		}
	}
}

func TestSummaryOfStalledRun(t *testing.T) {
	container := jt.NewContainerEvent(1, 1)
	victim := jt.WithPreemption(container, "root.b")
	preempted := jt.WithCause(jt.WithProgress(container, 0, 598), m.Cause_PREEMPTED)
	wait := jt.WithDetail(m.Event{App: 3}, m.EventDetail{
		WaitReason: m.ReasonQueueAMLimit, Queue: "root.b", UsedMB: 2048, LimitMB: 2560, Since: 5000, PendingMB: 1024,
	})
	events := jt.NewBuilder().
		AdvanceTo(2).AddEvent(container, m.EventGrant, m.EventStart).AddEvent(victim, m.EventWarn).
		AdvanceTo(600).AddEvent(victim, m.EventKill).AddEvent(preempted, m.EventFree, m.EventWork).
		AddEvent(wait, m.EventWait).
		AddEvent(jt.WithDetail(m.Event{App: 2}, m.EventDetail{Text: unsafeText}), m.EventReject).
		EndRun(m.OutcomeStalled)
	const expected = `No app finished: "1 app rejected (etl-2: a\"b\\\n\x1b[2J<é>); ` +
		`1 app never started (adhoc waits on queue-am-limit in root.b); 1 app still running at the end".
night stalled at 10m00s (seed 1).
0 of 3 apps finished, with 0 tasks done and 50% of the memory in use.

            apps  mean  longest  mean          work done  work lost
queue   finished  wait     wait   job  killed      GiB·s      GiB·s
root.a       0/2    2s       2s     ∞       1          0      1,196
root.b       0/1     ∞        ∞     ∞       0          0          0
total        0/3     ∞        ∞     ∞       1          0      1,196

Preemption marked 1 container: 0 released, 1 killed (1 ineffective).

Waiting at the end:
  adhoc has waited since 5s for 1 GiB to start: the AMs of root.b use 2 GiB of their limit of 2.5 GiB (queue-am-limit)
After a run with --out DIR, 'yarnlab explain DIR APP' shows the cause and a fix.

Failed or rejected:
  etl-2 was rejected: "a\"b\\\n\x1b[2J<é>"
`
	if actual := formatSummary(t, events); actual != expected {
		t.Errorf("actual:\n%s\nexpected:\n%s", actual, expected)
	}
}

func TestSummaryOfManyQueuesIsTruncated(t *testing.T) {
	const maxLineCount = 40
	events := jt.NewBuilder()
	for appID := m.AppID(4); appID < 1000; appID++ {
		wait := jt.WithDetail(m.Event{App: appID}, m.EventDetail{WaitReason: m.ReasonInsufficientResources})
		events.AddApp(appID, fmt.Sprint("job-", appID), fmt.Sprint("root.q", appID)).AddEvent(wait, m.EventWait)
	}
	actual := formatSummary(t, events)
	if lineCount := strings.Count(actual, "\n"); lineCount > maxLineCount {
		t.Errorf("summary has %d lines, expected at most %d", lineCount, maxLineCount)
	}
	for _, expected := range []string{"20 busiest of 998 queues", "and 989 more"} {
		if !strings.Contains(actual, expected) {
			t.Errorf("summary does not contain %q:\n%s", expected, actual)
		}
	}
}

func TestEveryWaitReasonHasDescription(t *testing.T) {
	for reason := m.ReasonNone + 1; reason.String() != "unknown"; reason++ {
		if waitReasonTemplates[reason.String()] == "" {
			t.Errorf("waitReasonTemplates has no entry for %s", reason)
		}
	}
}
