package invariant

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
)

// preemptionReservationTimeout is how long the scheduler must keep preempted resources reserved on a node that does
// not report.
const preemptionReservationTimeout = 30 * messages.Second

// preemptionMark is a preemption notice that has not been canceled.
type preemptionMark struct {
	markedAt    messages.Time
	gracePeriod messages.Duration
	isKillable  bool // The container may be killed at any time.
}

// preemptionReservation is a kill whose beneficiary has not been allocated a container on the node since.
type preemptionReservation struct {
	killedAt    messages.Time
	nodeID      messages.NodeID
	victim      messages.AppID
	beneficiary messages.AppID
}

func (c *Checker) checkPreemptionEvent(event *messages.Event) {
	switch event.Kind {
	case messages.EventWarn:
		if c.preemptionMarks == nil {
			c.preemptionMarks = map[messages.ContainerID]preemptionMark{}
		}
		c.preemptionMarks[event.Container] = preemptionMark{markedAt: event.Time, gracePeriod: event.GracePeriod}
	case messages.EventWithdraw:
		delete(c.preemptionMarks, event.Container)
	case messages.EventKillable, messages.EventKill:
		c.checkGracePeriod(event)
		c.checkGuaranteeRetained(event)
		c.recordReservation(event)
	}
}

func (c *Checker) checkGracePeriod(event *messages.Event) {
	mark, isMarked := c.preemptionMarks[event.Container]
	if !isMarked {
		c.reportViolation(event, invariantGracePeriod, "container %s is preempted without an active preemption notice",
			c.names.ContainerName(event.Container))
		return
	}
	if event.GracePeriod > 0 {
		mark.gracePeriod = min(mark.gracePeriod, event.GracePeriod) // A configuration refresh can shorten it.
	}
	if !mark.isKillable && event.Time < mark.markedAt+mark.gracePeriod {
		c.reportViolation(event, invariantGracePeriod, "container %s is preempted %g s into a grace period of %g s",
			c.names.ContainerName(event.Container),
			messages.ConvertToSeconds(event.Time-mark.markedAt), messages.ConvertToSeconds(mark.gracePeriod))
	}
	mark.isKillable = true
	c.preemptionMarks[event.Container] = mark
}

// checkGuaranteeRetained checks that the victim's queue keeps event.RetainedMB, if the policy has set it.
func (c *Checker) checkGuaranteeRetained(event *messages.Event) {
	queueAllocatedMB := c.apps.EnsureEntry(event.App).queueAllocatedMB
	if event.RetainedMB <= 0 || queueAllocatedMB == nil {
		return
	}
	if remainingMB := *queueAllocatedMB - event.MemoryMB; remainingMB < event.RetainedMB {
		c.reportViolation(event, invariantGuaranteeRetained,
			"killing container %s reduces its queue to %d MB, below the guarantee of %d MB",
			c.names.ContainerName(event.Container), remainingMB, event.RetainedMB)
	}
}

// recordReservation tracks the reservation for event.ForApp, if the policy has made one.
func (c *Checker) recordReservation(event *messages.Event) {
	if event.ReservedMB <= 0 {
		return
	}
	c.preemptionReservations = append(c.preemptionReservations, preemptionReservation{
		killedAt:    event.Time,
		nodeID:      event.Node,
		victim:      event.App,
		beneficiary: event.ForApp,
	})
}

// removeReservations removes the preemption reservations that match shouldRemove, and returns their number.
func (c *Checker) removeReservations(shouldRemove func(preemptionReservation) bool) int {
	previousCount := len(c.preemptionReservations)
	c.preemptionReservations = slices.DeleteFunc(c.preemptionReservations, shouldRemove)
	return previousCount - len(c.preemptionReservations)
}

// checkReservationsHonored checks that a new allocation does not return preempted resources to the victim. An
// application can be both a victim and a beneficiary on one node, and may then receive the container.
func (c *Checker) checkReservationsHonored(event *messages.Event) {
	c.removeReservations(func(reservation preemptionReservation) bool {
		return event.Time-reservation.killedAt > preemptionReservationTimeout
	})
	fulfilledCount := c.removeReservations(func(reservation preemptionReservation) bool {
		return reservation.nodeID == event.Node && reservation.beneficiary == event.App
	})
	if fulfilledCount > 0 {
		return
	}
	for _, reservation := range c.preemptionReservations {
		if reservation.nodeID == event.Node && reservation.victim == event.App {
			c.reportViolation(event, invariantPreemptionReservation,
				"container %s is allocated resources on %s that were preempted for %s",
				c.names.ContainerName(event.Container), c.names.NodeName(event.Node),
				c.names.AppName(reservation.beneficiary))
			return
		}
	}
}
