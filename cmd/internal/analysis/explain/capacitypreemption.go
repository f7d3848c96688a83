package explain

import (
	"cmp"
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/preemption/proportional"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

const (
	monitorPoliciesKey      = "yarn.resourcemanager.scheduler.monitor.policies"
	proportionalPolicyClass = "org.apache.hadoop.yarn.server.resourcemanager.monitor.capacity." +
		"ProportionalCapacityPreemptionPolicy"

	observeOnlyKey            = proportionalPrefix + "observe_only"
	monitoringIntervalKey     = proportionalPrefix + "monitoring_interval"
	preemptionPerRoundKey     = proportionalPrefix + "total_preemption_per_round"
	maxIgnoredOverCapacityKey = proportionalPrefix + "max_ignored_over_capacity"
	naturalTerminationKey     = proportionalPrefix + "natural_termination_factor"
	maxWaitBeforeKillKey      = proportionalPrefix + "max_wait_before_kill"
	selectReservedKey         = proportionalPrefix + "select_based_on_reserved_containers"
	balanceReservedKey        = proportionalPrefix + "additional_res_balance_based_on_reserved_containers"
	intraQueueOrderKey        = proportionalPrefix + "intra-queue-preemption.preemption-order-policy"
	balanceEnabledKey         = proportionalPrefix + "preemption-to-balance-queue-after-satisfied.enabled"
	balanceMaxWaitKey         = proportionalPrefix + "preemption-to-balance-queue-after-satisfied.max-wait-before-kill"
)

// resolvePolicyConfig returns the configuration of the proportional policy. It never returns nil: the policy can
// still be running although c.settings disables it, if the scheduler rejected that refresh.
func (c *capacityExplainer) resolvePolicyConfig() *proportional.Config {
	initialConfig := c.scenario.Settings.ProportionalOptions
	return cmp.Or(c.settings.ProportionalOptions, initialConfig, new(proportional.DefaultConfig()))
}

func (c *capacityExplainer) describePreemptionStatus(report *preemption.StatusReport) Description {
	switch report.Status {
	case messages.PreemptionDisabled:
		return c.describeDisabledPreemption()
	case messages.PreemptionAtGuarantee:
		return c.describeSatisfiedGuarantee(report)
	case messages.PreemptionVictimProtected:
		return c.describeProtectedQueue(report)
	case messages.PreemptionDeadZone:
		return c.describeDeadZone(report)
	case messages.PreemptionRoundLimit:
		return c.describeRoundLimit(report)
	case messages.PreemptionGracePeriod, messages.PreemptionInProgress:
		return c.describeGracePeriod()
	case messages.PreemptionIneffective:
		return c.describeIneffectivePreemption(report)
	}
	return Description{}
}

func (c *capacityExplainer) describeDisabledPreemption() Description {
	monitorSetting := c.lookupProperty(monitorEnableKey, false)
	switch {
	case c.settings.ProportionalOptions != nil:
		c.proposeFix(costTargeted, observeOnlyKey, false)
		return Description{
			Text:     "The preemption policy is in observe-only mode, so it preempts no containers.",
			Settings: []Setting{c.lookupProperty(observeOnlyKey, true)},
		}
	case monitorSetting.Value == "true":
		c.proposeFix(costTargeted, monitorPoliciesKey, proportionalPolicyClass)
		return Description{
			Text:     "Scheduling monitors are enabled, but the configured policies do not include preemption.",
			Settings: []Setting{c.lookupProperty(monitorPoliciesKey, "")},
		}
	}
	c.proposeFix(costTargeted, monitorEnableKey, true)
	return Description{Text: preemptionDisabledText, Settings: []Setting{monitorSetting}}
}

func (c *capacityExplainer) describeSatisfiedGuarantee(report *preemption.StatusReport) Description {
	description := Description{
		Text: fmt.Sprintf("%s uses %s, and its share is %s. "+
			"No containers are preempted for a queue that has its share.",
			report.Queue, c.formatResources(report.Used), c.formatResources(report.Limit)),
		Settings: []Setting{c.lookupCapacity(c.leaf), c.lookupProperty(balanceEnabledKey, false)},
	}
	if config := c.resolvePolicyConfig(); !config.BalanceQueues {
		// With its default max-wait-before-kill, Hadoop's queue balancing sends preemption notices indefinitely and
		// never kills a container, so the fix also sets that wait.
		c.proposeFix(costTargeted, balanceEnabledKey, true, balanceMaxWaitKey, config.MaxWaitBeforeKill)
	}
	description.Settings = append(description.Settings, c.proposeShorterBalanceWait()...)
	if c.hasCompetitorInSameQueue() {
		description.Text += " The resources are allocated to other apps in the same queue."
		description.Settings = append(description.Settings,
			c.lookupProperty(intraQueuePreemptionKey, false),
			c.lookupQueueSetting(c.leaf, minUserPercentSetting, c.leaf.MinimumUserLimitPercent))
		c.proposeIntraQueuePreemption()
	}
	return description
}

func (c *capacityExplainer) proposeIntraQueuePreemption() {
	users := map[string]bool{}
	for _, app := range c.allApps {
		if app.Queue == c.app.Queue {
			users[app.User] = true
		}
	}
	percentPerUser := max(100/max(len(users), 2), 1)
	orderingPolicyKey := c.formatLeafKey(orderingPolicySetting)
	c.proposeFix(costTargeted, intraQueuePreemptionKey, true)
	c.proposeFix(2*costTargeted, intraQueuePreemptionKey, true, c.formatLeafKey(minUserPercentSetting), percentPerUser)
	c.proposeFix(2*costTargeted, intraQueuePreemptionKey, true, orderingPolicyKey, "fair")
	c.proposeFix(2*costTargeted, intraQueuePreemptionKey, true, intraQueueOrderKey, "priority_first")
	c.proposeFix(costTargeted, orderingPolicyKey, "fair")
	if c.leaf.IntraQueuePreemptionDisabled {
		c.proposeFix(costTargeted,
			c.formatLeafKey("intra-queue-preemption."+disablePreemptionSetting), false,
			c.formatLeafKey(disablePreemptionSetting), false)
	}
}

// proposeShorterBalanceWait proposes to lower the grace period of queue balancing to the general one, if balancing is
// enabled and has a longer one. It then returns the current setting.
func (c *capacityExplainer) proposeShorterBalanceWait() []Setting {
	config := c.resolvePolicyConfig()
	if !config.BalanceQueues || config.BalanceMaxWaitBeforeKill <= config.MaxWaitBeforeKill {
		return nil
	}
	c.proposeFix(costTargeted, balanceMaxWaitKey, config.MaxWaitBeforeKill)
	return []Setting{c.lookupProperty(balanceMaxWaitKey, config.BalanceMaxWaitBeforeKill)}
}

func (c *capacityExplainer) describeProtectedQueue(report *preemption.StatusReport) Description {
	queue := c.findQueue(report.Queue)
	usageText := fmt.Sprintf("%s uses %s, above its guarantee of %s",
		report.Queue, c.formatResources(report.Used), c.formatResources(report.Limit))
	if queue.PreemptionDisabled {
		c.proposeFix(costTargeted, formatCapacityKey(queue, disablePreemptionSetting), false)
		return Description{
			Text:     usageText + ", but preemption is disabled for that queue.",
			Settings: []Setting{c.lookupInheritedSetting(queue, disablePreemptionSetting, true)},
		}
	}
	amPercent := queue.MaxAMResourcePercent
	c.proposeFix(costTargeted, formatCapacityKey(queue, amPercentSetting), roundUpSetting(float64(amPercent)/4))
	return Description{
		Text:     usageText + ", but only in ApplicationMaster containers, which are exempt from preemption.",
		Settings: []Setting{c.lookupQueueSetting(queue, amPercentSetting, amPercent)},
	}
}

func (c *capacityExplainer) describeDeadZone(report *preemption.StatusReport) Description {
	maxIgnored := c.resolvePolicyConfig().MaxIgnoredOverCapacity
	guarantee := c.queueUsage(c.findQueue(report.Queue)).Guarantee
	halfOfExcess := max(math.Floor(50*(c.computeRatio(report.Used, guarantee)-1))/100, 0) // In whole percent.
	c.proposeFix(costTargeted, maxIgnoredOverCapacityKey, halfOfExcess)
	c.proposeFix(costTargeted, maxIgnoredOverCapacityKey, 0)
	return Description{
		Text: fmt.Sprintf("%s uses %s, which exceeds its guarantee by too little to trigger preemption.",
			report.Queue, c.formatResources(report.Used)),
		Formulas: []string{fmt.Sprintf("no preemption up to (1 + %g) × guarantee of %s = %s",
			maxIgnored, c.formatResources(guarantee), c.formatResources(report.Limit))},
		Settings: []Setting{c.lookupProperty(maxIgnoredOverCapacityKey, maxIgnored)},
	}
}

func (c *capacityExplainer) describeRoundLimit(report *preemption.StatusReport) Description {
	const roundingMargin = 1.001 // Keeps the proposed limit strictly above the container size.
	perRound := c.resolvePolicyConfig().TotalPreemptionPerRound
	requiredFraction := roundUpSetting(roundingMargin * c.computeRatio(report.Used, c.cluster.ClusterResource))
	c.proposeFix(costTargeted, preemptionPerRoundKey, min(requiredFraction, 1))
	return Description{
		Text: fmt.Sprintf("The smallest task container of %s has %s, which exceeds the preemption limit per round, "+
			"so no container is ever preempted.", report.Queue, c.formatResources(report.Used)),
		Formulas: []string{fmt.Sprintf("limit per round = %g × cluster of %s = %s",
			perRound, c.formatResources(c.cluster.ClusterResource), c.formatResources(report.Limit))},
		Settings: []Setting{c.lookupProperty(preemptionPerRoundKey, perRound)},
	}
}

// describeGracePeriod returns only settings. describePreemption adds the text, which is the same for both schedulers.
func (c *capacityExplainer) describeGracePeriod() Description {
	config := c.resolvePolicyConfig()
	c.proposeFix(costTargeted, maxWaitBeforeKillKey, computeShorterGracePeriod(config.MaxWaitBeforeKill))
	c.proposeFix(costTargeted, naturalTerminationKey, 1)
	settings := []Setting{
		c.lookupProperty(maxWaitBeforeKillKey, config.MaxWaitBeforeKill),
		c.lookupProperty(monitoringIntervalKey, config.MonitoringInterval),
	}
	return Description{Settings: append(settings, c.proposeShorterBalanceWait()...)}
}

func (c *capacityExplainer) describeIneffectivePreemption(report *preemption.StatusReport) Description {
	if report.VictimCount == 0 {
		used := c.capacityApp.UserUsed(c.request.Partition)
		userLimit := c.capacityApp.PeekUserLimit(c.request.Partition, capacity.ActiveUsers)
		if c.computeRatio(used, userLimit) >= 1 {
			// A user exactly at the limit would be allocated one more container, but the policy ignores that demand.
			description := c.describeUserLimit(&scheduler.BlockingConstraint{Used: used, Limit: userLimit})
			description.Text = fmt.Sprintf("The app's user has reached the user limit of %s, "+
				"and no containers are preempted for demand beyond that limit.", c.formatResources(userLimit))
			return description
		}
	}
	c.proposeFix(costTargeted, selectReservedKey, true)
	c.proposeFix(2*costTargeted, selectReservedKey, true, preemptionPerRoundKey, 1)
	c.proposeFix(costBroad, naturalTerminationKey, 1, preemptionPerRoundKey, 1)
	c.proposeFix(costBroad+1, selectReservedKey, true, preemptionPerRoundKey, 1, balanceReservedKey, true)
	if c.usesSurgicalPolicy() {
		return Description{}
	}
	return Description{Settings: []Setting{c.lookupProperty(selectReservedKey, false)}}
}
