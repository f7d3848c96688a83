package importer

import (
	"encoding/json"
	"fmt"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// baseTimestamp is the Unix time, in milliseconds, at which the test clusters start.
const baseTimestamp = 1_700_000_000_000

type jsonObject = map[string]any

// fakeResourceManager serves the REST API from fixed data. Like Hadoop, it does not sort the applications before it
// applies the limit.
type fakeResourceManager struct {
	schedulerInfo jsonObject
	nodes         any // An array of nodes, or a single node.
	apps          []jsonObject
}

// startServer serves f on the loopback interface until the test ends, and returns its URL.
func (f fakeResourceManager) startServer(t *testing.T) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		var response jsonObject
		switch request.URL.Path {
		case "/ws/v1/cluster/scheduler":
			response = jsonObject{"scheduler": jsonObject{"schedulerInfo": f.schedulerInfo}}
		case "/ws/v1/cluster/nodes":
			response = jsonObject{"nodes": nil}
			if f.nodes != nil {
				response["nodes"] = jsonObject{"node": f.nodes}
			}
		case "/ws/v1/cluster/apps":
			response = jsonObject{"apps": jsonObject{"app": f.selectApps(request)}}
		default:
			http.NotFound(w, request)
			return
		}
		if err := json.NewEncoder(w).Encode(response); err != nil {
			t.Error(err)
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func (f fakeResourceManager) selectApps(request *http.Request) (page []jsonObject) {
	parseParameter := func(name string) int64 {
		value, _ := strconv.ParseInt(request.FormValue(name), 10, 64)
		return value
	}
	limit := int(parseParameter("limit"))
	for _, app := range f.apps {
		startTime := app["startedTime"].(int64)
		isInRange := parseParameter("startedTimeBegin") <= startTime && startTime <= parseParameter("startedTimeEnd")
		if isInRange && (limit == 0 || len(page) < limit) {
			page = append(page, app)
		}
	}
	return page
}

// newFakeFromRun returns the REST API of the cluster simulated after it has produced result.
func newFakeFromRun(simulated *scenario.Scenario, result *cluster.Result) fakeResourceManager {
	var nodes, queues, apps []jsonObject
	for _, node := range simulated.Plan.Nodes {
		nodes = append(nodes, jsonObject{
			"id":                    node.Name,
			"rack":                  node.Rack,
			"state":                 "RUNNING",
			"availMemoryMB":         node.Capability.MemoryMB,
			"availableVirtualCores": node.Capability.VCores,
		})
	}
	for _, queue := range simulated.Plan.Hadoop.Scheduler.(*capacity.Config).Root.Children {
		queues = append(queues, jsonObject{
			"queueName":                    queue.Name,
			"capacity":                     queue.PartitionConfigs[0].Capacity.Entries[0].Value,
			"userLimitFactor":              queue.UserLimitFactor,
			"userLimit":                    queue.MinimumUserLimitPercent,
			"configuredMaxAMResourceLimit": queue.MaxAMResourcePercent,
			"preemptionDisabled":           simulated.Plan.Hadoop.Preemption == nil,
		})
	}
	convertToTimestamp := func(seconds float64) int64 { return baseTimestamp + int64(seconds*1000) }
	for _, spec := range simulated.Plan.Apps {
		app := result.Apps[spec.Name]
		runSeconds := *app.FinishS - *app.StartS
		memorySeconds := app.AllocatedGBS * 1024
		taskMemorySeconds := memorySeconds - runSeconds*float64(spec.AMResource.MemoryMB)
		apps = append(apps, jsonObject{
			"id":            spec.Name,
			"user":          app.User,
			"queue":         app.Queue,
			"startedTime":   convertToTimestamp(app.SubmitS),
			"launchTime":    convertToTimestamp(*app.StartS),
			"finishedTime":  convertToTimestamp(*app.FinishS),
			"memorySeconds": memorySeconds,
			"vcoreSeconds":  runSeconds + taskMemorySeconds/float64(spec.Stages[0].Size.MemoryMB),
		})
	}
	schedulerInfo := jsonObject{"queues": jsonObject{"queue": queues}}
	return fakeResourceManager{schedulerInfo: schedulerInfo, nodes: nodes, apps: apps}
}

// importAndLoad imports into a temporary directory and loads the generated scenario.
func importAndLoad(t *testing.T, options Options) *scenario.Scenario {
	t.Helper()
	options.OutputDirectory = t.TempDir()
	result := testutil.Must(ImportCluster(t.Context(), options))
	return testutil.Must(scenario.Load(scenario.Request{Path: result.Path}))
}

func simulateScenario(t *testing.T, input *scenario.Scenario) *cluster.Result {
	return clustertest.Simulate(t, (*cluster.Scenario)(scenario.NewHandle(input)), cluster.SimOptions{})
}

// sumTaskUsage returns the allocated GiB·s of each queue without that of its ApplicationMasters, which depends on how
// long they wait.
func sumTaskUsage(simulated *scenario.Scenario, result *cluster.Result) map[string]float64 {
	usageByQueue := map[string]float64{}
	for _, spec := range simulated.Plan.Apps {
		app := result.Apps[spec.Name]
		usageByQueue[app.Queue] += app.AllocatedGBS - (*app.FinishS-*app.StartS)*float64(spec.AMResource.MemoryMB)/1024
	}
	return usageByQueue
}

// assertRoundTripPreservesUsage simulates the scenario at path, imports that run's totals, and simulates the import.
// The usage of each queue's tasks must agree within 5%.
func assertRoundTripPreservesUsage(t *testing.T, path string, overrides ...string) {
	t.Helper()
	original := testutil.Must(scenario.Load(scenario.Request{Path: path, Set: append(overrides, "until=null")}))
	originalResult := simulateScenario(t, original)
	imported := importAndLoad(t, Options{Sources: []string{newFakeFromRun(original, originalResult).startServer(t)}})
	actual := sumTaskUsage(imported, simulateScenario(t, imported))
	for queuePath, expected := range sumTaskUsage(original, originalResult) {
		if relativeError := actual[queuePath]/expected - 1; math.Abs(relativeError) > 0.05 {
			t.Errorf("%s %s: the usage differs by %+.1f%%", filepath.Base(path), queuePath, 100*relativeError)
		}
	}
}

func TestRoundTripPreservesUsageOfTemplate(t *testing.T) {
	assertRoundTripPreservesUsage(t, testutil.Must(scenario.WriteTemplate(t.TempDir())))
}

func TestRoundTripPreservesUsageOfContendedClusters(t *testing.T) {
	tenantsDirectory := testutil.RequireSharedPath(t, "scenarios", "tenants")
	for _, path := range testutil.GlobFiles(t, filepath.Join(tenantsDirectory, "*.yaml")) {
		assertRoundTripPreservesUsage(t, path)
	}
	checkpointPath := testutil.RequireSharedPath(t, "scenarios", "problems", "checkpoint.yaml")
	for _, response := range []string{"checkpoint", "ignore"} {
		assertRoundTripPreservesUsage(t, checkpointPath, "apps.training.on_preempt="+response)
	}
}

// generateApps returns 60 unsorted applications, three for each of the start times 0 s to 19 s. Their IDs, users and
// queues contain "secret".
func generateApps() (apps []jsonObject) {
	for i := range int64(60) {
		startTime := baseTimestamp + i*37%20*1000
		apps = append(apps, jsonObject{
			"id":            fmt.Sprint("secret_", i),
			"user":          "secret",
			"queue":         "root.secret.x",
			"startedTime":   startTime,
			"finishedTime":  startTime + 9000,
			"memorySeconds": 30_000,
		})
	}
	return apps
}

func TestPaginationFetchesEveryAppInTimeRange(t *testing.T) {
	url := fakeResourceManager{schedulerInfo: jsonObject{"type": "fifoScheduler"}, apps: generateApps()}.startServer(t)
	unfiltered := importAndLoad(t, Options{
		Sources: []string{url + "/cluster/apps"},
		Client:  restapi.ClientOptions{PageSize: 2},
	})
	if actual := len(unfiltered.Plan.Apps); actual != 60 {
		t.Errorf("without a time range: expected 60 apps, actual %d", actual)
	}
	filtered := importAndLoad(t, Options{
		Sources: []string{url},
		Client:  restapi.ClientOptions{PageSize: 7},
		From:    time.UnixMilli(baseTimestamp + 12_000),
		To:      time.UnixMilli(baseTimestamp + 15_000),
	})
	if actual := len(filtered.Plan.Apps); actual != 33 {
		t.Errorf("from 12 s to 15 s: expected the 33 apps that started from 4 s to 14 s, actual %d", actual)
	}
}

func TestAnonymizeReplacesAllNames(t *testing.T) {
	queue := jsonObject{
		"queueName":                  "secret",
		"capacity":                   100,
		"nodeLabels":                 "secret",
		"defaultNodeLabelExpression": "secret",
	}
	node := jsonObject{"id": "secret:1", "rack": "/secret", "availMemoryMB": 8192, "nodeLabels": []string{"secret"}}
	url := fakeResourceManager{
		schedulerInfo: jsonObject{"queues": jsonObject{"queue": queue}},
		nodes:         node,
		apps:          generateApps(),
	}.startServer(t)
	imported := importAndLoad(t, Options{Sources: []string{url}, Anonymize: true})
	if text := string(testutil.Must(os.ReadFile(imported.Request.Path))); strings.Contains(text, "secret") {
		t.Errorf("the scenario contains an original name:\n%s", text)
	}
	if actual := imported.Plan.Apps[0].Queue; actual != "root.queue1.queue2" {
		t.Errorf("queue: expected root.queue1.queue2, actual %s", actual)
	}
}

func TestImportConvertsFairSchedulerResponse(t *testing.T) {
	newQueueInfo := func(path string, steadyShareMB int) jsonObject {
		return jsonObject{
			"queueName":           path,
			"steadyFairResources": jsonObject{"memory": steadyShareMB},
			"clusterResources":    jsonObject{"memory": 32768, "vCores": 32},
		}
	}
	limitedQueue := newQueueInfo("root.b", 8192)
	limitedQueue["maxApps"] = 3
	root := newQueueInfo("root", 32768)
	root["childQueues"] = jsonObject{"queue": []jsonObject{newQueueInfo("root.a", 24576), limitedQueue}}
	url := fakeResourceManager{schedulerInfo: jsonObject{"rootQueue": root}}.startServer(t)

	imported := importAndLoad(t, Options{Sources: []string{url}})
	queues := imported.Plan.Hadoop.Scheduler.(*fair.Config).Queues
	if queues[1].Weight != 3*queues[2].Weight || queues[2].MaxRunningApps != 3 {
		t.Errorf("expected weights of 3:1 and maxRunningApps 3 in root.b, actual %+v", queues)
	}
	if actual := len(imported.Plan.Nodes); actual != 2 {
		t.Errorf("expected 2 nodes, actual %d", actual)
	}
}

func TestHTTPErrorOmitsCredentials(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	url := strings.Replace(server.URL, "//", "//ana:hidden@", 1) + "?token=hidden"
	_, err := ImportCluster(t.Context(), Options{Sources: []string{url}})
	if !source.IsInputError(err) || !strings.Contains(err.Error(), "401") || strings.Contains(err.Error(), "hidden") {
		t.Errorf("expected an input error with status 401 and without credentials, actual %v", err)
	}
}

func TestPublishedResponsesAndLogsSimulateToCompletion(t *testing.T) {
	for _, path := range testutil.GlobFiles(t, filepath.Join(testutil.RequireSharedPath(t, "corpus", "rest"), "*")) {
		imported := importAndLoad(t, Options{Sources: []string{path}})
		result := simulateScenario(t, imported)
		if result.Outcome != "completed" {
			t.Errorf("%s: expected the outcome completed, actual %s", path, result.Outcome)
		}
	}
}

// FuzzImport checks that any file is either rejected with an input error or imported as a scenario that loads.
func FuzzImport(f *testing.F) {
	f.Add(`x appId=application_1_1,name=a\,b,user=u, queue=q,startTime=1700000000005,` +
		`finishTime=1700000009000,memorySeconds=90000`)
	f.Add(`{"apps": {"app": [{"id": "a", "queue": "b.c", "startedTime": 1700000000001, ` +
		`"finishedTime": 1700000009999}]}, "nodes": {"node": {"availMemoryMB": 4096}}}`)
	f.Add(`<scheduler><schedulerInfo><queues><queue><queueName>a</queueName><capacity>100</capacity></queue>` +
		`</queues></schedulerInfo></scheduler>`)
	var log strings.Builder
	writer := logWriter{output: &log}
	writer.writeApp(syntheticApp{queue: "a", appType: "MAPREDUCE", finishTime: 9, tasks: []syntheticTask{
		{allocateTime: 2, endTime: 8, memoryMB: 512},
	}})
	f.Add(log.String())
	f.Fuzz(func(t *testing.T, text string) {
		directory := t.TempDir()
		path := filepath.Join(directory, "source")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		result, err := ImportCluster(t.Context(), Options{Sources: []string{path}, OutputDirectory: directory})
		if source.IsInputError(err) {
			return
		}
		if err != nil {
			t.Fatal(err)
		}
		testutil.Must(scenario.Load(scenario.Request{Path: result.Path}))
	})
}
