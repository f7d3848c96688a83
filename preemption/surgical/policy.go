// Package surgical is yarnlab's own preemption policy, which works with either scheduler. It kills a
// container only to make a specific pending request fit.
//
// Ideal shares determine which queues may preempt and which should be preempted (rules.go). For each pending
// container, a round finds the node with the cheapest set of victims (nodesearch.go, victimsearch.go), checks
// that the scheduler would allocate the container there (round.go), and creates a preemption reservation for
// it (commit.go). Every round recomputes the plans (replan.go). A mark is therefore canceled as soon as it is
// unnecessary, and only a plan that is still valid leads to a kill.
//
// The policy uses only information that a ResourceManager has: container sizes, container ages and reported
// checkpoints. It may import preemption, preemption/idealshare, scheduler and messages, but neither
// scheduler implementation.
package surgical

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

type resources = messages.Resources

// Config holds the settings of the policy.
type Config struct {
	// MonitoringInterval is the time between rounds.
	MonitoringInterval messages.Duration
	// UpdateInterval, if not zero, is the period of the scheduler's own update, which may be shorter.
	UpdateInterval messages.Duration
	// MaxWaitBeforeKill is the grace period from the preemption notice to the kill.
	MaxWaitBeforeKill messages.Duration
	// ObserveOnly selects no victims.
	ObserveOnly bool
	// KillOnLaunch lets a victim keep running until the launch of the beneficiary's container reaches the node.
	KillOnLaunch bool

	// BalanceQueues lets a queue preempt while it is below its ideal share, and not only its guarantee.
	BalanceQueues bool
	// BalanceMaxWaitBeforeKill, if positive, replaces MaxWaitBeforeKill for the victims of BalanceQueues.
	BalanceMaxWaitBeforeKill messages.Duration

	// IntraQueue enables preemption between the applications of one leaf queue.
	IntraQueue bool
	// PriorityFirst lets an application that precedes another in its queue's ordering preempt it, even if that
	// takes the other application's user below the user limit.
	PriorityFirst bool
}

// committedReservationTimeout is how long a node may take to report that its victims have exited. After it,
// the node is presumed unreachable, and the beneficiary is planned on another node.
const committedReservationTimeout = 30 * messages.Second

// editPolicy implements [preemption.Policy] for one cluster.
type editPolicy struct {
	config  Config
	cluster *scheduler.ClusterState
	view    scheduler.PreemptionView

	nextRoundTime messages.Time
	victims       []preemption.Victim // The result of the last round.
	// savedPlans holds the plans of the last round that have an uncommitted preemption reservation.
	savedPlans      []savedPlan
	completionRates scheduler.PerPartition[completionRate]
	// waitStartTimes holds the time since which each request has had plans with victims.
	waitStartTimes map[*scheduler.PriorityRequests]messages.Time
	// unresponsiveNodes holds the nodes on which committedReservationTimeout has expired.
	unresponsiveNodes map[*scheduler.Node]bool
}

// NewPolicy implements [preemption.PolicyFactory]. The scheduler of cluster must be a [scheduler.PreemptionView].
func (c *Config) NewPolicy(cluster *scheduler.ClusterState) preemption.Policy {
	return &editPolicy{
		config:            *c,
		cluster:           cluster,
		view:              cluster.Scheduler.(scheduler.PreemptionView),
		unresponsiveNodes: map[*scheduler.Node]bool{},
	}
}

// MonitorConfig implements [preemption.Policy].
func (p *editPolicy) MonitorConfig() preemption.MonitorConfig {
	return preemption.MonitorConfig{
		Interval:       cmp.Or(p.config.UpdateInterval, p.config.MonitoringInterval),
		KillTrigger:    preemption.KillOnRevalidation,
		MaxActionDelay: maxDeferral + p.config.MonitoringInterval,
	}
}

// SelectVictims implements [preemption.Policy]. Every call runs the scheduler's periodic update. If
// UpdateInterval is set, it replans only once per MonitoringInterval and when a grace period has ended, and
// otherwise repeats the previous victims.
func (p *editPolicy) SelectVictims(now messages.Time, marks *preemption.MarkSet) []preemption.Victim {
	p.view.RunPeriodicUpdate()
	if p.config.ObserveOnly {
		return nil
	}
	if p.config.UpdateInterval == 0 || now >= p.nextRoundTime || hasExpiredGracePeriod(marks, now) {
		p.nextRoundTime = now + p.config.MonitoringInterval
		p.victims = p.runRounds(now, marks)
	} else {
		p.victims = slices.DeleteFunc(p.victims, func(v preemption.Victim) bool { return v.Container.Completed })
	}
	return p.victims
}

func hasExpiredGracePeriod(marks *preemption.MarkSet, now messages.Time) bool {
	for mark := range marks.All() {
		if mark.Deadline() <= now {
			return true
		}
	}
	return false
}

// runRounds plans every partition, replaces the uncommitted preemption reservations with those of the new
// plans, and returns the victims.
func (p *editPolicy) runRounds(now messages.Time, marks *preemption.MarkSet) (victims []preemption.Victim) {
	p.cluster.CancelPreemptionReservations(func(reservation *scheduler.PreemptionReservation) bool {
		isExpired := reservation.Committed && now-reservation.CommittedAt > committedReservationTimeout
		if isExpired {
			p.unresponsiveNodes[reservation.Node] = true
		}
		return isExpired
	})
	var rounds []*round
	for _, partition := range p.cluster.Partitions() {
		p.completionRates.GetOrCreate(partition).recordSample(partition, now)
		round := p.newRound(partition, now, marks)
		if round.hasContention() {
			round.computePlans()
			rounds = append(rounds, round)
		}
	}
	p.savedPlans = nil
	p.waitStartTimes = map[*scheduler.PriorityRequests]messages.Time{}
	p.cluster.CancelPreemptionReservations(func(r *scheduler.PreemptionReservation) bool { return !r.Committed })
	for _, round := range rounds {
		victims = round.applyPlans(victims)
	}
	return victims
}

// isNodeUnresponsive reports whether a reservation timed out on node and node still has a completed container
// whose exit it has not reported. It forgets a node that has reported them all.
func (p *editPolicy) isNodeUnresponsive(node *scheduler.Node) bool {
	if !p.unresponsiveNodes[node] {
		return false
	}
	for container := range node.Containers() {
		if container.Completed {
			return true
		}
	}
	delete(p.unresponsiveNodes, node)
	return false
}
