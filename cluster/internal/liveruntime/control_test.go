package liveruntime_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestControlPausesRunAndInjectsFaults(t *testing.T) {
	control := live.NewControl()
	eventCounts := map[messages.EventKind]int{}
	control.Follow(func(event messages.Event) { eventCounts[event.Kind]++ })
	go func() {
		assertNoError(t, control.Pause(true))
		assertNoError(t, control.SetSpeed(live.AutoSpeed))
		pausedState := testutil.Must(control.State())
		assertNoError(t, control.ReadRM(func(now messages.Time, manager *rm.ResourceManager) {
			if now != pausedState.Now || !pausedState.Paused || manager.FindApp(2) != nil {
				t.Errorf("the clock advanced from %d to %d while paused", pausedState.Now, now)
			}
		}))
		assertInvalidArgumentsRejected(t, control)
		assertNoError(t, control.Crash(messages.NMAddr(2), 3*messages.Second))
		assertNoError(t, control.Drop(1, 2*messages.Second, messages.TopicLaunch))
		assertNoError(t, control.KillApp(1))
		assertNoError(t, control.Pause(false))
	}()
	options := cluster.RunOptions{Speed: live.MinSpeed, Control: control}
	result := testutil.Must(cluster.Run(t.Context(), loadSmallScenario(), options))
	if eventCounts[messages.EventNodeDown] != 1 || eventCounts[messages.EventFault] != 3 {
		t.Errorf("event counts %v, expected 1 node crash and 3 faults", eventCounts)
	}
	if result.Totals.AppsFinished != 1 || !result.Passed() {
		t.Errorf("totals %+v, violations %v; expected 1 finished app", result.Totals, result.Violations)
	}
	if err := control.Heal(); !errors.Is(err, live.ErrRunEnded) {
		t.Errorf("Heal after the run returned %v, expected ErrRunEnded", err)
	}
	_, err := cluster.Run(t.Context(), loadSmallScenario(), options)
	if err == nil || !strings.Contains(err.Error(), "already been used") {
		t.Errorf("a second run with the same Control returned %v, expected an error", err)
	}
}

func assertInvalidArgumentsRejected(t *testing.T, control *live.Control) {
	for description, err := range map[string]error{
		"crash of an unknown node":       control.Crash(messages.NMAddr(3), 1),
		"crash of the store":             control.Crash(messages.StoreAddr, 1),
		"kill of an unknown application": control.KillApp(3),
		"drop probability NaN":           control.Drop(math.NaN(), 1),
		"kill of a child process":        control.KillProcess(live.RM, 0),
		"speed 0":                        control.SetSpeed(0),
	} {
		if err == nil {
			t.Errorf("%s was accepted", description)
		}
	}
}

func TestControlDropsMessagesInEveryProcess(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.speed = live.MinSpeed
	c.startAllProcesses()
	submitted := make(chan struct{})
	callOnFirstEvent(c.control, messages.EventSubmit, func() { close(submitted) })
	go func() {
		<-submitted
		assertNoError(t, c.control.Drop(1, messages.Never, messages.TopicPreempt))
		assertNoError(t, c.control.SetSpeed(live.AutoSpeed))
	}()
	totals := c.runDriver().Totals
	if totals.Warned == 0 || totals.Checkpoints != 0 || totals.MessagesDropped == 0 {
		t.Errorf("totals %+v, expected every preemption notice to be dropped", totals)
	}
}

func TestControlDoesNotWaitForRunThatFailedToStart(t *testing.T) {
	control := live.NewControl()
	_, err := cluster.Run(t.Context(), loadSmallScenario(), cluster.RunOptions{ProcessCount: -1, Control: control})
	_, snapshotErr := control.TakeRMSnapshot()
	if err == nil || !errors.Is(control.Heal(), live.ErrRunEnded) || !errors.Is(snapshotErr, live.ErrRunEnded) {
		t.Errorf("the run returned %v and the snapshot %v, expected an error and then ErrRunEnded", err, snapshotErr)
	}
}

func TestReplacementProcessLearnsAdditions(t *testing.T) {
	t.Parallel()
	c := newTestCluster(t)
	c.startAllProcesses()
	var adder sync.WaitGroup
	callOnFirstEvent(c.control, messages.EventStart, func() {
		adder.Go(func() {
			assertNoError(t, c.control.Pause(true))
			if _, err := c.control.AddApps("{queue: [}"); !errors.As(err, new(*cluster.InputError)) {
				t.Errorf("invalid text returned %v, expected an InputError", err)
			}
			nodeIDs := testutil.Must(c.control.AddNodes("{count: 2, memory: 4GiB, vcores: 4}"))
			appIDs := testutil.Must(c.control.AddApps(
				"{name: added, queue: root.b, at: 30s, stages: [{tasks: 2, duration: 5s}]}"))
			if !slices.Equal(nodeIDs, []messages.NodeID{3, 4}) || !slices.Equal(appIDs, []messages.AppID{3}) {
				t.Errorf("added the nodes %v and the apps %v, expected [3 4] and [3]", nodeIDs, appIDs)
			}
			c.killProcess[live.Apps]()
			c.startProcess(live.Apps)
			assertNoError(t, c.control.Pause(false))
		})
	})
	joinedNodes := map[messages.NodeID]bool{}
	c.control.Follow(func(event messages.Event) {
		if event.Kind == messages.EventNodeJoin {
			joinedNodes[event.Node] = true
		}
	})
	result := c.runDriver()
	adder.Wait()
	if result.Totals.AppsFinished != 3 || len(joinedNodes) != 4 || len(result.Gaps) != 1 || !result.Passed() {
		t.Errorf("totals %+v, nodes %v, gaps %v, violations %v; expected 3 apps on 4 nodes, and 1 gap",
			result.Totals, joinedNodes, result.Gaps, result.Violations)
	}
}

func TestIdleRunWaitsForAddedApp(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	control := live.NewControl()
	finishedCount := 0
	control.Follow(func(event messages.Event) {
		if event.Kind != messages.EventFinish {
			return
		}
		finishedCount++
		switch finishedCount {
		case 2:
			const app = "{queue: root.a, at: 1m, stages: [{tasks: 1, duration: 1s}]}"
			go func() { testutil.Must(control.AddApps(app)) }()
		case 3:
			cancel()
		}
	})
	options := cluster.RunOptions{Speed: live.AutoSpeed, KeepRunning: true, Control: control}
	result := testutil.Must(cluster.Run(ctx, loadSmallScenario(), options))
	if result.Totals.AppsFinished != 3 || result.Outcome != messages.OutcomeInterrupted {
		t.Errorf("outcome %s and totals %+v, expected an interrupted run of 3 apps", result.Outcome, result.Totals)
	}
}
