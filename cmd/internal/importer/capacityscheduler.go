package importer

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/cmd/internal/importer/restapi"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	defaultLabelSetting = "default-node-label-expression"
	// defaultMaxAMPercent is the default of maximum-am-resource-percent, as a percentage.
	defaultMaxAMPercent = 10
	// defaultMaxApplications is the default of maximum-applications, of which a leaf gets its absolute capacity.
	defaultMaxApplications = 10_000
	// percentTolerance covers the rounding of the float32 percentages in a response.
	percentTolerance = 0.01
)

// numericQueueSettings maps the numeric fields of CapacitySchedulerQueueInfo to per-queue settings.
var numericQueueSettings = []struct {
	fieldName, setting string
	defaultValue       float64
}{
	{fieldName: "maxCapacity", setting: "maximum-capacity", defaultValue: 100},
	{fieldName: "userLimit", setting: "minimum-user-limit-percent", defaultValue: 100},
	{fieldName: "userLimitFactor", setting: "user-limit-factor", defaultValue: 1},
	{fieldName: "configuredMaxAMResourceLimit", setting: "maximum-am-resource-percent", defaultValue: 0.1},
	{fieldName: "maxParallelApps", setting: "max-parallel-apps", defaultValue: math.MaxInt32},
	{fieldName: "queuePriority", setting: "priority"},
	{fieldName: "defaultPriority", setting: "default-application-priority"},
	{fieldName: "maxApplicationLifetime", setting: "maximum-application-lifetime"},
	{fieldName: "defaultApplicationLifetime", setting: "default-application-lifetime"},
}

// preemptionFlags accumulates the preemptionDisabled fields of all queues.
type preemptionFlags struct {
	disabledQueues  []*queueNode
	hasEnabledQueue bool
	// The same for intraQueuePreemptionDisabled.
	intraQueueDisabledQueues  []*queueNode
	hasIntraQueueEnabledQueue bool
}

// importCapacityScheduler converts the scheduler response to queues below root and to properties of document.
func (c *clusterImporter) importCapacityScheduler(document *scenario.Document, root *queueNode) {
	c.addAssumption("The scheduler response lacks the minimum allocation, the resource calculator, the placement " +
		"rules and the preemption settings, so Hadoop's defaults apply; also import the configuration directory " +
		"for the actual values.")
	addMaximumAllocation(document, c.responses.SchedulerInfo.FindField("maximumAllocation"))
	var preemption preemptionFlags
	c.importCapacitySubtree(root, c.responses.SchedulerInfo, &preemption)
	// If the scheduling monitor is disabled, every queue reports preemptionDisabled.
	if preemption.hasEnabledQueue {
		addHadoopProperty(document, "yarn.resourcemanager.scheduler.monitor.enable", "true")
		for _, queue := range preemption.disabledQueues {
			queue.addSetting("disable_preemption", "true")
		}
	}
	if preemption.hasIntraQueueEnabledQueue {
		addHadoopProperty(document, "yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled",
			"true")
		for _, queue := range preemption.intraQueueDisabledQueues {
			queue.addSetting("intra-queue-preemption.disable_preemption", "true")
		}
	}
}

// importCapacitySubtree imports the label settings of queue, and its descendants, from queueInfo.
func (c *clusterImporter) importCapacitySubtree(
	queue *queueNode, queueInfo restapi.Value, preemption *preemptionFlags,
) {
	c.importLabelSettings(queue, queueInfo)
	c.importCapacityPolicies(queue, queueInfo)
	childInfos := queueInfo.FindField("queues").ListField("queue")
	isWeightMode := !slices.ContainsFunc(childInfos, func(childInfo restapi.Value) bool {
		return childInfo.StringField("mode") != "weight"
	})
	for _, childInfo := range childInfos {
		child, _ := queue.findOrAddChild(scheduler.ShortName(childInfo.StringField("queueName")))
		c.importCapacityShare(child, childInfo, isWeightMode)
		importCapacityLimits(child, childInfo)
		switch childInfo.StringField("preemptionDisabled") {
		case "true":
			preemption.disabledQueues = append(preemption.disabledQueues, child)
		case "false":
			preemption.hasEnabledQueue = true
		}
		switch childInfo.StringField("intraQueuePreemptionDisabled") {
		case "true":
			preemption.intraQueueDisabledQueues = append(preemption.intraQueueDisabledQueues, child)
		case "false":
			preemption.hasIntraQueueEnabledQueue = true
		}
		importMaximumAllocation(child, childInfo, queueInfo)
		c.importCapacitySubtree(child, childInfo, preemption)
	}
	percentSum := 0.0
	for _, child := range queue.children {
		percentSum += child.weight
	}
	if !isWeightMode && percentSum > 0 && math.Abs(percentSum-totalCapacityPercent) > percentTolerance {
		c.addAssumption("The capacities below %s sum to %s%%, and are rescaled to 100%%.",
			c.anonymizer.anonymizeQueuePath(queue.path), formatNumber(percentSum))
	}
}

// importCapacityShare sets the weight of queue. isWeightMode means that it and all its siblings use weights.
func (c *clusterImporter) importCapacityShare(queue *queueNode, queueInfo restapi.Value, isWeightMode bool) {
	queue.isWeightMode = isWeightMode
	if isWeightMode {
		queue.weight = queueInfo.FloatField("weight")
		return
	}
	queue.weight = queueInfo.FloatField("capacity")
	if mode := queueInfo.StringField("mode"); mode != "" && mode != "percentage" {
		c.addAssumption("Absolute and mixed capacities are converted to their effective percentages on this cluster.")
	}
}

// importCapacityLimits adds the limits and the ordering policy of queue, where they differ from Hadoop's defaults.
func importCapacityLimits(queue *queueNode, queueInfo restapi.Value) {
	for _, mapping := range numericQueueSettings {
		if value := queueInfo.FloatField(mapping.fieldName); value > 0 && value != mapping.defaultValue {
			queue.addSetting(mapping.setting, formatNumber(value))
		}
	}
	if strings.HasPrefix(queueInfo.StringField("userLimitFactor"), unlimitedUserLimitFactor) {
		queue.addSetting("user-limit-factor", unlimitedUserLimitFactor)
	}
	if !queueInfo.HasField("configuredMaxAMResourceLimit") {
		percent := findPartitionCapacities(queueInfo, "").FloatField("maxAMLimitPercentage")
		if percent > 0 && percent != defaultMaxAMPercent {
			queue.addSetting("maximum-am-resource-percent", formatNumber(percent/100))
		}
	}
	derivedCount := defaultMaxApplications * queueInfo.FloatField("absoluteCapacity") / totalCapacityPercent
	if count := queueInfo.FloatField("maxApplications"); count > 0 && math.Abs(count-derivedCount) > 1 {
		queue.addSetting("maximum-applications", formatNumber(min(count, math.MaxInt32)))
	}
}

// importMaximumAllocation adds the maximum allocation of queue, where it is below that of its parent.
func importMaximumAllocation(queue *queueNode, queueInfo, parentInfo restapi.Value) {
	maximum := queueInfo.ResourceField("maximumAllocation")
	parentMaximum := parentInfo.ResourceField("maximumAllocation")
	if maximum.MemoryMB > 0 && maximum.MemoryMB < parentMaximum.MemoryMB {
		queue.addSetting("maximum-allocation-mb", formatInteger(maximum.MemoryMB))
	}
	if maximum.VCores > 0 && maximum.VCores < parentMaximum.VCores {
		queue.addSetting("maximum-allocation-vcores", formatInteger(maximum.VCores))
	}
}

// importCapacityPolicies adds the ordering policy of queue, the weights of its users, and how it creates leaves.
func (c *clusterImporter) importCapacityPolicies(queue *queueNode, queueInfo restapi.Value) {
	policy := strings.ToLower(queueInfo.StringField("orderingPolicyInfo"))
	if strings.HasPrefix(policy, "fair") {
		queue.addSetting("ordering-policy", "fair")
	} else if policy == "priority-utilization" {
		queue.addSetting("ordering-policy", policy)
	}
	for _, user := range queueInfo.FindField("users").ListField("user") {
		if weight := user.FloatField("userWeight"); weight > 0 && weight != 1 {
			name := c.anonymizer.anonymizeName(userPrefix, user.StringField("username"))
			queue.addSetting("user-settings."+name+".weight", formatNumber(weight))
		}
	}
	switch eligibility := queueInfo.StringField("autoCreationEligibility"); {
	case eligibility == "flexible":
		queue.creationSettings = scenario.PropertyMap{newProperty("auto-queue-creation-v2.enabled", "true")}
	case eligibility == "legacy", queueInfo.StringField("autoCreateChildQueueEnabled") == "true":
		queue.creationSettings = scenario.PropertyMap{newProperty("auto-create-child-queue.enabled", "true")}
		template := findPartitionCapacities(queueInfo.FindField("leafQueueTemplate"), "")
		if capacity := template.FloatField("capacity"); capacity > 0 {
			queue.creationSettings = append(queue.creationSettings,
				newProperty("leaf-queue-template.capacity", formatNumber(capacity)))
		}
	}
}

// applyCreationSettings keeps the automatic creation of leaves below queue if it has no children. Existing ones are
// imported as static queues, because the response lacks the placement rules that created them.
func (c *clusterImporter) applyCreationSettings(queue *queueNode) {
	if len(queue.children) == 0 {
		queue.settings = append(queue.settings, queue.creationSettings...)
	} else if len(queue.creationSettings) > 0 {
		c.addAssumption("The auto-creation of queues below %s is not imported; its leaves become static queues.",
			c.anonymizer.anonymizeQueuePath(queue.path))
	}
}

// importLabelSettings adds the accessible labels of queue, its default label, and its capacities in labeled partitions.
func (c *clusterImporter) importLabelSettings(queue *queueNode, queueInfo restapi.Value) {
	var labels []string
	for _, label := range queueInfo.ListField("nodeLabels") {
		labels = append(labels, c.anonymizer.anonymizeName(labelPrefix, label.FormatScalar()))
	}
	if len(labels) > 0 && !slices.Contains(labels, "*") {
		queue.addSetting("accessible-node-labels", strings.Join(labels, ","))
	}
	if label := restapi.NormalizeLabel(queueInfo.StringField("defaultNodeLabelExpression")); label != "" {
		queue.addSetting(defaultLabelSetting, c.anonymizer.anonymizeName(labelPrefix, label))
	}
	for _, partition := range listPartitionCapacities(queueInfo) {
		label := c.anonymizer.anonymizeName(labelPrefix, partition.StringField("partitionName"))
		capacity := partition.FloatField("capacity")
		if label != "" && capacity > 0 {
			maxCapacity := cmp.Or(partition.FloatField("maxCapacity"), totalCapacityPercent)
			queue.addSetting("accessible-node-labels."+label+".capacity", formatNumber(capacity))
			queue.addSetting("accessible-node-labels."+label+".maximum-capacity", formatNumber(maxCapacity))
		}
	}
}

func listPartitionCapacities(queueInfo restapi.Value) []restapi.Value {
	return queueInfo.FindField("capacities").ListField("queueCapacitiesByPartition")
}

// findPartitionCapacities returns the capacities of a queue in the partition label, or a missing value.
func findPartitionCapacities(queueInfo restapi.Value, label string) restapi.Value {
	for _, partition := range listPartitionCapacities(queueInfo) {
		if partition.StringField("partitionName") == label {
			return partition
		}
	}
	return restapi.Value{}
}
