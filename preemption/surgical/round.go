package surgical

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// round holds the plans for one partition. It has no effect on the cluster state until applyPlans.
type round struct {
	policy *editPolicy
	config *Config
	projectedUsage
	now   messages.Time
	marks *preemption.MarkSet
	// fitCalculator decides whether a container fits on a node. It can differ from projectedUsage.calculator.
	fitCalculator scheduler.ResourceCalculator

	// previousWaitStartTimes is editPolicy.waitStartTimes as of the end of the last round.
	previousWaitStartTimes map[*scheduler.PriorityRequests]messages.Time

	nodes         []nodeSnapshot
	plans         []*plan
	plannedCounts map[*scheduler.PriorityRequests]int64
	nodeSearches  map[nodeSearchKey]*nodeSearch
	// requiresReservation holds the requests that have had victims. All of their plans get a reservation.
	requiresReservation map[*scheduler.PriorityRequests]bool
	// undoStack reverts the calls of ApplyHypotheticalUsage.
	undoStack       []func()
	candidateBuffer []*candidate // Backs victimSearch.eligible.
}

// plan assigns one pending container to a node, and lists the victims that must be killed for it to fit.
type plan struct {
	demand  *containerDemand
	node    *nodeSnapshot
	victims []plannedVictim
	// cost is the cost of the victims, in MiB·ms, per container that they free resources for.
	cost       float64
	isRemoved  bool
	isDeferred bool // Its resources are reserved, but its victims are not marked.
}

func (p *plan) hasVictims() bool { return len(p.victims) > 0 }

type plannedVictim struct {
	*candidate
	reason messages.PreemptionReason
}

func (p *editPolicy) newRound(partition *scheduler.Partition, now messages.Time, marks *preemption.MarkSet) *round {
	return &round{
		policy:                 p,
		config:                 &p.config,
		projectedUsage:         newProjectedUsage(p.view, partition),
		now:                    now,
		marks:                  marks,
		fitCalculator:          p.cluster.Config.Calculator,
		previousWaitStartTimes: p.waitStartTimes,
	}
}

// hasContention is false only if no plan could have a victim.
func (r *round) hasContention() bool {
	canPreempt := func(leaf *queueSnapshot) bool {
		return leaf.Pending.MemoryMB > 0 && (r.config.BalanceQueues || r.isLessThan(leaf.Used, leaf.Guarantee))
	}
	canBePreempted := func(leaf *queueSnapshot) bool {
		return !leaf.PreemptionDisabled && r.isLessThan(leaf.Guarantee, leaf.Used)
	}
	hasCompetingApps := func(leaf *queueSnapshot) bool {
		return len(leaf.Apps) > 1 && slices.ContainsFunc(leaf.Apps, hasPendingRequests)
	}
	if slices.ContainsFunc(r.leaves, canPreempt) && slices.ContainsFunc(r.leaves, canBePreempted) {
		return true
	}
	return r.config.IntraQueue && slices.ContainsFunc(r.leaves, hasCompetingApps)
}

func hasPendingRequests(app *scheduler.App) bool { return len(app.PendingRequests()) > 0 }

// computePlans fills r.plans: first for the requests that had plans in the last round, and then for the
// others, by entitlement and starting with the leaf that uses the smallest part of its guarantee.
func (r *round) computePlans() {
	cluster := r.policy.cluster
	r.completeSnapshot(r.config.BalanceQueues, cluster.PreemptionReservations())
	r.plannedCounts = map[*scheduler.PriorityRequests]int64{}
	r.nodeSearches = map[nodeSearchKey]*nodeSearch{}
	r.requiresReservation = map[*scheduler.PriorityRequests]bool{}
	r.nodes = make([]nodeSnapshot, 0, r.partition.NodeCount)
	for _, node := range cluster.Nodes() {
		if node.Partition == r.partition && !r.policy.isNodeUnresponsive(node) {
			r.nodes = append(r.nodes, newNodeSnapshot(node))
		}
	}
	r.replanSavedRequests()
	computeUsedCapacity := func(leaf *queueSnapshot) float32 {
		return r.calculator.DivideShares(r.partition.TotalResource, leaf.Used, leaf.Guarantee)
	}
	slices.SortStableFunc(r.leaves, func(a, b *queueSnapshot) int {
		return cmp.Compare(computeUsedCapacity(a), computeUsedCapacity(b))
	})
	for _, entitlement := range [...]entitlement{entitlementGuarantee, entitlementIdealShare, entitlementIntraQueue} {
		for _, leaf := range r.leaves {
			r.planLeaf(leaf, entitlement)
		}
	}
	for _, undo := range slices.Backward(r.undoStack) {
		undo()
	}
	r.plans = slices.DeleteFunc(r.plans, func(p *plan) bool { return p.isRemoved })
	r.deferCostlyPlans()
}

// planLeaf plans containers for the pending requests of leaf, in scheduling order, while leaf has entitlement.
func (r *round) planLeaf(leaf *queueSnapshot, entitlement entitlement) {
	var requests []*scheduler.PriorityRequests
	for _, app := range leaf.Apps {
		for _, request := range app.PendingRequests() {
			if request.Partition == r.partition {
				requests = append(requests, request)
			}
		}
	}
	for len(requests) > 0 && r.hasEntitlement(leaf, entitlement) {
		index := 0
		if leaf.FairOrdering {
			index = r.findRequestOfSmallestApp(requests)
		}
		if !r.planContainer(requests[index], entitlement) {
			requests = slices.Delete(requests, index, index+1)
		}
	}
}

// findRequestOfSmallestApp returns the index of the first request whose application has the lowest
// projected usage.
func (r *round) findRequestOfSmallestApp(requests []*scheduler.PriorityRequests) (index int) {
	for i := 1; i < len(requests); i++ {
		if r.isLessThan(r.apps[requests[i].App].used, r.apps[requests[index].App].used) {
			index = i
		}
	}
	return index
}

func (r *round) countUnplannedContainers(request *scheduler.PriorityRequests) int64 {
	return int64(request.Count) - r.plannedCounts[request]
}

// planContainer adds a plan for one more container of request, and reports whether it succeeded. It prefers a
// plan without victims.
func (r *round) planContainer(request *scheduler.PriorityRequests, entitlement entitlement) bool {
	if r.countUnplannedContainers(request) <= 0 {
		return false
	}
	demand := r.newContainerDemand(request, entitlement)
	if plan := r.findPlanWithoutVictims(demand); plan != nil {
		if r.tryAddPlan(plan) {
			return true
		}
		// A limit of the scheduler rejects the container. Only victims in the same leaf can change that.
		if entitlement != entitlementIntraQueue {
			return false
		}
	}
	plan := r.findPlanWithVictims(demand)
	if plan == nil || !r.tryAddPlan(plan) {
		return false
	}
	r.getOrCreateNodeSearch(demand).lastVictimNode = plan.node
	return true
}

// tryAddPlan adds plan if the scheduler would allocate its container after its victims were killed.
func (r *round) tryAddPlan(plan *plan) bool {
	r.projectVictimUsage(plan, subtractUsage)
	if !r.view.CanAllocate(plan.demand.request, plan.node.Node) {
		r.projectVictimUsage(plan, addUsage)
		return false
	}
	r.addPlan(plan)
	return true
}

// addPlan adds plan, whose victims must already be subtracted from the projected usage.
func (r *round) addPlan(plan *plan) {
	r.projectDemandUsage(plan, addUsage)
	r.plans = append(r.plans, plan)
	plan.node.plans = append(plan.node.plans, plan)
}

// removePlan reverts the projection of plan. It stays in r.plans until the end of computePlans.
func (r *round) removePlan(plan *plan) {
	r.projectDemandUsage(plan, subtractUsage)
	r.projectVictimUsage(plan, addUsage)
	plan.isRemoved = true
	plan.node.plans = scheduler.RemoveItem(plan.node.plans, plan)
}

// The values of the sign parameter of projectVictimUsage and projectDemandUsage.
const (
	addUsage      = 1
	subtractUsage = -1
)

// projectVictimUsage subtracts the victims of plan from the projected usage, or adds them back.
func (r *round) projectVictimUsage(plan *plan, sign int64) {
	for _, victim := range plan.victims {
		delta := victim.Resource.MultiplyBy(sign)
		victim.isSelected = sign == subtractUsage
		plan.node.available = plan.node.available.Sub(delta)
		victim.owner.addUsage(delta, resources{})
		r.undoStack = append(r.undoStack, r.view.ApplyHypotheticalUsage(victim.App, r.partition, delta))
	}
}

// projectDemandUsage adds the container of plan to the projected usage, or subtracts it again.
func (r *round) projectDemandUsage(plan *plan, sign int64) {
	request := plan.demand.request
	delta := request.Capability.MultiplyBy(sign)
	r.plannedCounts[request] += sign
	plan.node.available = plan.node.available.Sub(delta)
	plan.demand.app.addUsage(resources{}, delta)
	r.undoStack = append(r.undoStack, r.view.ApplyHypotheticalUsage(request.App, r.partition, delta))
}
