package explain

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// maxListedHolders is the maximum length of Explanation.Holders, including the total of the unlisted applications.
const maxListedHolders = 6

// selectHolders returns the applications whose containers count toward the constraint with the given reason, largest
// first. queuePath is the queue that has the limit, or "" if the constraint is not specific to a queue. user is the
// user of the waiting application.
func selectHolders(
	apps []appAllocation, reason messages.WaitReason, queuePath, user string, view *resourceView,
) []ResourceHolder {
	isAMLimit := reason == messages.ReasonQueueAMLimit || reason == messages.ReasonUserAMLimit
	isPerUser := reason == messages.ReasonUserAMLimit || reason == messages.ReasonUserLimit ||
		reason == messages.ReasonMaxRunningApps && queuePath == ""
	var selected []appAllocation
	var total messages.Resources
	for _, app := range apps {
		switch {
		case reason <= messages.ReasonNoNodes,
			app.ContainerCount == 0,
			isPerUser && app.User != user,
			queuePath != "" && !scheduler.IsInSubtree(app.Queue, queuePath),
			isAMLimit && app.amContainer == 0:
			continue
		case isAMLimit:
			app.ContainerCount = 1
			app.allocated = app.amResource
		}
		selected = append(selected, app)
		total = total.Add(app.allocated)
	}
	slices.SortStableFunc(selected, func(a, b appAllocation) int {
		return cmp.Compare(view.computeRatio(b.allocated, total), view.computeRatio(a.allocated, total))
	})
	var holders []ResourceHolder
	for _, app := range mergeUnlistedApps(selected) {
		app.MemoryMB = app.allocated.MemoryMB
		app.Amount = view.formatResources(app.allocated)
		holders = append(holders, app.ResourceHolder)
	}
	return holders
}

// mergeUnlistedApps shortens apps to maxListedHolders entries, of which the last is the total of the remainder.
func mergeUnlistedApps(apps []appAllocation) []appAllocation {
	if len(apps) <= maxListedHolders {
		return apps
	}
	var remainder appAllocation
	for _, app := range apps[maxListedHolders-1:] {
		remainder.OtherAppCount++
		remainder.ContainerCount += app.ContainerCount
		remainder.allocated = remainder.allocated.Add(app.allocated)
	}
	return append(apps[:maxListedHolders-1], remainder)
}

// collectAllocations returns the allocation of each application on the nodes that are relevant to reason.
func (d *diagnosisContext) collectAllocations(reason messages.WaitReason) []appAllocation {
	allocations := make([]appAllocation, len(d.allApps))
	allocationsByApp := map[messages.AppID]*appAllocation{}
	for i, app := range d.allApps {
		allocation := &allocations[i]
		allocation.ResourceHolder = ResourceHolder{App: app.Name, Queue: app.QueuePath(), User: app.User}
		if app.AMContainer != nil {
			allocation.amContainer = app.AMContainer.ID
			allocation.amResource = app.AMContainer.Resource
		}
		allocationsByApp[app.ID] = allocation
	}
	for _, node := range d.cluster.Nodes() {
		if !d.isNodeRelevant(node, reason) {
			continue
		}
		for container := range node.Containers() {
			if allocation := allocationsByApp[container.App.ID]; allocation != nil && !container.Completed {
				allocation.ContainerCount++
				allocation.allocated = allocation.allocated.Add(container.Resource)
			}
		}
	}
	return allocations
}

// isNodeRelevant reports whether the containers on node count toward the constraint with the given reason.
func (d *diagnosisContext) isNodeRelevant(node *scheduler.Node, reason messages.WaitReason) bool {
	switch {
	case isNodeConstraint(reason):
		return d.request.CanUseNode(node)
	case reason == messages.ReasonUserLimit || reason == messages.ReasonQueueMax:
		return node.Partition == d.request.Partition
	}
	return true
}
