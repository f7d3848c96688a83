package proportional

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// selectIntraQueueCandidates is Hadoop's IntraQueueCandidatesSelector. Within each underserved leaf, it
// selects containers of the applications above their ideal shares, for the applications below theirs.
func (r *round) selectIntraQueueCandidates() {
	var assignments []*intraQueueAssignment
	partitions := r.cluster.Partitions()
	for i := range partitions {
		partition := partitions[(i+1)%len(partitions)] // The default partition, at index 0, is last.
		for _, leaf := range r.listUnderservedLeaves(partition) {
			assignments = append(assignments, r.computeIntraQueueAssignment(leaf, partition))
		}
	}
	for _, selected := range groupByApp(r.selected) {
		leaf := r.findLeaf(selected.app)
		if leaf == nil {
			continue
		}
		// A Hadoop defect: an earlier selection is deducted from every application of the leaf, and not only
		// from its owner. Less is therefore preempted within the leaf than was computed.
		if assignment := leaf.partitionState(selected.partition).intraQueue; assignment != nil {
			for _, app := range assignment.apps {
				r.deductSelectedCandidate(&app.actuallyToBePreempted, selected.candidate)
			}
		}
	}
	for _, assignment := range assignments {
		r.selectFromApps(assignment)
	}
}

// listUnderservedLeaves returns the leaves that are eligible for intra-queue preemption in partition, the most
// underserved first. A leaf is underserved if its demand exceeds its usage within its guarantee.
func (r *round) listUnderservedLeaves(partition *scheduler.Partition) (leaves []*queueSnapshot) {
	for _, leaf := range r.leaves {
		source := leaf.source
		isDisabled := source.PreemptionDisabled || source.IntraQueuePreemptionDisabled
		if leaf.partitionState(partition).UnderservedOrder == 0 || isDisabled || !r.hasPendingResources(leaf) {
			continue
		}
		if source.UsedCapacity(partition) >= r.config.IntraQueue.MinimumThreshold {
			leaves = append(leaves, leaf)
		}
	}
	slices.SortFunc(leaves, func(a, b *queueSnapshot) int {
		return cmp.Compare(a.partitionState(partition).UnderservedOrder, b.partitionState(partition).UnderservedOrder)
	})
	return leaves
}

// hasPendingResources reports whether leaf has pending resources in any partition, ignoring user limits.
func (r *round) hasPendingResources(leaf *queueSnapshot) bool {
	return slices.ContainsFunc(r.partitions, func(partition *scheduler.Partition) bool {
		return !leaf.source.PartitionUsage(partition).Pending.IsZero()
	})
}

// selectFromApps selects non-AM containers in preemption order. As in Hadoop, the target is the sum of
// actuallyToBePreempted over all applications, so the whole amount can be preempted from the first one.
func (r *round) selectFromApps(assignment *intraQueueAssignment) {
	var total resources
	for _, app := range assignment.apps {
		total = total.Add(app.actuallyToBePreempted)
	}
	target := preemptionTarget{
		toObtain:        map[*scheduler.Partition]resources{assignment.partition: total},
		conservativeDRF: r.config.IntraQueue.ConservativeDRF,
	}
	for _, app := range assignment.apps {
		if app.actuallyToBePreempted.IsZero() || target.isMet() {
			continue
		}
		for _, container := range r.listPreemptableContainers(app.source.App) {
			if container.IsAM {
				continue
			}
			if r.isProtectedByUserLimit(assignment.leaf, app.user, container) {
				break
			}
			if r.tryDeductFromTarget(target, newContainerCandidate(container)) {
				r.selectContainer(container, app.victimTemplate)
				app.user.remainingUsage = app.user.remainingUsage.Sub(container.Resource)
			}
		}
	}
}

// isProtectedByUserLimit reports whether preempting container would leave user at or below the user limit of
// the container's partition. A user therefore keeps one container more than the limit. PriorityFirst
// disables this protection.
func (r *round) isProtectedByUserLimit(leaf *queueSnapshot, user *tempUser, container *scheduler.Container) bool {
	assignment := leaf.partitionState(container.Node.Partition).intraQueue
	if r.config.IntraQueue.PriorityFirst || assignment == nil {
		return false
	}
	userInPartition := assignment.usersByName[container.App.User]
	if userInPartition == nil {
		return false
	}
	userLimit := userInPartition.limitDeductAM.Add(userInPartition.amUsed)
	return r.compareResources(user.remainingUsage.Sub(container.Resource), userLimit) <= 0
}
