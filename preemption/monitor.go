package preemption

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// noExpiryScheduled is the value of Monitor.scheduledExpiry before a round schedules its first timer.
const noExpiryScheduled = -1

// Monitor runs a [Policy] in rounds. It marks the selected victims for preemption, and kills them
// after their grace period.
type Monitor struct {
	cluster *scheduler.ClusterState
	policy  Policy
	config  MonitorConfig
	effects Effects

	marks        MarkSet
	currentRound uint64
	// scheduledExpiry is the time last passed to Effects.ScheduleExpiry, so that the victims of one
	// round share a timer.
	scheduledExpiry messages.Time
}

// NewMonitor returns a monitor that runs policy. A nil policy disables preemption.
func NewMonitor(cluster *scheduler.ClusterState, policy Policy, effects Effects) *Monitor {
	monitor := &Monitor{cluster: cluster, effects: effects}
	monitor.SetPolicy(policy)
	return monitor
}

// SetPolicy replaces the policy after a configuration refresh. Existing marks remain and keep their
// MarkedAt, unless policy is nil or has a different [KillTrigger], which cancels them all.
func (m *Monitor) SetPolicy(policy Policy) {
	var config MonitorConfig
	if policy != nil {
		config = policy.MonitorConfig()
	}
	if policy == nil || config.KillTrigger != m.config.KillTrigger {
		m.cancelMarks(func(*Mark) bool { return true })
	}
	m.policy = policy
	m.config = config
}

// Interval returns the period at which [Monitor.EditSchedule] must be called, or 0 without a policy.
func (m *Monitor) Interval() messages.Duration { return m.config.Interval }

// MaxActionDelay returns the policy's [MonitorConfig.MaxActionDelay], or 0 without a policy.
func (m *Monitor) MaxActionDelay() messages.Duration { return m.config.MaxActionDelay }

// EditSchedule runs one round. It marks the newly selected victims, and kills or cancels the
// already marked ones as the policy's [KillTrigger] prescribes.
func (m *Monitor) EditSchedule(now messages.Time) {
	if m.policy == nil {
		return
	}
	m.currentRound++
	m.scheduledExpiry = noExpiryScheduled
	for _, victim := range m.policy.SelectVictims(now, &m.marks) {
		mark := m.marks.FindMark(victim.Container)
		if mark == nil {
			m.markVictim(victim, now)
		} else if m.config.KillTrigger != KillOnTimeout {
			m.renewMark(mark, victim, now)
		}
	}
	m.cancelMarks(func(mark *Mark) bool {
		if m.config.KillTrigger == KillOnReselection {
			return mark.MarkedAt+m.config.MarkExpiry < now
		}
		return m.config.KillTrigger == KillOnRevalidation && mark.lastSelectedRound != m.currentRound
	})
}

// ExpireGracePeriods handles the marks whose deadline is at or before now. A call when no deadline
// has passed has no effect, so timers never need to be canceled.
func (m *Monitor) ExpireGracePeriods(now messages.Time) {
	for mark := range m.marks.All() {
		if mark.Deadline() > now {
			continue
		}
		switch m.config.KillTrigger {
		case KillOnTimeout:
			m.killVictim(mark)
		case KillOnRevalidation:
			m.EditSchedule(now)
			return
		}
	}
}

func (m *Monitor) markVictim(victim Victim, now messages.Time) {
	mark := &Mark{Victim: victim, MarkedAt: now, lastSelectedRound: m.currentRound}
	m.marks.addMark(mark)
	m.effects.MarkForPreemption(victim)
	m.scheduleExpiry(mark)
}

// renewMark records that a marked container was selected again, and kills it if its deadline has passed.
func (m *Monitor) renewMark(mark *Mark, victim Victim, now messages.Time) {
	deadlineChanged := victim.GracePeriod != mark.GracePeriod
	mark.Victim = victim
	mark.lastSelectedRound = m.currentRound
	if mark.Deadline() <= now {
		m.killVictim(mark)
	} else if deadlineChanged {
		m.scheduleExpiry(mark)
	}
}

func (m *Monitor) scheduleExpiry(mark *Mark) {
	if m.config.KillTrigger != KillOnReselection && mark.Deadline() != m.scheduledExpiry {
		m.scheduledExpiry = mark.Deadline()
		m.effects.ScheduleExpiry(m.scheduledExpiry)
	}
}

// killVictim removes mark and kills its container. Under lazy preemption it marks the container
// killable instead.
func (m *Monitor) killVictim(mark *Mark) {
	m.marks.removeMark(mark)
	container := mark.Container
	isLazy := m.config.MarkKillable != nil
	if container.Completed || isLazy && container.Killable {
		return
	}
	switch {
	case isLazy:
		m.config.MarkKillable(container)
		m.effects.ReportKillable(mark.Victim)
	case mark.SkipKill:
		m.effects.CancelPreemption(container)
	default:
		m.effects.KillContainer(mark.Victim)
	}
}

// cancelMarks removes the marks for which isObsolete returns true. It reports a cancellation only
// for a container that is neither completed nor killable.
func (m *Monitor) cancelMarks(isObsolete func(*Mark) bool) {
	for _, mark := range m.marks.oldestFirst {
		if mark.removed || !isObsolete(mark) {
			continue
		}
		m.marks.removeMark(mark)
		if container := mark.Container; !container.Completed && !container.Killable {
			m.effects.CancelPreemption(container)
		}
	}
	m.marks.purgeMarks()
}
