package surgical

import (
	"cmp"

	"github.com/yarnlab/yarnlab/scheduler"
)

// nodeSearch caches the progress of the search for a node, which equivalent demands share. Costs change as
// plans are added, so the cost of the cheapest node is recomputed before that node is used.
type nodeSearch struct {
	// nextNodeIndex is the first index in round.nodes at which the demand might fit without victims.
	nextNodeIndex int
	// lastVictimNode is the node of the last plan with victims. They may have freed more than that plan
	// needed, so the demand might also fit there.
	lastVictimNode *nodeSnapshot

	scope searchScope
	// rankedNodes holds the nodes that have a victim set within scope, the cheapest last, if isRanked is true.
	rankedNodes scheduler.SortedSlice[nodeCost]
	isRanked    bool
}

type nodeCost struct {
	node *nodeSnapshot
	cost float64
}

func compareByDescendingCost(a, b nodeCost) int {
	return cmp.Or(cmp.Compare(b.cost, a.cost), cmp.Compare(b.node.ID, a.node.ID))
}

// nodeSearchKey is equal for the demands that can share a nodeSearch.
type nodeSearchKey struct {
	queue, cappedQueue *queueSnapshot
	capability         resources
	entitlement        entitlement
	// request is nil if the request accepts every node and its entitlement is that of its whole queue.
	request *scheduler.PriorityRequests
}

func (r *round) getOrCreateNodeSearch(demand *containerDemand) *nodeSearch {
	request := demand.request
	key := nodeSearchKey{
		queue:       demand.app.queue,
		cappedQueue: demand.cappedQueue,
		capability:  request.Capability,
		entitlement: demand.entitlement,
	}
	hasNodeConstraints := request.RelaxLocalityDisabled || request.NumResourceNames() > 0 || request.App.HasBlacklist()
	if demand.entitlement == entitlementIntraQueue || hasNodeConstraints {
		key.request = request
	}
	if r.nodeSearches[key] == nil {
		r.nodeSearches[key] = &nodeSearch{}
	}
	return r.nodeSearches[key]
}

// findPlanWithoutVictims returns a plan on a node whose projected available resources fit demand, or nil.
func (r *round) findPlanWithoutVictims(demand *containerDemand) *plan {
	isIntraQueue := demand.entitlement == entitlementIntraQueue
	if demand.cappedQueue != nil && !isIntraQueue {
		return nil
	}
	search := r.getOrCreateNodeSearch(demand)
	if search.lastVictimNode != nil && r.fitsWithoutVictims(demand, search.lastVictimNode) {
		return &plan{demand: demand, node: search.lastVictimNode}
	}
	for ; search.nextNodeIndex < len(r.nodes); search.nextNodeIndex++ {
		node := &r.nodes[search.nextNodeIndex]
		// Only an entitlement between queues overrides the scheduler's reservation of a node.
		if r.fitsWithoutVictims(demand, node) && (!isIntraQueue || node.Reservation == nil) {
			return &plan{demand: demand, node: node}
		}
	}
	return nil
}

func (r *round) fitsWithoutVictims(demand *containerDemand, node *nodeSnapshot) bool {
	return r.fitCalculator.FitsIn(demand.request.Capability, node.available) && node.canAddPlan(demand.request)
}

// findPlanWithVictims returns the cheapest plan in the narrowest scope that has one, or nil.
func (r *round) findPlanWithVictims(demand *containerDemand) *plan {
	search := r.getOrCreateNodeSearch(demand)
	for search.scope <= scopeIncludingAMs {
		if !search.isRanked {
			r.rankNodes(demand, search)
		}
		if plan := r.findCheapestRankedPlan(demand, search); plan != nil {
			return plan
		}
		if demand.entitlement == entitlementIntraQueue {
			search.scope = scopeIncludingAMs // The intra-queue rules ignore the scope, so skip the wider ones.
		}
		search.scope++
		search.isRanked = false
	}
	return nil
}

func (r *round) rankNodes(demand *containerDemand, search *nodeSearch) {
	search.isRanked = true
	for i := range r.nodes {
		if plan := r.findCheapestPlanOnNode(demand, &r.nodes[i], search.scope); plan != nil {
			search.rankedNodes.Items = append(search.rankedNodes.Items, nodeCost{node: plan.node, cost: plan.cost})
		}
	}
	search.rankedNodes.SetComparator(compareByDescendingCost)
}

// findCheapestRankedPlan returns the plan on the cheapest ranked node whose cost has not increased since it was
// ranked, or nil. It re-ranks the nodes whose cost has increased, and removes those without a victim set.
func (r *round) findCheapestRankedPlan(demand *containerDemand, search *nodeSearch) *plan {
	ranked := &search.rankedNodes
	for len(ranked.Items) > 0 {
		lastIndex := len(ranked.Items) - 1
		cheapest := ranked.Items[lastIndex]
		plan := r.findCheapestPlanOnNode(demand, cheapest.node, search.scope)
		if plan != nil && plan.cost <= cheapest.cost {
			return plan
		}
		ranked.Items = ranked.Items[:lastIndex]
		if plan != nil {
			ranked.InsertItem(nodeCost{node: cheapest.node, cost: plan.cost})
		}
	}
	return nil
}
