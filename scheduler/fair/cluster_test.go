package fair

import (
	"fmt"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// testCluster is a Fair Scheduler with a listener that records its decisions.
type testCluster struct {
	*Scheduler
	decisionCount int // Allocations, reservations and unreservations.
	lastAllocated *scheduler.Container
	apps          []*scheduler.App // In order of submission.
}

func (c *testCluster) OnContainerAllocated(container *scheduler.Container) {
	c.decisionCount++
	c.lastAllocated = container
	c.cluster.AcquireContainer(container)
}

func (c *testCluster) OnNodeReserved(*scheduler.App, *scheduler.Node, Resources)   { c.decisionCount++ }
func (c *testCluster) OnNodeUnreserved(*scheduler.App, *scheduler.Node, Resources) { c.decisionCount++ }
func (c *testCluster) KillKillableContainer(*scheduler.Container, *scheduler.App)  {}

// newCapability returns a container size with one vcore.
func newCapability(memoryGiB int64) Resources {
	return Resources{MemoryMB: memoryGiB * 1024, VCores: 1}
}

// newRequest returns a request at priority 1 for containers on any node.
func newRequest(count int32, memoryGiB int64) scheduler.ResourceRequest {
	return scheduler.ResourceRequest{Priority: 1, NumContainers: count, Capability: newCapability(memoryGiB)}
}

// newTestCluster creates the nodes n1, n2, ..., which alternate between the racks /r1 and /r2.
func newTestCluster(config *Config, nodeMemoryGiB ...int64) *testCluster {
	fixture := &testCluster{}
	state := scheduler.NewClusterState(scheduler.CommonConfig{
		MinimumAllocation:       newCapability(1),
		IncrementAllocation:     newCapability(1),
		MaximumAllocation:       Resources{MemoryMB: 8192, VCores: 4},
		NormalizeToQueueMaximum: true,
		Calculator:              scheduler.ResourceCalculator{Dominant: true},
	}, 0, fixture)
	fixture.Scheduler = New(state, config)
	for i, memoryGiB := range nodeMemoryGiB {
		state.AddNode(scheduler.NodeSpec{
			ID:         messages.NodeID(i + 1),
			Name:       fmt.Sprint("n", i+1),
			Rack:       fmt.Sprint("/r", i%2+1),
			Capability: Resources{MemoryMB: memoryGiB * 1024, VCores: 16},
		})
	}
	return fixture
}

// addQueue appends a queue with default settings. The result is valid until the next call.
func (c *Config) addQueue(path string) *QueueConfig {
	for i := range c.Queues {
		if c.Queues[i].Path == scheduler.ParentPath(path) {
			c.Queues[i].IsParent = true
		}
	}
	added := c.DynamicQueueDefaults
	added.Path = path
	c.Queues = append(c.Queues, added)
	return &c.Queues[len(c.Queues)-1]
}

// trySubmitApp submits an application and, if it is accepted, starts its first attempt.
func (c *testCluster) trySubmitApp(queueName, userName string, amResource Resources) (*scheduler.App, error) {
	app, err := c.cluster.SubmitApp(scheduler.Submission{
		ID:         messages.AppID(len(c.apps) + 1),
		Queue:      queueName,
		User:       userName,
		AMResource: amResource,
	})
	if err != nil {
		return nil, err
	}
	c.apps = append(c.apps, app)
	c.cluster.StartAttempt(app, 1, true)
	return app, nil
}

func (c *testCluster) submitApp(t testing.TB, queueName string, amMemoryGiB int64) *scheduler.App {
	t.Helper()
	app, err := c.trySubmitApp(queueName, "ana", newCapability(amMemoryGiB))
	if err != nil {
		t.Fatalf("submitting to queue %s: %v", queueName, err)
	}
	return app
}

func (c *testCluster) requestContainers(app *scheduler.App, requests ...scheduler.ResourceRequest) {
	c.cluster.UpdateResourceRequests(app, requests, nil, nil)
}

func (c *testCluster) finishApp(app *scheduler.App) {
	for container := range app.Containers() {
		c.cluster.ReleaseNodeResources(container)
	}
	c.cluster.RemoveApp(app)
}

// advanceSeconds runs one update and one heartbeat of every node per second.
func (c *testCluster) advanceSeconds(seconds int) {
	for range seconds {
		c.cluster.SetTime(c.cluster.Now() + messages.Second)
		c.RunPeriodicUpdate()
		for _, node := range c.cluster.Nodes() {
			c.AllocateOnNode(node)
		}
	}
}

// findFairShareMB returns the reported fair share of the queue at path, or 0 if there is no such queue.
func (c *testCluster) findFairShareMB(path string) int64 {
	for metrics := range c.QueueMetrics() {
		if metrics.Path == path {
			return metrics.FairShare.MemoryMB
		}
	}
	return 0
}

func (c *testCluster) countRunningAMs() (count int) {
	for _, app := range c.apps {
		if app.AttemptRunning && app.AMContainer != nil {
			count++
		}
	}
	return count
}

// assertFirstConstraint checks the reason and the queue of app's first blocking constraint, and returns it.
func (c *testCluster) assertFirstConstraint(
	t *testing.T, app *scheduler.App, expectedReason messages.WaitReason, expectedQueue string,
) scheduler.BlockingConstraint {
	t.Helper()
	actual := c.FindBlockingConstraints(app)
	if len(actual) == 0 || actual[0].Reason != expectedReason || actual[0].Queue != expectedQueue {
		t.Fatalf("constraints are %+v, expected the first to be %s in queue %q", actual, expectedReason, expectedQueue)
	}
	return actual[0]
}
