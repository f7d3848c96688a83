package rm

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// rmApp is the ResourceManager's state of an admitted application, like Hadoop's RMApp.
type rmApp struct {
	*scheduler.App
	rmAppAttempt // The current attempt.

	submission       *messages.Submit // As stored: Queue is the path of the queue that placement selected.
	failureCount     uint32           // The number of attempts that count towards its limit.
	failureTimes     []messages.Time  // The times of those attempts, if the submission has a validity interval.
	failedAMNodes    []string         // The names of the nodes on which its AM containers failed.
	accepted         bool             // The store has acknowledged the submission.
	finalStateStored bool             // The store has acknowledged the final record.
	wait             waitState
}

// findApp returns the application with appID, or nil if it is not in the scheduler.
func (s *activeState) findApp(appID messages.AppID) *rmApp {
	if int(appID) >= len(s.appsByID) {
		return nil
	}
	return s.appsByID[appID]
}

// isFinalStateDecided reports whether the application has been rejected, or has finished, failed or been killed. The
// store may not have the final record yet.
func (s *activeState) isFinalStateDecided(appID messages.AppID) bool {
	return int(appID) < len(s.finalStateDecided) && s.finalStateDecided[appID]
}

// submitApplication admits or rejects an application and stores the result. The reply is sent once the store has
// acknowledged the record.
func (s *activeState) submitApplication(submission *messages.Submit) {
	app := s.findApp(submission.AppID())
	if app != nil && !app.accepted {
		return // A retransmission, while the record is being stored.
	}
	if app != nil || s.isFinalStateDecided(submission.AppID()) {
		s.env.SendMessage(messages.DriverAddr, &messages.Submitted{Seq: submission.Seq})
		return
	}
	if s.admission.deferSubmission(submission) {
		return
	}
	s.observeInput(messages.DriverAddr, submission)
	app, err := s.addApplication(submission, false)
	if err != nil {
		s.config.Observer.OnSubmission(submission, nil)
		s.storeFinalState(submission, messages.Cause_REFUSED, err.Error())
		return
	}
	s.config.Observer.OnSubmission(submission, app.App)
	s.recordAdmission(app)
	s.storeRecord(&messages.AppRecord{Submit: app.submission})
}

// addApplication submits an application to the scheduler, or returns the reason why the scheduler rejects it.
// isRecovered is true for an application that was loaded from the store.
func (s *activeState) addApplication(submission *messages.Submit, isRecovered bool) (*rmApp, error) {
	schedulerApp, err := s.cluster.SubmitApp(scheduler.Submission{
		ID:          submission.AppID(),
		Name:        submission.Name,
		Queue:       submission.Queue,
		User:        submission.User,
		Label:       submission.Label,
		Priority:    submission.Priority,
		AMResource:  submission.Master.ToResources(),
		SubmittedAt: submission.At,
		Recovered:   isRecovered,
	})
	if err != nil {
		return nil, err
	}
	// A message is immutable once it is sent, so the selected queue goes into a copy.
	placedSubmission := &messages.Submit{
		Seq:      submission.Seq,
		App:      submission.App,
		Name:     submission.Name,
		Queue:    schedulerApp.QueuePath(),
		User:     submission.User,
		Label:    submission.Label,
		Priority: submission.Priority,
		Master:   submission.Master,
		At:       submission.At,

		Unmanaged:         submission.Unmanaged,
		MaxAttempts:       submission.MaxAttempts,
		FailureValidityMs: submission.FailureValidityMs,
	}
	app := &rmApp{App: schedulerApp, submission: placedSubmission, wait: waitState{startTime: s.now}}
	*growToIndex(&s.appsByID, app.ID) = app
	s.liveApps = append(s.liveApps, app)
	s.markChanged()
	return app, nil
}

func (s *activeState) removeApplication(app *rmApp) {
	s.cluster.RemoveApp(app.App)
	s.appsByID[app.ID] = nil
	index := slices.Index(s.liveApps, app)
	s.liveApps = slices.Delete(s.liveApps, index, index+1)
}

// storeRecord sends record to the store. The actions that require it to be durable are in handleRecordStored.
func (s *activeState) storeRecord(record *messages.AppRecord) {
	record.Seq = s.outbox.NextSeq(s.env)
	record.Epoch = s.epoch
	if app := s.findApp(record.Submit.AppID()); app != nil {
		record.Priority = app.Priority
	}
	s.outbox.SendWithRetry(s.env, messages.StoreAddr, record)
}

// storeFinalState decides the outcome of an application and stores it. Only the first call for an application has an
// effect.
func (s *activeState) storeFinalState(submission *messages.Submit, cause messages.Cause, diagnostics string) {
	if s.isFinalStateDecided(submission.AppID()) {
		return
	}
	*growToIndex(&s.finalStateDecided, submission.AppID()) = true
	s.storeRecord(&messages.AppRecord{Submit: submission, Ended: true, Cause: cause, Diagnosis: diagnostics})
}

// handleAck stops the retransmission of an AppRecord or of an AM's Launch.
func (s *activeState) handleAck(ack *messages.Ack) {
	request := s.outbox.AcknowledgeRequest(ack.Seq)
	if record, ok := request.(*messages.AppRecord); ok {
		s.handleRecordStored(record)
	}
}

// handleRecordStored continues the transition that stored record: a final state, a new attempt or a submission.
func (s *activeState) handleRecordStored(record *messages.AppRecord) {
	app := s.findApp(record.Submit.AppID())
	if record.Ended {
		s.finishedAppCount++
	}
	if record.Master == nil && (app == nil || !app.accepted) {
		s.env.SendMessage(messages.DriverAddr, &messages.Submitted{Seq: record.Submit.Seq})
	}
	switch {
	case app == nil:
	case record.Ended:
		app.finalStateStored = true
		s.env.SendMessage(messages.AMAddr(app.ID), &messages.Shutdown{Attempt: app.Attempt})
		if app.submission.Unmanaged { // No exit of an AM container will end the attempt.
			s.endAttempt(app, record.Cause)
		}
	case record.Master != nil:
		if app.amGrant == record.Master { // Otherwise the attempt ended while its record was being stored.
			s.cluster.SetBlacklist(app.App, nil) // The AM blacklist applies only to the AM container.
			s.launchAM(app)
		}
	default:
		s.observeInput(messages.StoreAddr, record)
		app.accepted = true
		s.startAttempt(app, 1, true)
		s.recordFirstAttempt()
	}
}

// finishApplicationMaster stores the outcome that an AM reports. The application keeps its containers until its AM
// container has exited.
func (s *activeState) finishApplicationMaster(from messages.Addr, request *messages.Finish) {
	app := s.acceptAMRequest(from, request.Attempt)
	if app == nil || s.isFinalStateDecided(app.ID) {
		return
	}
	s.observeInput(from, request)
	s.storeFinalState(app.submission, request.Cause, request.Diagnosis)
}

func (s *activeState) killApplication(from messages.Addr, request *messages.KillApp) {
	app := s.findApp(request.AppID())
	if app != nil && !app.accepted {
		return // Without an Ack the driver retransmits the request, until the submission is stored.
	}
	s.env.SendMessage(from, &messages.Ack{Seq: request.Seq})
	if app != nil {
		s.observeInput(from, request)
		s.storeFinalState(app.submission, messages.Cause_KILLED, "killed by an administrator")
		s.endAttempt(app, messages.Cause_KILLED)
	}
}

// retryOrRemoveApp is called after an attempt has ended with cause. It starts the next attempt, or removes app if its
// final state is decided.
func (s *activeState) retryOrRemoveApp(app *rmApp, cause messages.Cause) {
	maxAttempts := s.computeMaxAttempts(app)
	if shouldCountTowardsMaxAttempts(cause, maxAttempts) {
		app.recordFailure(s.now)
		if app.failureCount >= cmp.Or(maxAttempts, 1) && !s.isFinalStateDecided(app.ID) {
			diagnostics := fmt.Sprintf("its ApplicationMaster failed %d times", app.failureCount)
			s.storeFinalState(app.submission, messages.Cause_FAILED, diagnostics)
		}
	}
	if s.isFinalStateDecided(app.ID) {
		s.removeApplication(app)
		return
	}
	if cause == messages.Cause_FAILED {
		s.recordAMFailureNode(app, app.amGrant.NodeID())
	}
	s.startAttempt(app, app.Attempt+1, true)
	s.blacklistFailedAMNodes(app)
}

func (s *activeState) computeMaxAttempts(app *rmApp) uint32 {
	if app.submission.Unmanaged {
		return 1
	}
	return s.config.ResolveMaxAttempts(app.submission.MaxAttempts)
}

// recordFailure counts a failed attempt, and forgets those that are older than the submission's validity interval. The
// times are not stored, so an application that has such an interval also forgets them at a restart.
func (a *rmApp) recordFailure(now messages.Time) {
	a.failureCount++
	if interval := a.submission.FailureValidityMs; interval > 0 {
		isExpired := func(failureTime messages.Time) bool { return now-failureTime >= interval }
		a.failureTimes = append(slices.DeleteFunc(a.failureTimes, isExpired), now)
		a.failureCount = uint32(len(a.failureTimes))
	}
}

// shouldCountTowardsMaxAttempts reports whether an attempt that ended with cause counts as a failure. As in Hadoop, one
// that the cluster ended, by preemption or the loss of a node for example, counts only if maxAttempts is 1.
func shouldCountTowardsMaxAttempts(cause messages.Cause, maxAttempts uint32) bool {
	switch cause {
	case messages.Cause_FAILED, messages.Cause_EXPIRED, messages.Cause_DONE:
		return true
	default:
		return maxAttempts == 1
	}
}
