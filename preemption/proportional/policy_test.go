package proportional_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file tests what cannot be recorded from Hadoop: preemption reasons, status reports and performance.
// Victim selection is tested against recordings in cmd/internal/conformance/replay.

const (
	noNaturalTermination = "natural_termination_factor=1"
	noRoundLimit         = "total_preemption_per_round=1"
	balanceQueues        = "preemption-to-balance-queue-after-satisfied.enabled=true"
	intraQueue           = "intra-queue-preemption.enabled=true"
	selectForReserved    = "select_based_on_reserved_containers=true"
	lazyPreemption       = "cs.lazy-preemption-enabled=true"
	queuePriorityPrefix  = "cs.ordering-policy.priority-utilization.underutilized-preemption."
)

// configureTwoQueues returns settings for the queues a and b with 50% each, followed by extraSettings.
func configureTwoQueues(extraSettings ...string) []string {
	return append([]string{"root.queues=a,b", "root.a.capacity=50", "root.b.capacity=50"}, extraSettings...)
}

// configureThreeQueues returns settings for the queues a and b with 25% each and c with 50%, followed by
// extraSettings.
func configureThreeQueues(extraSettings ...string) []string {
	settings := []string{"root.queues=a,b,c", "root.a.capacity=25", "root.b.capacity=25", "root.c.capacity=50"}
	return append(settings, extraSettings...)
}

// configureQueuePriority returns settings that enable preemption for queue b by priority, followed by
// extraSettings.
func configureQueuePriority(extraSettings ...string) []string {
	return append([]string{
		"root.ordering-policy=priority-utilization",
		"root.b.priority=1",
		queuePriorityPrefix + "enabled=true",
		queuePriorityPrefix + "reserved-container-delay-ms=0",
	}, extraSettings...)
}

// twoAppScenario runs on a 32 GiB cluster. The first application, in queue a, is scheduled before the second
// is submitted. Then roundCount monitor rounds run.
type twoAppScenario struct {
	settings       []string
	firstRequest   scheduler.ResourceRequest
	secondRequest  scheduler.ResourceRequest
	secondQueue    string // Defaults to b.
	secondUser     string // Defaults to the user of the first application.
	secondPriority int32
	roundCount     int
}

func (s twoAppScenario) runScenario(t *testing.T) (cluster *testCluster, secondApp *scheduler.App) {
	cluster = newTestCluster(t, 4, s.settings...)
	cluster.startApp(t, "a", "", 0, s.firstRequest)
	cluster.runHeartbeats()
	secondApp = cluster.startApp(t, cmp.Or(s.secondQueue, "b"), s.secondUser, s.secondPriority, s.secondRequest)
	cluster.runHeartbeats()
	for range s.roundCount {
		cluster.runMonitorRound()
	}
	return cluster, secondApp
}

func TestVictimsHaveReasonAndBeneficiary(t *testing.T) {
	scenarios := map[messages.PreemptionReason]twoAppScenario{
		messages.PreemptForGuarantee: {
			settings:      configureTwoQueues(),
			firstRequest:  newRequest(30, 1),
			secondRequest: newRequest(9, 1),
		},
		messages.PreemptForBalance: {
			settings:      configureThreeQueues(balanceQueues),
			firstRequest:  newRequest(21, 1),
			secondRequest: newRequest(20, 1),
		},
		messages.PreemptForReservation: {
			settings:      configureTwoQueues(selectForReserved, noRoundLimit),
			firstRequest:  newRequest(26, 1),
			secondRequest: newRequest(1, 4),
		},
		messages.PreemptForQueuePriority: {
			settings:      configureTwoQueues(configureQueuePriority(noRoundLimit)...),
			firstRequest:  newRequest(26, 1),
			secondRequest: newRequest(1, 4),
		},
		messages.PreemptForAppPriority: {
			settings: configureTwoQueues(
				intraQueue, "intra-queue-preemption.preemption-order-policy=priority_first"),
			firstRequest:   newRequest(30, 1),
			secondRequest:  newRequest(9, 1),
			secondQueue:    "a",
			secondPriority: 1,
		},
		messages.PreemptForUserLimit: {
			settings:      configureTwoQueues(intraQueue, "root.a.minimum-user-limit-percent=50"),
			firstRequest:  newRequest(30, 1),
			secondRequest: newRequest(9, 1),
			secondQueue:   "a",
			secondUser:    "other",
		},
	}
	for expectedReason, scenario := range scenarios {
		scenario.roundCount = 1
		cluster, secondApp := scenario.runScenario(t)
		if len(cluster.markedVictims) == 0 {
			t.Errorf("%v: no container was marked", expectedReason)
			continue
		}
		victim := cluster.markedVictims[0]
		if victim.Reason != expectedReason || victim.BeneficiaryQueue != secondApp.QueuePath() {
			t.Errorf("victim has reason %v and beneficiary queue %q, expected %v and %q",
				victim.Reason, victim.BeneficiaryQueue, expectedReason, secondApp.QueuePath())
		}
		// The FIFO selector preempts for a queue, and not for an application.
		expected := expectedReason != messages.PreemptForGuarantee && expectedReason != messages.PreemptForBalance
		if actual := victim.Beneficiary == secondApp; actual != expected {
			t.Errorf("%v: Beneficiary == secondApp is %t, expected %t", expectedReason, actual, expected)
		}
	}
}

func TestObserveOnlyMarksNothing(t *testing.T) {
	scenario := twoAppScenario{
		settings:      configureTwoQueues("observe_only=true"),
		firstRequest:  newRequest(30, 1),
		secondRequest: newRequest(9, 1),
		roundCount:    9,
	}
	cluster, _ := scenario.runScenario(t)
	if count := len(cluster.markedVictims); count > 0 {
		t.Errorf("%d containers were marked, expected 0", count)
	}
}

func TestQueueAboveMaximumIsPreemptedWithoutPendingRequests(t *testing.T) {
	cluster := newTestCluster(t, 2, configureTwoQueues("root.a.maximum-capacity=50")...)
	emptyNode := cluster.AddNode(scheduler.NodeSpec{ID: 9, Name: "empty", Rack: "/r", Capability: newCapability(8)})
	app := cluster.startApp(t, "a", "", 0, newRequest(11, 1))
	cluster.UpdateResourceRequests(app, nil, []string{emptyNode.Name}, nil) // Blacklists the node.
	cluster.runHeartbeats()
	cluster.runMonitorRound()
	if count := len(cluster.markedVictims); count > 0 {
		t.Fatalf("%d containers were marked in a queue within its maximum, expected 0", count)
	}
	cluster.RemoveNode(emptyNode)
	cluster.runMonitorRound()
	if count := len(cluster.markedVictims); count != 1 {
		t.Errorf("%d containers were marked, expected 1 for 20%% of an excess of 4 GiB", count)
	}
}

func TestComputeStatus(t *testing.T) {
	newScenario := func(settings []string, first, second scheduler.ResourceRequest, roundCount int) twoAppScenario {
		return twoAppScenario{settings: settings, firstRequest: first, secondRequest: second, roundCount: roundCount}
	}
	fillCluster := newRequest(30, 1)
	testCases := []struct {
		scenario twoAppScenario
		expected string // Status, Queue, Used.MemoryMB and Limit.MemoryMB.
	}{
		{
			scenario: newScenario(configureTwoQueues(), newRequest(3, 1), newRequest(3, 1), 0),
			expected: "not-needed  0 0",
		},
		{
			scenario: newScenario(
				configureTwoQueues("root.b.user-limit-factor=0.25"), newRequest(3, 1), newRequest(9, 1), 0),
			expected: "not-needed  0 0",
		},
		{
			scenario: newScenario(configureTwoQueues("observe_only=true"), fillCluster, newRequest(9, 1), 0),
			expected: "off  0 0",
		},
		{
			scenario: newScenario(configureThreeQueues(), newRequest(21, 1), newRequest(20, 1), 0),
			expected: "at-guarantee root.b 10240 8192",
		},
		{
			scenario: newScenario(
				configureTwoQueues("root.a.disable_preemption=true"), fillCluster, newRequest(9, 1), 0),
			expected: "victim-protected root.a 31744 16384",
		},
		{
			scenario: newScenario(configureTwoQueues(), newRequest(16, 1), newRequest(20, 1), 0),
			expected: "dead-zone root.a 17408 18022",
		},
		{
			scenario: newScenario(configureTwoQueues(), newRequest(7, 4), newRequest(3, 4), 0),
			expected: "round-limit root.a 4096 3276",
		},
		{
			scenario: newScenario(configureTwoQueues(), fillCluster, newRequest(9, 1), 2),
			expected: "grace-period root.a 1024 1024",
		},
		{
			scenario: newScenario(configureTwoQueues(), fillCluster, newRequest(1, 8), 2),
			expected: "futile root.a 1024 1024",
		},
		{
			scenario: newScenario(configureTwoQueues(lazyPreemption), fillCluster, newRequest(9, 1), 6),
			expected: "under-way root.a 1024 1024",
		},
	}
	for _, testCase := range testCases {
		cluster, secondApp := testCase.scenario.runScenario(t)
		report := cluster.monitor.ComputeStatus(secondApp)
		actual := fmt.Sprintf("%s %s %d %d", report.Status, report.Queue, report.Used.MemoryMB, report.Limit.MemoryMB)
		if actual != testCase.expected {
			t.Errorf("%v: report is %q, expected %q", testCase.scenario.settings, actual, testCase.expected)
		}
		const expectedKillTime = (3 + 15) * messages.Second // The first round, plus max_wait_before_kill.
		if report.Status == messages.PreemptionGracePeriod && report.AvailableAt != expectedKillTime {
			t.Errorf("AvailableAt is %d ms, expected %d ms", report.AvailableAt, expectedKillTime)
		}
	}
}

// runRandomWorkload returns the decision log of a random workload under random settings. If queryStatus is
// true, it calls ComputeStatus after every heartbeat.
func runRandomWorkload(t *testing.T, seed uint64, queryStatus bool) []string {
	random := rand.New(rand.NewPCG(seed, 0))
	settings := configureThreeQueues("max_wait_before_kill=3000")
	optionalSettings := [][]string{
		{noNaturalTermination, noRoundLimit},
		{balanceQueues},
		{intraQueue, "root.a.minimum-user-limit-percent=30"},
		{selectForReserved},
		{"root.a.ordering-policy=fair"},
		{lazyPreemption},
		configureQueuePriority(queuePriorityPrefix + "allow-move-reservation=true"),
	}
	for _, group := range optionalSettings {
		if random.IntN(2) == 0 {
			settings = append(settings, group...)
		}
	}
	cluster := newTestCluster(t, 4, settings...)
	queueNames := []string{"a", "a", "b", "c"}
	var apps []*scheduler.App
	for step := range 24 {
		if step%4 == 0 {
			request := newRequest(1+random.Int32N(30), 1<<random.IntN(3))
			queueName := queueNames[random.IntN(len(queueNames))]
			userName := fmt.Sprint(random.IntN(3))
			apps = append(apps, cluster.startApp(t, queueName, userName, random.Int32N(2), request))
		}
		for _, node := range cluster.Nodes() {
			cluster.AllocateOnNode(node)
			app := apps[random.IntN(len(apps))] // Drawn in both modes, to keep the random sequences equal.
			if queryStatus {
				cluster.monitor.ComputeStatus(app)
			}
		}
		cluster.runMonitorRound()
	}
	return cluster.decisionLog
}

func TestComputeStatusHasNoSideEffects(t *testing.T) {
	for seed := range uint64(100) {
		if !slices.Equal(runRandomWorkload(t, seed, false), runRandomWorkload(t, seed, true)) {
			t.Errorf("seed %d: calling ComputeStatus changed the decision log", seed)
		}
	}
}

const (
	benchmarkNodeCount       = 3000
	benchmarkParentCount     = 25
	benchmarkLeavesPerParent = 40
)

// BenchmarkRound measures one round with 1,000 leaves under 25 parents, on 3,000 nodes.
func BenchmarkRound(b *testing.B) {
	benchmarks := []struct {
		name              string
		activeLeafCount   int
		containersPerLeaf int32
	}{
		{name: "idle"},
		{name: "100 active, none pending", activeLeafCount: 100, containersPerLeaf: 100},
		{name: "500 active, none pending", activeLeafCount: 500, containersPerLeaf: 40},
		{name: "500 active, all pending", activeLeafCount: 500, containersPerLeaf: 100},
	}
	for _, benchmark := range benchmarks {
		b.Run(benchmark.name, func(b *testing.B) {
			settings := append(configureBenchmarkQueues(), "cs.per-node-heartbeat.maximum-offswitch-assignments=8")
			cluster := newTestCluster(b, benchmarkNodeCount, settings...)
			for i := range benchmark.activeLeafCount {
				path := fmt.Sprintf("root.p%d.q%d", i%benchmarkParentCount, i/benchmarkParentCount)
				cluster.startApp(b, path, "", 0, newRequest(benchmark.containersPerLeaf, 1))
			}
			cluster.runHeartbeats()
			b.ReportAllocs()
			for b.Loop() {
				cluster.runMonitorRound()
			}
		})
	}
}

func configureBenchmarkQueues() (settings []string) {
	parentList := "root.queues="
	for parent := range benchmarkParentCount {
		parentList += fmt.Sprintf("p%d,", parent)
		leafList := fmt.Sprintf("root.p%d.queues=", parent)
		for leaf := range benchmarkLeavesPerParent {
			leafList += fmt.Sprintf("q%d,", leaf)
			settings = append(settings, fmt.Sprintf("root.p%d.q%d.capacity=%dw", parent, leaf, 1+leaf%3))
		}
		settings = append(settings, leafList, fmt.Sprintf("root.p%d.capacity=1w", parent))
	}
	return append(settings, parentList)
}
