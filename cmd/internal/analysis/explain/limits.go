package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// This file holds the computations and the texts about limits that both schedulers share.

// sumPrecedingApps returns the count and the total ApplicationMaster resources of the applications that a limit must
// admit for d.app to start: those that are running, and those that are activated no later than d.app. It considers
// only the subtree of queuePath, unless that is "", and only the user of d.app if sameUserOnly is set.
func (d *diagnosisContext) sumPrecedingApps(queuePath string, sameUserOnly bool) (int, messages.Resources) {
	var appCount int
	var amResources messages.Resources
	for _, app := range d.allApps {
		inQueue := queuePath == "" || scheduler.IsInSubtree(app.QueuePath(), queuePath)
		matchesUser := !sameUserOnly || app.User == d.app.User
		precedes := app.AMContainer != nil || app.ID <= d.app.ID || app.Priority > d.app.Priority
		if inQueue && matchesUser && precedes {
			appCount++
			amResources = amResources.Add(app.AMResource)
		}
	}
	return appCount, amResources
}

// listDemandLevels returns, in ascending order, the amounts by which a limit of queuePath may have to grow: the demand
// of d.app and, because other applications may be served first, the demand of the whole subtree if that is larger.
func (d *diagnosisContext) listDemandLevels(queuePath string) []messages.Resources {
	appDemand := d.computeDemand()
	totalDemand := appDemand
	for _, app := range d.allApps {
		if app != d.app && scheduler.IsInSubtree(app.QueuePath(), queuePath) {
			totalDemand = totalDemand.Add(app.PartitionUsage(d.request.Partition).Pending)
		}
	}
	return slices.Compact([]messages.Resources{appDemand, totalDemand})
}

// computeRequiredAppLimit returns the limit on running applications at which d.app could start.
func (d *diagnosisContext) computeRequiredAppLimit(constraint *scheduler.BlockingConstraint) int {
	appCount, _ := d.sumPrecedingApps(constraint.Queue, constraint.PerUser)
	return max(appCount, constraint.AppCount+1)
}

func formatRunningAppLimit(constraint *scheduler.BlockingConstraint) string {
	subject := constraint.Queue
	if constraint.PerUser {
		subject = "The app's user"
	}
	return fmt.Sprintf("%s is limited to %s and has %d. The app cannot start until one finishes.",
		subject, textformat.FormatCount(constraint.MaxAppCount, "running app"), constraint.AppCount)
}

// formatAMLimit describes an ApplicationMaster limit that is reached. scope is a phrase such as "in root.etl".
func (d *diagnosisContext) formatAMLimit(scope string, limit messages.Resources) string {
	return fmt.Sprintf("ApplicationMasters %s are limited to %s in total, and one more would exceed that limit.",
		scope, d.formatResources(limit))
}

func (d *diagnosisContext) formatQueueMaximum(queuePath string, limit messages.Resources) string {
	return fmt.Sprintf("%s has a maximum of %s, and one more container would exceed it.",
		queuePath, d.formatResources(limit))
}
