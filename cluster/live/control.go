package live

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

var (
	// ErrRunEnded is returned by a [Control] method after the run has ended.
	ErrRunEnded = errors.New("the run has ended")
	// ErrRunNotStarted is returned by a [Control] method while the run waits for its processes to register.
	ErrRunNotStarted = errors.New("the run is still waiting for its processes")
	// ErrRemoteRM is returned by [Control.ReadRM] in a run of several processes.
	ErrRemoteRM = errors.New("the ResourceManager is in another process")
)

// ClockState is the state of a run's emulated clock.
type ClockState struct {
	// Now is the emulated time, in milliseconds since the start of the run.
	Now messages.Time
	// Speed is the requested speed. Pausing does not change it.
	Speed Speed
	// Paused reports whether [Control.Pause] has stopped the clock.
	Paused bool
}

// Control controls one run. Create it with [NewControl], and pass it in cluster.RunOptions.
//
// Its methods are safe for concurrent use. Those that return an error block until the run has handled the call, also
// if the run has not been started yet. The journal records each injected fault. A fault that is injected while the run
// is paused takes effect when it resumes.
type Control struct {
	attached chan struct{} // Closed when runtime is set.
	done     chan struct{}

	mutex    sync.Mutex
	runtime  Runtime
	handlers []*func(messages.Event) // Pointers, because functions are not comparable.
}

// NewControl returns the Control for a run that has not started.
func NewControl() *Control {
	return &Control{attached: make(chan struct{}), done: make(chan struct{})}
}

// Done returns a channel that is closed when the run has ended.
func (c *Control) Done() <-chan struct{} { return c.done }

// State returns the state of the emulated clock.
func (c *Control) State() (state ClockState, err error) {
	err = c.callRuntime(func(runtime Runtime) error {
		state, err = runtime.ReadClock()
		return err
	})
	return state, err
}

// Pause stops the emulated clock if paused is true, and resumes it otherwise.
func (c *Control) Pause(paused bool) error {
	return c.callRuntime(func(runtime Runtime) error { return runtime.SetPaused(paused) })
}

// SetSpeed changes the speed of the emulated clock. The speed must be at least [MinSpeed].
func (c *Control) SetSpeed(speed Speed) error {
	return c.callRuntime(func(runtime Runtime) error {
		if !speed.isValid() {
			return fmt.Errorf("speed must be auto or a number of at least %s, got %s", MinSpeed, speed)
		}
		return runtime.SetSpeed(speed)
	})
}

// Crash crashes target for duration, or permanently if duration is [messages.Never]. The target is a NodeManager
// ([messages.NMAddr]), an ApplicationMaster ([messages.AMAddr]) or the ResourceManager ([messages.RMAddr]).
func (c *Control) Crash(target messages.Addr, duration messages.Duration) error {
	return c.injectFault(Fault{Kind: FaultCrash, Target: target, Duration: duration})
}

// KillApp kills an application, as `yarn application -kill` does. Applications are numbered from 1. It has no effect
// on an application that has not been submitted yet.
func (c *Control) KillApp(appID messages.AppID) error {
	return c.injectFault(Fault{Kind: FaultKillApp, Target: messages.AMAddr(appID)})
}

// Drop drops each message of topics with the given probability, which must be in [0, 1]. Without topics it applies to
// all messages. The fault lasts for duration, which may be [messages.Never], or until [Control.Heal].
func (c *Control) Drop(probability float64, duration messages.Duration, topics ...messages.Topic) error {
	return c.callRuntime(func(runtime Runtime) error {
		isValid := 0 <= probability && probability <= 1 // False for NaN.
		if !isValid {
			return fmt.Errorf("drop probability must be in [0, 1], got %g", probability)
		}
		fault := Fault{Kind: FaultDrop, Duration: duration, DropProbability: probability, Topics: slices.Clone(topics)}
		return runtime.InjectFault(fault)
	})
}

// Heal ends every fault that [Control.Drop] injected. The scenario's own faults continue.
func (c *Control) Heal() error {
	return c.injectFault(Fault{Kind: FaultClearDrops})
}

// AddApps adds applications to the run, and returns their ids. text is one entry of a scenario's apps field, or a list
// of them, in YAML or JSON; its field at counts from now. An error in text adds nothing.
func (c *Control) AddApps(text string) (appIDs []messages.AppID, err error) {
	err = c.callRuntime(func(runtime Runtime) error {
		appIDs, err = runtime.AddApps(text)
		return err
	})
	return appIDs, err
}

// AddNodes is like [Control.AddApps] for entries of a scenario's nodes field.
func (c *Control) AddNodes(text string) (nodeIDs []messages.NodeID, err error) {
	err = c.callRuntime(func(runtime Runtime) error {
		nodeIDs, err = runtime.AddNodes(text)
		return err
	})
	return nodeIDs, err
}

// Apps returns the applications of the scenario and the added ones, whether submitted or not. The id of each is its
// index plus 1. The result must not be modified. Apps may be called from a handler of [Control.Follow], and after the
// run has ended.
func (c *Control) Apps() []*am.Spec {
	<-c.attached
	return c.runtime.ListApps()
}

// ListNodes is like [Control.Apps] for the nodes.
func (c *Control) ListNodes() []scheduler.NodeSpec {
	<-c.attached
	return c.runtime.ListNodes()
}

// ReadRM calls read between two messages to the ResourceManager. The ResourceManager and the journal wait until read
// returns, so read may also access state that the run's event handlers write. It must not modify or retain manager, or
// call the Control. In a run of several processes, ReadRM returns [ErrRemoteRM].
func (c *Control) ReadRM(read func(now messages.Time, manager *rm.ResourceManager)) error {
	return c.callRuntime(func(runtime Runtime) error { return runtime.ReadRM(read) })
}

// Follow calls handleEvent with each event that the journal records, until stop is called. It may be called before the
// run starts. The journal and the Control wait for handleEvent, but the roles do not. So it must return quickly, and
// must call neither the Control nor stop.
func (c *Control) Follow(handleEvent func(messages.Event)) (stop func()) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.handlers = append(c.handlers, &handleEvent)
	return func() {
		c.mutex.Lock()
		defer c.mutex.Unlock()
		c.handlers = slices.DeleteFunc(c.handlers, func(h *func(messages.Event)) bool { return h == &handleEvent })
	}
}

// AttachRuntime is called by the runtime at the start of a run; a program that uses cluster.Run does not call it. The
// runtime calls publishEvent with each event, and detach once when the run has ended. AttachRuntime returns an error if
// the Control has already been used for a run.
func (c *Control) AttachRuntime(runtime Runtime) (publishEvent func(messages.Event), detach func(), err error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.runtime != nil {
		return nil, nil, errors.New("the Control has already been used for a run; create one per run with NewControl")
	}
	c.runtime = runtime
	close(c.attached)
	return c.publishEvent, func() { close(c.done) }, nil
}

func (c *Control) publishEvent(event messages.Event) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	for _, handleEvent := range c.handlers {
		(*handleEvent)(event)
	}
}

func (c *Control) injectFault(fault Fault) error {
	return c.callRuntime(func(runtime Runtime) error { return runtime.InjectFault(fault) })
}

// callRuntime waits until a runtime is attached, and passes it to call unless the run has ended.
func (c *Control) callRuntime(call func(Runtime) error) error {
	<-c.attached
	select {
	case <-c.done:
		return ErrRunEnded
	default:
		return call(c.runtime)
	}
}
