package rm

import "github.com/yarnlab/yarnlab/messages"

// PeriodicTask identifies work that the ResourceManager does on a timer. When a PeriodicTask is delivered as a message,
// the task runs once, immediately, and its timer is not affected.
type PeriodicTask uint8

const (
	// TaskMonitorRound runs one round of the preemption monitor.
	TaskMonitorRound PeriodicTask = iota
	// TaskKillOverdueContainers kills the victims whose grace period ends between two rounds. It has no fixed interval:
	// the monitor schedules each run.
	TaskKillOverdueContainers
	// TaskSchedulerTick runs asynchronous or continuous scheduling, which does not wait for node heartbeats.
	TaskSchedulerTick
	// TaskCheckLiveness expires nodes and AMs that have stopped sending heartbeats, and unlaunched containers.
	TaskCheckLiveness
	// TaskSampleMetrics journals the queue metrics and the reasons why applications wait.
	TaskSampleMetrics
)

const periodicTaskCount = int(TaskSampleMetrics) + 1

// Timer is the timer message that the ResourceManager sends itself when Task is due.
type Timer struct {
	Task PeriodicTask
	// owner is the state that started the timer. Timers cannot be cancelled, so one from before a crash is ignored.
	owner *activeState
}

// startPeriodicTimers starts each timer that is not pending. It is also called after a refresh, which can enable a
// task.
func (s *activeState) startPeriodicTimers() {
	for _, task := range []PeriodicTask{TaskMonitorRound, TaskSchedulerTick, TaskCheckLiveness, TaskSampleMetrics} {
		if !s.isTimerPending[task] {
			s.scheduleNextRun(&Timer{Task: task, owner: s})
		}
	}
}

func (s *activeState) handleTimer(timer *Timer) {
	if timer.owner == s {
		s.runPeriodicTask(timer.Task)
		s.scheduleNextRun(timer)
	}
}

func (s *activeState) runPeriodicTask(task PeriodicTask) {
	s.observeInput(messages.RMAddr, task)
	switch task {
	case TaskMonitorRound:
		s.monitor.EditSchedule(s.now)
	case TaskKillOverdueContainers:
		s.monitor.ExpireGracePeriods(s.now)
	case TaskSchedulerTick:
		if s.isSchedulerReady() {
			s.cluster.AllocateOnTick()
		}
	case TaskCheckLiveness:
		s.checkLiveness()
	case TaskSampleMetrics:
		s.sampleMetrics()
	}
}

// scheduleNextRun starts timer, unless its task is disabled or has no fixed interval.
func (s *activeState) scheduleNextRun(timer *Timer) {
	interval := s.computeTaskInterval(timer.Task)
	s.isTimerPending[timer.Task] = interval > 0
	if interval > 0 {
		s.env.StartTimer(interval, timer)
	}
}

// computeTaskInterval returns the interval between runs of task, or 0 if it does not repeat.
func (s *activeState) computeTaskInterval(task PeriodicTask) messages.Duration {
	switch task {
	case TaskMonitorRound:
		return s.monitor.Interval()
	case TaskSchedulerTick:
		return s.cluster.TickInterval()
	case TaskCheckLiveness:
		return s.config.computeLivenessCheckInterval()
	case TaskSampleMetrics:
		return sampleInterval
	default:
		return 0
	}
}
