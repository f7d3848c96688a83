package liveruntime

import (
	"fmt"
	"time"

	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// maxTrustedStall is the greatest lateness of a run that is not overloaded, in heartbeat intervals.
const maxTrustedStall = 10

// loadMonitor sums the measurements of all processes, over the whole run and over a recent window.
type loadMonitor struct {
	heartbeatInterval messages.Duration
	total             executor.Measurements
	// maxWallLateness is the greatest lateness at a fixed speed, in wall-clock time.
	maxWallLateness time.Duration

	window              executor.Measurements
	windowStartTime     messages.Time
	windowStartWallTime time.Time
	lastWindow          live.Load
}

func (m *loadMonitor) addMeasurements(measurements *executor.Measurements, speed live.Speed) {
	m.total.AddMeasurements(measurements)
	m.window.AddMeasurements(measurements)
	wallLateness := float64(measurements.SumLateness().Max) * float64(time.Millisecond) / float64(speed)
	m.maxWallLateness = max(m.maxWallLateness, time.Duration(wallLateness))
}

// startWindow ends the current window, which becomes lastWindow.
func (m *loadMonitor) startWindow(now messages.Time, wallTime time.Time) {
	m.lastWindow = live.Load{
		AchievedSpeed: computeSpeed(now-m.windowStartTime, wallTime.Sub(m.windowStartWallTime)),
		Roles:         summarizeRoles(&m.window),
		Overload:      m.describeOverload(),
	}
	m.window = executor.Measurements{}
	m.windowStartTime = now
	m.windowStartWallTime = wallTime
}

// describeOverload returns why the run so far was too late for its results to be trusted, or "" if it was not.
func (m *loadMonitor) describeOverload() string {
	lateness := m.total.SumLateness()
	quantile := lateness.ComputeQuantile(onTimeQuantile)
	if quantile <= m.heartbeatInterval && lateness.Max <= maxTrustedStall*m.heartbeatInterval {
		return ""
	}
	return fmt.Sprintf("messages and timers were handled up to %g s late, and %g s at the 99th percentile, "+
		"with a heartbeat interval of %g s", messages.ConvertToSeconds(lateness.Max),
		messages.ConvertToSeconds(quantile), messages.ConvertToSeconds(m.heartbeatInterval))
}

func summarizeRoles(measurements *executor.Measurements) (roles []live.RoleLoad) {
	const microsecondsPerMs = 1000
	for kind := messages.RoleDriver; kind <= messages.RoleAM; kind++ {
		measured := &measurements.Roles[kind]
		roles = append(roles, live.RoleLoad{
			Role:            kind.String(),
			HandledCount:    measured.Latency.Count,
			MaxMailboxDepth: measured.MaxMailboxDepth,
			Latency: live.Latency{
				P50: float64(measured.Latency.ComputeQuantile(0.5)) / microsecondsPerMs,
				P99: float64(measured.Latency.ComputeQuantile(0.99)) / microsecondsPerMs,
				Max: float64(measured.Latency.Max) / microsecondsPerMs,
			},
			Lateness: summarizeLateness(&measured.Lateness),
		})
	}
	return roles
}

func summarizeLateness(lateness *executor.Histogram) live.Lateness {
	return live.Lateness{P50: lateness.ComputeQuantile(0.5), P99: lateness.ComputeQuantile(0.99), Max: lateness.Max}
}
