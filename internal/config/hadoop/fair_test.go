package hadoop

import (
	"reflect"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// These tests check the messages. Which allocation files Hadoop rejects is checked by the recorded cases fair-files.

// buildFairInput returns an input with the allocation file fair.xml, in which body starts at line 2. It skips the test
// if body is not XML, as most fuzz inputs are not.
func buildFairInput(t testing.TB, body string) Input {
	file, err := hadoopxml.ParseText("fair.xml", []byte("<allocations>\n"+body+"</allocations>"))
	if err != nil {
		t.Skip("invalid XML: ", err)
	}
	return Input{Allocations: file, Overrides: []hadoopxml.Property{{Key: schedulerClassKey, Value: "FairScheduler"}}}
}

func TestAllocationFileErrorsReportLineAndCause(t *testing.T) {
	assertError := func(body, expected string) {
		t.Helper()
		_, err := ParseSettings(buildFairInput(t, body))
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s:\nexpected %s\nactual   %v", body, expected, err)
		}
	}
	assertError("<queue name='a'>\n<weight>heavy</weight></queue>",
		`fair.xml:3: root.a.weight: "heavy" is not a number`)
	assertError("<queue name='a'>\n<maxResources>4 gb, 2 vcores</maxResources></queue>",
		`fair.xml:3: root.a.maxResources: "4 gb, 2 vcores" has no non-negative amount of mb`)
	assertError("<queue name='a'><queue name='b'/>\n<maxAMShare>1</maxAMShare></queue>",
		"fair.xml:3: root.a.maxAMShare: is valid only for a leaf queue")
	assertError("<queue name='a.b'/>", `fair.xml:2: the queue name "a.b" contains a period`)
	assertError("<queue name='a'/>\n<queue name='root'/>", "fair.xml:3: the root queue cannot have siblings")
	assertError("<queue name='ROOT'/>", "name it root")
	assertError("<userMaxAppsDefault/>", "fair.xml:2: <userMaxAppsDefault> is empty")
	assertError("<queuePlacementPolicy><rule name='user'/>\n<rule name='reject'/></queuePlacementPolicy>",
		"fair.xml:3: this rule is unreachable")
}

func TestIgnoredAllocationFileElementsCauseWarnings(t *testing.T) {
	for body, expected := range map[string]string{
		"<queue name='a'><maxAmShare>1</maxAmShare></queue>":                  "did you mean <maxAMShare>?",
		"<user name='ana'><maxRunningJobs>1</maxRunningJobs></user>":          "<maxRunningJobs> is ignored",
		"<queue name='a'><minResources>10%</minResources></queue>":            "cannot be a percentage",
		"<queue name='a'><maxResources>memory-mb=4096</maxResources></queue>": "omits vcores",
		"<queue name='a'><schedulingPolicy>drf</schedulingPolicy></queue>":    "root.a is not created",
		"<queue name='a'><weight>1</weight><weight>2</weight></queue>":        "is set again",
	} {
		actual := testutil.Must(ParseSettings(buildFairInput(t, body))).Warnings
		if len(actual) != 1 || !strings.HasPrefix(actual[0].String(), "fair.xml:2: ") ||
			!strings.Contains(actual[0].Text, expected) {
			t.Errorf("%s:\nexpected one warning at line 2: %s\nactual %v", body, expected, actual)
		}
	}
}

// newOverlay returns an overlay with one setting, at scenario.yaml:7.
func newOverlay(path, key, value string) QueueOverlay {
	position := source.Position{File: "scenario.yaml", Line: 7}
	settings := []hadoopxml.Property{hadoopxml.NewProperty(key, value, position)}
	return QueueOverlay{Path: path, Position: position, Settings: settings}
}

func TestOverlaysApplyToCopyOfAllocationFile(t *testing.T) {
	const body = "<queue name='a'><weight>2</weight>\n<maxRunningApps>4</maxRunningApps></queue>"
	input := buildFairInput(t, body)
	input.Queues = []QueueOverlay{
		newOverlay("root.a", "weight", "5"),
		newOverlay("root.b.c", "aclSubmitApps", " staff"),
		newOverlay("root", "fairSharePreemptionTimeout", "9"),
	}
	settings := testutil.Must(ParseSettings(input))
	queues := settings.Scheduler.(*fair.Config).Queues
	if len(settings.Warnings) > 0 || len(queues) != 4 {
		t.Fatalf("expected 4 queues and no warnings, actual %+v and %v", queues, settings.Warnings)
	}
	if root := queues[0]; root.FairSharePreemptionTimeout != 9*messages.Second {
		t.Errorf("root: expected a timeout of 9 s, actual %+v", root)
	}
	if queue := queues[1]; queue.Weight != 5 || queue.MaxRunningApps != 4 {
		t.Errorf("root.a: expected weight 5 and maxRunningApps 4, actual %+v", queue)
	}
	if !queues[2].IsParent || !queues[3].SubmitACL.IsUserAllowed("bo", []string{"staff"}) {
		t.Errorf("expected a parent root.b whose child allows the group staff, actual %+v", queues[2:])
	}
	expectedPositions := map[string]string{"root.a.weight": "scenario.yaml:7", "root.a.maxRunningApps": "fair.xml:3"}
	for key, expected := range expectedPositions {
		if property, _ := settings.AllocationSettings.Peek(key); property.Position.String() != expected {
			t.Errorf("%s: expected the position %s, actual %s", key, expected, property.Position)
		}
	}
	if !reflect.DeepEqual(input.Allocations, buildFairInput(t, body).Allocations) {
		t.Error("ParseSettings modified Input.Allocations")
	}

	input.Queues = []QueueOverlay{newOverlay("root.a", "capacity", "50")}
	const expectedError = `scenario.yaml:7: the Fair Scheduler has no queue setting "capacity"`
	if _, err := ParseSettings(input); err == nil || !strings.Contains(err.Error(), expectedError) {
		t.Errorf("expected the error %s, actual %v", expectedError, err)
	}
}

// noOpListener ignores allocations.
type noOpListener struct{ scheduler.DecisionListener }

func (noOpListener) OnContainerAllocated(*scheduler.Container) {}

// FuzzAllocationFile checks that every file is either rejected with an input error, or results in settings with which
// the scheduler can run.
func FuzzAllocationFile(f *testing.F) {
	f.Add("<queue name='a'><weight>1e-40</weight><minResources>1 mb 2 vcores</minResources><queue name='b'/></queue>")
	f.Add("<queue name='a'><maxResources>memory-mb=5.5%, vcores=900%</maxResources><reservation/></queue>")
	f.Add("<queueMaxResourcesDefault>1% cpu,2% memory</queueMaxResourcesDefault>" +
		"<user name='u'><maxRunningApps>0</maxRunningApps></user>")
	f.Add("<queuePlacementPolicy><rule name='nestedUserQueue'><rule name='default' queue='a.b'/></rule>" +
		"</queuePlacementPolicy>")
	f.Fuzz(func(t *testing.T, body string) {
		settings, err := ParseSettings(buildFairInput(t, body))
		if err != nil {
			if !source.IsInputError(err) {
				t.Fatalf("expected success or an input error, actual %v", err)
			}
			return
		}
		cluster := scheduler.NewClusterState(settings.Common, 0, noOpListener{})
		fairScheduler := fair.New(cluster, settings.Scheduler.(*fair.Config))
		node := cluster.AddNode(scheduler.NodeSpec{Name: "n", Rack: "/r", Capability: settings.NodeCapability})
		submission := scheduler.Submission{ID: 1, Queue: "a", User: "u", AMResource: settings.Common.MinimumAllocation}
		if app, err := cluster.SubmitApp(submission); err == nil {
			cluster.StartAttempt(app, 1, true)
		}
		fairScheduler.RunPeriodicUpdate()
		fairScheduler.AllocateOnNode(node)
		for metrics := range fairScheduler.QueueMetrics() {
			if metrics.FairShare.MemoryMB < 0 || metrics.SteadyFairShare.MemoryMB < 0 {
				t.Fatalf("expected non-negative fair shares, actual %+v", metrics)
			}
		}
	})
}
