package rm

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// rmAppAttempt is the protocol state of one application attempt, like Hadoop's RMAppAttempt.
type rmAppAttempt struct {
	amGrant           *messages.Grant // Nil until the AM container is allocated. An unmanaged AM has no id.
	launchSeq         uint64          // The seq of the Launch of the AM container.
	registered        bool            // The AM has registered in this epoch.
	closed            bool            // The attempt has ended, and its containers are released.
	lastHeartbeatTime messages.Time
	// skipsIdleHeartbeats is true while the AM sends no Allocate until it gets ResumeHeartbeats. It does not expire in
	// that time.
	skipsIdleHeartbeats bool

	waitingForRM        bool                    // The last Allocate had no asks or releases, and had Waiting set.
	lastReply           *messages.AllocateReply // Sent again if the request is retransmitted.
	newlyAllocated      []*scheduler.Container  // Allocated since lastReply.
	completedContainers []*messages.Exit        // Completed since lastReply.
	lastGrantSize       *messages.Size          // Shared by consecutive grants of one size, to save heap allocations.

	markedForPreemption       map[messages.ContainerID]struct{}
	preemptionSeq             uint64 // The version of markedForPreemption.
	acknowledgedPreemptionSeq uint64 // The highest version that the AM has acknowledged.
}

func (a *rmAppAttempt) hasUndeliveredUpdates() bool {
	return len(a.newlyAllocated)+len(a.completedContainers) > 0
}

func (a *rmAppAttempt) hasUnacknowledgedPreemption() bool {
	return a.preemptionSeq > a.acknowledgedPreemptionSeq
}

// startAttempt resets the protocol state of app for attemptNumber. needsAMContainer is false only for a recovered
// attempt whose AM container was allocated in an earlier epoch.
func (s *activeState) startAttempt(app *rmApp, attemptNumber uint32, needsAMContainer bool) {
	app.rmAppAttempt = rmAppAttempt{lastHeartbeatTime: s.now}
	if app.submission.Unmanaged {
		needsAMContainer = false
		app.amGrant = &messages.Grant{Attempt: attemptNumber, Master: true}
	}
	s.markChanged()
	s.cluster.StartAttempt(app.App, attemptNumber, needsAMContainer)
}

// handleAMContainerAllocated stores the attempt. The AM is launched only after the store has acknowledged the record,
// so that a restarted ResourceManager never reuses the attempt number.
func (s *activeState) handleAMContainerAllocated(app *rmApp, container *scheduler.Container) {
	app.amGrant = &messages.Grant{}
	s.acquireContainer(app, container, app.amGrant)
	app.lastHeartbeatTime = s.now
	s.storeRecord(&messages.AppRecord{
		Submit:   app.submission,
		Attempt:  app.Attempt,
		Failures: app.failureCount,
		Master:   app.amGrant,
	})
}

func (s *activeState) launchAM(app *rmApp) {
	app.launchSeq = s.outbox.NextSeq(s.env)
	launch := &messages.Launch{Seq: app.launchSeq, Grant: app.amGrant}
	s.outbox.SendWithRetry(s.env, messages.NMAddr(app.amGrant.NodeID()), launch)
}

// acceptAMRequest records a heartbeat from the AM at from and returns its application. If attemptNumber is not the
// running attempt, or the final state is stored, it replies with Shutdown and returns nil.
func (s *activeState) acceptAMRequest(from messages.Addr, attemptNumber uint32) *rmApp {
	app := s.findApp(from.AppID())
	if app != nil && app.submission.Unmanaged && !app.accepted {
		return nil // The store has the application, but its Ack is late. The AM retransmits.
	}
	if app == nil || app.amGrant == nil || app.Attempt != attemptNumber || app.finalStateStored {
		s.env.SendMessage(from, &messages.Shutdown{Attempt: attemptNumber})
		return nil
	}
	app.lastHeartbeatTime = s.now
	app.skipsIdleHeartbeats = false
	return app
}

func (s *activeState) registerApplicationMaster(from messages.Addr, request *messages.RegisterMaster) {
	app := s.acceptAMRequest(from, request.Attempt)
	if app == nil {
		return
	}
	if request.Epoch != s.epoch { // request.Held may omit containers that the AM has acquired since.
		s.sendResync(from)
		return
	}
	if !app.registered {
		s.observeInput(from, request)
		app.registered = true
		app.wait.startTime = s.now
		s.markChanged()
		s.env.RecordEvent(messages.Event{Kind: messages.EventStart, App: app.ID, Attempt: app.Attempt})
		if messages.ExtractEpoch(app.amGrant.Container) != s.epoch {
			s.reconcileAMContainers(app, request.Held)
			s.advancePreemptionSeq(app) // The next PreemptionMessage cancels the marks of the earlier epoch.
		}
	}
	s.env.SendMessage(from, &messages.Registered{Attempt: app.Attempt, Epoch: s.epoch, Queue: app.QueuePath()})
}

// amExit records that the AM container of an attempt completed while the current message was being handled.
type amExit struct {
	app           *rmApp
	attemptNumber uint32
	cause         messages.Cause
}

// processAMExits ends the attempts in s.amExits. It runs after each message because, as in Hadoop, the heartbeat that
// reports the exit of an AM container is scheduled while the attempt is still in its queue. All attempts are closed
// before any is retried, so that pending applications are activated ahead of the retries.
func (s *activeState) processAMExits() {
	var closedExits []amExit
	for i := 0; i < len(s.amExits); i++ { // closeAttempt can append to s.amExits.
		exit := s.amExits[i]
		if exit.app.Attempt == exit.attemptNumber && !exit.app.closed {
			s.closeAttempt(exit.app, exit.cause)
			closedExits = append(closedExits, exit)
		}
	}
	for _, exit := range closedExits {
		s.retryOrRemoveApp(exit.app, exit.cause)
	}
	clear(s.amExits)
	s.amExits = s.amExits[:0]
}

// endAttempt closes the current attempt of app, unless it is closed already, and then retries or removes app.
func (s *activeState) endAttempt(app *rmApp, cause messages.Cause) {
	if !app.closed {
		s.closeAttempt(app, cause)
		s.retryOrRemoveApp(app, cause)
	}
}

// closeAttempt releases all containers of the current attempt of app and removes the attempt from the scheduler.
func (s *activeState) closeAttempt(app *rmApp, cause messages.Cause) {
	app.closed = true
	s.resumeAMHeartbeats(app)
	s.outbox.AcknowledgeRequest(app.launchSeq) // Stop retransmitting the Launch.
	for _, container := range slices.Collect(app.Containers()) {
		s.releaseContainer(container, messages.Cause_ATTEMPT_ENDED)
	}
	s.cluster.EndAttempt(app.App)
	s.env.RecordEvent(messages.Event{Kind: messages.EventAttemptEnd, App: app.ID, Attempt: app.Attempt, Cause: cause})
}
