package proportional

import (
	"github.com/yarnlab/yarnlab/scheduler"
)

// idealShareKind selects the variant of the ideal shares that a selector uses.
type idealShareKind struct {
	countReservedAsPending bool // See [Config.CountReservedAsPending].
	balanceQueues          bool // See [Config.BalanceQueues].
}

// computeToBePreempted computes the ideal shares, and then toBePreempted for every leaf in every partition,
// as Hadoop's PreemptableResourceCalculator does. toBePreempted is zero within the dead zone. Otherwise it
// is the excess over the ideal share, scaled down to the round's limit and by NaturalTerminationFactor.
func (r *round) computeToBePreempted(kind idealShareKind) {
	r.idealShareCalculator.ResourceCalculator = r.calculator
	r.idealShareCalculator.BalanceQueues = kind.balanceQueues
	for _, partition := range r.cluster.Partitions() {
		for _, queue := range r.queues {
			state := queue.partitionState(partition)
			state.AssignablePending = state.pendingDeductReserved
			if kind.countReservedAsPending {
				state.AssignablePending = state.Pending
			}
		}
		root := r.rootQueue().partitionState(partition)
		r.idealShareCalculator.ComputeIdealAssignment(&root.Queue, partition.TotalResource)
		for _, parent := range r.queues {
			r.assignPreemptionToChildren(parent, partition, kind)
		}
	}
}

func (r *round) assignPreemptionToChildren(parent *queueSnapshot, partition *scheduler.Partition, kind idealShareKind) {
	const notComputed = -1
	scalingFactor := float32(notComputed) // Most parents have no child that needs it.
	total := parent.partitionState(partition).IdealAssigned
	for _, child := range parent.children {
		state := child.partitionState(partition)
		state.toBePreempted = resources{}
		if !child.source.Leaf || state.PreemptionDisabled || r.isInDeadZone(state) {
			continue
		}
		if scalingFactor < 0 {
			scalingFactor = r.computeScalingFactor(parent, partition)
		}
		state.toBePreempted = scheduler.MultiplyAndRoundDown(r.computeExcess(state, total), float64(scalingFactor))
		if !kind.countReservedAsPending && r.isPositive(state.toBePreempted) {
			state.toBePreempted = r.calculator.MultiplyAndNormalizeUp(
				state.toBePreempted, r.config.NaturalTerminationFactor, resources{MemoryMB: 1, VCores: 1})
		}
	}
}

// computeDeadZoneLimit returns the highest usage at which nothing is preempted from queue.
func (r *round) computeDeadZoneLimit(queue *tempQueue) resources {
	return scheduler.MultiplyAndRoundDown(queue.Guarantee, 1+r.config.MaxIgnoredOverCapacity)
}

func (r *round) isInDeadZone(queue *tempQueue) bool {
	return r.compareResources(queue.Used, r.computeDeadZoneLimit(queue)) <= 0
}

// computeExcess returns the usage of queue, without its killable containers, that is above both its ideal
// share and the part of its guarantee that it has demand for.
func (r *round) computeExcess(queue *tempQueue, total resources) resources {
	guaranteedDemand := r.calculator.Min(total, queue.Used.Add(queue.Pending), queue.Guarantee)
	minimumToKeep := r.calculator.Max(total, guaranteedDemand, queue.IdealAssigned)
	usedDeductKillable := queue.Used.Sub(queue.killable)
	if r.calculator.Compare(total, usedDeductKillable, minimumToKeep) > 0 {
		return usedDeductKillable.Sub(minimumToKeep)
	}
	return resources{}
}

// computeScalingFactor returns the fraction, at most 1, of the total excess of parent's children that fits in
// r.totalPreemptionAllowed. The excess of children in the dead zone counts, although none of it is preempted.
func (r *round) computeScalingFactor(parent *queueSnapshot, partition *scheduler.Partition) float32 {
	total := parent.partitionState(partition).IdealAssigned
	var totalExcess resources
	for _, child := range parent.children {
		state := child.partitionState(partition)
		if r.calculator.Compare(total, state.Used, state.IdealAssigned) > 0 {
			totalExcess = totalExcess.Add(state.Used.Sub(state.IdealAssigned))
		}
	}
	if r.calculator.Compare(total, totalExcess, r.totalPreemptionAllowed) > 0 {
		return r.calculator.DivideShares(total, r.totalPreemptionAllowed, totalExcess)
	}
	return 1
}

// deductSelectedCandidate subtracts a selection of an earlier selector from toBePreempted. It reproduces a
// Hadoop defect: a selection that covers all of toBePreempted is not subtracted, so that amount is preempted
// twice.
func (r *round) deductSelectedCandidate(toBePreempted *resources, selected candidate) {
	if r.calculator.Compare(selected.partition.TotalResource, *toBePreempted, selected.resource) > 0 {
		*toBePreempted = toBePreempted.Sub(selected.resource)
	}
}

// preemptionTarget is the amount that remains to be selected from one leaf. Copies share toObtain.
type preemptionTarget struct {
	// toObtain is Hadoop's resToObtainByPartition. An entry is deleted when it has been met.
	toObtain        map[*scheduler.Partition]resources
	conservativeDRF bool
}

func (r *round) newPreemptionTarget(leaf *queueSnapshot) preemptionTarget {
	target := preemptionTarget{conservativeDRF: r.config.ConservativeDRF}
	for _, partition := range r.cluster.Partitions() {
		toBePreempted := leaf.partitionState(partition).toBePreempted
		if !r.isPositive(toBePreempted) {
			continue
		}
		if target.toObtain == nil {
			target.toObtain = map[*scheduler.Partition]resources{}
		}
		target.toObtain[partition] = toBePreempted
	}
	return target
}

func (t preemptionTarget) isMet() bool { return len(t.toObtain) == 0 }

// tryDeductFromTarget subtracts candidate from target and from r.totalPreemptionAllowed, like Hadoop's
// tryPreemptContainerAndDeductResToObtain. It returns false if candidate does not reduce target, or exceeds
// r.totalPreemptionAllowed. The candidate may be much larger than target.
func (r *round) tryDeductFromTarget(target preemptionTarget, candidate candidate) bool {
	toObtain, ok := target.toObtain[candidate.partition]
	if !ok {
		return false
	}
	// A resource type with nothing to obtain becomes negative, so that it cannot keep the target unmet.
	for i := range r.calculator.DimensionCount() {
		if toObtain.AmountAt(i) == 0 {
			toObtain.SetAmount(i, -1)
		}
	}
	var zero resources
	remaining := toObtain.Sub(candidate.resource)
	reducesTarget := r.compareResources(remaining.Max(zero), toObtain.Max(zero)) < 0
	if target.conservativeDRF {
		reducesTarget = !r.calculator.IsAnyMajorResourceZeroOrNegative(toObtain)
	}
	if !reducesTarget || !r.calculator.FitsIn(candidate.resource, r.totalPreemptionAllowed) {
		return false
	}
	r.totalPreemptionAllowed = r.totalPreemptionAllowed.Sub(candidate.resource)
	if r.isPositive(remaining) {
		target.toObtain[candidate.partition] = remaining
	} else {
		delete(target.toObtain, candidate.partition)
	}
	return true
}
