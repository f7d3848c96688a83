package sim

import (
	"context"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/results"
)

// ComputeSummary simulates runPlan to its end without writing any file. The error is that of ctx.
func ComputeSummary(ctx context.Context, runPlan *plan.Plan) (*results.Summary, error) {
	recorder := rundir.NewRecorder(journal.NewHeader(runPlan))
	New(runPlan, recorder, Options{}).Run(ctx)
	return recorder.BuildSummary(), ctx.Err()
}
