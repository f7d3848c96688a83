package report

import (
	"bytes"
	"context"
	"errors"
	"io"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
)

// maxReportBytes is the size limit of the HTML file. A larger report is rendered again with less detail.
const maxReportBytes = 5_000_000

// Options configures [WriteFiles].
type Options struct {
	// ExportFormats lists the formats in which the tables are exported. If it is empty, none are.
	ExportFormats []table.Format
	// ExplainCount is the maximum number of long waits that get a full explanation. Nil means 20, or none for a run of
	// more than 500,000 containers.
	ExplainCount *int
	// Kinds has the custom ApplicationMasters of the run's scenario.
	Kinds map[string]am.Kind
	// OnWarning is called for each error that makes the report incomplete. It must not be nil.
	OnWarning func(error)
}

// WriteFiles writes the report and the exported tables into runDirectory, and returns their paths.
func WriteFiles(ctx context.Context, runDirectory string, options Options) (paths []string, err error) {
	directory, err := rundir.OpenContext(ctx, runDirectory)
	if err != nil {
		return nil, err
	}
	aggregator := timeline.NewAggregator(directory.Header)
	if err := directory.ReadEvents(aggregator.AddEvent); errors.Is(err, journal.ErrTruncated) {
		options.OnWarning(err)
	} else if err != nil {
		return nil, err
	}
	// Without the message log, or its end, the rest of the report is still correct.
	if _, err := directory.ReadMessages(aggregator.AddMessage); err != nil && !errors.Is(err, rundir.ErrNoMessageLog) {
		options.OnWarning(err)
	}

	explanations, err := explainLongWaits(ctx, directory, aggregator, options.ExplainCount, options.Kinds)
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if err != nil {
		options.OnWarning(err)
	}

	reportPath, err := directory.ReplaceFile(rundir.ReportFile, func(w io.Writer) error {
		return renderWithinLimit(w, maxReportBytes, aggregator, explanations)
	})
	paths = []string{reportPath}
	if err != nil {
		return paths, err
	}
	for _, format := range options.ExportFormats {
		tablePaths, err := exportTables(directory, aggregator, format)
		paths = append(paths, tablePaths...)
		if err != nil {
			return paths, err
		}
	}
	return paths, nil
}

// renderWithinLimit reduces the view's limits until the page is smaller than maxBytes or contains no applications.
func renderWithinLimit(
	w io.Writer, maxBytes int, aggregator *timeline.Aggregator, explanations *explanationList,
) error {
	for limits := timeline.DefaultLimits; ; limits = limits.ReduceByThird() {
		var page bytes.Buffer
		data := &PageData{View: aggregator.BuildView(0, limits), Explanations: explanations}
		if err := RenderPage(&page, data); err != nil {
			return err
		}
		if page.Len() < maxBytes || limits.MaxApps == 0 {
			_, err := page.WriteTo(w)
			return err
		}
	}
}
