package report

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/internal/testutil/browsertest"
)

// The checks share one tab, because starting a browser is slow.
func TestReportRendersInBrowser(t *testing.T) {
	runDirectory, result := writeNightlyReport(t)
	reportURL := url.URL{Scheme: "file", Path: filepath.ToSlash(filepath.Join(runDirectory, "report.html"))}
	tab := browsertest.OpenTab(t, reportURL.String())
	checkSectionTexts(t, tab, result)
	checkElementCounts(t, tab)
	checkZoom(t, tab)
	checkSelectionAndFilter(t, tab)
	checkColorSchemesOnNarrowScreen(t, tab)
	checkAccuracyPlot(t, tab)
}

func checkSectionTexts(t *testing.T, tab *browsertest.Tab, result *cluster.Result) {
	killTile := fmt.Sprintf("Containers killed\n%d\n%d marked", result.Totals.Killed, result.Totals.Warned)
	for selector, expectedTexts := range map[string][]string{
		"h1":          {markupName},
		"#tiles":      {"4 of 4", killTile},
		"#queues":     {"root.prod", "root.research", "starved of"},
		"#apps":       {"<script>", markupName, "report-2"},
		"#waits":      {"<script> received no container for", "the cluster is full", "Reason: ", "Preemption: "},
		"#work":       {"All queues", "root.research"},
		"#nodes":      {"node-3\t/rack-1\t16 GiB"},
		"#faults":     {"6m\t1m\tcrash node-3", "The network dropped"},
		"#preemption": {"Killed: <script>.", "Preempt", "Kill", "Launch"},
	} {
		actual := tab.ReadText(selector)
		for _, expected := range expectedTexts {
			if !strings.Contains(actual, expected) {
				t.Errorf("%s does not contain %q:\n%s", selector, expected, actual)
			}
		}
	}
}

func checkElementCounts(t *testing.T, tab *browsertest.Tab) {
	for selector, expected := range map[string]int{
		"script":                      2,
		"img":                         0,
		"#queues .area.starved":       2,
		"#queues .line.limit":         2,
		`#queues path.kill[d^="M"]`:   1,
		`#queues path.marked[d^="M"]`: 1,
		"#apps-list rect.used":        4,
		"#cluster-chart rect.error":   2,
		`[d*="NaN"]`:                  0,
	} {
		if actual := tab.CountElements(selector); actual != expected {
			t.Errorf("%d elements match %s, expected %d", actual, selector, expected)
		}
	}
	if actual := browsertest.EvaluateScript[int](tab, `performance.getEntriesByType("resource").length`); actual != 0 {
		t.Errorf("the page loads %d resources, expected none", actual)
	}
}

func checkZoom(t *testing.T, tab *browsertest.Tab) {
	tab.RunActions(chromedp.ScrollIntoView(chromedp.CSS("h1")))
	const chartTop = `document.querySelector("#cluster-chart").getBoundingClientRect().top`
	dragY := browsertest.EvaluateScript[float64](tab, chartTop) + 40
	tab.RunActions(chromedp.DragAndDropXY(150, dragY, 250, dragY))
	tab.WaitForText("#reset-zoom", "Show the whole run")
	actual := tab.ReadText("#apps-list")
	if strings.Contains(actual, "report-2") || !strings.Contains(actual, "<script>") {
		t.Errorf("the apps of the first minutes are %q, expected <script> but not report-2", actual)
	}
	tab.ClickElement("#reset-zoom")
	tab.WaitForText("#apps-list", "report-2")
}

func checkSelectionAndFilter(t *testing.T, tab *browsertest.Tab) {
	tab.SetValue("#preemption-outcome", "Checkpointed and released")
	tab.WaitForText("#preemption-steps", "The checkpoint is stored.")

	tab.ClickElement("#nodes-more")
	totalCount := tab.CountElements("#nodes-table tbody tr")
	tab.SetValue("#nodes-filter", "RACK-2")
	filteredCount := tab.CountElements("#nodes-table tbody tr")
	if totalCount != 8 || filteredCount != 4 {
		t.Errorf("%d nodes in total and %d on rack-2, expected 8 and 4", totalCount, filteredCount)
	}
}

func checkColorSchemesOnNarrowScreen(t *testing.T, tab *browsertest.Tab) {
	const screenWidth = 360
	const readLayout = `({
		background: getComputedStyle(document.body).backgroundColor,
		pageWidth: document.documentElement.scrollWidth,
		chartWidth: Number(document.querySelector(".chart").getAttribute("width")),
	})`
	type pageLayout struct {
		Background string
		PageWidth  float64
		ChartWidth float64
	}
	for colorScheme, expectedBackground := range map[string]string{
		"light": "rgb(255, 255, 255)",
		"dark":  "rgb(18, 22, 29)",
	} {
		tab.EmulateDisplay(screenWidth, 740, colorScheme)
		actual := browsertest.EvaluateScript[pageLayout](tab, readLayout)
		if actual.Background != expectedBackground || max(actual.PageWidth, actual.ChartWidth) > screenWidth {
			t.Errorf("%s scheme: layout is %+v, expected background %s and widths of at most %d",
				colorScheme, actual, expectedBackground, screenWidth)
		}
	}
}

// checkAccuracyPlot replaces the page in tab with the report of a scenario that has observed times.
func checkAccuracyPlot(t *testing.T, tab *browsertest.Tab) {
	if actual := tab.CountElements("#accuracy[hidden]"); actual != 1 {
		t.Error("without observed times: expected the section to be hidden")
	}
	scenario := clustertest.LoadText(t, `{queues: {root.a: {capacity: 100}}, nodes: [{count: 4}],
  apps: [{name: slow, observed: {finish: 20s}}, {observed: {finish: 1m}}, {}]}`)
	runDirectory := t.TempDir()
	clustertest.Simulate(t, scenario, cluster.SimOptions{Output: cluster.Output{Directory: runDirectory}})
	paths := testutil.Must(WriteFiles(t.Context(), runDirectory, Options{OnWarning: func(err error) { t.Error(err) }}))
	reportURL := url.URL{Scheme: "file", Path: filepath.ToSlash(paths[0])}
	tab.RunActions(chromedp.Navigate(reportURL.String()))
	tab.WaitForText("#accuracy", "slow\t20s\t1m")
	if actual := tab.CountElements(`#accuracy circle:not([cy="NaN"])`); actual != 2 {
		t.Errorf("expected 2 points, actual %d", actual)
	}
}
