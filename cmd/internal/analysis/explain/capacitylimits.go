package explain

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// minUserWeight replaces a smaller user weight in a division.
const minUserWeight = 0.01

func (c *capacityExplainer) describeLimit(constraint *scheduler.BlockingConstraint) Description {
	switch constraint.Reason {
	case messages.ReasonMaxRunningApps:
		return c.describeMaxParallelApps(constraint)
	case messages.ReasonQueueAMLimit:
		return c.describeQueueAMLimit(constraint)
	case messages.ReasonUserAMLimit:
		return c.describeUserAMLimit(constraint)
	case messages.ReasonUserLimit:
		return c.describeUserLimit(constraint)
	}
	return c.describeMaxCapacity(constraint)
}

func (c *capacityExplainer) describeMaxParallelApps(constraint *scheduler.BlockingConstraint) Description {
	var key string
	var setting Setting
	if constraint.PerUser {
		const userPrefix = hadoop.CapacityPrefix + "user."
		key = userPrefix + c.app.User + "." + maxParallelAppsSetting
		setting = lookupSetting(c.settings.Properties, constraint.MaxAppCount, key, userPrefix+maxParallelAppsSetting)
	} else {
		queue := c.findQueue(constraint.Queue)
		key = formatCapacityKey(queue, maxParallelAppsSetting)
		setting = c.lookupQueueSetting(queue, maxParallelAppsSetting, constraint.MaxAppCount)
	}
	c.proposeFix(costTargeted, key, c.computeRequiredAppLimit(constraint))
	return Description{Text: formatRunningAppLimit(constraint), Settings: []Setting{setting}}
}

// resolveAMPercentSetting returns the name of the leaf's effective maximum-am-resource-percent setting: the one for
// the partition of the request if that is configured, and the general one otherwise.
func (c *capacityExplainer) resolveAMPercentSetting() string {
	if name := c.qualifySetting(amPercentSetting); c.lookupQueueSetting(c.leaf, name, "").isConfigured() {
		return name
	}
	return amPercentSetting
}

// proposeHigherAMPercent proposes the fraction of base that covers requiredAMResources or, if that is not above
// currentFraction, all of base.
func (c *capacityExplainer) proposeHigherAMPercent(
	requiredAMResources, base messages.Resources, currentFraction float32,
) {
	requiredFraction := min(roundUpSetting(c.computeRatio(requiredAMResources, base)), 1)
	for _, fraction := range [...]float64{requiredFraction, 1} {
		if float32(fraction) > currentFraction {
			c.proposeFix(costTargeted, c.formatLeafKey(c.resolveAMPercentSetting()), fraction)
			return
		}
	}
}

func (c *capacityExplainer) describeQueueAMLimit(constraint *scheduler.BlockingConstraint) Description {
	inputs := c.capacityApp.ComputeLimitInputs(c.request.Partition)
	amPercent := inputs.MaxAMResourcePercent
	guarantee := c.queueUsage(c.leaf).Guarantee
	_, requiredAMResources := c.sumPrecedingApps(constraint.Queue, false)
	c.proposeHigherAMPercent(requiredAMResources, inputs.AMLimitBase, amPercent)
	// The user's ApplicationMaster limit applies next, and is computed from the guarantee alone.
	c.proposeHigherAMPercent(requiredAMResources, guarantee, amPercent)
	c.proposeHigherCapacity(c.computeRatio(requiredAMResources, guarantee) / float64(amPercent))

	const rounded = ", rounded up to the minimum allocation"
	var base string
	switch {
	case inputs.CurrentAMLimit != constraint.Limit:
		base = "the resources usable by the queue when an app was last added or removed"
	case inputs.AMLimitBase != guarantee:
		base = c.formatResources(inputs.AMLimitBase) + " usable by the queue" + rounded
	default:
		base = "guarantee of " + c.formatResources(guarantee) + rounded
	}
	return Description{
		Text: c.formatAMLimit("in "+c.leaf.Path, constraint.Limit),
		Formulas: []string{
			fmt.Sprintf("limit = %g × %s = %s", amPercent, base, c.formatResources(constraint.Limit)),
			c.formatInequality(constraint),
		},
		Settings: []Setting{
			c.lookupQueueSetting(c.leaf, c.resolveAMPercentSetting(), amPercent),
			c.lookupCapacity(c.leaf),
		},
	}
}

func (c *capacityExplainer) describeUserAMLimit(constraint *scheduler.BlockingConstraint) Description {
	leaf := c.leaf
	inputs := c.capacityApp.ComputeLimitInputs(c.request.Partition)
	amPercent := inputs.MaxAMResourcePercent
	guarantee := c.queueUsage(leaf).Guarantee
	formula := fmt.Sprintf("limit = %g × guarantee of %s", amPercent, c.formatResources(guarantee))
	userFraction := 1.0
	if inputs.HasUserLimitFactor {
		formula += fmt.Sprintf(" × user's share of %.3g × user-limit-factor of %g",
			inputs.UserAMFraction, leaf.UserLimitFactor)
		userFraction = float64(inputs.UserAMFraction * leaf.UserLimitFactor)
	}

	_, requiredAMResources := c.sumPrecedingApps(constraint.Queue, true)
	requiredRatio := c.computeRatio(requiredAMResources, guarantee)
	c.proposeHigherAMPercent(requiredAMResources, scheduler.MultiplyAndRoundDown(guarantee, userFraction), amPercent)
	if inputs.HasUserLimitFactor {
		factor := roundUpSetting(requiredRatio / float64(amPercent*inputs.UserAMFraction))
		c.proposeFix(costTargeted, c.formatLeafKey(userLimitFactorSetting), factor)
	}
	c.proposeHigherCapacity(requiredRatio / float64(amPercent) / userFraction)

	limit := c.formatResources(constraint.Limit)
	description := Description{
		Formulas: []string{formula, "  rounded up, and capped at the queue's limit = " + limit},
		Settings: []Setting{
			c.lookupQueueSetting(leaf, c.resolveAMPercentSetting(), amPercent),
			c.lookupCapacity(leaf),
			c.lookupQueueSetting(leaf, userLimitFactorSetting, leaf.UserLimitFactor),
			c.lookupQueueSetting(leaf, minUserPercentSetting, leaf.MinimumUserLimitPercent),
		},
	}
	if c.commonConfig.Calculator.FitsIn(constraint.Used.Add(constraint.Requested), constraint.Limit) {
		description.Text = fmt.Sprintf("An ApplicationMaster limit blocked the app when the limits were last checked. "+
			"The user's limit has since grown to %s, but Hadoop checks it again only when an app is added to "+
			"or removed from %s.", limit, leaf.Path)
		return description
	}
	description.Text = c.formatAMLimit("of this user in "+leaf.Path, constraint.Limit)
	description.Formulas = append(description.Formulas, c.formatInequality(constraint))
	return description
}

func (c *capacityExplainer) describeUserLimit(constraint *scheduler.BlockingConstraint) Description {
	leaf := c.leaf
	inputs := c.capacityApp.ComputeLimitInputs(c.request.Partition)
	c.proposeUserLimitFixes(constraint, &inputs)

	upperBound := fmt.Sprintf("user-limit-factor of %g × guarantee of %s",
		leaf.UserLimitFactor, c.formatResources(inputs.UserLimitGuarantee))
	if inputs.IsUserCappedByMax {
		upperBound = "the queue's maximum of " + c.formatResources(inputs.UserLimitUpperBound)
	}
	limit := c.formatResources(constraint.Limit)
	description := Description{
		Text: fmt.Sprintf("The app's user has %s in %s, which exceeds the user limit of %s. "+
			"A user above the limit is allocated no more containers, even if the cluster is idle.",
			c.formatUsage(constraint), leaf.Path, limit),
		Formulas: []string{
			"limit = the lesser of these two, rounded up to the minimum allocation = " + limit,
			"  " + upperBound,
			fmt.Sprintf("  the greater of %s (an equal share for %s) and %g%% of the queue's %s",
				c.formatResources(inputs.EqualShare), textformat.FormatCount(inputs.ActiveUserCount, "active user"),
				leaf.MinimumUserLimitPercent, c.formatResources(inputs.CurrentCapacity)),
		},
		Settings: []Setting{
			c.lookupQueueSetting(leaf, userLimitFactorSetting, leaf.UserLimitFactor),
			c.lookupQueueSetting(leaf, minUserPercentSetting, leaf.MinimumUserLimitPercent),
			c.lookupCapacity(leaf),
		},
	}
	if inputs.UserWeight != 1 {
		weightSetting := "user-settings." + c.app.User + ".weight"
		description.Formulas = append(description.Formulas,
			fmt.Sprintf("  then multiplied by the user's weight of %g", inputs.UserWeight))
		description.Settings = append(description.Settings,
			c.lookupInheritedSetting(leaf, weightSetting, inputs.UserWeight))
		c.proposeFix(costTargeted, c.formatLeafKey(weightSetting), max(inputs.UserWeight, 1))
	}
	return description
}

func (c *capacityExplainer) proposeUserLimitFixes(
	constraint *scheduler.BlockingConstraint, inputs *capacity.LimitInputs,
) {
	leaf := c.leaf
	maxCapacity := c.queueUsage(leaf).Max
	for level, demand := range c.listDemandLevels(leaf.Path) {
		requiredRatio := c.computeRatio(constraint.Used.Add(demand).Min(maxCapacity), inputs.UserLimitGuarantee)
		factor := roundUpSetting(requiredRatio / float64(max(inputs.UserWeight, minUserWeight)))
		if inputs.HasUserLimitFactor && factor > float64(leaf.UserLimitFactor) {
			c.proposeFix(costTargeted+level, c.formatLeafKey(userLimitFactorSetting), factor)
		}
	}
	c.proposeIntraQueueFixes()
	userDemand := constraint.Used.Add(c.computeDemand())
	requiredLimit := userDemand.Min(maxCapacity)
	if leaf.MinimumUserLimitPercent < 100 {
		percent := min(math.Ceil(100*c.computeRatio(requiredLimit, inputs.CurrentCapacity)), 100)
		c.proposeFix(costTargeted, c.formatLeafKey(minUserPercentSetting), percent)
	}
	if inputs.IsUserCappedByMax {
		c.proposeHigherMaxCapacity(costTargeted, leaf, userDemand)
	}
	c.proposeHigherCapacity(c.computeRatio(requiredLimit, constraint.Limit))
}

func (c *capacityExplainer) describeMaxCapacity(constraint *scheduler.BlockingConstraint) Description {
	queue := c.findQueue(constraint.Queue)
	partition := c.request.Partition
	description := Description{
		Text:     c.formatQueueMaximum(queue.Path, constraint.Limit),
		Formulas: []string{c.formatInequality(constraint)},
	}
	for level, demand := range c.listDemandLevels(queue.Path) {
		c.proposeHigherMaxCapacity(costTargeted+level, queue, constraint.Used.Add(demand))
	}
	if constraint.Reserved.IsZero() {
		c.proposeIntraQueueFixes()
	}
	if !partition.IsDefault() && constraint.Limit.MemoryMB == 0 {
		c.proposeFix(costTargeted, c.buildPartitionAccessChanges(partition)...)
		c.proposeAppLabel("")
		description.Text = fmt.Sprintf("%s cannot be allocated any resources in %s. "+
			"The queue and all its ancestors need a capacity in that partition.",
			queue.Path, formatPartition(partition))
		for ancestor := queue; ancestor != nil; ancestor = ancestor.Parent {
			description.Settings = append(description.Settings, c.lookupCapacity(ancestor))
		}
		return description
	}
	var percentages []string
	for ancestor := queue; ancestor.Parent != nil; ancestor = ancestor.Parent {
		setting := c.lookupQueueSetting(ancestor, c.qualifySetting(maxCapacitySetting), 100)
		if setting.isConfigured() {
			description.Settings = append(description.Settings, setting)
		}
		percentage, isPercentage := findMaxCapacityPercentage(ancestor, partition)
		if !isPercentage {
			return description // An absolute maximum is not a product of percentages.
		}
		percentages = append(percentages, fmt.Sprintf("%g%%", percentage))
	}
	formula := fmt.Sprintf("limit = %s × %s in %s = %s", strings.Join(percentages, " × "),
		c.formatResources(partition.TotalResource), c.formatRequestScope(), c.formatResources(constraint.Limit))
	description.Formulas = slices.Insert(description.Formulas, 0, formula)
	return description
}

// findMaxCapacityPercentage returns the maximum-capacity that the scheduler uses for queue in partition, if it is a
// percentage of the parent's maximum.
func findMaxCapacityPercentage(queue *capacity.Queue, partition *scheduler.Partition) (percentage float32, ok bool) {
	config := queue.FindPartitionConfig(partition.Name)
	if config == nil || config.MaxCapacity.Unit == capacity.UnitUnset {
		return 100, true
	}
	return float32(config.MaxCapacity.Entries[0].Value), config.MaxCapacity.Unit == capacity.UnitPercentage
}
