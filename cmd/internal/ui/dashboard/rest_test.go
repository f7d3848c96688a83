package dashboard

import (
	"encoding/json"
	"math"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/cmd/internal/importer"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func TestRESTReportsSameStateDuringAndAfterRun(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	assertBusyRunState(t, run)
	run.interruptRun()
	result := run.waitForResult()
	assertBusyRunState(t, run) // From the final snapshot.

	apps := run.fetchJSON("/apps").(map[string]any)["apps"].(map[string]any)["app"].([]any)
	for _, actual := range apps {
		expected := result.Apps[extractField(actual, "name")]
		memorySeconds, _ := json.Number(extractField(actual, "memorySeconds")).Float64()
		preemptedCount, _ := json.Number(extractField(actual, "numNonAMContainerPreempted")).Int64()
		if math.Abs(memorySeconds/1024-expected.AllocatedGBS) > 0.01 || preemptedCount != expected.Killed {
			t.Errorf("REST reports %v, but the summary has %+v", actual, expected)
		}
	}
}

func assertBusyRunState(t *testing.T, run *testRun) {
	t.Helper()
	run.assertFields("/metrics", "clusterMetrics", map[string]string{
		"appsSubmitted":       "3",
		"appsRunning":         "2",
		"appsCompleted":       "1",
		"totalMB":             "24576",
		"allocatedMB":         "24576",
		"availableMB":         "0",
		"containersAllocated": "24",
		"containersPending":   "24",
		"pendingMB":           "24576",
		"activeNodes":         "3",
		"lostNodes":           "1",
	})
	run.assertFields("/nodes", "nodes.node", map[string]string{
		"*.state":        "RUNNING RUNNING RUNNING LOST",
		"*.usedMemoryMB": "8192 8192 8192 0",
		"1.rack":         "/rack-2",
	})
	run.assertFields("/apps", "apps.app", map[string]string{
		"*.name":        "quick <script> etl",
		"*.finalStatus": "SUCCEEDED UNDEFINED UNDEFINED",
		"*.allocatedMB": "-1 17408 7168",
		"*.progress":    "100 0 0",
	})
	run.assertFields("/scheduler", "scheduler.schedulerInfo", map[string]string{
		"type":                                    "capacityScheduler",
		"queues.queue.*.capacity":                 "25 75",
		"queues.queue.*.maxCapacity":              "100 90",
		"queues.queue.*.resourcesUsed.memory":     "17408 7168",
		"queues.queue.0.queues.queue.0.queuePath": "root.lab.research",
		"queues.queue.1.users.user.*.username":    "bo",
		"queues.queue.1.preemptionDisabled":       "false",
	})
	_, scrape := run.sendRequest(http.MethodGet, "/metrics", "")
	for _, expectedLine := range []string{
		`queue_metrics_allocated_mb{queue="root.lab"} 17408`,
		`queue_metrics_apps_completed{queue="root"} 1`,
		"cluster_metrics_num_lost_n_ms 1",
	} {
		if !strings.Contains(scrape, "\n"+expectedLine+"\n") {
			t.Errorf("/metrics does not contain %s:\n%s", expectedLine, scrape)
		}
	}
}

func TestRESTAppliesFiltersAndRejectsInvalidRequests(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	lastStartTime := extractField(run.fetchJSON("/apps"), "apps.app.2.startedTime")
	for query, expectedNames := range map[string]string{
		"states=finished,KILLED":           "quick",
		"state=RUNNING&user=bo":            "etl",
		"finalStatus=SUCCEEDED":            "quick",
		"limit=2":                          "quick <script>",
		"queue=prod":                       "quick etl",
		"queue=root.lab":                   "<script>",
		"queue=research":                   "<script>",
		"applicationTypes=mapreduce,spark": "quick",
		"name=etl":                         "etl",
		"applicationTags=x":                "<nil>",
		"user=nobody":                      "<nil>",

		"startedTimeBegin=" + lastStartTime:                        "etl",
		"startedTimeEnd=" + lastStartTime + "&finishedTimeBegin=1": "quick",
	} {
		run.assertFields("/apps?"+query, "apps.app", map[string]string{"*.name": expectedNames})
	}
	run.assertFields("/nodes?states=lost", "nodes.node", map[string]string{"*.id": "node-4:8041"})
	run.assertFields("/appstatistics?states=running,failed", "appStatInfo.statItem", map[string]string{
		"*.count": "2 0",
	})

	for path, expected := range map[string]int{
		"/apps?states=SLEEPING":                     http.StatusBadRequest,
		"/apps?limit=0":                             http.StatusBadRequest,
		"/apps?limit=x":                             http.StatusBadRequest,
		"/apps?startedTimeBegin=2&startedTimeEnd=1": http.StatusBadRequest,
		"/apps?queue=nowhere":                       http.StatusBadRequest,
		"/nodes?states=x":                           http.StatusBadRequest,
		"/apps/job_1":                               http.StatusBadRequest,
		"/apps/application_1_0001":                  http.StatusNotFound,
		"/nodes/node-9:8041":                        http.StatusNotFound,
		"/reservation/list":                         http.StatusNotFound,
	} {
		status, body := run.sendRequest(http.MethodGet, restBasePath+path, "")
		if status != expected || !strings.Contains(body, `"RemoteException"`) {
			t.Errorf("GET %s: status %d with %s, expected %d with a RemoteException", path, status, body, expected)
		}
	}
}

func TestRESTKillsAppAndIsUnavailableWhileRMIsDown(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	appPath := "/apps/" + extractField(run.fetchJSON("/apps?name=etl"), "apps.app.0.id")
	assertPutStatus := func(body string, expected int) {
		t.Helper()
		status, responseBody := run.sendRequest(http.MethodPut, restBasePath+appPath+"/state", body)
		if status != expected {
			t.Errorf("PUT %s: status %d with %s, expected %d", body, status, responseBody, expected)
		}
	}
	assertPutStatus(`{"state": "FAILED"}`, http.StatusBadRequest)
	assertPutStatus(`<appstate/>`, http.StatusBadRequest)
	assertPutStatus(`{"state": "RUNNING"}`, http.StatusOK)
	assertPutStatus(`{"state": "KILLED"}`, http.StatusAccepted)
	run.waitForField(appPath, "app.finalStatus", "KILLED")
	assertPutStatus(`{"state": "KILLED"}`, http.StatusOK)

	if err := run.Control.Crash(messages.RMAddr, messages.Never); err != nil {
		t.Fatal(err)
	}
	run.waitForField("/info", "RemoteException.message", "the ResourceManager is down")
	if status, _ := run.sendRequest(http.MethodGet, "/metrics", ""); status != http.StatusServiceUnavailable {
		t.Errorf("GET /metrics: status %d while the ResourceManager is down, expected 503", status)
	}
}

func TestPrometheusReportsLoadOfRoles(t *testing.T) {
	t.Parallel()
	run := startRun(t, loadScenario(t, "busy.yaml"), 1)
	expected := regexp.MustCompile(`(?s)yarnlab_handling_latency_seconds{quantile="1",role="rm"} [0-9.]*[1-9].*` +
		`yarnlab_lateness_seconds{quantile="0.99",role="rm"} .*yarnlab_mailbox_depth{role="rm"} [1-9]`)
	for range time.Tick(pollInterval) { // The first window is complete after a second.
		if _, scrape := run.sendRequest(http.MethodGet, "/metrics", ""); expected.MatchString(scrape) {
			break
		}
	}
}

func TestRESTReportsFairSchedulerQueues(t *testing.T) {
	t.Parallel()
	run := startRunAndFastForward(t, loadScenario(t, "fair.yaml"), messages.Minute)
	const queuesPath = "scheduler.schedulerInfo.rootQueue.childQueues.queue"
	expectedFields := map[string]string{
		"*.queueName":                         "root.lab root.prod root.guests",
		"*.usedResources.memory":              "6144 0 2048",
		"1.minResources.memory":               "4096",
		"*.fairResources.memory":              "16384 0 16384",
		"*.preemptable":                       "false true true",
		"0.childQueues.queue.0.maxApps":       "5",
		"0.childQueues.queue.0.preemptable":   "false",
		"0.childQueues.queue.0.numActiveApps": "1",
	}
	run.assertFields("/scheduler", queuesPath, expectedFields)
	run.interruptRun()
	run.waitForResult()
	run.assertFields("/scheduler", queuesPath, expectedFields)
}

// unmodeledFields are the keys of Hadoop's responses that yarnlab omits.
var unmodeledFields = []string{
	"amContainerLogs", "trackingUrl", "healthStatus", "health", "normalizedWeight", "queueCapacityVectorInfo",
	"queueAcls", "creationMethod", "autoCreationEligibility", "autoQueueTemplateProperties",
	"autoQueueParentTemplateProperties", "autoQueueLeafTemplateProperties", "autoCreateChildQueueEnabled",
	"leafQueueTemplate", "hideReservationQueues", "isAutoCreatedLeafQueue", "maxApplicationLifetime",
	"defaultApplicationLifetime", "configuredMinResource", "configuredMaxResource", "userAmLimit",
	"userAMResourceLimit", "attributes", "maximumAllocation", "minimumAllocation",
}

// assertSameSchema checks that actual has every field of expected, except unmodeledFields, with the same JSON type. In
// an array, it compares the first element of expected with the last of actual.
func assertSameSchema(t *testing.T, fieldPath string, expected, actual any) {
	t.Helper()
	if reflect.TypeOf(expected) != reflect.TypeOf(actual) {
		t.Errorf("%s is %v, expected the type of Hadoop's %.40v", fieldPath, actual, expected)
		return
	}
	switch expected := expected.(type) {
	case []any:
		if len(expected) > 0 {
			actualElements := actual.([]any)
			assertSameSchema(t, fieldPath, expected[0], actualElements[len(actualElements)-1])
		}
	case map[string]any:
		for key, value := range expected {
			if !slices.Contains(unmodeledFields, key) {
				assertSameSchema(t, fieldPath+"."+key, value, actual.(map[string]any)[key])
			}
		}
	}
}

func TestRESTMatchesSchemaOfRecordedHadoopResponses(t *testing.T) {
	t.Parallel()
	corpusDirectory := testutil.RequireSharedPath(t, "corpus", "rest")
	run := startBusyRun(t)
	for path, fileName := range map[string]string{
		"/apps":      "apps-datadog.json",
		"/metrics":   "metrics-datadog.json",
		"/nodes":     "nodes-datadog.json",
		"/scheduler": "scheduler-hadoop-percentage-mode.json",
	} {
		var expected, actual any
		recorded := testutil.Must(os.ReadFile(filepath.Join(corpusDirectory, fileName)))
		if err := json.Unmarshal(recorded, &expected); err != nil {
			t.Fatalf("%s: %v", fileName, err)
		}
		_, body := run.sendRequest(http.MethodGet, restBasePath+path, "")
		if err := json.Unmarshal([]byte(body), &actual); err != nil {
			t.Fatalf("GET %s: %v", path, err)
		}
		assertSameSchema(t, path, expected, actual)
	}
}

func TestYarnAPIClientReadsClusterAndKillsApp(t *testing.T) {
	t.Parallel()
	python := testutil.RequireProgram(t, "python3")
	if err := exec.Command(python, "-c", "import yarn_api_client").Run(); err != nil {
		t.Skip("needs the Python packages of testdata/requirements.txt")
	}
	run := startBusyRun(t)
	client := exec.CommandContext(t.Context(), python, "testdata/client.py", run.URL, "<script>")
	client.Env = append(os.Environ(), "no_proxy=127.0.0.1")
	const expected = `cluster STARTED
total 24576
queue 25 1
partition 100
nodes 3 /rack-1
running <script> etl
user ana
state KILLED
`
	if actual, err := client.CombinedOutput(); err != nil || string(actual) != expected {
		t.Errorf("error %v, output:\n%s\nexpected:\n%s", err, actual, expected)
	}
}

func TestImportOfLiveRunPreservesQueueAllocation(t *testing.T) {
	t.Parallel()
	const maxRelativeError = 0.15 // Totals do not show how long each ApplicationMaster waited, nor for what.
	run := startRun(t, loadScenario(t, "mixed.yaml"), fastSpeed)
	run.waitForField("/metrics", "clusterMetrics.appsCompleted", "13")
	options := importer.Options{Sources: []string{run.URL}, OutputDirectory: t.TempDir()}
	options.Client.PageSize = 5
	imported, err := importer.ImportCluster(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	run.interruptRun()

	scenario, err := cluster.Load(cluster.Request{Path: imported.Path})
	if err != nil {
		t.Fatal(err)
	}
	simulated, err := cluster.Simulate(t.Context(), scenario, cluster.SimOptions{})
	if err != nil || len(simulated.Apps) != 13 {
		t.Fatalf("simulating %+v: error %v; expected 13 apps", imported, err)
	}
	for path, original := range run.waitForResult().Queues {
		relativeError := simulated.Queues[path].AllocatedGBS/original.AllocatedGBS - 1
		t.Logf("%s: %.0f GiB·s allocated, %+.1f%% after the import", path, original.AllocatedGBS, 100*relativeError)
		if math.IsNaN(relativeError) || math.Abs(relativeError) > maxRelativeError {
			t.Errorf("%s: relative error is %g, expected at most %g", path, relativeError, maxRelativeError)
		}
	}
}

func TestRunUnderContinuousQueriesKeepsInvariants(t *testing.T) {
	t.Parallel()
	scenario := loadScenario(t, "mixed.yaml", "queues.root.adhoc.ordering-policy=fair", "until=1m")
	run := startRun(t, scenario, live.AutoSpeed)
	for hasEnded := false; !hasEnded; {
		run.fetchJSON("/scheduler")
		hasEnded = run.buildPageData().Live.HasEnded
		runtime.Gosched()
	}
	if result := run.waitForResult(); result.Totals.TasksDone == 0 || len(result.Violations) > 0 {
		t.Errorf("totals %+v and violations %v, expected completed tasks and no violation",
			result.Totals, result.Violations)
	}
}

func TestRESTReportsRefreshedConfigurationAfterRun(t *testing.T) {
	t.Parallel()
	scenario := loadScenario(t, "busy.yaml", "until=1m", "faults=[{at: 30s, set: {queues.root.prod.capacity: 60}}]")
	run := startRun(t, scenario, live.AutoSpeed)
	run.waitForResult()
	run.assertFields("/scheduler", "scheduler.schedulerInfo", map[string]string{"queues.queue.*.capacity": "40 60"})
}
