package dashboard

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cmd/internal/analysis/explain"
	"github.com/yarnlab/yarnlab/cmd/internal/ui/report"
	"github.com/yarnlab/yarnlab/internal/results/rundir"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func startIdleRun(t *testing.T) *testRun {
	t.Helper()
	run := startRun(t, loadScenario(t, "idle.yaml"), fastSpeed)
	run.waitForField("/metrics", "clusterMetrics.activeNodes", "2")
	return run
}

// postJSON sends body to restPath, requires expectedStatus, and returns the response.
func (r *testRun) postJSON(restPath, body string, expectedStatus int) any {
	r.t.Helper()
	status, responseBody := r.sendRequest(http.MethodPost, restBasePath+restPath, body)
	if status != expectedStatus {
		r.t.Fatalf("POST %s %s: status %d with %s, expected %d", restPath, body, status, responseBody, expectedStatus)
	}
	return r.decodeJSON(restPath, responseBody)
}

// submitApp returns the REST path of the application that body describes.
func (r *testRun) submitApp(body string) string {
	r.t.Helper()
	return "/apps/" + extractField(r.postJSON("/apps?user.name=ana", body, http.StatusAccepted), "application-id")
}

func TestRESTSubmitsHadoopApplicationsWithoutExecutingThem(t *testing.T) {
	t.Parallel()
	run := startIdleRun(t)
	var applicationIDs []string
	for range 2 {
		response := run.postJSON("/apps/new-application", "", http.StatusOK)
		if memory := extractField(response, "maximum-resource-capability.memory"); memory != "4096" {
			t.Errorf("the maximum memory is %s, expected 4096 as on the largest node", memory)
		}
		applicationIDs = append(applicationIDs, extractField(response, "application-id"))
	}
	markerPath := filepath.Join(t.TempDir(), "marker")
	const format = `{"application-id": %q, "application-name": "planned", "application-type": "MAPREDUCE",
		"queue": "prod", "priority": 2, "stages": [{"duration": "1s"}], "resource": {"memory": 1024, "vCores": 1},
		"am-container-spec": {"commands": {"command": %q}}}`
	// The ids are used out of order, and one of them twice.
	for _, index := range []int{1, 0, 1} {
		appPath := run.submitApp(fmt.Sprintf(format, applicationIDs[index], "touch "+markerPath))
		run.assertFields(appPath, "app", map[string]string{"id": applicationIDs[index], "name": "planned"})
		run.waitForField(appPath, "app.finalStatus", "SUCCEEDED")
	}
	run.assertFields("/apps", "apps.app", map[string]string{
		"*.id":              applicationIDs[1] + " " + applicationIDs[0],
		"0.user":            "ana",
		"0.queue":           "root.prod",
		"0.priority":        "2",
		"0.applicationType": "MAPREDUCE",
	})
	run.interruptRun()
	if apps := run.waitForResult().Apps; len(apps) != 2 || apps["planned-2"] == nil || apps["planned-3"] == nil {
		t.Errorf("the summary has the apps %v, expected planned-2 and planned-3", apps)
	}
	if _, err := os.Stat(markerPath); err == nil {
		t.Error("the submitted command was executed")
	}
	run.postJSON("/apps", "{}", http.StatusServiceUnavailable)
}

func TestRESTRejectsInvalidSubmissions(t *testing.T) {
	t.Parallel()
	run := startIdleRun(t)
	reservedID := extractField(run.postJSON("/apps/new-application", "", http.StatusOK), "application-id")
	for body, expected := range map[string]string{
		`[]`:                                    "must be a JSON object",
		`null`:                                  "must be a JSON object",
		`{"name": "planned"}`:                   "already an app named planned",
		`{"stagse": []}`:                        "did you mean stages",
		`{"queue": "nowhere"}`:                  "nowhere",
		`{"resource": {"memory": 999999}}`:      "above the maximum allocation",
		`{"kind": "Hadoop"}`:                    "does not start",
		`{"name": "application_1_0001"}`:        "form of an application id",
		`{"application-id": "application_1_2"}`: "does not come from",

		`{"count": 2, "application-id": "` + reservedID + `"}`: "count cannot be combined",
	} {
		response := run.postJSON("/apps", body, http.StatusBadRequest)
		if actual := extractField(response, "RemoteException.message"); !strings.Contains(actual, expected) {
			t.Errorf("POST %s: the error is %q, expected %q in it", body, actual, expected)
		}
	}
	for expected, headers := range map[int][]string{
		http.StatusUnsupportedMediaType: {"Content-Type", "text/plain"},
		http.StatusForbidden:            {"Sec-Fetch-Site", "cross-site"},
	} {
		status, body := run.sendRequest(http.MethodPost, restBasePath+"/apps", "{}", headers...)
		if status != expected {
			t.Errorf("POST with %q: status %d with %s, expected %d", headers, status, body, expected)
		}
	}
	if appCount := len(run.Control.Apps()); appCount != 1 {
		t.Errorf("the run has %d apps, expected only the planned one", appCount)
	}
}

func TestRESTReportsPriorityOfAppThatEndedUnobserved(t *testing.T) {
	t.Parallel()
	run := startIdleRun(t)
	hasFinished := make(chan struct{})
	run.Control.Follow(func(event messages.Event) {
		if event.Kind == messages.EventFinish {
			close(hasFinished)
		}
	})
	appPath := run.submitApp(`{"queue": "default", "stages": [{"duration": "1s"}]}`)
	<-hasFinished
	run.waitForField("/metrics", "clusterMetrics.containersAllocated", "0")
	run.assertFields(appPath, "app", map[string]string{"priority": "3"})
}

func TestAddedAppsAndNodesAreExplainedAndReported(t *testing.T) {
	t.Parallel()
	run := startIdleRun(t)
	testutil.Must(run.Control.AddNodes("{name: extra, memory: 4GiB}"))
	run.waitForField("/metrics", "clusterMetrics.activeNodes", "3")
	if status, body := run.sendRequest(http.MethodPost, "/control/crash", `{"node": "extra", "for_s": 1}`); body != "" {
		t.Errorf("crashing the added node: status %d with %s", status, body)
	}
	// The user limit is the queue's half of the 12 GiB.
	run.submitApp(`{"name": "greedy", "queue": "default", "stages": [{"tasks": 20, "duration": "5000h"}]}`)
	delayedPath := run.submitApp(`{"name": "delayed", "queue": "prod", "at": "1m", "stages": [{"duration": "1s"}]}`)
	run.waitForField(delayedPath, "app.state", "FINISHED")
	run.interruptRun()
	run.waitForResult()

	directory := testutil.Must(rundir.Open(run.directory))
	explanation := testutil.Must(explain.ExplainRun(t.Context(), directory, "greedy", explain.Options{}))
	var text strings.Builder
	if err := explanation.Print(&text); err != nil {
		t.Fatal(err)
	}
	// Only a simulation with the added app finds a fix.
	if !strings.Contains(text.String(), "user-limit-factor") || len(explanation.Fix) == 0 {
		t.Errorf("expected a fix for the user limit, actual:\n%s", &text)
	}
	options := report.Options{OnWarning: func(err error) { t.Error(err) }}
	page := string(testutil.Must(os.ReadFile(testutil.Must(report.WriteFiles(t.Context(), run.directory, options))[0])))
	for _, expected := range []string{`"extra"`, `"delayed"`, `"app":"greedy"`} {
		if !strings.Contains(page, expected) {
			t.Errorf("the report lacks %s", expected)
		}
	}
}
