package report

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/table"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/timeline"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// Names that a browser or a spreadsheet would interpret unless they are escaped.
const (
	markupName  = `</script><img src=x>`
	formulaName = `=1+1,"x"`
)

// writeNightlyReport simulates examples/nightly.yaml with names that need escaping, and writes its report and tables.
func writeNightlyReport(t *testing.T) (runDirectory string, result *cluster.Result) {
	t.Helper()
	scenario := testutil.Must(cluster.Load(cluster.Request{
		Path: filepath.Join(testutil.FindModuleRoot(t), "examples", "nightly.yaml"),
		Set: []string{
			"name='" + markupName + "'",
			"apps.sweep.user='" + formulaName + "'",
			"apps.sweep.name='<script>'",
			"apps.training.name='" + markupName + "'",
		},
	}))
	runDirectory = t.TempDir()
	simOptions := cluster.SimOptions{Output: cluster.Output{Directory: runDirectory}}
	result = testutil.Must(cluster.Simulate(t.Context(), scenario, simOptions))
	options := Options{
		ExportFormats: []table.Format{table.FormatCSV, table.FormatParquet},
		OnWarning:     func(err error) { t.Error(err) },
	}
	if _, err := WriteFiles(t.Context(), runDirectory, options); err != nil {
		t.Fatal(err)
	}
	return runDirectory, result
}

// readTable reads both formats of the table at pathPrefix. csvRows excludes the header.
func readTable[Row any](t *testing.T, pathPrefix string) (parquetRows []Row, csvRows [][]string) {
	t.Helper()
	parquetRows = testutil.Must(parquet.ReadFile[Row](pathPrefix + ".parquet"))
	csvContent := testutil.Must(os.ReadFile(pathPrefix + ".csv"))
	csvRows, err := csv.NewReader(bytes.NewReader(csvContent)).ReadAll()
	if err != nil || len(csvRows) != len(parquetRows)+1 {
		t.Fatalf("%d CSV records for %d Parquet rows, error %v", len(csvRows), len(parquetRows), err)
	}
	return parquetRows, csvRows[1:]
}

// assertContainersMatchApps checks that the rows of containers add up to those of apps.
func assertContainersMatchApps(t *testing.T, containers []containerRow, apps []appRow) {
	t.Helper()
	for _, app := range apps {
		var actual appRow
		for _, container := range containers {
			if container.App != app.App {
				continue
			}
			actual.Granted++
			actual.TasksDone += container.TasksDone
			actual.AllocatedGBS += (*container.FreeS - *container.GrantS) * float64(container.MemoryMB) / 1024
			if container.WarnS != nil {
				actual.Warned++
			}
		}
		if actual.Granted != app.Granted || actual.TasksDone != app.TasksDone || actual.Warned != app.Warned ||
			math.Abs(actual.AllocatedGBS-app.AllocatedGBS) > 0.01 {
			t.Errorf("the containers add up to %+v, expected %+v", actual, app)
		}
	}
}

func TestExportedTablesMatchSummaryAndEscapeFormulas(t *testing.T) {
	const (
		appColumn       = 0
		userColumn      = 2
		allocatedColumn = 17
	)
	runDirectory, result := writeNightlyReport(t)
	apps, csvRows := readTable[appRow](t, filepath.Join(runDirectory, "report-apps"))
	containers, _ := readTable[containerRow](t, filepath.Join(runDirectory, "report-containers"))
	assertContainersMatchApps(t, containers, apps)
	if len(apps) != len(result.Apps) {
		t.Errorf("table has %d apps, expected %d", len(apps), len(result.Apps))
	}
	for i, actual := range apps {
		expected := result.Apps[actual.App]
		if actual.User != expected.User || actual.Killed != expected.Killed ||
			actual.WorkLostGBS != expected.WorkLostGBS || *actual.FinishS != *expected.FinishS {
			t.Errorf("Parquet row is %+v, expected %+v", actual, expected)
		}
		allocatedGBS, _ := strconv.ParseFloat(csvRows[i][allocatedColumn], 64)
		if csvRows[i][appColumn] != actual.App || allocatedGBS != expected.AllocatedGBS {
			t.Errorf("CSV row is %q, expected %+v", csvRows[i], expected)
		}
	}
	if actual := csvRows[1][userColumn]; actual != "'"+formulaName {
		t.Errorf("user of the second app is %q, expected %q", actual, "'"+formulaName)
	}

	samples, _ := readTable[queueSampleRow](t, filepath.Join(runDirectory, "report-queues"))
	var actualGBS float64
	var previous queueSampleRow
	for _, sample := range samples {
		if sample.Queue == "root.prod" {
			actualGBS += float64(previous.UsedMB) / 1024 * (sample.TimeS - previous.TimeS)
			previous = sample
		}
	}
	expectedGBS := result.Queues["root.prod"].AllocatedGBS
	if actualGBS < 0.98*expectedGBS || actualGBS > 1.02*expectedGBS {
		t.Errorf("samples of root.prod integrate to %g GiB·s, expected %g within 2%%", actualGBS, expectedGBS)
	}
}

const (
	largeRunAppCount = 24_000
	appNamePrefix    = "job_201001010000_"
)

// aggregateLargeRun returns one day of 3,000 nodes, 1,000 queues and largeRunAppCount applications that all wait.
func aggregateLargeRun() *timeline.Aggregator {
	aggregator := timeline.NewAggregator(journal.Header{})
	for nodeID := messages.NodeID(1); nodeID <= 3000; nodeID++ {
		detail := &messages.EventDetail{Name: fmt.Sprint("node-", nodeID), Rack: "/rack-1"}
		event := messages.Event{Kind: messages.EventNodeUp, Node: nodeID, MemoryMB: 65536, EventDetail: detail}
		aggregator.AddEvent(&event)
	}
	kinds := []messages.EventKind{
		messages.EventSubmit, messages.EventAccept, messages.EventWait, messages.EventQueue, messages.EventStart,
	}
	for i := range int64(largeRunAppCount) {
		submitTime := i * 3601
		memoryMB := i * 7919 % 1_000_000
		event := messages.Event{Time: submitTime, App: messages.AppID(i + 1), EventDetail: &messages.EventDetail{
			Name:        fmt.Sprint(appNamePrefix, i),
			Queue:       fmt.Sprint("root.team-", i%1000),
			User:        "user",
			WaitReason:  messages.ReasonBehindOthers,
			Since:       submitTime,
			UsedMB:      memoryMB,
			PendingMB:   memoryMB,
			LimitMB:     memoryMB,
			GuaranteeMB: memoryMB,
		}}
		for _, kind := range kinds {
			event.Kind = kind
			aggregator.AddEvent(&event)
		}
		event.Kind = messages.EventFinish
		event.Time += 3333
		event.EventDetail = &messages.EventDetail{}
		aggregator.AddEvent(&event)
	}
	return aggregator
}

func TestLargeRunFitsSizeLimitByReducingDetail(t *testing.T) {
	const minAppCount = 10_000
	aggregator := aggregateLargeRun()
	for maxBytes, expectsAllApps := range map[int]bool{5_000_000: true, 3_000_000: false} {
		var page bytes.Buffer
		if err := renderWithinLimit(&page, min(maxBytes, maxReportBytes), aggregator, nil); err != nil {
			t.Fatal(err)
		}
		appCount := bytes.Count(page.Bytes(), []byte(appNamePrefix))
		if page.Len() >= maxBytes || (appCount == largeRunAppCount) != expectsAllApps || appCount < minAppCount {
			t.Errorf("with a limit of %d bytes, the page has %d bytes and %d apps", maxBytes, page.Len(), appCount)
		}
	}
}
