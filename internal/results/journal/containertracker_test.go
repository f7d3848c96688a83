package journal_test

import (
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/messages"
)

func TestContainerTrackerFollowsContainersThroughRMRestart(t *testing.T) {
	const (
		appID       = 1
		containerMB = 1024
		allocated   = journal.ContainerAllocated
		freed       = journal.ContainerFreed
	)
	type changeKinds = []journal.ChangeKind
	var tracker journal.ContainerTracker
	// Container n runs on node n, and container 1 is the ApplicationMaster's.
	for i, step := range []struct {
		kind            messages.EventKind
		number          uint32
		expectedChanges changeKinds
		expectedCount   int // The containers that the ResourceManager knows of.
		expectsAM       bool
	}{
		{messages.EventGrant, 1, changeKinds{allocated}, 1, true},
		{messages.EventGrant, 2, changeKinds{allocated}, 2, true},
		{messages.EventGrant, 3, changeKinds{allocated}, 3, true},
		{messages.EventGrant, 4, changeKinds{allocated}, 4, true},
		{messages.EventLaunch, 1, nil, 4, true},
		{messages.EventLaunch, 2, nil, 4, true},
		{messages.EventLaunch, 3, nil, 4, true},
		{messages.EventWarn, 1, changeKinds{journal.ContainerMarked}, 4, true},
		{messages.EventWarn, 1, nil, 4, true},
		{messages.EventRMDown, 0, changeKinds{freed}, 0, false}, // Container 4 was not launched.
		{messages.EventExit, 2, changeKinds{freed}, 0, false},
		{messages.EventRMUp, 0, nil, 0, false},
		{messages.EventNodeUp, 3, changeKinds{freed}, 0, false},
		{messages.EventRecover, 1, nil, 1, true},
		{messages.EventRecover, 1, nil, 1, true},
		{messages.EventFree, 2, nil, 1, true},
		{messages.EventKill, 1, changeKinds{journal.ContainerKilled}, 1, true},
		{messages.EventFree, 1, changeKinds{freed}, 0, false},
		{messages.EventFinish, 0, nil, 0, false},
		{messages.EventExit, 1, changeKinds{journal.AppDrained}, 0, false},
	} {
		var actualChanges changeKinds
		for _, change := range tracker.AddEvent(&messages.Event{
			Kind:        step.kind,
			App:         appID,
			Container:   messages.NewContainerID(appID, 0, step.number),
			Node:        messages.NodeID(step.number),
			MemoryMB:    containerMB,
			IsAM:        step.number == 1,
			EventDetail: &messages.EventDetail{},
		}) {
			actualChanges = append(actualChanges, change.Kind)
		}
		expected := journal.AppUsage{ContainerCount: step.expectedCount}
		expected.MemoryMB = int64(step.expectedCount) * containerMB
		if step.expectsAM {
			expected.AMContainerID = messages.NewContainerID(appID, 0, 1)
			expected.AMMemoryMB = containerMB
		}
		if actual := tracker.AppUsage(appID); actual != expected || !slices.Equal(actualChanges, step.expectedChanges) {
			t.Fatalf("step %d (%s): changes %v and usage %+v, expected %v and %+v",
				i, step.kind, actualChanges, actual, step.expectedChanges, expected)
		}
	}
}
