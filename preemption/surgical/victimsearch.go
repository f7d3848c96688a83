package surgical

import "slices"

// maxSearchSteps limits the search on one node, which then returns the best victim set found so far.
const maxSearchSteps = 400

// victimSearch finds the cheapest set of victims on one node that lets a demand fit. It is a depth-first
// branch-and-bound search that tries the cheapest containers first.
type victimSearch struct {
	*round
	demand *containerDemand
	scope  searchScope
	node   *nodeSnapshot

	// deficit is the amount that the victims must free.
	deficit resources
	// maxServedCount is the highest number of the request's containers that one victim set is credited with.
	maxServedCount int64
	// eligible holds the candidates that may be preempted on their own, in ascending order of costPerMB.
	eligible []*candidate

	currentSet []plannedVictim
	stepCount  int
	bestPlan   *plan
}

// findCheapestPlanOnNode returns nil if demand may not use node, or if no victim set within scope lets it fit.
func (r *round) findCheapestPlanOnNode(demand *containerDemand, node *nodeSnapshot, scope searchScope) *plan {
	capability := demand.request.Capability
	if !r.fitCalculator.FitsIn(capability, node.Capability) || !node.canAddPlan(demand.request) {
		return nil
	}
	search := victimSearch{
		round:          r,
		demand:         demand,
		scope:          scope,
		node:           node,
		deficit:        capability.Sub(node.available),
		maxServedCount: 1,
		eligible:       r.candidateBuffer[:0],
	}
	if demand.cappedQueue != nil {
		search.deficit = search.deficit.Max(demand.requiredRelease)
	}
	unplannedCount := r.countUnplannedContainers(demand.request)
	var totalEligible resources
	candidates := r.loadCandidates(node)
	for i := range candidates {
		candidate := &candidates[i]
		if candidate.isSelected {
			continue
		}
		if _, ok := r.findPreemptionReason(demand, candidate, scope); !ok {
			continue
		}
		search.eligible = append(search.eligible, candidate)
		totalEligible = totalEligible.Add(candidate.Resource)
		servedCount := (candidate.Resource.MemoryMB + capability.MemoryMB - 1) / capability.MemoryMB
		search.maxServedCount = max(search.maxServedCount, min(unplannedCount, servedCount))
	}
	r.candidateBuffer = search.eligible
	search.extendSet(0, resources{}, totalEligible, 0)
	return search.bestPlan
}

// extendSet tries the extensions of s.currentSet with candidates from s.eligible[startIndex:], whose total size
// is remaining. freed and cost are the totals of s.currentSet.
func (s *victimSearch) extendSet(startIndex int, freed, remaining resources, cost float64) {
	if s.fitCalculator.FitsIn(s.deficit, freed) {
		s.evaluateSet(freed, cost)
		return
	}
	for i := startIndex; i < len(s.eligible) && s.stepCount < maxSearchSteps; i++ {
		if !s.fitCalculator.FitsIn(s.deficit, freed.Add(remaining)) {
			return
		}
		candidate := s.eligible[i]
		remaining = remaining.Sub(candidate.Resource)
		// No later candidate is cheaper per MB, so this bound holds for all of them.
		lowerBound := cost + computeCost(max(s.deficit.MemoryMB-freed.MemoryMB, 0), candidate.costPerMB)
		if s.bestPlan != nil && lowerBound >= s.bestPlan.cost*float64(s.maxServedCount) {
			return
		}
		reason, ok := s.findPreemptionReason(s.demand, candidate, s.scope)
		if !ok {
			continue
		}
		s.stepCount++
		s.currentSet = append(s.currentSet, plannedVictim{candidate: candidate, reason: reason})
		candidate.owner.addUsage(candidate.Resource.MultiplyBy(-1), resources{})
		extendedCost := cost + computeCost(candidate.Resource.MemoryMB, candidate.costPerMB)
		s.extendSet(i+1, freed.Add(candidate.Resource), remaining, extendedCost)
		candidate.owner.addUsage(candidate.Resource, resources{})
		s.currentSet = s.currentSet[:len(s.currentSet)-1]
	}
}

// computeCost multiplies its arguments. The outer conversion prevents a fused multiply-add with the caller's
// sum, whose result varies by architecture.
func computeCost(memoryMB, costPerMB int64) float64 {
	return float64(float64(memoryMB) * float64(costPerMB))
}

// evaluateSet makes s.currentSet the best plan if it has the lowest cost per container that it frees resources
// for. It rejects a set that would still cover the deficit without one of its victims.
func (s *victimSearch) evaluateSet(freed resources, cost float64) {
	for _, victim := range s.currentSet {
		if s.fitCalculator.FitsIn(s.deficit, freed.Sub(victim.Resource)) {
			return
		}
	}
	fittingCount := s.fitCalculator.ComputeAvailableContainers(s.node.available.Add(freed), s.demand.request.Capability)
	costPerContainer := cost / float64(min(s.maxServedCount, max(fittingCount, 1)))
	if s.bestPlan == nil || costPerContainer < s.bestPlan.cost {
		s.bestPlan = &plan{demand: s.demand, node: s.node, victims: slices.Clone(s.currentSet), cost: costPerContainer}
	}
}
