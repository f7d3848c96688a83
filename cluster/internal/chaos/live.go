package chaos

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// LiveOptions makes the trials use the live runtime. Failures are then not shrunk.
type LiveOptions struct {
	// ExecuteRun runs input live, as run describes.
	ExecuteRun func(ctx context.Context, input *scenario.Scenario, run *LiveRun) (*results.Summary, error)
	// CanStartProcesses allows trials with child processes, which are killed and frozen.
	CanStartProcesses bool
}

// LiveRun is the part of a live trial that its scenario cannot express.
type LiveRun struct {
	// Directory is an empty directory for the journal and the messages.
	Directory string
	// ProcessCount is the number of child processes, or 0.
	ProcessCount int
	// ProcessFaults are ordered by time.
	ProcessFaults []ProcessFault
	// InjectedFaultCount is set by ExecuteRun. The run can end before the time of a process fault.
	InjectedFaultCount int
}

// ProcessFault is a fault of a child process at an emulated time.
type ProcessFault struct {
	live.ProcessFault
	Time messages.Time
}

// generateLiveRun returns, for three seeds in four, a layout with child processes and one to three faults of them.
func (g *faultGenerator) generateLiveRun() (run LiveRun) {
	run.ProcessCount = chooseOne(g.random, 0, 2, 3, 4)
	if run.ProcessCount == 0 {
		return run
	}
	components := []live.ComponentSet{live.RM, live.Nodes, live.Apps}
	if !hasExternalApp(g.scenario) { // An external ApplicationMaster need not be able to reconnect.
		const natsServer = 0
		components = append(components, natsServer)
	}
	for range 1 + g.random.IntN(3) {
		fault := live.ProcessFault{Component: chooseOne(g.random, components...)}
		fault.Index = g.random.IntN(run.ProcessCount)
		// Zero kills the process. The longest freeze exceeds the silence after which a process is replaced.
		fault.FreezeDuration = chooseOne[time.Duration](g.random, 0, 0, 0, 50, 300, 1500, 5000) * time.Millisecond
		run.ProcessFaults = append(run.ProcessFaults, ProcessFault{ProcessFault: fault, Time: g.sampleStartTime()})
	}
	slices.SortStableFunc(run.ProcessFaults, func(a, b ProcessFault) int { return cmp.Compare(a.Time, b.Time) })
	return run
}

// checkLiveRun is checkScenario for a live run of input. It keeps run.Directory, which it creates, only for a failure.
// An error of the runtime is a failure too, because faults must not make it give up.
func (c checker) checkLiveRun(
	ctx context.Context, input *scenario.Scenario, options *LiveOptions, run *LiveRun,
) (failure *finding, err error) {
	run.Directory, err = os.MkdirTemp("", "yarnlab-chaos-run-")
	if err != nil {
		return nil, err
	}
	var runErr error
	c.runScenario = func(ctx context.Context, input *scenario.Scenario) (summary *results.Summary, _ error) {
		summary, runErr = options.ExecuteRun(ctx, input, run)
		return summary, cmp.Or(ctx.Err(), runErr)
	}
	failure, err = c.checkScenario(ctx, input)
	if runErr != nil && ctx.Err() == nil {
		return &finding{kind: failureRunError, description: runErr.Error()}, nil
	}
	if failure == nil {
		err = errors.Join(err, os.RemoveAll(run.Directory))
	}
	return failure, err
}

// checkExternalApps runs original live without faults, and returns an error unless its external applications finish
// where their simulated substitutes do. Otherwise every trial would pass: an application whose ApplicationMaster never
// connects fails within YARN's limits.
func checkExternalApps(ctx context.Context, original *scenario.Scenario, options *LiveOptions) error {
	faultFree, err := original.WithDocument(removeFaultsAndDefects(original.Document))
	if err != nil {
		return err
	}
	expected, err := simulateWithoutFaults(ctx, original)
	if err != nil {
		return err
	}
	directory, err := os.MkdirTemp("", "yarnlab-chaos-run-")
	if err != nil {
		return err
	}
	actual, err := options.ExecuteRun(ctx, faultFree, &LiveRun{Directory: directory})
	if ctx.Err() != nil {
		return errors.Join(ctx.Err(), os.RemoveAll(directory))
	}
	for _, spec := range original.Plan.Apps {
		if err == nil && spec.Kind == am.KindExternal && hasFinished(expected, spec) && !hasFinished(actual, spec) {
			err = fmt.Errorf("%s does not finish", spec.Name)
		}
	}
	if err != nil {
		return fmt.Errorf("the run without faults, which is saved in %s, fails: %w", directory, err)
	}
	return os.RemoveAll(directory)
}

func hasFinished(summary *results.Summary, spec *am.Spec) bool {
	app := summary.Apps[spec.Name]
	return app != nil && app.State == results.StateFinished
}

func hasExternalApp(input *scenario.Scenario) bool { return input.CheckSimulationSupport() != nil }
