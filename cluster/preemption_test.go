package cluster_test

import (
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// The expected values are those of Hadoop 3.5.0.
func TestPreemptionSettingsMatchHadoop(t *testing.T) {
	const (
		prefix        = "yarn.resourcemanager.monitor.capacity.preemption."
		balancePrefix = prefix + "preemption-to-balance-queue-after-satisfied."
	)
	for _, test := range []struct {
		example, app       string
		overrides          []string
		expectedKilled     int64
		expectedContainers int64 // Of app, at the end of the run.
	}{
		{
			example: "over-capacity", app: "second", expectedKilled: 5, expectedContainers: 45,
			overrides: []string{balancePrefix + "enabled=true", balancePrefix + "max-wait-before-kill=15000"},
		},
		{
			// With the default max-wait-before-kill, the preemption marks expire before the kill.
			example: "over-capacity", app: "second", expectedKilled: 0, expectedContainers: 40,
			overrides: []string{balancePrefix + "enabled=true", "until=10m"},
		},
		{
			example: "hoarder-small", app: "late", expectedKilled: 1, expectedContainers: 2,
			overrides: []string{prefix + "total_preemption_per_round=0.25"},
		},
		{example: "hoarder", app: "late", expectedKilled: 3, expectedContainers: 4, overrides: []string{"until=85s"}},
		{example: "hoarder", app: "late", expectedKilled: 4, expectedContainers: 5, overrides: []string{"until=95s"}},
		{
			example: "hoarder", app: "late", expectedKilled: 4, expectedContainers: 5,
			overrides: []string{"until=60s", prefix + "natural_termination_factor=1"},
		},
	} {
		path := formatExamplePath(test.example)
		result := simulateFile(t, path, test.overrides...)
		killed := result.Totals.Killed
		containers := int64(result.Apps[test.app].ContainersAtEnd)
		if killed != test.expectedKilled || containers != test.expectedContainers {
			t.Errorf("%s\n%d containers killed and %d allocated to %s, expected %d and %d",
				formatSimCommand(path, test.overrides), killed, containers, test.app,
				test.expectedKilled, test.expectedContainers)
		}
	}
}

func TestPreemptionStatusIsStableWhileAppWaits(t *testing.T) {
	const (
		waitingAppID     = 2 // The second application of each example.
		sampleIntervalMS = 700
	)
	for example, expected := range map[string]messages.PreemptionStatus{
		"over-capacity":    messages.PreemptionAtGuarantee,
		"hoarder-small":    messages.PreemptionRoundLimit,
		"large-request":    messages.PreemptionIneffective,
		"one-node-request": messages.PreemptionIneffective,
	} {
		scenario := testutil.Must(cluster.Load(cluster.Request{Path: formatExamplePath(example)}))
		simulation := cluster.NewSimulator(scenario, cluster.SimulatorOptions{})
		for now := messages.Minute; now < 3*messages.Minute; now += sampleIntervalMS {
			simulation.RunUntil(now)
			resourceManager := simulation.ResourceManager()
			actual := resourceManager.PreemptionMonitor().ComputeStatus(resourceManager.FindApp(waitingAppID))
			if actual.Status != expected {
				t.Errorf("%s at %d ms: status %+v, expected %v", example, now, actual, expected)
				break
			}
		}
	}
}
