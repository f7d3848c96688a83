// Package idealshare computes the resources that each queue would use if containers could be moved
// at no cost. Hadoop calls this value idealAssigned, and computes it in PreemptableResourceCalculator.
//
// From the root down, the ideal share of a parent is distributed among its children. Each child first
// keeps its usage up to its guarantee. The remainder is assigned iteratively, in proportion to the
// guarantees and always to the most underserved children, until it is exhausted or no child has unmet
// demand. The rounding and the iteration order match Hadoop's.
//
// The package is independent of the scheduler implementation: the caller builds the queue tree for one
// partition. It may import only scheduler and messages.
package idealshare

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Queue is the input and the result for one queue in one partition, like Hadoop's
// TempQueuePerPartition. A queue without usage or pending resources does not affect the result, and
// may be omitted from the tree.
type Queue struct {
	Guarantee, Max messages.Resources
	// AbsoluteCapacity is Guarantee as a fraction of the partition. It replaces Guarantee as the weight
	// for a resource type in which Guarantee was rounded down to zero.
	AbsoluteCapacity float32
	// Priority orders siblings that are both below, or both at or above, their guarantee. Higher is first.
	Priority int32
	// PreemptionDisabled marks a leaf whose ideal share is never below its usage.
	PreemptionDisabled bool

	// Used includes reservations. In a parent, Used, Pending and AssignablePending are the sums over
	// its children.
	Used    messages.Resources
	Pending messages.Resources
	// AssignablePending is the part of Pending that IdealAssigned may grow to cover. It is less than
	// Pending if the caller deducts the requests that have a reservation, which Used already includes.
	AssignablePending messages.Resources

	Children []*Queue

	// IdealAssigned is the result. It is left unchanged for a queue without a guarantee if the
	// siblings that have one leave no resources.
	IdealAssigned messages.Resources
	// UnderservedOrder is the position, from 1, at which the Calculator first visited the queue as
	// underserved, that is, with demand above its initial assignment. It is 0 for any other queue.
	UnderservedOrder int

	untouchableExtra  messages.Resources // Usage above Guarantee by leaves with PreemptionDisabled.
	idealOfGuaranteed float64            // IdealAssigned divided by Guarantee.
}

// Calculator computes ideal shares. It reuses its buffers, so repeated calls do not allocate.
type Calculator struct {
	ResourceCalculator scheduler.ResourceCalculator
	// BalanceQueues lets the ideal share of a leaf exceed both its guarantee and its usage, which
	// balances queues that are above their guarantees. If it is false, nothing is preempted for them.
	BalanceQueues bool

	underservedCount int // The last UnderservedOrder that was assigned.
	underserved      underservedHeap
	tiedQueues       []*Queue // The result buffer of popMostUnderservedQueues.
}

// ComputeIdealAssignment sets IdealAssigned for root and all its descendants. The value for root is
// its guarantee.
func (c *Calculator) ComputeIdealAssignment(root *Queue, partitionResource messages.Resources) {
	c.updateUntouchableExtra(root, partitionResource)
	root.IdealAssigned = root.Guarantee
	c.distributeRecursively(root)
}

// updateUntouchableExtra sets untouchableExtra in the subtree of queue, and returns the preemptable
// part of queue's usage above its guarantee.
func (c *Calculator) updateUntouchableExtra(queue *Queue, total messages.Resources) messages.Resources {
	extra := c.ResourceCalculator.Max(total, queue.Used.Sub(queue.Guarantee), messages.Resources{})
	var preemptable messages.Resources
	if len(queue.Children) == 0 && !queue.PreemptionDisabled {
		preemptable = extra
	}
	for _, child := range queue.Children {
		preemptable = preemptable.Add(c.updateUntouchableExtra(child, total))
	}
	queue.untouchableExtra = messages.Resources{}
	if c.ResourceCalculator.Compare(total, preemptable, extra) < 0 {
		queue.untouchableExtra = extra.Sub(preemptable)
	}
	return c.ResourceCalculator.Min(total, preemptable, extra)
}

// distributeRecursively distributes parent.IdealAssigned among the children that have a guarantee,
// then the remainder among those that have none, and repeats this for each child.
func (c *Calculator) distributeRecursively(parent *Queue) {
	if len(parent.Children) == 0 {
		return
	}
	remainder := c.computeFixpointAllocation(parent, parent.IdealAssigned, true)
	if c.ResourceCalculator.IsPositive(parent.IdealAssigned, remainder) {
		c.computeFixpointAllocation(parent, remainder, false)
	}
	for _, child := range parent.Children {
		c.distributeRecursively(child)
	}
}

// computeFixpointAllocation distributes unassigned among the children of parent that have a guarantee
// or, if hasGuarantee is false, among those that have none.
//
// The returned remainder reproduces a Hadoop defect: it deducts only the first accepted offer. Queues
// without a guarantee are therefore assigned resources that their siblings were assigned too, and too
// little is preempted from them.
func (c *Calculator) computeFixpointAllocation(
	parent *Queue, unassigned messages.Resources, hasGuarantee bool,
) (remainder messages.Resources) {
	calculator := c.ResourceCalculator
	total := parent.IdealAssigned
	unassigned = unassigned.Sub(c.initializeAssignments(parent, hasGuarantee))
	remainder = unassigned
	isFirstOffer := true
	for c.underserved.Len() > 0 && calculator.IsPositive(total, unassigned) {
		unassignedAtStart := unassigned
		weights := c.underserved.computeWeights()
		for _, queue := range c.popMostUnderservedQueues() {
			if !calculator.IsAnyMajorResourceAboveZero(unassigned) {
				break
			}
			offer := weights.computeOffer(calculator, unassignedAtStart, queue).Min(unassigned)
			accepted := c.acceptOffer(queue, offer, total)
			if calculator.IsPositive(total, accepted) {
				c.addUnderservedQueue(queue, total, hasGuarantee)
			}
			if isFirstOffer {
				remainder = unassigned.Sub(accepted)
				isFirstOffer = false
			}
			unassigned = unassigned.Sub(accepted).Max(messages.Resources{})
		}
	}
	for c.underserved.Len() > 0 {
		c.recordUnderservedOrder(c.underserved.popQueue())
	}
	return remainder
}

// initializeAssignments assigns each child its usage, capped at its guarantee plus untouchableExtra,
// and adds the children with more demand to c.underserved. It returns the sum of the assignments.
func (c *Calculator) initializeAssignments(parent *Queue, hasGuarantee bool) (assigned messages.Resources) {
	calculator := c.ResourceCalculator
	total := parent.IdealAssigned
	for _, queue := range parent.Children {
		if calculator.IsPositive(total, queue.Guarantee) != hasGuarantee {
			continue
		}
		queue.IdealAssigned = queue.Used
		if calculator.Compare(total, queue.Used, queue.Guarantee) > 0 {
			queue.IdealAssigned = queue.Guarantee.Min(queue.Used).Add(queue.untouchableExtra)
		}
		assigned = assigned.Add(queue.IdealAssigned)
		if calculator.Compare(total, queue.IdealAssigned, queue.Used.Add(queue.Pending)) < 0 {
			c.addUnderservedQueue(queue, total, hasGuarantee)
		}
	}
	return assigned
}

func (c *Calculator) addUnderservedQueue(queue *Queue, total messages.Resources, hasGuarantee bool) {
	queue.idealOfGuaranteed = zeroGuaranteeRatio
	if hasGuarantee {
		ratio := c.ResourceCalculator.DivideShares(total, queue.IdealAssigned, queue.Guarantee)
		queue.idealOfGuaranteed = float64(ratio)
	}
	c.underserved.pushQueue(queue)
}

// popMostUnderservedQueues removes and returns the first queue of c.underserved and all that tie with
// it. The slice is valid until the next call.
func (c *Calculator) popMostUnderservedQueues() []*Queue {
	c.tiedQueues = c.tiedQueues[:0]
	for {
		queue := c.underserved.popQueue()
		c.recordUnderservedOrder(queue)
		c.tiedQueues = append(c.tiedQueues, queue)
		if c.underserved.Len() == 0 {
			return c.tiedQueues
		}
		if next := c.underserved.queues[0]; isMoreUnderserved(queue, next) {
			c.recordUnderservedOrder(next)
			return c.tiedQueues
		}
	}
}

func (c *Calculator) recordUnderservedOrder(queue *Queue) {
	if queue.UnderservedOrder == 0 {
		c.underservedCount++
		queue.UnderservedOrder = c.underservedCount
	}
}

// acceptOffer adds the part of offer that is within the demand and the maximum of queue to its
// IdealAssigned, and returns that part.
func (c *Calculator) acceptOffer(queue *Queue, offer, total messages.Resources) messages.Resources {
	calculator := c.ResourceCalculator
	var zero messages.Resources
	accepted := calculator.Min(total, offer, queue.Used.Add(queue.AssignablePending).Sub(queue.IdealAssigned))
	accepted = accepted.Min(queue.Max.Sub(queue.IdealAssigned).Max(zero))
	if !c.BalanceQueues && len(queue.Children) == 0 {
		maxIncrease := calculator.Max(total, queue.Used, queue.Guarantee).Sub(queue.IdealAssigned)
		accepted = calculator.Min(total, accepted, calculator.Max(total, maxIncrease, zero))
	}
	accepted = accepted.Max(zero).Min(offer)
	queue.IdealAssigned = queue.IdealAssigned.Add(accepted)
	return accepted
}
