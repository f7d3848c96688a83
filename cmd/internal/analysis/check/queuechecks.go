package check

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption/proportional"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// checkAMLimits reports leaf queues whose ApplicationMaster limit is smaller than their largest ApplicationMaster.
func (c *checker) checkAMLimits() {
	fairConfig, isFairScheduler := c.settings.Scheduler.(*fair.Config)
	if isFairScheduler && fairConfig.ClusterMaxAMShare > 0 {
		return // With ClusterMaxAMShare, every queue may run one ApplicationMaster.
	}
	for i := range c.queues {
		queue := &c.queues[i]
		workload := c.workloads[workloadKey{queuePath: queue.path, label: queue.partition.Name}]
		if workload == nil || queue.Max.MemoryMB == 0 || queue.Guarantee.IsZero() && workload.isAssumed {
			continue
		}
		largestAM := workload.largestAM
		dimension, isTooSmall := c.findExcess(largestAM.normalized, queue.AMLimit, 0)
		if !isTooSmall || queue.Max.AmountAt(dimension) == 0 {
			continue
		}
		setting := hadoop.FormatLabelPrefix(queue.partition.Name) + "maximum-am-resource-percent"
		consequence := "only one app runs at a time"
		position := c.findQueuePosition(queue.path, setting)
		if isFairScheduler {
			setting = "maxAMShare"
			consequence = "no app starts"
			position = c.findPosition(queue.path+".maxAMShare", "queueMaxAMShareDefault")
		}
		// Propose the fraction for two ApplicationMasters, in whole percent, if the guarantee covers at least one.
		fix := "increase the queue's share, or use a smaller ApplicationMaster"
		amAmount := largestAM.normalized.AmountAt(dimension)
		percent := 200 * float64(amAmount) / float64(queue.Guarantee.AmountAt(dimension))
		if fraction := math.Ceil(percent) / 100; fraction <= 2 {
			fix = fmt.Sprintf("--set queues.%s.%s=%g", queue.path, setting, min(fraction, 1))
		}
		c.addFinding(Finding{
			Code:     "am-budget",
			Position: cmp.Or(position, largestAM.position),
			Text: fmt.Sprintf("the AM limit of %s is less than one AM: it is %s when all queues are busy, "+
				"and %s requires %s, so then %s", queue.formatName(), c.formatAmount(queue.AMLimit, dimension),
				largestAM.description, c.formatAmount(largestAM.normalized, dimension), consequence),
			Fix: fix,
		})
	}
}

// checkUserLimits reports leaf queues in which user-limit-factor limits an application to less than the queue's
// maximum. A factor above 1 is not reported, because it shows that the operator knows the setting.
func (c *checker) checkUserLimits() {
	for i := range c.queues {
		queue := &c.queues[i]
		config := c.capacityConfigs[queue.path]
		workload := c.workloads[workloadKey{queuePath: queue.path, label: queue.partition.Name}]
		if config == nil || workload == nil || !config.HasUserLimitFactor() || config.UserLimitFactor > 1 ||
			queue.Guarantee.MemoryMB == 0 {
			continue
		}
		for _, user := range slices.Sorted(maps.Keys(workload.peaksByUser)) {
			limits := c.cluster.queryLimits(queue.path, queue.partition, user)
			if finding := c.findUserCap(&limits, config.UserLimitFactor, workload.peaksByUser[user]); finding != nil {
				c.addFinding(*finding)
				break
			}
		}
	}
}

// findUserCap returns a finding if the user limit of queue is below both its maximum and peak, and otherwise nil.
func (c *checker) findUserCap(queue *queuePartition, userLimitFactor float32, peak peakDemand) *Finding {
	const setting = "user-limit-factor"
	dimension, isCapped := c.findExcess(peak.resources.Min(queue.Max), queue.UserLimit, 0)
	if !isCapped {
		return nil
	}
	text := fmt.Sprintf("one user of %s is capped at %s even on an idle cluster (%s %g times the guarantee), "+
		"although the queue's maximum is %s", queue.formatName(), c.formatAmount(queue.UserLimit, dimension),
		setting, userLimitFactor, c.formatAmount(queue.Max, dimension))
	if peak.appName != "" {
		text += fmt.Sprintf(" and %s requests %s", peak.appName, c.formatAmount(peak.resources, dimension))
	}
	growth := float64(queue.Max.AmountAt(dimension)) / float64(max(queue.UserLimit.AmountAt(dimension), 1))
	// The first term allows for the user's weight, and the second for the rounding of the limit.
	factor := max(growth*float64(userLimitFactor), float64(queue.Max.MemoryMB)/float64(queue.Guarantee.MemoryMB))
	return &Finding{
		Code:     "user-capped",
		Position: c.findQueuePosition(queue.path, setting),
		Text:     text,
		Fix:      fmt.Sprintf("--set queues.%s.%s=%g", queue.path, setting, math.Ceil(factor)),
	}
}

// checkPreemptionRoundLimit reports a container that is larger than total_preemption_per_round. Hadoop's policy can
// neither preempt such a container nor release enough resources for one.
func (c *checker) checkPreemptionRoundLimit() {
	const key = "yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round"
	config, ok := c.settings.Preemption.(*proportional.Config)
	if !ok || c.MemoryMB == 0 {
		return
	}
	var largest containerRequest
	for _, request := range c.requests {
		if request.normalized.MemoryMB > largest.normalized.MemoryMB {
			largest = request
		}
	}
	largestMB := largest.normalized.MemoryMB
	fractionPerRound := config.TotalPreemptionPerRound
	roundLimitMB := int64(float64(c.MemoryMB) * float64(fractionPerRound))
	if largestMB <= roundLimitMB {
		return
	}
	requiredFraction := min(math.Ceil(100*float64(largestMB)/float64(c.MemoryMB))/100, 1)
	c.addFinding(Finding{
		Code:     "preemption-round",
		Position: cmp.Or(c.findPosition(key), largest.position),
		Text: fmt.Sprintf("a container is larger than a preemption round: %s requires %s, and the limit per round is "+
			"%s (total_preemption_per_round %g of %s), so it is never preempted", largest.description,
			formatMemory(largestMB), formatMemory(roundLimitMB), fractionPerRound, formatMemory(c.MemoryMB)),
		Fix: fmt.Sprintf("--set %s=%g", key, requiredFraction),
	})
}

// checkFairPreemptionTimeouts reports Fair Scheduler preemption that is enabled, but that no timeout can trigger.
func (c *checker) checkFairPreemptionTimeouts() {
	const key = "yarn.scheduler.fair.preemption"
	config, ok := c.settings.Scheduler.(*fair.Config)
	if !ok || !config.Preemption.Enabled {
		return
	}
	isSet := func(timeout messages.Duration) bool { return timeout != fair.Inherit && timeout < messages.Never }
	for _, queue := range config.Queues {
		if isSet(queue.FairSharePreemptionTimeout) || isSet(queue.MinSharePreemptionTimeout) {
			return
		}
	}
	c.addFinding(Finding{
		Code:     "no-timeout",
		Position: c.findPosition(key),
		Text:     key + " is enabled, but no queue has a preemption timeout, so no container is ever preempted",
		Fix:      "--set queues.root.fairSharePreemptionTimeout=30",
	})
}
