package live

import (
	"errors"
	"fmt"
	"time"
)

// ErrNoSuchProcess is returned for a fault of a process that the run has not started itself, or that is being replaced.
var ErrNoSuchProcess = errors.New("the run has no such child process")

// ProcessFault is a fault of one of the child processes that a run starts for RunOptions.ProcessCount.
type ProcessFault struct {
	// Component selects the processes that host it. The empty set selects the NATS server.
	Component ComponentSet
	// Index selects one of those processes, modulo their number.
	Index int
	// FreezeDuration is the wall-clock time between SIGSTOP and SIGCONT. If it is zero, the process is killed.
	FreezeDuration time.Duration
}

// KillProcess sends SIGKILL to a child process that hosts component, or to the NATS server if component is empty.
// index selects among several such processes, modulo their number. The run restarts the process.
func (c *Control) KillProcess(component ComponentSet, index int) error {
	return c.injectProcessFault(ProcessFault{Component: component, Index: index})
}

// FreezeProcess stops the process that [Control.KillProcess] would kill, and continues it after the wall-clock time
// duration. It returns without waiting for that. The run replaces a process that is silent for 4 s.
func (c *Control) FreezeProcess(component ComponentSet, index int, duration time.Duration) error {
	if duration <= 0 {
		return fmt.Errorf("duration must be positive, got %s", duration)
	}
	return c.injectProcessFault(ProcessFault{Component: component, Index: index, FreezeDuration: duration})
}

func (c *Control) injectProcessFault(fault ProcessFault) error {
	if fault.Index < 0 {
		return fmt.Errorf("index must not be negative, got %d", fault.Index)
	}
	return c.callRuntime(func(runtime Runtime) error { return runtime.InjectProcessFault(fault) })
}
