package terminal

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"slices"
	"text/tabwriter"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// maxWorstAppRows is the number of applications in the table of errors.
const maxWorstAppRows = 5

// appError is the relative error of an application's job time.
type appError struct {
	name          string
	relativeError float64
}

// writeJobTimeError writes the mean error against the observed job times and the worst applications, if there are any.
func writeJobTimeError(output *bytes.Buffer, runSummary *results.Summary) {
	if runSummary.Totals.JobTimeError == nil {
		return
	}
	var appErrors []appError
	for name, app := range runSummary.Apps {
		if relativeError, ok := runSummary.ComputeJobTimeError(app); ok {
			appErrors = append(appErrors, appError{name: name, relativeError: relativeError})
		}
	}
	slices.SortFunc(appErrors, func(a, b appError) int {
		return cmp.Or(cmp.Compare(math.Abs(b.relativeError), math.Abs(a.relativeError)), cmp.Compare(a.name, b.name))
	})
	fmt.Fprintf(output, "\nJob times differ from the observed ones by %.1f%% on average (job_time_error), over %s:\n",
		100**runSummary.Totals.JobTimeError, textformat.FormatCount(len(appErrors), "app"))
	table := tabwriter.NewWriter(output, 0, 0, columnPadding, ' ', 0)
	_, _ = fmt.Fprintln(table, "  worst apps\tobserved\tsimulated\terror") // A bytes.Buffer does not fail.
	for _, worst := range appErrors[:min(len(appErrors), maxWorstAppRows)] {
		app := runSummary.Apps[worst.name]
		simulated := app.State
		if app.State == results.StateFinished {
			simulated = textformat.FormatDuration(*app.FinishS - app.SubmitS)
		}
		_, _ = fmt.Fprintf(table, "  %s\t%s\t%s\t%+.1f%%\n", textformat.QuoteUnprintable(worst.name),
			textformat.FormatDuration(app.ObservedJobS), simulated, 100*worst.relativeError)
	}
	_ = table.Flush()
}
