package capacity

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// App extends a [scheduler.App] with the state of the Capacity Scheduler, like Hadoop's FiCaSchedulerApp.
type App struct {
	*scheduler.App
	LeafQueue *Queue

	user                *user // The submitting user's record in LeafQueue.
	clusterUser         *clusterUser
	stage               attemptStage
	recovering          bool                   // The attempt was running before a ResourceManager restart.
	inRequestingApps    bool                   // The application is in LeafQueue.requestingApps.
	makesUserActive     bool                   // The application is counted in user.requestingAppCount.
	hasPendingRequests  bool                   // The value at the last OnPendingChanged.
	requestedPartitions []*scheduler.Partition // Every partition that the attempt has ever requested.

	// needsReordering is set while the application is in LeafQueue.appsToReorder.
	needsReordering bool
	// The sort key for fair ordering. It is a copy, because it must not change while the application is in a
	// SortedSlice.
	cachedDemandMB      int64   // Used plus pending memory.
	cachedWeightedUsage float64 // Used memory, divided by the size-based weight if that is enabled.
	cachedStartTime     messages.Time
}

// attemptStage is the progress of an attempt through admission. An attempt moves through the stages in ascending order.
type attemptStage uint8

const (
	stageNoAttempt   attemptStage = iota // No attempt is running.
	stageNonRunnable                     // Blocked by max-parallel-apps.
	stagePending                         // Blocked by an AM limit.
	stageActive                          // Eligible for containers.
)

// LookupAttempt returns the Capacity Scheduler's state for app, which a [Scheduler] must have admitted.
func LookupAttempt(app *scheduler.App) *App { return app.SchedulerData.(*App) }
