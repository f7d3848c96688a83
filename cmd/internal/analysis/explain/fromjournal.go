package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/cmd/internal/ui/terminal"
	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/scenario"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// diagnoseFromJournal returns the diagnosis at q.time that can be derived without a simulation. storedScenario may
// be nil.
func (q *waitQuery) diagnoseFromJournal(storedScenario *scenario.Scenario, snapshot *allocationSnapshot) *diagnosis {
	result := &diagnosis{preemptionStatus: messages.PreemptionNotNeeded.String()}
	if q.wait == nil {
		return result
	}
	segment := q.wait.FindSegment(q.time)
	limitQueue := cmp.Or(segment.Queue, q.Queue)
	reason := segment.WaitReason
	text := fmt.Sprintf("At %s the journal records: %s.", formatTime(segment.ReportTime),
		terminal.DescribeWaitReason(summary.ConvertWaitEvent(&segment.EventDetail), q.Queue))
	result.reason = reason
	result.causes = []Cause{{
		Reason:      reason.String(),
		Queue:       segment.Queue,
		UsedMB:      segment.UsedMB,
		LimitMB:     segment.LimitMB,
		Resource:    segment.ResourceType,
		Used:        segment.UsedAmount,
		Limit:       segment.LimitAmount,
		Description: Description{Text: text},
	}}
	if segment.PendingMB > 0 {
		result.requestText = " for " + textformat.FormatMemory(segment.PendingMB)
	}
	result.holders = selectHolders(snapshot.activeApps, reason, segment.Queue, q.User, &resourceView{})
	if isNodeConstraint(reason) || reason == messages.ReasonQueueMax && limitQueue != q.Queue {
		result.preemptionStatus, result.preemptionDetails.Text = q.inferPreemptionStatus(storedScenario, snapshot)
	}
	return result
}

// inferPreemptionStatus returns the preemption status that snapshot implies, and its description.
func (q *waitQuery) inferPreemptionStatus(
	storedScenario *scenario.Scenario, snapshot *allocationSnapshot,
) (status, text string) {
	queue := snapshot.queueMetrics[q.Queue]
	isForThisApp := func(notice messages.EventDetail) bool {
		return notice.ForApp == q.history.id || notice.ForQueue == q.Queue
	}
	switch {
	case storedScenario != nil && !isPreemptionEnabled(storedScenario.FindEffectiveSettings(q.time)):
		return messages.PreemptionDisabled.String(), "Preemption is disabled."
	case slices.ContainsFunc(snapshot.preemptionNotices, isForThisApp):
		return messages.PreemptionGracePeriod.String(), "Containers have received a preemption notice for this app " +
			"or its queue. The journal does not show whether they will release enough resources."
	case queue.UsedMB >= queue.GuaranteeMB && queue.GuaranteeMB > 0:
		return messages.PreemptionAtGuarantee.String(), fmt.Sprintf("%s uses %s, and its guarantee is %s.",
			q.Queue, textformat.FormatMemory(queue.UsedMB), textformat.FormatMemory(queue.GuaranteeMB))
	}
	return PreemptionUnknown, "No container has a preemption notice for this app, and the journal does not show why."
}

func isPreemptionEnabled(settings *hadoop.Settings) bool {
	if config, ok := settings.Scheduler.(*fair.Config); ok {
		return config.Preemption.Enabled
	}
	return settings.ProportionalOptions != nil && !settings.ProportionalOptions.ObserveOnly
}
