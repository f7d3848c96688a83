package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	// pollInterval keeps a polling test from taking the CPU that the run needs.
	pollInterval = 10 * time.Millisecond
	restBasePath = "/ws/v1/cluster"
	// fastSpeed is not a fixed speed, because the results of that depend on the load of the machine.
	fastSpeed = live.AutoSpeed
)

// testRun is a live run and its server.
type testRun struct {
	*Server
	t            *testing.T
	directory    string
	interruptRun func()
	done         chan struct{}
	result       *cluster.Result // Set before done is closed.
}

func loadScenario(t *testing.T, fileName string, overrides ...string) *cluster.Scenario {
	t.Helper()
	scenario, err := cluster.Load(cluster.Request{Path: filepath.Join("testdata", fileName), Set: overrides})
	if err != nil {
		t.Fatal(err)
	}
	return scenario
}

func startRun(t *testing.T, loaded *cluster.Scenario, speed live.Speed) *testRun {
	t.Helper()
	plan := (*scenario.Handle)(loaded).Unwrap().Plan
	server := testutil.Must(StartServer(plan, Options{Address: "0", AllowedHosts: []string{"rm.example"}}))
	ctx, cancel := context.WithCancel(t.Context())
	run := &testRun{Server: server, t: t, directory: t.TempDir(), interruptRun: cancel, done: make(chan struct{})}
	go func() {
		defer close(run.done)
		output := cluster.Output{Directory: run.directory}
		options := cluster.RunOptions{Output: output, Speed: speed, Control: server.Control}
		result, err := cluster.Run(ctx, loaded, options)
		if err != nil {
			t.Error(err)
		}
		run.result = result
	}()
	t.Cleanup(func() {
		<-run.done
		server.Close(ctx)
	})
	return run
}

// startRunAndFastForward runs scenario quickly until at least targetTime, and then at speed 1, so that its state
// barely changes during the test.
func startRunAndFastForward(t *testing.T, scenario *cluster.Scenario, targetTime messages.Time) *testRun {
	t.Helper()
	run := startRun(t, scenario, fastSpeed)
	for range time.Tick(pollInterval) {
		clock, err := run.Control.State()
		if err != nil {
			t.Fatal(err)
		}
		if clock.Now >= targetTime {
			break
		}
	}
	if err := run.Control.SetSpeed(1); err != nil {
		t.Fatal(err)
	}
	return run
}

// startBusyRun runs busy.yaml until its allocations are stable and one of its four nodes is lost.
func startBusyRun(t *testing.T) *testRun {
	t.Helper()
	return startRunAndFastForward(t, loadScenario(t, "busy.yaml"), 4*messages.Minute)
}

func (r *testRun) waitForResult() *cluster.Result {
	<-r.done
	return r.result
}

// sendRequest sends a request with the JSON content type. headers holds alternating names and values.
func (r *testRun) sendRequest(method, path, body string, headers ...string) (status int, responseBody string) {
	r.t.Helper()
	request := testutil.Must(http.NewRequestWithContext(r.t.Context(), method, r.URL+path, strings.NewReader(body)))
	request.Header.Set("Content-Type", "application/json")
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		r.t.Fatal(err)
	}
	defer response.Body.Close()
	content, err := io.ReadAll(response.Body)
	if err != nil {
		r.t.Fatal(err)
	}
	return response.StatusCode, string(content)
}

// fetchJSON returns the decoded response for restPath, which is relative to restBasePath. Numbers are json.Number.
func (r *testRun) fetchJSON(restPath string) any {
	r.t.Helper()
	_, body := r.sendRequest(http.MethodGet, restBasePath+restPath, "")
	return r.decodeJSON(restPath, body)
}

func (r *testRun) decodeJSON(restPath, body string) (value any) {
	r.t.Helper()
	decoder := json.NewDecoder(strings.NewReader(body))
	decoder.UseNumber()
	if err := decoder.Decode(&value); err != nil {
		r.t.Fatalf("%s: cannot decode %q: %v", restPath, body, err)
	}
	return value
}

// extractField formats the element of value at the dot-separated fieldPath. In an array, * selects all elements, and
// the results are joined with spaces.
func extractField(value any, fieldPath string) string {
	if fieldPath == "" {
		return fmt.Sprint(value)
	}
	key, remainingPath, _ := strings.Cut(fieldPath, ".")
	elements, isArray := value.([]any)
	if !isArray {
		object, _ := value.(map[string]any)
		return extractField(object[key], remainingPath)
	}
	var results []string
	for i, element := range elements {
		if key == "*" || key == strconv.Itoa(i) {
			results = append(results, extractField(element, remainingPath))
		}
	}
	return strings.Join(results, " ")
}

// assertFields checks the response for restPath. The keys of expectedFields are field paths relative to fieldPrefix.
func (r *testRun) assertFields(restPath, fieldPrefix string, expectedFields map[string]string) {
	r.t.Helper()
	response := r.fetchJSON(restPath)
	for fieldPath, expected := range expectedFields {
		if actual := extractField(response, fieldPrefix+"."+fieldPath); actual != expected {
			r.t.Errorf("GET %s: %s is %s, expected %s", restPath, fieldPath, actual, expected)
		}
	}
}

// waitForField polls restPath until the field at fieldPath equals expected.
func (r *testRun) waitForField(restPath, fieldPath, expected string) {
	r.t.Helper()
	for extractField(r.fetchJSON(restPath), fieldPath) != expected {
		select {
		case <-r.Control.Done():
			r.t.Fatalf("GET %s: the run ended before %s was %s", restPath, fieldPath, expected)
		case <-time.After(pollInterval):
		}
	}
}
