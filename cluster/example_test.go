package cluster_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/messages"
)

// In this scenario, the app "report" arrives after five minutes and preempts half of the app "training".
const checkpointScenarioPath = "../examples/checkpoint.yaml"

func ExampleLoad() {
	_, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath, Set: []string{"apps.report.queue=root.typo"}})
	if inputErr, ok := errors.AsType[*cluster.InputError](err); ok {
		fmt.Println(inputErr.Position)
	}
	// Output: --set apps.report.queue=root.typo
}

func ExampleSimulate() {
	scenario, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath})
	if err != nil {
		log.Fatal(err)
	}
	var checkpointCount int64
	countCheckpoints := func(event messages.Event) {
		if event.Kind == messages.EventCheckpoint {
			checkpointCount++
		}
	}
	options := cluster.SimOptions{Output: cluster.Output{OnEvent: countCheckpoints}}
	result, err := cluster.Simulate(context.Background(), scenario, options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outcome, result.Passed())
	fmt.Println(checkpointCount, "events,", result.Apps["training"].Checkpoints, "in the summary")
	// Output:
	// completed true
	// 25 events, 25 in the summary
}

func ExampleRun() {
	scenario, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath, Until: "30s"})
	if err != nil {
		log.Fatal(err)
	}
	result, err := cluster.Run(context.Background(), scenario, cluster.RunOptions{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Outcome, result.Apps["training"].State)
	// Output: until running
}

func ExampleSimulator() {
	scenario, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath})
	if err != nil {
		log.Fatal(err)
	}
	const reportAppID = 2 // Apps are numbered from 1, in order of submission.
	simulator := cluster.NewSimulator(scenario, cluster.SimulatorOptions{})
	simulator.RunUntil(5*messages.Minute + 10*messages.Second)
	resourceManager := simulator.ResourceManager()
	fmt.Println(resourceManager.PreemptionMonitor().ComputeStatus(resourceManager.FindApp(reportAppID)).Status)
	// Output: grace-period
}

func ExampleCompare() {
	variants := []cluster.Variant{
		{Name: "checkpoint", Request: cluster.Request{Path: checkpointScenarioPath}},
		{Name: "ignore", Request: cluster.Request{
			Path: checkpointScenarioPath,
			Set:  []string{"apps.training.on_preempt=ignore"},
		}},
	}
	comparison, err := cluster.Compare(context.Background(), variants, cluster.CompareOptions{SeedCount: 3})
	if err != nil {
		log.Fatal(err)
	}
	research := comparison.Variants[1].Queues["root.research"]
	fmt.Println(research.Verdict, research.Metrics["killed"].Change.Mean)
	// Output: loses 25
}

func ExampleTune() {
	scenario, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath})
	if err != nil {
		log.Fatal(err)
	}
	result, err := cluster.Tune(context.Background(), scenario, cluster.TuneOptions{
		VaryFlags:           []string{"apps.training.checkpoint.save=1s,10s"},
		Objective:           "totals.checkpoint_overhead_gbs",
		TrialCount:          4,
		SeedCount:           1,
		ValidationSeedCount: 2,
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.BestSettings, result.IsConfirmed)
	// Output: map[apps.training.checkpoint.save:1s] true
}

func ExampleChaos() {
	scenario, err := cluster.Load(cluster.Request{Path: checkpointScenarioPath})
	if err != nil {
		log.Fatal(err)
	}
	report, err := cluster.Chaos(context.Background(), scenario, cluster.ChaosOptions{Runs: 5})
	if err != nil {
		log.Fatal(err)
	}
	for _, failure := range report.Failures {
		fmt.Printf("%s\n%s", failure.Text, failure.YAML)
	}
	fmt.Println(report.Failed, "of", report.Runs, "runs failed")
	// Output: 0 of 5 runs failed
}
