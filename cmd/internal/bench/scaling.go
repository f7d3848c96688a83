package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

const (
	enableCapacityPreemption = "yarn.resourcemanager.scheduler.monitor.enable=true"
	enableFairPreemption     = "yarn.scheduler.fair.preemption=true"
	selectSurgicalPolicy     = "yarnlab.preemption.policy=surgical"

	parentQueueCount = 10
	// submissionPeriodMS is how long each queue submits applications. The queues' start times span the same duration.
	submissionPeriodMS = 15 * 60 * 1000
)

// workload describes a 30-minute scenario in which the queues become busy one after another. Demand peaks at 1.4 times
// the capacity of the base cluster, so queues have to reclaim their shares. A zero field takes the base value.
type workload struct {
	name             string
	nodeCount        int
	queueCount       int
	appCount         int
	tasksPerApp      int
	appKind          string
	useFairScheduler bool
	overrides        []string // Values of --set.
}

func (w workload) applyBaseValues() workload {
	w.nodeCount = cmp.Or(w.nodeCount, 300)
	w.queueCount = cmp.Or(w.queueCount, 10)
	w.appCount = cmp.Or(w.appCount, 2000)
	w.tasksPerApp = cmp.Or(w.tasksPerApp, 70)
	w.appKind = cmp.Or(w.appKind, "batch")
	return w
}

// listScalingWorkloads returns the base workload, followed by its variations.
func listScalingWorkloads() []workload {
	workloads := []workload{
		{name: "300 nodes, 10 queues, 2,000 apps"},
		{name: "3,000 nodes, same load", nodeCount: 3000},
		{name: "3,000 nodes, ten times the tasks", nodeCount: 3000, tasksPerApp: 700},
		{name: "3,000 nodes, 20,000 apps", nodeCount: 3000, appCount: 20_000},
		{name: "20,000 apps of 7 tasks", appCount: 20_000, tasksPerApp: 7},
		{name: "100 queues", queueCount: 100},
		{name: "1,000 queues", queueCount: 1000},
		{name: "Hadoop's preemption", overrides: []string{enableCapacityPreemption}},
		{name: "surgical preemption", overrides: []string{enableCapacityPreemption, selectSurgicalPolicy}},
		{name: "Fair", useFairScheduler: true},
		{name: "Fair, 1,000 queues", useFairScheduler: true, queueCount: 1000},
		{name: "Fair, Hadoop's preemption", useFairScheduler: true, overrides: []string{enableFairPreemption}},
		{
			name: "Fair, surgical preemption", useFairScheduler: true,
			overrides: []string{enableFairPreemption, selectSurgicalPolicy},
		},
		{name: "asynchronous scheduling", overrides: []string{"hadoop.release=3.5"}},
		{name: "5% of messages dropped", overrides: []string{"network.drop=5%"}},
	}
	for _, appKind := range []string{"mapreduce", "sls", "spark", "tez", "stream", "gang"} {
		workloads = append(workloads, workload{name: "kind: " + appKind, appKind: appKind})
	}
	return workloads
}

const scenarioTemplate = `hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.%s
nodes: [{count: %d, memory: 16GiB, vcores: 16, racks: 10}]
queues:
%sapps:
%s`

func (w workload) formatScenario() string {
	schedulerClass := "capacity.CapacityScheduler"
	leafSettings := "capacity: 1w, user-limit-factor: -1, maximum-am-resource-percent: 1, maximum-applications: 100000"
	if w.useFairScheduler {
		schedulerClass = "fair.FairScheduler"
		leafSettings = "weight: 1, fairSharePreemptionTimeout: 10"
	}
	appsPerQueue := w.appCount / w.queueCount
	var queues, apps strings.Builder
	for i := range w.queueCount {
		path := fmt.Sprintf("root.p%d.q%d", i%parentQueueCount, i)
		fmt.Fprintf(&queues, "  %s: {%s}\n", path, leafSettings)
		if i < parentQueueCount && !w.useFairScheduler {
			fmt.Fprintf(&queues, "  root.p%d: {capacity: 1w}\n", i)
		}
		startMS := i * submissionPeriodMS / w.queueCount
		intervalMS := submissionPeriodMS / appsPerQueue
		fmt.Fprintf(&apps, "  - {name: q%d, queue: %s, kind: %s, count: %d, at: %dms, every: %dms, ",
			i, path, w.appKind, appsPerQueue, startMS, intervalMS)
		fmt.Fprintf(&apps, "stages: [{tasks: %d, duration: 30s..60s}]}\n", w.tasksPerApp)
	}
	return fmt.Sprintf(scenarioTemplate, schedulerClass, w.nodeCount, &queues, &apps)
}

func (s *benchmarkSuite) measureWorkload(w workload) (measurement, error) {
	path := filepath.Join(s.temporaryDirectory, "workload.yaml")
	if err := os.WriteFile(path, []byte(w.applyBaseValues().formatScenario()), 0o600); err != nil {
		return measurement{}, err
	}
	args := []string{"sim", path}
	for _, override := range w.overrides {
		args = append(args, "--set", override)
	}
	return s.measureYarnlab(args...)
}

// benchmarkScaling compares the CPU time per container of each variation with that of the base workload.
func (s *benchmarkSuite) benchmarkScaling() error {
	var baseline measurement
	for i, w := range listScalingWorkloads() {
		result, err := s.measureWorkload(w)
		if err != nil {
			return err
		}
		if i == 0 {
			baseline = result
		}
		s.addRow(w.name, result, fmt.Sprintf("%.1f×", computeCPURatio(result, baseline)))
	}
	return nil
}

// benchmarkStartup measures a run so short that process start-up is nearly all of its time.
func (s *benchmarkSuite) benchmarkStartup() error {
	result, err := s.measureYarnlab("sim", filepath.Join("examples", "large-request.yaml"))
	if err != nil {
		return err
	}
	s.addRow("examples/large-request.yaml", result, "")
	return nil
}
