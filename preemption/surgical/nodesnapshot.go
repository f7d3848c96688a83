package surgical

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	// waitCostWeight is the cost of one second of a beneficiary's waiting, in seconds of a victim's lost work.
	// It makes a plan keep the victims that are already marked, unless others are much cheaper.
	waitCostWeight = 6
	// amCostPenalty is added to the lost work of an AM container, so that it is the last to be selected.
	amCostPenalty = 10_000 * messages.Hour
)

// nodeSnapshot is the projected state of a node.
type nodeSnapshot struct {
	*scheduler.Node
	// baseAvailable is available before any plan of this round. It includes the resources of completed
	// containers and of uncommitted preemption reservations.
	baseAvailable resources
	// available is the projection with plans.
	available resources
	plans     []*plan
	// candidates is in ascending order of costPerMB. It is nil until loadCandidates.
	candidates []candidate
}

// candidate is a running container that could be a victim.
type candidate struct {
	*scheduler.Container
	owner      *appSnapshot
	isMarked   bool
	markedAt   messages.Time // The time of the round if isMarked is false.
	costPerMB  int64         // In milliseconds.
	isSelected bool          // It is a victim of a plan.
}

// unsavedWorkStartTime returns the time from which a kill loses the container's work.
func (c *candidate) unsavedWorkStartTime() messages.Time {
	return max(c.AllocatedAt, c.LastCheckpointAt)
}

func newNodeSnapshot(node *scheduler.Node) nodeSnapshot {
	available := node.Unallocated
	for _, reservation := range node.PreemptionReservations() {
		if !reservation.Committed {
			available = available.Add(reservation.Resource)
		}
	}
	for container := range node.Containers() {
		if container.Completed {
			available = available.Add(container.Resource)
		}
	}
	return nodeSnapshot{Node: node, baseAvailable: available, available: available}
}

// canAddPlan reports whether locality and the blacklist allow one more plan for request on the node. With
// relaxLocality=false on the rack, the number of plans is limited to the count requested on this host.
func (n *nodeSnapshot) canAddPlan(request *scheduler.PriorityRequests) bool {
	if !request.IsNodeAllowed(n.Node) {
		return false
	}
	if !request.LookupPendingAsk(n.RackNameID).RelaxLocalityDisabled {
		return true
	}
	unplannedCount := request.LookupPendingAsk(n.HostNameID).Count
	for _, plan := range n.plans {
		if plan.demand.request == request {
			unplannedCount--
		}
	}
	return unplannedCount > 0
}

// loadCandidates returns node.candidates, which it computes on the first call. The cost of a candidate is the
// work that it would lose at the end of its grace period, plus the beneficiary's wait until then.
func (r *round) loadCandidates(node *nodeSnapshot) []candidate {
	if node.candidates != nil {
		return node.candidates
	}
	node.candidates = make([]candidate, 0, node.NumContainers())
	for container := range node.ContainersNewestFirst() {
		owner := r.apps[container.App]
		if container.Completed || owner == nil {
			continue
		}
		added := candidate{Container: container, owner: owner, markedAt: r.now}
		if mark := r.marks.FindMark(container); mark != nil {
			added.isMarked = true
			added.markedAt = mark.MarkedAt
		}
		remainingGracePeriod := max(added.markedAt+r.config.MaxWaitBeforeKill-r.now, 0)
		added.costPerMB = r.now - added.unsavedWorkStartTime() + remainingGracePeriod*(1+waitCostWeight)
		if container.IsAM {
			added.costPerMB += amCostPenalty
		}
		node.candidates = append(node.candidates, added)
	}
	slices.SortStableFunc(node.candidates, func(a, b candidate) int { return cmp.Compare(a.costPerMB, b.costPerMB) })
	return node.candidates
}
