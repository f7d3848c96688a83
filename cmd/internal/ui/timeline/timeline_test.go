package timeline

import (
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	jt "github.com/yarnlab/yarnlab/internal/results/journal/journaltest"
	m "github.com/yarnlab/yarnlab/messages"
)

var victim = jt.WithPreemption(jt.NewContainerEvent(1, 1), "root.b")

func aggregateEvents(events *jt.Builder) *Aggregator {
	aggregator := NewAggregator(journal.Header{})
	events.ReplayEvents(aggregator.AddEvent)
	return aggregator
}

func assertSlicesEqual[T comparable](t *testing.T, name string, actual, expected []T) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("%s is %v, expected %v", name, actual, expected)
	}
}

func TestGaugePreservesIntegralsWhenBucketsAreMerged(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		type segment struct{ start, end, value int64 }
		var segments []segment
		var now m.Time
		subject := gauge{isCoarse: rapid.Bool().Draw(t, "isCoarse")}
		for range rapid.IntRange(0, 30).Draw(t, "segmentCount") {
			duration := rapid.Int64Range(0, m.Hour).Draw(t, "duration")
			value := rapid.Int64Range(0, 1000).Draw(t, "value")
			subject.setValue(now, value)
			segments = append(segments, segment{start: now, end: now + duration, value: value})
			now += duration
		}
		axis := newTimeAxis(now, rapid.IntRange(2, maxCoarseBuckets).Draw(t, "maxBuckets"))
		integrals := make([]float64, axis.bucketCount())
		subject.accumulateIntegrals(integrals, axis)
		if len(subject.sums) > maxFineBuckets {
			t.Fatalf("gauge has %d buckets, expected at most %d", len(subject.sums), maxFineBuckets)
		}
		for i, actual := range integrals {
			bucketStart := int64(i) * axis.bucketWidth()
			bucketEnd := bucketStart + axis.bucketWidth()
			var expected int64
			for _, segment := range segments {
				overlap := max(0, min(segment.end, bucketEnd)-max(segment.start, bucketStart))
				expected += segment.value * overlap
			}
			if math.Abs(actual-float64(expected)) > 0.5 {
				t.Fatalf("integral of bucket %d is %g, expected %d", i, actual, expected)
			}
		}
	})
}

func TestViewHasQueueAndNodeSeries(t *testing.T) {
	busySample := m.EventDetail{Queue: "root.a", UsedMB: 2048, PendingMB: 512, GuaranteeMB: 1024}
	idleSample := m.EventDetail{Queue: "root.a", GuaranteeMB: 1024}
	events := jt.NewBuilder().
		AddEvent(jt.NewDetailEvent(m.EventQueue, busySample)).AddEvent(victim, m.EventGrant, m.EventLaunch).
		AdvanceTo(1).AddEvent(victim, m.EventWarn).
		AdvanceTo(2).AddEvent(victim, m.EventKill, m.EventFree, m.EventExit).
		AddEvent(jt.NewDetailEvent(m.EventQueue, idleSample)).
		AdvanceTo(3).AddEvent(m.Event{Kind: m.EventNodeDown, Node: 1, EventDetail: &m.EventDetail{}}).
		AdvanceTo(4).EndRun(m.OutcomeUntil)
	view := aggregateEvents(events).BuildView(0, DefaultLimits)

	queue := view.Queues[0]
	assertSlicesEqual(t, "UsedGiB", queue.UsedGiB, []float32{2, 2, 0, 0})
	assertSlicesEqual(t, "PendingGiB", queue.PendingGiB, []float32{0.5, 0.5, 0, 0})
	assertSlicesEqual(t, "GuaranteeGiB", queue.GuaranteeGiB, []float32{1, 1, 1, 1})
	assertSlicesEqual(t, "PreemptionMarks", queue.PreemptionMarks, []int64{1, 1})
	assertSlicesEqual(t, "Kills", queue.Kills, []int64{2, 1})
	assertSlicesEqual(t, "UtilizationPercent", view.NodeHeatmap[0].UtilizationPercent, []int{50, 50, 0, -1})
	assertSlicesEqual(t, "DownBuckets", view.NodeHeatmap[0].DownBuckets, []int{3})
	assertSlicesEqual(t, "CapacityGiB", view.CapacityGiB, []float32{4, 4, 4, 0})
	assertSlicesEqual(t, "PendingApps", view.PendingApps, []float32{3, 3, 3, 3})
}

func TestWaitsHaveTheirMainReasonAndIncludeTheOpenWait(t *testing.T) {
	newWaitEvent := func(sinceSeconds int64, reason m.WaitReason) m.Event {
		detail := m.EventDetail{Since: sinceSeconds * m.Second, WaitReason: reason}
		return jt.WithDetail(m.Event{Kind: m.EventWait, App: 3}, detail)
	}
	aggregator := aggregateEvents(jt.NewBuilder().
		AdvanceTo(4).AddEvent(newWaitEvent(1, m.ReasonInsufficientResources)).
		AdvanceTo(10).AddEvent(newWaitEvent(1, m.ReasonUserLimit)).
		AdvanceTo(22).AddEvent(newWaitEvent(1, m.ReasonNone)).
		AdvanceTo(33).AddEvent(newWaitEvent(30, m.ReasonInsufficientResources)).
		AdvanceTo(35).EndRun(m.OutcomeUntil))
	expectedWaits := []Wait{
		{Start: 1000, End: 22_000, Reason: m.ReasonUserLimit},
		{Start: 30_000, End: 35_000, Reason: m.ReasonInsufficientResources},
	}
	for range 2 { // The second iteration checks that ListApps does not modify the Aggregator.
		app := aggregator.ListApps(aggregator.BuildSummary())[2]
		assertSlicesEqual(t, "Waits", app.Waits, expectedWaits)
		if app.TotalWaitS != 26 || app.MainWaitReason != m.ReasonInsufficientResources {
			t.Errorf("%s waited %g s, mainly for %s; expected 26 s and %s",
				app.Name, app.TotalWaitS, app.MainWaitReason, m.ReasonInsufficientResources)
		}
	}
	view := aggregator.BuildView(0, Limits{MaxApps: 1})
	if view.AppCount != 3 || len(view.Apps.Rows) != 1 || view.Apps.Rows[0][0] != "adhoc" {
		t.Errorf("with MaxApps 1, the view has %v of %d apps; expected adhoc of 3", view.Apps.Rows, view.AppCount)
	}
}

func TestSequenceDiagramOfEachPreemptionOutcome(t *testing.T) {
	startWithMarkedVictim := func() *jt.Builder {
		return jt.NewBuilder().AddEvent(victim, m.EventGrant, m.EventLaunch).
			AdvanceTo(5).AddEvent(victim, m.EventWarn).
			AdvanceTo(6)
	}
	killAndAllocateTo := func(successor m.AppID) *jt.Builder {
		droppedNotice := m.EventDetail{Topic: m.TopicPreempt, Sender: m.RMAddr, Receiver: m.AMAddr(1)}
		return startWithMarkedVictim().AddEvent(jt.NewDetailEvent(m.EventDrop, droppedNotice)).
			AdvanceTo(20).AddEvent(jt.WithCause(victim, m.Cause_PREEMPTED), m.EventKill, m.EventFree, m.EventExit).
			AdvanceTo(21).AddEvent(jt.NewContainerEvent(successor, 2), m.EventGrant, m.EventLaunch)
	}
	killSteps := []string{
		"rm Preempt etl", "rm preempt etl", "rm Kill node-1", "node-1 exit node-1", "node-1 Heartbeat rm",
	}
	for outcome, testCase := range map[preemptionOutcome]struct {
		events        *jt.Builder
		expectedSteps []string // Each is the sender, the message and the receiver.
	}{
		outcomeKilled: {
			events:        killAndAllocateTo(3),
			expectedSteps: slices.Concat(killSteps, []string{"rm Grant adhoc", "adhoc Launch node-1"}),
		},
		outcomeKilledIneffective: {
			events:        killAndAllocateTo(1),
			expectedSteps: slices.Concat(killSteps, []string{"rm Grant etl", "etl Launch node-1"}),
		},
		outcomeCanceled: {
			events:        startWithMarkedVictim().AddEvent(victim, m.EventWithdraw),
			expectedSteps: []string{"rm Preempt etl", "rm Preempt etl"},
		},
		outcomeInProgress: {
			events:        startWithMarkedVictim(),
			expectedSteps: []string{"rm Preempt etl"},
		},
		outcomeCheckpointed: {
			events: startWithMarkedVictim().AddEvent(jt.WithCause(victim, m.Cause_CHECKPOINTED),
				m.EventSave, m.EventCheckpoint, m.EventExit, m.EventFree),
			expectedSteps: []string{
				"rm Preempt etl", "etl Checkpoint node-1", "node-1 Save store", "node-1 exit node-1",
				"node-1 Heartbeat rm",
			},
		},
	} {
		diagram := aggregateEvents(testCase.events.EndRun(m.OutcomeUntil)).BuildView(0, DefaultLimits).Preemptions[0]
		if diagram.Outcome != outcomeLabels[outcome] {
			t.Errorf("outcome is %q, expected %q", diagram.Outcome, outcomeLabels[outcome])
		}
		var actualSteps []string
		for _, step := range diagram.Steps {
			sender := diagram.Participants[step.From].Name
			receiver := diagram.Participants[step.To].Name
			actualSteps = append(actualSteps, sender+" "+step.Message+" "+receiver)
		}
		assertSlicesEqual(t, outcomeLabels[outcome], actualSteps, testCase.expectedSteps)
	}
}
