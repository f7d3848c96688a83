package comparison

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/yarnlab/yarnlab/results"
)

// seriesColorCount is the number of series classes in chart.css.
const seriesColorCount = 8

// curvePlotter plots a metric against one axis, with a series for each combination of the other axes.
type curvePlotter struct {
	comparison   *results.Comparison
	isIncomplete map[*results.VariantResult]bool
	xAxis        results.Axis
	xByValue     map[string]float64
	series       []curveSeries
}

type curveSeries struct {
	label  string
	points []curvePoint // In ascending order of x.
}

type curvePoint struct {
	x       float64
	variant *results.VariantResult
}

func newCurvePlotter(comparison *results.Comparison) *curvePlotter {
	p := &curvePlotter{comparison: comparison, isIncomplete: findIncompleteVariants(comparison)}
	axes := listVaryingAxes(comparison)
	p.selectXAxis(axes)
	indexesByLabel := map[string]int{}
	for _, variant := range comparison.Variants {
		var assignments []string
		for _, axis := range axes {
			if axis.Key != p.xAxis.Key {
				assignments = append(assignments, shortenKey(axis.Key)+"="+variant.Settings[axis.Key])
			}
		}
		label := strings.Join(assignments, " ")
		if _, isKnown := indexesByLabel[label]; !isKnown {
			indexesByLabel[label] = len(p.series)
			p.series = append(p.series, curveSeries{label: label})
		}
		series := &p.series[indexesByLabel[label]]
		x := p.xByValue[cmp.Or(variant.Settings[p.xAxis.Key], variant.Name)]
		series.points = append(series.points, curvePoint{x: x, variant: variant})
	}
	for _, series := range p.series {
		slices.SortStableFunc(series.points, func(left, right curvePoint) int { return cmp.Compare(left.x, right.x) })
	}
	return p
}

// selectXAxis prefers a numeric axis, and then one with more values. Without axes, it uses the variants' names.
func (p *curvePlotter) selectXAxis(axes []results.Axis) {
	if len(axes) > 0 {
		p.xAxis = slices.MaxFunc(axes, func(left, right results.Axis) int {
			return cmp.Or(len(left.Positions)-len(right.Positions), len(left.Values)-len(right.Values))
		})
	} else {
		for _, variant := range p.comparison.Variants {
			p.xAxis.Values = append(p.xAxis.Values, variant.Name)
		}
	}
	p.xByValue = map[string]float64{}
	xScale := fitPositionScale(p.xAxis.Positions)
	for i, value := range p.xAxis.Values {
		fraction := (float64(i) + 0.5) / float64(len(p.xAxis.Values))
		if p.xAxis.Positions != nil {
			fraction = xScale.computeFraction(p.xAxis.Positions[i])
		}
		p.xByValue[value] = areaLeft + labelGap + fraction*(areaRight-areaLeft-2*labelGap)
	}
}

func (p *curvePlotter) hasDistinctColors() bool { return len(p.series) <= seriesColorCount }

func formatSeriesClass(seriesIndex int) string {
	return fmt.Sprint("series", seriesIndex%seriesColorCount)
}

func (p *curvePlotter) listLegendEntries() (entries []legendEntry) {
	for i, series := range p.series {
		if series.label != "" {
			entries = append(entries, legendEntry{cssClass: formatSeriesClass(i), text: series.label})
		}
	}
	if len(p.isIncomplete) > 0 {
		entries = append(entries, legendEntry{cssClass: "incomplete", text: "Leaves more apps unfinished"})
	}
	if seedCount := len(p.comparison.Seeds); seedCount > 1 {
		entries = append(entries, legendEntry{text: fmt.Sprintf("Means of %d seeds, with 95%% intervals", seedCount)})
	}
	return entries
}

func (p *curvePlotter) drawPanel(target *canvas, metric plottedMetric) {
	yScale, ticks := fitScale(listEstimateBounds(p.comparison.Variants, metric)).extendToTicks()
	computeY := func(value float64) float64 { return areaBottom - yScale.computeFraction(value)*(areaBottom-areaTop) }
	for _, tick := range ticks {
		target.addLine(areaLeft, computeY(tick), areaRight, computeY(tick), "grid")
		target.addText(areaLeft-labelGap, computeY(tick)+textBaseline, "end", formatTick(tick))
	}
	p.drawXAxis(target)
	for i, series := range p.series {
		target.addElement(`<g class="%s">`, formatSeriesClass(i))
		for _, segment := range p.splitIntoSegments(series.points, metric) {
			drawSegment(target, segment, metric, computeY)
		}
		for _, point := range series.points {
			p.drawPoint(target, point, metric, computeY)
		}
		target.addElement(`</g>`)
	}
}

// formatTick keeps every significant digit, because neighbouring ticks can differ only in the last.
func formatTick(value float64) string {
	const maxDigits = 12 // Fewer than a float64 has, which removes the rounding error of computing the tick.
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', maxDigits, 64), 64)
	return humanize.Commaf(rounded + 0)
}

func (p *curvePlotter) drawXAxis(target *canvas) {
	labels := slices.SortedStableFunc(slices.Values(p.xAxis.Values), func(left, right string) int {
		return cmp.Compare(p.xByValue[left], p.xByValue[right])
	})
	xs := make([]float64, len(labels))
	for i, label := range labels {
		xs[i] = p.xByValue[label]
	}
	title := shortenKey(p.xAxis.Key)
	if fitPositionScale(p.xAxis.Positions).isLogarithmic {
		title += " (log scale)"
	}
	target.addLine(areaLeft, areaBottom, areaRight, areaBottom, "axis")
	target.addXLabels(xs, labels, title)
}

// splitIntoSegments returns the runs of points that a line connects. An unbounded point interrupts the line, and the
// values of an axis that is not numeric are not connected.
func (p *curvePlotter) splitIntoSegments(points []curvePoint, metric plottedMetric) (segments [][]curvePoint) {
	isConnected := false
	for _, point := range points {
		isFinite := metric.readEstimate(point.variant).Mean.IsFinite()
		switch {
		case isFinite && isConnected:
			segments[len(segments)-1] = append(segments[len(segments)-1], point)
		case isFinite:
			segments = append(segments, []curvePoint{point})
		}
		isConnected = isFinite && p.xAxis.Positions != nil
	}
	return segments
}

// drawSegment draws the line through the means, and the confidence band. A single point has an error bar instead.
func drawSegment(target *canvas, points []curvePoint, metric plottedMetric, computeY func(float64) float64) {
	var means, lows, highs []string
	for _, point := range points {
		formatPoint := func(value float64) string { return fmt.Sprintf("%.1f,%.1f", point.x, computeY(value)) }
		estimate := metric.readEstimate(point.variant)
		means = append(means, formatPoint(float64(estimate.Mean)))
		if estimate.Low != nil {
			lows = append(lows, formatPoint(*estimate.Low))
			highs = append(highs, formatPoint(*estimate.High))
		}
	}
	slices.Reverse(highs)
	outline := strings.Join(append(lows, highs...), " ")
	if len(points) == 1 {
		target.addElement(`<polyline class="curve" points="%s"/>`, outline)
		return
	}
	target.addElement(`<polygon class="band" points="%s"/>`, outline)
	target.addElement(`<polyline class="curve" points="%s"/>`, strings.Join(means, " "))
}

func (p *curvePlotter) drawPoint(
	target *canvas, point curvePoint, metric plottedMetric, computeY func(float64) float64,
) {
	mean := metric.readEstimate(point.variant).Mean
	if !mean.IsFinite() {
		target.addText(point.x, areaTop-textBaseline, "middle title", "∞")
		return
	}
	cssClass := ""
	if p.isIncomplete[point.variant] {
		cssClass = "incomplete"
	}
	target.addElement(`<circle cx="%.1f" cy="%.1f" r="3" class="%s"><title>%s</title></circle>`,
		point.x, computeY(float64(mean)), cssClass, formatTooltip(point.variant, metric))
}
