package rm

import "github.com/yarnlab/yarnlab/messages"

const (
	sampleInterval = messages.Second
	// minReportedWait is the time without an allocation after which an application's wait reason is journaled.
	minReportedWait = 3 * messages.Second
	// A wait reason is recomputed after 1/waitRecheckDivisor of the wait so far, so that a long backlog is cheap to
	// sample, and at least every maxWaitRecheckInterval.
	waitRecheckDivisor     = 4
	maxWaitRecheckInterval = 30 * messages.Second
	// unreachableHeartbeatCount is the number of heartbeat intervals without a request after which an AM is reported as
	// unreachable.
	unreachableHeartbeatCount = 10
)

// queueSamples holds the queue metrics that were last journaled, so that only changes are recorded.
type queueSamples struct {
	lastSampleTime      messages.Time
	reservationsChanged bool // A reservation was made or removed since lastSampleTime.
	byQueuePath         map[string]queueSample
}

type queueSample struct{ usedMB, pendingMB, guaranteeMB int64 }

// waitState tracks why an application is waiting for containers.
type waitState struct {
	startTime     messages.Time // The time of its last allocation, or at which it began to have pending requests.
	lastCheckTime messages.Time
	reason        messages.WaitReason // The reason that was last journaled.
}

func (s *activeState) sampleMetrics() {
	if s.lastChangeTime >= s.queueSamples.lastSampleTime || s.queueSamples.reservationsChanged {
		s.recordQueueMetrics()
	}
	s.queueSamples.lastSampleTime = s.now
	s.queueSamples.reservationsChanged = false
	s.recordWaitReasons(false)
}

// recordQueueMetrics journals the metrics of each leaf queue that is new or has changed.
func (s *activeState) recordQueueMetrics() {
	if s.queueSamples.byQueuePath == nil {
		s.queueSamples.byQueuePath = map[string]queueSample{}
	}
	for queue := range s.cluster.QueueMetrics() {
		current := queueSample{
			usedMB:      queue.Used.MemoryMB,
			pendingMB:   queue.Pending.MemoryMB,
			guaranteeMB: queue.Guarantee.MemoryMB,
		}
		previous, wasSampled := s.queueSamples.byQueuePath[queue.Path]
		if !queue.Leaf || wasSampled && current == previous {
			continue
		}
		s.queueSamples.byQueuePath[queue.Path] = current
		s.env.RecordEvent(messages.Event{Kind: messages.EventQueue, EventDetail: &messages.EventDetail{
			Queue:       queue.Path,
			UsedMB:      current.usedMB,
			PendingMB:   current.pendingMB,
			GuaranteeMB: current.guaranteeMB,
		}})
	}
}

// recordWaitReasons journals the wait reason of each application for which it has changed. If isEndOfRun is set, it
// also journals the unchanged reasons, with their current usage and limits.
func (s *activeState) recordWaitReasons(isEndOfRun bool) {
	for _, app := range s.liveApps {
		waitTime := s.now - app.wait.startTime
		isCheckDue := s.now-app.wait.lastCheckTime >= min(waitTime/waitRecheckDivisor, maxWaitRecheckInterval)
		if waitTime < minReportedWait || !isCheckDue && !isEndOfRun {
			continue
		}
		app.wait.lastCheckTime = s.now
		detail := s.computeWaitReason(app)
		if detail.WaitReason != app.wait.reason || isEndOfRun && detail.WaitReason != messages.ReasonNone {
			s.recordWaitEvent(app, detail)
		}
	}
}

// computeWaitReason returns the detail of an EventWait for app. It is the zero value if nothing blocks app.
func (s *activeState) computeWaitReason(app *rmApp) messages.EventDetail {
	unreachableTimeout := max(minReportedWait, unreachableHeartbeatCount*s.config.AMHeartbeatInterval)
	if app.amGrant != nil && s.computeTimeSinceHeartbeat(app) > unreachableTimeout {
		return messages.EventDetail{WaitReason: messages.ReasonUnreachable}
	}
	if app.TotalUsage.Pending.IsZero() {
		return messages.EventDetail{}
	}
	constraints := s.cluster.FindBlockingConstraints(app.App)
	if len(constraints) == 0 {
		return messages.EventDetail{}
	}
	primary := &constraints[0]
	detail := messages.EventDetail{
		WaitReason: primary.Reason,
		Queue:      primary.Queue,
		UsedMB:     primary.Used.MemoryMB,
		LimitMB:    primary.Limit.MemoryMB,
		PendingMB:  app.TotalUsage.Pending.MemoryMB,
	}
	if dimension := s.cluster.FindBindingDimension(primary); dimension > 0 {
		detail.ResourceType = s.cluster.Config.ResourceTypeName(dimension)
		detail.UsedAmount = primary.Used.AmountAt(dimension)
		detail.LimitAmount = primary.Limit.AmountAt(dimension)
	}
	return detail
}

// resetWait is called when app gets a container. If a wait reason was journaled, it journals the end of that wait.
func (s *activeState) resetWait(app *rmApp) {
	if app.wait.reason != messages.ReasonNone {
		s.recordWaitEvent(app, messages.EventDetail{})
	}
	app.wait.startTime = s.now
}

func (s *activeState) recordWaitEvent(app *rmApp, detail messages.EventDetail) {
	app.wait.reason = detail.WaitReason
	detail.Since = app.wait.startTime
	s.env.RecordEvent(messages.Event{Kind: messages.EventWait, App: app.ID, EventDetail: &detail})
}
