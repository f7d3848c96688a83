// Package analysistest generates the random scenarios of the property tests of check and explain. Only tests may
// import it.
package analysistest

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

const (
	// firstSubmitSeconds is after the nodes have registered, from when the largest node caps the maximum allocation.
	firstSubmitSeconds = 15

	fairSchedulerClass = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler"
	dominantCalculator = "org.apache.hadoop.yarn.util.resource.DominantResourceCalculator"
)

// generator writes one scenario. Each choice lists its harmless value several times, so that a scenario has few faults.
type generator struct {
	random    *rand.Rand
	text      strings.Builder
	isFair    bool
	hasLabels bool
}

// GenerateScenario returns the text of a small scenario with random queues, limits, labels and appCount applications,
// which are submitted intervalSeconds apart. The same arguments always give the same text. It may be invalid.
func GenerateScenario(seed uint64, appCount, intervalSeconds int) string {
	g := &generator{random: rand.New(rand.NewPCG(seed, 0))}
	g.isFair = g.random.IntN(5) < 2
	g.hasLabels = !g.isFair && g.random.IntN(2) == 0
	g.writeLine("seed: %d", seed)
	if g.isFair {
		g.writeFairQueues()
	} else {
		g.writeCapacityQueues()
	}
	g.writeNodes()
	g.writeLine("apps:")
	for i := range appCount {
		g.writeApp(i, firstSubmitSeconds+i*intervalSeconds)
	}
	return g.text.String()
}

func (g *generator) writeLine(format string, args ...any) { fmt.Fprintf(&g.text, format+"\n", args...) }

func (g *generator) chooseValue(values ...string) string { return values[g.random.IntN(len(values))] }

// chooseSetting returns ", name: value" for one of values, or "" with the probability 1 - 1/rarity.
func (g *generator) chooseSetting(rarity int, name string, values ...string) string {
	if g.random.IntN(rarity) > 0 {
		return ""
	}
	return ", " + name + ": " + g.chooseValue(values...)
}

func (g *generator) writeFairQueues() {
	g.writeLine("hadoop: {set: {yarn.resourcemanager.scheduler.class: %s%s}}", fairSchedulerClass,
		g.chooseSetting(2, "yarn.scheduler.fair.preemption", "true"))
	policy := g.chooseValue("fair", "drf")
	g.writeLine("queues:\n  root: {schedulingPolicy: %s%s}",
		policy, g.chooseSetting(2, "fairSharePreemptionTimeout", "10"))
	for _, name := range []string{"a", "b"} {
		g.writeLine("  root.%s: {weight: %s, schedulingPolicy: %s%s}", name, g.chooseValue("1", "1", "4", "0"), policy,
			g.chooseSetting(3, "maxResources",
				`"4096 mb, 8 vcores"`, `"16384 mb, 2 vcores"`, `"8192 mb, 0 vcores"`, "50%")+
				g.chooseSetting(4, "maxAMShare", "0.05", "0.2", "-1")+
				g.chooseSetting(6, "maxRunningApps", "0", "1", "1")+
				g.chooseSetting(8, "maxContainerAllocation", `"4096 mb, 2 vcores"`))
	}
}

func (g *generator) writeCapacityQueues() {
	const prefix = "yarn.scheduler.capacity."
	g.writeLine("hadoop: {set: {%smaximum-am-resource-percent: %s%s}}", prefix, g.chooseValue("0.1", "0.5", "0.5"),
		g.chooseSetting(3, prefix+"resource-calculator", dominantCalculator)+
			g.chooseSetting(3, "yarn.resourcemanager.scheduler.monitor.enable", "true"))
	g.writeLine("queues:")
	if g.hasLabels {
		g.writeLine("  root: {accessible-node-labels.x.capacity: 100}")
	}
	percent := []int{50, 50, 25, 10, 0}[g.random.IntN(5)]
	labelPercent := []int{50, 50, 100, 10}[g.random.IntN(4)]
	for _, name := range []string{"a", "b"} {
		settings := g.chooseSetting(3, "maximum-capacity", fmt.Sprint(percent), fmt.Sprint(min(percent+20, 100))) +
			g.chooseSetting(2, "user-limit-factor", "0.1", "0.5", "4", "-1") +
			g.chooseSetting(20, "state", "STOPPED") +
			g.chooseSetting(10, "max-parallel-apps", "0", "1", "1") +
			g.chooseSetting(5, "ordering-policy", "fair") +
			g.chooseSetting(10, "user-settings.ann.weight", "0.2")
		if g.hasLabels && labelPercent > 0 {
			settings += fmt.Sprintf(", accessible-node-labels.x.capacity: %d", labelPercent) +
				g.chooseSetting(4, "accessible-node-labels.x.maximum-capacity", fmt.Sprint(labelPercent)) +
				g.chooseSetting(4, "default-node-label-expression", "x")
		}
		g.writeLine("  root.%s: {capacity: %d%s}", name, percent, settings)
		percent = 100 - percent
		labelPercent = 100 - labelPercent
	}
	if g.hasLabels {
		g.writeLine("labels: {x: %s}", g.chooseValue("exclusive", "shared"))
	}
}

func (g *generator) writeNodes() {
	g.writeLine("nodes:")
	writeGroup := func(name, counts, suffix string) {
		g.writeLine("  - {name: %s, count: %s, memory: %sGiB, vcores: %s%s}", name,
			g.chooseValue(strings.Fields(counts)...),
			g.chooseValue("4", "8", "8"), g.chooseValue("2", "8", "8"), suffix)
	}
	writeGroup("first", "1 2 3", "")
	writeGroup("second", "0 0 1", "")
	if g.hasLabels {
		writeGroup("labeled", "1 2", ", label: x")
	}
}

func (g *generator) writeApp(index, submitSeconds int) {
	settings := g.chooseSetting(4, "am", "{memory: 2GiB}", "{memory: 4GiB}") +
		g.chooseSetting(10, "blacklist", "[first-1]")
	if g.hasLabels {
		settings += g.chooseSetting(3, "label", "x")
	}
	kind := g.chooseValue("batch", "batch", "spark", "tez", "mapreduce", "gang", "stream")
	if kind == "gang" {
		settings += ", timeout: 0s"
	}
	var stages []string
	for range 1 + g.random.IntN(2) {
		stages = append(stages, fmt.Sprintf("{tasks: %s, memory: %sGiB, vcores: %s, duration: %s}",
			g.chooseValue("1", "3", "3", "10"), g.chooseValue("1", "1", "2", "2", "4", "8"),
			g.chooseValue("1", "1", "1", "2", "4"), g.chooseValue("20s", "1m", "3m")))
	}
	g.writeLine("  - {name: app%d, at: %ds, kind: %s, queue: %s, user: %s%s, stages: [%s]}", index, submitSeconds, kind,
		g.chooseValue("a", "b"), g.chooseValue("ann", "bob"), settings, strings.Join(stages, ", "))
}
