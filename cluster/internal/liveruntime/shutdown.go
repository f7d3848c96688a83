package liveruntime

import (
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
)

const bytesPerMB = 1 << 20

// processStats is what one process reports at the end of the run.
type processStats struct {
	Usage         live.ProcessUsage
	SlowConsumers int64
	Reconnects    int64
	FramesUnsent  int64
}

func measureProcessStats(c *connection, components live.ComponentSet) *processStats {
	cpuTime, peakMemoryBytes := rundir.MeasureProcessUsage()
	return &processStats{
		Usage: live.ProcessUsage{
			Components:   components.String(),
			CPUSeconds:   roundToMilliseconds(cpuTime),
			PeakMemoryMB: peakMemoryBytes / bytesPerMB,
		},
		SlowConsumers: c.conn.SlowConsumerCount(),
		Reconnects:    c.conn.ReconnectCount(),
		FramesUnsent:  c.unsent.Load(),
	}
}

// roundToMilliseconds returns duration in seconds, with three decimal digits.
func roundToMilliseconds(duration time.Duration) float64 {
	return duration.Round(time.Millisecond).Seconds()
}

// shutDownProcesses tells every process that the run has ended, and returns the stats of the run.
func (c *coordinator) shutDownProcesses() live.Stats {
	c.collectProcessStats()
	stats := live.Stats{
		MessagesSent:      c.load.total.SentCount,
		Speed:             c.options.Speed.String(),
		Lateness:          summarizeLateness(c.load.total.SumLateness()),
		MaxClockLagS:      roundToMilliseconds(c.load.maxWallLateness),
		Roles:             summarizeRoles(&c.load.total),
		MessagesRejected:  c.load.total.RejectedCount,
		MailboxOverflows:  c.load.total.OverflowCount,
		ProcessesReplaced: c.replacedCount,
	}
	if c.local != nil {
		c.stopLocal()
		c.shards[0].stats = measureProcessStats(c.hostConnection, 0) // An overloaded host may not have replied.
		stats.MessagesRejected += c.gateway.rejectedCount.Load()
	}
	for i, s := range c.shards {
		if s.stats == nil {
			continue
		}
		stats.SlowConsumers += s.stats.SlowConsumers
		stats.Reconnects += s.stats.Reconnects
		stats.FramesUnsent += s.stats.FramesUnsent
		if i > 0 {
			stats.Processes = append(stats.Processes, s.stats.Usage)
		}
	}
	if stats.SlowConsumers+stats.Reconnects > 0 {
		c.log.Warn().Int64("slow_consumers", stats.SlowConsumers).Int64("reconnects", stats.Reconnects).
			Msg("NATS may have lost messages in addition to the scenario's network faults")
	}
	return stats
}

// collectProcessStats repeats the end of the run until every process has replied, or for failureTimeoutTicks.
func (c *coordinator) collectProcessStats() {
	isAwaited := func(s *shard) bool { return !s.isVacant && s.stats == nil }
	announceEnd := func() {
		c.connection.sendControlMessage(c.connection.subjects.formatStateSubject(), controlMessage{End: true})
	}
	announceEnd()
	for _, p := range c.unassigned {
		c.sendToProcess(p.peer, controlMessage{End: true})
	}
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	waitedTicks := c.serverIdleTicks
	for slices.ContainsFunc(c.shards, isAwaited) && waitedTicks < failureTimeoutTicks {
		select {
		case <-ticker.C:
			waitedTicks++
			announceEnd()
		case fragment := <-c.connection.Inbox():
			from, data := c.connection.ReassembleFrame(fragment)
			f := decodeFrame(data)
			switch s := c.findShardByPeer(from); {
			case f.control.Keepalive != nil:
				c.sendToProcess(from, controlMessage{End: true})
			case s == nil:
			case f.report != nil:
				c.applyReport(s, f.report)
			case f.control.Stats != nil:
				s.stats = f.control.Stats
			case f.control.FailureReason != "":
				s.isVacant = true
			}
		}
	}
}
