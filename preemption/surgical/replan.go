package surgical

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// replanSavedRequests recomputes the plans of the requests that had plans in the last round, one request at a
// time. The plans of the other requests stay in place meanwhile, so that no request takes the victims or the
// reserved resources that another is waiting for.
func (r *round) replanSavedRequests() {
	var requests []*scheduler.PriorityRequests
	plansByRequest := map[*scheduler.PriorityRequests][]*plan{}
	for _, restored := range r.restoreSavedPlans() {
		request := restored.demand.request
		if plansByRequest[request] == nil {
			requests = append(requests, request)
		}
		plansByRequest[request] = append(plansByRequest[request], restored)
	}
	for _, request := range requests {
		for _, restored := range plansByRequest[request] {
			r.removePlan(restored)
		}
		clear(r.nodeSearches) // Removing plans frees resources, which a cached search would overlook.
		for _, restored := range plansByRequest[request] {
			if demand := restored.demand; r.hasEntitlement(demand.app.queue, demand.entitlement) {
				r.planContainer(request, demand.entitlement)
			}
		}
	}
	clear(r.nodeSearches)
}

// restoreSavedPlans adds the saved plans whose request is still pending and whose reservation still exists,
// each with those of its victims that are still running.
func (r *round) restoreSavedPlans() (restoredPlans []*plan) {
	if len(r.policy.savedPlans) == 0 {
		return nil
	}
	snapshotByNode := make(map[*scheduler.Node]*nodeSnapshot, len(r.nodes))
	for i := range r.nodes {
		snapshotByNode[r.nodes[i].Node] = &r.nodes[i]
	}
	for _, saved := range r.policy.savedPlans {
		request := saved.reservation.Request
		node := snapshotByNode[saved.reservation.Node]
		if node == nil || r.apps[request.App] == nil || !slices.Contains(request.App.PendingRequests(), request) {
			continue
		}
		r.requiresReservation[request] = true
		if !slices.Contains(node.PreemptionReservations(), saved.reservation) {
			continue
		}
		restored := &plan{demand: r.newContainerDemand(request, saved.entitlement), node: node}
		candidates := r.loadCandidates(node)
		for i := range candidates {
			if slices.Contains(saved.victims, candidates[i].Container) {
				restored.victims = append(restored.victims, plannedVictim{candidate: &candidates[i]})
			}
		}
		r.projectVictimUsage(restored, subtractUsage)
		r.addPlan(restored)
		restoredPlans = append(restoredPlans, restored)
	}
	return restoredPlans
}
