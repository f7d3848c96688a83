package scenario

import (
	"bytes"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const fairSchedulerOverride = schedulerClassKey + "=" + fairSchedulerClass

func TestLoadConvertsTopLevelFieldsAndNodes(t *testing.T) {
	actual := loadFullScenario(t).Plan
	assertEqual(t, "name", actual.Name, "nightly")
	assertEqual(t, "seed", actual.Seed, 7)
	assertEqual(t, "end time", actual.EndTime, 90*messages.Minute)
	assertEqual(t, "network", actual.Network, plan.Network{Latency: 2, DropProbability: 0.005})
	assertEqual(t, "nodes", actual.Nodes[3:], []plan.Node{
		{Name: "node-4", Rack: "/rack-2", Capability: messages.Resources{MemoryMB: 16384, VCores: 16}},
		{
			Name:       "node-5",
			Rack:       "/rack-1",
			Label:      "gpu",
			Capability: messages.Resources{MemoryMB: 16384, VCores: 16, Custom: [4]int64{4}},
		},
		{
			Name:       "late",
			Rack:       "/far",
			Capability: messages.Resources{MemoryMB: 10240, VCores: 10},
			JoinTime:   10 * messages.Minute,
		},
	})
}

func TestLoadMergesAppsAndTracesInSubmitOrder(t *testing.T) {
	apps := loadFullScenario(t).Plan.Apps
	var actual []string
	for _, app := range apps {
		actual = append(actual, fmt.Sprintf("%s %s %d", app.Name, app.Kind, app.SubmitTime))
	}
	assertEqual(t, "apps", actual, []string{
		"j sls 5", "training-1 batch 1000", "training-2 batch 11000", "job0 mapreduce 49000", "job1 mapreduce 101000",
	})
	assertEqual(t, "AM resource", apps[1].AMResource, messages.Resources{MemoryMB: 1536, VCores: 1})
	assertEqual(t, "task groups", apps[1].Stages[0].Groups, []am.TaskGroup{{
		TaskCount:          20,
		MinDuration:        messages.Minute,
		MaxDuration:        5 * messages.Minute,
		PreferredLocations: []am.Location{{Node: "node-2", Rack: "/rack-2"}, {Rack: "/rack-1"}},
	}})
}

func TestLoadResolvesFaultTargetsAndQueueRefreshes(t *testing.T) {
	faults := loadFullScenario(t).Plan.Faults
	var actual []string
	for _, fault := range faults {
		minute := fault.StartTime / messages.Minute
		actual = append(actual, fmt.Sprintf("%d %s %v %v", minute, fault.Description, fault.Targets, fault.Receivers))
	}
	assertEqual(t, "faults", actual, []string{
		"2 crash training-1 [am.2] []",
		"2 crash training-2 [am.3] []",
		"4 partition node-1, training-2 direction inbound [nm.1 am.3] []",
		"5 drop 100% of preempt to apps [] [am]",
		"6 slow /rack-2 [nm.2 nm.4] []",
		"9 set queues.root.etl.capacity=20 [] []",
		"10 undo set queues.root.etl.capacity=20 [] []",
	})
	assertEqual(t, "refreshed capacities", formatCapacities(faults[5].Hadoop), []string{"etl=20", "adhoc=60", "bi=20"})
	assertEqual(t, "restored capacities", formatCapacities(faults[6].Hadoop), []string{"etl=60", "adhoc=30", "bi=10"})
}

func TestStandaloneDocumentProducesEquivalentPlan(t *testing.T) {
	assertStandaloneRoundTrip(t, testutil.Must(loadFullScenario(t).WithOverrides("queues.root.bi.capacity=55")))
}

// reloadFromArchive writes scenario to an archive and loads that archive.
func reloadFromArchive(t *testing.T, scenario *Scenario) *Scenario {
	t.Helper()
	var archive bytes.Buffer
	if err := scenario.WriteArchive(&archive); err != nil {
		t.Fatal(err)
	}
	return testutil.Must(LoadArchive(archive.Bytes(), nil))
}

func TestArchiveProducesEquivalentPlan(t *testing.T) {
	original := testutil.Must(loadFullScenario(t).WithOverrides("seed=3"))
	document := *original.Document
	document.Faults = document.Faults[2:]
	edited := testutil.Must(testutil.Must(original.WithDocument(&document)).WithOverrides("until=5m"))
	for _, scenario := range []*Scenario{original, edited} {
		assertEquivalentPlans(t, reloadFromArchive(t, scenario).Plan, scenario.Plan)
	}
}

func TestArchivedScenarioCanSwitchToFairScheduler(t *testing.T) {
	confDirectory := filepath.Join(filepath.Dir(loadFullScenario(t).Request.Path), "conf")
	original := testutil.Must(Load(Request{Conf: []string{confDirectory}, Nodes: "1", AllowNoApps: true}))
	switched := testutil.Must(reloadFromArchive(t, original).WithOverrides(fairSchedulerOverride))
	assertEqual(t, "leaf queues", switched.LeafQueuePaths(), []string{"root.pool"})
}

func TestSeedAssignsTraceJobToEveryQueueAndUser(t *testing.T) {
	scenario := loadFullScenario(t)
	queues := map[string]bool{}
	users := map[string]bool{}
	for seed := range uint64(60) {
		job := testutil.Must(scenario.WithSeed(seed)).Plan.Apps[3]
		queues[job.Queue] = true
		users[job.User] = true
	}
	assertEqual(t, "distinct queues", len(queues), 2)
	assertEqual(t, "distinct users", len(users), 10)
}

func TestAllocationFileImpliesFairScheduler(t *testing.T) {
	files := source.NewInMemoryFileSet(map[string]string{
		"pools.xml": `<allocations><queue name="a"><weight>3</weight></queue></allocations>`,
		"day.tsv":   "j\t0\t0\t1\t0\t0\n",
	})
	request := Request{Conf: []string{"pools.xml"}, Nodes: "2", Trace: "day.tsv", Set: []string{"nodes.0.count=3"}}
	scenario := testutil.Must(LoadFromFiles(files, request))
	assertEqual(t, "name", scenario.Plan.Name, "day")
	assertEqual(t, "node count", len(scenario.Plan.Nodes), 3)
	assertEqual(t, "queue", scenario.Plan.Apps[0].Queue, "root.a")
	assertStandaloneRoundTrip(t, scenario)
}

func TestReservableQueueAcceptsApps(t *testing.T) {
	if _, err := loadText(minimalScenario, "queues.root.a.reservable=true"); err != nil {
		t.Errorf("Capacity Scheduler: %v", err)
	}
	const fairScenario = "queues: {root.a: {reservation: true}}\nnodes: []\napps: [{queue: a}]"
	if _, err := loadText(fairScenario, fairSchedulerOverride); err != nil {
		t.Errorf("Fair Scheduler: %v", err)
	}
}

func TestSharedScenariosLoadWithoutWarnings(t *testing.T) {
	pattern := filepath.Join(testutil.RequireSharedPath(t, "scenarios"), "*", "*.yaml")
	for _, path := range testutil.GlobFiles(t, pattern) {
		scenario := testutil.Must(Load(Request{Path: path}))
		if len(scenario.Warnings) > 0 {
			t.Errorf("%s: unexpected warnings %v", path, scenario.Warnings)
		}
		assertStandaloneRoundTrip(t, scenario)
	}
}

func TestLoadRejectsInvalidInput(t *testing.T) {
	for suffix, expected := range map[string]string{
		// Syntax and values.
		"    stages: [{tasks: 2\n": "invalid YAML",
		"\tuser: x\n":              "invalid YAML",
		"    stage: []\n":          `s.yaml:9: unknown field "stage" in apps; did you mean stages?`,
		"    am: {memory:2GiB}\n":  `s.yaml:9: unknown field "memory:2GiB" in am; add a space`,
		"    name: again\n":        "s.yaml:9: name is set twice, first on line 7",
		"    on_preempt:\n":        "s.yaml:9: on_preempt has no value",
		"    at: 30\n":             "s.yaml:9: at: 30 needs a unit",
		"    am: {memory: 16}\n":   "s.yaml:9: memory: 16 needs a unit",
		"    count: -1\n":          "s.yaml:9: count: -1 cannot be negative",
		"    count: 1.000\n":       "not an integer",
		"    kind: sparc\n":        "s.yaml:9: there is no kind of ApplicationMaster named sparc; did you mean spark?",
		"    on_preempt: save\n":   `s.yaml:9: on_preempt: unknown value "save"; the choices are ignore`,
		"format: 2\nfuture: 1\n":   "s.yaml:9: format 2 requires a later release",
		"---\nseed: 2\n":           "a second YAML document",
		"network: &a {<<: *a}\n":   "aliases expand to too many values",

		// The maximum allocation.
		"    stages:\n    - memory: 9GiB\n": "s.yaml:10: a task of job requests 9GiB, " +
			"above the maximum allocation of 8GiB",
		"    am: {vcores: 5}\n": "s.yaml:9: the ApplicationMaster of job requests 5 vcores",

		// Applications and traces.
		"    stages: [{duration: 5m..1m}]\n": "MIN at most MAX",
		"    stages: [{nodes: [node-3]}]\n":  "s.yaml:9: there is no node or rack named node-3",
		"    stages: [{strict: true}]\n":     "strict requires nodes",
		"    stages: [{label: gpu}]\n":       "s.yaml:9: label gpu is not declared",
		"    am: {resources: {gpu: 1}}\n":    "s.yaml:9: gpu is not declared",
		"  - {name: job, queue: b}\n":        "s.yaml:9: there is already an app named job",
		"  - {queue: root.c}\n":              "s.yaml:9: app-2: there is no queue named root.c",
		"  - {queue: root}\n":                "queue root is a parent",
		"traces: [{file: missing.tsv}]\n":    "s.yaml:9: cannot read missing.tsv",

		// Faults.
		"faults: [{crash: jobs}]\n":          "s.yaml:9: there is no node, rack or app named jobs; did you mean job?",
		"faults: [{crash: rm, drop: 1%}]\n":  "a fault has exactly one action",
		"faults: [{crash: rm, factor: 2}]\n": "factor cannot be combined with crash",
		"faults: [{slow: job}]\n":            "cannot target job",
		"faults: [{drop: 5}]\n":              "not a percentage",
		"faults: [{set: {seed: 2}}]\n":       "s.yaml:9: a refresh cannot change seed",

		// Errors that other packages report.
		"expect: [apps.jab.killed == 0]\n":    "s.yaml:9: there is no app named jab",
		"expect: [totals.kiled == 0]\n":       "s.yaml:9: invalid expression",
		"hadoop: {set: {yarnlab.polcy: x}}\n": "s.yaml:9: yarnlab.polcy: yarnlab has no such setting",
	} {
		_, err := loadText(minimalScenario + suffix)
		assertInputError(t, suffix, err, expected)
	}
}

// FuzzLoad checks that any text and override is either rejected with an input error, or loads as a scenario that
// survives a round trip through its standalone document.
func FuzzLoad(f *testing.F) {
	const faults = "faults: [{at: 1s, for: 2s, set: {queues.root.a.capacity: 1}}, {fail: job}]"
	f.Add(minimalScenario, "apps.job.stages.0={tasks: 2, nodes: node-1}")
	f.Add(string(starterTemplate), "queues.root.prod.capacity=10")
	f.Add(minimalScenario+faults, "nodes.*.rack=x")
	f.Fuzz(func(t *testing.T, text, flagValue string) {
		scenario, err := loadText(text, flagValue)
		if source.IsInputError(err) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		if len(scenario.Plan.Nodes)+len(scenario.Plan.Apps) < 100 {
			assertStandaloneRoundTrip(t, scenario)
		}
	})
}
