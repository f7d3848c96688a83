package experiment

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/results"
)

// search is the state of one TuneScenario call.
type search struct {
	executor   *Executor
	options    TuneOptions
	scenario   *scenario.Scenario
	dimensions []dimension
	seeds      []uint64 // On which each trial runs.

	trials       []*results.Trial // In order of evaluation. The first is the baseline.
	baselineRuns []runResult      // Indexed like seeds.
	// trialCache is keyed by the quoted overrides. Values are rounded, so different points can have the same settings.
	trialCache map[string]*results.Trial
}

// formatOverrides returns settings as KEY=VALUE overrides, in the order of the dimensions.
func (s *search) formatOverrides(settings map[string]string) []string {
	var overrides []string
	for _, dimension := range s.dimensions {
		if value, ok := settings[dimension.key]; ok {
			overrides = append(overrides, dimension.key+"="+value)
		}
	}
	return overrides
}

func (s *search) newJob(settings map[string]string) simulationJob {
	request := s.scenario.Request
	request.Set = slices.Concat(request.Set, s.formatOverrides(settings))
	return simulationJob{Request: request, Objective: s.options.Objective, Constraints: s.options.Constraints}
}

// evaluateSettings returns the trial of each element of settingsList. It simulates only those that are not in
// trialCache, as one batch.
func (s *search) evaluateSettings(ctx context.Context, settingsList ...map[string]string) ([]*results.Trial, error) {
	var jobs []simulationJob
	var newTrials []*results.Trial
	trials := make([]*results.Trial, len(settingsList))
	for i, settings := range settingsList {
		cacheKey := fmt.Sprintf("%q", s.formatOverrides(settings))
		trial := s.trialCache[cacheKey]
		if trial == nil {
			trial = &results.Trial{Settings: settings}
			s.trialCache[cacheKey] = trial
			newTrials = append(newTrials, trial)
			jobs = append(jobs, s.newJob(settings))
		}
		trials[i] = trial
	}
	runsByTrial, err := s.executor.runJobsOnSeeds(ctx, s.scenario.Files(), jobs, s.seeds)
	if err != nil {
		return nil, err
	}
	for i, trial := range newTrials {
		recordTrialRuns(trial, runsByTrial[i])
		if len(trial.Settings) == 0 {
			s.baselineRuns = runsByTrial[i]
		} else {
			trial.Disqualification = findDisqualification(s.seeds, s.baselineRuns, runsByTrial[i], 1)
		}
	}
	s.trials = append(s.trials, newTrials...)
	return trials, nil
}

// convertPointToSettings maps point, which has a coordinate from 0 to 1 for each dimension, to values of the keys.
func (s *search) convertPointToSettings(point []float64) map[string]string {
	settings := map[string]string{}
	for i, dimension := range s.dimensions {
		settings[dimension.key] = dimension.formatValue(point[i])
	}
	return settings
}

// evaluatePoints returns the trial at each of points.
func (s *search) evaluatePoints(ctx context.Context, points [][]float64) ([]*results.Trial, error) {
	settingsList := make([]map[string]string, len(points))
	for i, point := range points {
		settingsList[i] = s.convertPointToSettings(point)
	}
	return s.evaluateSettings(ctx, settingsList...)
}

// removeIneffectiveSettings starts from the best trial, and removes one key at a time if the result is no worse. It
// returns the trial with the remaining keys.
func (s *search) removeIneffectiveSettings(ctx context.Context) (*results.Trial, error) {
	best := slices.MinFunc(s.trials, compareTrials)
	for _, dimension := range s.dimensions {
		reducedSettings := maps.Clone(best.Settings)
		delete(reducedSettings, dimension.key)
		trials, err := s.evaluateSettings(ctx, reducedSettings)
		if err != nil {
			return nil, err
		}
		if compareTrials(trials[0], best) < 0 {
			best = trials[0]
		}
	}
	return best, nil
}
