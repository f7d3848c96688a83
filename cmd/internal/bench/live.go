package main

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cluster/live"
	"github.com/yarnlab/yarnlab/messages"
)

const (
	liveNodeCount = 30_000
	// ceilingTimeLimit covers the first tasks' completions, from when the load is steady.
	ceilingTimeLimit = "75s"
)

// ceilingNodeCounts are tried in order, until a run is too late to be trusted.
var ceilingNodeCounts = []int{45_000, 60_000, 75_000, 100_000, 130_000}

// benchmarkLiveRun runs the steady load test in real time: completely on liveNodeCount nodes, which takes three
// minutes, and then for ceilingTimeLimit on larger clusters.
func (s *benchmarkSuite) benchmarkLiveRun() error {
	isOverloaded, err := s.measureLiveRun(liveNodeCount)
	for i := 0; i < len(ceilingNodeCounts) && err == nil && !isOverloaded; i++ {
		isOverloaded, err = s.measureLiveRun(ceilingNodeCounts[i], "--until", ceilingTimeLimit)
	}
	return err
}

// measureLiveRun adds a row for `run --speed 1` on nodeCount nodes, and compares its allocations with those of sim.
func (s *benchmarkSuite) measureLiveRun(nodeCount int, flags ...string) (isOverloaded bool, err error) {
	test, err := s.generateLoadTest("steady", nodeCount)
	if err != nil {
		return false, err
	}
	simResult, err := s.measureYarnlab(test.buildArgs("sim", flags...)...)
	if err != nil {
		return false, err
	}
	result, err := s.measureYarnlab(append(test.buildArgs("run", flags...), "--speed", "1")...)
	if err != nil {
		return false, err
	}
	roles := result.liveStats.Roles
	rm := roles[slices.IndexFunc(roles, func(role live.RoleLoad) bool { return role.Role == messages.RoleRM.String() })]
	note := fmt.Sprintf("%.1f%% of sim's allocations; lateness p99 %d ms; RM latency p50 %g ms, p99 %g ms, mailbox %d",
		100*float64(result.containerCount)/float64(simResult.containerCount), result.liveStats.Lateness.P99,
		rm.Latency.P50, rm.Latency.P99, rm.MaxMailboxDepth)
	if result.isOverloaded {
		note += "; too late to be trusted"
	}
	s.addRow(fmt.Sprintf("steady %d, run --speed 1", nodeCount), result, note)
	return result.isOverloaded, nil
}
