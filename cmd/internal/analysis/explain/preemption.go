package explain

import (
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/preemption/surgical"
)

const (
	monitorEnableKey        = "yarn.resourcemanager.scheduler.monitor.enable"
	proportionalPrefix      = "yarn.resourcemanager.monitor.capacity.preemption."
	intraQueuePreemptionKey = proportionalPrefix + "intra-queue-preemption.enabled"
	preemptionPolicyKey     = "yarnlab.preemption.policy"

	preemptionDisabledText = "Preemption is disabled, so resources become available only when containers complete."
)

// describePreemption describes the status that the preemption monitor reports for d.app.
func (d *diagnosisContext) describePreemption(report *preemption.StatusReport) Description {
	if report.Status == messages.PreemptionNotNeeded {
		return Description{
			Text: "The app is not waiting for resources that are allocated to other queues, " +
				"so preemption would not help.",
		}
	}
	description := d.explainer.describePreemptionStatus(report)
	d.explainer.proposeShareFixes()
	if !d.usesSurgicalPolicy() && report.Status != messages.PreemptionDisabled {
		d.proposeFix(costExtension, preemptionPolicyKey, "surgical")
		d.proposeFix(costExtension+1, preemptionPolicyKey, "surgical", intraQueuePreemptionKey, true)
	}
	victims := fmt.Sprintf("%s (%s) of %s",
		textformat.FormatCount(report.VictimCount, "container"), d.formatResources(report.Used), report.Queue)
	requested := d.formatResources(report.RequestedResource)
	switch {
	case report.Status == messages.PreemptionGracePeriod:
		description.Text = fmt.Sprintf("Preemption will make resources available, but not before %s. "+
			"It will preempt %s after the configured timeouts have expired.", formatTime(report.AvailableAt), victims)
	case report.Status == messages.PreemptionInProgress:
		description.Text = "Preemption is in progress. " +
			"The resources are allocated as soon as their node reports that the preempted containers have completed."
	case report.Status == messages.PreemptionIneffective && report.VictimCount > 0:
		description.Text = fmt.Sprintf("The policy preempts %s, but that is ineffective. No node that the app can use "+
			"would then have more than %s available, and %s is requested, so other apps receive the resources again.",
			victims, d.formatResources(report.Limit), requested)
	case report.Status == messages.PreemptionIneffective:
		description.Text = strings.TrimSpace(fmt.Sprintf(
			"The policy selects no containers that would make %s available on a node that the app can use. %s",
			requested, description.Text))
	}
	return description
}

// computeShorterGracePeriod returns the grace period to propose: a third of gracePeriod, and at most Hadoop's default.
func computeShorterGracePeriod(gracePeriod messages.Duration) messages.Duration {
	const defaultGracePeriod = 15 * messages.Second
	return min(gracePeriod/3, defaultGracePeriod)
}

// findLargestCompetitor returns the largest of d.holders other than d.app, or nil.
func (d *diagnosisContext) findLargestCompetitor() *ResourceHolder {
	for i := range d.holders {
		if holder := &d.holders[i]; holder.App != "" && holder.App != d.app.Name {
			return holder
		}
	}
	return nil
}

// hasCompetitorInSameQueue reports whether one of d.holders is another application in the queue of d.app.
func (d *diagnosisContext) hasCompetitorInSameQueue() bool {
	return slices.ContainsFunc(d.holders, func(holder ResourceHolder) bool {
		return holder.App != d.app.Name && holder.Queue == d.app.QueuePath()
	})
}

// isPartitionDominatedByAMs reports whether d.app waits for task containers while ApplicationMasters use more than
// half of the partition.
func (d *diagnosisContext) isPartitionDominatedByAMs() bool {
	var amResources messages.Resources
	for _, app := range d.allApps {
		if app.AMContainer != nil && app.AMContainer.Node.Partition == d.request.Partition {
			amResources = amResources.Add(app.AMContainer.Resource)
		}
	}
	return !d.waitingForAM && d.computeRatio(amResources, d.request.Partition.TotalResource) > 0.5
}

func (d *diagnosisContext) usesSurgicalPolicy() bool {
	_, ok := d.settings.Preemption.(*surgical.Config)
	return ok
}
