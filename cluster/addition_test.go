package cluster_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/results/invariant"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const growingScenario = `
queues: {root.default: {capacity: 100, maximum-am-resource-percent: 1}}
nodes: [{count: 2, memory: 4GiB}]
apps:
  - {name: first, stages: [{tasks: 30, duration: 20s..40s}]}
  - {name: planned, at: 50s, stages: [{tasks: 4, duration: 10s}]}
`

// recordedSimulator is a simulator whose events are collected.
type recordedSimulator struct {
	*cluster.Simulator
	events []messages.Event
}

func newRecordedSimulator(scenario *cluster.Scenario, options cluster.SimulatorOptions) *recordedSimulator {
	s := &recordedSimulator{}
	options.OnEvent = func(event messages.Event) { s.events = append(s.events, event) }
	s.Simulator = cluster.NewSimulator(scenario, options)
	return s
}

// findEventTime returns the time of the first event of kind for appID, or Never.
func (s *recordedSimulator) findEventTime(kind messages.EventKind, appID messages.AppID) messages.Time {
	for _, event := range s.events {
		if event.Kind == kind && event.App == appID {
			return event.Time
		}
	}
	return messages.Never
}

func (s *recordedSimulator) requireCompletion(t *testing.T) {
	t.Helper()
	s.Run(t.Context())
	var checker invariant.Checker
	for i := range s.events {
		checker.AddEvent(&s.events[i])
	}
	outcome := s.events[len(s.events)-1].Outcome
	if violations := checker.Violations(); outcome != messages.OutcomeCompleted || len(violations) > 0 {
		t.Fatalf("the outcome is %s with the violations %v, expected a completed run with none", outcome, violations)
	}
}

func TestAddedAppRunsOnAddedNodes(t *testing.T) {
	s := newRecordedSimulator(clustertest.LoadText(t, growingScenario), cluster.SimulatorOptions{})
	s.RunUntil(10 * messages.Second)
	nodeIDs := testutil.Must(s.AddNodes("{count: 2, memory: 8GiB, rack: /new, at: 5s}"))
	appIDs := testutil.Must(s.AddApps(`{"at": "1h", "stages": [{"tasks": 3, "nodes": ["node-4"], "strict": true}]}`))
	if !slices.Equal(nodeIDs, []messages.NodeID{3, 4}) || !slices.Equal(appIDs, []messages.AppID{3}) {
		t.Fatalf("the ids are %v and %v, expected nodes 3 and 4, and app 3", nodeIDs, appIDs)
	}
	s.requireCompletion(t)
	const expected = messages.Hour + 10_001
	if actual := s.findEventTime(messages.EventSubmit, 3); actual != expected {
		t.Errorf("the app is submitted at %d, expected %d", actual, expected)
	}
	taskCount := 0
	for _, event := range s.events {
		if event.Kind == messages.EventWork && event.App == 3 && event.Node >= 3 {
			taskCount++
		}
	}
	if taskCount != 3 {
		t.Errorf("%d tasks of the added app ran on the added nodes, expected 3", taskCount)
	}
	if _, err := s.AddApps("{name: late}"); err == nil {
		t.Error("an app was added to a run that has ended")
	}
}

func TestAddedAppPrecedesLaterSubmissionsInFIFOOrder(t *testing.T) {
	s := newRecordedSimulator(clustertest.LoadText(t, growingScenario), cluster.SimulatorOptions{})
	s.RunUntil(20 * messages.Second)
	addedID := testutil.Must(s.AddApps("{stages: [{tasks: 30, duration: 30s}]}"))[0]
	s.requireCompletion(t)
	added := s.findEventTime(messages.EventGrant, addedID)
	if planned := s.findEventTime(messages.EventGrant, 2); added >= planned {
		t.Errorf("the added app is first served at %d, expected before the later submission at %d", added, planned)
	}
}

func TestKeepRunningWaitsForAdditions(t *testing.T) {
	scenario := clustertest.LoadText(t, growingScenario)
	s := newRecordedSimulator(scenario, cluster.SimulatorOptions{KeepRunning: true})
	s.RunUntil(2 * messages.Hour)
	addedID := testutil.Must(s.AddApps("{name: late}"))[0]
	s.RunUntil(3 * messages.Hour)
	if finishTime := s.findEventTime(messages.EventFinish, addedID); s.HasEnded() || finishTime == messages.Never {
		t.Errorf("HasEnded is %t and the app finishes at %d, expected a finished app in a run that continues",
			s.HasEnded(), finishTime)
	}
}

func TestRejectedAdditionLeavesNoTrace(t *testing.T) {
	s := newRecordedSimulator(clustertest.LoadText(t, growingScenario), cluster.SimulatorOptions{})
	for text, expected := range map[string]string{
		"- {name: a}\n- {name: first}":          "<added apps>:2: there is already an app named first",
		"- {name: a}\n- {queue: root.missing}":  "<added apps>:2: ",
		"{name: a, stages: [{memory: 1TiB}]}":   "above the maximum allocation",
		"{name: a, kind: external}":             "cannot run in virtual time",
		"{name: a, count: 100001}":              "must be from 1 to 100000",
		"{naame: a}":                            "naame",
		"[]":                                    "must be from 1 to 100000",
		"":                                      "is empty",
		"name: " + strings.Repeat("a", 100<<10): "above the limit",
	} {
		_, err := s.AddApps(text)
		if _, isInputError := errors.AsType[*cluster.InputError](err); !isInputError ||
			!strings.Contains(err.Error(), expected) {
			t.Errorf("adding %.60q returns %v, expected an InputError with %q", text, err, expected)
		}
	}
	for _, text := range []string{"[{rack: /gone}, {name: node-1}]", "{label: gpu}", "{file: nodes.json}"} {
		if _, err := s.AddNodes(text); err == nil {
			t.Errorf("adding the nodes %s succeeded", text)
		}
	}
	if _, err := s.AddApps("{blacklist: [/gone]}"); err == nil {
		t.Error("the rack of a rejected addition exists")
	}
	nodeIDs := testutil.Must(s.AddNodes("{}"))
	appIDs := testutil.Must(s.AddApps("{name: a, blacklist: [node-3]}"))
	if nodeIDs[0] != 3 || appIDs[0] != 3 {
		t.Errorf("the ids are %v and %v, expected 3 for both", nodeIDs, appIDs)
	}
	s.requireCompletion(t)
}

func TestHeartbeatElisionDoesNotChangeRunWithAdditions(t *testing.T) {
	for seed := range uint64(testutil.SelectSize(12, 200)) {
		overrides := append(generateNetworkFaults(rand.New(rand.NewPCG(seed, 0))), "until=4m")
		scenario := clustertest.LoadText(t, growingScenario, overrides[:1+seed%2*6]...)
		var journals [2][]messages.Event
		for i, everyHeartbeat := range []bool{false, true} {
			random := rand.New(rand.NewPCG(seed, 1))
			s := newRecordedSimulator(scenario, cluster.SimulatorOptions{EveryHeartbeat: everyHeartbeat})
			for now := messages.Time(0); now < 45*messages.Second; now += random.Int64N(6000) {
				s.RunUntil(now)
				testutil.Must(s.AddNodes(fmt.Sprintf("{count: 2, memory: 2GiB, at: %dms}", random.IntN(2)*2500)))
				testutil.Must(s.AddApps("{stages: [{tasks: 9, duration: 5s..30s}]}"))
			}
			s.Run(t.Context())
			journals[i] = s.events
		}
		if !reflect.DeepEqual(journals[0], journals[1]) {
			t.Errorf("seed %d: EveryHeartbeat changes the events", seed)
		}
	}
}
