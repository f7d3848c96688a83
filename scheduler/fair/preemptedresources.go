package fair

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// preemptedResources is the amount being preempted on one node for attempt: an entry of Hadoop's
// FSSchedulerNode.resourcesPreemptedForApp. The node is offered to attempt first, but other
// applications can still be allocated these resources.
type preemptedResources struct {
	attempt *AppAttempt
	amount  Resources
}

// findPreemptedResources returns the node's entry for attempt, or nil.
func (n *nodeState) findPreemptedResources(attempt *AppAttempt) *preemptedResources {
	for i := range n.preemptedForApps {
		if n.preemptedForApps[i].attempt == attempt {
			return &n.preemptedForApps[i]
		}
	}
	return nil
}

// AddResourcesPreemptedForApp records that amount is being preempted on node for attempt. The node is
// offered to attempt first, until it has been allocated that amount there or is no longer starved.
func (s *Scheduler) AddResourcesPreemptedForApp(node *scheduler.Node, attempt *AppAttempt, amount Resources) {
	state := lookupNodeState(node)
	if entry := state.findPreemptedResources(attempt); entry != nil {
		entry.amount = entry.amount.Add(amount)
	} else {
		state.preemptedForApps = append(state.preemptedForApps, preemptedResources{attempt: attempt, amount: amount})
		s.noOpCache.reservationCount++
	}
	s.noOpCache.invalidateEntries()
}

// ComputeUnreservedResources returns the unallocated resources of node, minus its reservation and the
// amounts passed to [Scheduler.AddResourcesPreemptedForApp] that are still outstanding.
func ComputeUnreservedResources(node *scheduler.Node) Resources {
	var reserved Resources
	if node.Reservation != nil {
		reserved = node.Reservation.Resource
	}
	for _, entry := range lookupNodeState(node).preemptedForApps {
		reserved = reserved.Add(entry.amount)
	}
	return scheduler.SubtractNonNegative(node.Unallocated, reserved)
}

// deductPreemptedResources subtracts allocated from the node's entry for attempt, and removes the entry
// when it reaches zero.
func (s *Scheduler) deductPreemptedResources(state *nodeState, attempt *AppAttempt, allocated Resources) {
	if entry := state.findPreemptedResources(attempt); entry != nil {
		entry.amount = entry.amount.Sub(entry.amount.Min(allocated))
		s.removePreemptedResources(state, func(e preemptedResources) bool { return e.amount.IsZero() })
	}
}

func (s *Scheduler) removePreemptedResources(state *nodeState, isObsolete func(preemptedResources) bool) {
	previousCount := len(state.preemptedForApps)
	state.preemptedForApps = slices.DeleteFunc(state.preemptedForApps, isObsolete)
	if removedCount := previousCount - len(state.preemptedForApps); removedCount > 0 {
		s.noOpCache.reservationCount -= removedCount
		s.noOpCache.invalidateEntries()
	}
}

// assignPreemptedContainers allocates to the attempts for which containers on node were preempted. As in
// Hadoop, it ignores blacklists, the node's reservation and the limit on allocations per heartbeat.
func (s *Scheduler) assignPreemptedContainers(node *scheduler.Node) {
	state := lookupNodeState(node)
	if len(state.preemptedForApps) == 0 {
		return
	}
	s.removePreemptedResources(state, func(entry preemptedResources) bool {
		attempt := entry.attempt
		return attempt.state == attemptStopped || !s.isStarved(attempt) || attempt.TotalStarvation().IsZero()
	})
	for i := 0; i < len(state.preemptedForApps); {
		offer := nodeOffer{node: node, available: node.Unallocated}
		if s.selectRequestOfAttempt(state.preemptedForApps[i].attempt, &offer) && offer.canFitRequest() {
			// Index i stays: the entry either has resources left, or is removed and replaced by the next.
			s.allocateContainer(&offer, s.cluster.AllocateKeepingReservation)
		} else {
			i++
		}
	}
}
