package experiment

import (
	"context"
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster/internal/runner"
	"github.com/yarnlab/yarnlab/cluster/internal/sim"
	"github.com/yarnlab/yarnlab/internal/config/expression"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// NewSimulationJobType returns the job type with which a worker that has the custom ApplicationMasters in kinds
// executes the runs of this package.
func NewSimulationJobType(kinds map[string]am.Kind) runner.JobType[simulationJob, runResult] {
	return newJobType(func(simulationJob) map[string]am.Kind { return kinds })
}

// newJobType restores Request.Kinds with findKinds, because the JSON encoding of a job omits functions.
func newJobType(findKinds func(simulationJob) map[string]am.Kind) runner.JobType[simulationJob, runResult] {
	executeJob := func(ctx context.Context, files *source.FileSet, job simulationJob) (runResult, error) {
		job.Request.Kinds = findKinds(job)
		return executeSimulationJob(ctx, files, job)
	}
	return runner.JobType[simulationJob, runResult]{Name: "simulate", Execute: executeJob}
}

// simulationJob is one simulation, and the expressions to evaluate on its summary.
type simulationJob struct {
	Request     scenario.Request       `json:"request"`
	Objective   string                 `json:"objective,omitempty"`
	Constraints []string               `json:"constraints,omitempty"`
	Metrics     []results.CustomMetric `json:"metrics,omitempty"`
	// VariantIndex selects the Request.Kinds of a local job. It is zero in a worker's job, so that a stored result is
	// found regardless of the order of the variants.
	VariantIndex int `json:"variant_index,omitempty"`
}

// runResult is the summary of one simulation without its applications, and the values of the job's expressions.
type runResult struct {
	Outcome   string                    `json:"outcome"` // Empty if the scenario did not load.
	Totals    results.Totals            `json:"totals"`
	Queues    map[string]*results.Queue `json:"queues"`
	Diagnosis string                    `json:"diagnosis,omitempty"`
	EndS      float64                   `json:"end_s"`
	// Metrics is indexed like those of the job.
	Metrics        []metricValue `json:"metrics,omitempty"`
	SchedulingMode string        `json:"scheduling_mode,omitempty"`
	// InvariantViolation describes the first violation of an invariant.
	InvariantViolation string `json:"invariant_violation,omitempty"`
	// UnmetExpectations has a message for each expectation that is false, by the text of the expectation.
	UnmetExpectations map[string]string `json:"unmet_expectations,omitempty"`
	Objective         results.Number    `json:"objective,omitempty"`
	// ConstraintViolations has one message for each constraint that is false.
	ConstraintViolations []string `json:"constraint_violations,omitempty"`
	// Error is the reason why the scenario did not load, or why the objective has no value.
	Error string `json:"error,omitempty"`
}

func executeSimulationJob(ctx context.Context, files *source.FileSet, job simulationJob) (runResult, error) {
	variant, err := scenario.LoadFromFiles(files, job.Request)
	if err != nil {
		return runResult{Error: err.Error()}, nil //nolint:nilerr // A search continues after an invalid setting.
	}
	if err := variant.CheckSimulationSupport(); err != nil {
		return runResult{}, err
	}
	simulated, err := sim.ComputeSummary(ctx, variant.Plan)
	if err != nil {
		return runResult{}, err
	}
	result := runResult{
		Outcome:           simulated.Outcome,
		Totals:            simulated.Totals,
		Queues:            simulated.Queues,
		SchedulingMode:    simulated.SchedulingMode,
		Diagnosis:         simulated.Diagnosis,
		EndS:              simulated.EndS,
		Metrics:           evaluateCustomMetrics(job.Metrics, simulated),
		UnmetExpectations: map[string]string{},
	}
	if len(simulated.Violations) > 0 {
		first := simulated.Violations[0]
		result.InvariantViolation = fmt.Sprintf("the invariant %s is violated: %s", first.Invariant, first.Text)
	}
	for _, condition := range variant.Conditions {
		if err := condition.CheckCondition(simulated); err != nil {
			result.UnmetExpectations[condition.Text] = err.Error()
		}
	}
	for _, text := range job.Constraints {
		constraint, err := expression.CompileCondition(text)
		if err != nil {
			return runResult{}, err
		}
		if err := constraint.CheckCondition(simulated); err != nil {
			result.ConstraintViolations = append(result.ConstraintViolations, err.Error())
		}
	}
	if job.Objective != "" {
		result.Objective, err = evaluateNumber(job.Objective, simulated)
		if err != nil {
			result.Error = err.Error()
		}
	}
	return result, nil
}

// evaluateNumber returns the value of the expression text for runSummary, or zero and an error. Negative infinity is
// an error, because it would make an unbounded job time the best possible result.
func evaluateNumber(text string, runSummary *results.Summary) (results.Number, error) {
	compiled, err := expression.CompileNumber(text)
	if err != nil {
		return 0, err
	}
	value, err := compiled.EvaluateNumber(runSummary)
	if err != nil {
		return 0, err
	}
	if math.IsInf(value, -1) {
		return 0, fmt.Errorf("%s is negative infinity", text)
	}
	return results.Number(value), nil
}

// countLostApps returns the number of applications that were rejected, failed or can never finish.
func (r *runResult) countLostApps() int {
	if messages.IsProgressImpossible(r.Outcome) {
		return r.Totals.AppsUnfinished
	}
	return r.Totals.AppsRejected + r.Totals.AppsFailed
}
