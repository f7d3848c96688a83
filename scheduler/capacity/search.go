package capacity

import "github.com/yarnlab/yarnlab/scheduler"

// search is one depth-first traversal of the queue tree, which stops at the first request that can be assigned to a
// node. It corresponds to one call of Hadoop's assignContainers on the root queue.
type search struct {
	scheduler *Scheduler
	node      *scheduler.Node // Nil with multi-node placement, where every node of partition is a candidate.
	partition *scheduler.Partition
	// ignoreExclusivity is Hadoop's IGNORE_PARTITION_EXCLUSIVITY mode: the search assigns requests for the default
	// partition to a non-exclusive partition.
	ignoreExclusivity bool

	visitedApp    bool      // An application of the last leaf queue passed the queue and user limits.
	dependsOnNode bool      // The result could be different for another node.
	baseUserLimit Resources // The limit of a user of weight 1 in the last leaf queue that was entered.
	proposal      proposal
}

// proposal is an allocation or a reservation that has not been committed, like Hadoop's ContainerAllocationProposal.
type proposal struct {
	request       *scheduler.PriorityRequests
	node          *scheduler.Node
	capability    Resources
	locality      scheduler.Locality
	isReservation bool // The container does not fit on node yet.
	// reservationToRelease, if not nil, must be released for the allocation to stay within a limit.
	reservationToRelease *scheduler.Reservation
	// victimCount is the number of killable containers on node that must be killed for the allocation to fit.
	victimCount int
}

// allocationState is the result of one step of a search. It determines at which level the search continues. A higher
// value takes precedence when the results for several nodes are combined.
type allocationState uint8

const (
	prioritySkipped allocationState = iota // Continue with the next priority of the application.
	appSkipped                             // Continue with the next application.
	queueSkipped                           // Continue with the next queue.
	// headroomBlocked is queueSkipped for a queue whose first request is larger than its headroom. That headroom is
	// then withheld from its siblings, so that their small containers cannot starve the large one.
	headroomBlocked
	proposed // The search has found a proposal.
)

// resourceLimits holds the limits for an assignment to one application.
type resourceLimits struct {
	headroom Resources // The additional resources that its leaf queue may use.
	// amountNeededUnreserve is the amount of reservations that it must release to stay within the user limit.
	amountNeededUnreserve Resources
}

// requestedPartition returns the partition whose requests the search assigns.
func (s *search) requestedPartition() *scheduler.Partition {
	if s.ignoreExclusivity {
		return s.scheduler.state.DefaultPartition()
	}
	return s.partition
}

// assignFromRoot searches the requests for s.partition and then, if that is non-exclusive, the requests for the default
// partition. It reports whether it found a proposal.
func (s *search) assignFromRoot() bool {
	state, _ := s.assignToQueue(s.scheduler.root, s.partition.TotalResource)
	if state == proposed || s.partition.Exclusive {
		return state == proposed
	}
	s.ignoreExclusivity = true
	state, _ = s.assignToQueue(s.scheduler.root, s.scheduler.state.DefaultPartition().TotalResource)
	return state == proposed
}

// assignToQueue searches the subtree of queue under the resourceLimit from its parent. If state is headroomBlocked,
// blockedHeadroom is the amount to withhold from the siblings of queue.
func (s *search) assignToQueue(
	queue *Queue, resourceLimit Resources,
) (state allocationState, blockedHeadroom Resources) {
	usage := queue.PartitionUsage(s.partition)
	if !s.ignoreExclusivity && !usage.accessible || queue.PartitionUsage(s.requestedPartition()).Pending.MemoryMB <= 0 {
		return queueSkipped, Resources{}
	}
	effectiveLimit := s.partition.TotalResource
	if !s.ignoreExclusivity {
		effectiveLimit = s.scheduler.minResource(usage.Max, resourceLimit)
	}
	if queue.Leaf {
		state = s.assignToLeafQueue(queue, resourceLimit, effectiveLimit)
		return state, effectiveLimit.Sub(usage.Used)
	}
	nonKillableUsed := usage.Used.Sub(usage.Killable)
	if s.scheduler.isAtLimit(nonKillableUsed, effectiveLimit) {
		// Hadoop reads this from the queue metrics, which cover only memory and vcores in the default partition.
		defaultReserved := queue.defaultPartitionUsage().Reserved
		reserved := Resources{MemoryMB: defaultReserved.MemoryMB, VCores: defaultReserved.VCores}
		if !s.scheduler.canUnreserveBelowLimit(nonKillableUsed, reserved, effectiveLimit) {
			return queueSkipped, Resources{}
		}
	}
	return s.assignToChildQueues(usage, s.scheduler.computeParentAvailable(usage, resourceLimit))
}

// assignToChildQueues searches the candidates of parent in order. The argument available is the result of
// computeParentAvailable. The results are those of assignToQueue.
func (s *search) assignToChildQueues(
	parent *PartitionUsage, available Resources,
) (result allocationState, blockedHeadroom Resources) {
	result = queueSkipped
	cacheUsable := s.scheduler.canUseBlockedCache(available)
	for _, child := range parent.candidates.Items {
		cache := &child.blockedCache
		if cache.blocked && cacheUsable {
			cache.skipped = true
			cache.parentAvailable = available
			continue
		}
		child.queue.invalidateBlockedCache()
		s.visitedApp = false
		state, childHeadroom := s.assignToQueue(child.queue, s.scheduler.computeChildLimit(child, available))
		switch state {
		case proposed:
			return proposed, blockedHeadroom
		case queueSkipped:
			cache.blocked = cacheUsable && !s.visitedApp && child.queue.Leaf && child.Reserved.MemoryMB == 0
		case headroomBlocked:
			result = headroomBlocked
			if s.scheduler.compareResources(childHeadroom, Resources{}) >= 0 {
				blockedHeadroom = blockedHeadroom.Add(childHeadroom)
				available = available.Sub(childHeadroom)
				cacheUsable = s.scheduler.canUseBlockedCache(available)
			}
		}
	}
	return result, blockedHeadroom
}

// assignToLeafQueue searches the applications of queue in order. The argument effectiveLimit is the lower of the
// resourceLimit from the parent and the queue's maximum. If the queue is at that limit, the search stops at the first
// active application whose reservations are too small to bring it below the limit.
func (s *search) assignToLeafQueue(queue *Queue, resourceLimit, effectiveLimit Resources) allocationState {
	if len(queue.activeApps.Items) == 0 {
		return queueSkipped
	}
	queue.reorderApps()
	used := queue.PartitionUsage(s.partition).Used
	atLimit := s.scheduler.isAtLimit(used, effectiveLimit)
	canAssignToQueue := func(app *App) bool {
		if !atLimit {
			return true
		}
		reserved := app.PartitionUsage(s.scheduler.state.DefaultPartition()).Reserved
		return s.scheduler.canUnreserveBelowLimit(used, reserved, effectiveLimit)
	}
	if !canAssignToQueue(queue.activeApps.Items[0]) {
		return queueSkipped
	}
	apps := queue.requestingApps.Items
	if atLimit {
		apps = queue.activeApps.Items
	}
	queue.setCurrentResourceLimit(resourceLimit)
	s.baseUserLimit = queue.getOrComputeBaseUserLimit(s.partition, ActiveUsers, s.ignoreExclusivity)
	for _, app := range apps {
		if !canAssignToQueue(app) {
			break
		}
		if app.PartitionUsage(s.requestedPartition()).Pending.MemoryMB == 0 {
			continue
		}
		allowed, toUnreserve := s.scheduler.canAssignToUser(app, s.partition, app.applyUserWeight(s.baseUserLimit))
		if !allowed {
			continue
		}
		limits := resourceLimits{headroom: effectiveLimit.Sub(used), amountNeededUnreserve: toUnreserve}
		state := s.assignToApp(app, &limits)
		if state != appSkipped {
			return state
		}
	}
	return queueSkipped
}

// setCurrentResourceLimit stores resourceLimit, capped at the leaf queue's maximum in the default partition.
func (q *Queue) setCurrentResourceLimit(resourceLimit Resources) {
	limit := q.scheduler.minResource(q.defaultPartitionUsage().normalizedMax, resourceLimit)
	if q.currentResourceLimit != limit {
		q.currentResourceLimit = limit
		q.scheduler.noOpCache.recordLimitChange()
	}
}

// assignToApp searches the pending requests of app in priority order.
func (s *search) assignToApp(app *App, limits *resourceLimits) allocationState {
	s.visitedApp = true
	for _, request := range app.PendingRequests() {
		state := s.assignToRequest(app, request, limits)
		if state != prioritySkipped {
			return state
		}
	}
	return appSkipped
}

// assignToRequest runs the checks that do not depend on the node, like Hadoop's preCheckForNodeCandidateSet, and then
// tries request on the candidate nodes.
func (s *search) assignToRequest(
	app *App, request *scheduler.PriorityRequests, limits *resourceLimits,
) allocationState {
	config := s.scheduler.config
	headroom := limits.headroom
	switch {
	case s.ignoreExclusivity && app.WaitingForAMContainer && !config.AllowAMOnNonExclusivePartition:
		return appSkipped
	case config.ReservationsContinueLooking:
		headroom = headroom.Add(app.PartitionUsage(s.partition).Reserved)
	case !shouldAllocateOrReserveNewContainer(request, request.Capability):
		return prioritySkipped
	}
	if !s.scheduler.calculator.FitsIn(request.Capability, headroom) {
		return headroomBlocked
	}
	canContinue := s.applyNonExclusiveDelay(request)
	if !canContinue {
		return appSkipped
	}
	if request.Partition != s.requestedPartition() {
		return prioritySkipped
	}
	if s.node == nil {
		return s.assignOnMultipleNodes(request, limits)
	}
	s.dependsOnNode = true
	return s.assignContainersOnNode(request, s.node, limits)
}
