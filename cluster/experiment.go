package cluster

import (
	"context"

	"github.com/yarnlab/yarnlab/cluster/internal/experiment"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/results"
)

// Variant is one of the inputs that [Compare] compares.
type Variant struct {
	// Name identifies the variant in the result.
	Name    string
	Request Request
	// Settings holds what distinguishes it from the other variants, as KEY=VALUE. It only describes Request, for the
	// axes of plots and the columns of tables.
	Settings []string
}

// Sweep selects the values of each KEY=LOW..HIGH in [BuildVariants].
type Sweep struct {
	// StepCount is the number of values, including both bounds. If it is 0, LOW..HIGH is a single value.
	StepCount int
	// IsLogarithmic spaces the values by equal ratios instead of equal differences.
	IsLogarithmic bool
}

// BuildVariants returns the variants that `yarnlab compare` derives from its arguments: the Cartesian product of paths
// and the values of varyFlags, applied to base. Each path is a scenario or a Hadoop configuration, and each flag is
// KEY=A,B or KEY=LOW..HIGH. If varyFlags give only one variant, the unchanged scenario is added before it.
func BuildVariants(base Request, paths, varyFlags []string, sweep Sweep) ([]Variant, error) {
	built, err := experiment.BuildVariants(scenario.Request(base), paths, varyFlags, experiment.Sweep(sweep))
	var variants []Variant
	for _, variant := range built {
		variants = append(variants, Variant{
			Name:     variant.Name,
			Request:  Request(variant.Request),
			Settings: variant.Settings,
		})
	}
	return variants, err
}

// CompareOptions configures [Compare].
type CompareOptions struct {
	// SeedCount is the number of consecutive seeds, starting at the first variant's. It must be at least 1, and at
	// least 2 for a confidence interval.
	SeedCount int
	// Metrics are further expressions over the summary to compare.
	Metrics []results.CustomMetric
	// Runner executes the simulations.
	Runner Runner
	// OnWarning, if not nil, is called once for each distinct warning about a variant.
	OnWarning func(Warning)
}

// Compare simulates two or more variants on the same seeds, and compares each with the first, queue by queue. Runs with
// the same seed have the same workload, so the difference between their results is the effect of the variant.
func Compare(ctx context.Context, variants []Variant, options CompareOptions) (*results.Comparison, error) {
	executor, closeExecutor, err := openExecutor(ctx, options.Runner, options.OnWarning)
	if err != nil {
		return nil, err
	}
	defer closeExecutor()
	inputs := make([]experiment.Variant, len(variants))
	for i, variant := range variants {
		inputs[i] = experiment.Variant{
			Name:     variant.Name,
			Request:  scenario.Request(variant.Request),
			Settings: variant.Settings,
		}
	}
	comparison, err := executor.CompareVariants(ctx, inputs, options.SeedCount, options.Metrics...)
	return comparison, convertError(err)
}

// DefaultObjective gives equal weight to a GiB·s of starvation below a queue's guarantee and a GiB·s of waste.
const DefaultObjective = "totals.starved_gbs + totals.waste_gbs"

// TuneOptions configures [Tune]. Each of the three counts must be at least 1.
type TuneOptions struct {
	// VaryFlags are the keys to search, as KEY=LOW..HIGH or KEY=A,B. If there are none, the search varies the
	// scheduler's preemption settings.
	VaryFlags []string
	// Objective is an expression over the summary. The search minimizes its mean over the seeds. The yarnlab
	// command uses [DefaultObjective].
	Objective string
	// Constraints are expressions over the summary that must be true on every seed.
	Constraints []string
	// TrialCount is the number of settings to evaluate.
	TrialCount int
	// SeedCount is the number of seeds on which each trial runs.
	SeedCount int
	// ValidationSeedCount is the number of further seeds on which the best trial is compared with the baseline.
	ValidationSeedCount int
	// Runner executes the simulations.
	Runner Runner
	// OnWarning, if not nil, is called once for each warning that the varied keys add to those of the scenario.
	OnWarning func(Warning)
}

// Tune searches for the settings of scenario that minimize the objective, and validates them on seeds that the search
// did not use.
func Tune(ctx context.Context, scenario *Scenario, options TuneOptions) (*results.TuningResult, error) {
	executor, closeExecutor, err := openExecutor(ctx, options.Runner, options.OnWarning)
	if err != nil {
		return nil, err
	}
	defer closeExecutor()
	result, err := executor.TuneScenario(ctx, scenario.unwrap(), experiment.TuneOptions{
		VaryFlags:           options.VaryFlags,
		Objective:           options.Objective,
		Constraints:         options.Constraints,
		TrialCount:          options.TrialCount,
		SeedCount:           options.SeedCount,
		ValidationSeedCount: options.ValidationSeedCount,
	})
	return result, convertError(err)
}

func openExecutor(
	ctx context.Context, runner Runner, onWarning func(Warning),
) (executor *experiment.Executor, closeExecutor func(), err error) {
	executor = &experiment.Executor{OnProgress: runner.OnProgress}
	if onWarning != nil {
		executor.OnWarning = func(warning source.Warning) { onWarning(convertWarning(warning)) }
	}
	executor.Runner, closeExecutor, err = runner.openRunner(ctx)
	return executor, closeExecutor, err
}
