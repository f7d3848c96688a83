package proportional

import "github.com/yarnlab/yarnlab/messages"

// Config holds the yarn.resourcemanager.monitor.capacity.preemption.* settings. Each floating-point field
// has the width that Hadoop uses, because the width affects rounding.
type Config struct {
	// MonitoringInterval is the time between rounds.
	MonitoringInterval messages.Duration
	// MaxWaitBeforeKill is the grace period from the preemption notice to the kill.
	MaxWaitBeforeKill messages.Duration
	// ObserveOnly runs the rounds, but marks and kills nothing.
	ObserveOnly bool
	// LazyPreemption marks a victim killable instead of killing it.
	LazyPreemption bool

	// MaxIgnoredOverCapacity is the dead zone: nothing is preempted from a queue that exceeds its guarantee
	// by at most this fraction of the guarantee.
	MaxIgnoredOverCapacity float64
	// NaturalTerminationFactor is the fraction of a queue's excess that one round preempts. The other
	// containers are expected to complete without preemption.
	NaturalTerminationFactor float64
	// TotalPreemptionPerRound is the fraction of the cluster that one round may preempt.
	TotalPreemptionPerRound float32
	// ConservativeDRF stops preempting from a queue as soon as the amount to preempt reaches zero in any
	// one resource type.
	ConservativeDRF bool

	// SelectForReservedContainers is select_based_on_reserved_containers. It preempts containers on reserved
	// nodes so that the reservations fit.
	SelectForReservedContainers bool
	// CountReservedAsPending is additional_res_balance_based_on_reserved_containers. It counts a request
	// that has a reservation as pending too, and disables NaturalTerminationFactor.
	CountReservedAsPending bool

	// BalanceQueues is preemption-to-balance-queue-after-satisfied.enabled. It also preempts between queues
	// that all have their guarantees.
	BalanceQueues bool
	// BalanceMaxWaitBeforeKill, if positive, replaces MaxWaitBeforeKill for the victims of BalanceQueues.
	BalanceMaxWaitBeforeKill messages.Duration

	QueuePriority QueuePriorityConfig
	IntraQueue    IntraQueueConfig
}

// QueuePriorityConfig configures preemption for the reservations of queues with a higher priority. It holds
// the ordering-policy.priority-utilization.underutilized-preemption.* settings.
type QueuePriorityConfig struct {
	Enabled bool
	// ReservedContainerDelay is the minimum age of a reservation that containers are preempted for.
	ReservedContainerDelay messages.Duration
	// AllowMoveReservation lets a reservation move to a node on which enough can be preempted.
	AllowMoveReservation bool
}

// IntraQueueConfig configures preemption between the applications of one leaf queue. It holds the
// intra-queue-preemption.* settings.
type IntraQueueConfig struct {
	Enabled bool
	// MinimumThreshold is the fraction of its guarantee that a queue must use for any preemption within it.
	MinimumThreshold float32
	// MaxAllowableLimit is the fraction of the queue's guarantee that one round may preempt.
	MaxAllowableLimit float32
	// PriorityFirst is preemption-order-policy=priority_first. It lets preemption for an application with
	// a higher priority take another user below the user limit.
	PriorityFirst bool
	// ConservativeDRF is the intra-queue equivalent of [Config.ConservativeDRF].
	ConservativeDRF bool
}

// DefaultConfig returns Hadoop's defaults.
func DefaultConfig() Config {
	return Config{
		MonitoringInterval:       3 * messages.Second,
		MaxWaitBeforeKill:        15 * messages.Second,
		BalanceMaxWaitBeforeKill: 5 * messages.Minute,
		MaxIgnoredOverCapacity:   0.1,
		NaturalTerminationFactor: 0.2,
		TotalPreemptionPerRound:  0.1,
		QueuePriority:            QueuePriorityConfig{ReservedContainerDelay: messages.Minute},
		IntraQueue: IntraQueueConfig{
			MinimumThreshold:  0.5,
			MaxAllowableLimit: 0.2,
			ConservativeDRF:   true,
		},
	}
}

// markExpiry returns the age above which Hadoop forgets that it selected a container or a reservation.
func (c *Config) markExpiry() messages.Duration { return 2 * c.MaxWaitBeforeKill }
