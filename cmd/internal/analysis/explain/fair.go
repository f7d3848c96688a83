package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	fairPrefix           = "yarn.scheduler.fair."
	clusterMaxAMShareKey = "yarnlab.fair.cluster-max-am-share"
)

// The names of per-queue elements of the allocation file.
const (
	maxResourcesElement     = "maxResources"
	maxRunningAppsElement   = "maxRunningApps"
	maxAMShareElement       = "maxAMShare"
	schedulingPolicyElement = "schedulingPolicy"
	weightElement           = "weight"
)

// The bounds of the factor by which a proposed weight should increase a queue's fair share.
const (
	minFairShareGrowth = 1.5
	maxFairShareGrowth = 10
)

// fairExplainer is the schedulerExplainer of the Fair Scheduler.
type fairExplainer struct {
	*diagnosisContext
	config    *fair.Config
	scheduler *fair.Scheduler
}

// lookupQueueSetting returns the element name of queue path in the allocation file. It then tries fallbackKeys, such
// as the file's default for that element, before it uses defaultValue.
func (f *fairExplainer) lookupQueueSetting(path, name string, defaultValue any, fallbackKeys ...string) Setting {
	keys := append([]string{path + "." + name}, fallbackKeys...)
	return lookupSetting(f.settings.AllocationSettings, defaultValue, keys...)
}

// lookupInheritedSetting is like lookupQueueSetting, but tries the ancestors of path before fallbackKeys.
func (f *fairExplainer) lookupInheritedSetting(path, name string, defaultValue any, fallbackKeys ...string) Setting {
	var ancestorKeys []string
	for ancestor := scheduler.ParentPath(path); ancestor != ""; ancestor = scheduler.ParentPath(ancestor) {
		ancestorKeys = append(ancestorKeys, ancestor+"."+name)
	}
	return f.lookupQueueSetting(path, name, defaultValue, append(ancestorKeys, fallbackKeys...)...)
}

// lookupSchedulingPolicy returns the schedulingPolicy setting of the application's queue.
func (f *fairExplainer) lookupSchedulingPolicy() Setting {
	path := f.app.QueuePath()
	policy := f.scheduler.LookupQueueConfig(path).Policy
	return f.lookupQueueSetting(path, schedulingPolicyElement, policy, "defaultQueueSchedulingPolicy")
}

// formatLeafKey returns the --set key of the element name of the application's queue.
func (f *fairExplainer) formatLeafKey(name string) string {
	return formatQueueOverrideKey(f.app.QueuePath(), name)
}

// findQueueMetrics returns the metrics of queue path, or the zero value if there is no such queue.
func (f *fairExplainer) findQueueMetrics(path string) scheduler.QueueMetrics {
	for metrics := range f.cluster.QueueMetrics() {
		if metrics.Path == path {
			return metrics
		}
	}
	return scheduler.QueueMetrics{}
}

// formatAllocationValue returns resources in the syntax of the allocation file.
func (f *fairExplainer) formatAllocationValue(resources messages.Resources) string {
	text := fmt.Sprintf("memory-mb=%d,vcores=%d", resources.MemoryMB, resources.VCores)
	for i, name := range f.commonConfig.CustomTypes {
		text += fmt.Sprintf(",%s=%d", name, resources.Custom[i])
	}
	return text
}

// ignoresScarceResource reports whether a resource other than memory is scarce, while the scheduling policy of the
// application's queue computes fair shares from memory alone.
func (f *fairExplainer) ignoresScarceResource() bool {
	return len(f.scarceDimensions) > 0 && f.scheduler.LookupQueueConfig(f.app.QueuePath()).Policy != fair.PolicyDRF
}

// formatShare formats a fair share, or a usage that is compared with one, in the dimensions that the policy uses.
func (f *fairExplainer) formatShare(resources messages.Resources) string {
	if f.ignoresScarceResource() {
		return textformat.FormatMemory(resources.MemoryMB)
	}
	return f.formatResources(resources)
}

func (f *fairExplainer) describeLimit(constraint *scheduler.BlockingConstraint) Description {
	switch {
	case constraint.Reason == messages.ReasonMaxRunningApps:
		return f.describeMaxRunningApps(constraint)
	case constraint.Reason == messages.ReasonQueueMax:
		return f.describeMaxResources(constraint)
	case constraint.Queue == scheduler.RootQueuePath:
		return f.describeClusterMaxAMShare(constraint)
	}
	return f.describeMaxAMShare(constraint)
}

func (f *fairExplainer) describeMaxRunningApps(constraint *scheduler.BlockingConstraint) Description {
	var key string
	var setting Setting
	if constraint.PerUser {
		key = hadoop.FairUserMaxAppsPrefix + f.app.User
		setting = f.lookupQueueSetting(
			"user."+f.app.User, maxRunningAppsElement, constraint.MaxAppCount, "userMaxAppsDefault")
	} else {
		key = formatQueueOverrideKey(constraint.Queue, maxRunningAppsElement)
		setting = f.lookupQueueSetting(
			constraint.Queue, maxRunningAppsElement, constraint.MaxAppCount, "queueMaxAppsDefault")
	}
	f.proposeFix(costTargeted, key, f.computeRequiredAppLimit(constraint))
	return Description{Text: formatRunningAppLimit(constraint), Settings: []Setting{setting}}
}

func (f *fairExplainer) describeMaxResources(constraint *scheduler.BlockingConstraint) Description {
	path := constraint.Queue
	key := formatQueueOverrideKey(path, maxResourcesElement)
	for level, demand := range f.listDemandLevels(path) {
		maximum := constraint.Used.Add(demand).Min(f.cluster.ClusterResource).Max(constraint.Limit)
		f.proposeFix(costTargeted+level, key, f.formatAllocationValue(maximum))
	}
	f.proposeIntraQueueFixes()
	setting := f.lookupQueueSetting(path, maxResourcesElement, f.formatAllocationValue(constraint.Limit),
		scheduler.ParentPath(path)+".maxChildResources", "queueMaxResourcesDefault")
	return Description{
		Text:     f.formatQueueMaximum(path, constraint.Limit),
		Formulas: []string{f.formatInequality(constraint)},
		Settings: []Setting{setting},
	}
}

func (f *fairExplainer) describeClusterMaxAMShare(constraint *scheduler.BlockingConstraint) Description {
	currentShare := f.config.ClusterMaxAMShare
	_, requiredAMResources := f.sumPrecedingApps(constraint.Queue, false)
	requiredShare := roundUpSetting(f.computeRatio(requiredAMResources, f.cluster.ClusterResource))
	f.proposeFix(costTargeted, clusterMaxAMShareKey, min(requiredShare, 1))
	formula := fmt.Sprintf("limit = %g × cluster of %s = %s",
		currentShare, f.formatResources(f.cluster.ClusterResource), f.formatResources(constraint.Limit))
	return Description{
		Text:     f.formatAMLimit("in the cluster", constraint.Limit),
		Formulas: []string{formula, f.formatInequality(constraint)},
		Settings: []Setting{f.lookupProperty(clusterMaxAMShareKey, currentShare)},
	}
}

func (f *fairExplainer) describeMaxAMShare(constraint *scheduler.BlockingConstraint) Description {
	path := constraint.Queue
	config := f.scheduler.LookupQueueConfig(path)
	inputs := f.scheduler.ComputeAMLimitInputs(f.app, constraint.Requested)
	_, requiredAMResources := f.sumPrecedingApps(path, false)
	key := formatQueueOverrideKey(path, maxAMShareElement)
	requiredShares := [...]float64{
		f.computeRatio(requiredAMResources, inputs.FairShare),
		f.computeRatio(requiredAMResources, constraint.Limit) * float64(config.MaxAMShare),
	}
	for _, requiredShare := range requiredShares {
		if share := roundUpSetting(requiredShare); share <= 1 && float32(share) > config.MaxAMShare {
			f.proposeFix(costTargeted, key, share)
		}
	}
	f.proposeFix(costTargeted+1, key, fair.NoAMLimit)

	base := "fair share of " + f.formatResources(inputs.FairShare)
	if actualBase := f.formatResources(inputs.Base); actualBase != f.formatResources(inputs.FairShare) {
		base = actualBase + " (where the fair share is 0, the available resources up to the queue's maximum)"
	}
	limit := f.formatResources(constraint.Limit)
	description := Description{
		Text: f.formatAMLimit("in "+path, constraint.Limit),
		Formulas: []string{
			fmt.Sprintf("limit = maxAMShare of %g × %s = %s", inputs.MaxAMShare, base, limit),
			f.formatInequality(constraint),
		},
		Settings: []Setting{
			f.lookupQueueSetting(path, maxAMShareElement, config.MaxAMShare, "queueMaxAMShareDefault"),
			f.lookupQueueSetting(path, weightElement, config.Weight),
		},
	}
	if constraint.Used.IsZero() {
		description.Text = fmt.Sprintf("ApplicationMasters in %s are limited to %s in total, which is less than this "+
			"ApplicationMaster alone. The Fair Scheduler makes no exception for the first app of a queue, and a "+
			"queue's fair share decreases with every other queue that has an app.", path, limit)
	}
	maximum := f.lookupQueueSetting(path, maxResourcesElement, "", "queueMaxResourcesDefault")
	if maximum.isConfigured() {
		description.Settings = append(description.Settings, maximum)
	}
	return description
}

// proposeIntraQueueFixes proposes to divide the leaf's resources differently, if its other applications hold them.
func (f *fairExplainer) proposeIntraQueueFixes() {
	if !f.hasCompetitorInSameQueue() {
		return
	}
	f.proposeFix(costBroad+1, f.formatLeafKey(maxRunningAppsElement), 1)
	f.proposeFix(costBroad+2,
		fairPreemptionKey, true, f.formatLeafKey(fairShareTimeoutElement), proposedTimeoutSeconds, utilizationKey, 0)
	f.proposeFix(costExtension+2,
		fairPreemptionKey, true, preemptionPolicyKey, "surgical", intraQueuePreemptionKey, true)
}

// proposeDRFPolicy proposes the drf policy for the queues of the application and of the holders, and for all their
// ancestors, if fair shares ignore a scarce resource.
func (f *fairExplainer) proposeDRFPolicy() {
	if !f.ignoresScarceResource() {
		return
	}
	var changes []any
	for _, holder := range append(slices.Clip(f.holders), ResourceHolder{Queue: f.app.QueuePath()}) {
		for path := holder.Queue; path != ""; path = scheduler.ParentPath(path) {
			changes = append(changes, formatQueueOverrideKey(path, schedulingPolicyElement), "drf")
		}
	}
	f.proposeFix(costBroad, changes...)
}

func (f *fairExplainer) proposeShareFixes() {
	if f.isPartitionDominatedByAMs() {
		f.proposeFix(costTargeted, f.formatLeafKey(maxAMShareElement), 0.25)
		f.proposeFix(costExtension, clusterMaxAMShareKey, 0.5)
	}
	f.proposeIntraQueueFixes()
	f.proposeDRFPolicy()
	demand := f.computeDemand()
	if competitor := f.findLargestCompetitor(); competitor != nil && competitor.Queue != f.app.QueuePath() {
		f.proposeLowerMaxResources(competitor.Queue, demand)
	}
	for path := f.app.QueuePath(); path != scheduler.RootQueuePath; path = scheduler.ParentPath(path) {
		metrics := f.findQueueMetrics(path)
		requiredGrowth := f.computeRatio(metrics.Used.Add(demand), metrics.FairShare)
		factor := min(max(requiredGrowth, minFairShareGrowth), maxFairShareGrowth)
		weight := max(float64(f.scheduler.LookupQueueConfig(path).Weight)*factor*factor, 1)
		f.proposeFix(costBroad, formatQueueOverrideKey(path, weightElement), roundUpSetting(weight))
	}
}

// proposeLowerMaxResources proposes a maxResources for the competing queue path that is its usage minus demand, but
// at least half its usage, in memory and in each scarce dimension.
func (f *fairExplainer) proposeLowerMaxResources(path string, demand messages.Resources) {
	used := f.findQueueMetrics(path).Used
	maximum := f.cluster.ClusterResource
	maximum.MemoryMB = max(used.MemoryMB-demand.MemoryMB, used.MemoryMB/2)
	for _, dimension := range f.scarceDimensions {
		usedAmount := used.AmountAt(dimension)
		maximum.SetAmount(dimension, max(usedAmount-demand.AmountAt(dimension), usedAmount/2))
	}
	f.proposeFix(costBroad+1, formatQueueOverrideKey(path, maxResourcesElement), f.formatAllocationValue(maximum))
}

func (f *fairExplainer) proposeAllocationRateFixes() []Setting {
	const (
		nodeThresholdKey  = fairPrefix + "locality.threshold.node"
		rackThresholdKey  = fairPrefix + "locality.threshold.rack"
		assignMultipleKey = fairPrefix + "assignmultiple"
	)
	config := f.config
	if f.isDelayedForLocality() && config.NodeLocalityThreshold >= 0 && config.RackLocalityThreshold >= 0 {
		f.proposeFix(costTargeted, nodeThresholdKey, -1)
		return []Setting{
			f.lookupProperty(nodeThresholdKey, config.NodeLocalityThreshold),
			f.lookupProperty(rackThresholdKey, config.RackLocalityThreshold),
		}
	}
	f.proposeFix(costTargeted, assignMultipleKey, true)
	f.proposeFix(costTargeted, f.formatLeafKey(schedulingPolicyElement), "fair")
	return []Setting{f.lookupProperty(assignMultipleKey, false), f.lookupSchedulingPolicy()}
}
