// Package sim is the discrete-event runtime. It hosts all roles of a cluster on one event queue in virtual time, and
// produces the same events for the same plan.
//
// Each millisecond is processed in four steps:
//
//  1. The allocate requests that were sent in the previous millisecond arrive.
//  2. Other messages and timers are delivered, in the order in which they were sent.
//  3. The heartbeat timers fire.
//  4. The node heartbeats arrive at the ResourceManager.
//
// Steps 1, 3 and 4 are ordered by sender address. Skipping an idle heartbeat or allocate request therefore never
// changes the order of anything else.
//
// [Simulator.ApplyAddition] adds applications and nodes to the run, as package factory describes. Added nodes skip
// their idle heartbeats like the others.
//
// The package may import the role packages, factory, network, plan, livelock and rundir, and nothing of the live
// runtime.
package sim

import (
	"cmp"
	"context"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/cluster/internal/network"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/livelock"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// cancellationCheckInterval is the virtual time that [Simulator.Run] processes between two checks of its context.
const cancellationCheckInterval = messages.Second

// Recorder receives the events of a run in order.
type Recorder interface{ RecordEvent(event messages.Event) }

// Options holds the settings of a simulation. Only KeepRunning affects its events.
type Options struct {
	// EveryHeartbeat disables the skipping of idle heartbeats.
	EveryHeartbeat bool
	// DecisionObserver, if not nil, receives the ResourceManager's inputs and decisions.
	DecisionObserver rm.DecisionObserver
	// OnMessage, if not nil, receives each protocol message that a role sends, and must not keep the record. The
	// skipped heartbeats are not sent.
	OnMessage func(*messages.MessageRecord)
	// KeepRunning makes only the time limit or a cancellation end the run.
	KeepRunning bool
}

// Simulator executes one plan in virtual time.
type Simulator struct {
	seed             uint64
	recorder         Recorder
	livelockDetector *livelock.Detector
	keepsRunning     bool
	onMessage        func(*messages.MessageRecord)
	network          *network.Network
	queue            *eventQueue
	roles            roleTable
	resourceManager  *rm.ResourceManager
	synthesizer      *heartbeatSynthesizer

	// The role that is handling a message.
	currentAddr       messages.Addr
	currentGeneration uint32

	allocateRequests    []delivery // The allocate requests that arrive at allocateArrivalTime.
	allocateArrivalTime messages.Time
	heartbeatTimers     []delivery // The heartbeat timers that are due now.
	heartbeatArrivals   []heartbeatArrival
	sentMessageCount    int64
	nextUnprocessedTime messages.Time // The first millisecond that has not begun.
	hasEnded            bool
}

// heartbeatArrival is a node heartbeat that reaches the ResourceManager in the current millisecond.
type heartbeatArrival struct {
	nodeID    messages.NodeID
	heartbeat *messages.Heartbeat // Nil (synthesizedHeartbeat) if the node skipped it.
}

// New returns a simulator for runPlan at time zero, which passes its events to recorder.
func New(runPlan *plan.Plan, recorder Recorder, options Options) *Simulator {
	simulator := &Simulator{
		seed:             runPlan.Seed,
		recorder:         recorder,
		keepsRunning:     options.KeepRunning,
		livelockDetector: livelock.NewDetector(runPlan),
		onMessage:        options.OnMessage,
		network:          network.New(runPlan),
		queue:            newEventQueue(),
	}
	skipNodeHeartbeats := !options.EveryHeartbeat && CanSkipNodeHeartbeats(runPlan)
	roleFactory := factory.New(runPlan, factory.Options{
		SkipIdleNodeHeartbeats: skipNodeHeartbeats,
		SkipIdleAMHeartbeats:   skipNodeHeartbeats && canSkipAMHeartbeats(runPlan),
		DecisionObserver:       options.DecisionObserver,
		KeepRunning:            options.KeepRunning,
	})
	simulator.roles.factory = roleFactory
	simulator.roles.growToPlan()
	for _, address := range roleFactory.InitialAddresses() {
		simulator.queue.pushDelivery(0, delivery{message: actors.Start{}, from: address, to: address})
	}
	simulator.resourceManager = simulator.roles.findOrCreateRole(messages.RMAddr).(*rm.ResourceManager)
	simulator.synthesizer = newHeartbeatSynthesizer(simulator, runPlan)
	return simulator
}

// CanSkipNodeHeartbeats reports whether the network of runPlan cannot reorder the heartbeats of a node or, with
// asynchronous scheduling, make it miss any. Otherwise the simulator skips no heartbeat of any role.
func CanSkipNodeHeartbeats(runPlan *plan.Plan) bool {
	_, maxDelay := network.New(runPlan).ComputeDelayBounds()
	if runPlan.Hadoop.SchedulingMode() == scheduler.ModeAsynchronous && canMissHeartbeats(runPlan, maxDelay) {
		return false
	}
	return maxDelay < runPlan.Hadoop.NodeHeartbeatInterval
}

// canMissHeartbeats reports whether the network of runPlan can make a running node unresponsive.
func canMissHeartbeats(runPlan *plan.Plan, maxDelay messages.Duration) bool {
	return runPlan.Network.DropProbability > 0 ||
		runPlan.Hadoop.NodeHeartbeatInterval+maxDelay > runPlan.Hadoop.Common.MaxHeartbeatAge ||
		slices.ContainsFunc(runPlan.Faults, func(fault plan.Fault) bool {
			return fault.Kind == plan.FaultPartition || fault.Kind == plan.FaultNetwork
		})
}

// canSkipAMHeartbeats reports whether, in runPlan, every allocate request is answered within two milliseconds by a
// ResourceManager that never restarts, and no ApplicationMaster can expire between two heartbeats.
func canSkipAMHeartbeats(runPlan *plan.Plan) bool {
	const roundTripTime = 2 * messages.Millisecond
	interval := runPlan.Hadoop.AMHeartbeatInterval
	hasDefaultNetwork := runPlan.Network == plan.Network{Latency: 1} || runPlan.Network == plan.Network{}
	canLoseMessages := slices.ContainsFunc(runPlan.Faults, func(fault plan.Fault) bool {
		return fault.Kind == plan.FaultCrash || fault.Kind == plan.FaultPartition || fault.Kind == plan.FaultNetwork
	})
	return hasDefaultNetwork && !canLoseMessages &&
		interval > 2*roundTripTime && runPlan.Hadoop.AMExpiryInterval > 2*interval
}

// Run simulates until the driver ends the run. If ctx is cancelled first, the run ends with the outcome "interrupted".
func (s *Simulator) Run(ctx context.Context) {
	for !s.hasEnded {
		if ctx.Err() != nil {
			s.interruptRun()
		}
		s.RunUntil(s.peekNextTime() + cancellationCheckInterval)
	}
}

func (s *Simulator) interruptRun() {
	interrupt := delivery{message: driver.Interrupt{}, from: messages.DriverAddr, to: messages.DriverAddr}
	s.queue.pushDelivery(s.queue.now, interrupt)
}

// RunUntil processes everything up to and including endTime, unless the run ends earlier.
func (s *Simulator) RunUntil(endTime messages.Time) {
	for time := s.peekNextTime(); !s.hasEnded && time <= endTime; time = s.peekNextTime() {
		s.queue.advanceClock(time)
		s.nextUnprocessedTime = time + messages.Millisecond
		if time == s.allocateArrivalTime {
			s.deliverInSenderOrder(&s.allocateRequests)
		}
		s.deliverDueMessages()
		if !s.hasEnded {
			s.deliverInSenderOrder(&s.heartbeatTimers)
			s.deliverNodeHeartbeats()
		}
	}
	s.nextUnprocessedTime = max(s.nextUnprocessedTime, min(endTime, messages.Never)+messages.Millisecond)
}

// ResourceManager returns the ResourceManager role. It may be read between calls of RunUntil.
func (s *Simulator) ResourceManager() *rm.ResourceManager { return s.resourceManager }

// FindApplicationMaster returns the ApplicationMaster of appID, or nil if it is not running. The caller must not
// modify it.
func (s *Simulator) FindApplicationMaster(appID messages.AppID) *am.ApplicationMaster {
	entry := s.roles.findEntry(messages.AMAddr(appID))
	if entry == nil {
		return nil
	}
	role, _ := entry.role.(*am.ApplicationMaster)
	return role
}

// HasEnded reports whether the driver has ended the run.
func (s *Simulator) HasEnded() bool { return s.hasEnded }

// SentMessageCount returns the number of messages that the roles have sent.
func (s *Simulator) SentMessageCount() int64 { return s.sentMessageCount }

// peekNextTime returns the next millisecond in which there is anything to process.
func (s *Simulator) peekNextTime() messages.Time {
	nextTime := min(s.queue.peekNextTime(), s.synthesizer.peekNextTime())
	if len(s.allocateRequests) > 0 {
		return min(nextTime, s.allocateArrivalTime)
	}
	return nextTime
}

// deliverDueMessages performs step 2, and collects the heartbeat timers and node heartbeats for steps 3 and 4.
func (s *Simulator) deliverDueMessages() {
	var entry delivery
	for !s.hasEnded && s.queue.popDueDelivery(&entry) {
		switch message := entry.message.(type) {
		case actors.HeartbeatTimer:
			s.heartbeatTimers = append(s.heartbeatTimers, entry)
		case *messages.Heartbeat:
			arrival := heartbeatArrival{nodeID: entry.from.NodeID(), heartbeat: message}
			s.heartbeatArrivals = append(s.heartbeatArrivals, arrival)
		case *plan.Addition:
			s.startAddition(message)
		case *rm.Timer:
			if message.Task == rm.TaskCheckLiveness {
				s.synthesizer.updateLastHeartbeatTimes()
			}
			s.deliverMessage(&entry)
		default:
			s.deliverMessage(&entry)
		}
	}
}

// deliverInSenderOrder delivers entries in order of sender address, and empties the slice. No handler of these messages
// appends to the same slice.
func (s *Simulator) deliverInSenderOrder(entries *[]delivery) {
	if len(*entries) > 1 {
		slices.SortStableFunc(*entries, func(a, b delivery) int {
			return cmp.Or(cmp.Compare(a.from.Role, b.from.Role), cmp.Compare(a.from.ID, b.from.ID))
		})
	}
	for i := range *entries {
		s.deliverMessage(&(*entries)[i])
	}
	*entries = (*entries)[:0]
}

// deliverNodeHeartbeats performs step 4. Any heartbeat can create schedulable work, so the skipped heartbeats of the
// remaining nodes are synthesized at the first point at which the ResourceManager has some.
func (s *Simulator) deliverNodeHeartbeats() {
	sortArrivalsByNode(s.heartbeatArrivals)
	hasSynthesized := false
	var lastNodeID messages.NodeID
	for i := 0; ; i++ {
		if !hasSynthesized && s.synthesizer.isNeeded() {
			hasSynthesized = true
			s.synthesizer.synthesizeHeartbeats(lastNodeID)
			sortArrivalsByNode(s.heartbeatArrivals[i:])
		}
		if i == len(s.heartbeatArrivals) {
			break
		}
		arrival := s.heartbeatArrivals[i]
		lastNodeID = arrival.nodeID
		if arrival.heartbeat == nil {
			if !s.resourceManager.HasSchedulableWorkOnNode(arrival.nodeID) {
				s.resourceManager.RecordHeartbeat(arrival.nodeID, s.queue.now)
				continue
			}
			arrival.heartbeat = s.synthesizer.getEmptyHeartbeat(arrival.nodeID)
		}
		from := messages.NMAddr(arrival.nodeID)
		s.deliverMessage(&delivery{message: arrival.heartbeat, from: from, to: messages.RMAddr})
	}
	s.heartbeatArrivals = s.heartbeatArrivals[:0]
}

func sortArrivalsByNode(arrivals []heartbeatArrival) {
	if len(arrivals) > 1 {
		slices.SortStableFunc(arrivals, func(a, b heartbeatArrival) int { return cmp.Compare(a.nodeID, b.nodeID) })
	}
}

// deliverMessage passes entry to its receiver. It drops a message to an unknown address, and a timer of a role that has
// been discarded.
func (s *Simulator) deliverMessage(entry *delivery) {
	receiver := s.roles.findEntry(entry.to)
	if receiver == nil || entry.generation != 0 && entry.generation != receiver.generation {
		return
	}
	s.currentAddr = entry.to
	s.currentGeneration = receiver.generation
	role := s.roles.findOrCreateRole(entry.to)
	role.HandleMessage((*roleEnv)(s), entry.from, entry.message)
	if entry.to.Role == messages.RoleAM && role.(actors.Discardable).IsDiscardable() {
		receiver.role = nil
		receiver.generation++
	}
}
