package explain

import (
	"context"
	"io"
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// cancellationCheckInterval is the emulated time between two checks of a simulation's context.
const cancellationCheckInterval = messages.Minute

// simulation is a run of a scenario that advances only on request, so that its state can be inspected.
type simulation struct {
	scenario    *scenario.Scenario
	simulator   *cluster.Simulator
	now         messages.Time
	allocations *allocationState
	aggregator  summary.Aggregator

	maxMessageCount int64 // The simulation does not advance once its roles have sent more messages.
	lastKillTime    messages.Time
	firstTaskTimes  map[messages.AppID]messages.Time
}

// runResult is the state of a simulation at one time.
type runResult struct {
	*results.Summary
	messageCount   int64
	lastKillTime   messages.Time
	firstTaskTimes map[messages.AppID]messages.Time // When each application was first allocated a task container.
}

// isFinishImpossible reports whether the run has ended in a state in which application appName can never finish.
func (r *runResult) isFinishImpossible(appName string) bool {
	app := r.Apps[appName]
	return messages.IsProgressImpossible(r.Outcome) && app != nil && app.FinishS == nil
}

func (r *runResult) hasWaitingApp() bool {
	return slices.ContainsFunc(slices.Collect(maps.Values(r.Apps)), func(app *results.App) bool {
		return app.Waiting != nil
	})
}

// isKillingAtEnd reports whether preemption was still killing containers when the run was cut off.
func (r *runResult) isKillingAtEnd() bool {
	return r.Outcome != messages.OutcomeCompleted && messages.ConvertToSeconds(r.lastKillTime+killLoopWindow) >= r.EndS
}

// loadStoredScenario loads the input archive of a run, and adds the applications and nodes of the events in additions.
// If the scenario loads but cannot be simulated, it returns both the scenario and an error.
func loadStoredScenario(
	directory *rundir.Directory, additions []messages.Event, kinds map[string]am.Kind,
) (*scenario.Scenario, error) {
	inputs, err := directory.ReadInputs()
	if err != nil {
		return nil, err
	}
	archive, err := io.ReadAll(inputs)
	if err != nil {
		return nil, err
	}
	stored, err := scenario.LoadArchive(archive, kinds)
	if err == nil {
		stored, err = restoreModelDefaults(stored, directory.Header)
	}
	if err == nil {
		stored, err = stored.WithAdditions(additions)
	}
	if err != nil {
		return nil, err
	}
	return stored, stored.CheckSimulationSupport()
}

func newSimulation(input *scenario.Scenario) *simulation {
	run := &simulation{
		scenario:        input,
		allocations:     newAllocationState(),
		maxMessageCount: math.MaxInt64,
		firstTaskTimes:  map[messages.AppID]messages.Time{},
	}
	options := cluster.SimulatorOptions{OnEvent: run.addEvent}
	run.simulator = cluster.NewSimulator((*cluster.Scenario)(scenario.NewHandle(input)), options)
	return run
}

func (s *simulation) addEvent(event messages.Event) {
	s.allocations.addEvent(&event)
	s.aggregator.AddEvent(&event)
	switch {
	case event.Kind == messages.EventKill:
		s.lastKillTime = event.Time
	case event.Kind == messages.EventGrant && !event.IsAM && s.firstTaskTimes[event.App] == 0:
		s.firstTaskTimes[event.App] = event.Time
	}
}

// advanceClock processes all events up to and including targetTime.
func (s *simulation) advanceClock(ctx context.Context, targetTime messages.Time) error {
	for ctx.Err() == nil && !s.hasExceededMessageLimit() {
		s.now = min(targetTime, s.now+cancellationCheckInterval)
		if s.simulator.HasEnded() {
			s.now = targetTime
		}
		s.simulator.RunUntil(s.now)
		if s.now == targetTime {
			break
		}
	}
	return ctx.Err()
}

func (s *simulation) hasExceededMessageLimit() bool {
	return !s.simulator.HasEnded() && s.simulator.SentMessageCount() > s.maxMessageCount
}

func (s *simulation) captureResult() *runResult {
	return &runResult{
		Summary:        s.aggregator.BuildSummary(journal.Header{}, nil),
		messageCount:   s.simulator.SentMessageCount(),
		lastKillTime:   s.lastKillTime,
		firstTaskTimes: maps.Clone(s.firstTaskTimes),
	}
}
