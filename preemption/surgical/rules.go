package surgical

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// containerDemand is one pending container of request that the round tries to plan.
type containerDemand struct {
	request     *scheduler.PriorityRequests
	app         *appSnapshot
	entitlement entitlement
	// cappedQueue, if not nil, is the leaf of app or the ancestor whose usage may not grow: it is at its
	// maximum, or the preemption is intra-queue. Victims must then be in its subtree, and must free at least
	// requiredRelease regardless of what is available on their node.
	cappedQueue     *queueSnapshot
	requiredRelease resources
}

// entitlement is the rule that allows preemption for a request.
type entitlement uint8

const (
	entitlementNone       entitlement = iota
	entitlementGuarantee              // Its queue is below its guarantee.
	entitlementIdealShare             // Its queue has its guarantee, but is below its ideal share.
	entitlementIntraQueue             // Its application may preempt others in the same queue.
)

// searchScope limits the containers that may be victims. A wider scope is searched only if the narrower ones
// yield no plan.
type searchScope uint8

const (
	scopeAboveIdealShare searchScope = iota // Queues above their ideal share, and in them users above their limit.
	scopeAboveGuarantee                     // All queues above their guarantee.
	scopeIncludingAMs                       // Their AM containers too.
)

// computeEntitlement returns the entitlement of leaf to preempt from other queues. It uses the projected usage
// before the next allocation.
func (r *round) computeEntitlement(leaf *queueSnapshot) entitlement {
	switch {
	case r.isLessThan(leaf.totalUsage(), leaf.Guarantee):
		return entitlementGuarantee
	case r.config.BalanceQueues && r.isLessThan(leaf.totalUsage(), leaf.idealShare.IdealAssigned):
		return entitlementIdealShare
	}
	return entitlementNone
}

func (r *round) hasEntitlement(leaf *queueSnapshot, entitlement entitlement) bool {
	if entitlement == entitlementIntraQueue {
		return r.config.IntraQueue && len(leaf.Apps) > 1
	}
	return leaf.Pending.MemoryMB > 0 && r.computeEntitlement(leaf) == entitlement
}

func (r *round) newContainerDemand(request *scheduler.PriorityRequests, entitlement entitlement) *containerDemand {
	demand := &containerDemand{request: request, app: r.apps[request.App], entitlement: entitlement}
	if entitlement == entitlementIntraQueue {
		demand.cappedQueue = demand.app.queue
		demand.requiredRelease = request.Capability
		return demand
	}
	for queue := demand.app.queue; queue.parent != nil; queue = queue.parent {
		excess := queue.totalUsage().Add(request.Capability).Sub(queue.Max)
		if r.fitCalculator.IsAnyMajorResourceAboveZero(excess) {
			demand.cappedQueue = queue
			demand.requiredRelease = excess
			break
		}
	}
	return demand
}

func (r *round) selectGracePeriod(entitlement entitlement) messages.Duration {
	if entitlement == entitlementIdealShare && r.config.BalanceMaxWaitBeforeKill > 0 {
		return r.config.BalanceMaxWaitBeforeKill
	}
	return max(r.config.MaxWaitBeforeKill, 1) // The monitor never kills a container in the round that marks it.
}

// findPreemptionReason returns the reason for which victim may be preempted for demand, given the projected
// usage. ok is false if it may not be. A marked container is exempt from scope, so that small changes of the
// ideal shares do not cancel its mark.
func (r *round) findPreemptionReason(
	demand *containerDemand, victim *candidate, scope searchScope,
) (reason messages.PreemptionReason, ok bool) {
	victimQueue := victim.owner.queue
	if victimQueue.PreemptionDisabled || demand.cappedQueue != nil && !demand.cappedQueue.containsQueue(victimQueue) {
		return 0, false
	}
	isIntraQueue := demand.entitlement == entitlementIntraQueue
	released := victim.Resource
	if victim.IsAM {
		if isIntraQueue || scope < scopeIncludingAMs && !victim.isMarked {
			return 0, false
		}
		// Killing an ApplicationMaster ends all containers of its attempt.
		released = released.Max(victim.App.PartitionUsage(r.partition).Used)
	}
	if isIntraQueue {
		return r.findIntraQueueReason(demand, victim.owner, released)
	}
	if victimQueue == demand.app.queue || !r.canPreemptFromQueue(victimQueue, released, demand) {
		return 0, false
	}
	if scope == scopeAboveIdealShare && !victim.isMarked && !r.isAboveIdealShare(victim.owner) {
		return 0, false
	}
	if demand.entitlement == entitlementIdealShare {
		return messages.PreemptForBalance, true
	}
	return messages.PreemptForGuarantee, true
}

// canPreemptFromQueue reports whether leaf, and each ancestor that does not also contain the beneficiary, keeps
// its guarantee after losing released. For entitlementIdealShare they must also keep their ideal shares, or
// the queues would preempt each other in turn.
func (r *round) canPreemptFromQueue(leaf *queueSnapshot, released resources, demand *containerDemand) bool {
	for queue := leaf; !queue.containsQueue(demand.app.queue); queue = queue.parent {
		remaining := queue.allocated.Sub(released)
		if r.isLessThan(remaining, queue.Guarantee) {
			return false
		}
		if demand.entitlement == entitlementIdealShare && r.isLessThan(remaining, queue.idealShare.IdealAssigned) {
			return false
		}
	}
	return true
}

// isAboveIdealShare reports whether the queue of app is above its ideal share and, if any of its users is above
// the ideal user limit, the user of app is.
func (r *round) isAboveIdealShare(app *appSnapshot) bool {
	leaf := app.queue
	return r.isLessThan(leaf.idealShare.IdealAssigned, leaf.allocated) &&
		(!leaf.hasUserAboveIdealLimit || r.isLessThan(app.user.idealLimit, app.user.used))
}

// findIntraQueueReason returns the reason for which released may be preempted from victimApp for demand, in the
// same leaf. No rule leaves victimApp in a position to preempt the beneficiary in return, which prevents cycles.
func (r *round) findIntraQueueReason(
	demand *containerDemand, victimApp *appSnapshot, released resources,
) (reason messages.PreemptionReason, ok bool) {
	beneficiary := demand.app
	leaf := beneficiary.queue
	if victimApp == beneficiary || leaf.IntraQueuePreemptionDisabled {
		return 0, false
	}
	capability := demand.request.Capability
	// Whether the leaf's ordering prefers the beneficiary, or the victim. With equal priorities, neither is true.
	prefersBeneficiary := beneficiary.Priority > victimApp.Priority
	prefersVictim := beneficiary.Priority < victimApp.Priority
	orderingReason := messages.PreemptForAppPriority
	if leaf.FairOrdering {
		prefersVictim = r.isLessThan(victimApp.used.Sub(released), beneficiary.used.Add(capability))
		prefersBeneficiary = !prefersVictim
		orderingReason = messages.PreemptForAppFairness
	}
	if victimUser := victimApp.user; victimUser != beneficiary.user && victimUser.hasLimit {
		victimKeepsLimit := !r.isLessThan(victimUser.used.Sub(released), victimUser.currentLimit)
		beneficiaryFitsLimit := !r.isLessThan(beneficiary.user.currentLimit, beneficiary.user.used.Add(capability))
		if victimKeepsLimit && beneficiaryFitsLimit {
			return messages.PreemptForUserLimit, !prefersVictim || !r.config.PriorityFirst
		}
		if !r.config.PriorityFirst {
			return 0, false
		}
	}
	return orderingReason, prefersBeneficiary
}
