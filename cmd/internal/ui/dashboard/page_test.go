package dashboard

import (
	"net/http"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil/browsertest"
	"github.com/yarnlab/yarnlab/messages"
)

func TestLivePageControlsRun(t *testing.T) {
	t.Parallel()
	run := startBusyRun(t)
	tab := browsertest.OpenTab(t, run.URL+"/cluster", "status of 400")
	tab.WaitForText("#apps-list", "<script>")
	tab.WaitForText("#preemption", "Killed: <script>.")
	if actual := tab.CountElements("script"); actual != 2 {
		t.Errorf("the page has %d script elements, expected 2", actual)
	}

	tab.WaitForText("#load", "ResourceManager")

	tab.ClickElement("#pause")
	tab.WaitForText("#outcome", "Paused")
	tab.SetValue("#speed", "10")
	tab.ClickElement("#pause")
	tab.WaitForText("#outcome", "Running")

	tab.SetValue("#crash-node", "node-9")
	tab.ClickElement("#crash")
	tab.WaitForText("#status", `node "node-9" does not exist`)
	tab.SetValue("#crash-node", "node-2")
	tab.ClickElement("#crash")
	tab.WaitForText("#faults", "1m\tcrash node-2")

	tab.SetValue("#drop-topic", "allocate")
	tab.SetValue("#drop-probability", "1")
	tab.ClickElement("#drop")
	tab.WaitForText("#faults", "drop 100% of allocate messages")
	tab.WaitForText("#faults", "The network dropped")
	tab.ClickElement("#stop-dropping")
	tab.WaitForText("#faults", "stop dropping messages")
	if clock, err := run.Control.State(); err != nil || clock.Speed != 10 || clock.Paused {
		t.Errorf("clock is %+v, error %v; expected speed 10 and not paused", clock, err)
	}

	run.interruptRun()
	tab.WaitForText("#status", "The run has ended.")
	tab.WaitForText("#outcome", "Interrupted")
}

func TestCrossSiteAndInvalidRequestsAreRejected(t *testing.T) {
	t.Parallel()
	run := startRunAndFastForward(t, loadScenario(t, "busy.yaml"), messages.Second)
	if run.IsPublic || !strings.HasPrefix(run.URL, "http://127.0.0.1:") {
		t.Errorf("an address without a host is served at %s, expected loopback", run.URL)
	}
	assertStatus := func(expected int, method, path, body string, headers ...string) {
		t.Helper()
		if actual, responseBody := run.sendRequest(method, path, body, headers...); actual != expected {
			t.Errorf("%s %s %q: status %d (%.80s), expected %d", method, path, headers, actual, responseBody, expected)
		}
	}
	const pausePath = "/control/pause"
	const pauseBody = `{"paused": true}`
	appStatePath := restBasePath + "/apps/" + extractField(run.fetchJSON("/apps?user=ana"), "apps.app.0.id") + "/state"

	// Cross-origin requests.
	assertStatus(http.StatusForbidden, "POST", pausePath, pauseBody, "Origin", "http://other.example")
	assertStatus(http.StatusForbidden, "POST", pausePath, pauseBody, "Origin", "http://127.0.0.1:1")
	assertStatus(http.StatusForbidden, "POST", pausePath, pauseBody, "Sec-Fetch-Site", "same-site")
	assertStatus(http.StatusForbidden, "PUT", appStatePath, `{"state": "KILLED"}`, "Sec-Fetch-Site", "cross-site")
	assertStatus(http.StatusUnsupportedMediaType, "POST", pausePath, pauseBody, "Content-Type", "text/plain")
	assertStatus(http.StatusMethodNotAllowed, "GET", pausePath, pauseBody)

	// Host names. After DNS rebinding, the browser sends the request as same-origin.
	assertStatus(http.StatusForbidden, "POST", pausePath, pauseBody,
		"Host", "other.example", "Origin", "http://other.example", "Sec-Fetch-Site", "same-origin")
	assertStatus(http.StatusForbidden, "GET", "/view", "", "Host", "127.0.0.1.other.example:80")
	assertStatus(http.StatusOK, "GET", "/view", "", "Host", "LOCALHOST:80")
	assertStatus(http.StatusOK, "GET", "/", "", "Host", "[::1]:80")
	assertStatus(http.StatusOK, "GET", "/metrics", "", "Host", "rm.example")

	// Invalid bodies and actions.
	oversizedBody := `{"node": "` + strings.Repeat("n", maxRequestBodyBytes) + `"}`
	assertStatus(http.StatusBadRequest, "POST", pausePath, `{"pause": true}`)
	assertStatus(http.StatusBadRequest, "POST", "/control/speed", `{"speed": "0"}`)
	assertStatus(http.StatusBadRequest, "POST", "/control/drop", `{"share": 2}`)
	assertStatus(http.StatusBadRequest, "POST", "/control/drop", `{"share": 1, "messages": ["gossip"]}`)
	assertStatus(http.StatusBadRequest, "POST", "/control/crash", `{"node": "node-1", "for_s": -1}`)
	assertStatus(http.StatusBadRequest, "POST", "/control/crash", oversizedBody)
	assertStatus(http.StatusBadRequest, "POST", "/control/unknown", `{}`)

	isPaused := run.buildPageData().Live.IsPaused
	appStates := extractField(run.fetchJSON("/apps"), "apps.app.*.state")
	if isPaused || strings.Contains(appStates, "KILLED") {
		t.Errorf("a rejected request took effect: paused is %v, app states are %s", isPaused, appStates)
	}

	run.interruptRun()
	run.waitForResult()
	assertStatus(http.StatusConflict, "POST", pausePath, pauseBody)
}

func TestAddressWithoutHostDefaultsToLoopback(t *testing.T) {
	for address, expectedHost := range map[string]string{
		"8088":         "127.0.0.1",
		":8088":        "127.0.0.1",
		"0.0.0.0:8088": "0.0.0.0",
		"[::1]:8088":   "::1",
	} {
		if host, port := splitAddress(address); host != expectedHost || port != "8088" {
			t.Errorf("%s splits into %s and %s, expected %s and 8088", address, host, port, expectedHost)
		}
	}
}
