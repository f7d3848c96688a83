package journal

import (
	"os"
	"reflect"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	m "github.com/yarnlab/yarnlab/messages"
)

// The files in testdata were written by the format 1 encoder, and must never be regenerated.

// buildAllFieldsEvents returns the contents of testdata/format-1, whose last event sets every field of that format.
func buildAllFieldsEvents() []m.Event {
	return append(generateContainerEvents(3), m.Event{
		Kind: m.EventKill, Time: 99, Container: m.NewContainerID(2, 1, 3), MemoryMB: 4, VCores: 5,
		StartProgress: 6, Progress: 7, Overhead: 8, App: 2, Node: 9, Attempt: 10, Stage: 11, Task: 12,
		Priority: -13, Cause: 3, IsAM: true,
		EventDetail: &m.EventDetail{
			Name: "n", ForQueue: "q", User: "u", Text: "t", UsedMB: 14, ReservedMB: 15, RetainedMB: 16,
			GracePeriod: 17, ForApp: 18, Sender: m.NMAddr(19), Receiver: m.AMAddr(20),
			WaitReason: 6, PreemptionReason: 7, Topic: 8, Recovered: true,
		},
	})
}

// buildAllKindsEvents returns the contents of testdata/format-1-all-kinds: one event of each kind of that format, in
// order of kind, with the fields that the kind uses. The time of an event is 1 s times its kind.
func buildAllKindsEvents() []m.Event {
	container := m.Event{App: 2, Container: m.NewContainerID(2, 1, 3), Node: 4, MemoryMB: 2048}
	allocated := container
	allocated.VCores = 2
	allocated.Attempt = 1
	allocated.Priority = 20
	allocated.IsAM = true
	launched := container
	launched.VCores = 2
	launched.IsAM = true
	completed := container
	completed.Cause = m.Cause_PREEMPTED
	victim := container
	victim.EventDetail = &m.EventDetail{
		PreemptionReason: m.PreemptForGuarantee, ForApp: 5, ForQueue: "root.b", GracePeriod: 15_000,
		ReservedMB: 1024, RetainedMB: 4096,
	}
	task := container
	task.Stage = 1
	task.Task = 6
	task.Progress = 40_000
	work := task
	work.StartProgress = 10_000
	work.Overhead = 3000
	work.Cause = m.Cause_CHECKPOINTED

	events := []m.Event{
		m.EventSubmit:     {App: 2, EventDetail: &m.EventDetail{Name: "etl", Queue: "a", User: "ana"}},
		m.EventAccept:     {App: 2, EventDetail: &m.EventDetail{Queue: "root.a"}},
		m.EventReject:     {App: 2, EventDetail: &m.EventDetail{Text: "unknown queue"}},
		m.EventStart:      {App: 2, Attempt: 1},
		m.EventAttemptEnd: {App: 2, Attempt: 1, Cause: m.Cause_EXPIRED},
		m.EventFinish:     {App: 2, Cause: m.Cause_FAILED, EventDetail: &m.EventDetail{Text: "AM expired"}},
		m.EventWait: {App: 2, EventDetail: &m.EventDetail{
			Since: 500, WaitReason: m.ReasonUserLimit, Queue: "root.a", UsedMB: 1024, LimitMB: 2048, PendingMB: 512,
		}},
		m.EventGrant:      allocated,
		m.EventFree:       completed,
		m.EventRecover:    allocated,
		m.EventReserve:    {App: 2, Node: 4, MemoryMB: 2048},
		m.EventUnreserve:  {App: 2, Node: 4, MemoryMB: 2048},
		m.EventWarn:       victim,
		m.EventWithdraw:   container,
		m.EventKillable:   victim,
		m.EventKill:       victim,
		m.EventLaunch:     launched,
		m.EventHold:       container,
		m.EventExit:       completed,
		m.EventResume:     task,
		m.EventSave:       task,
		m.EventCheckpoint: task,
		m.EventWork:       work,
		m.EventDone:       {App: 2, Attempt: 1, Stage: 1, Task: 6},
		m.EventDiscard:    {App: 2, Attempt: 1, Stage: 1, Task: 6, MemoryMB: 2048, Progress: 40_000},
		m.EventNodeUp: {Node: 4, MemoryMB: 8192, VCores: 8, EventDetail: &m.EventDetail{
			Name: "node-4", Rack: "/rack-1", Label: "gpu", Recovered: true,
		}},
		m.EventNodeDown: {Node: 4, EventDetail: &m.EventDetail{Recovered: true}},
		m.EventNodeJoin: {Node: 4, MemoryMB: 8192, VCores: 8},
		m.EventNodeLost: {Node: 4},
		m.EventRMUp:     {EventDetail: &m.EventDetail{Epoch: 3}},
		m.EventRMDown:   {},
		m.EventQueue: {EventDetail: &m.EventDetail{
			Queue: "root.a", UsedMB: 1024, PendingMB: 512, GuaranteeMB: 4096,
		}},
		m.EventFault: {EventDetail: &m.EventDetail{Text: "crash node-4", Until: m.Never}},
		m.EventDrop:  {EventDetail: &m.EventDetail{Topic: m.TopicKill, Sender: m.RMAddr, Receiver: m.NMAddr(4)}},
		m.EventEnd:   {EventDetail: &m.EventDetail{Outcome: m.OutcomeStalled}},
		m.EventGap:   {EventDetail: &m.EventDetail{Text: "process lost", Since: 7000, Until: 9000}},
	}
	for kind := range events {
		events[kind].Kind = m.EventKind(kind)
		events[kind].Time = int64(kind) * m.Second
	}
	return events[m.EventSubmit:]
}

func TestFormat1IsMigrated(t *testing.T) {
	for path, expected := range map[string][]m.Event{
		"testdata/format-1":           buildAllFieldsEvents(),
		"testdata/format-1-all-kinds": buildAllKindsEvents(),
	} {
		actual, err := decodeJournal(testutil.Must(os.ReadFile(path)))
		if err != nil || len(actual) != len(expected) {
			t.Fatalf("%s: decoded %d of %d events, error %v", path, len(actual), len(expected), err)
		}
		for i := range expected {
			if !reflect.DeepEqual(actual[i], expected[i]) {
				t.Errorf("%s: %s event is\n%+v %+v\nexpected\n%+v %+v",
					path, expected[i].Kind, actual[i], actual[i].EventDetail, expected[i], expected[i].EventDetail)
			}
		}
	}
}
