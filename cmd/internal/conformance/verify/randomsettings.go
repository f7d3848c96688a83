package verify

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
)

// writeProperty sets the Hadoop property key to one of values.
func (g *scenarioGenerator) writeProperty(key string, values ...any) {
	g.writeLine("    %s: %v", key, g.chooseValue(values...))
}

// sampleProperty calls writeProperty with a probability of percent/100.
func (g *scenarioGenerator) sampleProperty(percent int, key string, values ...any) {
	if g.samplePercent(percent) {
		g.writeProperty(key, values...)
	}
}

func (g *scenarioGenerator) writeProperties() {
	const expiryIntervalMs = 20000 // Short enough for expiries to occur within the run.
	g.writeProperty("yarn.nm.liveness-monitor.expiry-interval-ms", expiryIntervalMs)
	g.writeProperty("yarn.am.liveness-monitor.expiry-interval-ms", expiryIntervalMs)
	g.writeProperty("yarn.resourcemanager.rm.container-allocation.expiry-interval-ms", expiryIntervalMs)
	g.sampleProperty(20, "yarn.scheduler.minimum-allocation-mb", 512, 2048)
	g.sampleProperty(30, "yarn.resourcemanager.am.max-attempts", 1, 3)
	g.sampleProperty(40, "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled", true)
	g.sampleProperty(50, "yarn.resourcemanager.am-scheduling.node-blacklisting-disable-threshold", 0.8)
	if g.useFairScheduler {
		g.writeFairProperties()
	} else {
		g.writeCapacityProperties()
	}
}

func (g *scenarioGenerator) writeCapacityProperties() {
	const prefix = hadoop.CapacityPrefix
	g.writeProperty(prefix+"maximum-am-resource-percent", 0.1, 0.3, 0.5, 1)
	if g.useDominantResource {
		g.writeProperty(prefix+"resource-calculator",
			"org.apache.hadoop.yarn.util.resource.DominantResourceCalculator")
	}
	g.sampleProperty(40, prefix+"node-locality-delay", -1, 0, 3)
	g.sampleProperty(20, prefix+"rack-locality-additional-delay", 0, 4)
	g.sampleProperty(30, prefix+"per-node-heartbeat.maximum-offswitch-assignments", 2, 5)
	g.sampleProperty(10, prefix+"per-node-heartbeat.multiple-assignments-enabled", false)
	g.sampleProperty(15, prefix+"reservations-continue-look-all-nodes", false)
	g.sampleProperty(40, "yarn.cluster.max-application-priority", 5)
	if g.useNodeLabels {
		g.writeProperty("yarn.node-labels.enabled", true)
		g.writeProperty(prefix+"root.accessible-node-labels.x.capacity", 100)
	}
	disablePreemption := g.samplePercent(20)
	if !disablePreemption {
		g.writeCapacityPreemptionProperties()
	}
}

func (g *scenarioGenerator) writeCapacityPreemptionProperties() {
	const prefix = "yarn.resourcemanager.monitor.capacity.preemption."
	g.writeProperty("yarn.resourcemanager.scheduler.monitor.enable", true)
	g.sampleProperty(60, prefix+"max_wait_before_kill", 0, 4000, 8000)
	g.sampleProperty(30, prefix+"monitoring_interval", 1000, 5000)
	g.sampleProperty(60, prefix+"total_preemption_per_round", 0.3, 1)
	g.sampleProperty(60, prefix+"natural_termination_factor", 0.5, 1)
	g.sampleProperty(30, prefix+"max_ignored_over_capacity", 0, 0.3)
	g.sampleProperty(20, prefix+"select_based_on_reserved_containers", true)
	g.sampleProperty(20, prefix+"preemption-to-balance-queue-after-satisfied.enabled", true)
	g.sampleProperty(50, prefix+"preemption-to-balance-queue-after-satisfied.max-wait-before-kill", 10000)
	g.sampleProperty(30, prefix+"intra-queue-preemption.enabled", true)
	g.sampleProperty(30, prefix+"intra-queue-preemption.preemption-order-policy", "priority_first")
	g.sampleProperty(15, hadoop.CapacityPrefix+"lazy-preemption-enabled", true)
}

func (g *scenarioGenerator) writeFairProperties() {
	const prefix = "yarn.scheduler.fair."
	g.writeProperty("yarn.resourcemanager.scheduler.class",
		"org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler")
	g.sampleProperty(50, prefix+"assignmultiple", true)
	g.sampleProperty(30, prefix+"dynamic.max.assign", false)
	g.sampleProperty(20, prefix+"max.assign", 2)
	g.sampleProperty(15, prefix+"sizebasedweight", true)
	g.sampleProperty(30, prefix+"locality.threshold.node", 0.5, 1)
	g.sampleProperty(30, prefix+"locality.threshold.rack", 0.5, 1)
	g.sampleProperty(20, prefix+"reservable-nodes", 0.5)
	g.sampleProperty(30, prefix+"update-interval-ms", 1000, 2000)
	if g.samplePercent(75) {
		g.writeProperty(prefix+"preemption", true)
		g.sampleProperty(50, prefix+"preemption.cluster-utilization-threshold", 0.3)
		g.sampleProperty(60, prefix+"waitTimeBeforeKill", 3000, 8000)
	}
}

// writeChildQueues writes childCount queues under parentPath, and their subtrees. Their shares are positive multiples
// of 5% that sum to 100%.
func (g *scenarioGenerator) writeChildQueues(parentPath string, childCount int) {
	const percentPerUnit = 5
	const boundaryCount = 100/percentPerUnit - 1 // The number of points at which 100% can be split.
	boundaries := append(g.random.Perm(boundaryCount)[:childCount-1], -1, boundaryCount)
	slices.Sort(boundaries)
	// A child's name starts with that of its parent, so that leaf names are unique.
	namePrefix := parentPath[min(len(parentPath), len("root.")):]
	for i := range childCount {
		path := fmt.Sprintf("%s.%sq%d", parentPath, namePrefix, i+1)
		sharePercent := percentPerUnit * (boundaries[i+1] - boundaries[i])
		isLeaf := parentPath != "root" || g.samplePercent(75)
		if g.useFairScheduler {
			g.writeLine("  %s: {%s}", path, g.generateFairQueue(sharePercent, isLeaf))
		} else {
			g.writeLine("  %s: {%s}", path, g.generateCapacityQueue(sharePercent, isLeaf))
		}
		if isLeaf {
			g.leafQueues = append(g.leafQueues, path)
		} else {
			g.writeChildQueues(path, 2)
		}
	}
}

func (g *scenarioGenerator) generateCapacityQueue(sharePercent int, isLeaf bool) string {
	fields := fmt.Sprint("capacity: ", sharePercent)
	if g.useQueueWeights {
		fields += "w"
	}
	fields += g.sampleField(25, "maximum-capacity", max(sharePercent, 50), max(sharePercent, 80))
	fields += g.sampleField(10, "disable_preemption", true)
	fields += g.sampleField(10, "priority", 1, 2)
	if g.useNodeLabels {
		fields += fmt.Sprint(", accessible-node-labels: x, accessible-node-labels.x.capacity: ", sharePercent)
	}
	if isLeaf {
		fields += g.sampleField(85, "user-limit-factor", 2, 10, 100, -1)
		fields += g.sampleField(35, "minimum-user-limit-percent", 25, 50)
		fields += g.sampleField(25, "ordering-policy", "fair")
		fields += g.sampleField(10, "max-parallel-apps", 1, 2)
		fields += g.sampleField(10, "maximum-applications", 2)
	}
	return fields
}

func (g *scenarioGenerator) generateFairQueue(weight int, isLeaf bool) string {
	fields := fmt.Sprint("weight: ", weight)
	fields += g.sampleField(30, "minResources", `"4096 mb, 2 vcores"`, `"10240 mb, 4 vcores"`)
	fields += g.sampleField(20, "maxResources", `"16384 mb, 16 vcores"`, `"70%"`)
	fields += g.sampleField(15, "maxRunningApps", 1, 2)
	fields += g.sampleField(70, "fairSharePreemptionTimeout", 2, 10)
	fields += g.sampleField(40, "fairSharePreemptionThreshold", 0.8, 1)
	fields += g.sampleField(40, "minSharePreemptionTimeout", 2, 10)
	fields += g.sampleField(10, "allowPreemptionFrom", false)
	if g.useDominantResource {
		fields += ", schedulingPolicy: drf"
	} else if isLeaf {
		fields += g.sampleField(20, "schedulingPolicy", "fifo")
	}
	if isLeaf {
		fields += g.sampleField(40, "maxAMShare", 0.2, 1, -1)
	}
	return fields
}

// chooseRefreshedSetting returns a "KEY: VALUE" of a leaf queue, for a refresh to apply.
func (g *scenarioGenerator) chooseRefreshedSetting() any {
	if g.useFairScheduler {
		return g.chooseValue("weight: 70", "maxRunningApps: 5", "maxAMShare: 0.7")
	}
	return g.chooseValue("ordering-policy: fair", "disable_preemption: true", "user-limit-factor: 3",
		"maximum-capacity: 100", "maximum-am-resource-percent: 0.7")
}
