package cluster_test

import (
	"context"
	"reflect"
	"slices"
	"sync"
	"testing"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/results"
)

// failingBehavior fails its application at the first heartbeat.
type failingBehavior struct{ am.Batch }

func (b failingBehavior) Heartbeat() { b.Job.Fail("injected failure") }

func newFailingBehavior(job *am.Job) am.Behavior { return failingBehavior{Batch: am.Batch{Job: job}} }

func newBatchBehavior(job *am.Job) am.Behavior { return am.Batch{Job: job} }

// newCustomKindRequest returns a scenario in which the app "report" has the given kind.
func newCustomKindRequest(kind am.Kind) cluster.Request {
	return cluster.Request{
		Path:  checkpointScenarioPath,
		Set:   []string{"apps.report.kind=custom"},
		Kinds: map[string]am.Kind{"custom": kind},
	}
}

func TestEachVariantUsesItsOwnKinds(t *testing.T) {
	variants := []cluster.Variant{
		{Name: "batch", Request: newCustomKindRequest(newBatchBehavior)},
		{Name: "failing", Request: newCustomKindRequest(newFailingBehavior)},
	}
	var progress [][2]int
	recordProgress := func(finishedCount, totalCount int) {
		progress = append(progress, [2]int{finishedCount, totalCount})
	}
	options := cluster.CompareOptions{SeedCount: 2, Runner: cluster.Runner{OnProgress: recordProgress}}
	comparison := testutil.Must(cluster.Compare(t.Context(), variants, options))
	for i, expected := range []results.Number{2, 1} {
		if actual := comparison.Variants[i].Totals.Metrics["apps_finished"].Mean; actual != expected {
			t.Errorf("%s: %v apps finished, expected %v", variants[i].Name, actual, expected)
		}
	}
	if expected := [][2]int{{0, 4}, {1, 4}, {2, 4}, {3, 4}, {4, 4}}; !slices.Equal(progress, expected) {
		t.Errorf("progress %v, expected %v", progress, expected)
	}
}

func TestCompareRejectsFewerThanTwoVariants(t *testing.T) {
	for _, variants := range [][]cluster.Variant{nil, {{Request: cluster.Request{Path: checkpointScenarioPath}}}} {
		if _, err := cluster.Compare(t.Context(), variants, cluster.CompareOptions{SeedCount: 1}); err == nil {
			t.Errorf("%d variants are accepted, expected an error", len(variants))
		}
	}
}

// startWorker runs a NATS server on a free loopback port, and a worker with kinds, until the test ends.
func startWorker(t *testing.T, kinds map[string]am.Kind) live.ConnectionOptions {
	var processes sync.WaitGroup
	serverCtx, stopServer := context.WithCancel(context.Background())
	t.Cleanup(processes.Wait)
	urls := make(chan string, 1)
	processes.Go(func() {
		defer close(urls)
		options := cluster.NATSServerOptions{ListenAddress: "127.0.0.1:0", OnReady: func(url string) { urls <- url }}
		if err := cluster.ServeNATS(serverCtx, options); err != nil {
			t.Error(err)
		}
	})
	connection := live.ConnectionOptions{URL: <-urls}
	if connection.URL == "" {
		stopServer()
		t.Fatal("the NATS server did not start")
	}
	processes.Go(func() {
		defer stopServer()
		if err := cluster.ServeJobs(t.Context(), cluster.WorkerOptions{NATS: connection, Kinds: kinds}); err != nil {
			t.Error(err)
		}
	})
	return connection
}

func TestWorkerWithCustomKindMatchesLocalResults(t *testing.T) {
	request := newCustomKindRequest(newBatchBehavior)
	scenario := testutil.Must(cluster.Load(request))
	variants := testutil.Must(cluster.BuildVariants(request, nil, []string{"apps.report.at=1m"}, cluster.Sweep{}))
	runExperiments := func(runner cluster.Runner) []any {
		return []any{
			testutil.Must(cluster.Compare(t.Context(), variants, cluster.CompareOptions{SeedCount: 2, Runner: runner})),
			testutil.Must(cluster.Chaos(t.Context(), scenario, cluster.ChaosOptions{Runs: 2, Runner: runner})),
		}
	}
	expected := runExperiments(cluster.Runner{})
	actual := runExperiments(cluster.Runner{NATS: startWorker(t, request.Kinds)})
	for i := range expected {
		if !reflect.DeepEqual(actual[i], expected[i]) {
			t.Errorf("result on a worker %+v, expected the local result %+v", actual[i], expected[i])
		}
	}
}
