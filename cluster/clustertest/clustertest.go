// Package clustertest loads and simulates scenarios in Go tests. Only tests may import it.
package clustertest

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/messages"
)

// LoadFile loads the scenario file at path, with KEY=VALUE overrides as for --set. An error ends the test.
func LoadFile(t testing.TB, path string, overrides ...string) *cluster.Scenario {
	t.Helper()
	scenario, err := cluster.Load(cluster.Request{Path: path, Set: overrides})
	if err != nil {
		t.Fatalf("loading with overrides %q: %v", overrides, err)
	}
	return scenario
}

// LoadText is [LoadFile] for a scenario's YAML text.
func LoadText(t testing.TB, text string, overrides ...string) *cluster.Scenario {
	t.Helper()
	path := filepath.Join(t.TempDir(), "scenario.yaml")
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return LoadFile(t, path, overrides...)
}

// Simulate runs scenario in virtual time, and fails the test if an invariant is violated. It leaves the scenario's
// expectations, in Result.Unmet, to the caller.
func Simulate(t testing.TB, scenario *cluster.Scenario, options cluster.SimOptions) *cluster.Result {
	t.Helper()
	result, err := cluster.Simulate(t.Context(), scenario, options)
	if err != nil {
		t.Fatal(err)
	}
	if len(result.Violations) > 0 {
		t.Errorf("%s with seed %d violates invariants: %v", result.Name, result.Seed, result.Violations)
	}
	return result
}

// CollectEvents is [Simulate], but also returns every event of the run.
func CollectEvents(t testing.TB, scenario *cluster.Scenario) (*cluster.Result, []messages.Event) {
	t.Helper()
	var events []messages.Event
	output := cluster.Output{OnEvent: func(event messages.Event) { events = append(events, event) }}
	result := Simulate(t, scenario, cluster.SimOptions{Output: output})
	return result, events
}
