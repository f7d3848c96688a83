package rm

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Policies selects and configures the scheduler and the preemption policy.
type Policies struct {
	// Common holds the settings that all schedulers share.
	Common scheduler.CommonConfig
	// Scheduler is the configuration of the scheduler, such as a *capacity.Config or a *fair.Config.
	Scheduler scheduler.Factory
	// Preemption is the configuration of a preemption policy that supports Scheduler, or nil for no policy.
	Preemption preemption.PolicyFactory
}

// SchedulingMode returns what triggers the allocations of Scheduler.
func (p *Policies) SchedulingMode() scheduler.Mode { return scheduler.FindMode(p.Scheduler) }

// newPreemptionPolicy returns nil if no policy is configured.
func (p *Policies) newPreemptionPolicy(cluster *scheduler.ClusterState) preemption.Policy {
	if p.Preemption == nil {
		return nil
	}
	return p.Preemption.NewPolicy(cluster)
}

// refreshQueues applies the configuration version in request, unless the same or a later version has been applied.
func (s *activeState) refreshQueues(from messages.Addr, request *messages.Refresh) {
	s.env.SendMessage(from, &messages.Ack{Seq: request.Seq})
	if request.Version <= s.configVersion || int(request.Version) > len(s.config.Refreshes) {
		return
	}
	s.observeInput(from, request)
	s.configVersion = request.Version
	s.markChanged()
	err := s.applyPolicies(&s.config.Refreshes[request.Version-1].Policies)
	s.config.Observer.OnRefresh(err)
	if err != nil {
		s.env.RecordEvent(messages.Event{Kind: messages.EventFault, EventDetail: &messages.EventDetail{
			Until: s.now,
			Text:  "the ResourceManager rejected the refresh and keeps the previous configuration: " + err.Error(),
		}})
	}
	s.startPeriodicTimers()
}

// applyPolicies reconfigures the scheduler and replaces the preemption policy. If the scheduler rejects policies, it
// changes nothing and returns the error.
func (s *activeState) applyPolicies(policies *Policies) error {
	if err := policies.Scheduler.RefreshScheduler(s.cluster.Scheduler); err != nil {
		return err
	}
	s.cluster.Config.MaximumAllocation = policies.Common.MaximumAllocation
	s.cluster.Config.UserGroups = policies.Common.UserGroups
	// Uncommitted reservations belong to the policy that is being replaced.
	s.cluster.CancelPreemptionReservations(func(r *scheduler.PreemptionReservation) bool { return !r.Committed })
	s.monitor.SetPolicy(policies.newPreemptionPolicy(s.cluster))
	return nil
}
