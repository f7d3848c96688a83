package fair

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// noOpCache identifies heartbeats that cannot change scheduler state, without traversing the queues.
type noOpCache struct {
	// version is incremented by every change that can alter the result of a heartbeat.
	version uint64
	// blockedVersion is the last version at which a queue limit or an AM limit blocked every candidate.
	blockedVersion uint64
	// exhaustedNodeCount is the number of nodes whose exhaustedVersion equals version.
	exhaustedNodeCount int
	// reservationCount is the number of reservations plus preemptedResources entries on all nodes.
	reservationCount int
	// minRequestSizes counts the candidate attempts by their minRequestSize.
	minRequestSizes []requestSizeCount
}

type requestSizeCount struct {
	size         Resources
	attemptCount int
}

func (c *noOpCache) invalidateEntries() {
	c.version++
	c.exhaustedNodeCount = 0
}

func (c *noOpCache) markNodeExhausted(node *scheduler.Node) {
	lookupNodeState(node).exhaustedVersion = c.version
	c.exhaustedNodeCount++
}

// setMinRequestSize counts attempt under size, instead of its previous size.
func (c *noOpCache) setMinRequestSize(attempt *AppAttempt, size Resources) {
	if attempt.isMinRequestCounted && size == attempt.minRequestSize {
		return
	}
	c.clearMinRequestSize(attempt)
	attempt.isMinRequestCounted = true
	attempt.minRequestSize = size
	c.addAttemptCount(size, 1)
}

func (c *noOpCache) clearMinRequestSize(attempt *AppAttempt) {
	if attempt.isMinRequestCounted {
		attempt.isMinRequestCounted = false
		c.addAttemptCount(attempt.minRequestSize, -1)
	}
}

func (c *noOpCache) addAttemptCount(size Resources, delta int) {
	index := slices.IndexFunc(c.minRequestSizes, func(e requestSizeCount) bool { return e.size == size })
	if index < 0 {
		c.minRequestSizes = append(c.minRequestSizes, requestSizeCount{size: size, attemptCount: delta})
		return
	}
	c.minRequestSizes[index].attemptCount += delta
	if c.minRequestSizes[index].attemptCount == 0 {
		c.minRequestSizes = slices.Delete(c.minRequestSizes, index, index+1)
	}
}

// HasSchedulableWork implements [scheduler.IdleDetector]. It reports whether a heartbeat of some node could
// change scheduler state.
func (s *Scheduler) HasSchedulableWork() bool {
	s.recomputeIfDirty()
	return s.noOpCache.exhaustedNodeCount < len(s.cluster.Nodes()) &&
		(s.noOpCache.reservationCount > 0 || s.hasUnblockedCandidates())
}

func (s *Scheduler) hasUnblockedCandidates() bool {
	return len(s.root.candidates.Items) > 0 && s.noOpCache.blockedVersion != s.noOpCache.version
}

// HasSchedulableWorkOnNode implements [scheduler.IdleDetector]. It reports whether a heartbeat of node could
// change scheduler state.
func (s *Scheduler) HasSchedulableWorkOnNode(node *scheduler.Node) bool {
	s.recomputeIfDirty()
	state := lookupNodeState(node)
	switch reservation := node.Reservation; {
	case state.exhaustedVersion == s.noOpCache.version:
		return false
	case len(state.preemptedForApps) > 0:
		return true
	case reservation != nil:
		if reservation.Resource.FitsIn(node.Unallocated) || !s.isValidReservation(reservation) {
			return true
		}
	case s.hasUnblockedCandidates() && (s.root.hasReservingCandidates() || !s.isReservationOnly(&node.Unallocated)):
		return true
	}
	s.noOpCache.markNodeExhausted(node)
	return false
}

// isReservationOnly reports whether a reservation is the only possible effect of a heartbeat of a node
// with the available resources: no candidate's request fits, and there are no delay scheduling counters
// to update.
func (s *Scheduler) isReservationOnly(available *Resources) bool {
	sizes := s.noOpCache.minRequestSizes
	for i := range sizes {
		if sizes[i].size.FitsIn(*available) {
			return false
		}
	}
	return !s.config.isDelaySchedulingEnabled()
}

// computeMinRequestSize returns a componentwise lower bound on the capabilities of attempt's pending requests.
func (s *Scheduler) computeMinRequestSize(attempt *AppAttempt) Resources {
	if attempt.hasMixedCapabilities {
		return s.minContainerSize
	}
	requests := attempt.PendingRequests()
	minimum := requests[0].Capability
	for _, request := range requests[1:] {
		minimum = minimum.Min(request.Capability)
	}
	return minimum
}
