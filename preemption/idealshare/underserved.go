package idealshare

import (
	"cmp"
	"container/heap"
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// zeroGuaranteeRatio is the idealOfGuaranteed of every queue without a guarantee, so that they all tie.
const zeroGuaranteeRatio = math.MaxInt32

// isMoreUnderserved orders queues by idealOfGuaranteed, as Hadoop's TQComparator does. Priority takes
// precedence, except that a queue that has its guarantee never precedes one that does not.
func isMoreUnderserved(a, b *Queue) bool {
	if a.Priority != b.Priority && (a.idealOfGuaranteed < 1) == (b.idealOfGuaranteed < 1) {
		return a.Priority > b.Priority
	}
	return cmp.Less(a.idealOfGuaranteed, b.idealOfGuaranteed)
}

// underservedHeap holds the siblings with unmet demand, the most underserved first. It must be a
// binary heap like Hadoop's: the order in which tied queues are popped decides which of them is
// assigned the last megabyte.
type underservedHeap struct {
	queues []*Queue

	guaranteeSum messages.Resources
	// nonZeroCapacityCount is the number of queues whose AbsoluteCapacity is not zero.
	nonZeroCapacityCount int
	// roundedToZeroCounts is, by resource type, the number of those whose Guarantee is zero.
	roundedToZeroCounts [messages.DimensionCount]int
}

func (h *underservedHeap) Len() int           { return len(h.queues) }
func (h *underservedHeap) Less(i, j int) bool { return isMoreUnderserved(h.queues[i], h.queues[j]) }
func (h *underservedHeap) Swap(i, j int)      { h.queues[i], h.queues[j] = h.queues[j], h.queues[i] }
func (h *underservedHeap) Push(queue any)     { h.queues = append(h.queues, queue.(*Queue)) }

func (h *underservedHeap) Pop() any {
	last := h.queues[len(h.queues)-1]
	h.queues = h.queues[:len(h.queues)-1]
	return last
}

func (h *underservedHeap) pushQueue(queue *Queue) {
	heap.Push(h, queue)
	h.updateTotals(queue, 1)
}

func (h *underservedHeap) popQueue() *Queue {
	queue := heap.Pop(h).(*Queue)
	h.updateTotals(queue, -1)
	return queue
}

// updateTotals adds queue to the sum and the counts if sign is 1, and subtracts it if sign is -1.
func (h *underservedHeap) updateTotals(queue *Queue, sign int) {
	h.guaranteeSum = h.guaranteeSum.Add(queue.Guarantee.MultiplyBy(int64(sign)))
	if queue.AbsoluteCapacity == 0 {
		return
	}
	h.nonZeroCapacityCount += sign
	for i := range h.roundedToZeroCounts {
		if queue.Guarantee.AmountAt(i) == 0 {
			h.roundedToZeroCounts[i] += sign
		}
	}
}

// offerWeights holds the denominators that split the unassigned resources of one iteration among the
// queues that were in the heap at its start.
type offerWeights struct {
	queueCount int
	// guaranteeSum is zero for a resource type that is split evenly.
	guaranteeSum messages.Resources
	// useCapacity is true for a resource type that is split by AbsoluteCapacity.
	useCapacity [messages.DimensionCount]bool
	capacitySum float32
}

func (h *underservedHeap) computeWeights() offerWeights {
	weights := offerWeights{queueCount: len(h.queues)}
	if h.nonZeroCapacityCount == 0 || h.queues[0].idealOfGuaranteed == zeroGuaranteeRatio {
		return weights
	}
	weights.guaranteeSum = h.guaranteeSum
	for i := range weights.useCapacity {
		weights.useCapacity[i] = h.roundedToZeroCounts[i] > 0 && h.guaranteeSum.AmountAt(i) != 0
		if weights.useCapacity[i] && weights.capacitySum == 0 {
			for _, queue := range h.queues {
				weights.capacitySum += queue.AbsoluteCapacity
			}
		}
	}
	return weights
}

// computeOffer returns the part of unassigned that is offered to queue.
func (w *offerWeights) computeOffer(
	calculator scheduler.ResourceCalculator, unassigned messages.Resources, queue *Queue,
) messages.Resources {
	if !calculator.Dominant {
		const memoryDimension = 0
		weight := w.computeNormalizedGuarantee(queue, memoryDimension)
		return calculator.MultiplyAndNormalizeUp(unassigned, weight, messages.Resources{MemoryMB: 1})
	}
	offer := unassigned
	for i := range calculator.DimensionCount() {
		amount := float64(unassigned.AmountAt(i)) * w.computeNormalizedGuarantee(queue, i)
		offer.SetAmount(i, scheduler.TruncateToInt64(math.Ceil(amount)))
	}
	return offer
}

// computeNormalizedGuarantee returns the weight of queue, in [0, 1], for one resource type. It divides
// in float32, as Hadoop does.
func (w *offerWeights) computeNormalizedGuarantee(queue *Queue, dimension int) float64 {
	guaranteeSum := w.guaranteeSum.AmountAt(dimension)
	switch {
	case w.useCapacity[dimension]:
		return float64(queue.AbsoluteCapacity / w.capacitySum)
	case guaranteeSum == 0:
		return float64(1 / float32(w.queueCount))
	}
	return float64(scheduler.DivideSafelyAsFloat(queue.Guarantee.AmountAt(dimension), guaranteeSum))
}
