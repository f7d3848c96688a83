package cluster_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/messages"
)

const modelDirectory = "testdata/model/"

// simulateModel simulates testdata/model/NAME.yaml, fails the test on an unmet expectation, and returns the events.
func simulateModel(t *testing.T, name string, overrides ...string) (*cluster.Result, []messages.Event) {
	t.Helper()
	var events []messages.Event
	output := cluster.Output{OnEvent: func(event messages.Event) { events = append(events, event) }}
	result := simulateWithOptions(t, cluster.SimOptions{Output: output}, modelDirectory+name+".yaml", overrides...)
	for _, err := range result.Unmet {
		t.Errorf("with overrides %q: %v", overrides, err)
	}
	return result, events
}

func formatExpectation(condition string) string { return fmt.Sprintf("expect=[%q]", condition) }

func selectEvents(events []messages.Event, kind messages.EventKind) []messages.Event {
	return slices.DeleteFunc(slices.Clone(events), func(event messages.Event) bool { return event.Kind != kind })
}

func TestAMExpiresAfterFifteenMinutes(t *testing.T) {
	simulateModel(t, "am-expiry")
	simulateModel(t, "am-expiry", "faults.0.for=20m", formatExpectation("apps.a.attempts == 2"))
}

func TestEMRLabelAppliesOnlyToAMs(t *testing.T) {
	_, events := simulateModel(t, "emr")
	const coreNodeID = 1
	for _, event := range selectEvents(events, messages.EventGrant) {
		if event.IsAM && event.Node != coreNodeID {
			t.Errorf("expected the AM of app %d on the core node, actual node %d", event.App, event.Node)
		}
	}
}

func TestRestartFollowsRecoverySettings(t *testing.T) {
	const prefix = "yarn.resourcemanager."
	_, events := simulateModel(t, "ignored-settings")
	var actualSizesMB []int64
	for _, event := range selectEvents(events, messages.EventGrant) {
		actualSizesMB = append(actualSizesMB, event.MemoryMB)
	}
	if expected := []int64{4096, 3072}; !slices.Equal(actualSizesMB, expected) {
		t.Errorf("expected an AM and one running map of %v MB, actual %v", expected, actualSizesMB)
	}
	simulateModel(t, "ignored-settings", prefix+"recovery.enabled=true", prefix+"am.global.max-attempts=2",
		formatExpectation(`apps.a.state == "finished" && apps.a.attempts == 2 && apps.a.work_lost_gbs > 0`))
	simulateModel(t, "ignored-settings", prefix+"recovery.enabled=true", prefix+"work-preserving-recovery.enabled=true",
		formatExpectation(`apps.a.state == "finished" && apps.a.attempts == 1 && apps.a.work_lost_gbs == 0`))
}

func TestUnmodelledSettingsAreReported(t *testing.T) {
	warnings := fmt.Sprint(clustertest.LoadFile(t, modelDirectory+"ignored-settings.yaml").Warnings())
	for _, key := range []string{"resource.detect-hardware-capabilities", "yarn.nodemanager.recovery.enabled"} {
		if !strings.Contains(warnings, key+" is not modelled") {
			t.Errorf("expected a warning about %s, actual %s", key, warnings)
		}
	}
}

func TestOutOfBandHeartbeatsSpeedUpShortTasks(t *testing.T) {
	simulateModel(t, "short-tasks")
	oneContainerPerSecond := formatExpectation("end_s > 300")
	simulateModel(t, "short-tasks", "yarnlab.nodemanager.out-of-band-heartbeat=false", oneContainerPerSecond)
	simulateModel(t, "short-tasks", "apps.a.kind=sls", oneContainerPerSecond)
	simulateModel(t, "short-tasks", "hadoop.release=3.5",
		formatExpectation(`end_s < 60 && scheduling_mode == "asynchronous"`))
}

func TestMaximumApplicationsLimitsSimultaneousSubmissions(t *testing.T) {
	simulateModel(t, "app-limit")
	simulateModel(t, "app-limit", "network={jitter: 20ms, drop: 20%, duplicate: 20%}")
	simulateModel(t, "app-limit", "queues.root.a.maximum-applications=4", "queues.root.a.user-limit-factor=0.5")
}

func TestRumenReduceWaitsForMapsOnce(t *testing.T) { simulateModel(t, "rumen-slowstart") }

func TestAsynchronousSchedulingSkipsUnresponsiveNode(t *testing.T) {
	for _, fault := range []string{"crash: node-2", "partition: node-2"} {
		override := "faults=[{at: 10s, for: 5m, " + fault + "}]"
		simulateModel(t, "unresponsive-node", override)
		const path = modelDirectory + "unresponsive-node.yaml"
		withElision := recordJournal(t, cluster.SimOptions{}, path, override)
		if !bytes.Equal(withElision, recordJournal(t, cluster.SimOptions{EveryHeartbeat: true}, path, override)) {
			t.Errorf("--every-heartbeat changes the journal with %s", override)
		}
	}
}
