package hadoop

import (
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption/proportional"
	"github.com/yarnlab/yarnlab/preemption/surgical"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	preemptionPolicyKey = "yarnlab.preemption.policy"
	killOnLaunchKey     = "yarnlab.preemption.kill-on-launch"
)

var surgicalKeys = []keyInfo{
	{name: preemptionPolicyKey, note: "yarnlab extension: `hadoop` (default) or `surgical`"},
	{
		name: killOnLaunchKey,
		note: "yarnlab extension: with `surgical`, a victim keeps running until its successor is launched on the node",
	},
}

// parseSurgicalPolicy returns nil unless preemption is enabled and the surgical policy is selected. That policy takes
// its intervals and options from the settings of the policy that it replaces.
func parseSurgicalPolicy(r *propertyReader, settings *Settings) *surgical.Config {
	killOnLaunch := r.readBool(killOnLaunchKey, false)
	switch policy := r.readString(preemptionPolicyKey, "hadoop"); strings.ToLower(policy) {
	case "surgical":
	case "hadoop":
		if killOnLaunch {
			r.warnAboutKey(killOnLaunchKey, "is ignored: %s is not surgical", preemptionPolicyKey)
		}
		return nil
	default:
		r.rejectKey(preemptionPolicyKey, "%q is neither hadoop nor surgical", policy)
		return nil
	}
	base := settings.ProportionalOptions
	enableKey := monitorEnableKey
	var updateInterval messages.Duration
	if fairConfig, ok := settings.Scheduler.(*fair.Config); ok {
		base = parseSurgicalOptionsForFair(r, fairConfig)
		enableKey = fairPreemptionKey
		updateInterval = fairConfig.UpdateInterval
	}
	if base == nil {
		r.warnAboutKey(preemptionPolicyKey, "is ignored: %s is not true, so nothing is preempted", enableKey)
		return nil
	}
	return &surgical.Config{
		MonitoringInterval:       base.MonitoringInterval,
		UpdateInterval:           updateInterval,
		MaxWaitBeforeKill:        base.MaxWaitBeforeKill,
		ObserveOnly:              base.ObserveOnly,
		KillOnLaunch:             killOnLaunch,
		BalanceQueues:            base.BalanceQueues,
		BalanceMaxWaitBeforeKill: base.BalanceMaxWaitBeforeKill,
		IntraQueue:               base.IntraQueue.Enabled,
		PriorityFirst:            base.IntraQueue.PriorityFirst,
	}
}

// parseSurgicalOptionsForFair returns nil if the Fair Scheduler's preemption is disabled. That scheduler has no keys
// for the monitoring interval, queue balancing and intra-queue preemption, so the Capacity Scheduler's are used.
func parseSurgicalOptionsForFair(r *propertyReader, fairConfig *fair.Config) *proportional.Config {
	if !fairConfig.Preemption.Enabled {
		return nil
	}
	defaultInterval := proportional.DefaultConfig().MonitoringInterval
	config := &proportional.Config{
		MonitoringInterval: r.readPositiveLong(preemptionPrefix+"monitoring_interval", defaultInterval),
		MaxWaitBeforeKill:  fairConfig.Preemption.WaitTimeBeforeKill,
	}
	parseQueueBalancing(r, config)
	config.IntraQueue.Enabled = r.readBool(intraQueuePrefix+"enabled", false)
	return config
}
