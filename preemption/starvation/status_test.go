package starvation

import (
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// Victim selection is tested against recordings of Hadoop in cmd/internal/conformance/replay.

var containerSize = messages.Resources{MemoryMB: 1024, VCores: 1}

// testCluster has one 8 GiB node. firstApp fills it, and secondApp is submitted at 10 s. A call of any
// callback that is not defined below panics on the nil embedded interface.
type testCluster struct {
	scheduler.DecisionListener
	preemption.Effects
	state               *scheduler.ClusterState
	monitor             *preemption.Monitor
	firstApp, secondApp *scheduler.App
	killCount           int
}

func (c *testCluster) OnContainerAllocated(container *scheduler.Container) {
	c.state.AcquireContainer(container)
}

func (c *testCluster) OnNodeReserved(*scheduler.App, *scheduler.Node, messages.Resources) {}
func (c *testCluster) MarkForPreemption(preemption.Victim)                                {}
func (c *testCluster) ScheduleExpiry(messages.Time)                                       {}

func (c *testCluster) KillContainer(victim preemption.Victim) {
	c.killCount++
	c.state.ReleaseNodeResources(victim.Container)
}

func newTestCluster(modifyConfig func(*fair.Config)) *testCluster {
	config := fair.DefaultConfig()
	config.Preemption.Enabled = true
	config.Queues[0].FairSharePreemptionTimeout = 5 * messages.Second
	modifyConfig(config)
	cluster := &testCluster{}
	cluster.state = scheduler.NewClusterState(scheduler.CommonConfig{
		MinimumAllocation:   containerSize,
		IncrementAllocation: containerSize,
		MaximumAllocation:   containerSize,
		Calculator:          scheduler.ResourceCalculator{Dominant: true},
	}, 0, cluster)
	config.NewScheduler(cluster.state)
	cluster.monitor = preemption.NewMonitor(cluster.state, Factory{}.NewPolicy(cluster.state), cluster)
	cluster.state.AddNode(scheduler.NodeSpec{Name: "n", Rack: "/r", Capability: containerSize.MultiplyBy(8)})

	cluster.firstApp = cluster.submitApp(1, "first")
	requests := []scheduler.ResourceRequest{{Priority: 1, NumContainers: 20, Capability: containerSize}}
	cluster.state.UpdateResourceRequests(cluster.firstApp, requests, nil, nil)
	cluster.advanceSeconds(9)
	cluster.secondApp = cluster.submitApp(2, "second")
	return cluster
}

// submitApp starts an application and advances the clock by one second.
func (c *testCluster) submitApp(id messages.AppID, queue string) *scheduler.App {
	submission := scheduler.Submission{ID: id, Queue: queue, User: "ana", AMResource: containerSize}
	app := testutil.Must(c.state.SubmitApp(submission))
	c.state.StartAttempt(app, 1, true)
	c.advanceSeconds(1)
	return app
}

// advanceSeconds runs one monitor round and one node heartbeat per second.
func (c *testCluster) advanceSeconds(seconds int) {
	for range seconds {
		now := c.state.Now() + messages.Second
		c.state.SetTime(now)
		c.monitor.ExpireGracePeriods(now)
		c.monitor.EditSchedule(now)
		c.state.AllocateOnNode(c.state.Nodes()[0])
	}
}

func TestComputeStatusReportsWhyNothingIsPreempted(t *testing.T) {
	testCases := map[string]struct {
		modifyConfig func(*fair.Config)
		expected     messages.PreemptionStatus
	}{
		"preemption disabled": {
			modifyConfig: func(c *fair.Config) { c.Preemption.Enabled = false },
			expected:     messages.PreemptionDisabled,
		},
		"no timeout": {
			modifyConfig: func(c *fair.Config) { c.Queues[0].FairSharePreemptionTimeout = messages.Never },
			expected:     messages.PreemptionNoTimeout,
		},
		"protected queue": {
			modifyConfig: func(c *fair.Config) { c.Queues[0].PreemptionDisabled = true },
			expected:     messages.PreemptionVictimProtected,
		},
		"below the utilization threshold": {
			modifyConfig: func(c *fair.Config) { c.Preemption.UtilizationThreshold = 1 },
			expected:     messages.PreemptionBelowThreshold,
		},
		"low fair share threshold": {
			modifyConfig: func(c *fair.Config) { c.Queues[0].FairSharePreemptionThreshold = 0.1 },
			expected:     messages.PreemptionBelowThreshold,
		},
		"at the cluster AM limit": {
			modifyConfig: func(c *fair.Config) { c.ClusterMaxAMShare = 0.1 },
			expected:     messages.PreemptionNotNeeded,
		},
	}
	for name, testCase := range testCases {
		cluster := newTestCluster(testCase.modifyConfig)
		cluster.advanceSeconds(60)
		actual := cluster.monitor.ComputeStatus(cluster.secondApp).Status
		if actual != testCase.expected || cluster.killCount > 0 {
			t.Errorf("%s: status is %s with %d kills, expected %s with 0",
				name, actual, cluster.killCount, testCase.expected)
		}
	}
}

func TestComputeStatusPredictsKillTime(t *testing.T) {
	cluster := newTestCluster(func(*fair.Config) {})
	if actual := cluster.monitor.ComputeStatus(cluster.firstApp).Status; actual != messages.PreemptionAtGuarantee {
		t.Errorf("status of the first app is %s, expected %s", actual, messages.PreemptionAtGuarantee)
	}
	// The submission time, plus fairSharePreemptionTimeout, plus waitTimeBeforeKill.
	const killTime = (10 + 5 + 15) * messages.Second
	for cluster.state.Now() < killTime {
		report := cluster.monitor.ComputeStatus(cluster.secondApp)
		if report.Status != messages.PreemptionGracePeriod || report.AvailableAt != killTime || cluster.killCount > 0 {
			t.Fatalf("at %d ms: report is %+v with %d kills, expected grace-period until %d ms with 0",
				cluster.state.Now(), report, cluster.killCount, killTime)
		}
		cluster.advanceSeconds(1)
	}
	if cluster.killCount != 1 || cluster.secondApp.AMContainer == nil {
		t.Errorf("%d kills and AM container %v, expected 1 kill and an AM container",
			cluster.killCount, cluster.secondApp.AMContainer)
	}
}
