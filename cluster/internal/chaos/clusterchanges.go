package chaos

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// queueSetting is a per-queue setting that a refresh can change, and the values to choose from.
type queueSetting struct {
	name   string
	values []scenario.PropertyValue
}

// No setting stops a queue or lowers its maximum allocation, because applications would then rightly fail.
var (
	capacityQueueSettings = []queueSetting{
		{name: "capacity", values: []scenario.PropertyValue{"5", "30", "60", "90"}},
		{name: "maximum-capacity", values: []scenario.PropertyValue{"30", "60", "100"}},
		{name: "user-limit-factor", values: []scenario.PropertyValue{"0.2", "1", "10"}},
		{name: "minimum-user-limit-percent", values: []scenario.PropertyValue{"25", "100"}},
		{name: "maximum-am-resource-percent", values: []scenario.PropertyValue{"0.01", "0.3"}},
		{name: "max-parallel-apps", values: []scenario.PropertyValue{"1", "2"}},
		{name: "ordering-policy", values: []scenario.PropertyValue{"fifo", "fair"}},
		{name: "disable_preemption", values: []scenario.PropertyValue{"true", "false"}},
	}
	fairQueueSettings = []queueSetting{
		{name: "weight", values: []scenario.PropertyValue{"0.1", "1", "10"}},
		{name: "minResources", values: []scenario.PropertyValue{"0 mb, 0 vcores", "16384 mb, 8 vcores"}},
		{name: "maxRunningApps", values: []scenario.PropertyValue{"0", "1", "2"}},
		{name: "maxAMShare", values: []scenario.PropertyValue{"0.01", "0.5"}},
		{name: "schedulingPolicy", values: []scenario.PropertyValue{"fifo", "fair"}},
		{name: "allowPreemptionFrom", values: []scenario.PropertyValue{"true", "false"}},
		{name: "fairSharePreemptionTimeout", values: []scenario.PropertyValue{"1", "60"}},
	}
)

// maxRefreshSampleCount is the number of refreshes that are sampled to find one that the configuration permits.
const maxRefreshSampleCount = 4

// buildQueueRefresh changes one setting of one leaf queue, until the fault ends. Which values are valid depends on the
// rest of the configuration, so it tests each candidate, and crashes the ResourceManager if it finds none.
func (g *faultGenerator) buildQueueRefresh(fault *scenario.Fault) {
	settings := capacityQueueSettings
	if _, isFair := g.scenario.Settings.Scheduler.(*fair.Config); isFair {
		settings = fairQueueSettings
	}
	queuePaths := g.scenario.LeafQueuePaths()
	for i := 0; i < maxRefreshSampleCount && len(queuePaths) > 0; i++ {
		setting := chooseOne(g.random, settings...)
		key := fmt.Sprintf("queues.%s.%s", chooseOne(g.random, queuePaths...), setting.name)
		fault.Set = scenario.PropertyMap{{Key: key, Value: chooseOne(g.random, setting.values...)}}
		candidate := *g.scenario.Document
		candidate.Faults = slices.Concat(candidate.Faults, g.refreshes, []scenario.Fault{*fault})
		if _, err := g.scenario.WithDocument(&candidate); err == nil {
			g.refreshes = append(g.refreshes, *fault)
			return
		}
	}
	fault.Set = nil
	g.buildRMCrash(fault)
}

// generateLateNodes returns, for one seed in three, one to three nodes that join during the run. Each is a copy of one
// of the scenario's nodes. The faults that are generated afterwards can target them, and start near their join times.
func (g *faultGenerator) generateLateNodes() (groups []scenario.NodeGroup) {
	count := chooseOne(g.random, 0, 0, 0, 0, 0, 0, 1, 2, 3)
	for number := 1; len(groups) < count; number++ {
		node := chooseOne(g.random, g.plan.Nodes...)
		node.Name = fmt.Sprint("late-node-", number)
		if slices.ContainsFunc(g.nodes, func(existing plan.Node) bool { return existing.Name == node.Name }) {
			continue
		}
		node.JoinTime = g.sampleStartTime()
		g.nodes = append(slices.Clip(g.nodes), node)
		g.faultTimes = append(g.faultTimes, node.JoinTime)
		groups = append(groups, g.scenario.ExportNode(node))
	}
	return groups
}
