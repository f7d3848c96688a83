package capacity_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// Behavior that can be observed in Hadoop is tested against Hadoop's recorded results, in
// cmd/internal/conformance/replay. This file tests the remaining behavior.

const (
	singleQueue = "root.queues=a root.a.capacity=100 maximum-am-resource-percent=1 "
	equalQueues = "root.queues=a,b root.a.capacity=50 root.b.capacity=50 maximum-am-resource-percent=1 "
	// elasticQueues allows one user to use the whole cluster.
	elasticQueues = equalQueues + "user-limit-factor=2 "
)

func TestFindBlockingConstraintsReportsEachReason(t *testing.T) {
	startSecondApp := func(c *testCluster) *scheduler.App {
		c.startApp("a", 0, 1)
		return c.startApp("a", 0, 1)
	}
	startLargeApp := func(c *testCluster) *scheduler.App { return c.startApp("a", 99, 1) }
	for _, test := range []struct {
		expected     string
		properties   string
		nodeSizesGiB []int64
		startApp     func(*testCluster) *scheduler.App
	}{
		{expected: "no-nodes", properties: singleQueue, startApp: startLargeApp},
		{
			expected: "max-running-apps", properties: singleQueue + "root.max-parallel-apps=1",
			nodeSizesGiB: []int64{8}, startApp: startSecondApp,
		},
		{
			expected: "max-running-apps", properties: singleQueue + "user.ana.max-parallel-apps=1",
			nodeSizesGiB: []int64{8}, startApp: startSecondApp,
		},
		{
			expected: "queue-am-limit user-am-limit", properties: singleQueue + "maximum-am-resource-percent=0.1",
			nodeSizesGiB: []int64{8}, startApp: startSecondApp,
		},
		{
			expected: "user-am-limit", properties: equalQueues + "maximum-am-resource-percent=0.25",
			nodeSizesGiB: []int64{8}, startApp: startSecondApp,
		},
		{expected: "user-limit", properties: equalQueues, nodeSizesGiB: []int64{8}, startApp: startLargeApp},
		{
			expected: "queue-max", properties: elasticQueues + "root.a.maximum-capacity=75",
			nodeSizesGiB: []int64{8}, startApp: startLargeApp,
		},
		{expected: "no-room", properties: singleQueue, nodeSizesGiB: []int64{8}, startApp: startLargeApp},
		{
			expected: "partition no-room", properties: singleQueue, nodeSizesGiB: []int64{8},
			startApp: func(c *testCluster) *scheduler.App {
				c.registerNode(8, "x")
				return startLargeApp(c)
			},
		},
		{
			expected: "no-node-fits", properties: singleQueue, nodeSizesGiB: []int64{5, 5, 5},
			startApp: func(c *testCluster) *scheduler.App { return c.startApp("a", 9, 3) },
		},
		{
			expected: "placement", properties: singleQueue, nodeSizesGiB: []int64{8, 8},
			startApp: func(c *testCluster) *scheduler.App {
				app := startLargeApp(c)
				c.UpdateResourceRequests(app, nil, []string{"n2"}, nil)
				return app
			},
		},
		{
			expected: "", properties: singleQueue, nodeSizesGiB: []int64{8},
			startApp: func(c *testCluster) *scheduler.App { return c.startApp("a", 2, 1) },
		},
	} {
		cluster := newTestCluster(t, test.properties, test.nodeSizesGiB...)
		app := test.startApp(cluster)
		cluster.scheduleUntilIdle()
		var reasons []string
		for _, constraint := range cluster.FindBlockingConstraints(app) {
			reasons = append(reasons, constraint.Reason.String())
		}
		if actual := strings.Join(reasons, " "); actual != test.expected {
			t.Errorf("with %s: reasons are %q, expected %q", test.properties, actual, test.expected)
		}
	}
}

func TestRefreshQueuesValidatesChanges(t *testing.T) {
	const (
		threeQueues = "root.queues=a,b,c root.a.capacity=25 root.b.capacity=25 root.c.capacity=50 "
		bAsParent   = equalQueues + "root.b.queues=c root.b.c.capacity=100 "
	)
	for _, test := range []struct{ before, after, expectedError string }{
		{before: equalQueues, after: singleQueue, expectedError: "cannot delete queue root.b while it is RUNNING"},
		{before: equalQueues + "root.b.state=STOPPED", after: singleQueue},
		{before: equalQueues, after: bAsParent, expectedError: "cannot convert leaf queue root.b to a parent queue"},
		{before: equalQueues, after: bAsParent + "root.b.state=STOPPED"},
		{
			before: equalQueues, after: equalQueues + "root.a.maximum-allocation-mb=2048",
			expectedError: "cannot decrease the maximum allocation",
		},
		{before: equalQueues, after: threeQueues},
	} {
		cluster := newTestCluster(t, test.before, 16)
		cluster.startApp("a", 4, 1)
		stateBefore := cluster.capacityScheduler.DumpState()
		err := cluster.refreshQueues(test.after)
		if (err == nil) != (test.expectedError == "") || !strings.Contains(fmt.Sprint(err), test.expectedError) {
			t.Errorf("refresh to %s: error is %v, expected %q", test.after, err, test.expectedError)
		}
		if err != nil && cluster.capacityScheduler.DumpState() != stateBefore {
			t.Errorf("refresh to %s was rejected, but changed the scheduler state", test.after)
		}
	}
}

func TestRefreshQueuesAppliesCapacitiesLimitsAndStates(t *testing.T) {
	cluster := newTestCluster(t, equalQueues+"root.a.max-parallel-apps=1", 16)
	first := cluster.startApp("a", 99, 1)
	second := cluster.mustSubmitApp("a", "bo")
	cluster.scheduleUntilIdle()
	if first.NumContainers() != 9 || second.AMContainer != nil {
		t.Fatalf("before the refresh: first app has %d containers and second app has AM %v, expected 9 and nil",
			first.NumContainers(), second.AMContainer)
	}
	err := cluster.refreshQueues(equalQueues + "root.a.capacity=75 root.b.capacity=25 root.b.state=STOPPED")
	if err != nil {
		t.Fatal(err)
	}
	cluster.scheduleUntilIdle()
	if first.NumContainers() != 13 || second.AMContainer == nil {
		t.Errorf("after the refresh: first app has %d containers and second app has AM %v, expected 13 and non-nil",
			first.NumContainers(), second.AMContainer)
	}
	if _, err := cluster.trySubmitApp("b", "ana"); err == nil {
		t.Error("the STOPPED queue b accepted an application")
	}
}

func TestRefreshQueuesReassignsCapacityOfIdleManagedLeaf(t *testing.T) {
	const managedParent = singleQueue + `root.a.auto-create-child-queue.enabled=true
		root.a.leaf-queue-template.capacity=100 queue-mappings=u:%user:a.%user`
	cluster := newTestCluster(t, managedParent, 8)
	first := cluster.mustSubmitApp("default", "ana")
	second := cluster.mustSubmitApp("default", "bo")
	secondUsage := capacity.LookupAttempt(second).LeafQueue.PartitionUsage(cluster.DefaultPartition())
	cluster.finishApp(first)
	if actual := secondUsage.Guarantee.MemoryMB; actual != 0 {
		t.Fatalf("before the refresh: the guarantee of the second queue is %d MB, expected 0", actual)
	}
	if err := cluster.refreshQueues(managedParent); err != nil {
		t.Fatal(err)
	}
	if actual := secondUsage.Guarantee.MemoryMB; actual != 8192 {
		t.Errorf("after the refresh: the guarantee of the second queue is %d MB, expected 8192", actual)
	}
}

func TestAutoCreationRequiresValidFullPath(t *testing.T) {
	cluster := newTestCluster(t, singleQueue+"root.a.auto-queue-creation-v2.enabled=true", 8)
	cluster.mustSubmitApp("root.a.b", "ana")
	for _, name := range []string{"a.b", "a.c", "c", "root.a.", "root.a..c", "root.a.b.c", "root.a.c.d.e", "."} {
		if app, err := cluster.trySubmitApp(name, "ana"); err == nil {
			t.Errorf("the submission to %q was admitted to %s, expected an error", name, app.QueuePath())
		}
	}
}

func TestAsynchronousSchedulingIgnoresHeartbeats(t *testing.T) {
	cluster := newTestCluster(t, singleQueue+"schedule-asynchronously.enable=true", 8, 8, 8)
	app := cluster.startApp("a", 7, 1)
	cluster.heartbeatAllNodes()
	if app.NumContainers() != 1 || cluster.TickInterval() != 5 {
		t.Fatalf("heartbeats allocated %d containers and the tick interval is %d ms, expected 0 and 5",
			app.NumContainers()-1, cluster.TickInterval())
	}
	for _, expected := range []int{5, 8, 8} {
		cluster.AllocateOnTick()
		if actual := app.NumContainers(); actual != expected {
			t.Fatalf("the app has %d containers, expected %d with one allocation per visit of a node", actual, expected)
		}
	}
}

func TestAsynchronousSchedulingDropsRemovedNodes(t *testing.T) {
	cluster := newTestCluster(t, singleQueue+"schedule-asynchronously.enable=true", 8, 8, 8, 8)
	cluster.startApp("a", 15, 1)
	for range 2 {
		index := slices.IndexFunc(cluster.Nodes(), func(node *scheduler.Node) bool {
			return node.Unallocated == node.Capability
		})
		cluster.RemoveNode(cluster.Nodes()[index])
	}
	for range 10 {
		cluster.AllocateOnTick()
	}
	if actual := cluster.countContainersByNode(); !slices.Equal(actual, []int{8, 8}) {
		t.Errorf("the nodes have %v containers, expected 8 each", actual)
	}
	if actual := cluster.Scheduler.(*capacity.Scheduler).CountAsyncNodes(); actual != 2 {
		t.Errorf("asynchronous scheduling iterates over %d nodes, expected 2", actual)
	}
}

func TestMultiNodePlacementSelectsLeastAllocatedNode(t *testing.T) {
	for interval, expected := range map[string][]int{"0": {3, 3, 2}, "1000": {4, 4, 0}} {
		cluster := newTestCluster(t, singleQueue+`multi-node-placement-enabled=true
			per-node-heartbeat.maximum-offswitch-assignments=99
			multi-node-sorting.policy=p multi-node-sorting.policy.p.class=ResourceUsageMultiNodeLookupPolicy
			multi-node-sorting.policy.p.sorting-interval.ms=`+interval, 4, 4, 4)
		cluster.startApp("a", 7, 1)
		cluster.AllocateOnNode(cluster.Nodes()[2])
		if actual := cluster.countContainersByNode(); !slices.Equal(actual, expected) {
			t.Errorf("sorting interval %s ms: containers by node are %v, expected %v", interval, actual, expected)
		}
	}
}

func TestCanAllocateReflectsHypotheticalUsage(t *testing.T) {
	cluster := newTestCluster(t, elasticQueues, 8)
	starvedApp := cluster.startApp("b", 0, 1)
	victimApp := cluster.startApp("a", 6, 1)
	cluster.scheduleUntilIdle()
	cluster.requestContainers(starvedApp, 1, 2)
	node := cluster.Nodes()[0]
	request := starvedApp.PendingRequests()[0]
	for releasedGiB, expected := range []bool{false, false, true} {
		delta := newCapability(int64(releasedGiB)).MultiplyBy(-1)
		undo := cluster.capacityScheduler.ApplyHypotheticalUsage(victimApp, node.Partition, delta)
		if actual := cluster.capacityScheduler.CanAllocate(request, node); actual != expected {
			t.Errorf("with %d GiB released: CanAllocate for 2 GiB is %t, expected %t", releasedGiB, actual, expected)
		}
		undo()
	}
}

func TestPreemptionReservationExcludesOtherApps(t *testing.T) {
	cluster := newTestCluster(t, elasticQueues, 8)
	starvedApp := cluster.startApp("b", 0, 1)
	victimApp := cluster.startApp("a", 9, 1)
	cluster.scheduleUntilIdle()
	cluster.requestContainers(starvedApp, 1, 2)
	reservation := cluster.ReserveForPreemption(starvedApp.PendingRequests()[0], cluster.Nodes()[0])
	cluster.CommitPreemptionReservation(reservation)
	for i, victim := range slices.Collect(victimApp.ContainersNewestFirst())[:2] {
		cluster.ReleaseNodeResources(victim)
		cluster.AllocateOnNode(victim.Node)
		if victimApp.NumContainers() != 6-i || starvedApp.NumContainers() != 1+i {
			t.Errorf("with %d GiB released: the victim and starved apps have %d and %d containers, expected %d and %d",
				i+1, victimApp.NumContainers(), starvedApp.NumContainers(), 6-i, 1+i)
		}
	}
}

// newSaturatedCluster returns a fully allocated cluster of 3,000 nodes. It has parentCount parent queues with
// leavesPerParent leaf queues each, and every leaf queue has one application with pending requests.
func newSaturatedCluster(t failureReporter, parentCount, leavesPerParent int) *testCluster {
	properties := "user-limit-factor=-1 maximum-applications=100000"
	var leafPaths, parentNames []string
	for i := range parentCount {
		var leafNames []string
		for j := range leavesPerParent {
			path := fmt.Sprintf("root.p%d.q%d", i, j)
			leafNames = append(leafNames, fmt.Sprint("q", j))
			leafPaths = append(leafPaths, path)
			properties += fmt.Sprintf(" %s.capacity=%dw", path, 1+j%3)
		}
		parentNames = append(parentNames, fmt.Sprint("p", i))
		properties += fmt.Sprintf(" root.p%d.capacity=1w root.p%d.queues=%s", i, i, strings.Join(leafNames, ","))
	}
	properties += " root.queues=" + strings.Join(parentNames, ",")
	cluster := newTestCluster(t, properties, slices.Repeat([]int64{16}, 3000)...)
	for _, path := range leafPaths {
		cluster.mustSubmitApp(path, "ana")
	}
	cluster.scheduleUntilIdle()
	for _, app := range cluster.apps {
		cluster.requestContainers(app, 1<<30, 1)
	}
	cluster.allocated = nil
	cluster.scheduleUntilIdle()
	return cluster
}

// replaceOldestContainer releases the oldest task container, and runs a heartbeat of its node.
func (c *testCluster) replaceOldestContainer() {
	oldest := c.allocated[0]
	c.allocated = c.allocated[1:]
	c.ReleaseNodeResources(oldest)
	c.AllocateOnNode(oldest.Node)
}

func TestContainerAllocationMakesOneHeapAllocation(t *testing.T) {
	cluster := newSaturatedCluster(t, 2, 5)
	if actual := testing.AllocsPerRun(1000, cluster.replaceOldestContainer); actual != 1 {
		t.Errorf("%g heap allocations per container, expected 1", actual)
	}
}

func BenchmarkContainer(b *testing.B) {
	for _, tree := range []struct{ parentCount, leavesPerParent int }{
		{parentCount: 1, leavesPerParent: 2},
		{parentCount: 32, leavesPerParent: 32},
		{parentCount: 1, leavesPerParent: 1000},
	} {
		b.Run(fmt.Sprintf("%dx%d queues", tree.parentCount, tree.leavesPerParent), func(b *testing.B) {
			cluster := newSaturatedCluster(b, tree.parentCount, tree.leavesPerParent)
			for b.Loop() {
				cluster.replaceOldestContainer()
			}
		})
	}
}
