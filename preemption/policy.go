package preemption

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Policy selects the containers to preempt. It corresponds to Hadoop's SchedulingEditPolicy.
type Policy interface {
	// MonitorConfig returns the interval of the policy and the life cycle of its victims.
	MonitorConfig() MonitorConfig
	// SelectVictims returns the victims of one round. The monitor marks or kills them in slice
	// order, and does not retain the slice.
	SelectVictims(now messages.Time, marks *MarkSet) []Victim
	// ComputeStatus reports whether preemption will serve app, which has a pending request, or why
	// it will not. It must not change state that SelectVictims or the scheduler can observe.
	ComputeStatus(now messages.Time, app *scheduler.App, marks *MarkSet) StatusReport
}

// PolicyFactory selects and configures a [Policy]. Concurrent runs share a PolicyFactory, so any mutable state belongs
// in the Policy.
type PolicyFactory interface {
	// NewPolicy returns a policy for cluster, whose scheduler is attached. It is called at each start of the
	// ResourceManager and after each successful refresh. The code that selects the factory must ensure that the policy
	// supports cluster.Scheduler.
	NewPolicy(cluster *scheduler.ClusterState) Policy
}

// Victim is a container that a policy selected for preemption.
type Victim struct {
	Container *scheduler.Container
	Reason    messages.PreemptionReason
	// Beneficiary is the application that the resources are preempted for, or nil if unknown.
	Beneficiary *scheduler.App
	// BeneficiaryQueue is the path of the queue that they are preempted for, or "" if unknown.
	BeneficiaryQueue string
	// GracePeriod is the minimum time from the preemption notice to the kill.
	GracePeriod messages.Duration
	// SkipKill makes the monitor cancel the mark instead of killing the container. It reproduces
	// the cases in which Hadoop sends the kill to the wrong object.
	SkipKill bool

	// The next two fields are optional guarantees, which the invariant checker verifies in the journal.

	// ReservedResource is the size of the container that Beneficiary is allocated on the victim's
	// node, before the victim's application is allocated any there.
	ReservedResource messages.Resources
	// MinRetainedMB is the minimum usage of the victim's queue after the kill.
	MinRetainedMB int64

	// KillOnLaunch lets the container keep running after its kill, until the launch of the
	// beneficiary's container reaches the node.
	KillOnLaunch bool
}

// KillTrigger is the rule that decides when a marked container is killed or its mark is canceled.
type KillTrigger uint8

const (
	// KillOnReselection kills a container in the first round after its grace period that selects it
	// again. A round that does not select it leaves the mark in place, until MonitorConfig.MarkExpiry.
	KillOnReselection KillTrigger = iota
	// KillOnTimeout kills a container unconditionally when its grace period ends. The policy needs
	// to select it only once.
	KillOnTimeout
	// KillOnRevalidation cancels a mark in the first round that does not select its container. The
	// end of a grace period triggers an extra round, which kills the container if it still selects it.
	KillOnRevalidation
)

// MonitorConfig specifies how the [Monitor] runs a policy.
type MonitorConfig struct {
	// Interval is the time between rounds.
	Interval    messages.Duration
	KillTrigger KillTrigger
	// MarkExpiry is the age above which a mark is canceled under [KillOnReselection].
	MarkExpiry messages.Duration
	// MaxActionDelay is the longest time for which the policy can be inactive on an unchanged cluster
	// state and then still act. A run is not considered stalled before it has elapsed.
	MaxActionDelay messages.Duration
	// MarkKillable, if not nil, is called instead of the kill (lazy preemption). The scheduler then
	// kills the container when a request can use its resources.
	MarkKillable func(*scheduler.Container)
}

// Effects is implemented by the ResourceManager, which applies the decisions of the [Monitor].
type Effects interface {
	// MarkForPreemption adds the container to its application's PreemptionMessage. Only this method
	// can receive a completed container: Hadoop may select one whose node has not yet reported its exit.
	MarkForPreemption(Victim)
	// CancelPreemption reverts MarkForPreemption. The container may be marked again later.
	CancelPreemption(*scheduler.Container)
	// ReportKillable reports that the scheduler may now kill the container.
	ReportKillable(Victim)
	// KillContainer kills the container.
	KillContainer(Victim)
	// ScheduleExpiry requests a call of [Monitor.ExpireGracePeriods] at the given time.
	ScheduleExpiry(messages.Time)
}
