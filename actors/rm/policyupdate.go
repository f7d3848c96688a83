package rm

import (
	"errors"
	"slices"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/messages"
)

// PolicyUpdate is the message with which a runtime refreshes the queues with a configuration that [Config] does not
// have. If it is accepted, it also applies after a restart, until a later one of Config.Refreshes replaces it.
type PolicyUpdate struct {
	Policies Policies
	// OnResult receives nil, or the reason why the previous configuration stays.
	OnResult func(error)
}

func (r *ResourceManager) updatePolicies(env actors.Env, policies *Policies) error {
	if !r.isRunning() {
		return errors.New("the ResourceManager is down")
	}
	s := r.active
	s.bindEnv(env)
	if err := s.applyPolicies(policies); err != nil {
		return err
	}
	s.markChanged()
	s.startPeriodicTimers()
	detail := &messages.EventDetail{Until: s.now, Text: "refresh queues"}
	env.RecordEvent(messages.Event{Kind: messages.EventFault, EventDetail: detail})
	r.config.Policies = *policies
	r.config.Refreshes = slices.Clone(r.config.Refreshes)
	for i := range s.configVersion {
		r.config.Refreshes[i].Policies = *policies
	}
	return nil
}
