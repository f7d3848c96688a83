package explain

import (
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// mechanismDetector recognizes one way in which a wait comes about. The reason of a wait names the limit that the
// scheduler applies, and a mechanism says how the cluster came to be at that limit.
type mechanismDetector struct {
	name string
	// appliesTo selects the reasons for which detect is called. d.request is set unless the reason is unreachable.
	appliesTo func(messages.WaitReason) bool
	// detect returns nil if the mechanism is absent. Otherwise it also proposes the fixes for it.
	detect func(d *diagnosisContext) *Description
}

const headOfLineName = "head-of-line-blocking"

// mechanismDetectors lists the mechanisms, the most specific first. A new one needs an entry here, a scenario in
// testdata and a row in docs/diagnosing.md.
var mechanismDetectors = []mechanismDetector{
	{name: "lost-am-node", appliesTo: isUnreachable, detect: (*diagnosisContext).detectLostAMNode},
	{name: headOfLineName, appliesTo: isBehindOthers, detect: (*diagnosisContext).detectHeadOfLineBlocking},
	{name: "gang-deadlock", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectGangDeadlock},
	{name: "partial-gang", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectPartialGang},
	{name: "idle-reducers", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectIdleReducers},
	{name: "idle-executors", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectIdleExecutors},
	{name: "reservations", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectReservations},
	{name: "borrowed-partition", appliesTo: isNodeConstraint, detect: (*diagnosisContext).detectBorrowedPartition},
	{name: "am-saturation", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectAMSaturation},
	{name: "lost-nodes", appliesTo: isResourceShortage, detect: (*diagnosisContext).detectLostNodes},
	{name: "late-nodes", appliesTo: isNodeShortage, detect: (*diagnosisContext).detectLateNodes},
	{name: "misspelt-key", appliesTo: isAnyReason, detect: (*diagnosisContext).detectMisspeltKeys},
}

func isAnyReason(reason messages.WaitReason) bool    { return reason != messages.ReasonNone }
func isBehindOthers(reason messages.WaitReason) bool { return reason == messages.ReasonBehindOthers }
func isUnreachable(reason messages.WaitReason) bool  { return reason == messages.ReasonUnreachable }

// isNodeShortage reports whether more nodes could end a wait for reason.
func isNodeShortage(reason messages.WaitReason) bool {
	return reason == messages.ReasonNoNodes || isNodeConstraint(reason) && !isBehindOthers(reason)
}

// isResourceShortage reports whether releasing task containers could end a wait for reason.
func isResourceShortage(reason messages.WaitReason) bool {
	return reason == messages.ReasonUserLimit || reason == messages.ReasonQueueMax || isNodeConstraint(reason)
}

// detectMechanisms sets d.mechanisms.
func (d *diagnosisContext) detectMechanisms() {
	for _, detector := range mechanismDetectors {
		if !detector.appliesTo(d.reason) {
			continue
		}
		if description := detector.detect(d); description != nil {
			d.mechanisms = append(d.mechanisms, Mechanism{Name: detector.name, Description: *description})
		}
	}
}

// countsTowardConstraint reports whether the resources of app on node count toward d.constraint.
func (d *diagnosisContext) countsTowardConstraint(app *scheduler.App, node *scheduler.Node) bool {
	queuePath := d.constraint.Queue
	return d.isNodeRelevant(node, d.reason) &&
		(queuePath == "" || scheduler.IsInSubtree(app.QueuePath(), queuePath)) &&
		(d.reason != messages.ReasonUserLimit || app.User == d.app.User)
}

// isOnlyDelayedByOrder reports whether the request would be served without any container being released.
func (d *diagnosisContext) isOnlyDelayedByOrder() bool {
	return isBehindOthers(d.reason) &&
		!slices.ContainsFunc(d.mechanisms, func(mechanism Mechanism) bool { return mechanism.Name == headOfLineName })
}

// detectHeadOfLineBlocking finds the requests of other applications that exceed the headroom of their queue.
func (d *diagnosisContext) detectHeadOfLineBlocking() *Description {
	if _, isCapacityScheduler := d.explainer.(*capacityExplainer); !isCapacityScheduler {
		return nil
	}
	var lines []string
	for _, app := range d.allApps {
		if app == d.app || app.AMContainer == nil || len(lines) == maxListedHolders {
			continue
		}
		constraints := d.cluster.FindBlockingConstraints(app)
		if len(constraints) == 0 || constraints[0].Label != d.request.Partition.Name {
			continue
		}
		blocked := &constraints[0]
		isSharedMaximum := blocked.Reason == messages.ReasonQueueMax &&
			scheduler.IsInSubtree(d.app.QueuePath(), blocked.Queue)
		if isSharedMaximum || blocked.Reason == messages.ReasonInsufficientResources {
			lines = append(lines, fmt.Sprintf("%s in %s requests %s, and %s is left", app.Name, app.QueuePath(),
				d.formatResources(blocked.Requested), d.formatResources(blocked.Limit.Sub(blocked.Used))))
		}
	}
	if lines == nil {
		return nil
	}
	return &Description{
		Text: "When the first request of a queue exceeds the queue's headroom, the Capacity Scheduler skips the rest " +
			"of that queue and withholds the headroom from its siblings, so that small containers cannot starve it.",
		Formulas: lines,
	}
}

// detectReservations finds the reservations of other requests that fill a limit, or that hold the nodes on which the
// request fits.
func (d *diagnosisContext) detectReservations() *Description {
	fillsLimit := !d.constraint.Reserved.IsZero()
	var description Description
	var nodeNames []string
	for _, node := range d.cluster.Nodes() {
		reservation := node.Reservation
		if reservation == nil || reservation.Request == d.request || !d.countsTowardConstraint(reservation.App, node) ||
			!fillsLimit && (!isNodeConstraint(d.reason) || !d.fitsOnNode(node)) {
			continue
		}
		nodeNames = append(nodeNames, node.Name)
		if len(nodeNames) > maxListedHolders {
			continue
		}
		line := fmt.Sprintf("%s reserved for %s on %s, which has %s available", d.formatResources(reservation.Resource),
			reservation.App.Name, node.Name, d.formatResources(node.Unallocated))
		description.Formulas = append(description.Formulas, line)
		d.proposeSmallerContainers(reservation.Request, node.Unallocated)
	}
	switch {
	case nodeNames == nil:
		return nil
	case fillsLimit:
		description.Text = fmt.Sprintf("Reservations count toward the limit, although nothing runs in them. They take "+
			"%s of it until the reserved nodes have enough available resources.",
			d.formatResources(d.constraint.Reserved))
	default:
		description.Text = fmt.Sprintf("The request fits on %s, but a reserved node serves only its reservation.",
			formatNames(nodeNames))
	}
	return &description
}

// detectBorrowedPartition finds containers without a label in the non-exclusive partition that d.app requests.
func (d *diagnosisContext) detectBorrowedPartition() *Description {
	partition := d.request.Partition
	if partition.Exclusive {
		return nil
	}
	var borrowed messages.Resources
	var queuePaths []string
	for _, node := range d.cluster.Nodes() {
		for container := range node.Containers() {
			if node.Partition == partition && container.RequestedPartition != partition && !container.Completed {
				borrowed = borrowed.Add(container.Resource)
				queuePaths = append(queuePaths, container.App.QueuePath())
			}
		}
	}
	if queuePaths == nil {
		return nil
	}
	slices.Sort(queuePaths)
	description := &Description{Text: fmt.Sprintf(
		"Requests without a label, from %s, have borrowed %s (%.0f%%) of the shared partition %s. A queue's maximum "+
			"in that partition does not apply to what it borrows, so the borrower also takes back whatever "+
			"preemption releases beyond the pending requests.",
		formatNames(slices.Compact(queuePaths)), d.formatResources(borrowed),
		100*d.computeRatio(borrowed, partition.TotalResource), partition.Name)}
	labels := d.scenario.Document.Labels
	if i := slices.Index(labels.Keys(), partition.Name); i >= 0 {
		setting := Setting{Key: "labels." + partition.Name, Value: "shared", Position: labels[i].Position}
		description.Settings = []Setting{setting}
		d.proposeFix(costBroad, setting.Key, "exclusive")
	}
	return description
}

// detectAMSaturation finds a task request that waits because ApplicationMasters hold most of the resources.
func (d *diagnosisContext) detectAMSaturation() *Description {
	var amCount int
	var amResources messages.Resources
	for _, app := range d.allApps {
		if container := app.AMContainer; container != nil && d.countsTowardConstraint(app, container.Node) {
			amCount++
			amResources = amResources.Add(container.Resource)
		}
	}
	if d.waitingForAM || d.isOnlyDelayedByOrder() || d.computeRatio(amResources, d.constraint.Limit) <= 0.5 {
		return nil
	}
	return &Description{Text: fmt.Sprintf("%s of the %s is allocated to %s. An ApplicationMaster keeps its container "+
		"until its tasks have run, so waiting does not release it.", d.formatResources(amResources),
		d.formatResources(d.constraint.Limit), textformat.FormatCount(amCount, "ApplicationMaster"))}
}

// detectMisspeltKeys finds the properties that Hadoop ignores because they are misspelt.
func (d *diagnosisContext) detectMisspeltKeys() *Description {
	var description Description
	for _, warning := range d.settings.Warnings {
		if warning.IntendedKey == "" {
			continue
		}
		misspelt := d.lookupProperty(warning.MisspeltKey, "")
		intended := d.lookupProperty(warning.IntendedKey, "")
		if intended.isConfigured() {
			continue
		}
		description.Text += fmt.Sprintf("%s is misspelt, so Hadoop ignores it and %s has its default. ",
			misspelt.Key, intended.Key)
		description.Settings = append(description.Settings, misspelt)
		d.proposeFix(costCorrection, intended.Key, misspelt.Value)
	}
	if description.Text == "" {
		return nil
	}
	description.Text += "A correction is part of the fix if it helps this app."
	return &description
}
