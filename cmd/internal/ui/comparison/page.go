package comparison

import (
	"bytes"
	_ "embed"
	"fmt"
	"html/template"
	"math"

	"github.com/yarnlab/yarnlab/results"
)

//go:embed page.html
var pageTemplate string

// maxPageQueues limits the queues in each table, so that the page of a very large cluster loads quickly.
const maxPageQueues = 200

// pageData is the data of page.html. The plots are SVG, and their coordinates are percentages.
type pageData struct {
	Name, Heading string
	Baseline      variantSection
	Variants      []variantSection
	// Charts holds the curves and heat maps of a sweep. With them, the tables of the variants start collapsed.
	Charts []template.HTML

	// The remaining fields are set only on the page of tune.
	Tuning                     *results.TuningResult
	TuningSummaryLines         []string
	ScatterPoints              []scatterPoint
	MaxStarvedGBS, MaxWasteGBS string // The labels at the ends of the scatter plot's axes.
}

type variantSection struct {
	Name              string
	SummaryLines      []string
	Rows              []plottedRow
	OmittedQueueCount int
}

// plottedRow is a table row with a plot of its change and confidence interval. The axis runs from -100% to +100% of the
// larger of the two means.
type plottedRow struct {
	metricRow
	HasPlot            bool
	LowX, MeanX, HighX float64
}

// scatterPoint is one trial, with starvation on the x-axis and waste on the y-axis.
type scatterPoint struct {
	X, Y              float64
	CSSClass, Tooltip string
}

// renderPage returns the HTML page of comparison. If tuning is not nil, the page starts with the results of the search.
func renderPage(comparison *results.Comparison, tuning *results.TuningResult) ([]byte, error) {
	baseline := comparison.Variants[0]
	data := pageData{
		Name:     comparison.Name,
		Heading:  formatHeading(comparison),
		Baseline: newVariantSection(baseline),
		Tuning:   tuning,
	}
	for _, variant := range comparison.Variants[1:] {
		rows, omittedQueueCount := buildRows(comparison, variant, maxPageQueues)
		section := newVariantSection(variant)
		section.SummaryLines = append(section.SummaryLines, formatJobTimeError(comparison)...)
		section.OmittedQueueCount = omittedQueueCount
		for _, row := range rows {
			section.Rows = append(section.Rows, newPlottedRow(row))
		}
		data.Variants = append(data.Variants, section)
	}
	data.addSweepCharts(comparison)
	if tuning != nil {
		data.TuningSummaryLines = formatTuningSummary(tuning)
		data.addScatterPlot(tuning)
	}
	parsedTemplate, err := template.New("page").Parse(pageTemplate)
	if err != nil {
		return nil, err
	}
	var page bytes.Buffer
	err = parsedTemplate.Execute(&page, data)
	return page.Bytes(), err
}

// addSweepCharts adds heat maps if two keys vary, and curves if a numeric key has more than two values.
func (d *pageData) addSweepCharts(comparison *results.Comparison) {
	var plotters []plotter
	if len(listVaryingAxes(comparison)) == 2 {
		plotters = append(plotters, newHeatMapPlotter(comparison))
	}
	curves := newCurvePlotter(comparison)
	if len(curves.xAxis.Positions) > 2 && (curves.hasDistinctColors() || len(plotters) == 0) {
		plotters = append(plotters, curves)
	}
	metrics := append(listCustomMetrics(comparison), listVaryingMetrics(comparison)...)
	for _, plot := range plotters {
		d.Charts = append(d.Charts, template.HTML(renderPanels(plot, metrics))) //nolint:gosec // canvas escapes text.
	}
}

func newVariantSection(variant *results.VariantResult) variantSection {
	lines := append(formatVariantPreface(variant), formatVariantSummary(variant)...)
	return variantSection{Name: variant.Name, SummaryLines: lines}
}

func newPlottedRow(row metricRow) plottedRow {
	plotted := plottedRow{metricRow: row, HasPlot: row.change != nil && row.largerMean > 0 && row.largerMean.IsFinite()}
	if !plotted.HasPlot {
		return plotted
	}
	computeX := func(change float64) float64 {
		const centerPerMille, halfWidthPerMille = 500, 470
		relativeChange := min(max(change/float64(row.largerMean), -1), 1)
		return math.Round(centerPerMille+halfWidthPerMille*relativeChange) / 10
	}
	plotted.MeanX = computeX(float64(row.change.Mean))
	plotted.LowX = plotted.MeanX
	plotted.HighX = plotted.MeanX
	if row.change.Low != nil {
		plotted.LowX = computeX(*row.change.Low)
		plotted.HighX = computeX(*row.change.High)
	}
	return plotted
}

// addScatterPlot plots every eligible trial. The Pareto front, the baseline and the best trial are plotted again at the
// end, so that no other point covers them.
func (d *pageData) addScatterPlot(tuning *results.TuningResult) {
	maxStarvedGBS := 1.0
	maxWasteGBS := 1.0
	for _, trial := range tuning.Trials {
		maxStarvedGBS = max(maxStarvedGBS, trial.StarvedGBS)
		maxWasteGBS = max(maxWasteGBS, trial.WasteGBS)
	}
	d.MaxStarvedGBS = formatNumber(maxStarvedGBS)
	d.MaxWasteGBS = formatNumber(maxWasteGBS)
	addPoints := func(cssClass string, trials ...*results.Trial) {
		for _, trial := range trials {
			if !trial.IsEligible() {
				continue
			}
			d.ScatterPoints = append(d.ScatterPoints, scatterPoint{
				X:        math.Round(1000*trial.StarvedGBS/maxStarvedGBS) / 10,
				Y:        math.Round(1000-1000*trial.WasteGBS/maxWasteGBS) / 10,
				CSSClass: cssClass,
				Tooltip: fmt.Sprintf("starved %s, waste %s: %s",
					formatNumber(trial.StarvedGBS), formatNumber(trial.WasteGBS), formatSettings(trial)),
			})
		}
	}
	addPoints("trial", tuning.Trials...)
	addPoints("pareto", tuning.ParetoFront...)
	addPoints("baseline", tuning.Trials[0])
	addPoints("best", tuning.BestTrial)
}
