package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	minimumAllocationKey   = "yarn.scheduler.minimum-allocation-mb"
	incrementAllocationKey = "yarn.scheduler.increment-allocation-mb"
	memoryTypeIncrementKey = "yarn.resource-types.memory-mb.increment-allocation"
	amBlacklistingKey      = "yarn.resourcemanager.am-scheduling.node-blacklisting-enabled"
)

// The range of allocation increments that a fix may propose. Each candidate is half the previous one.
const (
	maxProposedIncrementMB int64 = 1024
	minProposedIncrementMB int64 = 128
)

// describeNodeConstraint describes a constraint that results from the nodes and not from a configured limit.
func (d *diagnosisContext) describeNodeConstraint(constraint *scheduler.BlockingConstraint) Description {
	available := constraint.Limit.Sub(constraint.Used)
	var description Description
	switch constraint.Reason {
	case messages.ReasonNoNodes:
		return Description{Text: "No node has registered with the ResourceManager, so no resources are available."}
	case messages.ReasonPartition:
		return d.describePartitionMismatch()
	case messages.ReasonPlacement:
		return d.describePlacement()
	case messages.ReasonInsufficientResources:
		if d.request.Partition.NodeCount == 0 {
			return Description{Text: fmt.Sprintf("No node of %s is registered.", d.formatRequestScope())}
		}
		description.Text = fmt.Sprintf("Resources are insufficient in %s: %s of %s is available, and %s is requested.",
			d.formatRequestScope(), d.formatResources(available), d.formatResources(constraint.Limit),
			d.formatResources(constraint.Requested))
	case messages.ReasonNoNodeFits:
		description = d.describeFragmentation(available)
	case messages.ReasonBehindOthers:
		return d.describeSchedulingDelay(available)
	default:
		wait := results.Wait{Reason: constraint.Reason.String(), Queue: constraint.Queue}
		clause := terminal.DescribeWaitReason(&wait, d.app.QueuePath())
		return Description{Text: "The scheduler reports: " + clause + "."}
	}
	d.describeNormalization(&description)
	d.describeNodeRestrictions(&description)
	return description
}

// describeNodeRestrictions appends the usable nodes to description, if locality or a blacklist excludes other nodes.
func (d *diagnosisContext) describeNodeRestrictions(description *Description) {
	var usableNodes []string
	excludesNodes := false
	for _, node := range d.cluster.Nodes() {
		if d.request.CanUseNode(node) {
			usableNodes = append(usableNodes, node.Name)
		} else if node.Partition.CanServe(d.request.Partition) {
			excludesNodes = true
		}
	}
	if !excludesNodes || d.waitingForAM {
		return
	}
	description.Text += fmt.Sprintf(" In addition, the request is restricted to %s.",
		cmp.Or(formatNames(usableNodes), "nodes that are not registered with the ResourceManager"))
	description.Settings = append(description.Settings, d.proposeRelaxedLocality()...)
	description.Settings = append(description.Settings, d.proposeEmptyBlacklist()...)
}

// formatRequestScope returns "the cluster" or, if there are several partitions, the partition of the request.
func (d *diagnosisContext) formatRequestScope() string {
	if len(d.cluster.Partitions()) == 1 {
		return "the cluster"
	}
	return formatPartition(d.request.Partition)
}

func (d *diagnosisContext) describePartitionMismatch() Description {
	requestedPartition := d.request.Partition
	available := map[*scheduler.Partition]messages.Resources{}
	for _, node := range d.cluster.Nodes() {
		// An ApplicationMaster may not borrow a non-exclusive partition.
		canServe := node.Partition == requestedPartition ||
			node.Partition.CanServe(requestedPartition) && !d.waitingForAM
		if !canServe && d.fitsOnNode(node) {
			available[node.Partition] = available[node.Partition].Add(node.Unallocated)
		}
	}
	description := Description{Text: fmt.Sprintf(
		"The request is for %s, and resources are available only in partitions that it cannot use.",
		formatPartition(requestedPartition))}
	explainer, isCapacityScheduler := d.explainer.(*capacityExplainer)
	labels := d.scenario.Document.Labels
	for _, partition := range d.cluster.Partitions() {
		if available[partition].IsZero() {
			continue
		}
		description.Formulas = append(description.Formulas,
			fmt.Sprintf("%s is available in %s", d.formatResources(available[partition]), formatPartition(partition)))
		i := slices.Index(labels.Keys(), partition.Name)
		if i >= 0 && requestedPartition.IsDefault() && partition.Exclusive {
			setting := Setting{Key: "labels." + partition.Name, Value: "exclusive", Position: labels[i].Position}
			description.Settings = append(description.Settings, setting)
			d.proposeFix(costBroad, setting.Key, "shared")
		}
		if !partition.Exclusive && requestedPartition.IsDefault() {
			description.Settings = append(description.Settings, d.lookupProperty(hadoop.AMOnNonExclusiveKey, false))
			d.proposeFix(costTargeted, hadoop.AMOnNonExclusiveKey, true)
		}
		if isCapacityScheduler {
			explainer.proposeDefaultPartition(partition)
		}
		d.proposeAppLabel(partition.Name)
	}
	if isCapacityScheduler {
		description.Settings = append(description.Settings,
			explainer.lookupQueueSetting(explainer.leaf, defaultLabelSetting, "(none)"))
	}
	return description
}

// describeFragmentation describes available resources that suffice in total, but not on any single node.
func (d *diagnosisContext) describeFragmentation(available messages.Resources) Description {
	var bestNode *scheduler.Node // The usable node that lacks the least for one container.
	computeShortfall := func(node *scheduler.Node) float64 {
		return d.computeRatio(d.request.Capability, node.Unallocated)
	}
	nodeCount := 0
	for _, node := range d.cluster.Nodes() {
		if !node.Partition.CanServe(d.request.Partition) || node.Unallocated.MemoryMB <= 0 {
			continue
		}
		nodeCount++
		if d.request.CanUseNode(node) && (bestNode == nil || computeShortfall(node) < computeShortfall(bestNode)) {
			bestNode = node
		}
	}
	requested := d.formatResources(d.request.Capability)
	if bestNode == nil {
		return Description{Text: fmt.Sprintf("No node that the request can use has the %s that it needs.", requested)}
	}
	d.proposeSmallerContainers(d.request, bestNode.Unallocated)
	return Description{Text: fmt.Sprintf(
		"%s is available in %s, but it is fragmented across %s, and no node has the %s that one container needs. "+
			"The largest available amount is %s, on %s.",
		d.formatResources(available), d.formatRequestScope(), textformat.FormatCount(nodeCount, "node"),
		requested, d.formatResources(bestNode.Unallocated), bestNode.Name)}
}

// describeNormalization appends the rounding to description if the scheduler increased the requested memory, and
// proposes smaller allocation increments.
func (d *diagnosisContext) describeNormalization(description *Description) {
	requestedMB := d.computeUnnormalizedCapability().MemoryMB
	normalizedMB := d.request.Capability.MemoryMB
	if requestedMB >= normalizedMB {
		return
	}
	minimumMB := d.commonConfig.MinimumAllocation.MemoryMB
	description.Formulas = append(description.Formulas,
		fmt.Sprintf("%d MiB requested is rounded up to %d MiB", requestedMB, normalizedMB))
	description.Settings = append(description.Settings, d.lookupProperty(minimumAllocationKey, minimumMB))
	incrementKey := incrementAllocationKey
	if _, ok := d.settings.Properties.Peek(memoryTypeIncrementKey); ok {
		incrementKey = memoryTypeIncrementKey
	}
	_, hasIncrementSetting := d.settings.Scheduler.(*fair.Config)
	if hasIncrementSetting {
		description.Settings = append(description.Settings,
			d.lookupProperty(incrementKey, d.commonConfig.IncrementAllocation.MemoryMB))
	}
	smallestMB := normalizedMB
	for incrementMB := maxProposedIncrementMB; incrementMB >= minProposedIncrementMB; incrementMB /= 2 {
		roundedMB := (requestedMB + incrementMB - 1) / incrementMB * incrementMB
		if roundedMB >= smallestMB {
			continue
		}
		smallestMB = roundedMB
		changes := []any{minimumAllocationKey, min(incrementMB, minimumMB)}
		if hasIncrementSetting {
			changes = append(changes, incrementKey, incrementMB)
		}
		d.proposeFix(costTargeted, changes...)
	}
}

// describePlacement describes available resources on nodes that strict locality or a blacklist excludes.
func (d *diagnosisContext) describePlacement() Description {
	var usableNodes, blacklistedNodes, nonLocalNodes []string
	for _, node := range d.cluster.Nodes() {
		switch {
		case !node.Partition.CanServe(d.request.Partition):
		case d.request.CanUseNode(node):
			usableNodes = append(usableNodes, node.Name)
		case d.fitsOnNode(node) && d.request.IsAllowedByLocality(node):
			blacklistedNodes = append(blacklistedNodes, node.Name)
		case d.fitsOnNode(node):
			nonLocalNodes = append(nonLocalNodes, node.Name)
		}
	}
	description := Description{Text: "The request excludes every node that is registered with the ResourceManager."}
	if len(usableNodes) > 0 {
		description.Text = fmt.Sprintf(
			"The request is restricted to %s, where the available resources are insufficient.",
			formatNames(usableNodes))
	}
	if len(nonLocalNodes) > 0 {
		description.Text += fmt.Sprintf(" Its strict locality excludes the resources available on %s.",
			formatNames(nonLocalNodes))
		description.Settings = append(description.Settings, d.proposeRelaxedLocality()...)
	}
	switch {
	case len(blacklistedNodes) > 0 && d.waitingForAM:
		description.Text += fmt.Sprintf(
			" Resources are available on %s, where an earlier ApplicationMaster of this app failed.",
			formatNames(blacklistedNodes))
		description.Settings = append(description.Settings, d.lookupProperty(amBlacklistingKey, true))
		d.proposeFix(costTargeted, amBlacklistingKey, false)
	case len(blacklistedNodes) > 0:
		description.Text += fmt.Sprintf(" Resources are available on %s, which the app has blacklisted.",
			formatNames(blacklistedNodes))
		description.Settings = append(description.Settings, d.proposeEmptyBlacklist()...)
	}
	return description
}

// isDelayedForLocality reports whether delay scheduling has skipped nodes while the request waits for a specific node
// or rack.
func (d *diagnosisContext) isDelayedForLocality() bool {
	for _, ask := range d.request.LocalityAsks() {
		if ask.Count > 0 {
			return d.request.SchedulingOpportunities > 0
		}
	}
	return false
}

// describeSchedulingDelay describes a request that nothing blocks, but that the scheduler has not served yet.
func (d *diagnosisContext) describeSchedulingDelay(available messages.Resources) Description {
	var fittingNodeCount int
	var reservingApps, competingApps []string
	for _, node := range d.cluster.Nodes() {
		if !d.request.CanUseNode(node) || !d.fitsOnNode(node) {
			continue
		}
		fittingNodeCount++
		if node.Reservation != nil && node.Reservation.Request.App != d.app {
			reservingApps = append(reservingApps, node.Reservation.Request.App.Name)
		}
	}
	for _, app := range d.allApps {
		if app != d.app && app.AMContainer != nil && !app.PendingResources().IsZero() {
			competingApps = append(competingApps, app.Name)
		}
	}
	text := fmt.Sprintf("No limit blocks the request: %s is available, and a container fits on %s.",
		d.formatResources(available), textformat.FormatCount(fittingNodeCount, "node"))
	if reservedNodeCount := len(reservingApps); reservedNodeCount > 0 {
		slices.Sort(reservingApps)
		text += fmt.Sprintf(" Reservations for %s prevent allocation on %d of them.",
			formatNames(slices.Compact(reservingApps)), reservedNodeCount)
	}
	if d.isDelayedForLocality() {
		text += fmt.Sprintf(" Delay scheduling has skipped %s to wait for a node near the app's data.",
			textformat.FormatCount(d.request.SchedulingOpportunities, "node heartbeat"))
	}
	text += " Containers are allocated only on node heartbeats."
	if len(competingApps) > 0 {
		text += fmt.Sprintf(" The app competes for them with %s.", formatNames(competingApps))
	}
	return Description{Text: text, Settings: d.explainer.proposeAllocationRateFixes()}
}
