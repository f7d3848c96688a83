package comparison

import (
	"bytes"
	_ "embed"
	"fmt"
	"html"
	"math"

	"github.com/mattn/go-runewidth"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

//go:embed chart.css
var chartStyle string

// The geometry of a panel, which plots one metric, in pixels.
const (
	panelWidth  = 560.0
	panelHeight = 340.0
	areaLeft    = 84.0 // The area constants delimit the part within the axes.
	areaRight   = panelWidth - 28
	areaTop     = 40.0
	areaBottom  = panelHeight - 54

	lineHeight     = 18.0
	characterWidth = 7.0 // An estimate for the font of chart.css.
	labelGap       = 8.0
	textBaseline   = 4.0 // From the middle of a line of text to its baseline.
)

// canvas builds the elements of an SVG image. Text from the input reaches it only through escapeText.
type canvas struct{ bytes.Buffer }

func (c *canvas) addElement(format string, args ...any) { _, _ = fmt.Fprintf(c, format+"\n", args...) }

func (c *canvas) addText(x, y float64, cssClass, text string) {
	c.addElement(`<text x="%.1f" y="%.1f" class="%s">%s</text>`, x, y, cssClass, escapeText(text))
}

func (c *canvas) addLine(x1, y1, x2, y2 float64, cssClass string) {
	c.addElement(`<line x1="%.1f" y1="%.1f" x2="%.1f" y2="%.1f" class="%s"/>`, x1, y1, x2, y2, cssClass)
}

// addXLabels draws labels at xs, which ascend, below the area. It omits a label that would overlap the previous one.
func (c *canvas) addXLabels(xs []float64, labels []string, title string) {
	previousRight := math.Inf(-1)
	for i, x := range xs {
		label := truncateText(labels[i], max((areaRight-areaLeft)/float64(len(xs)), 2*areaLeft))
		halfWidth := float64(runewidth.StringWidth(label)) * characterWidth / 2
		if x-halfWidth >= previousRight+labelGap {
			previousRight = x + halfWidth
			c.addLine(x, areaBottom, x, areaBottom+textBaseline, "axis")
			c.addText(x, areaBottom+lineHeight, "middle", label)
		}
	}
	c.addText((areaLeft+areaRight)/2, areaBottom+2*lineHeight+textBaseline, "middle", truncateText(title, areaRight))
}

func escapeText(text string) string { return html.EscapeString(textformat.QuoteUnprintable(text)) }

func truncateText(text string, width float64) string {
	return runewidth.Truncate(text, int(width/characterWidth), "…")
}

// formatTooltip describes the estimate of metric in variant.
func formatTooltip(variant *results.VariantResult, metric plottedMetric) string {
	estimate := metric.readEstimate(variant)
	text := variant.Name + ": " + formatNumber(estimate.Mean)
	if estimate.Low != nil {
		text += fmt.Sprintf(" (%s to %s)", formatNumber(*estimate.Low), formatNumber(*estimate.High))
	}
	return escapeText(text)
}

// plotter draws the panels of one kind of plot.
type plotter interface {
	drawPanel(target *canvas, metric plottedMetric)
	// listLegendEntries returns the lines above the panels.
	listLegendEntries() []legendEntry
}

type legendEntry struct {
	cssClass string // Of the marker before the text, or empty for none.
	text     string
}

// renderPanels returns an SVG element with a panel for each of metrics, in up to two columns.
func renderPanels(plot plotter, metrics []plottedMetric) []byte {
	columnCount := min(len(metrics), 2)
	width := float64(columnCount) * panelWidth
	legend := plot.listLegendEntries()
	legendHeight := float64(len(legend)+1) * lineHeight
	height := legendHeight + float64((len(metrics)+1)/2)*panelHeight
	var target canvas
	target.addElement(`<svg xmlns="http://www.w3.org/2000/svg" class="chart" role="img" `+
		`width="%g" height="%g" viewBox="0 0 %[1]g %[2]g">`, width, height)
	target.addElement(`<style>%s</style><rect class="background" width="100%%" height="100%%"/>`, chartStyle)
	for i, metric := range metrics {
		top := legendHeight + float64(i/2)*panelHeight
		target.addElement(`<g transform="translate(%g %g)">`, float64(i%2)*panelWidth, top)
		target.addText(areaLeft, lineHeight, "title", truncateText(metric.label, areaRight-areaLeft))
		plot.drawPanel(&target, metric)
		target.addElement(`</g>`)
	}
	for i, entry := range legend {
		x := areaLeft
		y := float64(i+1) * lineHeight
		if entry.cssClass != "" {
			target.addElement(`<circle cx="%g" cy="%g" r="4" class="%s"/>`, x+textBaseline, y, entry.cssClass)
			x += 2 * labelGap
		}
		target.addText(x, y+textBaseline, "", truncateText(entry.text, width-x))
	}
	target.addElement(`</svg>`)
	return target.Bytes()
}

// renderChart returns a standalone SVG image: heat maps for two numeric keys, and otherwise curves. It plots the
// custom metrics or, if there are none, the totals that vary.
func renderChart(comparison *results.Comparison) []byte {
	metrics := listCustomMetrics(comparison)
	if len(metrics) == 0 {
		metrics = listVaryingMetrics(comparison)
	}
	axes := listVaryingAxes(comparison)
	curves := newCurvePlotter(comparison)
	if len(axes) == 2 && (axes[0].Positions != nil && axes[1].Positions != nil || !curves.hasDistinctColors()) {
		return renderPanels(newHeatMapPlotter(comparison), metrics)
	}
	return renderPanels(curves, metrics)
}
