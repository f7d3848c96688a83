package rm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

var schedulerChoiceKey = actors.KeyOf("scheduler choice")

// activeState is the in-memory state of the ResourceManager in one epoch, from loading the stored state until a crash.
// It corresponds to Hadoop's RMActiveServices.
type activeState struct {
	config *Config
	// env and now belong to the message being handled. They are fields because the scheduler and the preemption
	// monitor call back without them.
	env            actors.Env
	now            messages.Time
	epoch          uint32
	startTime      messages.Time
	outbox         actors.Outbox
	isTimerPending [periodicTaskCount]bool // Indexed by PeriodicTask.

	cluster       *scheduler.ClusterState
	monitor       *preemption.Monitor
	configVersion uint32 // The 1-based index in Config.Refreshes of the version last applied, or 0.

	nodesByID []*rmNode // An element is nil until a message mentions the node.
	appsByID  []*rmApp  // An element is nil unless the application is in cluster.
	liveApps  []*rmApp  // The non-nil elements of appsByID, in submission order.
	// finalStateDecided is indexed by application id. An element is set when the final record is sent to the store.
	finalStateDecided []bool
	finishedAppCount  uint32 // The number of applications whose final record the store has acknowledged.

	admission     admissionQueue
	requestBuffer []scheduler.ResourceRequest // Reused for each Allocate.
	amExits       []amExit                    // The AM containers that completed during the current message.

	deferredKillCount   int // The sum of len(deferredKills) over all nodes.
	nodesWithKillsCount int // The number of nodes that have containersToKill.
	// lastChangeTime is the time of the last change that could lead to an allocation or a kill.
	lastChangeTime messages.Time
	// lastAMBusyTime is the time of the last Allocate from an AM that was not just waiting for the ResourceManager.
	lastAMBusyTime messages.Time
	queueSamples   queueSamples
}

// startActiveState creates the scheduler and recovers the applications that loader has read.
func startActiveState(env actors.Env, config *Config, loader *stateLoader) *activeState {
	s := &activeState{config: config, epoch: loader.epoch, startTime: env.Now(), lastChangeTime: env.Now()}
	policies := &config.Policies
	for i := range config.Refreshes {
		if config.Refreshes[i].Time < loader.bootTime {
			policies = &config.Refreshes[i].Policies
			s.configVersion = uint32(i + 1)
		}
	}
	s.cluster = scheduler.NewClusterState(policies.Common, s.epoch, s)
	s.cluster.ComputeRandomValue = func(index uint64) uint64 {
		return s.env.ComputeRandomValue(schedulerChoiceKey.DeriveKey(index))
	}
	s.bindEnv(env)
	s.observeInput(messages.RMAddr, actors.Start{})
	s.cluster.SetNodeRegistrationDeadline(s.now + config.SchedulingWait)
	for _, label := range config.Labels {
		s.cluster.AddLabel(label.Name, label.Exclusive)
	}
	policies.Scheduler.NewScheduler(s.cluster)
	s.monitor = preemption.NewMonitor(s.cluster, policies.newPreemptionPolicy(s.cluster), s)
	env.RecordEvent(messages.Event{Kind: messages.EventRMUp, EventDetail: &messages.EventDetail{Epoch: s.epoch}})
	for _, record := range loader.appRecords {
		s.recoverApp(record)
	}
	s.startPeriodicTimers()
	return s
}

// bindEnv sets the environment and the current time. It must be called before each message is handled.
func (s *activeState) bindEnv(env actors.Env) {
	s.env = env
	s.now = env.Now()
	s.cluster.SetTime(s.now)
}

// markChanged records that something happened that could lead to an allocation or a kill. Stall detection and queue
// sampling depend on it.
func (s *activeState) markChanged() { s.lastChangeTime = s.now }

func (s *activeState) handleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	s.bindEnv(env)
	switch message := message.(type) {
	case *messages.Heartbeat:
		s.handleNodeHeartbeat(from, message)
	case *messages.Allocate:
		s.handleAllocate(from, message)
	case *actors.SuspendHeartbeats:
		s.handleSuspendHeartbeats(from, message)
	case *messages.Ack:
		s.handleAck(message)
	case *messages.RegisterNode:
		s.registerNodeManager(from, message)
	case *messages.RegisterMaster:
		s.registerApplicationMaster(from, message)
	case *messages.Submit:
		s.submitApplication(message)
	case *messages.Finish:
		s.finishApplicationMaster(from, message)
	case *messages.KillApp:
		s.killApplication(from, message)
	case *messages.Refresh:
		s.refreshQueues(from, message)
	case *messages.AskStatus:
		env.SendMessage(from, s.buildStatus(message))
	case *actors.Outbox:
		if message == &s.outbox { // Otherwise the timer is from the loader or from before a crash.
			s.outbox.ResendExpired(env)
		}
	case *Timer:
		s.handleTimer(message)
	case PeriodicTask:
		s.runPeriodicTask(message)
	case Expiry:
		s.handleExpiry(message)
	}
	s.processAMExits()
}

// isSchedulerReady reports whether containers may be allocated. After a work-preserving restart it is false for
// Config.SchedulingWait, because queue usage is incomplete until the nodes have reported their containers. Hadoop calls
// it isSchedulerReadyForAllocatingContainers.
func (s *activeState) isSchedulerReady() bool {
	return s.epoch == 0 || s.config.Recovery != RecoveryPreservesWork || s.now >= s.startTime+s.config.SchedulingWait
}

// sendResync tells a NodeManager or an AM to register in the current epoch.
func (s *activeState) sendResync(to messages.Addr) {
	s.env.SendMessage(to, &messages.Resync{Epoch: s.epoch})
}

// growToIndex extends table with zero values until it has an element at index, and returns a pointer to that element.
func growToIndex[T any, ID ~uint32](table *[]T, index ID) *T {
	if missingCount := int(index) + 1 - len(*table); missingCount > 0 {
		*table = append(*table, make([]T, missingCount)...)
	}
	return &(*table)[index]
}
