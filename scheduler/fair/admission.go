package fair

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

const (
	// recoveryQueueName is the leaf of a recovered application whose own queue can no longer be a leaf.
	recoveryQueueName = "recovery"
	// defaultReservationQueueSuffix ends the name of the child that receives a reservable queue's applications.
	defaultReservationQueueSuffix = "-default"
)

// AdmitApp implements [scheduler.Scheduler]. It assigns app to a leaf queue, which it creates if
// necessary, or returns the reason for rejecting submission.
func (s *Scheduler) AdmitApp(app *scheduler.App, submission scheduler.Submission) error {
	s.recomputeIfDirty()
	assignQueue := s.assignQueueToNewApp
	if submission.Recovered {
		assignQueue = s.assignQueueToRecoveredApp
	}
	leaf, err := assignQueue(app, &submission)
	if err != nil {
		return err
	}
	leaf.assignedAppCount++
	app.Queue = &leaf.QueueInfo
	app.SchedulerData = &AppAttempt{App: app, queue: leaf}
	return nil
}

func (s *Scheduler) assignQueueToNewApp(app *scheduler.App, submission *scheduler.Submission) (*queue, error) {
	path, err := s.applyPlacementRules(submission)
	if err != nil {
		return nil, err
	}
	// The limits of a queue that does not exist yet do not apply to the AM request that creates it.
	var queueInfo *scheduler.QueueInfo
	if existing := s.queuesByPath[path]; existing != nil {
		queueInfo = &existing.QueueInfo
	}
	if err := cmp.Or(ValidateQueuePath(path), s.cluster.NormalizeAMRequest(app, *submission, queueInfo)); err != nil {
		return nil, err
	}
	if s.findAllocationConfig(path).Reservable {
		path += path[strings.LastIndexByte(path, '.'):] + defaultReservationQueueSuffix
	}
	if s.cluster.Config.ACLsEnabled && !s.hasSubmitAccess(s.findNearestQueue(path), submission.User) {
		return nil, newAccessDeniedError(submission.User, path)
	}
	leaf, err := s.getOrCreateQueue(path, true)
	if err != nil {
		return nil, err
	}
	// Hadoop's FairScheduler checks the ACLs even if yarn.acl.enable is false, but only after it has
	// created the queue.
	if !s.hasSubmitAccess(leaf, submission.User) {
		return nil, newAccessDeniedError(submission.User, path)
	}
	return leaf, s.cluster.ValidateDeniedResources(app.AMResource, &leaf.QueueInfo)
}

// assignQueueToRecoveredApp skips the placement rules and the ACLs. It falls back to root.recovery if
// submission.Queue can no longer be a leaf.
func (s *Scheduler) assignQueueToRecoveredApp(app *scheduler.App, submission *scheduler.Submission) (*queue, error) {
	leaf, err := s.getOrCreateQueue(scheduler.FullPath(submission.Queue), true)
	if err != nil {
		leaf, err = s.getOrCreateQueue(scheduler.FullPath(recoveryQueueName), true)
	}
	if err != nil {
		return nil, err
	}
	return leaf, s.cluster.NormalizeAMRequest(app, *submission, &leaf.QueueInfo)
}

// hasSubmitAccess reports whether the submit or administer ACL of queue or of an ancestor allows userName.
func (s *Scheduler) hasSubmitAccess(queue *queue, userName string) bool {
	groups := s.cluster.Config.UserGroups[userName]
	for ; queue != nil; queue = queue.parent {
		config := &queue.config
		if config.SubmitACL.IsUserAllowed(userName, groups) || config.AdministerACL.IsUserAllowed(userName, groups) {
			return true
		}
	}
	return false
}

func newAccessDeniedError(userName, path string) error {
	return fmt.Errorf("user %s cannot submit applications to queue %s: add the user to aclSubmitApps or "+
		"aclAdministerApps of that queue or of an ancestor", userName, path)
}
