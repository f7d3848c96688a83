package executor

import (
	"sync"
	"time"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	// timerResolution is the shortest sleep of an idle Go process.
	timerResolution = time.Millisecond
	// maxDelay bounds the result of [Clock.ComputeDelay], so that a distant time does not overflow a time.Duration.
	maxDelay = time.Hour
	// maxDriftRate is the greatest relative difference between the rates of two hosts' monotonic clocks.
	maxDriftRate = 0.001
)

// Anchor defines the emulated clock from the time at which a process receives it. The clock advances at Speed until
// it reaches Limit, and is never slower than MinSpeed. At a fixed speed the two speeds are equal, and Limit is zero.
type Anchor struct {
	// Sequence orders the anchors of a run.
	Sequence uint64
	// FirstSequence is that of the first anchor since the parameters last changed.
	FirstSequence uint64
	// Time is the emulated time in milliseconds. It keeps the fraction, which matters at a low speed.
	Time            float64
	Speed, MinSpeed float64
	Limit           messages.Time
}

// Clock extrapolates the latest [Anchor] with the monotonic clock of this process, so hosts need no common time. It
// never goes backwards, and is safe for concurrent use.
type Clock struct {
	mutex        sync.Mutex
	anchor       Anchor
	receiveTime  time.Time
	latestTime   float64
	readWallTime func() time.Time
}

// NewClock returns a clock that is stopped at initialTime until it gets an anchor.
func NewClock(initialTime messages.Time) *Clock {
	return &Clock{anchor: Anchor{Time: float64(initialTime)}, readWallTime: time.Now}
}

// SetAnchor makes anchor the current one, unless the clock has had a later one. An anchor with unchanged parameters
// sets the clock back only by what drift can explain, so that a process whose input is delayed still sees its lateness.
func (c *Clock) SetAnchor(anchor Anchor) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if anchor.Sequence <= c.anchor.Sequence {
		return
	}
	wallTime := c.readWallTime()
	if anchor.FirstSequence == c.anchor.FirstSequence {
		minElapsed := c.computeElapsedMs(wallTime) * c.anchor.MinSpeed * (1 - maxDriftRate)
		anchor.Time = max(anchor.Time, c.anchor.Time+minElapsed)
	}
	c.anchor = anchor
	c.receiveTime = wallTime
}

// CreateAnchor continues from the current time with other parameters, and returns the new anchor.
func (c *Clock) CreateAnchor(speed, minSpeed float64, limit messages.Time) Anchor {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	wallTime := c.readWallTime()
	now := c.advanceToWallTime(wallTime)
	c.anchor.Sequence++
	if speed != c.anchor.Speed || minSpeed != c.anchor.MinSpeed || limit != c.anchor.Limit {
		c.anchor.FirstSequence = c.anchor.Sequence
	}
	c.anchor.Time = now
	c.anchor.Speed = speed
	c.anchor.MinSpeed = minSpeed
	c.anchor.Limit = limit
	c.receiveTime = wallTime
	return c.anchor
}

// Now returns the emulated time.
func (c *Clock) Now() messages.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return messages.Time(c.advanceToWallTime(c.readWallTime()))
}

// Limit returns the Limit of the current anchor.
func (c *Clock) Limit() messages.Time {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.anchor.Limit
}

// AdvanceTo sets the clock to target, if that is later.
func (c *Clock) AdvanceTo(target messages.Time) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latestTime = max(c.latestTime, float64(target))
}

// ComputeDelay returns the wall-clock time until the clock reaches target with the current anchor.
func (c *Clock) ComputeDelay(target messages.Time) time.Duration {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	speed := c.anchor.MinSpeed
	if target <= c.anchor.Limit {
		speed = c.anchor.Speed
	}
	if speed == 0 {
		return maxDelay
	}
	sinceAnchor := (float64(target) - c.anchor.Time) / speed * float64(time.Millisecond)
	elapsed := c.readWallTime().Sub(c.receiveTime)
	return time.Duration(min(sinceAnchor-float64(elapsed), float64(maxDelay)))
}

func (c *Clock) computeElapsedMs(wallTime time.Time) float64 {
	return float64(wallTime.Sub(c.receiveTime)) / float64(time.Millisecond)
}

func (c *Clock) advanceToWallTime(wallTime time.Time) float64 {
	elapsedMs := c.computeElapsedMs(wallTime)
	limited := min(c.anchor.Time+elapsedMs*c.anchor.Speed, float64(c.anchor.Limit))
	c.latestTime = max(c.latestTime, limited, c.anchor.Time+elapsedMs*c.anchor.MinSpeed)
	return c.latestTime
}
