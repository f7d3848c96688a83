// Package rm implements the ResourceManager role. It handles the protocol with NodeManagers, ApplicationMasters (AMs),
// the driver and the store, and keeps the [scheduler.ClusterState] consistent with their reports. Allocation is decided
// in package scheduler, and victims are selected in package preemption.
//
// It may import actors, preemption, scheduler and messages, but no concrete scheduler or preemption policy: those come
// from the factories in [Policies]. It has no goroutine, clock or I/O. The scripts in testdata show each part of the
// protocol.
package rm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// ResourceManager is the ResourceManager role. One value serves a whole run: an injected crash discards its in-memory
// state, and the restart loads the applications from the store.
type ResourceManager struct {
	config Config
	outage actors.Outage
	loader *stateLoader // Non-nil from a start until the store has returned the last page.
	active *activeState // Non-nil from then until a crash.
	halted bool
}

// New returns a ResourceManager that is inactive until it receives [actors.Start].
func New(config Config) *ResourceManager {
	if config.Observer == nil {
		config.Observer = noOpObserver{}
	}
	return &ResourceManager{config: config}
}

// HandleMessage implements [actors.Role].
func (r *ResourceManager) HandleMessage(env actors.Env, from messages.Addr, message messages.Message) {
	switch message := message.(type) {
	case *messages.Halt:
		r.handleHalt(env, from, message)
	case *messages.Crash:
		r.handleCrash(env, from, message)
	case actors.Start:
		r.loader = startStateLoader(env)
	case *actors.Outage:
		r.handleOutageTimer(env)
	case *PolicyUpdate:
		message.OnResult(r.updatePolicies(env, &message.Policies))
	default:
		r.dispatchMessage(env, from, message)
	}
}

// dispatchMessage passes message to the active state or to the loader. It drops message while the ResourceManager is
// down or halted.
func (r *ResourceManager) dispatchMessage(env actors.Env, from messages.Addr, message messages.Message) {
	switch {
	case r.halted:
	case r.active != nil:
		r.active.handleMessage(env, from, message)
	case r.loader != nil:
		r.loader.handleMessage(env, from, message)
		if r.loader.complete {
			r.transitionToActive(env)
		}
	}
}

// transitionToActive recovers the loaded state, and then handles the messages that arrived during the load.
func (r *ResourceManager) transitionToActive(env actors.Env) {
	loader := r.loader
	r.active = startActiveState(env, &r.config, loader)
	r.loader = nil
	for _, buffered := range loader.bufferedMessages {
		r.active.handleMessage(env, buffered.from, buffered.message)
	}
}

func (r *ResourceManager) handleCrash(env actors.Env, from messages.Addr, crash *messages.Crash) {
	isNewCrash := r.outage.HandleCrash(env, from, crash)
	if !isNewCrash || r.halted {
		return
	}
	if r.active != nil {
		env.RecordEvent(messages.Event{Kind: messages.EventRMDown})
	}
	r.loader = nil
	r.active = nil
}

func (r *ResourceManager) handleOutageTimer(env actors.Env) {
	if r.halted {
		return
	}
	isOutageOver := r.outage.HandleTimer(env)
	if isOutageOver {
		r.loader = startStateLoader(env)
	}
}

// handleHalt journals the final queue metrics and wait reasons, and stops all further processing.
func (r *ResourceManager) handleHalt(env actors.Env, from messages.Addr, halt *messages.Halt) {
	if r.isRunning() {
		r.active.bindEnv(env)
		r.active.recordQueueMetrics()
		r.active.recordWaitReasons(true)
	}
	r.halted = true
	env.SendMessage(from, &messages.Ack{Seq: halt.Seq})
}

func (r *ResourceManager) isRunning() bool { return r.active != nil && !r.halted }

// ClusterState returns the scheduler's state, which the caller must not modify. It returns nil while the
// ResourceManager is down.
func (r *ResourceManager) ClusterState() *scheduler.ClusterState {
	if r.active == nil {
		return nil
	}
	return r.active.cluster
}

// PreemptionMonitor returns the preemption monitor, or nil while the ResourceManager is down.
func (r *ResourceManager) PreemptionMonitor() *preemption.Monitor {
	if r.active == nil {
		return nil
	}
	return r.active.monitor
}

// FindApp returns the scheduler's application with appID. It returns nil if the application has not been admitted or
// has been removed, or if the ResourceManager is down.
func (r *ResourceManager) FindApp(appID messages.AppID) *scheduler.App {
	if r.active == nil {
		return nil
	}
	if app := r.active.findApp(appID); app != nil {
		return app.App
	}
	return nil
}
