package liveruntime

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

// membership holds the processes of a run.
type membership struct {
	shards        []*shard   // The driver's shard is first.
	unassigned    []*process // Before the start, all registered processes; then the standbys.
	lostPeers     []transport.PeerID
	quietTicks    int // Ticks since the last registration.
	replacedCount int
}

// process is a process that has registered with the coordinator.
type process struct {
	components live.ComponentSet
	peer       transport.PeerID
	pid        int
	name       string // For logs.
	idleTicks  int    // Ticks since its last frame.
}

// shard is a subset of the roles, and the state of the process that hosts it.
type shard struct {
	process
	incarnation          uint64
	startTime            messages.Time
	isVacant             bool // The process is lost, and has no replacement yet.
	unassignedKeepalives int  // Keepalives since the assignment that do not acknowledge it.

	// From its reports:
	reportSequence uint64
	watermark      messages.Time
	progress       messages.Time
	storeSequence  uint64
	additionCount  int
	// lastAliveTime is the time of the crash, if the process sends nothing more.
	lastAliveTime messages.Time
	stats         *processStats
}

func (s *shard) describeFailure(reason string) error {
	if s.name == driverComponent {
		return fmt.Errorf("the run failed: %s", reason)
	}
	return fmt.Errorf("the %s process (%s) failed: %s", s.components, s.name, reason)
}

func (m *membership) listComponents() (components []live.ComponentSet) {
	for _, s := range m.shards {
		components = append(components, s.components)
	}
	return components
}

// listRemoteShards returns the shards of the other processes.
func (m *membership) listRemoteShards() []*shard { return m.shards[min(1, len(m.shards)):] }

func (m *membership) findShardByPeer(peer transport.PeerID) *shard {
	return findFirst(m.shards, func(s *shard) bool { return s.peer == peer && !s.isVacant })
}

func (m *membership) findStandby(components live.ComponentSet) *process {
	return findFirst(m.unassigned, func(p *process) bool {
		return p.components == components && p.idleTicks <= ticksPerSecond
	})
}

// findFirst returns the first element of list that matches, or nil.
func findFirst[T any](list []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(list, matches); i >= 0 {
		return list[i]
	}
	return nil
}

func (c *coordinator) handleKeepalive(from transport.PeerID, k *keepalive) {
	var reply controlMessage
	switch s := c.findShardByPeer(from); {
	case k.Version != protocolVersion:
		reply.RejectReason = fmt.Sprintf("control protocol version is %d, the driver expects %d; "+
			"use the same release of yarnlab on every host", k.Version, protocolVersion)
	case c.options.Remote == nil:
		reply.RejectReason = "the driver hosts all roles in its own process"
	case s != nil && k.IsAssigned:
		return
	case s != nil:
		s.unassignedKeepalives++
		if s.unassignedKeepalives%(quietPeriodTicks/keepaliveTicks) == 0 { // A large assignment is slow to arrive.
			c.sendShardAssignment(s)
		}
	case k.IsAssigned || slices.Contains(c.lostPeers, from):
		reply.IsLost = true
	default:
		c.registerProcess(from, k)
	}
	c.sendToProcess(from, reply)
}

func (c *coordinator) sendShardAssignment(s *shard) {
	c.sendToProcess(s.peer, controlMessage{Assignment: &shardAssignment{
		ShardIndex:     slices.Index(c.shards, s),
		Shards:         c.listComponents(),
		Incarnation:    s.incarnation,
		StartTime:      s.startTime,
		PackedScenario: c.options.Remote.PackedScenario,
		RecordMessages: c.options.RecordMessage != nil,
		Additions:      c.additions,
		StreamName:     c.streamName,
		StoreSequence:  s.storeSequence,
	}})
}

func (c *coordinator) registerProcess(from transport.PeerID, k *keepalive) {
	if known := findFirst(c.unassigned, func(p *process) bool { return p.peer == from }); known != nil {
		known.idleTicks = 0
		return
	}
	name := fmt.Sprintf("%d@%s", k.PID, k.Host)
	c.unassigned = append(c.unassigned, &process{components: k.Components, peer: from, pid: k.PID, name: name})
	c.quietTicks = 0
	c.log.Debug().Stringer("role", k.Components).Str("process", name).Msg("a process has registered")
	c.assignShardsIfReady()
	c.fillVacantShards()
}

// assignShardsIfReady assigns the shards if enough processes have registered. Only one may host the ResourceManager.
func (c *coordinator) assignShardsIfReady() {
	if c.local != nil {
		return
	}
	var selected []*shard
	var standby []*process
	var present live.ComponentSet
	for _, p := range c.unassigned {
		if p.components&present&live.RM != 0 {
			standby = append(standby, p)
			continue
		}
		selected = append(selected, &shard{process: *p})
		present |= p.components
	}
	expectedCount := c.options.Remote.ProcessCount
	if present != live.AllComponents || len(selected) < expectedCount ||
		expectedCount == 0 && c.quietTicks < quietPeriodTicks {
		if c.quietTicks%disconnectTimeoutTicks == quietPeriodTicks {
			c.log.Info().Str("run", c.options.Name).Int("present", len(selected)).
				Strs("missing", (live.AllComponents &^ present).Names()).
				Msg("waiting for processes")
		}
		return
	}
	slices.SortStableFunc(selected, func(a, b *shard) int { return cmp.Compare(a.components, b.components) })
	c.shards = selected
	c.unassigned = standby
	c.assignShards(0)
}

// detectFailures is called at every tick. A silent process keeps its shard as long as nothing can replace it, up to
// gracePeriodTicks, so that a run survives a network partition without losing the state of any role.
func (c *coordinator) detectFailures() {
	c.quietTicks++
	c.unassigned = slices.DeleteFunc(c.unassigned, func(p *process) bool {
		p.idleTicks++
		if p.idleTicks > failureTimeoutTicks {
			c.killSilentChild(p)
		}
		return p.idleTicks > failureTimeoutTicks
	})
	c.assignShardsIfReady()
	for _, s := range c.listRemoteShards() {
		s.idleTicks++
		if s.idleTicks <= 2 { // A process reports at every tick, so it has stopped before the second tick without one.
			s.lastAliveTime = max(s.lastAliveTime, c.clock.Now())
		}
		if s.isVacant || s.idleTicks <= failureTimeoutTicks {
			continue
		}
		canReplace := c.options.Remote.hasSupervisor() || c.findStandby(s.components) != nil
		if canReplace || c.isStopping || s.idleTicks > gracePeriodTicks {
			c.killSilentChild(&s.process)
			c.declareLost(s)
		} else if s.idleTicks == failureTimeoutTicks+1 {
			c.log.Warn().Stringer("role", s.components).Str("process", s.name).
				Msg("a process is silent; the run continues, and the journal waits for its events")
		}
	}
	c.fillVacantShards()
}

func (c *coordinator) killSilentChild(p *process) {
	if c.options.Remote.hasSupervisor() {
		c.options.Remote.Supervisor.KillSilentChild(p.pid)
	}
}

// handleChildExit spares the run the failure timeout when the supervisor knows that a process has exited.
func (c *coordinator) handleChildExit(pid int) {
	for range len(c.connection.Inbox()) { // Its last reports precede its loss.
		c.handleFragment(<-c.connection.Inbox())
	}
	c.unassigned = slices.DeleteFunc(c.unassigned, func(p *process) bool { return p.pid == pid })
	if s := findFirst(c.listRemoteShards(), func(s *shard) bool { return s.pid == pid && !s.isVacant }); s != nil {
		if s.idleTicks < 2 {
			s.lastAliveTime = max(s.lastAliveTime, c.clock.Now())
		}
		c.declareLost(s)
		c.fillVacantShards()
	}
}

// declareLost treats the roles of s as crashed. The journal has waited at the watermark of s, so it can record the
// crash at the time when the process fell silent.
func (c *coordinator) declareLost(s *shard) {
	c.log.Warn().Stringer("role", s.components).Str("process", s.name).Msg("a process is lost; its roles have crashed")
	s.isVacant = true
	s.lastAliveTime = max(s.lastAliveTime, s.watermark)
	c.lostPeers = append(c.lostPeers, s.peer)
	if !c.hasStarted {
		return
	}
	shardIndex := slices.Index(c.shards, s)
	gap := messages.Event{Kind: messages.EventGap, Time: s.lastAliveTime, EventDetail: &messages.EventDetail{
		Since: s.watermark,
		Until: max(c.clock.Now(), s.lastAliveTime),
		Text:  fmt.Sprintf("the %s process was lost, with its unreported events", s.components),
	}}
	c.events.bufferCrash(gap, func(addr messages.Addr) bool { return c.local.Layout().FindShard(addr) == shardIndex })
	c.publishState()
	c.releaseEvents()
}

// fillVacantShards assigns each vacant shard to a standby, if there is one.
func (c *coordinator) fillVacantShards() {
	for _, s := range c.listRemoteShards() {
		standby := c.findStandby(s.components)
		if !s.isVacant || standby == nil || c.isStopping {
			continue
		}
		c.unassigned = slices.DeleteFunc(c.unassigned, func(p *process) bool { return p == standby })
		c.log.Info().Stringer("role", s.components).Str("process", standby.name).
			Msg("a standby process replaces the lost one")
		// A role tells its incarnations apart by their start times.
		startTime := max(c.clock.Now(), s.lastAliveTime, c.events.watermark) + messages.Millisecond
		*s = shard{
			process:       *standby,
			incarnation:   s.incarnation + 1,
			startTime:     startTime,
			watermark:     startTime,
			progress:      startTime,
			lastAliveTime: startTime,
			storeSequence: s.storeSequence,
			additionCount: len(c.additions),
		}
		c.replacedCount++
		c.sendShardAssignment(s)
	}
}
