package experiment

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/expression"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/results"
)

// baselineName is the name of the scenario without any varied key.
const baselineName = "unchanged"

// maxValidatedTrialCount limits the trials that are validated before the search returns the baseline.
const maxValidatedTrialCount = 3

// TuneOptions configures [Executor.TuneScenario]. cluster.TuneOptions documents the fields.
type TuneOptions struct {
	VaryFlags           []string
	Objective           string
	Constraints         []string
	TrialCount          int
	SeedCount           int
	ValidationSeedCount int
}

// TuneScenario searches for the settings of baseline that minimize the objective, and validates them on seeds that the
// search did not use. The result does not depend on the number of cores or workers.
func (e *Executor) TuneScenario(
	ctx context.Context, baseline *scenario.Scenario, options TuneOptions,
) (*results.TuningResult, error) {
	// The caller loaded baseline, and has already shown its warnings.
	e.reportedWarnings = append(e.reportedWarnings, baseline.Warnings...)
	search, err := newSearch(e, baseline, options)
	if err != nil {
		return nil, err
	}
	// The baseline is one more trial, and removeIneffectiveSettings adds at most one for each dimension.
	maxTrialCount := 1 + options.TrialCount + len(search.dimensions)
	e.Runner.TrackProgress(maxTrialCount*options.SeedCount+2*options.ValidationSeedCount, e.OnProgress)

	baselineTrials, err := search.evaluateSettings(ctx, map[string]string{})
	if err != nil {
		return nil, err
	}
	optimizer := &optimizer{
		dimensionCount: len(search.dimensions),
		random:         rand.NewPCG(search.seeds[0], 0),
		evaluatePoints: func(points [][]float64) ([]*results.Trial, error) {
			return search.evaluatePoints(ctx, points)
		},
	}
	if err := optimizer.minimizeObjective(options.TrialCount); err != nil {
		return nil, err
	}
	best, err := search.removeIneffectiveSettings(ctx)
	if err != nil {
		return nil, err
	}
	if !best.IsValid() {
		return nil, fmt.Errorf("the objective has no value in any trial: %s", baselineTrials[0].Error)
	}
	return search.validateTrials(ctx, best)
}

// newSearch validates options, so that an error is reported before any simulation.
func newSearch(executor *Executor, baseline *scenario.Scenario, options TuneOptions) (*search, error) {
	if err := validateTuneOptions(options); err != nil {
		return nil, err
	}
	s := &search{
		executor:   executor,
		options:    options,
		scenario:   baseline,
		seeds:      listConsecutiveSeeds(baseline.Plan.Seed, options.SeedCount),
		trialCache: map[string]*results.Trial{},
	}
	varyFlags := options.VaryFlags
	if len(varyFlags) == 0 {
		varyFlags = listDefaultVaryFlags(baseline)
	}
	for _, varyFlag := range varyFlags {
		if err := s.addDimension(varyFlag); err != nil {
			return nil, err
		}
	}
	// A key may take effect only together with another, so the warnings come from a variant that sets every key.
	midpoint := slices.Repeat([]float64{0.5}, len(s.dimensions))
	if variant, err := baseline.WithOverrides(s.formatOverrides(s.convertPointToSettings(midpoint))...); err == nil {
		executor.reportWarnings(variant)
	}
	return s, nil
}

func validateTuneOptions(options TuneOptions) error {
	counts := []int{options.TrialCount, options.SeedCount, options.ValidationSeedCount}
	if slices.Min(counts) < 1 || max(slices.Max(counts), options.TrialCount*options.SeedCount) > maxRunCount {
		return fmt.Errorf(
			"--trials, --seeds and --confirm must each be at least 1 and give at most %d runs, got %d, %d and %d",
			maxRunCount, options.TrialCount, options.SeedCount, options.ValidationSeedCount)
	}
	if _, err := expression.CompileNumber(options.Objective); err != nil {
		return fmt.Errorf("--minimize: %w", err)
	}
	for _, constraint := range options.Constraints {
		if _, err := expression.CompileCondition(constraint); err != nil {
			return fmt.Errorf("--subject-to: %w", err)
		}
	}
	return nil
}

// addDimension adds the dimension of varyFlag. It returns an error if the scenario is invalid at both ends of the range
// and at its midpoint.
func (s *search) addDimension(varyFlag string) error {
	added, err := parseDimension(varyFlag)
	if err != nil {
		return err
	}
	if slices.ContainsFunc(s.dimensions, func(d dimension) bool { return d.key == added.key }) {
		return fmt.Errorf("--vary has the key %s twice; give each key once", added.key)
	}
	for _, fraction := range []float64{0, 1, 0.5} {
		_, err = s.scenario.WithOverrides(added.key + "=" + added.formatValue(fraction))
		if err == nil {
			s.dimensions = append(s.dimensions, added)
			return nil
		}
	}
	return err
}

// validateTrials compares best with the baseline on the validation seeds, which follow the seeds of the search. If they
// disqualify it, the next best trial is validated. The baseline is never disqualified.
func (s *search) validateTrials(ctx context.Context, best *results.Trial) (*results.TuningResult, error) {
	seeds := listConsecutiveSeeds(s.seeds[len(s.seeds)-1]+1, s.options.ValidationSeedCount)
	baselineRuns, err := s.runSettings(ctx, nil, seeds)
	if err != nil {
		return nil, err
	}
	for range maxValidatedTrialCount {
		if len(best.Settings) == 0 {
			break
		}
		tunedRuns, err := s.runSettings(ctx, best.Settings, seeds)
		if err != nil {
			return nil, err
		}
		reason := findDisqualification(seeds, baselineRuns, tunedRuns, len(seeds))
		if reason == "" {
			return s.buildResult(best, seeds, baselineRuns, tunedRuns)
		}
		best.Disqualification = reason + " (validation)"
		best = slices.MinFunc(s.trials, compareTrials)
	}
	return s.buildResult(s.trials[0], seeds, baselineRuns, baselineRuns)
}

func (s *search) runSettings(ctx context.Context, settings map[string]string, seeds []uint64) ([]runResult, error) {
	runsByJob, err := s.executor.runJobsOnSeeds(ctx, s.scenario.Files(), []simulationJob{s.newJob(settings)}, seeds)
	if err != nil {
		return nil, err
	}
	return runsByJob[0], nil
}

// buildResult returns the result in which best is the winner. The runs are indexed like validationSeeds.
func (s *search) buildResult(
	best *results.Trial, validationSeeds []uint64, baselineRuns, tunedRuns []runResult,
) (*results.TuningResult, error) {
	tuned, err := s.scenario.WithOverrides(s.formatOverrides(best.Settings)...)
	if err != nil {
		return nil, err
	}
	xmlFiles, err := formatChangedXMLFiles(s.scenario.Settings, tuned.Settings)
	if err != nil {
		return nil, err
	}
	result := &results.TuningResult{
		Format:       jsonFormatVersion,
		Objective:    s.options.Objective,
		Constraints:  s.options.Constraints,
		BestSettings: best.Settings,
		Comparison:   &results.Comparison{Format: jsonFormatVersion, Name: tuned.Plan.Name, Seeds: validationSeeds},
		ParetoFront:  computeParetoFront(s.trials, best),
		Trials:       s.trials,
		XMLFiles:     xmlFiles,
		BestTrial:    best,
	}
	recordValidationRuns(result, baselineRuns, tunedRuns)
	runsByVariant := [][]runResult{baselineRuns, tunedRuns}
	for i, name := range []string{baselineName, "tuned"} {
		clearObjectiveErrors(runsByVariant[i])
		if err := addVariant(result.Comparison, name, runsByVariant[0], runsByVariant[i]); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// clearObjectiveErrors clears the Error of each run that has an outcome. Such a run lacks only its objective, and its
// other metrics can be compared.
func clearObjectiveErrors(runs []runResult) {
	for i := range runs {
		if runs[i].Outcome != "" {
			runs[i].Error = ""
		}
	}
}

// recordValidationRuns sets the objective estimates, the failures, IsFeasible and IsConfirmed. The estimates exclude a
// seed on which the objective has no value, such as the finish time of an application that never finishes.
func recordValidationRuns(result *results.TuningResult, baselineRuns, tunedRuns []runResult) {
	var tunedSamples, pairedBaseline, pairedTuned []float64
	savedAppCount := 0
	for i, run := range tunedRuns {
		savedAppCount += baselineRuns[i].countLostApps() - run.countLostApps()
		if run.InvariantViolation != "" {
			addValidationFailure(result, i, run.InvariantViolation)
		}
		for _, violation := range run.ConstraintViolations {
			addValidationFailure(result, i, violation)
		}
		if run.Error != "" {
			addValidationFailure(result, i, run.Error)
			continue
		}
		tunedSamples = append(tunedSamples, float64(run.Objective))
		if baselineRuns[i].Error == "" {
			pairedBaseline = append(pairedBaseline, float64(baselineRuns[i].Objective))
			pairedTuned = append(pairedTuned, float64(run.Objective))
		}
	}
	if len(tunedSamples) > 0 {
		result.TunedObjective.Estimate = estimateMean(tunedSamples)
	}
	if len(pairedBaseline) > 0 {
		result.BaselineObjective = estimateMean(pairedBaseline)
		result.TunedObjective.Change = estimateChange(pairedBaseline, pairedTuned, false)
		if computeMeanJobTimeError(baselineRuns) != nil {
			includeRunVariation(result.TunedObjective.Change, pairedBaseline, pairedTuned)
		}
	}
	change := result.TunedObjective.Change
	result.IsFeasible = result.BestTrial.ViolationCount == 0 && len(result.ValidationFailures) == 0
	isImprovement := savedAppCount > 0 || change == nil || change.Verdict == results.VerdictGains
	result.IsConfirmed = result.IsFeasible && len(result.BestSettings) > 0 && isImprovement
}

func addValidationFailure(result *results.TuningResult, seedIndex int, message string) {
	failure := fmt.Sprintf("seed %d: %s", result.Comparison.Seeds[seedIndex], message)
	result.ValidationFailures = append(result.ValidationFailures, failure)
}
