package cluster

import (
	"context"
	"fmt"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/cluster/internal/sim"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
)

// SimulatorOptions configures [NewSimulator]. Only KeepRunning changes the events of the run.
type SimulatorOptions struct {
	// OnEvent, if not nil, receives each event, like [Output].OnEvent.
	OnEvent func(messages.Event)
	// DecisionObserver, if not nil, receives the ResourceManager's inputs and decisions.
	DecisionObserver rm.DecisionObserver
	// EveryHeartbeat disables the elision of heartbeats that cannot change any state, so that DecisionObserver
	// receives them too.
	EveryHeartbeat bool
	// KeepRunning makes only the scenario's time limit, or the cancellation of [Simulator.Run], end the run. Otherwise
	// it also ends when every application has ended or none can make progress, after which nothing can be added.
	KeepRunning bool
}

// Simulator is a simulation that advances on request. It has the same events as [Simulate], but computes no summary and
// checks no invariant. It is not safe for concurrent use.
type Simulator struct {
	simulator *sim.Simulator
	scenario  *scenario.Scenario
	extender  *scenario.Extender // Nil before the first addition.
}

// NewSimulator returns a simulation of scenario at time zero. An external ApplicationMaster cannot connect to it.
func NewSimulator(scenario *Scenario, options SimulatorOptions) *Simulator {
	simOptions := sim.Options{
		EveryHeartbeat:   options.EveryHeartbeat,
		DecisionObserver: options.DecisionObserver,
		KeepRunning:      options.KeepRunning,
	}
	input := scenario.unwrap()
	return &Simulator{simulator: sim.New(input.Plan, eventCallback(options.OnEvent), simOptions), scenario: input}
}

// AddApps adds applications in the next millisecond, and returns their ids. text is one entry of a scenario's apps
// field, or a list of them, in YAML or JSON; its field at counts from now. An error in text is an [*InputError], and
// adds nothing. It may also be called from SimulatorOptions.OnEvent.
func (s *Simulator) AddApps(text string) ([]messages.AppID, error) {
	addition, err := s.applyAddition(func(now messages.Time) (*plan.Addition, error) {
		return s.extender.ResolveApps(text, now, rejectExternalApps)
	})
	if err != nil {
		return nil, err
	}
	return addition.ListAppIDs(), nil
}

// AddNodes is like [Simulator.AddApps] for entries of a scenario's nodes field.
func (s *Simulator) AddNodes(text string) ([]messages.NodeID, error) {
	addition, err := s.applyAddition(func(now messages.Time) (*plan.Addition, error) {
		return s.extender.ResolveNodes(text, now)
	})
	if err != nil {
		return nil, err
	}
	return addition.ListNodeIDs(), nil
}

func (s *Simulator) applyAddition(resolve func(now messages.Time) (*plan.Addition, error)) (*plan.Addition, error) {
	now, err := s.simulator.FindAdditionTime()
	if err != nil {
		return nil, err
	}
	if s.extender == nil {
		s.extender = s.scenario.NewExtender()
	}
	s.extender.IncludeNodes(s.simulator.Plan())
	addition, err := resolve(now)
	if err != nil {
		return nil, convertError(err)
	}
	return addition, s.simulator.ApplyAddition(addition)
}

func rejectExternalApps(addition *plan.Addition) error {
	for _, spec := range addition.Apps {
		if spec.Kind == am.KindExternal {
			return fmt.Errorf("%s has kind external, which cannot run in virtual time", spec.Name)
		}
	}
	return nil
}

// RunUntil processes everything up to and including endTime, unless the run ends earlier.
func (s *Simulator) RunUntil(endTime messages.Time) { s.simulator.RunUntil(endTime) }

// Run simulates the rest of the run. If ctx is done first, the run ends with the outcome "interrupted".
func (s *Simulator) Run(ctx context.Context) { s.simulator.Run(ctx) }

// HasEnded reports whether the run has ended.
func (s *Simulator) HasEnded() bool { return s.simulator.HasEnded() }

// ResourceManager returns the ResourceManager. It may be read between calls of RunUntil, and must not be modified.
func (s *Simulator) ResourceManager() *rm.ResourceManager { return s.simulator.ResourceManager() }

// FindApplicationMaster returns the ApplicationMaster of appID, or nil if it is not running. It may be read between
// calls of RunUntil, and must not be modified.
func (s *Simulator) FindApplicationMaster(appID messages.AppID) *am.ApplicationMaster {
	return s.simulator.FindApplicationMaster(appID)
}

// SentMessageCount returns the number of messages that the roles have sent, a deterministic measure of the run's cost.
func (s *Simulator) SentMessageCount() int64 { return s.simulator.SentMessageCount() }

// eventCallback adapts a function, which may be nil, to [sim.Recorder].
type eventCallback func(messages.Event)

func (c eventCallback) RecordEvent(event messages.Event) {
	if c != nil {
		c(event)
	}
}
