package capacity_test

import (
	"flag"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/scheduler"
)

// TestMain sets a fixed seed for rapid. The flag -rapid.seed overrides it.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const baseProperties = `yarn.node-labels.enabled=true maximum-am-resource-percent=0.3
	root.queues=a,b root.a.capacity=30 root.b.capacity=70 root.a.accessible-node-labels.x.capacity=100
	root.b.queues=c,d root.b.c.capacity=50 root.b.d.capacity=50`

var optionalProperties = []string{
	"resource-calculator=DominantResourceCalculator", "user-limit-factor=4", "minimum-user-limit-percent=25",
	"root.a.ordering-policy=fair", "root.b.maximum-capacity=80", "root.b.max-parallel-apps=2",
	"reservations-continue-look-all-nodes=false", "per-node-heartbeat.maximum-offswitch-assignments=5",
	"root.ordering-policy=priority-utilization root.b.priority=1", "legacy-queue-mode.enabled=false",
}

// generateProperties returns baseProperties and a random subset of optionalProperties.
func generateProperties(t *rapid.T) string {
	properties := baseProperties
	for _, property := range optionalProperties {
		enabled := rapid.Bool().Draw(t, property)
		if enabled {
			properties += " " + property
		}
	}
	return properties
}

// sampleItem returns a random element of items that satisfies isEligible. It skips the action if there is none.
func sampleItem[T any](t *rapid.T, items []T, isEligible func(T) bool) T {
	eligible := slices.DeleteFunc(slices.Clone(items), func(item T) bool { return !isEligible(item) })
	if len(eligible) == 0 {
		t.Skip("no eligible item")
	}
	return eligible[rapid.IntRange(0, len(eligible)-1).Draw(t, "index")]
}

func sampleString(t *rapid.T, label string, values ...string) string {
	return rapid.SampledFrom(values).Draw(t, label)
}

func hasRunningAM(app *scheduler.App) bool { return app.AttemptRunning && !app.WaitingForAMContainer }

func isLiveTask(container *scheduler.Container) bool { return !container.Completed && !container.IsAM }

// sendRandomRequests sends an ANY request for a random application, and optionally a host or rack request with it.
func (c *testCluster) sendRandomRequests(t *rapid.T) {
	anyRequest := scheduler.ResourceRequest{
		Priority:              rapid.Int32Range(1, 2).Draw(t, "priority"),
		NumContainers:         rapid.Int32Range(0, 9).Draw(t, "numContainers"),
		Capability:            newCapability(rapid.Int64Range(1, 5).Draw(t, "sizeGiB")),
		RelaxLocalityDisabled: rapid.IntRange(0, 5).Draw(t, "relaxLocality") == 0,
	}
	localityRequest := anyRequest
	localityRequest.ResourceName = sampleString(t, "resourceName", "n1", "/r0", "/r1")
	anyRequest.Label = sampleString(t, "label", "", "", "x")
	app := sampleItem(t, c.apps, hasRunningAM)
	requests := []scheduler.ResourceRequest{anyRequest, localityRequest}
	requestCount := rapid.IntRange(1, len(requests)).Draw(t, "requestCount")
	c.UpdateResourceRequests(app, requests[:requestCount], nil, nil)
}

// buildActions returns the actions for [rapid.T.Repeat], which runs the one with the empty name after each other one.
func (c *testCluster) buildActions() map[string]func(*rapid.T) {
	return map[string]func(*rapid.T){
		"":        c.checkProperties,
		"addNode": func(t *rapid.T) { c.registerNode(8, sampleString(t, "label", "", "x")) },
		"submitApp": func(t *rapid.T) {
			c.mustSubmitApp(sampleString(t, "queue", "a", "c", "d"), sampleString(t, "user", "ana", "bo"))
		},
		"updateRequests":    c.sendRandomRequests,
		"heartbeat":         func(*rapid.T) { c.heartbeatAllNodes() },
		"scheduleUntilIdle": func(*rapid.T) { c.scheduleUntilIdle() },
		"releaseContainer":  func(t *rapid.T) { c.ReleaseNodeResources(sampleItem(t, c.allocated, isLiveTask)) },
		"markKillable": func(t *rapid.T) {
			c.capacityScheduler.MarkKillable(sampleItem(t, c.allocated, isLiveTask))
		},
		"finishApp": func(t *rapid.T) { c.finishApp(sampleItem(t, c.apps, hasRunningAM)) },
		"refreshQueues": func(t *rapid.T) {
			if err := c.refreshQueues(generateProperties(t)); err != nil {
				t.Fatal(err)
			}
		},
	}
}

// After any sequence of actions, the queue usage matches the cluster state, queries have no side effects, a heartbeat
// without schedulable work changes nothing, and scheduling terminates.
func TestInvariantsHoldAfterRandomActions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		cluster := newTestCluster(t, generateProperties(t), 8, 6)
		cluster.AddLabel("x", rapid.Bool().Draw(t, "exclusive"))
		cluster.registerNode(8, "x")
		t.Repeat(cluster.buildActions())
	})
}

func (c *testCluster) checkProperties(t *rapid.T) {
	if err := c.capacityScheduler.CheckInvariants(); err != nil {
		t.Fatal(err)
	}
	expected := c.capacityScheduler.DumpState()
	c.runAllQueries(t)
	if actual := c.capacityScheduler.DumpState(); actual != expected {
		t.Fatalf("a query changed the scheduler state from\n%s\nto\n%s", expected, actual)
	}
	c.checkSkippedHeartbeatsAreNoOps(t)
}

// runAllQueries calls each method that must have no side effects, and checks that the results are consistent.
func (c *testCluster) runAllQueries(t *rapid.T) {
	for _, node := range c.Nodes() {
		if c.HasSchedulableWorkOnNode(node) && !c.HasSchedulableWork() {
			t.Fatalf("HasSchedulableWorkOnNode(%s) is true, but HasSchedulableWork is false", node.Name)
		}
		for container := range node.Containers() {
			if container.Completed {
				continue
			}
			delta := container.Resource.MultiplyBy(-1)
			undo := c.capacityScheduler.ApplyHypotheticalUsage(container.App, node.Partition, delta)
			c.capacityScheduler.CanAllocate(container.App.Requests()[0], node)
			undo()
		}
	}
	for _, app := range c.apps {
		constraints := c.FindBlockingConstraints(app)
		if (len(constraints) == 0) != app.PendingResources().IsZero() {
			t.Fatalf("application %d has %v pending and the constraints %v; expected both or neither to be empty",
				app.ID, app.PendingResources(), constraints)
		}
	}
}

func (c *testCluster) checkSkippedHeartbeatsAreNoOps(t *rapid.T) {
	expected := c.capacityScheduler.MutationCount()
	for _, node := range c.Nodes() {
		if c.HasSchedulableWorkOnNode(node) {
			continue
		}
		c.capacityScheduler.ForceAllocateOnNode(node)
		if c.capacityScheduler.MutationCount() != expected {
			t.Fatalf("HasSchedulableWorkOnNode(%s) is false, but a heartbeat changed the state", node.Name)
		}
	}
}
