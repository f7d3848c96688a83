package capacity

import (
	"cmp"
	"fmt"
	"math"

	"github.com/yarnlab/yarnlab/scheduler"
)

// AdmitApp implements [scheduler.Scheduler].
func (s *Scheduler) AdmitApp(app *scheduler.App, submission scheduler.Submission) error {
	s.recomputeIfDirty()
	submission.Queue = cmp.Or(submission.Queue, defaultQueueName)
	mappedPath := submission.Queue
	if !submission.Recovered {
		var err error
		groups := s.state.Config.UserGroups[submission.User]
		mappedPath, err = applyMappingRules(s.config, s.queueStore, submission, groups)
		if err != nil {
			return err
		}
	}
	queueName := cmp.Or(mappedPath, submission.Queue)
	if err := s.validateSubmission(app, submission, queueName); err != nil {
		return err
	}
	queue, err := s.getOrCreateLeafQueue(queueName)
	if err != nil {
		return err
	}
	if queue.isManagedLeaf() && mappedPath == "" {
		return fmt.Errorf("auto-created queue %s accepts applications only through a mapping rule; set queue-mappings",
			queue.Path)
	}
	if !submission.Recovered {
		if err := queue.validateSubmitApplication(submission.User); err != nil {
			return err
		}
	}
	// If the queue was just created, validateSubmission could not apply its default label.
	if partition := s.state.FindPartition(queue.DefaultLabel); partition != nil && app.AMPartition.IsDefault() {
		app.AMPartition = partition
	}
	s.appCount++
	app.Queue = &queue.QueueInfo
	app.SchedulerData = &App{
		App:         app,
		LeafQueue:   queue,
		user:        queue.getOrCreateUser(submission.User),
		clusterUser: s.getOrCreateClusterUser(submission.User),
	}
	return nil
}

// validateSubmission runs the checks that precede queue auto-creation, and sets the AM request and priority of app.
// Because of that order, the maximum allocation and default priority of a new queue do not apply to the application
// that creates it.
func (s *Scheduler) validateSubmission(app *scheduler.App, submission scheduler.Submission, queueName string) error {
	queue := s.findQueue(queueName)
	var queueInfo *scheduler.QueueInfo
	if queue != nil {
		queueInfo = &queue.QueueInfo
	}
	if err := s.state.NormalizeAMRequest(app, submission, queueInfo); err != nil {
		return err
	}
	priority, err := s.resolveAppPriority(submission, queue)
	if err != nil {
		return err
	}
	app.Priority = priority
	if submission.Recovered {
		return nil
	}
	if s.state.Config.ACLsEnabled && !s.hasSubmitAccess(submission.User, queueName) {
		return fmt.Errorf("user %s has no access to queue %s; add the user to its acl_submit_applications",
			submission.User, queueName)
	}
	if s.appCount >= s.config.MaxApps {
		return fmt.Errorf("the cluster has reached its limit of %d applications; raise maximum-applications",
			s.config.MaxApps)
	}
	return nil
}

// resolveAppPriority returns the requested priority, or else the default of the user's priority ACL or of queue, capped
// at the cluster's maximum. It fails if the priority ACLs do not allow that priority. The argument queue may be nil.
func (s *Scheduler) resolveAppPriority(submission scheduler.Submission, queue *Queue) (int32, error) {
	config := &s.state.Config
	var priority int32
	maxAllowed := int32(math.MinInt32)
	if queue != nil {
		priority = queue.DefaultPriority
	}
	restricted := queue != nil && config.ACLsEnabled && len(queue.PriorityACLs) > 0
	if restricted {
		for _, entry := range queue.PriorityACLs {
			if entry.ACL.IsUserAllowed(submission.User, config.UserGroups[submission.User]) {
				maxAllowed = entry.MaxPriority
				priority = entry.DefaultPriority
			}
		}
	}
	if submission.Priority != nil {
		priority = *submission.Priority
	}
	priority = min(priority, config.MaxPriority)
	if restricted && priority > maxAllowed && !submission.Recovered {
		return 0, fmt.Errorf("acl_application_max_priority of queue %s does not allow user %s priority %d",
			queue.Path, submission.User, priority)
	}
	return priority, nil
}

// hasSubmitAccess reports whether the submit or administer ACL of the queue, or of one of its ancestors, allows
// userName. For a queue that would be auto-created, the ACLs of the templates apply.
func (s *Scheduler) hasSubmitAccess(userName, queueName string) bool {
	groups := s.state.Config.UserGroups[userName]
	isAllowed := func(config *QueueConfig) bool {
		return config.SubmitACL.IsUserAllowed(userName, groups) || config.AdministerACL.IsUserAllowed(userName, groups)
	}
	queue := s.findQueue(queueName)
	if queue == nil {
		parent, missingConfigs, err := s.planQueueCreation(queueName)
		if err != nil {
			return true // createQueue rejects the submission later, with this more specific error.
		}
		for _, config := range missingConfigs {
			if isAllowed(config) {
				return true
			}
		}
		queue = parent
	}
	for queue != nil && !isAllowed(&queue.QueueConfig) {
		queue = queue.Parent
	}
	return queue != nil
}

func (s *Scheduler) getOrCreateLeafQueue(name string) (*Queue, error) {
	queue := s.findQueue(name)
	switch {
	case queue == nil:
		return s.createQueue(name)
	case queue.Reservable && name == queue.Name:
		return queue.Children[0], nil
	case !queue.Leaf:
		return nil, newNotLeafError(queue.Path)
	}
	return queue, nil
}

// validateSubmitApplication returns an error if the leaf queue accepts no further application from userName. As a side
// effect, as in Hadoop, it adds the user to the queue even if the user's own limit then rejects the application.
func (q *Queue) validateSubmitApplication(userName string) error {
	for queue := q; queue != nil; queue = queue.Parent {
		if queue.stopped {
			return fmt.Errorf("queue %s is STOPPED and accepts no applications; set its state to RUNNING", queue.Path)
		}
	}
	limited := !q.isManagedLeaf()
	if limited && q.countAttempts() >= q.maxApps {
		return fmt.Errorf("queue %s has reached its limit of %d applications; raise its maximum-applications",
			q.Path, q.maxApps)
	}
	user := q.getOrCreateUser(userName)
	q.users.addUser(user)
	if limited && user.pendingAppCount+user.activeAppCount >= q.maxAppsPerUser {
		return fmt.Errorf("user %s has reached the per-user limit of %d applications in queue %s; "+
			"raise its maximum-applications or user-limit-factor", userName, q.maxAppsPerUser, q.Path)
	}
	return nil
}

// ReachesAppLimit implements [scheduler.AppLimiter].
func (s *Scheduler) ReachesAppLimit(sharedApp *scheduler.App, attemptCount int) bool {
	app := LookupAttempt(sharedApp)
	queue := app.LeafQueue
	return !queue.isManagedLeaf() && (queue.countAttempts()+attemptCount >= queue.maxApps ||
		app.user.pendingAppCount+app.user.activeAppCount+attemptCount >= queue.maxAppsPerUser)
}

// updateMaximumApplications recomputes maxApps and maxAppsPerUser of a leaf queue.
func (q *Queue) updateMaximumApplications() {
	q.maxApps = q.computeMaxApps()
	q.maxAppsPerUser = q.maxApps
	if q.UserLimitFactor != unlimitedUserLimitFactor {
		userShare := float32(q.maxApps) * (q.MinimumUserLimitPercent / 100) * q.UserLimitFactor
		q.maxAppsPerUser = int(min(int64(q.maxApps), scheduler.TruncateToInt64(float64(userShare))))
	}
}

// computeMaxApps returns the maximum-applications of a leaf queue. The default is the cluster's limit times the queue's
// largest absolute capacity, so a queue without a guarantee accepts no applications.
func (q *Queue) computeMaxApps() int {
	if q.MaxApps >= 0 {
		return q.MaxApps
	}
	config := q.scheduler.config
	state := q.scheduler.state
	baseLimit := config.MaxApps
	if config.MaxQueueApps > 0 {
		baseLimit = min(baseLimit, config.MaxQueueApps)
	}
	if config.MixedCapacityMode && state.ClusterResource.IsZero() ||
		config.MaxQueueApps > 0 && q.PartitionConfigs[0].Capacity.Unit != UnitAbsolute {
		return baseLimit
	}
	maxApps := q.MaxApps
	for _, partition := range state.Partitions() {
		maxApps = max(maxApps, int(float32(baseLimit)*q.PartitionUsage(partition).AbsoluteCapacity))
	}
	return maxApps
}
