package proportional

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// editPolicy implements [preemption.Policy] as Hadoop's ProportionalCapacityPreemptionPolicy.
type editPolicy struct {
	config    Config
	cluster   *scheduler.ClusterState
	scheduler *capacity.Scheduler
	round     round // Reused, so that its buffers are allocated once.
	// reservationSelectedAt holds the time of the first selection of each reservation that ignores exclusivity.
	reservationSelectedAt map[*scheduler.Reservation]messages.Time
}

// NewPolicy implements [preemption.PolicyFactory]. The scheduler of cluster must be the Capacity Scheduler.
func (c *Config) NewPolicy(cluster *scheduler.ClusterState) preemption.Policy {
	policy := &editPolicy{
		config:                *c,
		cluster:               cluster,
		scheduler:             cluster.Scheduler.(*capacity.Scheduler),
		reservationSelectedAt: map[*scheduler.Reservation]messages.Time{},
	}
	policy.round = round{
		config:              &policy.config,
		cluster:             cluster,
		calculator:          cluster.Config.Calculator,
		isContainerSelected: map[*scheduler.Container]bool{},
	}
	return policy
}

// MonitorConfig implements [preemption.Policy].
//
// It reproduces a Hadoop defect: a mark expires after twice MaxWaitBeforeKill, even if its grace period is
// BalanceMaxWaitBeforeKill. With the default of five minutes for the latter, BalanceQueues sends preemption
// notices repeatedly and never kills.
func (p *editPolicy) MonitorConfig() preemption.MonitorConfig {
	config := preemption.MonitorConfig{
		Interval:       p.config.MonitoringInterval,
		KillTrigger:    preemption.KillOnReselection,
		MarkExpiry:     p.config.markExpiry(),
		MaxActionDelay: p.config.markExpiry() + 2*p.config.MonitoringInterval,
	}
	if p.config.QueuePriority.Enabled {
		config.MaxActionDelay += p.config.QueuePriority.ReservedContainerDelay
	}
	if p.config.LazyPreemption {
		config.MarkKillable = p.scheduler.MarkKillable
	}
	return config
}

// SelectVictims implements [preemption.Policy]. It also removes the reservations that the round preempts.
func (p *editPolicy) SelectVictims(now messages.Time, _ *preemption.MarkSet) []preemption.Victim {
	root := p.scheduler.RootQueue()
	p.scheduler.SortPreemptableApps()
	if p.canSkipRound(root) {
		return nil
	}
	p.round.runSelectors(root, now, false)
	if p.config.ObserveOnly {
		return nil
	}
	for _, reservation := range append(p.round.reservationsToRemove, p.collectExpiredReservations(now)...) {
		if reservation.Node.Reservation == reservation {
			p.cluster.UnreserveNode(reservation)
		}
	}
	return p.round.victims
}
