// Package executor hosts the roles of one process. Each role is a protoactor actor with its own mailbox, and the actors
// run concurrently. The executor holds each message and timer until the emulated clock reaches its due time, and
// collects what the roles send and record. It has no socket: its owner passes [Output] to the other processes.
//
// Every role has a hybrid logical clock. Its time is the due time of the delivery that it handles, but never earlier
// than its previous time, nor more than [ComputeMaxClockSkew] behind the process's clock. A message is due at least a
// millisecond after its sender's time. So ordering events by time puts every cause before its effects.
package executor

import (
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/asynkron/protoactor-go/actor"
	"github.com/rs/zerolog"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/cluster/internal/factory"
	"github.com/yarnlab/yarnlab/cluster/internal/network"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// StoreLog is the store's write-ahead log.
type StoreLog interface {
	store.WriteAheadLog
	// TakeUnreportedEvents returns, once, the events that a lost process had made durable but not reported.
	TakeUnreportedEvents() []messages.Event
	// CommitRequests makes the requests that were appended since the last call durable, together with the events that
	// they caused. It returns the sequence number of the log's last record.
	CommitRequests(events []messages.Event) (sequence uint64, err error)
}

// RoleConstructor returns the role for addr. It may return the result of newDefault, wrap it, or ignore it. It is
// called from any goroutine, and again for an address whose role has panicked or has been discarded.
type RoleConstructor func(addr messages.Addr, newDefault func() actors.Role) actors.Role

// Config configures an [Executor].
type Config struct {
	Plan       *plan.Plan
	Shards     []live.ComponentSet // The components of each process.
	ShardIndex int                 // This process's index in Shards.
	// KeepRunning makes only the time limit or an interrupt end the run.
	KeepRunning bool
	// RecordMessages fills in Output.MessageRecords.
	RecordMessages bool
	// StartTime is the time at which the roles start. It is positive in a process that replaces a lost one.
	StartTime messages.Time
	StoreLog  StoreLog        // May be nil.
	NewRole   RoleConstructor // May be nil.
	Log       zerolog.Logger
}

// Executor hosts the roles of one process. It is safe for concurrent use.
type Executor struct {
	config         Config
	factory        *factory.RoleFactory
	plannedNetwork *network.Network
	network        atomic.Pointer[network.Network] // With the faults that were injected during the run.
	codec          *messages.Codec
	layout         *Layout
	closed         chan struct{}
	rejectionLog   zerolog.Logger
	maxClockSkew   messages.Duration
	clock          *Clock
	system         *actor.ActorSystem
	peers          []*actor.PID // By shard.
	outputReady    chan struct{}
	failure        chan error

	// mutex guards the remaining fields. It is never held while a role runs.
	mutex         sync.Mutex
	roleActors    map[messages.Addr]*roleActor
	activeActors  map[*roleActor]struct{} // Those that are handling a delivery.
	admittedCount int
	waitingActors []*roleActor // Those that have a backlog, oldest first.
	queue         eventQueue
	pending       pendingList
	wakeTimer     *time.Timer
	wakeTime      messages.Time // The time for which wakeTimer is set, or noWakeTime.
	hasStarted    bool
	isClosed      bool
	// minRoleTime is a lower bound on the time of every delivery that starts from now on.
	minRoleTime  messages.Time
	lastTickTime messages.Time
	lastProgress messages.Time // The Progress of the last Output that had one.
	output       Output
	measurements Measurements
}

// ComputeHeartbeatInterval returns the shorter of the node and the ApplicationMaster heartbeat intervals of runPlan.
// The limits on lateness are proportional to it.
func ComputeHeartbeatInterval(runPlan *plan.Plan) messages.Duration {
	return min(runPlan.Hadoop.NodeHeartbeatInterval, runPlan.Hadoop.AMHeartbeatInterval)
}

// ComputeMaxClockSkew returns how far the time of a role may be behind the clock of its process. Within this bound, a
// periodic timer does not drift because the operating system woke the process late.
func ComputeMaxClockSkew(runPlan *plan.Plan) messages.Duration {
	const skewsPerHeartbeat = 8
	return max(ComputeHeartbeatInterval(runPlan)/skewsPerHeartbeat, messages.Millisecond)
}

// New returns an executor whose roles start when it gets its first anchor.
func New(config Config) *Executor {
	if config.NewRole == nil {
		config.NewRole = func(_ messages.Addr, newDefault func() actors.Role) actors.Role { return newDefault() }
	}
	roleFactory := factory.New(config.Plan, factory.Options{Disk: config.StoreLog, KeepRunning: config.KeepRunning})
	e := &Executor{
		config:         config,
		factory:        roleFactory,
		plannedNetwork: network.New(config.Plan),
		codec:          messages.NewCodec(),
		layout:         newLayout(roleFactory, config.Shards),
		closed:         make(chan struct{}),
		rejectionLog:   config.Log.Sample(&zerolog.BasicSampler{N: 1000}),
		maxClockSkew:   ComputeMaxClockSkew(config.Plan),
		clock:          NewClock(config.StartTime),
		outputReady:    make(chan struct{}, 1),
		failure:        make(chan error, 1),
		roleActors:     map[messages.Addr]*roleActor{},
		activeActors:   map[*roleActor]struct{}{},
		wakeTime:       noWakeTime,
		minRoleTime:    config.StartTime,
		lastProgress:   config.StartTime,
	}
	e.network.Store(e.plannedNetwork)
	e.wakeTimer = time.AfterFunc(maxDelay, e.handleWakeTimer)
	e.system = actor.NewActorSystem(actor.WithLoggerFactory(func(*actor.ActorSystem) *slog.Logger {
		return slog.New(zerolog.NewSlogHandler(config.Log.Level(max(config.Log.GetLevel(), zerolog.WarnLevel))))
	}))
	e.connectPeers()
	e.queueInitialMessages()
	return e
}

// queueInitialMessages spawns the roles and queues their start. A role that a fault of the scenario keeps crashed at
// Config.StartTime is crashed again.
func (e *Executor) queueInitialMessages() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	startTime := e.config.StartTime
	for _, addr := range e.factory.InitialAddresses() {
		e.queueStart(addr, startTime)
	}
	for i := range e.config.Plan.Faults {
		fault := &e.config.Plan.Faults[i]
		if fault.Kind == plan.FaultCrash && fault.StartTime < startTime && fault.IsActive(startTime) &&
			fault.Targets[0].Role != messages.RoleAM && e.hostsRole(fault.Targets[0]) {
			crash := &messages.Crash{Seq: uint64(i + 1), Until: fault.EndTime}
			e.queueMessage(messages.DecodedEnvelope{From: messages.DriverAddr, To: fault.Targets[0], Body: crash})
		}
	}
}

// queueStart spawns the actor at addr and queues the start of its role, if this process hosts it.
func (e *Executor) queueStart(addr messages.Addr, startTime messages.Time) {
	if e.hostsRole(addr) {
		e.getOrSpawnActor(addr)
		e.queueMessage(messages.DecodedEnvelope{From: addr, To: addr, Due: startTime, Body: actors.Start{}})
	}
}

// ApplyAddition adds applications and nodes, and starts those nodes that this process hosts. Calls must not overlap,
// and must pass each addition of the run once, in order.
func (e *Executor) ApplyAddition(addition *plan.Addition) error {
	if err := e.factory.ApplyAddition(addition); err != nil {
		return err
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, nodeID := range addition.ListNodeIDs() {
		e.queueStart(messages.NMAddr(nodeID), e.clock.Now())
	}
	e.dispatchDueDeliveries()
	return nil
}

// Plan returns the plan with the additions so far.
func (e *Executor) Plan() *plan.Plan { return e.factory.Plan() }

// Validator returns the validator for the roles of [Executor.Plan].
func (e *Executor) Validator() messages.Validator { return e.factory.Validator() }

// Layout returns the distribution of the roles over the processes.
func (e *Executor) Layout() *Layout { return e.layout }

func (e *Executor) hostsRole(addr messages.Addr) bool {
	return e.layout.FindShard(addr) == e.config.ShardIndex
}

// Now returns the time of this process's clock.
func (e *Executor) Now() messages.Time { return e.clock.Now() }

// SetAnchor sets this process's clock. The first call starts the roles.
func (e *Executor) SetAnchor(anchor Anchor) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.clock.SetAnchor(anchor)
	e.hasStarted = true
	e.wakeTime = noWakeTime
	e.dispatchDueDeliveries()
}

// SetNetworkFaults adds faults to the plan's network. They replace those of the previous call.
func (e *Executor) SetNetworkFaults(faults []plan.Fault) {
	e.network.Store(e.plannedNetwork.WithFaults(faults...))
}

// InjectMessage delivers message to a role of this executor after delay, as if it were one of that role's timers. The
// message may be any Go value, and does not pass through the emulated network.
func (e *Executor) InjectMessage(to messages.Addr, delay messages.Duration, message messages.Message) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.queueMessage(messages.DecodedEnvelope{From: to, To: to, Due: e.clock.Now() + delay, Body: message})
	e.dispatchDueDeliveries()
}

// CallRole runs call in the actor at addr, as if it were the handler of a message, and waits until it has returned. The
// role must be running. The result is false if the executor is closed first.
func (e *Executor) CallRole(addr messages.Addr, call func(actors.Env, actors.Role)) bool {
	returned := make(chan struct{})
	e.InjectMessage(addr, 0, roleCall(func(env actors.Env, role actors.Role) {
		call(env, role)
		close(returned)
	}))
	select {
	case <-returned:
		return true
	case <-e.closed:
		return false
	}
}

// SendEnvelope sends envelope on behalf of its sender, bypassing the emulated network.
func (e *Executor) SendEnvelope(envelope messages.DecodedEnvelope) {
	message := e.encodeMessage(envelope)
	e.system.Root.Send(e.peers[e.layout.FindShard(envelope.To)], message)
}

// ReceiveMessage queues an encoded envelope for its role. It counts and discards an invalid one.
func (e *Executor) ReceiveMessage(data []byte) {
	envelope, err := e.codec.DecodeEnvelope(data)
	if err == nil {
		err = e.Validator().ValidateEnvelope(envelope)
	}
	if err == nil && !e.hostsRole(envelope.To) {
		err = fmt.Errorf("%s is in another process", envelope.To)
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if err != nil {
		e.measurements.RejectedCount++
		e.rejectionLog.Warn().Err(err).Msg("rejected a malformed message; cost.json counts them all")
		return
	}
	if receiver := e.roleActors[envelope.To]; receiver != nil && receiver.mailboxDepth >= maxMailboxDepth {
		e.measurements.OverflowCount++
		return
	}
	e.queueMessage(envelope)
	e.dispatchDueDeliveries()
}

// ReadRM calls read between two messages to the ResourceManager, without waiting for its mailbox to drain. It returns
// false if the ResourceManager is in another process.
func (e *Executor) ReadRM(read func(manager *rm.ResourceManager)) bool {
	e.mutex.Lock()
	rmActor := e.roleActors[messages.RMAddr]
	e.mutex.Unlock()
	if rmActor == nil {
		return false
	}
	rmActor.roleMutex.Lock()
	defer rmActor.roleMutex.Unlock()
	manager, isRunning := rmActor.role.(*rm.ResourceManager)
	if !isRunning {
		manager = e.factory.NewRole(messages.RMAddr).(*rm.ResourceManager) // It is down until it is started.
	}
	read(manager)
	return true
}

// Failure returns a channel that receives the first error from which the executor cannot recover.
func (e *Executor) Failure() <-chan error { return e.failure }

func (e *Executor) reportFailure(err error) {
	e.Close()
	select {
	case e.failure <- err:
	default:
	}
}

// Close stops the deliveries. A handler that is running completes. An idle actor has no goroutine,
// so the actors need not be stopped.
func (e *Executor) Close() {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if !e.isClosed {
		e.isClosed = true
		close(e.closed)
		e.wakeTimer.Stop()
		e.system.Shutdown()
	}
}
