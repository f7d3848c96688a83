package proportional_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/hadoopxml"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// testCluster is a minimal ResourceManager for a monitor. It records every decision.
type testCluster struct {
	*scheduler.ClusterState
	monitor       *preemption.Monitor
	lastAppID     messages.AppID
	markedVictims []preemption.Victim
	decisionLog   []string
}

// newCapability returns a container size with one vcore.
func newCapability(memoryGiB int64) messages.Resources {
	return messages.Resources{MemoryMB: memoryGiB * 1024, VCores: 1}
}

// newRequest returns a request at priority 1 for containers on any node.
func newRequest(count int32, memoryGiB int64) scheduler.ResourceRequest {
	return scheduler.ResourceRequest{Priority: 1, NumContainers: count, Capability: newCapability(memoryGiB)}
}

// parseSettings parses "key=value" strings. A key that starts with "root" or "cs." is a Capacity Scheduler
// property, and any other key is a property of the preemption policy.
func parseSettings(t testing.TB, settings []string) *hadoop.Settings {
	const (
		schedulerPrefix  = "yarn.scheduler.capacity."
		preemptionPrefix = "yarn.resourcemanager.monitor.capacity.preemption."
	)
	properties := []hadoopxml.Property{
		{Key: "yarn.resourcemanager.scheduler.monitor.enable", Value: "true"},
		{Key: "yarn.cluster.max-application-priority", Value: "9"},
		{Key: schedulerPrefix + "maximum-am-resource-percent", Value: "1"},
		{Key: schedulerPrefix + "user-limit-factor", Value: "1000"},
	}
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if suffix, ok := strings.CutPrefix(key, "cs."); ok || strings.HasPrefix(key, "root") {
			key = schedulerPrefix + suffix
		} else {
			key = preemptionPrefix + key
		}
		properties = append(properties, hadoopxml.Property{Key: key, Value: value})
	}
	parsed, err := hadoop.ParseSettings(hadoop.Input{Overrides: properties})
	if err != nil {
		t.Fatalf("parsing %v: %v", settings, err)
	}
	if len(parsed.Warnings) > 0 {
		t.Fatalf("parsing %v: unexpected warnings %v", settings, parsed.Warnings)
	}
	return parsed
}

// newTestCluster creates nodeCount nodes of 8 GiB each. See parseSettings for the format of settings.
func newTestCluster(t testing.TB, nodeCount int, settings ...string) *testCluster {
	parsed := parseSettings(t, settings)
	cluster := &testCluster{}
	state := scheduler.NewClusterState(parsed.Common, 0, cluster)
	parsed.Scheduler.NewScheduler(state)
	policy := parsed.Preemption.NewPolicy(state)
	cluster.ClusterState = state
	cluster.monitor = preemption.NewMonitor(state, policy, cluster)
	for i := range nodeCount {
		cluster.AddNode(scheduler.NodeSpec{
			ID:         messages.NodeID(i + 1),
			Name:       fmt.Sprint("n", i+1),
			Rack:       "/r",
			Capability: messages.Resources{MemoryMB: 8 * 1024, VCores: 8},
		})
	}
	return cluster
}

// startApp starts an application with a 1 GiB ApplicationMaster, and immediately submits request for it.
func (c *testCluster) startApp(
	t testing.TB, queue, user string, priority int32, request scheduler.ResourceRequest,
) *scheduler.App {
	c.lastAppID++
	app, err := c.SubmitApp(scheduler.Submission{
		ID:         c.lastAppID,
		Queue:      queue,
		User:       user,
		Priority:   &priority,
		AMResource: newCapability(1),
	})
	if err != nil {
		t.Fatalf("submitting to queue %s: %v", queue, err)
	}
	c.StartAttempt(app, 1, true)
	c.UpdateResourceRequests(app, []scheduler.ResourceRequest{request}, nil, nil)
	return app
}

// runHeartbeats runs enough heartbeats of every node to allocate all the requests that can be allocated.
func (c *testCluster) runHeartbeats() {
	for range 10 {
		for _, node := range c.Nodes() {
			c.AllocateOnNode(node)
		}
	}
}

// runMonitorRound advances the clock by the monitoring interval, and runs one round.
func (c *testCluster) runMonitorRound() {
	c.SetTime(c.Now() + c.monitor.Interval())
	c.monitor.EditSchedule(c.Now())
}

func (c *testCluster) logDecision(fields ...any) {
	c.decisionLog = append(c.decisionLog, fmt.Sprintln(fields...))
}

func (c *testCluster) OnContainerAllocated(container *scheduler.Container) {
	c.AcquireContainer(container)
	c.logDecision("allocate", container.ID, container.Node.Name)
}

func (c *testCluster) OnNodeReserved(app *scheduler.App, node *scheduler.Node, _ messages.Resources) {
	c.logDecision("reserve", app.ID, node.Name)
}

func (c *testCluster) OnNodeUnreserved(app *scheduler.App, node *scheduler.Node, _ messages.Resources) {
	c.logDecision("unreserve", app.ID, node.Name)
}

func (c *testCluster) KillKillableContainer(container *scheduler.Container, _ *scheduler.App) {
	c.KillContainer(preemption.Victim{Container: container})
}

func (c *testCluster) MarkForPreemption(victim preemption.Victim) {
	c.markedVictims = append(c.markedVictims, victim)
	c.logDecision("mark", victim.Container.ID)
}

func (c *testCluster) KillContainer(victim preemption.Victim) {
	c.ReleaseNodeResources(victim.Container)
	c.logDecision("kill", victim.Container.ID)
}

func (c *testCluster) CancelPreemption(container *scheduler.Container) {
	c.logDecision("cancel", container.ID)
}

func (c *testCluster) ReportKillable(victim preemption.Victim) {
	c.logDecision("killable", victim.Container.ID)
}

func (c *testCluster) ScheduleExpiry(messages.Time) {}
