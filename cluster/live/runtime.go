package live

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Runtime is the interface through which a [Control] reaches its run. Only yarnlab's runtime implements it.
//
// Its methods are safe for concurrent use, and block until the run has handled the call. They return
// [ErrRunNotStarted] before the run has started, and [ErrRunEnded] after it has ended.
type Runtime interface {
	// ReadClock implements [Control.State].
	ReadClock() (ClockState, error)
	// SetPaused implements [Control.Pause].
	SetPaused(paused bool) error
	// SetSpeed implements [Control.SetSpeed], which has validated speed.
	SetSpeed(speed Speed) error
	// InjectFault starts fault at the current emulated time. It returns an error if the run has no such target.
	InjectFault(fault Fault) error
	// InjectProcessFault implements [Control.KillProcess] and [Control.FreezeProcess].
	InjectProcessFault(fault ProcessFault) error
	// AddApps implements [Control.AddApps].
	AddApps(text string) ([]messages.AppID, error)
	// AddNodes implements [Control.AddNodes].
	AddNodes(text string) ([]messages.NodeID, error)
	// ListApps implements [Control.Apps], and ListNodes [Control.ListNodes]. They do not wait for the run.
	ListApps() []*am.Spec
	ListNodes() []scheduler.NodeSpec
	// ReadLoad implements [Control.ReadLoad].
	ReadLoad() (Load, error)
	// ReadRM implements [Control.ReadRM].
	ReadRM(read func(now messages.Time, manager *rm.ResourceManager)) error
	// TakeRMSnapshot implements [Control.TakeRMSnapshot]. Unlike the other methods, it works after the run has ended.
	TakeRMSnapshot() (*rm.Snapshot, error)
}

// Fault is a fault that a [Control] passes to its [Runtime].
type Fault struct {
	Kind FaultKind
	// Target is the role to crash, or the ApplicationMaster of the application to kill.
	Target messages.Addr
	// Duration is the emulated duration of a crash or of message loss.
	Duration messages.Duration
	// DropProbability is the probability that a message of Topics is dropped.
	DropProbability float64
	// Topics selects the messages to drop. If it is empty, all messages are selected.
	Topics []messages.Topic
}

// FaultKind identifies the [Control] method that injected a [Fault].
type FaultKind uint8

// The kinds of fault.
const (
	FaultCrash      FaultKind = iota // Control.Crash
	FaultKillApp                     // Control.KillApp
	FaultDrop                        // Control.Drop
	FaultClearDrops                  // Control.Heal
)
