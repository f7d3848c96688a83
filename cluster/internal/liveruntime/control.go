package liveruntime

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// controlQueue implements [live.Runtime]. It passes calls from any goroutine to the coordinator's event loop.
type controlQueue struct {
	calls        chan func(*coordinator)
	runEnded     <-chan struct{}
	lastSnapshot snapshotCache
	input        *scenario.Scenario
	extender     *scenario.Extender        // Nil before the first addition.
	currentPlan  atomic.Pointer[plan.Plan] // With the additions so far.
}

func newControlQueue(runEnded <-chan struct{}, input *scenario.Scenario) *controlQueue {
	q := &controlQueue{calls: make(chan func(*coordinator)), runEnded: runEnded, input: input}
	q.currentPlan.Store(input.Plan)
	return q
}

// callCoordinator runs call on the coordinator's goroutine, and returns its error.
func (q *controlQueue) callCoordinator(call func(*coordinator) error) error {
	result := make(chan error, 1)
	callIfStarted := func(c *coordinator) {
		if !c.hasStarted {
			result <- live.ErrRunNotStarted
			return
		}
		result <- call(c)
	}
	select {
	case <-q.runEnded:
		return live.ErrRunEnded
	case q.calls <- callIfStarted:
		return <-result
	}
}

// ReadClock implements [live.Runtime].
func (q *controlQueue) ReadClock() (state live.ClockState, err error) {
	err = q.callCoordinator(func(c *coordinator) error {
		state = live.ClockState{Now: c.clock.Now(), Speed: c.options.Speed, Paused: c.isPaused}
		return nil
	})
	return state, err
}

// SetPaused implements [live.Runtime].
func (q *controlQueue) SetPaused(paused bool) error {
	return q.callCoordinator(func(c *coordinator) error {
		c.isPaused = paused
		c.changeClock()
		return nil
	})
}

// SetSpeed implements [live.Runtime].
func (q *controlQueue) SetSpeed(speed live.Speed) error {
	return q.callCoordinator(func(c *coordinator) error {
		c.options.Speed = speed
		c.changeClock()
		return nil
	})
}

// ReadRM implements [live.Runtime].
func (q *controlQueue) ReadRM(read func(now messages.Time, manager *rm.ResourceManager)) error {
	return q.callCoordinator(func(c *coordinator) error {
		if !c.local.ReadRM(func(manager *rm.ResourceManager) { read(c.clock.Now(), manager) }) {
			return live.ErrRemoteRM
		}
		return nil
	})
}

// ReadLoad implements [live.Runtime].
func (q *controlQueue) ReadLoad() (load live.Load, err error) {
	err = q.callCoordinator(func(c *coordinator) error {
		load = c.load.lastWindow
		load.Roles = slices.Clone(load.Roles)
		return nil
	})
	return load, err
}

// InjectProcessFault implements [live.Runtime].
func (q *controlQueue) InjectProcessFault(fault live.ProcessFault) error {
	return q.callCoordinator(func(c *coordinator) error { return c.injectProcessFault(fault) })
}

func (c *coordinator) injectProcessFault(fault live.ProcessFault) error {
	candidates := slices.DeleteFunc(slices.Clone(c.listRemoteShards()), func(s *shard) bool {
		return s.isVacant || s.components&fault.Component == 0
	})
	if !c.options.Remote.hasSupervisor() || fault.Component != 0 && len(candidates) == 0 {
		return live.ErrNoSuchProcess
	}
	pid := 0
	target := "the NATS server"
	if fault.Component != 0 {
		selected := candidates[fault.Index%len(candidates)]
		pid = selected.pid
		target = fmt.Sprintf("the %s process", selected.components)
	}
	if err := c.options.Remote.Supervisor.InjectFault(pid, fault); err != nil {
		return err
	}
	description := "kill " + target
	if fault.FreezeDuration > 0 {
		description = fmt.Sprintf("freeze %s for %s of wall-clock time", target, fault.FreezeDuration)
	}
	c.local.InjectMessage(messages.DriverAddr, 0, driver.Fault{EndTime: c.clock.Now(), Description: description})
	return nil
}

// InjectFault implements [live.Runtime].
func (q *controlQueue) InjectFault(fault live.Fault) error {
	return q.callCoordinator(func(c *coordinator) error { return c.injectFault(fault) })
}

// injectFault applies a network fault itself. It sends every fault to the driver, which records it in the journal and
// carries out a crash or a kill.
func (c *coordinator) injectFault(fault live.Fault) error {
	now := c.clock.Now()
	current := c.local.Plan()
	duration := min(max(fault.Duration, 0), messages.Never) // Clamped, so that the sum cannot overflow.
	driverFault := driver.Fault{EndTime: min(now+duration, messages.Never)}
	target := fault.Target
	hasTarget := c.local.Validator().HasAddr(target)
	switch fault.Kind {
	case live.FaultCrash:
		if !hasTarget || target == messages.DriverAddr || target == messages.StoreAddr {
			return fmt.Errorf("crash target must be a node, an ApplicationMaster or the ResourceManager of this run, "+
				"got %s", target)
		}
		driverFault.Description = "crash " + current.FormatAddress(target)
		driverFault.CrashTarget = target
	case live.FaultKillApp:
		if !hasTarget {
			return fmt.Errorf("application ID must be from 1 to %d, got %d", len(current.Apps), target.AppID())
		}
		driverFault.Description = "kill " + current.FormatAddress(target)
		driverFault.KillAppID = target.AppID()
	case live.FaultDrop:
		c.drops = append(c.drops, dropFault{
			StartTime:   now,
			EndTime:     driverFault.EndTime,
			Topics:      fault.Topics,
			Probability: fault.DropProbability,
		})
		driverFault.Description = describeDropFault(fault)
	case live.FaultClearDrops:
		c.drops = nil
		driverFault.Description = "stop dropping messages"
	}
	c.publishState()
	var delay messages.Duration
	if c.isPaused {
		delay = messages.Millisecond // The fault starts when the run resumes.
	}
	c.local.InjectMessage(messages.DriverAddr, delay, driverFault)
	return nil
}

func describeDropFault(fault live.Fault) string {
	words := []string{fmt.Sprintf("drop %.4g%% of", 100*fault.DropProbability)}
	for _, topic := range fault.Topics {
		words = append(words, topic.String())
	}
	return strings.Join(append(words, "messages"), " ")
}
