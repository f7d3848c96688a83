package hadoop

import (
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption/proportional"
)

const (
	monitorEnableKey   = "yarn.resourcemanager.scheduler.monitor.enable"
	monitorPoliciesKey = "yarn.resourcemanager.scheduler.monitor.policies"
	lazyPreemptionKey  = CapacityPrefix + "lazy-preemption-enabled"

	preemptionPrefix    = "yarn.resourcemanager.monitor.capacity.preemption."
	balancePrefix       = preemptionPrefix + "preemption-to-balance-queue-after-satisfied."
	intraQueuePrefix    = preemptionPrefix + "intra-queue-preemption."
	queuePriorityPrefix = CapacityPrefix + "ordering-policy.priority-utilization.underutilized-preemption."

	proportionalPolicyClass = "ProportionalCapacityPreemptionPolicy"
)

var preemptionKeys = []keyInfo{
	{name: monitorEnableKey},
	{name: monitorPoliciesKey, note: proportionalPolicyClass + "; any other class causes a warning"},
	{name: preemptionPrefix + "observe_only"},
	{name: preemptionPrefix + "monitoring_interval"},
	{name: preemptionPrefix + "max_wait_before_kill"},
	{name: preemptionPrefix + "total_preemption_per_round"},
	{name: preemptionPrefix + "max_ignored_over_capacity"},
	{name: preemptionPrefix + "natural_termination_factor"},
	{name: preemptionPrefix + "conservative-drf"},
	{name: preemptionPrefix + "select_based_on_reserved_containers"},
	{name: preemptionPrefix + "additional_res_balance_based_on_reserved_containers"},
	{name: balancePrefix + "enabled"},
	{name: balancePrefix + "max-wait-before-kill"},
	{name: intraQueuePrefix + "enabled"},
	{name: intraQueuePrefix + "minimum-threshold"},
	{name: intraQueuePrefix + "max-allowable-limit"},
	{name: intraQueuePrefix + "preemption-order-policy"},
	{name: intraQueuePrefix + "conservative-drf"},
	{name: lazyPreemptionKey},
	{name: queuePriorityPrefix + "enabled"},
	{name: queuePriorityPrefix + "reserved-container-delay-ms"},
	{name: queuePriorityPrefix + "allow-move-reservation"},
}

// parseProportionalPolicy reads the settings of ProportionalCapacityPreemptionPolicy. If the policy is not enabled it
// returns nil and, like Hadoop, does not validate them.
func parseProportionalPolicy(r *propertyReader) *proportional.Config {
	if !r.readBool(monitorEnableKey, false) || !parseMonitorPolicies(r) {
		return nil
	}
	const prefix = preemptionPrefix
	config := proportional.DefaultConfig()
	config.MonitoringInterval = r.readPositiveLong(prefix+"monitoring_interval", config.MonitoringInterval)
	config.MaxWaitBeforeKill = readClampedDelay(r, prefix+"max_wait_before_kill", config.MaxWaitBeforeKill)
	config.ObserveOnly = r.readBool(prefix+"observe_only", config.ObserveOnly)
	config.LazyPreemption = r.readBool(lazyPreemptionKey, config.LazyPreemption)
	config.MaxIgnoredOverCapacity = r.readDouble(prefix+"max_ignored_over_capacity", config.MaxIgnoredOverCapacity)
	config.NaturalTerminationFactor = r.readDouble(prefix+"natural_termination_factor", config.NaturalTerminationFactor)
	config.TotalPreemptionPerRound = r.readFloat(prefix+"total_preemption_per_round", config.TotalPreemptionPerRound)
	config.ConservativeDRF = r.readBool(prefix+"conservative-drf", config.ConservativeDRF)
	config.SelectForReservedContainers = r.readBool(
		prefix+"select_based_on_reserved_containers", config.SelectForReservedContainers)
	config.CountReservedAsPending = r.readBool(
		prefix+"additional_res_balance_based_on_reserved_containers", config.CountReservedAsPending)
	parseQueueBalancing(r, &config)

	priority := &config.QueuePriority
	priority.Enabled = r.readBool(queuePriorityPrefix+"enabled", priority.Enabled)
	priority.ReservedContainerDelay = readClampedDelay(
		r, queuePriorityPrefix+"reserved-container-delay-ms", priority.ReservedContainerDelay)
	priority.AllowMoveReservation = r.readBool(
		queuePriorityPrefix+"allow-move-reservation", priority.AllowMoveReservation)

	parseIntraQueuePreemption(r, &config.IntraQueue)
	return &config
}

func parseQueueBalancing(r *propertyReader, config *proportional.Config) {
	config.BalanceQueues = r.readBool(balancePrefix+"enabled", config.BalanceQueues)
	config.BalanceMaxWaitBeforeKill = readClampedDelay(
		r, balancePrefix+"max-wait-before-kill", config.BalanceMaxWaitBeforeKill)
}

func parseIntraQueuePreemption(r *propertyReader, config *proportional.IntraQueueConfig) {
	config.Enabled = r.readBool(intraQueuePrefix+"enabled", config.Enabled)
	config.MinimumThreshold = r.readFloat(intraQueuePrefix+"minimum-threshold", config.MinimumThreshold)
	config.MaxAllowableLimit = r.readFloat(intraQueuePrefix+"max-allowable-limit", config.MaxAllowableLimit)
	config.ConservativeDRF = r.readBool(intraQueuePrefix+"conservative-drf", config.ConservativeDRF)
	const orderKey = intraQueuePrefix + "preemption-order-policy"
	switch order := r.readString(orderKey, "userlimit_first"); strings.ToLower(order) {
	case "userlimit_first":
	case "priority_first":
		config.PriorityFirst = true
	default:
		r.rejectKey(orderKey, "%q is neither userlimit_first nor priority_first", order)
	}
}

// parseMonitorPolicies reports whether the scheduling monitor policies include the proportional policy, and warns
// about every other class.
func parseMonitorPolicies(r *propertyReader) (includesProportional bool) {
	for _, class := range splitList(r.readString(monitorPoliciesKey, proportionalPolicyClass), ",") {
		if trimJavaPackage(class) == proportionalPolicyClass {
			includesProportional = true
		} else {
			r.warnNotModelled(monitorPoliciesKey, "contains %s, which is not modelled", class)
		}
	}
	return includesProportional
}

// readClampedDelay reads a delay in milliseconds. Operators write Long.MAX_VALUE for "never", so the value is clamped
// to a range in which adding it to a time cannot overflow.
func readClampedDelay(r *propertyReader, key string, defaultValue messages.Duration) messages.Duration {
	const maxDelay = messages.Never / 8
	return min(max(r.readLong(key, defaultValue), -maxDelay), maxDelay)
}
