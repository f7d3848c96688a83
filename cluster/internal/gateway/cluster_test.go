package gateway_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	waitTimeout  = 5 * time.Minute
	pollInterval = 10 * time.Millisecond
)

// testCluster is a cluster that runs until the end of its test.
type testCluster struct {
	*live.Control
	cluster.HadoopEndpoint
	t *testing.T
	// stopCluster may be called repeatedly.
	stopCluster func() *cluster.ServeResult

	mutex    sync.Mutex
	events   []messages.Event
	warnings []string
}

func writeFile(t *testing.T, path, content string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func readFile(path string) string {
	content, _ := os.ReadFile(path) // A missing file is empty, which the caller's assertion reports.
	return string(content)
}

func requireNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func assertContains(t *testing.T, actual string, expected ...string) {
	t.Helper()
	for _, part := range expected {
		if !strings.Contains(actual, part) {
			t.Errorf("expected %q in:\n%s", part, actual)
		}
	}
}

func waitUntil(t *testing.T, description string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(waitTimeout); !condition(); time.Sleep(pollInterval) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", description)
		}
	}
}

func startCluster(t *testing.T, scenarioPath string, options cluster.ServeOptions) *testCluster {
	t.Helper()
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: scenarioPath, AllowNoApps: true}))
	c := &testCluster{Control: live.NewControl(), t: t}
	ready := make(chan cluster.HadoopEndpoint, 1)
	options.Control = c.Control
	options.LogDirectory = t.TempDir()
	options.OnReady = func(endpoint cluster.HadoopEndpoint) { ready <- endpoint }
	options.OnEvent = func(event messages.Event) { appendLocked(&c.mutex, &c.events, event) }
	options.OnWarning = func(text string) { appendLocked(&c.mutex, &c.warnings, text) }
	ctx, cancel := context.WithCancel(context.Background())
	results := make(chan *cluster.ServeResult, 1)
	go func() { results <- testutil.Must(cluster.ServeHadoop(ctx, scenario, options)) }()
	c.stopCluster = sync.OnceValue(func() *cluster.ServeResult {
		cancel()
		return <-results
	})
	t.Cleanup(func() {
		if violations := c.stopCluster().Violations; len(violations) > 0 {
			t.Errorf("invariants violated: %v", violations)
		}
		if t.Failed() {
			c.printContainerLogs()
		}
	})
	c.HadoopEndpoint = <-ready
	return c
}

func appendLocked[T any](mutex *sync.Mutex, list *[]T, value T) {
	mutex.Lock()
	defer mutex.Unlock()
	*list = append(*list, value)
}

func (c *testCluster) printContainerLogs() {
	const tailSize = 3000
	for _, path := range testutil.Must(filepath.Glob(filepath.Join(c.LogDirectory, "*", "*", "*"))) {
		if content := readFile(path); content != "" && filepath.Ext(path) != ".sh" {
			c.t.Logf("%s:\n%s", path, content[max(len(content)-tailSize, 0):])
		}
	}
}

// listEvents returns the events of kind for appID so far. An appID of 0 selects those of no application.
func (c *testCluster) listEvents(kind messages.EventKind, appID messages.AppID) []messages.Event {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	var events []messages.Event
	for i := range c.events {
		if c.events[i].Kind == kind && c.events[i].App == appID {
			events = append(events, c.events[i])
		}
	}
	return events
}

// waitForEvents returns the last of the first count events of kind for appID.
func (c *testCluster) waitForEvents(kind messages.EventKind, appID messages.AppID, count int) messages.Event {
	c.t.Helper()
	waitUntil(c.t, "the event "+kind.String(), func() bool { return len(c.listEvents(kind, appID)) >= count })
	return c.listEvents(kind, appID)[count-1]
}

func (c *testCluster) hasWarning(part string) bool {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return slices.ContainsFunc(c.warnings, func(text string) bool { return strings.Contains(text, part) })
}
