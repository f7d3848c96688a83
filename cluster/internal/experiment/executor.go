// Package experiment simulates variants of a scenario on common seeds, to compare them ([Executor.CompareVariants]) or
// to search for the best settings ([Executor.TuneScenario]). Two runs with the same seed have the same workload, so the
// difference between their results is the effect of the variant.
//
// It may import sim, runner, results, internal and the core packages.
package experiment

import (
	"context"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
)

// jsonFormatVersion is the version of the JSON that compare and tune print.
const jsonFormatVersion = 1

// maxRunCount limits the size of one experiment, so that a mistyped flag is rejected before it exhausts the memory.
const maxRunCount = 1_000_000

// Executor runs experiments. The zero value uses all local cores, and reports nothing.
type Executor struct {
	// Runner executes the simulations.
	Runner runner.Runner
	// OnProgress, if not nil, is passed to [runner.Runner.TrackProgress].
	OnProgress func(finishedCount, totalCount int)
	// OnWarning, if not nil, is called once for each distinct warning about a variant.
	OnWarning func(source.Warning)

	reportedWarnings []source.Warning
}

// runJobsOnSeeds runs each of jobs on each of seeds. The results are indexed by job, then by seed.
func (e *Executor) runJobsOnSeeds(
	ctx context.Context, files *source.FileSet, jobs []simulationJob, seeds []uint64,
) ([][]runResult, error) {
	requests := make([]scenario.Request, len(jobs))
	for i, job := range jobs {
		requests[i] = job.Request
	}
	if e.Runner.Queue != nil {
		files, requests = scenario.RedactInputs(files, requests...)
	}
	var seededJobs []simulationJob
	for i, job := range jobs {
		job.Request = requests[i]
		if e.Runner.Queue == nil {
			job.VariantIndex = i
		}
		overrides := slices.Clip(job.Request.Set)
		for _, seed := range seeds {
			job.Request.Set = append(overrides, fmt.Sprint("seed=", seed))
			seededJobs = append(seededJobs, job)
		}
	}
	jobType := newJobType(func(job simulationJob) map[string]am.Kind { return jobs[job.VariantIndex].Request.Kinds })
	runs, err := jobType.RunJobs(ctx, &e.Runner, files, seededJobs)
	return slices.Collect(slices.Chunk(runs, len(seeds))), err
}

// reportWarnings passes to OnWarning each warning of variant that has not been reported yet.
func (e *Executor) reportWarnings(variant *scenario.Scenario) {
	if e.OnWarning == nil {
		return
	}
	for _, warning := range variant.Warnings {
		if !slices.Contains(e.reportedWarnings, warning) {
			e.reportedWarnings = append(e.reportedWarnings, warning)
			e.OnWarning(warning)
		}
	}
}

func listConsecutiveSeeds(firstSeed uint64, count int) []uint64 {
	seeds := make([]uint64, count)
	for i := range seeds {
		seeds[i] = firstSeed + uint64(i)
	}
	return seeds
}
