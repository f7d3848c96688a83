// Package actors defines the interface between a role and its runtime. Its subpackages implement the roles: the
// ResourceManager (rm), the NodeManager (nm), the ApplicationMaster (am), the driver and the store.
//
// A role is a state machine with no goroutine, lock, clock or socket, so the simulator and the live runtime host the
// same implementation. The package imports only messages.
package actors

import "github.com/yarnlab/yarnlab/messages"

// Role is a state machine that handles one message at a time.
type Role interface {
	// HandleMessage processes message. For a timer, from is the role's own address.
	HandleMessage(env Env, from messages.Addr, message messages.Message)
}

// Env is a role's only access to its runtime.
type Env interface {
	// Now returns the emulated time.
	Now() messages.Time
	// SendMessage passes message to the network, which may drop, duplicate, delay or reorder it.
	SendMessage(to messages.Addr, message messages.Message)
	// StartTimer delivers message to the role itself after delay. Timers are reliable and cannot be cancelled, so a
	// role must ignore a stale one.
	StartTimer(delay messages.Duration, message messages.Message)
	// ComputeRandomValue returns a pure function of the scenario's seed and key.
	ComputeRandomValue(key Key) uint64
	// RecordEvent appends event to the journal, with the current time.
	RecordEvent(event messages.Event)
}

// Start is the first message that a role receives.
type Start struct{}

// ComputeNextHeartbeatTime returns the first time at or after earliest that is a whole number of intervals from origin.
func ComputeNextHeartbeatTime(earliest, origin messages.Time, interval messages.Duration) messages.Time {
	return earliest + ((origin-earliest)%interval+interval)%interval
}

// Discardable is a role that the runtime may discard while it holds no state, such as the ApplicationMaster of a
// finished application. The runtime drops its timers, and constructs a new instance for the next message.
type Discardable interface {
	IsDiscardable() bool
}
