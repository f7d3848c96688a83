package scenario

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

func TestOverridesResolvePathsWithoutModifyingOriginal(t *testing.T) {
	original := loadFullScenario(t)
	originalYAML := string(testutil.Must(original.Document.EncodeYAML()))
	actual := testutil.Must(original.WithOverrides(
		"network.drop=5%",
		"nodes.0.count=18",
		"apps.training.stages.0.memory=4GiB",
		"apps.*.on_preempt=Release",
		"apps.1={name: my.app, queue: bi}",
		"apps.my.app.user=bo",
		"faults.4=null",
		"until=null",
		"traces.0.limit=3",
		"yarn.scheduler.capacity.root.bi.acl_submit_applications=*",
		"hadoop.release=3.5",
		"yarn.scheduler.minimum-allocation-mb=512",
	)).Plan
	assertEqual(t, "drop probability", actual.Network.DropProbability, 0.05)
	assertEqual(t, "node count", len(actual.Nodes), 20)
	assertEqual(t, "app count", len(actual.Apps), 7)
	assertEqual(t, "fault count", len(actual.Faults), 5)
	assertEqual(t, "user of my.app", actual.Apps[0].User, "bo")
	training := actual.Apps[2]
	assertEqual(t, "task memory", training.Stages[0].Size.MemoryMB, 4096)
	assertEqual(t, "preemption response", training.OnPreempt, am.ResponseRelease)
	assertEqual(t, "minimum allocation", actual.Hadoop.Common.MinimumAllocation.MemoryMB, 512)
	assertEqual(t, "asynchronous scheduling",
		actual.Hadoop.Scheduler.(*capacity.Config).AsyncSchedulingInterval > 0, true)

	rebuilt := testutil.Must(original.WithOverrides())
	assertEqual(t, "original document", string(testutil.Must(rebuilt.Document.EncodeYAML())), originalYAML)
}

func TestLastOverrideTakesPrecedence(t *testing.T) {
	const propertyKey = "yarn.scheduler.capacity.root.a.user-limit-factor"
	text := strings.Replace(minimalScenario, "60}", "60, user-limit-factor: 2}", 1)
	text += "hadoop: {set: {" + propertyKey + ": 3}}"
	for expected, overrides := range map[float32][]string{
		3: nil,
		4: {propertyKey + "=4"},
		5: {propertyKey + "=4", "queues.root.a.user-limit-factor=5"},
		6: {"queues.root.a.user-limit-factor=5", propertyKey + "=6"},
	} {
		queue := testutil.Must(loadText(text, overrides...)).Plan.Hadoop.Scheduler.(*capacity.Config).Root.Children[0]
		assertEqual(t, fmt.Sprint("user-limit-factor with ", overrides), queue.UserLimitFactor, expected)
	}
}

func TestCapacityOverrideRescalesSiblingsWithWarning(t *testing.T) {
	original := loadFullScenario(t)
	for _, test := range []struct {
		overrides          []string
		expectedCapacities []string
		expectedWarning    string
	}{
		{
			overrides:          []string{"queues.root.etl.capacity=80"},
			expectedCapacities: []string{"etl=80", "adhoc=15", "bi=5"},
			expectedWarning:    "root.adhoc from 30 to 15, root.bi from 10 to 5",
		},
		{
			overrides: []string{
				"yarn.scheduler.capacity.root.bi.capacity=10", "queues.root.bi={capacity: 55}",
			},
			expectedCapacities: []string{"etl=30", "adhoc=15", "bi=55"},
			expectedWarning:    "root.etl from 60 to 30, root.adhoc from 30 to 15",
		},
		{
			overrides:          []string{"queues.root.adhoc.capacity=5", "queues.root.bi.capacity=5"},
			expectedCapacities: []string{"etl=90", "adhoc=5", "bi=5"},
			expectedWarning:    "root.etl from 60 to 90",
		},
		{
			overrides:          []string{"queues.root.new.capacity=50"},
			expectedCapacities: []string{"etl=30", "adhoc=15", "bi=5", "new=50"},
			expectedWarning:    "adds the queue root.new",
		},
	} {
		variant := testutil.Must(original.WithOverrides(test.overrides...))
		assertEqual(t, fmt.Sprint(test.overrides), formatCapacities(variant.Plan.Hadoop), test.expectedCapacities)
		if warnings := fmt.Sprint(variant.Warnings); !strings.Contains(warnings, test.expectedWarning) {
			t.Errorf("%v: expected a warning containing %q, actual %s", test.overrides, test.expectedWarning, warnings)
		}
	}
}

func TestRescaledCapacitiesSumTo100(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := "nodes: []\napps: []\nqueues:\n"
		remainingPercent := 100
		for i := range rapid.IntRange(1, 12).Draw(t, "siblingCount") {
			percent := rapid.IntRange(0, remainingPercent).Draw(t, "percent")
			text += fmt.Sprintf("  root.q%d: {capacity: %d}\n", i, percent)
			remainingPercent -= percent
		}
		text += fmt.Sprintf("  root.last: {capacity: %d}\n", remainingPercent)
		newPercent := rapid.Float64Range(0, 100).Draw(t, "newPercent")
		scenario, err := loadText(text, fmt.Sprintf("queues.root.last.capacity=%.3f", newPercent))
		if err != nil {
			t.Fatal(err)
		}
		sum := 0.0
		for _, queue := range scenario.Plan.Hadoop.Scheduler.(*capacity.Config).Root.Children {
			sum += queue.PartitionConfigs[0].Capacity.Entries[0].Value
		}
		if math.Abs(sum-100) > 0.002 {
			t.Fatalf("sum of capacities: expected 100, actual %v", sum)
		}
	})
}

func TestLoadRejectsInvalidOverrides(t *testing.T) {
	for flagValue, expected := range map[string]string{
		"seed":                       "--set seed: expected KEY=VALUE",
		"seed=":                      "seed has no value",
		"netwrk.drop=1%":             "did you mean network?",
		"seed.x=1":                   "seed is a single value",
		"nodes.1.count=1":            "nodes has no entry 1: its length is 1",
		"apps.jab.at=1s":             "did you mean job?",
		"apps.job.queue=c":           "--set apps.job.queue=c: job: there is no queue named c",
		"queues.a.capacity=1":        "must start with root",
		"queues.root.a.capcity=1":    "did you mean yarn.scheduler.capacity.root.a.capacity?",
		"queues.root.a.capacity=101": "--set queues.root.a.capacity=101",
	} {
		_, err := loadText(minimalScenario, flagValue)
		assertInputError(t, flagValue, err, expected)
	}
}
