package am_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// twoQueueCluster is a scenario with 16 GiB, two equal queues and aggressive preemption. Tests append their apps.
const twoQueueCluster = `
until: 10h
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
    yarn.resourcemanager.monitor.capacity.preemption.max_ignored_over_capacity: 0
queues:
  root.a: {capacity: 50, user-limit-factor: 100}
  root.b: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 2, memory: 8GiB, racks: 2}
apps:
`

// testScenario is a scenario on twoQueueCluster.
type testScenario struct {
	apps       string   // The YAML entries of `apps`.
	overrides  []string // KEY=VALUE, as for --set.
	conditions []string // The entries of `expect`.
}

func (s testScenario) loadScenario(t testing.TB) *cluster.Scenario {
	t.Helper()
	text := twoQueueCluster + s.apps
	if len(s.conditions) > 0 {
		text += fmt.Sprintf("\nexpect: %s\n", testutil.Must(json.Marshal(s.conditions)))
	}
	return clustertest.LoadText(t, text, s.overrides...)
}

// assertConditions simulates the scenario, and fails the test if a condition or an invariant does not hold.
func (s testScenario) assertConditions(t testing.TB) *cluster.Result {
	t.Helper()
	return s.simulateWithOptions(t, cluster.SimOptions{})
}

func (s testScenario) simulateWithOptions(t testing.TB, options cluster.SimOptions) *cluster.Result {
	t.Helper()
	result := clustertest.Simulate(t, s.loadScenario(t), options)
	for _, err := range result.Unmet {
		t.Errorf("with overrides %q: %v", s.overrides, err)
	}
	return result
}

// collectEvents is assertConditions, but returns the events of the first application by kind. It omits the events of
// the ApplicationMaster's own container.
func (s testScenario) collectEvents(t testing.TB) map[messages.EventKind][]messages.Event {
	t.Helper()
	events := map[messages.EventKind][]messages.Event{}
	addEvent := func(event messages.Event) {
		if event.App == 1 && !event.IsAM {
			events[event.Kind] = append(events[event.Kind], event)
		}
	}
	s.simulateWithOptions(t, cluster.SimOptions{Output: cluster.Output{OnEvent: addEvent}})
	return events
}

// simulateExample simulates the scenario at path, which is relative to the examples directory.
func simulateExample(t testing.TB, path string, overrides ...string) *cluster.Result {
	t.Helper()
	scenario := clustertest.LoadFile(t, "../../examples/"+path, overrides...)
	return clustertest.Simulate(t, scenario, cluster.SimOptions{})
}
