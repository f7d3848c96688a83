package rm

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/preemption"
)

// BindPreemptionEffects returns the interface through which the preemption monitor acts, bound to env. Scripts use it
// to select victims directly, so that they do not depend on a preemption policy.
func (r *ResourceManager) BindPreemptionEffects(env actors.Env) preemption.Effects {
	r.active.bindEnv(env)
	return r.active
}

// String returns the name by which scripts refer to the timer.
func (t *Timer) String() string {
	return [...]string{
		TaskMonitorRound:          "MonitorRound",
		TaskKillOverdueContainers: "KillOverdueContainers",
		TaskSchedulerTick:         "SchedulerTick",
		TaskCheckLiveness:         "CheckLiveness",
		TaskSampleMetrics:         "SampleMetrics",
	}[t.Task]
}
