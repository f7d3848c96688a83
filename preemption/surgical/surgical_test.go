package surgical_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

const (
	surgicalPolicy   = "yarnlab.preemption.policy=surgical"
	preemptionPrefix = "yarn.resourcemanager.monitor.capacity.preemption."
)

// simulationResult holds the summary and the events of a simulation.
type simulationResult struct {
	*results.Summary
	events []messages.Event
}

// simulateScenario runs the scenario at path with overrides in the format of --set. It fails the test if the
// run violates an invariant.
func simulateScenario(t *testing.T, path string, overrides ...string) *simulationResult {
	t.Helper()
	result, events := clustertest.CollectEvents(t, clustertest.LoadFile(t, path, overrides...))
	return &simulationResult{Summary: result.Summary, events: events}
}

func buildExamplePath(name string) string { return filepath.Join("..", "..", "examples", name+".yaml") }

func TestServesRequestsThatHadoopPoliciesStarve(t *testing.T) {
	testCases := []struct {
		example            string
		overrides          []string
		expectedKills      int
		expectedContainers map[string]int // By application, at the end of the run, including the AM container.
	}{
		{
			example:            "large-request",
			overrides:          []string{"until=85s"},
			expectedKills:      33,
			expectedContainers: map[string]int{"late": 5},
		},
		{
			example:            "one-node-request",
			overrides:          []string{"until=85s"},
			expectedKills:      13,
			expectedContainers: map[string]int{"late": 13},
		},
		{
			example:            "user-limits",
			expectedKills:      10,
			expectedContainers: map[string]int{"job1": 8, "job2": 8, "job3": 8, "job4": 8, "job5": 8},
		},
		{
			example:            "fair-preemption", // Every vcore is allocated.
			overrides:          []string{"until=110s"},
			expectedKills:      31,
			expectedContainers: map[string]int{"billing": 31},
		},
		{
			example:            "hoarder-small",
			overrides:          []string{"until=65s"},
			expectedKills:      1,
			expectedContainers: map[string]int{"late": 2},
		},
		{
			example:            "hoarder",
			overrides:          []string{"until=65s"},
			expectedKills:      4,
			expectedContainers: map[string]int{"late": 5},
		},
		{
			example:            "hoarder",
			overrides:          []string{"queues.root.q1.disable_preemption=true"},
			expectedKills:      0,
			expectedContainers: map[string]int{"late": 1},
		},
		{
			example:            "over-capacity",
			expectedKills:      0,
			expectedContainers: map[string]int{"first": 50, "second": 40},
		},
		{
			example: "over-capacity",
			overrides: []string{
				preemptionPrefix + "preemption-to-balance-queue-after-satisfied.enabled=true",
				preemptionPrefix + "preemption-to-balance-queue-after-satisfied.max-wait-before-kill=15000",
			},
			expectedKills:      5,
			expectedContainers: map[string]int{"first": 45, "second": 45},
		},
	}
	for _, testCase := range testCases {
		name := fmt.Sprint(testCase.example, " ", testCase.overrides)
		result := simulateScenario(t, buildExamplePath(testCase.example), append(testCase.overrides, surgicalPolicy)...)
		if totals := result.Totals; int(totals.Killed) != testCase.expectedKills || totals.FutileKills != 0 {
			t.Errorf("%s: %d kills, of which %d were ineffective; expected %d and 0",
				name, totals.Killed, totals.FutileKills, testCase.expectedKills)
		}
		for appName, expected := range testCase.expectedContainers {
			if actual := result.Apps[appName].ContainersAtEnd; actual != expected {
				t.Errorf("%s: app %s has %d containers at the end, expected %d", name, appName, actual, expected)
			}
		}
	}
}

func TestMarkIsCanceledWhenAnotherNodeFitsRequest(t *testing.T) {
	const addNodeAt30s = "nodes=[{count: 8, memory: 16GiB}, {memory: 32GiB, at: 30s}]"
	result := simulateScenario(t, buildExamplePath("hoarder"), surgicalPolicy, addNodeAt30s)
	isCancellation := func(e messages.Event) bool { return e.Kind == messages.EventWithdraw }
	hasCancellation := slices.ContainsFunc(result.events, isCancellation)
	if result.Totals.Warned == 0 || !hasCancellation || result.Totals.Killed != 0 {
		t.Errorf("%d marks, %d kills, cancellation %t; expected at least 1 mark, 0 kills and a cancellation",
			result.Totals.Warned, result.Totals.Killed, hasCancellation)
	}
}

func TestKillOnLaunchReducesLostWork(t *testing.T) {
	path := buildExamplePath("surgical/kill-on-launch")
	lostWhenEnabled := simulateScenario(t, path).Totals.WorkLostGBS
	lostWhenDisabled := simulateScenario(t, path, "yarnlab.preemption.kill-on-launch=false").Totals.WorkLostGBS
	if lostWhenEnabled*3 > lostWhenDisabled {
		t.Errorf("%.0f GiB·s are lost with kill-on-launch, expected at most a third of the %.0f without it",
			lostWhenEnabled, lostWhenDisabled)
	}
}

// TestAgainstHadoop checks the documented comparison with Hadoop's policy. With -v it prints the table.
func TestAgainstHadoop(t *testing.T) {
	const expectedScenarioCount = 12
	paths := testutil.GlobFiles(t, buildExamplePath("tenants/*"))
	if len(paths) != expectedScenarioCount {
		t.Fatalf("found %d scenarios, expected %d", len(paths), expectedScenarioCount)
	}
	// measurePolicy returns geometric means over the scenarios.
	measurePolicy := func(name string, overrides ...string) (jobTimeS, lostWorkGBS float64) {
		var meanLogJobTime, meanLogLostWork float64
		var killCount, ineffectiveKillCount int64
		for _, path := range paths {
			result := simulateScenario(t, path, overrides...)
			meanLogJobTime += math.Log(computeMeanEntitledJobTime(result.Summary)) / float64(len(paths))
			meanLogLostWork += math.Log(max(result.Totals.WorkLostGBS, 1)) / float64(len(paths))
			killCount += result.Totals.Killed
			ineffectiveKillCount += result.Totals.FutileKills
		}
		jobTimeS = math.Exp(meanLogJobTime)
		lostWorkGBS = math.Exp(meanLogLostWork)
		t.Logf("| %s | %.0f s | %.0f | %d | %d |", name, jobTimeS, lostWorkGBS, killCount, ineffectiveKillCount)
		return jobTimeS, lostWorkGBS
	}
	_, stockLostWork := measurePolicy("stock")
	eagerJobTime, eagerLostWork := measurePolicy("eager",
		preemptionPrefix+"natural_termination_factor=1",
		preemptionPrefix+"total_preemption_per_round=1",
		preemptionPrefix+"max_ignored_over_capacity=0",
		preemptionPrefix+"select_based_on_reserved_containers=true")
	jobTime, lostWork := measurePolicy("surgical", surgicalPolicy)
	if jobTime > eagerJobTime {
		t.Errorf("job time is %.0f s, expected at most the eager policy's %.0f s", jobTime, eagerJobTime)
	}
	if lostWork > eagerLostWork/4 || lostWork > stockLostWork {
		t.Errorf("lost work is %.0f GiB·s, expected at most %.0f (stock) and a quarter of %.0f (eager)",
			lostWork, stockLostWork, eagerLostWork)
	}
}

// computeMeanEntitledJobTime averages over the applications whose name starts with "entitled". An unfinished
// application counts until the end of the run.
func computeMeanEntitledJobTime(runSummary *results.Summary) float64 {
	var totalS, appCount float64
	for name, app := range runSummary.Apps {
		if !strings.HasPrefix(name, "entitled") {
			continue
		}
		finishS := runSummary.EndS
		if app.FinishS != nil {
			finishS = *app.FinishS
		}
		totalS += finishS - app.SubmitS
		appCount++
	}
	return totalS / appCount
}

// Both configurations continue the hadoop.set block of a scenario. They have four leaves, and preemption is
// disabled for root.safe.
const (
	capacitySchedulerYAML = `    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.a: {capacity: 20, user-limit-factor: 9, minimum-user-limit-percent: 25, ordering-policy: fair}
  root.p: {capacity: 70, maximum-capacity: 80}
  root.p.b: {capacity: 50, user-limit-factor: 9}
  root.p.c: {capacity: 50, user-limit-factor: 0.5}
  root.safe: {capacity: 10, user-limit-factor: 3, disable_preemption: true}
`
	fairSchedulerYAML = `    yarn.scheduler.fair.preemption: true
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
queues:
  root.a: {weight: 2}
  root.p: {weight: 7, maxResources: 80%}
  root.p.b: {weight: 1}
  root.p.c: {weight: 1}
  root.safe: {weight: 1, allowPreemptionFrom: false}
`
)

// generateScenario returns a scenario with eight applications under either scheduler.
func generateScenario(random *rand.Rand) string {
	chooseValue := func(values ...string) string { return values[random.IntN(len(values))] }
	var text strings.Builder
	text.WriteString("hadoop:\n  set:\n    yarnlab.preemption.policy: surgical\n")
	fmt.Fprintf(&text, "    yarnlab.preemption.kill-on-launch: %s\n", chooseValue("true", "false"))
	fmt.Fprintf(&text, "    %sintra-queue-preemption.enabled: %s\n",
		preemptionPrefix, chooseValue("true", "false", "false"))
	text.WriteString(chooseValue(capacitySchedulerYAML, fairSchedulerYAML))
	text.WriteString("nodes: [{count: 6, memory: 12GiB, vcores: 16}]\napps:\n")
	for i := range 8 {
		fmt.Fprintf(&text, "  - {queue: root.%s, user: user%d, at: %ds, blacklist: [%s], on_preempt: %s, ",
			chooseValue("a", "a", "p.b", "p.c", "safe"),
			random.IntN(3),
			i*random.IntN(40),
			chooseValue("", "", "node-1"),
			chooseValue("ignore", "ignore", "release", "checkpoint"))
		fmt.Fprintf(&text, "stages: [{tasks: %d, memory: %dGiB, duration: %s%s}]}\n",
			2+random.IntN(30),
			1<<random.IntN(4),
			chooseValue("20s..2m", "3m..6m"),
			chooseValue("", "", ", nodes: [node-2, node-3], strict: true"))
	}
	return text.String()
}

// The invariants that simulateScenario checks already cover the grace period, the guarantees and the
// preemption reservations.
func TestEveryKillServesBeneficiaryInRandomScenarios(t *testing.T) {
	const minKillCount = 100
	var killCount int64
	for seed := range uint64(40) {
		text := generateScenario(rand.New(rand.NewPCG(seed, 0)))
		if seed%2 == 1 {
			text += "network: {drop: 15%, duplicate: 5%, jitter: 50ms}\n"
		}
		path := filepath.Join(t.TempDir(), "random.yaml")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		result := simulateScenario(t, path, "until=6h")
		protectedMarkCount := result.Queues["root.safe"].Warned
		if result.Outcome != messages.OutcomeCompleted || result.Totals.FutileKills > 0 || protectedMarkCount > 0 {
			t.Errorf("outcome is %s with %d ineffective kills and %d marks in root.safe, expected completed, 0 and 0",
				result.Outcome, result.Totals.FutileKills, protectedMarkCount)
		}
		for i, event := range result.events {
			if event.Kind == messages.EventKill && !isBeneficiaryServed(event, result.events[i:]) {
				t.Errorf("the kill at %d ms led to no allocation for application %d", event.Time, event.ForApp)
			}
		}
		if t.Failed() {
			t.Fatalf("to reproduce, save this as random.yaml and run `yarnlab sim random.yaml`:\n%s", text)
		}
		killCount += result.Totals.Killed
	}
	if killCount < minKillCount {
		t.Errorf("%d kills were checked, expected at least %d", killCount, minKillCount)
	}
}

// isBeneficiaryServed reports whether, within 30 s of kill, its beneficiary is allocated a container on the same
// node or its attempt ends.
func isBeneficiaryServed(kill messages.Event, laterEvents []messages.Event) bool {
	index := slices.IndexFunc(laterEvents, func(event messages.Event) bool {
		isAllocationOnNode := event.Kind == messages.EventGrant && event.Node == kill.Node
		return event.App == kill.ForApp && (isAllocationOnNode || event.Kind == messages.EventAttemptEnd)
	})
	return index >= 0 && laterEvents[index].Time-kill.Time <= 30*messages.Second
}
