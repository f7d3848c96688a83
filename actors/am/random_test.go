package am_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/clustertest"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

var scenarioCount = flag.Uint64("scenarios", 25, "number of random scenarios to test")

func chooseOne(random *rand.Rand, choices ...string) string {
	return choices[random.IntN(len(choices))]
}

// generateApp returns the YAML of a random application in the queue root.<name>. A `stream` or `gang` application needs
// all its containers at the same time, so it is kept small enough to fit the queue's guarantee.
func generateApp(random *rand.Rand, name string) string {
	kind := chooseOne(random, "batch", "mapreduce", "sls", "dag", "spark", "tez", "stream", "gang")
	response := chooseOne(random, "ignore", "release", "checkpoint", "adaptive")
	if kind == "spark" && random.IntN(2) == 0 {
		response = "decommission"
	}
	var stages []string
	for range 1 + random.IntN(3) {
		taskCount := 1 + random.IntN(25)
		if kind == "stream" || kind == "gang" {
			taskCount = 1 + random.IntN(2)
		}
		duration := chooseOne(random, "1s..5s", "10s..60s", "30s")
		extraFields := chooseOne(random,
			"", "", ", delay: 8s", ", name: map", ", nodes: [node-1]", ", nodes: [node-1, node-2], strict: true")
		stages = append(stages, fmt.Sprintf("{tasks: %d, duration: %s%s}", taskCount, duration, extraFields))
	}
	fields := []string{
		"name: " + name,
		"queue: root." + name,
		fmt.Sprintf("at: %ds", random.IntN(40)),
		"kind: " + kind,
		"on_preempt: " + response,
		"negotiate: " + chooseOne(random, "true", "false"),
		fmt.Sprintf("slots: %d", 1+random.IntN(2)),
		"startup: " + chooseOne(random, "0s", "3s"),
		"checkpoint: " + chooseOne(random, "{}", "{every: 12s, save: 1s}", "{every: 20s, size: 300MiB}", "{save: 20s}"),
		"stages: [" + strings.Join(stages, ", ") + "]",
	}
	return "  - {" + strings.Join(fields, ", ") + "}\n"
}

func TestRandomAppsFinishWithAndWithoutFaults(t *testing.T) {
	for seed := range *scenarioCount {
		random := rand.New(rand.NewPCG(seed, 0))
		apps := generateApp(random, "a") + generateApp(random, "b")
		overrides := []string{"storage.bandwidth=400MiB/s", fmt.Sprintf("seed=%d", seed*100)}
		scenario := testScenario{apps: apps, overrides: overrides}.loadScenario(t)
		if result := clustertest.Simulate(t, scenario, cluster.SimOptions{}); result.Totals.AppsFinished != 2 {
			t.Fatalf("%d of 2 apps finished without faults; outcome %s, overrides %q, scenario:%s",
				result.Totals.AppsFinished, result.Outcome, overrides, twoQueueCluster+apps)
		}
		report := testutil.Must(cluster.Chaos(t.Context(), scenario, cluster.ChaosOptions{Runs: 10}))
		if len(report.Failures) > 0 {
			t.Errorf("%s", report.Failures[0].YAML)
		}
	}
}

// BenchmarkTask measures the simulation time per task of a large application, over all roles and the summary.
func BenchmarkTask(b *testing.B) {
	const taskCount = 100_000
	const app = "  - {queue: root.a, stages: [{tasks: 90000, duration: 10s..30s}, {tasks: 10000, duration: 20s}]}"
	for _, kind := range []string{"batch", "mapreduce", "tez", "spark"} {
		b.Run(kind, func(b *testing.B) {
			overrides := []string{"nodes.0.count=500", "apps.0.kind=" + kind}
			scenario := testScenario{apps: app, overrides: overrides}.loadScenario(b)
			for b.Loop() {
				clustertest.Simulate(b, scenario, cluster.SimOptions{})
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/taskCount, "ns/task")
		})
	}
}
