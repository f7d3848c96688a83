package cluster

import (
	"context"
	"errors"

	"github.com/yarnlab/yarnlab/cluster/internal/chaos"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
)

// ChaosOptions configures [Chaos].
type ChaosOptions struct {
	// Runs is the number of runs. Their seeds are consecutive, starting at the scenario's seed.
	Runs int
	// Expect treats the scenario's expectations as invariants.
	Expect bool
	// MaxSlowdown, if not 0, fails a run in which an application finishes far later than the faults explain: after the
	// last fault, it takes over a minute more than MaxSlowdown times the fault-free time of the unfinished apps.
	MaxSlowdown float64
	// Live executes the runs with [Run], one at a time on this host. Failures are then not shrunk, and keep their
	// journal and messages.
	Live bool
	// Speed is [RunOptions].Speed for Live. Zero selects [live.AutoSpeed], or 20 with ExternalAM.
	Speed live.Speed
	// Executable is [RunOptions].Executable for Live. If it is set, most runs have child processes, which are killed
	// and frozen at random.
	Executable string
	// ExternalAM is the program and the arguments that serve the scenario's applications of kind external, for Live. It
	// is started for each run with one more argument, the directory that has nats.json, and is killed after the run.
	ExternalAM []string
	// Runner executes the simulations. With Live, only its OnProgress applies.
	Runner Runner
}

// Chaos runs scenario many times, each time with different random faults. Every run must satisfy the invariants and,
// after its faults have ended, finish all the work that finishes without faults.
func Chaos(ctx context.Context, scenario *Scenario, options ChaosOptions) (*ChaosReport, error) {
	if err := options.validateLiveOptions(scenario.unwrap()); err != nil {
		return nil, err
	}
	chaosOptions := chaos.Options{
		RunCount:          options.Runs,
		CheckExpectations: options.Expect,
		MaxSlowdown:       options.MaxSlowdown,
	}
	if options.Live {
		chaosOptions.Live = &chaos.LiveOptions{
			ExecuteRun:        options.executeLiveRun,
			CanStartProcesses: options.Executable != "",
		}
		options.Runner = Runner{Cores: 1, OnProgress: options.Runner.OnProgress}
	}
	jobRunner, closeRunner, err := options.Runner.openRunner(ctx)
	if err != nil {
		return nil, err
	}
	defer closeRunner()
	jobRunner.TrackProgress(options.Runs, options.Runner.OnProgress)
	chaosOptions.Runner = &jobRunner
	report, err := chaos.Run(ctx, scenario.unwrap(), chaosOptions)
	if err != nil {
		return nil, convertError(err)
	}
	return newChaosReport(report), nil
}

func (o *ChaosOptions) validateLiveOptions(input *scenario.Scenario) error {
	hasExternalApp := input.HasExternalApp()
	switch {
	case !o.Live && (o.Speed != 0 || len(o.ExternalAM) > 0):
		return errors.New("a speed (--speed) or an external ApplicationMaster (--external-am) requires --live")
	case hasExternalApp && len(o.ExternalAM) == 0:
		return errors.New("the scenario has an app of kind external, " +
			"which requires --live and the command of its ApplicationMaster (--external-am)")
	case !hasExternalApp && len(o.ExternalAM) > 0:
		return errors.New("--external-am is set, but the scenario has no app of kind external")
	}
	return nil
}
