// Package starvation is the Fair Scheduler's preemption policy, Hadoop's FSPreemptionThread.
//
// The scheduler computes which applications are starved, and by how much. The policy converts that
// amount into resource requests (requests.go). For each requested container it finds one node on which
// enough can be preempted from other applications (victims.go), and records those resources as
// preempted for the starved application. A mark is never canceled.
//
// The policy keeps no state between rounds. It may import preemption, scheduler, scheduler/fair and
// messages.
package starvation

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// editPolicy implements [preemption.Policy]. Each round also updates the scheduler's fair shares, so the
// policy must run even if preemption is disabled.
type editPolicy struct{ scheduler *fair.Scheduler }

// Factory is the [preemption.PolicyFactory] of the policy. It has no fields, because the settings are in [fair.Config].
// It is needed even if they disable preemption, because the policy also runs the scheduler's periodic update.
type Factory struct{}

// NewPolicy implements [preemption.PolicyFactory]. The scheduler of cluster must be the Fair Scheduler.
func (Factory) NewPolicy(cluster *scheduler.ClusterState) preemption.Policy {
	return &editPolicy{scheduler: cluster.Scheduler.(*fair.Scheduler)}
}

// MonitorConfig implements [preemption.Policy].
func (p *editPolicy) MonitorConfig() preemption.MonitorConfig {
	config := p.scheduler.Config()
	maxActionDelay := config.UpdateInterval
	if config.Preemption.Enabled {
		maxActionDelay += config.FindLongestPreemptionTimeout() + config.Preemption.WaitTimeBeforeKill +
			max(config.Preemption.WaitTimeBeforeNextStarvationCheck, 0) + config.UpdateInterval
	}
	return preemption.MonitorConfig{
		Interval:       config.UpdateInterval,
		KillTrigger:    preemption.KillOnTimeout,
		MaxActionDelay: maxActionDelay,
	}
}

// SelectVictims implements [preemption.Policy]. It updates the fair shares, and then selects victims
// for each starved application.
func (p *editPolicy) SelectVictims(now messages.Time, marks *preemption.MarkSet) []preemption.Victim {
	p.scheduler.RunPeriodicUpdate()
	if !p.scheduler.Config().Preemption.Enabled || !p.scheduler.IsAboveUtilizationThreshold() {
		return nil
	}
	starvedApps := p.scheduler.UpdateStarvedApps(now)
	if len(starvedApps) == 0 {
		return nil
	}
	search := newVictimSearch(p.scheduler, marks)
	for len(starvedApps) > 0 {
		index := findLeastStarvedApp(starvedApps)
		attempt := starvedApps[index]
		for _, request := range listStarvedResourceRequests(p.scheduler.ClusterState(), attempt) {
			search.identifyContainersToPreempt(attempt, request)
		}
		starvedApps = slices.Delete(starvedApps, index, index+1)
	}
	return search.victims
}

// findLeastStarvedApp returns the index of the attempt to serve next. It reproduces a Hadoop defect:
// FSStarvedApps is meant to return the most starved application, but its comparator is inverted, so
// that application is served last.
func findLeastStarvedApp(attempts []*fair.AppAttempt) (index int) {
	minimum := attempts[0].TotalStarvation()
	for i, attempt := range attempts {
		if starvation := attempt.TotalStarvation(); starvation != minimum && starvation.FitsIn(minimum) {
			index = i
			minimum = starvation
		}
	}
	return index
}
