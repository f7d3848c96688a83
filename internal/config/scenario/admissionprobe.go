package scenario

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/scheduler"
)

// submission holds the fields of an application, other than its sizes, on which its admission depends.
type submission struct {
	queue, user, label string
	priority           int32
	hasPriority        bool
}

func newSubmission(spec *am.Spec) submission {
	return submission{
		queue:       spec.Queue,
		user:        spec.User,
		label:       spec.Label,
		priority:    valueOrDefault(spec.Priority, 0),
		hasPriority: spec.Priority != nil,
	}
}

// admissionProbe asks the configured scheduler whether it would accept a submission on an idle cluster.
type admissionProbe struct {
	runPlan *plan.Plan
	period  *configurationPeriod
	cluster *scheduler.ClusterState // Nil until the first question.

	errorsBySubmission map[submission]error
	usersBySubmission  map[submission][]string // The user of each key is empty.
}

func newAdmissionProbe(runPlan *plan.Plan, period *configurationPeriod) *admissionProbe {
	return &admissionProbe{
		runPlan:            runPlan,
		period:             period,
		errorsBySubmission: map[submission]error{},
		usersBySubmission:  map[submission][]string{},
	}
}

// checkSubmission returns the reason why the scheduler rejects request, or nil.
func (p *admissionProbe) checkSubmission(request submission) error {
	if err, isCached := p.errorsBySubmission[request]; isCached {
		return err
	}
	if p.cluster == nil {
		p.cluster = p.runPlan.BuildIdleCluster(&p.period.settings.HadoopSettings)
	}
	probe := scheduler.Submission{
		ID:         1,
		Queue:      request.queue,
		User:       request.user,
		Label:      request.label,
		AMResource: p.period.settings.Common.MinimumAllocation,
	}
	if request.hasPriority {
		probe.Priority = &request.priority
	}
	app, err := p.cluster.SubmitApp(probe)
	if err == nil {
		p.cluster.RemoveApp(app)
	}
	p.errorsBySubmission[request] = err
	return err
}

// listAcceptedUsers returns the users from whom the scheduler accepts request, among those that the configuration
// names: in an ACL of the queue or of an ancestor, or as a member of a group.
func (p *admissionProbe) listAcceptedUsers(request submission) []string {
	request.user = ""
	users, isCached := p.usersBySubmission[request]
	if isCached {
		return users
	}
	users = slices.Collect(maps.Keys(p.period.settings.Common.UserGroups))
	queue := p.period.queuesByName[request.queue]
	for ; queue != nil; queue = p.period.queuesByName[scheduler.ParentPath(queue.path)] {
		users = append(users, queue.aclUsers...)
		if queue.path == scheduler.RootQueuePath {
			break
		}
	}
	slices.Sort(users)
	users = slices.DeleteFunc(slices.Compact(users), func(user string) bool {
		candidate := request
		candidate.user = user
		return p.checkSubmission(candidate) != nil
	})
	p.usersBySubmission[request] = users
	return users
}
