package liveruntime

import (
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

// eventList is a [Recorder] that keeps the events.
type eventList []messages.Event

func (l *eventList) RecordEvent(event messages.Event) { *l = append(*l, event) }
func (*eventList) Flush() error                       { return nil }

func (l *eventList) listKinds() (kinds []messages.EventKind) {
	for _, event := range *l {
		kinds = append(kinds, event.Kind)
	}
	return kinds
}

func TestJournalWaitsForSlowestProcessAndForLostReport(t *testing.T) {
	var recorded eventList
	c := &coordinator{events: &eventMerger{
		recorder:     &recorded,
		publishEvent: func(messages.Event) {},
		liveness:     newLivenessTracker(),
	}}
	rmShard := &shard{}
	nodeShard := &shard{}
	c.shards = []*shard{rmShard, nodeShard}
	assertReportReleases := func(s *shard, sequence uint64, event messages.Event, expected ...messages.EventKind) {
		t.Helper()
		events := encodeEvents(nil, &journal.Encoder{}, []messages.Event{event})
		c.applyReport(s, &report{Sequence: sequence, Watermark: event.Time, events: events})
		c.releaseEvents()
		if actual := recorded.listKinds(); !slices.Equal(actual, expected) {
			t.Fatalf("after %s the journal has %v, expected %v", event.Kind, actual, expected)
		}
	}
	grant := messages.Event{Kind: messages.EventGrant, Time: 10}
	launch := messages.Event{Kind: messages.EventLaunch, Time: 11}
	exit := messages.Event{Kind: messages.EventExit, Time: 30}
	free := messages.Event{Kind: messages.EventFree, Time: 31}

	assertReportReleases(nodeShard, 1, launch)
	assertReportReleases(rmShard, 2, free) // It follows a lost report.
	assertReportReleases(rmShard, 1, grant, grant.Kind)
	assertReportReleases(rmShard, 1, grant, grant.Kind) // A duplicate.
	assertReportReleases(rmShard, 2, free, grant.Kind, launch.Kind)
	assertReportReleases(nodeShard, 2, exit, grant.Kind, launch.Kind, exit.Kind)
}
