package importer

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

func findRegression(name string) string { return filepath.Join("testdata", "regressions", name) }

// importAsText returns the terminal output and the scenario of an import of sources.
func importAsText(t *testing.T, sources ...string) string {
	t.Helper()
	result := testutil.Must(ImportCluster(t.Context(), Options{Sources: sources, OutputDirectory: t.TempDir()}))
	var text strings.Builder
	if err := result.WriteText(&text); err != nil {
		t.Fatal(err)
	}
	return text.String() + string(testutil.Must(os.ReadFile(result.Path)))
}

func assertContains(t *testing.T, actual string, expectedParts ...string) {
	t.Helper()
	for _, expected := range expectedParts {
		if !strings.Contains(actual, expected) {
			t.Errorf("expected %q in:\n%s", expected, actual)
		}
	}
}

func TestInvalidSourceIsInputError(t *testing.T) {
	const sortedEvent = `{"A": 1, "Event": "SparkListenerLogStart"}`
	const summary = "appId=application_1_1,name=a,queue=q,startTime=1700000000000,finishTime=1700000009000"
	for path, expected := range map[string]string{
		findRegression("apps-without-access.json"):            "has times of 0",
		findRegression("apps-seconds.json"):                   "1743401040, which is not a Unix timestamp",
		writeFile(t, "a.log", summary+",memorySeconds=9 000"): `memorySeconds "9 000", which is not an integer`,
		writeFile(t, "events_2_application_1_1", "{}"):        "lacks its file number 1",
		writeFile(t, "a.snappy", "\x82SNAPPY\x00"):            "snappy and lzf are not supported",
		writeFile(t, "a", sortedEvent):                        "no SparkListenerApplicationStart",
		writeFile(t, "empty", ""):                             "contains neither",
		t.TempDir():                                           "contains neither",
	} {
		_, err := ImportCluster(t.Context(), Options{Sources: []string{path}, OutputDirectory: t.TempDir()})
		if !source.IsInputError(err) || !strings.Contains(err.Error(), expected) {
			t.Errorf("%s: expected an input error with %q, actual %v", path, expected, err)
		}
	}
}

func TestLogWithCarriageReturnsHasEveryApp(t *testing.T) {
	assertContains(t, importAsText(t, findRegression("cr.log")), "apps 7.", "a span of 25m")
}

func TestSchedulerFieldsAreImportedOrListed(t *testing.T) {
	assertContains(t, importAsText(t, findRegression("import-drops-limits.json")),
		"maximum-applications: 50", "auto-create-child-queue.enabled: true", "sum to 60%, and are rescaled")
	path := writeFile(t, "scheduler.json", `{"scheduler": {"schedulerInfo": {"queues": {"queue": {
		"queueName": "a", "capacity": 100, "queuePriority": 3, "state": "STOPPED",
		"newLimit": 4, "numContainers": 9}}}}}`)
	assertContains(t, importAsText(t, path), "priority: 3", "are not imported: newLimit, state.")
}

func TestOperatorConfigurationIsReferencedAndNotCopied(t *testing.T) {
	const prefix = "yarn.scheduler.capacity.root."
	for name, text := range map[string]string{
		"scheduler-conf.json": `{"property": [{"name": "` + prefix + `queues", "value": "a,b"},
			{"name": "` + prefix + `a.capacity", "value": "100"}, {"name": "db.password", "value": "hunter2"}]}`,
		"emr.json": `[{"Classification": "capacity-scheduler", "Properties": {"` + prefix + `queues": "a,b",
			"` + prefix + `a.capacity": "100", "db.password": "hunter2"}}]`,
		"ambari.txt": prefix + "queues=a,b\n" + prefix + "a.capacity=100\ndb.password=hunter2\n",
	} {
		actual := importAsText(t, writeFile(t, name, text))
		assertContains(t, actual, "leaf queues 2", name)
		if strings.Contains(actual, "hunter2") {
			t.Errorf("%s: the output contains a secret:\n%s", name, actual)
		}
	}
}

func TestConfigurationWithoutQueuesGetsThoseOfSchedulerResponse(t *testing.T) {
	conf := writeFile(t, "conf.json",
		`{"properties": [{"key": "yarn.scheduler.minimum-allocation-mb", "value": "512"}]}`)
	assertContains(t, importAsText(t, conf, findRegression("import-drops-limits.json")), "conf.json", "root.a:")
}

func TestInfoAndLabelsAreImported(t *testing.T) {
	info := writeFile(t, "info.xml", `<clusterInfo><hadoopVersion>3.3.6-amzn-1</hadoopVersion></clusterInfo>`)
	labels := writeFile(t, "labels.json",
		`{"nodeLabelInfo": [{"name": "ssd", "exclusivity": "false"}, {"name": "gpu", "exclusivity": true}]}`)
	assertContains(t, importAsText(t, info, labels), `release: "3.3"`, "ssd: shared", "gpu: exclusive")
}

func TestDirectoryListsSkippedFiles(t *testing.T) {
	assertContains(t, importAsText(t, findCapture("mixed.limited")), "are skipped: 1, such as", "truth.csv", "apps 8.")
}

func TestCanceledImportWritesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	directory := t.TempDir()
	_, err := ImportCluster(ctx, Options{Sources: []string{findCapture("mixed.limited")}, OutputDirectory: directory})
	if entries := testutil.Must(os.ReadDir(directory)); !errors.Is(err, context.Canceled) || len(entries) > 0 {
		t.Errorf("expected a cancellation and no file, actual %v and %v", err, entries)
	}
}
