package hadoop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// These tests check the messages. Which configurations Hadoop rejects is checked against its recorded results, in
// cmd/internal/conformance/replay.

// buildProperties returns the properties of a file c.xml. Lines 1 to 3 declare the queues root.a and root.b, and
// extraSettings, of the form "key=value; key=value", supplies the following lines. A key that does not start with
// "yarn" gets CapacityPrefix.
func buildProperties(extraSettings string) *hadoopxml.Properties {
	var properties hadoopxml.Properties
	for i, line := range splitList("root.queues=a,b; root.a.capacity=40; root.b.capacity=60; "+extraSettings, ";") {
		key, value, _ := strings.Cut(line, "=")
		if !strings.HasPrefix(key, "yarn") {
			key = CapacityPrefix + key
		}
		properties.Set(key, value, source.Position{File: "c.xml", Line: i + 1})
	}
	return &properties
}

func TestCapacityErrorsReportLineAndCause(t *testing.T) {
	assertError := func(settings string, expectedLine int, expectedCause string) {
		t.Helper()
		_, err := ParseSettings(Input{Properties: buildProperties(settings)})
		actual := fmt.Sprint(err)
		hasPosition := strings.HasPrefix(actual, fmt.Sprintf("c.xml:%d: ", expectedLine))
		if !source.IsInputError(err) || !hasPosition || !strings.Contains(actual, expectedCause) {
			t.Errorf("%s: expected %q at line %d, actual %v", settings, expectedCause, expectedLine, err)
		}
	}
	assertError("root.b.capacity=50", 4, "the children of root sum to 90, not 100")
	assertError("root.a.capacity=40%", 4, `"40%" is not a percentage`)
	assertError("root.a.capacity=2w", 3, "are mixed in or under root")
	assertError("root.a.maximum-capacity=2w", 4, "cannot be a weight")
	assertError("root.a.queues=c; root.a.c.capacity=[memory=1024,vcores=1]", 5, "must have absolute capacities")
	assertError("root.a.accessible-node-labels.x.capacity=30", 4, "sum to 30 for label x")
	assertError("root.a.user-limit-factor=lots", 4, `"lots" is not a number`)
	assertError("root.a.user-settings.ana.weight=2", 4, "must be between 0 and 1")
	assertError("root.a.maximum-allocation-mb=9000", 4, "above the cluster's maximum allocation, 8192")
	assertError("root.a.state=DRAINING", 4, "neither RUNNING nor STOPPED")
	assertError("root.state=STOPPED; root.a.state=RUNNING", 5, "while root is STOPPED")
	assertError("root.a.ordering-policy=drf", 4, "fifo or fair")
	assertError("queue-mappings=u:ana:c", 4, "queue c does not exist")
	assertError(`mapping-rule-format=json; mapping-rule-json={"rules":[{"type":"user"}]}`,
		5, "rule 1: matches is required")
	assertError("root.a.auto-queue-creation-v2.enabled=true; root.*.auto-queue-creation-v2.template.priority=high",
		5, "not a 32-bit integer")
	assertError("yarn.scheduler.minimum-allocation-mb=9000", 4, "is above the maximum, 8192")
	assertError("yarn.resource-types=yarn.io/gpu", 4, "DominantResourceCalculator")
	assertError("yarnlab.preemption.polcy=surgical", 4, "no such setting")
}

func TestIneffectiveSettingsCauseWarnings(t *testing.T) {
	for setting, expected := range map[string]string{
		"root.a.maximum-application-lifetime=60":   "is not modelled",
		"root.a.maximum-application-lifetime=-1":   "",
		"root.a.user-limit-facter=2":               "is not a setting that Hadoop 3.5 reads",
		"root.c.capacity=10":                       "no parent lists its queue",
		"root.a.c.capacity=10":                     "no parent lists its queue",
		"root.user-limit-factor=2":                 "has no effect on this queue",
		"root.a.disable_preemption=yes":            "neither true nor false",
		"yarn.resourcemanager.webapp.address=host": "",
	} {
		actual := testutil.Must(ParseSettings(Input{Properties: buildProperties(setting)})).Warnings
		if expected == "" && len(actual) > 0 || !strings.Contains(fmt.Sprint(actual), expected) {
			t.Errorf("%s: expected the warning %q, actual %v", setting, expected, actual)
		}
	}
}

func TestLaterLayersTakePrecedence(t *testing.T) {
	settings := testutil.Must(ParseSettings(Input{
		Properties: buildProperties(""),
		Queues: []QueueOverlay{
			{Path: "root.a", Settings: []hadoopxml.Property{{Key: "capacity", Value: "10"}}},
			{Path: "root.c", Settings: []hadoopxml.Property{{Key: "capacity", Value: "1"}}},
		},
		Overrides: []hadoopxml.Property{{Key: CapacityPrefix + "root.c.capacity", Value: "30"}},
	}))
	var capacities []string
	for _, queue := range settings.Scheduler.(*capacity.Config).Root.Children {
		percent := queue.PartitionConfigs[0].Capacity.ValueOrDefault(capacity.UnitPercentage, 0)
		capacities = append(capacities, fmt.Sprintf("%s=%g", queue.Name, percent))
	}
	const expected = "a=10 b=60 c=30"
	if actual := strings.Join(capacities, " "); actual != expected {
		t.Errorf("expected the capacities %s, actual %s", expected, actual)
	}
}

func TestReleaseSelectsAsynchronousScheduling(t *testing.T) {
	for release, expected := range map[string]int64{"": 0, "2.10": 0, "3.4.1": 0, "3.5": 5, "3.5.0": 5, "3.10": 5} {
		settings := testutil.Must(ParseSettings(Input{Properties: buildProperties(""), Release: release}))
		actual := settings.Scheduler.(*capacity.Config).AsyncSchedulingInterval
		if actual != expected {
			t.Errorf("release %q: expected an interval of %d ms, actual %d ms", release, expected, actual)
		}
	}
}

func FuzzCapacitySettings(f *testing.F) {
	f.Add("legacy-queue-mode.enabled=false; root.a.capacity=[memory=4Gi,vcores=50%]; root.b.capacity=3w")
	f.Add("root.a.auto-create-child-queue.enabled=true; root.a.leaf-queue-template.capacity=50; " +
		"queue-mappings=u:%user:a.%user")
	f.Add("root.a.acl_application_max_priority=[user=ana max_priority=2]; root.a.maximum-allocation=memory=2G,vcores=2")
	f.Add("mapping-rule-format=json; " +
		`mapping-rule-json={"rules":[{"type":"user","matches":"*","policy":"user","parentQueue":"root"}]}`)
	f.Fuzz(func(t *testing.T, settings string) {
		_, err := ParseSettings(Input{Properties: buildProperties(settings)})
		if err != nil && !source.IsInputError(err) {
			t.Errorf("expected success or an input error, actual %v", err)
		}
	})
}
