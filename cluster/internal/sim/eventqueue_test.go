package sim

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

func TestEventQueueOrdersByTimeThenInsertion(t *testing.T) {
	const maxEntryCount = 2000
	type testEntry struct {
		time           messages.Time
		insertionIndex int
	}
	delays := []messages.Duration{1, 3, 100, bucketDuration, wheelSize - 1, wheelSize + 1, 5 * wheelSize}
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		queue := newEventQueue()
		var expected, actual []testEntry
		pushRandomEntry := func() {
			time := queue.now + delays[random.IntN(len(delays))] - random.Int64N(2)
			queue.pushDelivery(time, delivery{message: len(expected)})
			expected = append(expected, testEntry{time: time, insertionIndex: len(expected)})
		}
		pushRandomEntry()
		for queue.peekNextTime() < messages.Never {
			queue.advanceClock(queue.peekNextTime())
			var popped delivery
			for queue.popDueDelivery(&popped) {
				actual = append(actual, testEntry{time: queue.now, insertionIndex: popped.message.(int)})
				for range min(1+random.IntN(2), maxEntryCount-len(expected)) {
					pushRandomEntry()
				}
			}
		}
		slices.SortStableFunc(expected, func(a, b testEntry) int { return cmp.Compare(a.time, b.time) })
		if !slices.Equal(actual, expected) {
			t.Errorf("seed %d: deliveries were not popped in order of time and insertion", seed)
		}
	}
}
