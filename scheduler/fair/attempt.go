package fair

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// AppAttempt is the scheduler's state for one application attempt, like Hadoop's FSAppAttempt.
type AppAttempt struct {
	*scheduler.App
	schedulable
	queue *queue
	user  *user
	state attemptState
	// attemptID and startTime are copies, because App's values change when the next attempt starts.
	attemptID uint32
	startTime messages.Time

	// chargedAMResource is the attempt's part of queue.amUsage. It is charged until the attempt ends.
	chargedAMResource Resources
	reservationCount  int
	// hasMixedCapabilities is true if a host or rack request differs in capability from the ANY
	// request of its priority.
	hasMixedCapabilities bool
	// minRequestSize is the entry of noOpCache.minRequestSizes that counts this attempt, if
	// isMinRequestCounted is true.
	minRequestSize      Resources
	isMinRequestCounted bool

	starvationState

	isOrderDirty  bool // The attempt is in Scheduler.dirtyOrderAttempts.
	isDemandDirty bool // The attempt is in Scheduler.dirtyDemandAttempts.
}

type attemptState uint8

const (
	attemptStopped     attemptState = iota
	attemptNonRunnable              // Blocked by a maxRunningApps limit.
	attemptRunnable
)

// LookupAttempt returns the latest attempt of app, which a Fair Scheduler must have admitted.
func LookupAttempt(app *scheduler.App) *AppAttempt { return app.SchedulerData.(*AppAttempt) }
