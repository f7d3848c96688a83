package capacity_test

import (
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	megabytesPerGiB = 1024
	// maxSchedulingRounds is the number of rounds after which scheduleUntilIdle assumes a livelock.
	maxSchedulingRounds = 20_000
)

// failureReporter is the part of testing.TB that *rapid.T also implements.
type failureReporter interface{ Fatal(...any) }

// testCluster is a ClusterState with a Capacity Scheduler. It replaces the ResourceManager with a DecisionListener that
// acquires and records each container.
type testCluster struct {
	*scheduler.ClusterState
	t                 failureReporter
	capacityScheduler *capacity.Scheduler
	apps              []*scheduler.App
	allocated         []*scheduler.Container
}

// parseSettings parses whitespace-separated "key=value" properties. A key that does not start with "yarn." gets the
// prefix "yarn.scheduler.capacity.".
func parseSettings(properties string) *hadoop.Settings {
	var input hadoop.Input
	for _, property := range strings.Fields(properties) {
		key, value, _ := strings.Cut(property, "=")
		if !strings.HasPrefix(key, "yarn.") {
			key = "yarn.scheduler.capacity." + key
		}
		input.Overrides = append(input.Overrides, hadoopxml.Property{Key: key, Value: value})
	}
	return testutil.Must(hadoop.ParseSettings(input))
}

// newTestCluster returns a cluster with one unlabeled node for each element of nodeSizesGiB.
func newTestCluster(t failureReporter, properties string, nodeSizesGiB ...int64) *testCluster {
	settings := parseSettings(properties)
	cluster := &testCluster{t: t}
	cluster.ClusterState = scheduler.NewClusterState(settings.Common, 0, cluster)
	cluster.capacityScheduler = capacity.New(cluster.ClusterState, settings.Scheduler.(*capacity.Config))
	for _, sizeGiB := range nodeSizesGiB {
		cluster.registerNode(sizeGiB, "")
	}
	return cluster
}

func (c *testCluster) OnContainerAllocated(container *scheduler.Container) {
	c.AcquireContainer(container)
	c.allocated = append(c.allocated, container)
}

func (c *testCluster) KillKillableContainer(container *scheduler.Container, _ *scheduler.App) {
	c.ReleaseNodeResources(container)
}

func (*testCluster) OnNodeReserved(*scheduler.App, *scheduler.Node, messages.Resources)   {}
func (*testCluster) OnNodeUnreserved(*scheduler.App, *scheduler.Node, messages.Resources) {}

// newCapability returns sizeGiB of memory and one vcore.
func newCapability(sizeGiB int64) messages.Resources {
	return messages.Resources{MemoryMB: sizeGiB * megabytesPerGiB, VCores: 1}
}

// registerNode adds a node with one vcore per GiB. The nodes n1, n2, … alternate between the racks /r1 and /r0.
func (c *testCluster) registerNode(sizeGiB int64, label string) {
	id := messages.NodeID(len(c.Nodes()) + 1)
	c.AddNode(scheduler.NodeSpec{
		ID:         id,
		Name:       fmt.Sprintf("n%d", id),
		Rack:       fmt.Sprintf("/r%d", id%2),
		Label:      label,
		Capability: messages.Resources{MemoryMB: sizeGiB * megabytesPerGiB, VCores: sizeGiB},
	})
}

func (c *testCluster) refreshQueues(properties string) error {
	return c.capacityScheduler.RefreshQueues(parseSettings(properties).Scheduler.(*capacity.Config))
}

// trySubmitApp submits an application with a 1 GiB AM and, if it is admitted, starts its first attempt.
func (c *testCluster) trySubmitApp(queue, user string) (*scheduler.App, error) {
	app, err := c.SubmitApp(scheduler.Submission{
		ID: messages.AppID(len(c.apps) + 1), Queue: queue, User: user, AMResource: newCapability(1),
	})
	if err != nil {
		return nil, err
	}
	c.apps = append(c.apps, app)
	c.StartAttempt(app, 1, true)
	return app, nil
}

func (c *testCluster) mustSubmitApp(queue, user string) *scheduler.App {
	return testutil.Must(c.trySubmitApp(queue, user))
}

// startApp submits an application as user ana and schedules. If its AM container is allocated, it then requests
// taskCount containers.
func (c *testCluster) startApp(queue string, taskCount int32, taskSizeGiB int64) *scheduler.App {
	app := c.mustSubmitApp(queue, "ana")
	c.scheduleUntilIdle()
	if !app.WaitingForAMContainer {
		c.requestContainers(app, taskCount, taskSizeGiB)
	}
	return app
}

// requestContainers sets the ANY request of app at priority 1.
func (c *testCluster) requestContainers(app *scheduler.App, count int32, sizeGiB int64) {
	request := scheduler.ResourceRequest{Priority: 1, NumContainers: count, Capability: newCapability(sizeGiB)}
	c.UpdateResourceRequests(app, []scheduler.ResourceRequest{request}, nil, nil)
}

func (c *testCluster) heartbeatAllNodes() {
	for _, node := range c.Nodes() {
		c.AllocateOnNode(node)
	}
}

// scheduleUntilIdle runs ticks and heartbeats until HasSchedulableWork is false.
func (c *testCluster) scheduleUntilIdle() {
	for round := 0; c.HasSchedulableWork(); round++ {
		if round == maxSchedulingRounds {
			c.t.Fatal(fmt.Sprintf("HasSchedulableWork is still true after %d scheduling rounds", round))
		}
		c.AllocateOnTick()
		c.heartbeatAllNodes()
	}
}

func (c *testCluster) finishApp(app *scheduler.App) {
	for container := range app.Containers() {
		c.ReleaseNodeResources(container)
	}
	c.RemoveApp(app)
}

func (c *testCluster) countContainersByNode() (counts []int) {
	for _, node := range c.Nodes() {
		counts = append(counts, node.NumContainers())
	}
	return counts
}
