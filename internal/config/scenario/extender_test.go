package scenario_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func loadExtensibleScenario(t testing.TB) *scenario.Scenario {
	t.Helper()
	const text = `
queues: {root.default: {capacity: 100}}
nodes: [{count: 2}]
apps: [{at: 1h}, {name: early}]
faults: [{at: 1m, partition: [/rack-1]}]
`
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return testutil.Must(scenario.Load(scenario.Request{Path: path}))
}

// sendAddition returns addition as another process receives it.
func sendAddition(t testing.TB, addition *plan.Addition) (received *plan.Addition) {
	t.Helper()
	if err := json.Unmarshal(testutil.Must(json.Marshal(addition)), &received); err != nil {
		t.Fatal(err)
	}
	return received
}

func TestJournalRebuildsPlanWithAdditions(t *testing.T) {
	base := loadExtensibleScenario(t)
	extender := base.NewExtender()
	expected := base.Plan.CopyForAdditions()
	events := []messages.Event{
		{Time: 1000, Kind: messages.EventAddApps, EventDetail: &messages.EventDetail{Text: "{count: 2, every: 1m}"}},
		{Time: 2000, Kind: messages.EventAddNodes, EventDetail: &messages.EventDetail{Text: "[{count: 2}, {at: 1m}]"}},
		{Time: 3000, Kind: messages.EventAddApps, EventDetail: &messages.EventDetail{Text: "blacklist: [node-5]"}},
	}
	for _, event := range events {
		var addition *plan.Addition
		if event.Kind == messages.EventAddApps {
			addition = testutil.Must(extender.ResolveApps(event.Text, event.Time, nil))
		} else {
			addition = testutil.Must(extender.ResolveNodes(event.Text, event.Time))
		}
		expected = testutil.Must(expected.AppendAddition(sendAddition(t, addition)))
		if _, err := expected.AppendAddition(addition); err == nil {
			t.Errorf("the addition %s was applied twice", event.Text)
		}
	}
	rebuilt := testutil.Must(base.WithAdditions(events))
	for _, actual := range []*plan.Plan{rebuilt.Plan, testutil.Must(rebuilt.WithSeed(1)).Plan} {
		if !reflect.DeepEqual(actual.Apps, expected.Apps) || !reflect.DeepEqual(actual.Nodes, expected.Nodes) ||
			!reflect.DeepEqual(actual.Faults, expected.Faults) {
			t.Errorf("the rebuilt plan is %+v, expected %+v", actual, expected)
		}
	}
	if len(expected.Apps) != 5 || len(expected.Nodes) != 5 || len(base.Plan.Apps) != 2 {
		t.Errorf("the run has %d apps and %d nodes, and its scenario %d apps; expected 5, 5 and 2",
			len(expected.Apps), len(expected.Nodes), len(base.Plan.Apps))
	}
}

func TestEveryExampleSurvivesSerializationAsAddition(t *testing.T) {
	for _, path := range testutil.GlobFiles(t, filepath.Join(testutil.FindModuleRoot(t), "examples", "*.yaml")) {
		runPlan := testutil.Must(scenario.Load(scenario.Request{Path: path})).Plan
		expected := &plan.Addition{Apps: runPlan.Apps, Nodes: runPlan.Nodes}
		if !reflect.DeepEqual(sendAddition(t, expected), expected) {
			t.Errorf("%s: JSON does not preserve its apps and nodes", path)
		}
	}
}

func FuzzResolveAddition(f *testing.F) {
	for _, text := range []string{"{count: 2}", "[{name: a}, {name: a}]", "{at: 99y}", "a: &a [*a]", "{}\n---\n{}"} {
		f.Add(text)
	}
	base := loadExtensibleScenario(f)
	f.Fuzz(func(t *testing.T, text string) {
		extender := base.NewExtender()
		current := base.Plan.CopyForAdditions()
		for _, text := range []string{text, "{}"} {
			if addition, err := extender.ResolveNodes(text, 0); err == nil {
				current = testutil.Must(current.AppendAddition(sendAddition(t, addition)))
			}
			if addition, err := extender.ResolveApps(text, 0, nil); err == nil {
				current = testutil.Must(current.AppendAddition(sendAddition(t, addition)))
			}
		}
	})
}
