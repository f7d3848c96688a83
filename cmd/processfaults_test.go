//go:build unix

package cmd

import (
	"sync"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// runWithProcessFault runs the small scenario in three child processes, and calls injectFault once an app has started.
// It requires that both apps finish.
func runWithProcessFault(t *testing.T, speed live.Speed, injectFault func(*live.Control) error) (
	stats live.Stats, eventCounts map[messages.EventKind]int,
) {
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: findSmallScenario(t), Set: []string{
		"hadoop.set.yarn.nm.liveness-monitor.expiry-interval-ms=20000", "apps.first.stages.0.duration=50s",
	}}))
	control := live.NewControl()
	eventCounts = map[messages.EventKind]int{}
	var injector sync.WaitGroup
	control.Follow(func(event messages.Event) {
		eventCounts[event.Kind]++
		if event.Kind == messages.EventStart && eventCounts[event.Kind] == 1 {
			injector.Go(func() {
				if err := injectFault(control); err != nil {
					t.Error(err)
				}
			})
		}
	})
	options := cluster.RunOptions{ProcessCount: 3, Executable: "yarnlab", Speed: speed, Control: control}
	result, err := cluster.Run(t.Context(), scenario, options)
	injector.Wait()
	requireNoError(t, err)
	if result.Totals.AppsFinished != 2 || !result.Passed() {
		t.Errorf("totals %+v and violations %v, expected 2 finished apps", result.Totals, result.Violations)
	}
	return result.ResourceUsage.Live.(live.Stats), eventCounts
}

func TestFrozenNodesExpireAndRejoin(t *testing.T) {
	t.Parallel()
	stats, eventCounts := runWithProcessFault(t, 20, func(control *live.Control) error {
		return control.FreezeProcess(live.Nodes, 0, 3*time.Second)
	})
	if eventCounts[messages.EventNodeLost] == 0 || eventCounts[messages.EventOverload] == 0 {
		t.Errorf("event counts %v and stats %+v, expected lost nodes and an overload", eventCounts, stats)
	}
}

func TestSilentChildIsReplaced(t *testing.T) {
	t.Parallel()
	stats, eventCounts := runWithProcessFault(t, live.AutoSpeed, func(control *live.Control) error {
		return control.FreezeProcess(live.RM, 0, time.Hour)
	})
	if stats.ProcessesReplaced == 0 || eventCounts[messages.EventRMUp] < 2 {
		t.Errorf("event counts %v and stats %+v, expected a restarted ResourceManager", eventCounts, stats)
	}
}

func TestSilentServerIsReplaced(t *testing.T) {
	t.Parallel()
	stats, eventCounts := runWithProcessFault(t, live.AutoSpeed, func(control *live.Control) error {
		return control.FreezeProcess(0, 0, time.Hour)
	})
	if stats.Reconnects == 0 || eventCounts[messages.EventGap] > 0 {
		t.Errorf("event counts %v and stats %+v, expected a reconnection and no gap", eventCounts, stats)
	}
}
