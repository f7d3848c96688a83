package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// maxRetriesWithoutProgress bounds noOpCache.retryCount.
const maxRetriesWithoutProgress = 1000

// noOpCache determines in constant time which heartbeats would change nothing. A heartbeat that changed nothing would
// have the same result again, so its node is marked as exhausted until the next change. AllocateOnNode itself skips
// exhausted nodes, so the results do not depend on whether the runtime elides their heartbeats.
type noOpCache struct {
	version       uint64 // Incremented when any earlier heartbeat could now have a different result.
	mutationCount uint64 // Incremented when a repetition of the current heartbeat could have a different result.
	retryCount    int    // The calls of consumeRetry since the last change to the cluster state.
}

// recordStateChange invalidates the cache after a change to the cluster state or to the queue capacities.
func (c *noOpCache) recordStateChange() {
	c.version++
	c.mutationCount++
	c.retryCount = 0
}

// consumeRetry counts a step that heartbeats could repeat indefinitely without an allocation, and reports whether it is
// still allowed. The bound guarantees that HasSchedulableWork eventually becomes false in a stalled cluster.
func (c *noOpCache) consumeRetry() bool {
	c.retryCount++
	return c.retryCount <= maxRetriesWithoutProgress
}

// recordLimitChange invalidates the results of earlier heartbeats after a search has changed the currentResourceLimit
// of a leaf queue. It counts as a retry, because a heartbeat in another partition can change that limit back.
func (c *noOpCache) recordLimitChange() {
	allowed := c.consumeRetry()
	if allowed {
		c.version++
	}
}

// setRequestCounter sets counter, a field of a PriorityRequests, to value. A change invalidates the cache.
func (c *noOpCache) setRequestCounter(counter *int, value int) {
	if *counter != value {
		*counter = value
		c.version++
		c.mutationCount++
	}
}

// markNodeExhaustedIfUnchanged caches the result of a heartbeat of node, if mutationCount still equals
// initialMutationCount. Unless dependsOnNode is set, the result applies to all available nodes of the partition.
func (s *Scheduler) markNodeExhaustedIfUnchanged(
	node *scheduler.Node, initialMutationCount uint64, dependsOnNode bool,
) {
	if s.noOpCache.mutationCount != initialMutationCount {
		return
	}
	version := s.noOpCache.version
	set := s.nodeSets.GetOrCreate(node.Partition)
	if set.version != version {
		set.version = version
		set.exhaustedCounts = [nodeStatusCount]int{}
		set.blockedByLimits = false
	}
	data := unwrapNode(node)
	if data.exhaustedVersion != version {
		data.exhaustedVersion = version
		set.exhaustedCounts[data.status]++
	}
	set.blockedByLimits = set.blockedByLimits || !dependsOnNode
}

// HasSchedulableWorkOnNode implements [scheduler.IdleDetector]. It is always false with asynchronous scheduling.
func (s *Scheduler) HasSchedulableWorkOnNode(node *scheduler.Node) bool {
	return s.config.AsyncSchedulingInterval == 0 && s.hasWorkOnNode(node)
}

// hasWorkOnNode reports whether allocateContainersToNode could change any state for node.
func (s *Scheduler) hasWorkOnNode(node *scheduler.Node) bool {
	data := unwrapNode(node)
	if data.exhaustedVersion == s.noOpCache.version || data.status == nodeFull && !s.config.MultiNodePlacement {
		return false
	}
	return data.status == nodeReserved || s.hasWorkOnAvailableNodes(node.Partition)
}

func (s *Scheduler) hasWorkOnAvailableNodes(partition *scheduler.Partition) bool {
	set := s.nodeSets.GetOrCreate(partition)
	if set.version == s.noOpCache.version &&
		(set.blockedByLimits || set.exhaustedCounts[nodeAvailable] == set.nodeCounts[nodeAvailable]) {
		return false
	}
	return set.nodeCounts[nodeAvailable] > 0 && s.root.hasPendingResourceRequest(partition)
}

// HasSchedulableWork implements [scheduler.IdleDetector]. With asynchronous scheduling, it refers to the next
// AllocateOnTick.
func (s *Scheduler) HasSchedulableWork() bool {
	for _, partition := range s.state.Partitions() {
		set := s.nodeSets.GetOrCreate(partition)
		reservedCount := set.nodeCounts[nodeReserved]
		hasWorkOnReservedNodes := reservedCount > 0 &&
			(set.version != s.noOpCache.version || set.exhaustedCounts[nodeReserved] < reservedCount)
		if hasWorkOnReservedNodes || s.hasWorkOnAvailableNodes(partition) {
			return true
		}
	}
	return false
}
