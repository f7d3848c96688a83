package fair

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

func chooseItem[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// generateConfig leaves delay scheduling disabled, so that selecting a request has no side effects.
func generateConfig(random *rand.Rand) *Config {
	config := DefaultConfig()
	config.SizeBasedWeight = random.IntN(4) == 0
	config.ClusterMaxAMShare = chooseItem[float32](random, 0, 0, 0.2)
	config.ReservableNodesRatio = chooseItem[float32](random, 0.05, 1)
	config.UserMaxAppsDefault = chooseItem(random, 3, NoMaxApps)
	config.DynamicQueueDefaults.Policy = chooseItem(random, PolicyFair, PolicyDRF)
	config.Queues[0].Policy = config.DynamicQueueDefaults.Policy
	config.Queues[0].MinSharePreemptionTimeout = 0
	for _, path := range []string{"root.a", "root.b", "root.b.x", "root.b.y", "root.c"} {
		queue := config.addQueue(path)
		queue.Weight = chooseItem[float32](random, 0, 1, 1, 3)
		queue.MaxAMShare = chooseItem[float32](random, 0.2, 0.5, NoAMLimit)
		queue.MinResources.MemoryMB = chooseItem[int64](random, 0, 0, 6144)
		queue.MaxRunningApps = chooseItem(random, 2, NoMaxApps, NoMaxApps)
		if random.IntN(3) == 0 {
			queue.MaxResources = ConfigurableResource{
				IsRelative: true,
				Fractions:  [messages.DimensionCount]float64{0.3, 1},
			}
		}
	}
	return config
}

// applyRandomOperation advances the clock by 0 or 1 s, and modifies the cluster state or the scheduler.
func (c *testCluster) applyRandomOperation(random *rand.Rand) {
	c.cluster.SetTime(c.cluster.Now() + random.Int64N(2)*messages.Second)
	capability := Resources{
		MemoryMB: chooseItem[int64](random, 1024, 1024, 2048, 4096),
		VCores:   chooseItem[int64](random, 1, 1, 4),
	}
	operation := random.IntN(40) // The width of each range below is the weight of its operation.
	if operation < 4 || len(c.apps) == 0 {
		queueName := chooseItem(random, "a", "b.x", "b.y", "c", "new")
		// A rejection is a valid outcome.
		_, _ = c.trySubmitApp(queueName, chooseItem(random, "ana", "bo"), capability)
		return
	}
	app := chooseItem(random, c.apps...)
	switch {
	case operation == 4:
		c.RefreshQueues(generateConfig(random))
	case operation == 5:
		c.cluster.AddNode(scheduler.NodeSpec{
			Name:       fmt.Sprint("added", c.cluster.Now(), random.Int()),
			Rack:       "/r1",
			Capability: Resources{MemoryMB: 4096, VCores: 4},
		})
	case operation < 16:
		c.RunPeriodicUpdate()
		c.UpdateStarvedApps(c.cluster.Now())
	case !app.AttemptRunning: // The remaining operations need a running attempt.
	case operation < 19:
		c.finishApp(app)
	case operation < 28 && app.AMContainer != nil:
		c.requestContainers(app, scheduler.ResourceRequest{
			Priority:      chooseItem[int32](random, 1, 2),
			NumContainers: random.Int32N(8),
			Capability:    capability,
			ResourceName:  chooseItem(random, "", "", "/r1", "n1"),
		})
	case app.NumContainers() > 1:
		c.cluster.ReleaseNodeResources(slices.Collect(app.Containers())[1])
	}
}

// selectRequestNaively is the reference implementation of selectRequest. It uses no cached state: it sorts
// every queue and tries every runnable attempt.
func (c *testCluster) selectRequestNaively(queue *queue, offer *nodeOffer) bool {
	siblings := slices.Clone(queue.runnableApps)
	for _, child := range queue.children {
		siblings = append(siblings, &child.schedulable)
	}
	copyWithCurrentKey := func(sibling *schedulable) *schedulable {
		updated := *sibling
		updated.sortKey = c.computeSortKey(queue.policy, sibling)
		return &updated
	}
	slices.SortFunc(siblings, func(a, b *schedulable) int {
		return compareSchedulables(copyWithCurrentKey(a), copyWithCurrentKey(b))
	})
	return slices.ContainsFunc(siblings, func(sibling *schedulable) bool {
		attempt := sibling.asAttempt
		if attempt == nil {
			return c.selectRequestNaively(sibling.asQueue, offer)
		}
		return attempt.demand != attempt.used && c.selectRequestOfAttempt(attempt, offer) &&
			(offer.canFitRequest() || c.canReserveNode(attempt, offer))
	})
}

// verifyHeartbeat calls AllocateOnNode. Unless node is reserved, it compares the decision, and the results
// of HasSchedulableWork, HasSchedulableWorkOnNode and CanAllocate, with selectRequestNaively.
func (c *testCluster) verifyHeartbeat(node *scheduler.Node) error {
	hasWork := c.HasSchedulableWork()
	hasWorkOnNode := c.HasSchedulableWorkOnNode(node)
	if node.Reservation != nil {
		c.AllocateOnNode(node)
		return nil
	}
	expected := nodeOffer{node: node, available: node.Unallocated}
	expectsDecision := c.selectRequestNaively(c.root, &expected)
	canAllocate := expectsDecision && c.CanAllocate(expected.request, node)
	previousDecisionCount := c.decisionCount
	c.AllocateOnNode(node)
	decisionCount := c.decisionCount - previousDecisionCount
	switch {
	case expectsDecision != (decisionCount > 0):
		return fmt.Errorf("AllocateOnNode made %d decisions, but the reference search returned %t",
			decisionCount, expectsDecision)
	case !expectsDecision:
		return nil
	case !hasWork || !hasWorkOnNode:
		return fmt.Errorf("HasSchedulableWork is %t and HasSchedulableWorkOnNode is %t, expected true for both",
			hasWork, hasWorkOnNode)
	case !canAllocate:
		return fmt.Errorf("CanAllocate is false for %+v, which the reference search selected", expected.request)
	case expected.canFitRequest():
		if c.lastAllocated.App != expected.request.App || c.lastAllocated.Priority != expected.request.Priority {
			return fmt.Errorf("allocated %+v, expected a container of %+v", c.lastAllocated, expected.request)
		}
	case node.Reservation.Request != expected.request:
		return fmt.Errorf("reserved for %+v, expected %+v", node.Reservation.Request, expected.request)
	}
	return nil
}

// verifyFairShares compares the demands and fair shares in the subtree of queue with a full recomputation.
func (c *testCluster) verifyFairShares(queue *queue) error {
	siblings := slices.Clone(queue.runnableApps)
	var uncappedDemand Resources
	for _, child := range queue.children {
		if err := c.verifyFairShares(child); err != nil {
			return err
		}
		uncappedDemand = uncappedDemand.Add(child.demand)
		if child.runnableAppCount > 0 {
			siblings = append(siblings, &child.schedulable)
		} else if !child.fairShare.IsZero() {
			return fmt.Errorf("inactive queue %s has fair share %+v, expected zero", child.Path, child.fairShare)
		}
	}
	for _, app := range c.apps {
		if app.AttemptRunning && app.Queue == &queue.QueueInfo {
			uncappedDemand = uncappedDemand.Add(app.TotalUsage.Used).Add(app.PendingResources())
		}
	}
	if expected := uncappedDemand.Min(queue.maxShare); queue.demand != expected {
		return fmt.Errorf("demand of %s is %+v, expected %+v", queue.Path, queue.demand, expected)
	}
	ratios := c.computeShareRatios(siblings, queue.fairShare, queue.policy)
	for _, sibling := range siblings {
		if expected := ratios.computeFairShare(sibling); sibling.fairShare != expected {
			return fmt.Errorf("a fair share in %s is %+v, expected %+v", queue.Path, sibling.fairShare, expected)
		}
	}
	return nil
}

// The candidate lists, the fair shares and the noOpCache are all maintained incrementally.
func TestIncrementalStateMatchesRecomputation(t *testing.T) {
	const minDecisionCount = 3000
	decisionCount := 0
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		fixture := newTestCluster(generateConfig(random), 8, 8, 12)
		for step := range 300 {
			fixture.applyRandomOperation(random)
			err := fixture.verifyHeartbeat(chooseItem(random, fixture.cluster.Nodes()...))
			if err == nil && step%20 == 0 {
				fixture.RunPeriodicUpdate()
				err = fixture.verifyFairShares(fixture.root)
			}
			if err != nil {
				t.Fatalf("seed %d, step %d: %v", seed, step, err)
			}
		}
		decisionCount += fixture.decisionCount
	}
	if decisionCount < minDecisionCount {
		t.Errorf("%d decisions were verified, expected at least %d", decisionCount, minDecisionCount)
	}
}

func TestFairSharesSumToTotalWithinBounds(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	fixture := newTestCluster(DefaultConfig())
	for range 2000 {
		var siblings []*schedulable
		var minSumMB, maxSumMB, actualSumMB int64
		for range 1 + random.IntN(6) {
			sibling := &schedulable{weight: chooseItem[float32](random, 0.5, 1, 1, 8)}
			sibling.minShare.MemoryMB = chooseItem(random, 0, random.Int64N(20000))
			sibling.maxShare.MemoryMB = sibling.minShare.MemoryMB + chooseItem(random, Unlimited, random.Int64N(50000))
			siblings = append(siblings, sibling)
			minSumMB += sibling.minShare.MemoryMB
			maxSumMB += sibling.maxShare.MemoryMB
		}
		totalMB := random.Int64N(200000)
		ratios := fixture.computeShareRatios(siblings, Resources{MemoryMB: totalMB}, PolicyFair)
		for _, sibling := range siblings {
			shareMB := ratios.computeFairShare(sibling).MemoryMB
			if shareMB < sibling.minShare.MemoryMB || shareMB > sibling.maxShare.MemoryMB {
				t.Fatalf("fair share is %d MB, expected [%d, %d]",
					shareMB, sibling.minShare.MemoryMB, sibling.maxShare.MemoryMB)
			}
			actualSumMB += shareMB
		}
		expectedSumMB := min(max(totalMB, minSumMB), maxSumMB)
		if actualSumMB < expectedSumMB || actualSumMB > expectedSumMB+int64(len(siblings)) {
			t.Fatalf("%d fair shares of %d MB sum to %d MB, expected %d MB plus at most 1 MB each",
				len(siblings), totalMB, actualSumMB, expectedSumMB)
		}
	}
}
