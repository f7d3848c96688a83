package executor

import (
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/messages"
)

func TestClockExtrapolatesAnchors(t *testing.T) {
	wallTime := time.Unix(0, 0)
	clock := NewClock(0)
	clock.readWallTime = func() time.Time { return wallTime }
	assertTimeAfter := func(description string, elapsed time.Duration, expected messages.Time) {
		t.Helper()
		wallTime = wallTime.Add(elapsed)
		if actual := clock.Now(); actual != expected {
			t.Errorf("%s: time %d, expected %d", description, actual, expected)
		}
	}
	assertTimeAfter("without an anchor", time.Second, 0)

	clock.SetAnchor(Anchor{Sequence: 2, Time: 1000, Speed: 10, MinSpeed: 10})
	if actual := clock.ComputeDelay(3000); actual != 200*time.Millisecond {
		t.Errorf("delay %s, expected 200ms", actual)
	}
	assertTimeAfter("at a fixed speed", time.Second, 11000)
	clock.SetAnchor(Anchor{Sequence: 1, Time: 50000})
	assertTimeAfter("after an outdated anchor", time.Second, 21000)
	clock.SetAnchor(Anchor{Sequence: 3, Time: 5000, Speed: 10, MinSpeed: 10})
	assertTimeAfter("after an anchor that was delayed", time.Second, 30980) // 20 ms may be drift.
	clock.SetAnchor(Anchor{Sequence: 4, FirstSequence: 4, Time: 30000, Speed: 1, MinSpeed: 1})
	assertTimeAfter("when a lower speed arrives late", 0, 30980)
	assertTimeAfter("at the lower speed", time.Second, 31000)

	clock.CreateAnchor(100, 1, 31500)
	assertTimeAfter("before the limit", 2*time.Millisecond, 31200)
	assertTimeAfter("at the limit", 98*time.Millisecond, 31500)
	assertTimeAfter("long after the limit", 1900*time.Millisecond, 33000)

	clock.CreateAnchor(0, 0, 0)
	assertTimeAfter("paused", time.Minute, 33000)
	if actual := clock.ComputeDelay(messages.Never); actual != maxDelay {
		t.Errorf("delay %s while paused, expected %s", actual, maxDelay)
	}
}
