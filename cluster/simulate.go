package cluster

import (
	"context"

	"github.com/yarnlab/yarnlab/cluster/internal/sim"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/results"
)

// SimOptions configures [Simulate]. No option changes the events of the run.
type SimOptions struct {
	Output
	// EveryHeartbeat disables the elision of heartbeats that cannot change any state.
	EveryHeartbeat bool
}

// Simulate runs scenario in virtual time. The same scenario always gives the same events. If ctx is done first, the
// run ends with the outcome "interrupted".
func Simulate(ctx context.Context, scenario *Scenario, options SimOptions) (*Result, error) {
	input := scenario.unwrap()
	if err := input.CheckSimulationSupport(); err != nil {
		return nil, convertError(err)
	}
	options.messageLogHeader.OmitsIdleHeartbeats = !options.EveryHeartbeat && sim.CanSkipNodeHeartbeats(input.Plan)
	return recordRun(input, options.Output, func(recorder *rundir.Recorder, usage *results.ResourceUsage) error {
		simOptions := sim.Options{EveryHeartbeat: options.EveryHeartbeat}
		if recorder.RecordsMessages() {
			simOptions.OnMessage = recorder.RecordMessage
		}
		simulation := sim.New(input.Plan, recorder, simOptions)
		simulation.Run(ctx)
		usage.Runtime = "sim"
		usage.MessagesSent = simulation.SentMessageCount()
		return nil
	})
}
