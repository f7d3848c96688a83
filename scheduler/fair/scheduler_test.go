package fair

import (
	"fmt"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Behavior that can be recorded from Hadoop is tested in cmd/internal/conformance/replay. This file tests
// the rest.

// newAMDeadlockCluster submits a 3 GiB ApplicationMaster to each of four queues on a 20 GiB node. Each
// queue's AM limit is 2.5 GiB.
func newAMDeadlockCluster(t *testing.T, clusterMaxAMShare float32) *testCluster {
	config := DefaultConfig()
	config.ClusterMaxAMShare = clusterMaxAMShare
	config.Queues[0].FairSharePreemptionTimeout = messages.Second
	fixture := newTestCluster(config, 20)
	for _, queueName := range []string{"a", "b", "c", "d"} {
		fixture.submitApp(t, queueName, 3)
	}
	fixture.advanceSeconds(6)
	return fixture
}

func TestAMLimitDeadlockLeavesNoSchedulableWork(t *testing.T) {
	fixture := newAMDeadlockCluster(t, 0)
	if count := fixture.countRunningAMs(); count != 0 || fixture.HasSchedulableWork() {
		t.Errorf("%d AMs run and HasSchedulableWork is %t, expected 0 and false", count, fixture.HasSchedulableWork())
	}
	constraint := fixture.assertFirstConstraint(t, fixture.apps[0], messages.ReasonQueueAMLimit, "root.a")
	if constraint.Limit.MemoryMB != 2560 || constraint.Requested != newCapability(3) {
		t.Errorf("constraint is %+v, expected a request of 3 GiB and a limit of 2560 MB", constraint)
	}
}

func TestClusterMaxAMShareAllowsOneAMPerQueue(t *testing.T) {
	fixture := newAMDeadlockCluster(t, 0.5)
	fourthApp := fixture.apps[3]
	if count := fixture.countRunningAMs(); count != 3 || fixture.HasSchedulableWork() {
		t.Fatalf("%d AMs run and HasSchedulableWork is %t, expected 3 and false", count, fixture.HasSchedulableWork())
	}
	fixture.assertFirstConstraint(t, fourthApp, messages.ReasonQueueAMLimit, scheduler.RootQueuePath)
	if starved := fixture.UpdateStarvedApps(fixture.cluster.Now()); len(starved) != 0 {
		t.Errorf("the app in %s is starved, expected no starvation at the cluster AM limit", starved[0].QueuePath())
	}
	secondAppInQueue := fixture.submitApp(t, "b", 3)
	fixture.finishApp(fixture.apps[0])
	fixture.advanceSeconds(2)
	if fourthApp.AMContainer == nil {
		t.Error("the fourth app has no AM container after the first app finished")
	}
	fixture.assertFirstConstraint(t, secondAppInQueue, messages.ReasonQueueAMLimit, "root.b")
}

func TestClusterMaxAMShareAlwaysAllowsOneAM(t *testing.T) {
	if count := newAMDeadlockCluster(t, 0.01).countRunningAMs(); count != 1 {
		t.Errorf("%d AMs run, expected 1", count)
	}
}

func TestFindBlockingConstraintsIdentifiesLimit(t *testing.T) {
	config := DefaultConfig()
	config.addQueue("root.team").MaxResources.Absolute.MemoryMB = 3072
	config.addQueue("root.team.one").MaxRunningApps = 1
	fixture := newTestCluster(config, 4, 4)
	runnableApp := fixture.submitApp(t, "team.one", 1)
	nonRunnableApp := fixture.submitApp(t, "team.one", 1)
	otherApp := fixture.submitApp(t, "other", 1)
	fixture.advanceSeconds(1)
	fixture.requestContainers(runnableApp, newRequest(5, 1))
	fixture.advanceSeconds(3)

	fixture.assertFirstConstraint(t, runnableApp, messages.ReasonQueueMax, "root.team")
	constraint := fixture.assertFirstConstraint(t, nonRunnableApp, messages.ReasonMaxRunningApps, "root.team.one")
	if constraint.AppCount != 1 || constraint.MaxAppCount != 1 {
		t.Errorf("constraint is %+v, expected AppCount 1 and MaxAppCount 1", constraint)
	}

	fixture.requestContainers(otherApp, newRequest(1, 1))
	fixture.assertFirstConstraint(t, otherApp, messages.ReasonBehindOthers, "")
	fixture.requestContainers(otherApp, newRequest(1, 4))
	fixture.assertFirstConstraint(t, otherApp, messages.ReasonNoNodeFits, "")
	fixture.requestContainers(otherApp, newRequest(9, 1))
	fixture.advanceSeconds(4)
	fixture.assertFirstConstraint(t, otherApp, messages.ReasonInsufficientResources, "")
}

func TestRefreshQueuesUpdatesFairSharesAndLimits(t *testing.T) {
	config := DefaultConfig()
	config.addQueue("root.a").MaxRunningApps = 1
	config.addQueue("root.b").Weight = 3
	fixture := newTestCluster(config, 16, 16)
	fixture.submitApp(t, "a", 1)
	secondApp := fixture.submitApp(t, "a", 1)
	fixture.submitApp(t, "b", 1)
	fixture.advanceSeconds(2)
	if shareMB := fixture.findFairShareMB("root.a"); shareMB != 8192 || secondApp.AMContainer != nil {
		t.Fatalf("initially: fair share is %d MB and the second AM is %v, expected 8192 MB and none",
			shareMB, secondApp.AMContainer)
	}
	config = DefaultConfig()
	config.addQueue("root.a").Weight = 3 // root.b becomes a dynamic queue with weight 1.
	fixture.RefreshQueues(config)
	fixture.advanceSeconds(1)
	if shareMB := fixture.findFairShareMB("root.a"); shareMB != 24576 || secondApp.AMContainer == nil {
		t.Errorf("after RefreshQueues: fair share is %d MB and the second AM is %v, expected 24576 MB and a container",
			shareMB, secondApp.AMContainer)
	}
}

func TestLeafBecomesParentOnceEmpty(t *testing.T) {
	fixture := newTestCluster(DefaultConfig(), 8)
	app := fixture.submitApp(t, "a", 1)
	fixture.advanceSeconds(1)
	config := DefaultConfig()
	config.addQueue("root.a")
	config.addQueue("root.a.x")
	fixture.RefreshQueues(config)
	if _, err := fixture.trySubmitApp("a.x", "ana", newCapability(1)); err == nil {
		t.Fatal("root.a.x accepted an app while the leaf root.a was not empty")
	}
	fixture.finishApp(app)
	app = fixture.submitApp(t, "a.x", 1)
	fixture.advanceSeconds(1)
	if shareMB := fixture.findFairShareMB("root.a.x"); app.AMContainer == nil || shareMB != 8192 {
		t.Errorf("AM is %v and fair share is %d MB, expected a container and 8192 MB", app.AMContainer, shareMB)
	}
}

func TestRecoveryChargesAMUsageAndSkipsPlacementRules(t *testing.T) {
	config := DefaultConfig()
	config.PlacementRules = []PlacementRule{{Kind: RuleReject}}
	config.addQueue("root.parent").IsParent = true
	fixture := newTestCluster(config, 8)
	amResource := newCapability(2)
	testCases := []struct{ storedQueue, expectedQueue string }{
		{storedQueue: "root.removed", expectedQueue: "root.removed"},
		{storedQueue: "root.parent", expectedQueue: "root.recovery"},
	}
	for i, testCase := range testCases {
		appID := messages.AppID(i + 1)
		app, err := fixture.cluster.SubmitApp(scheduler.Submission{
			ID:         appID,
			Queue:      testCase.storedQueue,
			AMResource: amResource,
			Recovered:  true,
		})
		if err != nil {
			t.Fatalf("recovering into %s: %v", testCase.storedQueue, err)
		}
		if actual := app.QueuePath(); actual != testCase.expectedQueue {
			t.Fatalf("the app of %s is in %s, expected %s", testCase.storedQueue, actual, testCase.expectedQueue)
		}
		fixture.cluster.StartAttempt(app, 1, false)
		fixture.cluster.RecoverContainer(app, fixture.cluster.Nodes()[0], scheduler.ContainerSpec{
			ID:       messages.NewContainerID(appID, 0, 1),
			Resource: amResource,
			IsAM:     true,
		})
	}
	if expected := amResource.MultiplyBy(2); fixture.amUsage != expected {
		t.Errorf("AM usage is %+v, expected %+v", fixture.amUsage, expected)
	}
}

func TestContinuousSchedulingAppliesLocalityDelays(t *testing.T) {
	config := DefaultConfig()
	config.ContinuousSchedulingInterval = 5
	config.NodeLocalityDelay = 100
	config.RackLocalityDelay = 200
	fixture := newTestCluster(config, 1, 8) // The AM container fills n1.
	app := fixture.submitApp(t, "a", 1)
	fixture.advanceSeconds(1)
	anyRequest := newRequest(1, 1)
	hostRequest := anyRequest
	hostRequest.ResourceName = "n1"
	rackRequest := anyRequest
	rackRequest.ResourceName = "/r1"
	fixture.requestContainers(app, hostRequest, rackRequest, anyRequest)
	fixture.RunPeriodicUpdate()
	requestTime := fixture.cluster.Now()
	deadline := requestTime + messages.Second
	for now := requestTime; app.NumContainers() == 1 && now < deadline; now += fixture.TickInterval() {
		fixture.cluster.SetTime(now)
		fixture.AllocateOnTick()
	}
	// Each delay must be exceeded, which takes one extra tick.
	const expectedWait = (100 + 5) + (200 + 5)
	container := fixture.lastAllocated
	if wait := container.AllocatedAt - requestTime; container.Node.Name != "n2" || wait != expectedWait {
		t.Errorf("allocated on %s after %d ms, expected n2 after %d ms", container.Node.Name, wait, expectedWait)
	}
}

func TestFullClusterWithDelaySchedulingHasNoSchedulableWork(t *testing.T) {
	config := DefaultConfig()
	config.NodeLocalityThreshold = 1
	config.RackLocalityThreshold = 1
	fixture := newTestCluster(config, 2)
	app := fixture.submitApp(t, "a", 1)
	fixture.advanceSeconds(1)
	fixture.requestContainers(app, newRequest(5, 1))
	fixture.advanceSeconds(60)
	if app.NumContainers() != 2 || fixture.HasSchedulableWork() {
		t.Errorf("%d containers run and HasSchedulableWork is %t, expected 2 and false",
			app.NumContainers(), fixture.HasSchedulableWork())
	}
}

// BenchmarkContainer measures the scheduler's total cost per container: its allocation, its release and its
// part of the periodic updates. The cluster is full, and every queue is active.
func BenchmarkContainer(b *testing.B) {
	sizes := []struct{ nodeCount, queueCount int }{
		{nodeCount: 100, queueCount: 10},
		{nodeCount: 3000, queueCount: 1000},
	}
	for _, size := range sizes {
		b.Run(fmt.Sprintf("%d nodes, %d queues", size.nodeCount, size.queueCount), func(b *testing.B) {
			config := DefaultConfig()
			config.AssignMultiple = true
			config.DynamicMaxAssign = false
			fixture := newTestCluster(config, slices.Repeat([]int64{16}, size.nodeCount)...)
			for i := range 2 * size.queueCount {
				fixture.submitApp(b, fmt.Sprint("q", i/2), 1)
			}
			fixture.advanceSeconds(2)
			for _, app := range fixture.apps {
				fixture.requestContainers(app, newRequest(1<<28, 1))
			}
			fixture.advanceSeconds(1)
			for i := 0; b.Loop(); i++ {
				node := fixture.cluster.Nodes()[i%size.nodeCount]
				for container := range node.Containers() {
					if !container.IsAM {
						fixture.cluster.ReleaseNodeResources(container)
						break
					}
				}
				fixture.AllocateOnNode(node)
				if i%size.nodeCount == 0 {
					fixture.RunPeriodicUpdate()
				}
			}
		})
	}
}
