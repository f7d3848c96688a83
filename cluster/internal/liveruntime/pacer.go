package liveruntime

import (
	"time"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// maxSpeed keeps the clock far from overflowing. No machine sustains it.
	maxSpeed = 1e6

	initialAutoSpeed = 100
	minAutoSpeed     = 0.01
	// At each tick, the automatic speed becomes the achieved speed times one of these factors.
	speedIncreaseFactor = 1.5
	speedDecreaseFactor = 0.7
	// onTimeQuantile is the share of deliveries that must be handled within a quarter of a heartbeat interval.
	onTimeQuantile = 0.99
)

// autoPacer selects the speed of a run at live.AutoSpeed, from the lateness that the processes report.
//
// Feedback alone reacts too late to a process that the operating system deschedules. So the coordinator also limits the
// clock to a short lead over the slowest process; beyond that limit it advances in real time.
type autoPacer struct {
	speed       float64
	maxLateness messages.Duration
	// The interval since the last adjustment:
	lateness      executor.Histogram
	startTime     messages.Time
	startWallTime time.Time
}

func newAutoPacer(heartbeatInterval messages.Duration) autoPacer {
	return autoPacer{speed: initialAutoSpeed, maxLateness: max(heartbeatInterval/4, messages.Millisecond)}
}

// startInterval discards the measurements so far.
func (p *autoPacer) startInterval(now messages.Time, wallTime time.Time) {
	p.lateness = executor.Histogram{}
	p.startTime = now
	p.startWallTime = wallTime
}

// adjustSpeed sets the speed from the interval that ends now, and starts the next one. It builds on the speed that was
// achieved, so that the speed does not grow without bound while the limit holds the clock.
func (p *autoPacer) adjustSpeed(now messages.Time, wallTime time.Time) {
	achievedSpeed := computeSpeed(now-p.startTime, wallTime.Sub(p.startWallTime))
	if p.lateness.ComputeQuantile(onTimeQuantile) > p.maxLateness {
		p.speed = min(p.speed, achievedSpeed) * speedDecreaseFactor
	} else {
		// Below one millisecond per tick the achieved speed is not measurable, so real time is the least estimate.
		p.speed = max(achievedSpeed, min(p.speed, 1)) * speedIncreaseFactor
	}
	p.speed = min(max(p.speed, minAutoSpeed), maxSpeed)
	p.startInterval(now, wallTime)
}

func computeSpeed(emulated messages.Duration, wall time.Duration) float64 {
	return messages.ConvertToSeconds(emulated) / max(wall, time.Microsecond).Seconds()
}
