package explain

import (
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	fairPreemptionKey     = fairPrefix + "preemption"
	utilizationKey        = fairPreemptionKey + ".cluster-utilization-threshold"
	waitTimeBeforeKillKey = fairPrefix + "waitTimeBeforeKill"
	amPreemptionKey       = fairPrefix + "am.preemption"

	fairShareTimeoutElement   = "fairSharePreemptionTimeout"
	fairShareThresholdElement = "fairSharePreemptionThreshold"
	allowPreemptionElement    = "allowPreemptionFrom"

	// proposedTimeoutSeconds is the first fairSharePreemptionTimeout that a fix tries.
	proposedTimeoutSeconds = 30
	// minProposedTimeout is the last. With less, containers would be killed for demand that ordinary turnover serves.
	minProposedTimeout = 10 * messages.Second
)

func (f *fairExplainer) describePreemptionStatus(report *preemption.StatusReport) Description {
	switch report.Status {
	case messages.PreemptionDisabled:
		f.proposeFix(costTargeted, fairPreemptionKey, true)
		setting := f.lookupProperty(fairPreemptionKey, false)
		return Description{Text: preemptionDisabledText, Settings: []Setting{setting}}
	case messages.PreemptionNoTimeout:
		return f.describeMissingTimeout(report)
	case messages.PreemptionAtGuarantee:
		return f.describeSatisfiedFairShare(report)
	case messages.PreemptionVictimProtected:
		return f.describeProtectedQueue(report)
	case messages.PreemptionBelowThreshold:
		if report.Queue == scheduler.RootQueuePath {
			return f.describeUtilizationThreshold(report)
		}
		return f.describeFairShareThreshold(report)
	case messages.PreemptionGracePeriod, messages.PreemptionInProgress:
		return f.describeGracePeriod()
	case messages.PreemptionIneffective:
		return f.describeIneffectivePreemption()
	}
	return Description{}
}

func (f *fairExplainer) lookupFairShareTimeout() Setting {
	return f.lookupInheritedSetting(f.app.QueuePath(), fairShareTimeoutElement, "never",
		"defaultFairSharePreemptionTimeout", fairShareTimeoutElement)
}

func (f *fairExplainer) describeMissingTimeout(report *preemption.StatusReport) Description {
	path := f.app.QueuePath()
	f.proposeFix(costTargeted, f.formatLeafKey(fairShareTimeoutElement), proposedTimeoutSeconds)
	return Description{
		Text: fmt.Sprintf("Preemption is enabled, but %s has no preemption timeout, so its apps are never considered "+
			"starved. This app uses %s of a fair share of %s.",
			path, f.formatShare(report.Used), f.formatShare(report.Limit)),
		Settings: []Setting{
			f.lookupProperty(fairPreemptionKey, true),
			f.lookupFairShareTimeout(),
			f.lookupInheritedSetting(path, "minSharePreemptionTimeout", "never", "defaultMinSharePreemptionTimeout"),
		},
	}
}

// describeGracePeriod returns only settings. describePreemption adds the text, which is the same for both schedulers.
func (f *fairExplainer) describeGracePeriod() Description {
	currentTimeout := f.scheduler.LookupQueueConfig(f.app.QueuePath()).FairSharePreemptionTimeout
	gracePeriod := f.config.Preemption.WaitTimeBeforeKill
	f.proposeFix(costTargeted, waitTimeBeforeKillKey, computeShorterGracePeriod(gracePeriod))
	for _, timeout := range [...]messages.Duration{proposedTimeoutSeconds * messages.Second, minProposedTimeout} {
		if timeout < currentTimeout {
			f.proposeFix(costTargeted, f.formatLeafKey(fairShareTimeoutElement), timeout/messages.Second)
		}
	}
	return Description{Settings: []Setting{
		f.lookupFairShareTimeout(),
		f.lookupProperty(waitTimeBeforeKillKey, gracePeriod),
	}}
}

// describeIneffectivePreemption describes why no preemptable containers would make enough resources available.
func (f *fairExplainer) describeIneffectivePreemption() Description {
	f.proposeFix(costTargeted, f.formatLeafKey(fairShareThresholdElement), 1)
	if f.config.Preemption.AMPreemptionDisabled {
		f.proposeFix(costTargeted, amPreemptionKey, true)
	}
	description := Description{Text: "It preempts only the resources that an app uses above its own fair share."}
	if f.ignoresScarceResource() {
		description.Text += " Unless the scheduling policy is drf, fair shares count only memory."
		description.Settings = []Setting{f.lookupSchedulingPolicy()}
	}
	return description
}

func (f *fairExplainer) describeSatisfiedFairShare(report *preemption.StatusReport) Description {
	path := f.app.QueuePath()
	config := f.scheduler.LookupQueueConfig(path)
	description := Description{
		Text: fmt.Sprintf("The app uses %s of a fair share of %s, and another %s would exceed that share. "+
			"No containers are preempted for demand beyond the fair share.",
			f.formatShare(report.Used), f.formatShare(report.Limit), f.formatShare(report.RequestedResource)),
		Settings: []Setting{f.lookupQueueSetting(path, weightElement, config.Weight)},
	}
	if config.Policy == fair.PolicyFIFO {
		description.Text += " With the fifo policy, the oldest app in a queue receives the queue's entire fair share."
		description.Settings = append(description.Settings,
			f.lookupQueueSetting(path, schedulingPolicyElement, config.Policy))
		f.proposeFix(costTargeted, f.formatLeafKey(schedulingPolicyElement), "fair")
	}
	minimum := f.findQueueMetrics(path).Used.Add(f.computeDemand()).Min(f.cluster.ClusterResource)
	f.proposeFix(costBroad, f.formatLeafKey("minResources"), f.formatAllocationValue(minimum))
	return description
}

// describeProtectedQueue describes victims that allowPreemptionFrom protects or, if no queue sets that to false,
// victims that are ApplicationMasters.
func (f *fairExplainer) describeProtectedQueue(report *preemption.StatusReport) Description {
	var settings []Setting
	var changes []any
	for path := report.Queue; path != ""; path = scheduler.ParentPath(path) {
		setting := f.lookupQueueSetting(path, allowPreemptionElement, true)
		if setting.isConfigured() && f.scheduler.LookupQueueConfig(path).PreemptionDisabled {
			settings = append(settings, setting)
			changes = append(changes, formatQueueOverrideKey(path, allowPreemptionElement), true)
		}
	}
	if changes != nil {
		f.proposeFix(costTargeted, changes...)
		return Description{
			Text: fmt.Sprintf("The resources are allocated to %s, from which preemption is not allowed.",
				report.Queue),
			Settings: settings,
		}
	}
	setting := lookupSetting(f.settings.Properties, true, amPreemptionKey+"."+report.Queue, amPreemptionKey)
	f.proposeFix(costTargeted, setting.Key, true)
	return Description{
		Text: fmt.Sprintf("The resources are allocated to ApplicationMasters in %s, which are exempt from preemption.",
			report.Queue),
		Settings: []Setting{setting},
	}
}

func (f *fairExplainer) describeUtilizationThreshold(report *preemption.StatusReport) Description {
	const stepCount = 20 // The proposed threshold is the largest multiple of 1/stepCount below the utilization.
	threshold := f.config.Preemption.UtilizationThreshold
	utilization := f.computeRatio(report.Used, f.cluster.ClusterResource)
	f.proposeFix(costTargeted, utilizationKey, max(math.Ceil(stepCount*utilization)-1, 0)/stepCount)
	return Description{
		Text: fmt.Sprintf("Only %s of the cluster is allocated, and preemption starts only above %s.",
			f.formatResources(report.Used), f.formatResources(report.Limit)),
		Formulas: []string{fmt.Sprintf("%g × cluster of %s = %s",
			threshold, f.formatResources(f.cluster.ClusterResource), f.formatResources(report.Limit))},
		Settings: []Setting{f.lookupProperty(utilizationKey, threshold)},
	}
}

func (f *fairExplainer) describeFairShareThreshold(report *preemption.StatusReport) Description {
	fairShare := f.scheduler.ComputeStarvationStatus(fair.LookupAttempt(f.app)).FairShare
	threshold := f.scheduler.LookupQueueConfig(report.Queue).FairSharePreemptionThreshold
	requiredThreshold := roundUpSetting(f.computeRatio(report.Used.Add(f.computeDemand()), fairShare))
	key := formatQueueOverrideKey(report.Queue, fairShareThresholdElement)
	f.proposeFix(costTargeted, key, min(requiredThreshold, 1))
	return Description{
		Text: fmt.Sprintf("The app is below its fair share, but not starved: it uses %s, and containers are preempted "+
			"for it only up to %s.", f.formatShare(report.Used), f.formatShare(report.Limit)),
		Formulas: []string{
			fmt.Sprintf("%g × fair share of %s = %s", threshold, f.formatShare(fairShare), f.formatShare(report.Limit)),
		},
		Settings: []Setting{
			f.lookupInheritedSetting(report.Queue, fairShareThresholdElement, threshold,
				"defaultFairSharePreemptionThreshold"),
		},
	}
}
