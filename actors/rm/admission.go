package rm

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// admissionQueue keeps simultaneous submissions within a queue's maximum-applications, which counts only applications
// that have an attempt. Hadoop stores a submission first, and starts its attempt directly after the check. This
// ResourceManager stores it between the two, so near a limit further submissions wait for the store.
type admissionQueue struct {
	unstartedCount int  // The admitted applications whose submission is being stored.
	isBlocked      bool // They may reach a limit.
	submissions    []*messages.Submit
	isQueued       map[messages.AppID]bool
}

// deferSubmission queues submission and returns true, if admission is blocked.
func (q *admissionQueue) deferSubmission(submission *messages.Submit) bool {
	if q.isBlocked && !q.isQueued[submission.AppID()] {
		if q.isQueued == nil {
			q.isQueued = map[messages.AppID]bool{}
		}
		q.isQueued[submission.AppID()] = true
		q.submissions = append(q.submissions, submission)
	}
	return q.isBlocked
}

// recordAdmission is called for an application that the scheduler has admitted, and that has no attempt yet.
func (s *activeState) recordAdmission(app *rmApp) {
	s.admission.unstartedCount++
	if limiter, ok := s.cluster.Scheduler.(scheduler.AppLimiter); ok && !s.config.AdmitsConcurrently {
		s.admission.isBlocked = limiter.ReachesAppLimit(app.App, s.admission.unstartedCount)
	}
}

// recordFirstAttempt is called when an admitted application has started its attempt. After the last one, it handles
// the queued submissions.
func (s *activeState) recordFirstAttempt() {
	queue := &s.admission
	queue.unstartedCount--
	queue.isBlocked = queue.isBlocked && queue.unstartedCount > 0
	for !queue.isBlocked && len(queue.submissions) > 0 {
		submission := queue.submissions[0]
		queue.submissions = queue.submissions[1:]
		delete(queue.isQueued, submission.AppID())
		s.submitApplication(submission)
	}
}
