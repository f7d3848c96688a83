// Package chaos runs a scenario many times with random faults. It shrinks each failing trial to a small scenario that
// reproduces the failure.
//
// It may import sim, runner, cluster/live, and the configuration and results packages. The caller supplies the live
// runtime.
package chaos

import (
	"context"
	"fmt"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

const (
	// maxRunCount bounds the memory for the list of trials.
	maxRunCount = 10_000_000
	// maxSlowdownLimit is far above any useful Options.MaxSlowdown.
	maxSlowdownLimit = 1000
	// fullShrinksPerKind is the number of failures of each kind whose apps, nodes and tasks are shrunk too, in
	// addition to their faults.
	fullShrinksPerKind = 3
)

// Options configures [Run].
type Options struct {
	// RunCount is the number of trials. Their seeds are consecutive, starting at the scenario's.
	RunCount int
	// CheckExpectations makes a trial fail if one of the scenario's `expect` conditions does not hold.
	CheckExpectations bool
	// MaxSlowdown, if not 0, makes a trial fail if an application finishes late, as findLateApp defines it.
	MaxSlowdown float64
	// Runner executes the trials.
	Runner *runner.Runner
	// Live, if not nil, runs the trials instead of the simulator.
	Live *LiveOptions
}

// NewTrialJobType returns the job type with which a worker that has the custom ApplicationMasters in kinds executes the
// trials of [Run].
func NewTrialJobType(kinds map[string]am.Kind) runner.JobType[trial, trialResult] {
	executeJob := func(ctx context.Context, files *source.FileSet, job trial) (trialResult, error) {
		job.Request.Kinds = kinds
		original, err := scenario.LoadFromFiles(files, job.Request)
		if err != nil {
			return trialResult{}, err
		}
		return job.executeTrial(ctx, original, nil)
	}
	return runner.JobType[trial, trialResult]{Name: "chaos", Execute: executeJob}
}

// Run executes one trial of original for each seed. Unless options.Live is set, the report depends only on original
// and options. If ctx is cancelled during the trials, the report covers those that have finished.
func Run(ctx context.Context, original *scenario.Scenario, options Options) (*Report, error) {
	if err := validateInputs(original, options); err != nil {
		return nil, err
	}
	baselineResult, err := runBaseline(ctx, original, options.CheckExpectations)
	if err != nil {
		return nil, err
	}
	if hasExternalApp(original) {
		if err := checkExternalApps(ctx, original, options.Live); err != nil {
			return nil, err
		}
	}
	// A local trial uses the loaded scenario, which includes the caller's custom ApplicationMaster kinds.
	jobType := NewTrialJobType(nil)
	jobType.Execute = func(ctx context.Context, _ *source.FileSet, job trial) (trialResult, error) {
		return job.executeTrial(ctx, original, options.Live)
	}
	files, request := original.RedactInputs()
	trials := make([]trial, options.RunCount)
	for i := range trials {
		trials[i] = trial{
			Request:           request,
			Baseline:          baselineResult,
			Seed:              original.Plan.Seed + uint64(i),
			CheckExpectations: options.CheckExpectations,
			MaxSlowdown:       options.MaxSlowdown,
		}
	}
	trialResults, err := jobType.RunJobs(ctx, options.Runner, files, trials)
	if err == nil && options.Live == nil {
		indexes, shrinkTrials := selectTrialsForFullShrink(trials, trialResults)
		var shrunkResults []trialResult
		shrunkResults, err = jobType.RunJobs(ctx, options.Runner, files, shrinkTrials)
		for i, result := range shrunkResults {
			if result.isFinished() {
				trialResults[indexes[i]] = result
			}
		}
	}
	if err != nil && ctx.Err() == nil {
		return nil, err
	}
	return buildReport(baselineResult, trialResults, err != nil), nil
}

func validateInputs(original *scenario.Scenario, options Options) error {
	if options.RunCount < 1 || options.RunCount > maxRunCount {
		return fmt.Errorf("the number of runs must be from 1 to %d, got %d", maxRunCount, options.RunCount)
	}
	isSlowdownValid := options.MaxSlowdown == 0 || 1 <= options.MaxSlowdown && options.MaxSlowdown <= maxSlowdownLimit
	if !isSlowdownValid {
		return fmt.Errorf("the maximum slowdown must be from 1 to %d, got %g", maxSlowdownLimit, options.MaxSlowdown)
	}
	position := source.Position{File: original.Request.Path}
	if len(original.Plan.Nodes) == 0 || len(original.Plan.Apps) == 0 {
		return source.Errorf(position, "chaos needs at least one node and one app as fault targets, got %d and %d",
			len(original.Plan.Nodes), len(original.Plan.Apps))
	}
	if options.CheckExpectations && len(original.Conditions) == 0 {
		return source.Errorf(position, "--expect is set, but the scenario has no expect conditions; add one or omit it")
	}
	if options.Live != nil {
		return nil
	}
	return original.CheckSimulationSupport()
}

// selectTrialsForFullShrink returns the first fullShrinksPerKind failed trials of each failure kind with FullShrink
// set, and their indexes in trials.
func selectTrialsForFullShrink(trials []trial, results []trialResult) (indexes []int, selected []trial) {
	countsByKind := map[string]int{}
	for i, result := range results {
		if result.Failure == nil || countsByKind[result.Failure.Kind] == fullShrinksPerKind {
			continue
		}
		countsByKind[result.Failure.Kind]++
		shrinkTrial := trials[i]
		shrinkTrial.FullShrink = true
		indexes = append(indexes, i)
		selected = append(selected, shrinkTrial)
	}
	return indexes, selected
}
