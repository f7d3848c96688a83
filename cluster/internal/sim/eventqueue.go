package sim

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// delivery is a message in flight, or a timer.
type delivery struct {
	message    messages.Message
	from, to   messages.Addr
	generation uint32 // For a timer, the generation of the role that set it; 0 for a message.
	nextIndex  int32  // The next entry of eventQueue.pool in the same wheel slot, or in the free list.
}

const (
	// bucketDuration is the time range of an overflowBucket, in milliseconds.
	bucketDuration = 1 << 11
	// wheelSize is the number of one-millisecond slots. The wheel covers the current bucket and the next.
	wheelSize = 2 * bucketDuration
	// wordBits is the number of slots per word of eventQueue.occupiedSlots.
	wordBits            = 64
	initialPoolCapacity = 256
)

// eventQueue is a priority queue of deliveries, ordered by time and then by insertion. Deliveries before horizon are on
// a timing wheel. Later ones are appended to an overflowBucket. A bucket moves to the wheel as soon as horizon passes
// it, before any other delivery can be pushed to its slots, which preserves the insertion order.
type eventQueue struct {
	now           messages.Time
	horizon       messages.Time // The end of the bucket after the current one.
	pool          []delivery    // The entries of the slots' linked lists. Index 0 means none.
	freeIndex     int32         // The head of the free list in pool.
	slots         [wheelSize]struct{ headIndex, tailIndex int32 }
	occupiedSlots [wheelSize / wordBits]uint64 // A bitmap of the non-empty slots.
	wheelCount    int                          // The number of deliveries on the wheel.
	buckets       []*overflowBucket            // In ascending order of number.
	freeBuckets   []*overflowBucket
}

// overflowBucket holds, in insertion order, the deliveries whose time divided by bucketDuration is number.
type overflowBucket struct {
	number       int64
	earliestTime messages.Time
	entries      []timedDelivery
}

type timedDelivery struct {
	time     messages.Time
	delivery delivery
}

func newEventQueue() *eventQueue {
	return &eventQueue{pool: make([]delivery, 1, initialPoolCapacity), horizon: wheelSize}
}

// pushDelivery schedules entry for time, which must not be before now.
func (q *eventQueue) pushDelivery(time messages.Time, entry delivery) {
	if time >= q.horizon {
		bucket := q.findOrCreateBucket(time)
		bucket.earliestTime = min(bucket.earliestTime, time)
		bucket.entries = append(bucket.entries, timedDelivery{time: time, delivery: entry})
		return
	}
	poolIndex := q.freeIndex
	if poolIndex == 0 {
		poolIndex = int32(len(q.pool))
		q.pool = append(q.pool, entry)
	} else {
		q.freeIndex = q.pool[poolIndex].nextIndex
		q.pool[poolIndex] = entry
	}
	q.wheelCount++
	slotIndex := uint(time) % wheelSize
	slot := &q.slots[slotIndex]
	if slot.headIndex == 0 {
		slot.headIndex = poolIndex
		q.occupiedSlots[slotIndex/wordBits] |= 1 << (slotIndex % wordBits)
	} else {
		q.pool[slot.tailIndex].nextIndex = poolIndex
	}
	slot.tailIndex = poolIndex
}

func (q *eventQueue) findOrCreateBucket(time messages.Time) *overflowBucket {
	number := time / bucketDuration
	// In a busy run the bucket numbers are consecutive, so the index needs no search.
	if index := number - q.horizon/bucketDuration; index < int64(len(q.buckets)) && q.buckets[index].number == number {
		return q.buckets[index]
	}
	index, found := slices.BinarySearchFunc(q.buckets, number, func(bucket *overflowBucket, target int64) int {
		return cmp.Compare(bucket.number, target)
	})
	if !found {
		bucket := q.allocateBucket()
		bucket.number = number
		bucket.earliestTime = messages.Never
		q.buckets = slices.Insert(q.buckets, index, bucket)
	}
	return q.buckets[index]
}

func (q *eventQueue) allocateBucket() *overflowBucket {
	lastIndex := len(q.freeBuckets) - 1
	if lastIndex < 0 {
		return new(overflowBucket)
	}
	bucket := q.freeBuckets[lastIndex]
	q.freeBuckets = q.freeBuckets[:lastIndex]
	return bucket
}

// advanceClock sets now to time, which must not be after peekNextTime.
func (q *eventQueue) advanceClock(time messages.Time) {
	q.now = time
	if time+bucketDuration < q.horizon {
		return
	}
	q.horizon = time - time%bucketDuration + wheelSize
	for len(q.buckets) > 0 && q.buckets[0].earliestTime < q.horizon {
		bucket := q.buckets[0]
		for i := range bucket.entries {
			q.pushDelivery(bucket.entries[i].time, bucket.entries[i].delivery)
		}
		clear(bucket.entries)
		bucket.entries = bucket.entries[:0]
		q.buckets = q.buckets[1:]
		q.freeBuckets = append(q.freeBuckets, bucket)
	}
}

// popDueDelivery moves the next delivery that is due at now into result. It returns false if there is none.
func (q *eventQueue) popDueDelivery(result *delivery) bool {
	slotIndex := uint(q.now) % wheelSize
	slot := &q.slots[slotIndex]
	poolIndex := slot.headIndex
	if poolIndex == 0 {
		return false
	}
	entry := &q.pool[poolIndex]
	*result = *entry
	q.wheelCount--
	slot.headIndex = entry.nextIndex
	if slot.headIndex == 0 {
		q.occupiedSlots[slotIndex/wordBits] &^= 1 << (slotIndex % wordBits)
	}
	entry.message = nil
	entry.nextIndex = q.freeIndex
	q.freeIndex = poolIndex
	return true
}

// peekNextTime returns the time of the earliest delivery, or Never if the queue is empty.
func (q *eventQueue) peekNextTime() messages.Time {
	for time := q.now; q.wheelCount > 0; {
		slotIndex := uint(time) % wheelSize
		if word := q.occupiedSlots[slotIndex/wordBits] >> (slotIndex % wordBits); word != 0 {
			return time + messages.Time(bits.TrailingZeros64(word))
		}
		time += messages.Time(wordBits - slotIndex%wordBits)
	}
	if len(q.buckets) > 0 {
		return q.buckets[0].earliestTime
	}
	return messages.Never
}
