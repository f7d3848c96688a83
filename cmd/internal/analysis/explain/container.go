package explain

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/results/journal"
	"github.com/yarnlab/yarnlab/internal/results/summary"
	"github.com/yarnlab/yarnlab/internal/textformat"
	"github.com/yarnlab/yarnlab/messages"
)

// containerNamePatterns match etl.7 and etl.e2.7. Their groups are the application name, the epoch (empty in the
// first pattern) and the sequence number.
var containerNamePatterns = [...]*regexp.Regexp{
	regexp.MustCompile(`^(?s)(.*)\.()(\d{1,8})$`),
	regexp.MustCompile(`^(?s)(.*)\.e(\d{1,3})\.(\d{1,8})$`),
}

var preemptionReasonTexts = map[messages.PreemptionReason]string{
	messages.PreemptForGuarantee:     "its queue was above its share while another queue was below its guarantee",
	messages.PreemptForBalance:       "queues above their guarantees were being balanced",
	messages.PreemptForReservation:   "it blocked a reserved container on its node",
	messages.PreemptForQueuePriority: "a queue with a higher priority had a reservation on its node",
	messages.PreemptForUserLimit:     "its user was above the user limit while another user was below it",
	messages.PreemptForAppPriority:   "an app that is scheduled earlier in its queue had pending requests",
	messages.PreemptForAppFairness:   "its app used more than its share of the queue",
	messages.PreemptForMinShare:      "another queue had been below its minimum share for longer than its timeout",
	messages.PreemptForFairShare:     "another app had been starved of its fair share for longer than its timeout",
}

// completionTexts is indexed by the display name of a messages.Cause.
var completionTexts = map[string]string{
	"done":          "completed successfully",
	"failed":        "failed",
	"stopped":       "was stopped by its ApplicationMaster",
	"checkpointed":  "wrote a checkpoint and exited",
	"released":      "was released by its ApplicationMaster",
	"preempted":     "was killed by preemption",
	"expired":       "expired (it was not launched in time, or its ApplicationMaster stopped sending heartbeats)",
	"node-lost":     "was lost with its node",
	"attempt-ended": "was stopped because its application attempt ended",
	"orphaned":      "was stopped because the ResourceManager had no record of it",
	"refused":       "was rejected by its NodeManager",
	"killed":        "was stopped because an administrator killed its app",
}

// hadoopContainerIDPattern matches the id of a real application's container: the epoch, the application and the number.
var hadoopContainerIDPattern = regexp.MustCompile(`^container_(?:(e\d+)_)?(\d+_\d+)_\d+_0*(\d+)$`)

// parseContainerName returns the owner and the id of the container with the given name. The owner is nil if name is
// not a container name, or is also the name of an application.
func (x *waitIndex) parseContainerName(name string) (*appWaitHistory, messages.ContainerID) {
	if x.appsByName[name] != nil {
		return nil, 0
	}
	if groups := hadoopContainerIDPattern.FindStringSubmatch(name); groups != nil {
		name = fmt.Sprintf("application_%s%s.%s", groups[2], strings.TrimSuffix("."+groups[1], "."), groups[3])
	}
	for _, pattern := range containerNamePatterns {
		groups := pattern.FindStringSubmatch(name)
		if groups == nil || x.appsByName[groups[1]] == nil {
			continue
		}
		owner := x.appsByName[groups[1]]
		// The patterns match only numbers that fit in 32 bits, so parsing cannot fail.
		epoch, _ := strconv.ParseUint("0"+groups[2], 10, 32)
		sequenceNumber, _ := strconv.ParseUint(groups[3], 10, 32)
		return owner, messages.NewContainerID(owner.id, uint32(epoch), uint32(sequenceNumber))
	}
	return nil, 0
}

// containerHistory collects the journal events of one container, and the allocations that follow its preemption.
type containerHistory struct {
	ContainerOutcome
	id           messages.ContainerID
	owner        *appWaitHistory
	index        *waitIndex
	names        journal.NameIndex
	queueMetrics map[string]messages.EventDetail // The latest EventQueue of each leaf queue.

	nodeID         messages.NodeID
	completionTime messages.Time // Never while the container runs.
	marked         bool          // It is marked for preemption, or was when it completed.
	intraQueue     bool          // It is preempted for its own queue.
	killed         bool
	effective      bool  // Its node has since allocated a container to a possible beneficiary of the preemption.
	reallocatedMB  int64 // The memory that its node has allocated since it completed.
}

func (x *waitIndex) explainContainer(owner *appWaitHistory, id messages.ContainerID) (*Explanation, error) {
	history := &containerHistory{
		ContainerOutcome: ContainerOutcome{
			Name:  messages.FormatContainerName(owner.name, id),
			Cause: messages.Cause_UNFINISHED.DisplayName(),
		},
		id:             id,
		owner:          owner,
		index:          x,
		queueMetrics:   map[string]messages.EventDetail{},
		completionTime: messages.Never,
	}
	if err := x.rereadEvents(history.addEvent); err != nil {
		return nil, err
	}
	if history.Node == "" {
		return nil, source.Errorf(source.Position{File: x.directory.Path},
			"%s was never allocated a container %s; `yarnlab events` lists its containers", owner.name, history.Name)
	}
	history.IneffectiveKill = history.killed && history.isPreemptionIneffective()
	explanation := x.newExplanation(owner)
	explanation.TimeSeconds = messages.ConvertToSeconds(min(history.completionTime, x.endTime))
	explanation.Container = &history.ContainerOutcome
	explanation.Headline = fmt.Sprintf("%s (%s on %s) %s",
		history.Name, textformat.FormatMemory(history.MemoryMB), history.Node, history.describeOutcome())
	return explanation, nil
}

func (h *containerHistory) addEvent(event *messages.Event) {
	h.names.AddEvent(event)
	switch {
	case event.Kind == messages.EventQueue:
		h.queueMetrics[event.Queue] = *event.EventDetail
	case event.Container == h.id:
		h.addContainerEvent(event)
	case event.Kind == messages.EventGrant && h.marked && event.Node == h.nodeID &&
		event.Time >= h.completionTime && event.Time-h.completionTime <= summary.IneffectiveKillWindow:
		h.addSuccessor(event)
	}
}

func (h *containerHistory) appendLine(time messages.Time, format string, args ...any) {
	h.History = append(h.History, formatTime(time)+": "+fmt.Sprintf(format, args...))
}

func (h *containerHistory) addContainerEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventGrant:
		h.nodeID = event.Node
		h.Node = h.names.NodeName(event.Node)
		h.MemoryMB = event.MemoryMB
		if event.IsAM {
			h.appendLine(event.Time, "allocated to %s in %s, for its ApplicationMaster.", h.owner.name, h.owner.queue)
		} else {
			h.appendLine(event.Time, "allocated to %s in %s.", h.owner.name, h.owner.queue)
		}
	case messages.EventWarn, messages.EventKillable, messages.EventKill:
		h.addPreemptionEvent(event)
	case messages.EventWithdraw:
		h.marked = false
		h.appendLine(event.Time, "preemption notice cancelled.")
	case messages.EventCheckpoint:
		if h.marked {
			h.appendLine(event.Time, "%s of task progress saved in a checkpoint.", formatTime(event.Progress))
		}
	case messages.EventWork:
		if h.killed && event.Cause == messages.Cause_PREEMPTED {
			h.appendLine(event.Time, "task stopped after %s of progress.", formatTime(event.Progress))
		}
	case messages.EventFree:
		h.completionTime = event.Time
		h.Cause = event.Cause.DisplayName()
	}
}

func (h *containerHistory) addPreemptionEvent(event *messages.Event) {
	newlyMarked := !h.marked
	if newlyMarked || event.ForQueue != "" {
		h.ForQueue = event.ForQueue
		h.ForApp = ""
	}
	if event.ForApp != 0 {
		h.ForApp = h.names.AppName(event.ForApp)
	}
	h.marked = true
	h.intraQueue = event.PreemptionReason.IsIntraQueue() || event.ForQueue == h.owner.queue
	switch event.Kind {
	case messages.EventWarn:
		h.appendLine(event.Time, "preemption notice, with a grace period of %s.", formatTime(event.GracePeriod))
	case messages.EventKillable:
		h.appendLine(event.Time, "marked killable: it is killed as soon as another queue can use its resources.")
	default:
		h.killed = true
		h.appendLine(event.Time, "killed%s.", h.formatBeneficiary())
	}
	if newlyMarked {
		h.PreemptionReason = event.PreemptionReason.String()
		h.History[len(h.History)-1] += fmt.Sprintf(" The preemption reason was %s: %s.%s",
			h.PreemptionReason, preemptionReasonTexts[event.PreemptionReason], h.describeQueueUsage())
	}
}

// describeQueueUsage returns one sentence for the victim's queue and one for the beneficiary's.
func (h *containerHistory) describeQueueUsage() string {
	text := ""
	for _, path := range slices.Compact([]string{h.owner.queue, h.ForQueue}) {
		if queue, ok := h.queueMetrics[path]; ok {
			text += fmt.Sprintf(" %s had %s used, %s guaranteed and %s pending.", path,
				textformat.FormatMemory(queue.UsedMB), textformat.FormatMemory(queue.GuaranteeMB),
				textformat.FormatMemory(queue.PendingMB))
		}
	}
	return text
}

func (h *containerHistory) formatBeneficiary() string {
	switch {
	case h.ForApp != "":
		return fmt.Sprintf(" for %s in %s", h.ForApp, h.ForQueue)
	case h.ForQueue != "":
		return " for " + h.ForQueue
	}
	return ""
}

// addSuccessor handles an allocation on the container's node after its preemption. It lists allocations until their
// memory reaches that of the container, and also the first one that makes the preemption effective.
func (h *containerHistory) addSuccessor(allocation *messages.Event) {
	app := h.index.appsByID[allocation.App]
	if app == nil {
		return
	}
	effective := app.queue != h.owner.queue || h.intraQueue && app != h.owner
	if h.reallocatedMB < h.MemoryMB || effective && !h.effective {
		amount := textformat.FormatMemory(allocation.MemoryMB)
		h.Successors = append(h.Successors, ResourceHolder{
			App:            app.name,
			Queue:          app.queue,
			User:           app.user,
			ContainerCount: 1,
			MemoryMB:       allocation.MemoryMB,
			Amount:         amount,
		})
		h.appendLine(allocation.Time, "%s (%s) allocated on %s to %s in %s.",
			h.names.ContainerName(allocation.Container), amount, h.Node, app.name, app.queue)
	}
	h.reallocatedMB += allocation.MemoryMB
	h.effective = h.effective || effective
}

// isPreemptionIneffective reports whether the container was preempted and no beneficiary received its resources. It
// is false if the run was stopped before summary.IneffectiveKillWindow had elapsed.
func (h *containerHistory) isPreemptionIneffective() bool {
	if !h.marked || h.effective || h.completionTime == messages.Never {
		return false
	}
	isQuiescent := h.index.outcome == messages.OutcomeCompleted || h.index.outcome == messages.OutcomeStalled
	return h.index.endTime-h.completionTime >= summary.IneffectiveKillWindow || isQuiescent
}

// describeOutcome returns the part of the headline that follows the container's name.
func (h *containerHistory) describeOutcome() string {
	if h.completionTime == messages.Never {
		return "had not completed when the run ended."
	}
	text := fmt.Sprintf("%s at %s", completionTexts[h.Cause], formatTime(h.completionTime))
	if !h.marked {
		return text + ". It was not preempted."
	}
	if !h.killed {
		text += ", after a preemption notice"
	}
	text += h.formatBeneficiary() + "."
	var successorApps []string
	for _, successor := range h.Successors {
		if !slices.Contains(successorApps, successor.App) {
			successorApps = append(successorApps, successor.App)
		}
	}
	if successorApps != nil {
		text += " Its resources were allocated to " + formatNames(successorApps) + "."
	}
	if h.isPreemptionIneffective() {
		text += fmt.Sprintf(" The preemption was ineffective: in the next %s, no container was allocated on its node "+
			"to an app that it could have been preempted for.", formatTime(summary.IneffectiveKillWindow))
	} else if !h.effective {
		text += " The run ended too soon afterwards to determine whether the preemption was effective."
	}
	return text
}
