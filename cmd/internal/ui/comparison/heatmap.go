package comparison

import (
	"fmt"
	"math"
	"slices"

	"github.com/mattn/go-runewidth"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/results"
)

// colorStops are the red, green and blue components of evenly spaced colors, from the best value to the worst. Their
// lightness falls steadily, so the map is readable without color vision.
var colorStops = [][3]float64{{247, 251, 255}, {158, 202, 225}, {49, 130, 189}, {8, 48, 107}}

const (
	unboundedColor = "#555"
	// maxLightFraction is the position on the color scale up to which dark text is more readable.
	maxLightFraction = 0.55
	// minLogarithmicColorRatio is the ratio of the extreme means from which the color scale is logarithmic.
	minLogarithmicColorRatio = 10
)

// heatMapPlotter plots a metric over two axes, with a cell for each variant.
type heatMapPlotter struct {
	comparison            *results.Comparison
	isIncomplete          map[*results.VariantResult]bool
	xAxis, yAxis          results.Axis
	cellWidth, cellHeight float64
}

// newHeatMapPlotter requires that exactly two axes of comparison vary.
func newHeatMapPlotter(comparison *results.Comparison) *heatMapPlotter {
	axes := listVaryingAxes(comparison)
	return &heatMapPlotter{
		comparison:   comparison,
		isIncomplete: findIncompleteVariants(comparison),
		xAxis:        axes[0],
		yAxis:        axes[1],
		cellWidth:    (areaRight - areaLeft) / float64(len(axes[0].Values)),
		cellHeight:   (areaBottom - areaTop) / float64(len(axes[1].Values)),
	}
}

func (p *heatMapPlotter) listLegendEntries() []legendEntry {
	seeds := textformat.FormatCount(len(p.comparison.Seeds), "seed")
	entries := []legendEntry{{text: "Means of " + seeds + ". Lighter is better; the best is outlined"}}
	if len(p.isIncomplete) > 0 {
		entries = append(entries, legendEntry{text: "* Leaves more apps unfinished"})
	}
	return entries
}

func (p *heatMapPlotter) drawPanel(target *canvas, metric plottedMetric) {
	var means []float64
	for _, variant := range p.comparison.Variants {
		if mean := metric.readEstimate(variant).Mean; mean.IsFinite() {
			means = append(means, float64(mean))
		}
	}
	colorScale := fitScale(means)
	colorScale.isLogarithmic = colorScale.low > 0 && colorScale.high >= minLogarithmicColorRatio*colorScale.low
	valueRange := formatNumber(colorScale.low) + " to " + formatNumber(colorScale.high)
	if colorScale.isLogarithmic {
		valueRange += ", log scale"
	}
	target.addText(areaRight, areaTop-labelGap, "end", valueRange)
	for _, variant := range p.comparison.Variants {
		p.drawCell(target, variant, metric, colorScale)
	}
	x, y := p.locateCell(findBestVariant(p.comparison, metric, p.isIncomplete))
	target.addElement(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" class="best-cell"/>`,
		x, y, p.cellWidth, p.cellHeight)
	p.drawAxes(target)
}

// locateCell returns the top left corner of the cell of variant.
func (p *heatMapPlotter) locateCell(variant *results.VariantResult) (x, y float64) {
	column := slices.Index(p.xAxis.Values, variant.Settings[p.xAxis.Key])
	row := slices.Index(p.yAxis.Values, variant.Settings[p.yAxis.Key])
	return areaLeft + float64(column)*p.cellWidth, areaBottom - float64(row+1)*p.cellHeight
}

func (p *heatMapPlotter) drawCell(
	target *canvas, variant *results.VariantResult, metric plottedMetric, colorScale scale,
) {
	mean := metric.readEstimate(variant).Mean
	fraction := colorScale.computeFraction(float64(mean))
	if metric.isHigherBetter {
		fraction = 1 - fraction
	}
	color := unboundedColor
	textClass := "middle on-dark"
	if mean.IsFinite() {
		color = interpolateColor(fraction)
	}
	if mean.IsFinite() && fraction <= maxLightFraction {
		textClass = "middle on-light"
	}
	x, y := p.locateCell(variant)
	target.addElement(`<g><title>%s</title>`, formatTooltip(variant, metric))
	target.addElement(`<rect x="%.1f" y="%.1f" width="%.1f" height="%.1f" class="cell" fill="%s"/>`,
		x, y, p.cellWidth, p.cellHeight, color)
	label := formatNumber(mean)
	if float64(runewidth.StringWidth(label)+1)*characterWidth > p.cellWidth || p.cellHeight < lineHeight {
		label = ""
	}
	if p.isIncomplete[variant] {
		label += "*"
	}
	target.addText(x+p.cellWidth/2, y+p.cellHeight/2+textBaseline, textClass, label)
	target.addElement(`</g>`)
}

func interpolateColor(fraction float64) string {
	position := fraction * float64(len(colorStops)-1)
	index := min(int(position), len(colorStops)-2)
	color := "#"
	for channel, from := range colorStops[index] {
		to := colorStops[index+1][channel]
		color += fmt.Sprintf("%02x", int(math.Round(from+(to-from)*(position-float64(index)))))
	}
	return color
}

func (p *heatMapPlotter) drawAxes(target *canvas) {
	xs := make([]float64, len(p.xAxis.Values))
	for column := range xs {
		xs[column] = areaLeft + (float64(column)+0.5)*p.cellWidth
	}
	target.addXLabels(xs, p.xAxis.Values, shortenKey(p.xAxis.Key))
	rowsPerLabel := int(math.Ceil(lineHeight / p.cellHeight))
	for row := 0; row < len(p.yAxis.Values); row += rowsPerLabel {
		y := areaBottom - (float64(row)+0.5)*p.cellHeight + textBaseline
		target.addText(areaLeft-textBaseline, y, "end", truncateText(p.yAxis.Values[row], areaLeft-lineHeight))
	}
	target.addElement(`<g transform="rotate(-90)">`)
	title := truncateText(shortenKey(p.yAxis.Key), panelHeight-lineHeight)
	target.addText(-(areaTop+areaBottom)/2, lineHeight-textBaseline, "middle", title)
	target.addElement(`</g>`)
}
