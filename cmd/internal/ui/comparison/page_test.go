package comparison

import (
	"encoding/xml"
	"math"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

func TestNamesFromTheInputStayText(t *testing.T) {
	const unsafeName = "<script>\x1b[2J"
	variant := &results.VariantResult{Name: unsafeName}
	comparison := &results.Comparison{
		Name:     unsafeName,
		Seeds:    []uint64{1},
		Variants: []*results.VariantResult{variant, variant},
	}
	page := string(testutil.Must(renderPage(comparison, nil)))
	if strings.Contains(page, "<script>") || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("the page does not escape the names:\n%s", page)
	}
	var text strings.Builder
	if err := WriteText(&text, comparison); err != nil || strings.Contains(text.String(), "\x1b") {
		t.Errorf("text %q, error %v; expected no escape character", &text, err)
	}
}

func TestChartIsWellFormedWithUnsafeNames(t *testing.T) {
	const unsafeName = "</text><script>&\x1b"
	comparison := &results.Comparison{
		Seeds:         []uint64{1, 2},
		CustomMetrics: []results.CustomMetric{{Name: unsafeName}},
		Axes: []results.Axis{
			{Key: unsafeName, Values: []string{"1", "2", "3"}, Positions: []float64{1, 2, 3}},
			{Key: "other", Values: []string{unsafeName, "b"}},
		},
	}
	for i, mean := range []results.Number{1, 5, results.Number(math.Inf(1)), 0, 0, 7} {
		comparison.Variants = append(comparison.Variants, &results.VariantResult{
			Name: unsafeName,
			Settings: map[string]string{
				unsafeName: comparison.Axes[0].Values[i/2],
				"other":    comparison.Axes[1].Values[i%2],
			},
			Metrics: map[string]results.MetricResult{unsafeName: {Estimate: results.Estimate{Mean: mean}}},
		})
	}
	for _, plot := range []plotter{newCurvePlotter(comparison), newHeatMapPlotter(comparison)} {
		chart := string(renderPanels(plot, listCustomMetrics(comparison)))
		err := xml.Unmarshal([]byte(chart), &struct{}{})
		if err != nil || strings.Contains(chart, "<script>") || strings.Contains(chart, "NaN") {
			t.Errorf("error %v; expected well-formed XML without a script or NaN:\n%s", err, chart)
		}
	}
}
