package liveruntime

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/cluster/internal/executor"
	"github.com/yarnlab/yarnlab/cluster/internal/transport"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// flushTicks is the interval at which the journal is written to its file.
const flushTicks = ticksPerSecond / 4

// coordinator publishes the clock of a run, merges the events of its processes, and replaces those that fail. It runs
// no role, and no role waits for it at a fixed speed. Its fields belong to the goroutine of runEventLoop.
type coordinator struct {
	plan    *plan.Plan // Without the additions.
	options Options
	log     zerolog.Logger
	// connection is separate from hostConnection, so that no backlog of the roles' messages delays the anchors.
	connection     *connection
	hostConnection *connection
	control        *controlQueue
	streamName     string
	events         *eventMerger
	load           *loadMonitor
	additions      []*plan.Addition
	membership

	local     *host // The roles of the driver's process. Nil until all processes have registered.
	stopLocal func()
	gateway   *gateway

	clock      *executor.Clock
	pacer      autoPacer
	drops      []dropFault
	hasStarted bool // Every process has been ready, and the clock is running.
	isPaused   bool
	isStopping bool
	tickCount  int
	// serverIdleTicks counts the ticks since the server last returned a frame that the coordinator sent to itself.
	serverIdleTicks int
	err             error
}

// errAborted ends the event loop of an interrupted run that cannot shut down in order.
var errAborted = errors.New("aborted")

func (c *coordinator) runEventLoop(ctx context.Context) error {
	if c.options.Remote == nil {
		c.assignShards(live.AllComponents)
	}
	ticker := time.NewTicker(tickInterval)
	defer ticker.Stop()
	for interrupt := ctx.Done(); c.err == nil && !c.events.hasEnded(); {
		calls := c.control.calls
		if c.local != nil && !c.hasStarted {
			calls = nil // The start is imminent, so a call waits for it.
		}
		select {
		case fragment := <-c.connection.Inbox():
			c.handleFragment(fragment)
		case <-ticker.C:
			c.handleTick()
		case call := <-calls:
			call(c)
		case pid := <-c.options.Remote.listChildExits():
			c.handleChildExit(pid)
		case <-interrupt:
			interrupt = nil
			c.handleInterrupt()
		}
	}
	if errors.Is(c.err, errAborted) {
		return nil
	}
	return c.err
}

// setError keeps the first error, which ends the event loop.
func (c *coordinator) setError(err error) {
	if c.err == nil {
		c.err = err
	}
}

// assignShards creates the driver's shard, with the components that no other process hosts, and tells the other
// processes theirs.
func (c *coordinator) assignShards(ownComponents live.ComponentSet) {
	own := &shard{process: process{components: ownComponents, peer: c.hostConnection.ID(), name: driverComponent}}
	c.shards = slices.Insert(c.shards, 0, own)
	for _, s := range c.shards[1:] {
		c.sendShardAssignment(s)
	}
	local, err := newHost(c.hostConnection, c.connection.ID(), executor.Config{
		Plan:           c.plan,
		Shards:         c.listComponents(),
		KeepRunning:    c.options.KeepRunning,
		RecordMessages: c.options.RecordMessage != nil,
		NewRole:        c.newLocalRole,
		Log:            c.log,
	})
	c.setError(err)
	c.local = local
	c.gateway = newGateway(local.Executor, c.hostConnection, c.control, c.log)
	ctx, cancel := context.WithCancel(context.Background())
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		c.hostConnection.reportExit(ctx, ownComponents, local.runRoles(ctx))
	}()
	c.stopLocal = func() {
		cancel()
		c.hostConnection.conn.Close() // It ends a write to a server that does not read.
		<-stopped
	}
}

// newLocalRole is the [executor.RoleConstructor] of the driver's process.
func (c *coordinator) newLocalRole(addr messages.Addr, newDefault func() actors.Role) actors.Role {
	if c.local.Layout().IsExternalAM(addr) {
		newDefault = func() actors.Role { return c.gateway.getOrCreateProxy(addr) }
	}
	if c.options.NewRole == nil {
		return newDefault()
	}
	return c.options.NewRole(addr, newDefault)
}

// startClockIfReady starts the run once every process has subscribed to its messages.
func (c *coordinator) startClockIfReady() {
	isLoading := func(s *shard) bool { return s.reportSequence == 0 && !s.isVacant }
	if c.hasStarted || c.local == nil || c.err != nil || slices.ContainsFunc(c.shards, isLoading) {
		return
	}
	if c.options.OnStart != nil {
		c.setError(c.options.OnStart(c.local))
	}
	if c.err != nil {
		return
	}
	c.hasStarted = true
	c.setError(c.gateway.subscribeIfNeeded(c.options))
	c.log.Debug().Str("run", c.options.Name).Int("processes", len(c.shards)).Msg("starting the run")
	c.pacer.startInterval(0, time.Now())
	c.load.startWindow(0, time.Now())
	c.publishState()
}

func (c *coordinator) handleFragment(fragment *nats.Msg) {
	from, data := c.connection.ReassembleFrame(fragment)
	if from == c.connection.ID() {
		c.serverIdleTicks = 0
		return
	}
	f := decodeFrame(data)
	s := c.findShardByPeer(from)
	if s != nil {
		s.idleTicks = 0
	}
	switch {
	case f.control.Keepalive != nil:
		c.handleKeepalive(from, f.control.Keepalive)
	case s == nil:
	case f.control.FailureReason != "":
		s.isVacant = true
		c.setError(s.describeFailure(f.control.FailureReason))
	case f.report != nil:
		c.applyReport(s, f.report)
		c.startClockIfReady()
		c.releaseEvents()
		c.raiseClockLimit()
	}
}

// raiseClockLimit publishes an anchor at the automatic speed, unless it would raise the limit by less than half of the
// permitted lead.
func (c *coordinator) raiseClockLimit() {
	if c.isAutoSpeed() && c.computeSlowestProgress()+executor.ComputeMaxClockSkew(c.plan)/2 >= c.clock.Limit() {
		c.publishState()
	}
}

// applyReport ignores a report that is a duplicate, or that follows a lost one.
func (c *coordinator) applyReport(s *shard, r *report) {
	if r.Sequence != s.reportSequence+1 {
		return
	}
	s.reportSequence = r.Sequence
	s.watermark = max(s.watermark, r.Watermark)
	s.progress = max(s.progress, r.Progress)
	s.storeSequence = max(s.storeSequence, r.StoreSequence)
	s.additionCount = r.AdditionCount
	latestEventTime, err := c.events.bufferReport(r)
	c.setError(err)
	s.lastAliveTime = max(s.lastAliveTime, latestEventTime)
	if r.Measurements != nil {
		c.pacer.lateness.AddHistogram(r.Measurements.SumLateness())
		c.load.addMeasurements(r.Measurements, c.options.Speed)
	}
}

// releaseEvents journals the events that no process can precede any more.
func (c *coordinator) releaseEvents() {
	watermark := messages.Never
	for _, s := range c.shards {
		if !s.isVacant {
			watermark = min(watermark, s.watermark)
		}
	}
	for _, stopMessage := range c.events.releaseUntil(watermark) {
		c.local.SendEnvelope(stopMessage)
	}
}

func (c *coordinator) isAutoSpeed() bool {
	return c.hasStarted && (c.isStopping || !c.isPaused && c.options.Speed == live.AutoSpeed)
}

// computeSlowestProgress returns the time up to which every process has handled its deliveries. A vacant shard counts
// while a replacement is expected, because otherwise the run could end before one has started. Without the
// ResourceManager the run makes no progress, so its replacement is always expected.
func (c *coordinator) computeSlowestProgress() messages.Time {
	progress := c.shards[0].progress
	for _, s := range c.shards[1:] {
		expectsReplacement := !c.isStopping && (s.idleTicks < gracePeriodTicks || s.components&live.RM != 0)
		if !s.isVacant || expectsReplacement {
			progress = min(progress, s.progress)
		}
	}
	return progress
}

// publishState broadcasts the state of the run, with a new anchor if the clock has started.
func (c *coordinator) publishState() *runState {
	state := &runState{LostPeers: c.lostPeers, Drops: c.drops}
	for _, s := range c.shards {
		entry := acknowledgement{Peer: s.peer, Sequence: s.reportSequence}
		state.Acknowledgements = append(state.Acknowledgements, entry)
	}
	switch {
	case !c.hasStarted:
	case c.isAutoSpeed():
		progress := c.computeSlowestProgress()
		c.clock.AdvanceTo(progress)
		limit := progress + executor.ComputeMaxClockSkew(c.plan)
		state.Anchor = new(c.clock.CreateAnchor(c.pacer.speed, min(c.pacer.speed, 1), limit))
	case c.isPaused:
		state.Anchor = new(c.clock.CreateAnchor(0, 0, 0))
	default:
		speed := min(float64(c.options.Speed), maxSpeed)
		state.Anchor = new(c.clock.CreateAnchor(speed, speed, 0))
	}
	c.connection.sendControlMessage(c.connection.subjects.formatStateSubject(), controlMessage{State: state})
	return state
}

// changeClock publishes a change of the speed or the pause. It also sets the clock of this process directly, so that
// the change is in effect when a Control call returns, and works without the server.
func (c *coordinator) changeClock() {
	c.local.SetAnchor(*c.publishState().Anchor)
	c.pacer.startInterval(c.clock.Now(), time.Now())
}

// stopClock keeps the roles from running on while the run shuts down.
func (c *coordinator) stopClock() {
	c.isStopping = false
	c.isPaused = true
	c.changeClock()
}

func (c *coordinator) handleTick() {
	c.tickCount++
	c.connection.publishFrame(c.connection.subjects.formatCoordinatorSubject(), nil)
	if c.checkServer() {
		c.detectFailures()
	}
	if c.local == nil {
		return
	}
	c.startClockIfReady()
	now := c.clock.Now()
	if c.isAutoSpeed() {
		c.pacer.adjustSpeed(now, time.Now())
	}
	c.drops = slices.DeleteFunc(c.drops, func(d dropFault) bool { return d.EndTime <= now })
	c.publishState()
	if !c.hasStarted {
		return
	}
	if !c.isPaused && !c.options.KeepRunning {
		c.local.InjectMessage(messages.DriverAddr, 0, c.measureProgress())
	}
	if c.tickCount%ticksPerSecond == 0 {
		c.load.startWindow(now, time.Now())
		c.resendAdditions()
	}
	if c.tickCount%flushTicks == 0 {
		c.setError(c.events.recorder.Flush())
	}
}

// measureProgress tells the driver whether an apparent stall may be due to a process. It disregards a lost process
// once the grace period for its replacement has elapsed, so that the run still ends.
func (c *coordinator) measureProgress() driver.Progress {
	progress := driver.Progress{Time: c.shards[0].progress, IsDisrupted: c.serverIdleTicks > keepaliveTicks}
	for _, s := range c.shards[1:] {
		if !s.isVacant || s.idleTicks < gracePeriodTicks {
			progress.Time = min(progress.Time, s.progress)
			progress.IsDisrupted = progress.IsDisrupted || s.isVacant || s.idleTicks > keepaliveTicks
		}
	}
	return progress
}

// checkServer reports whether the NATS server forwards messages. If it does not, the silence of a process says nothing
// about that process.
func (c *coordinator) checkServer() bool {
	c.serverIdleTicks++
	switch {
	case c.isStopping && c.serverIdleTicks > ticksPerSecond:
		c.setError(errAborted)
	case c.serverIdleTicks > disconnectTimeoutTicks || c.connection.conn.IsClosed():
		c.setError(fmt.Errorf("lost the NATS connection, and could not reconnect within the %s timeout",
			convertTicks(disconnectTimeoutTicks)))
	case c.serverIdleTicks%failureTimeoutTicks == 0 && c.connection.conn.IsConnected() &&
		c.options.Remote.hasSupervisor():
		c.options.Remote.Supervisor.KillSilentServer()
	}
	return c.serverIdleTicks <= keepaliveTicks
}

func (c *coordinator) handleInterrupt() {
	c.isStopping = true
	if !c.hasStarted {
		c.setError(errAborted)
		return
	}
	c.local.InjectMessage(messages.DriverAddr, 0, driver.Interrupt{})
	c.changeClock()
}

func (c *coordinator) sendToProcess(peer transport.PeerID, message controlMessage) {
	c.connection.sendControlMessage(c.connection.subjects.formatProcessSubject(peer), message)
}
