package surgical

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// If containers complete frequently, waiting for them often costs less than a kill. A plan whose victims
// would lose more work than its request is expected to wait is therefore deferred: its resources are reserved,
// but its victims are not marked. If no containers complete, no plan is deferred.

const (
	// completionRateWindow is the time over which the completion rate is averaged.
	completionRateWindow = messages.Minute
	// maxDeferral limits the deferral of a request, because the containers that complete may not fit it.
	maxDeferral = 2 * messages.Minute
	// expectedWaitWeight is the cost of one second of expected waiting, in seconds of lost work per MiB.
	expectedWaitWeight = 0.9
	// backupNodesPerPlan is the number of additional nodes that are reserved for each plan with victims.
	// Allocating their free resources to others would only start work that must be killed later.
	backupNodesPerPlan = 4
)

// completionRate estimates how fast containers complete in one partition, excluding the policy's own kills.
type completionRate struct {
	lastSampleTime messages.Time
	// baselineMB is Partition.CompletedMemoryMB at lastSampleTime, plus the memory killed since then.
	baselineMB int64
	// completedMB and elapsedMS are decaying sums. Their quotient is the rate.
	completedMB, elapsedMS float64
}

func (c *completionRate) recordSample(partition *scheduler.Partition, now messages.Time) {
	elapsedMS := float64(now - c.lastSampleTime)
	decayFactor := max(0, 1-elapsedMS/float64(completionRateWindow))
	// The conversions of the products prevent fused multiply-add, whose result varies by architecture.
	c.completedMB = float64(c.completedMB*decayFactor) + float64(partition.CompletedMemoryMB-c.baselineMB)
	c.elapsedMS = float64(c.elapsedMS*decayFactor) + elapsedMS
	c.lastSampleTime = now
	c.baselineMB = partition.CompletedMemoryMB
}

// excludeKill keeps a container that the policy kills out of the next sample.
func (c *completionRate) excludeKill(memoryMB int64) { c.baselineMB += memoryMB }

func (c *completionRate) isNegligible() bool { return c.completedMB < 1 }

func (r *round) completionRate() *completionRate {
	return r.policy.completionRates.GetOrCreate(r.partition)
}

// deferCostlyPlans defers each plan whose victims would lose more work than the waiting that their kill
// avoids. That waiting includes the time already waited. Otherwise the growing age of the victims would
// postpone their kill indefinitely.
func (r *round) deferCostlyPlans() {
	rate := r.completionRate()
	if rate.isNegligible() {
		return
	}
	backlogMB := map[*scheduler.PriorityRequests]int64{}
	for _, plan := range r.plans {
		if request := plan.demand.request; plan.hasVictims() {
			backlogMB[request] += request.Capability.MemoryMB
		}
	}
	waitCosts := map[*scheduler.PriorityRequests]float64{} // Only for the requests that may still be deferred.
	for request, memoryMB := range backlogMB {
		freedMBPerMS := rate.completedMB / rate.elapsedMS * r.computeAllowedNodeFraction(request)
		if waited := r.now - r.lookupWaitStartTime(request); waited < maxDeferral {
			waitCosts[request] = expectedWaitWeight*float64(memoryMB)/freedMBPerMS + float64(waited)
		}
	}
	for _, plan := range r.plans {
		waitCost, canDefer := waitCosts[plan.demand.request]
		plan.isDeferred = canDefer && plan.hasVictims() && r.computeMeanLostWork(plan) > waitCost
	}
}

// computeMeanLostWork returns the milliseconds of work that the victims of plan would lose when killed,
// averaged with their memory as the weight.
func (r *round) computeMeanLostWork(plan *plan) float64 {
	var weightedSum, totalMB int64
	for _, victim := range plan.victims {
		killTime := max(victim.markedAt+r.config.MaxWaitBeforeKill, r.now)
		weightedSum += victim.Resource.MemoryMB * (killTime - victim.unsavedWorkStartTime())
		totalMB += victim.Resource.MemoryMB
	}
	return float64(weightedSum) / float64(totalMB)
}

// computeAllowedNodeFraction returns the fraction of the nodes that locality and the blacklist allow for request.
func (r *round) computeAllowedNodeFraction(request *scheduler.PriorityRequests) float64 {
	allowedCount := 0
	for i := range r.nodes {
		if request.IsNodeAllowed(r.nodes[i].Node) {
			allowedCount++
		}
	}
	return float64(allowedCount) / float64(len(r.nodes))
}

// lookupWaitStartTime returns the time since which request has had plans with victims in every round.
func (r *round) lookupWaitStartTime(request *scheduler.PriorityRequests) messages.Time {
	if startTime, ok := r.previousWaitStartTimes[request]; ok {
		return startTime
	}
	return r.now
}

// reserveBackupNodes reserves up to backupNodesPerPlan nodes without a plan for each plan that has victims.
// It prefers the nodes with the most available memory, and does nothing unless containers are completing.
func (r *round) reserveBackupNodes() {
	if r.completionRate().isNegligible() || len(r.policy.waitStartTimes) == 0 {
		return
	}
	var unusedNodes []*nodeSnapshot
	for i := range r.nodes {
		if node := &r.nodes[i]; len(node.plans) == 0 {
			unusedNodes = append(unusedNodes, node)
		}
	}
	slices.SortStableFunc(unusedNodes, func(a, b *nodeSnapshot) int {
		return cmp.Compare(b.available.MemoryMB, a.available.MemoryMB)
	})
	for _, plan := range r.plans {
		request := plan.demand.request
		if !plan.hasVictims() || request.Count <= 0 {
			continue
		}
		isUsable := func(node *nodeSnapshot) bool {
			return r.fitCalculator.FitsIn(request.Capability, node.Capability) && request.IsNodeAllowed(node.Node)
		}
		for range backupNodesPerPlan {
			index := slices.IndexFunc(unusedNodes, isUsable)
			if index < 0 {
				break
			}
			r.policy.cluster.ReserveForPreemption(request, unusedNodes[index].Node)
			// Remove the node in constant time, by overwriting it with the first.
			unusedNodes[index] = unusedNodes[0]
			unusedNodes = unusedNodes[1:]
		}
	}
}
