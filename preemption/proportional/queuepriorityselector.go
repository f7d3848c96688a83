package proportional

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// selectByQueuePriority is Hadoop's QueuePriorityContainerCandidateSelector. For each reservation that is at
// least ReservedContainerDelay old and whose queue is below its guarantee, it selects containers of
// lower-priority queues on the reserved node.
//
// As in Hadoop, it ignores the guarantees of those queues and their disable_preemption setting.
func (r *round) selectByQueuePriority() {
	reservations := slices.DeleteFunc(r.listReservations(), func(reservation *scheduler.Reservation) bool {
		return !hasLowerPriorityQueue(reservation.App)
	})
	slices.SortStableFunc(reservations, func(a, b *scheduler.Reservation) int {
		return cmp.Or(compareQueuePriority(a.App, b.App), cmp.Compare(a.CreatedAt, b.CreatedAt))
	})
	preemptedForQueue := map[*tempQueue]resources{}
	for _, reservation := range reservations {
		queue := r.findLeaf(reservation.App).partitionState(reservation.Node.Partition)
		projectedUsage := queue.usedDeductReserved().Add(preemptedForQueue[queue])
		isSatisfied := r.compareResources(projectedUsage, queue.Guarantee) >= 0
		if r.now-reservation.CreatedAt < r.config.QueuePriority.ReservedContainerDelay || isSatisfied {
			continue
		}
		containers, isEnough := r.findLowerPriorityContainers(reservation, reservation.Node)
		if !isEnough {
			r.tryMoveReservation(reservation)
			continue
		}
		preemptedForQueue[queue] = preemptedForQueue[queue].Add(reservation.Resource)
		template := r.newVictimTemplate(messages.PreemptForQueuePriority, reservation.App)
		for _, container := range containers {
			r.selectContainer(container, template)
		}
		r.totalPreemptionAllowed = r.totalPreemptionAllowed.Sub(sumResources(containers))
	}
}

// findLowerPriorityContainers collects non-AM containers on node whose queue has a lower priority than that
// of reservation, until reservation would fit. As in Hadoop, it starts with the highest of those priorities,
// and with the oldest containers.
func (r *round) findLowerPriorityContainers(
	reservation *scheduler.Reservation, node *scheduler.Node,
) (containers []*scheduler.Container, isEnough bool) {
	available := node.Unallocated
	allowed := r.totalPreemptionAllowed
	sorted := slices.SortedStableFunc(node.Containers(), func(a, b *scheduler.Container) int {
		return cmp.Or(compareQueuePriority(a.App, b.App), cmp.Compare(a.CreatedAt, b.CreatedAt))
	})
	for _, container := range sorted {
		if r.calculator.FitsIn(reservation.Resource, available) {
			break
		}
		if container.IsAM || compareQueuePriority(reservation.App, container.App) >= 0 {
			continue
		}
		if r.compareResources(allowed, container.Resource) >= 0 {
			containers = append(containers, container)
			available = available.Add(container.Resource)
			allowed = allowed.Sub(container.Resource)
		}
	}
	return containers, r.calculator.FitsIn(reservation.Resource, available)
}

// tryMoveReservation moves reservation to the first unreserved node on which enough can be preempted for it.
// The move is immediate, so later selectors see it. A reservation moves at most once, because Hadoop keeps
// looking it up on its original node.
func (r *round) tryMoveReservation(reservation *scheduler.Reservation) {
	if r.isDryRun || !r.config.QueuePriority.AllowMoveReservation || reservation.Moved {
		return
	}
	if reservation.Request.RelaxLocalityDisabled || reservation.RequestedPartition != reservation.Node.Partition {
		return
	}
	for _, node := range r.cluster.Nodes() {
		if node.Partition != reservation.RequestedPartition || node.Reservation != nil {
			continue
		}
		if _, isEnough := r.findLowerPriorityContainers(reservation, node); isEnough {
			r.cluster.MoveReservation(reservation, node)
			return
		}
	}
}

// effectivePriority returns the priority of queue among its siblings, which is 0 unless its parent orders
// its children by priority.
func effectivePriority(queue *capacity.Queue) int32 {
	if queue.Parent == nil || !queue.Parent.OrderChildrenByPriority {
		return 0
	}
	return queue.Priority
}

// compareQueuePriority orders applications by descending queue priority. It compares the two children of
// the lowest common ancestor of their queues.
func compareQueuePriority(a, b *scheduler.App) int {
	for queueA := capacity.LookupAttempt(a).LeafQueue; queueA != nil; queueA = queueA.Parent {
		for queueB := capacity.LookupAttempt(b).LeafQueue; queueB != nil; queueB = queueB.Parent {
			if queueA.Parent == queueB.Parent {
				return cmp.Compare(effectivePriority(queueB), effectivePriority(queueA))
			}
		}
	}
	return 0
}

// hasLowerPriorityQueue reports whether compareQueuePriority orders app before the applications of some queue.
func hasLowerPriorityQueue(app *scheduler.App) bool {
	for queue := capacity.LookupAttempt(app).LeafQueue; queue.Parent != nil; queue = queue.Parent {
		for _, sibling := range queue.Parent.Children {
			if effectivePriority(sibling) < effectivePriority(queue) {
				return true
			}
		}
	}
	return false
}
