package scenario

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/internal/config/trace"
	"github.com/yarnlab/yarnlab/messages"
)

const defaultTraceUserCount = 10

// These subkeys distinguish the random values of one job. Changing them changes the assignments of every seed.
const (
	queueRandomSubkey      = 1
	userRandomSubkey       = 2
	otherQueueRandomSubkey = 3
)

// jobAssigner assigns a queue and a user to the jobs of a trace that specify none, such that the scheduler accepts
// them. Each assignment depends only on the configuration, the seed and the job.
type jobAssigner struct {
	seed            uint64
	queues          []string
	ignoreJobQueues bool
	userCount       int
	userNames       map[int64]string // Interned names, by 1-based user number.
	period          *configurationPeriod
	probe           *admissionProbe
	// acceptingQueues caches the elements of queues that accept a job. The queue of each key is empty.
	acceptingQueues map[acceptanceKey][]string

	substitutedUser  string // The first user that was taken from an ACL, and its queue.
	substitutedQueue string
	rejection        error // Of the first job that no queue accepts.
}

// acceptanceKey is a submission, and whether the assigner may replace its user.
type acceptanceKey struct {
	submission
	isUserFixed bool
}

func (b *builder) newJobAssigner(entry *Trace) (*jobAssigner, error) {
	period := b.findPeriod(messages.Time(entry.At))
	queues := entry.Queues
	for _, name := range queues {
		if _, err := period.resolveQueue(name); err != nil {
			return nil, source.WrapWithPosition(entry.FieldPosition("queues"), err)
		}
	}
	if len(queues) == 0 {
		queues = period.leafPaths
	}
	if len(queues) == 0 {
		queues = []string{period.defaultQueue()}
	}
	return &jobAssigner{
		seed:            b.Plan.Seed,
		queues:          queues,
		ignoreJobQueues: entry.IgnoreQueues,
		userCount:       cmp.Or(entry.Users, defaultTraceUserCount),
		userNames:       map[int64]string{},
		period:          period,
		probe:           newAdmissionProbe(b.Plan, period),
		acceptingQueues: map[acceptanceKey][]string{},
	}, nil
}

// assignJob sets spec.Queue and spec.User. If the sampled pair would be rejected, it changes the user or else the
// queue, as far as job does not specify them.
func (a *jobAssigner) assignJob(job *trace.Job, spec *am.Spec) {
	isQueueFixed := job.Queue != "" && !a.ignoreJobQueues
	spec.Queue = job.Queue
	if !isQueueFixed {
		spec.Queue = a.queues[a.sampleIndex(job, queueRandomSubkey, len(a.queues))]
	}
	spec.User = cmp.Or(job.User, a.sampleUser(job))
	key := acceptanceKey{submission: newSubmission(spec), isUserFixed: job.User != ""}
	if isQueueFixed && key.isUserFixed {
		return
	}
	if !isQueueFixed && (!a.isAccepted(key) || !a.fitsQueue(spec, spec.Queue)) {
		spec.Queue = cmp.Or(a.selectOtherQueue(job, spec, key), spec.Queue)
		key.queue = spec.Queue
	}
	switch err := a.probe.checkSubmission(key.submission); {
	case err == nil:
	case a.isAccepted(key):
		users := a.probe.listAcceptedUsers(key.submission)
		spec.User = users[a.sampleIndex(job, userRandomSubkey, len(users))]
		a.substitutedUser = cmp.Or(a.substitutedUser, spec.User)
		a.substitutedQueue = cmp.Or(a.substitutedQueue, spec.Queue)
	default:
		a.rejection = cmp.Or(a.rejection, err)
	}
}

// isAccepted reports whether the submission of key is accepted, if necessary from another user.
func (a *jobAssigner) isAccepted(key acceptanceKey) bool {
	return a.probe.checkSubmission(key.submission) == nil ||
		!key.isUserFixed && len(a.probe.listAcceptedUsers(key.submission)) > 0
}

// fitsQueue reports whether no container of spec exceeds the maximum allocation of queueName.
func (a *jobAssigner) fitsQueue(spec *am.Spec, queueName string) bool {
	maxAllocation := a.period.maxAllocation(a.period.queuesByName[queueName])
	isTooLarge := func(stage am.Stage) bool { return !stage.Size.FitsIn(maxAllocation) }
	return spec.AMResource.FitsIn(maxAllocation) && !slices.ContainsFunc(spec.Stages, isTooLarge)
}

// selectOtherQueue samples one of the queues that accept spec, or returns "" if there is none.
func (a *jobAssigner) selectOtherQueue(job *trace.Job, spec *am.Spec, key acceptanceKey) string {
	key.queue = ""
	candidates, isCached := a.acceptingQueues[key]
	if !isCached {
		for _, name := range a.queues {
			candidateKey := key
			candidateKey.queue = name
			if a.isAccepted(candidateKey) {
				candidates = append(candidates, name)
			}
		}
		a.acceptingQueues[key] = candidates
	}
	for offset := range candidates {
		index := int(a.sampleIndex(job, otherQueueRandomSubkey, len(candidates))) + offset
		if name := candidates[index%len(candidates)]; a.fitsQueue(spec, name) {
			return name
		}
	}
	return ""
}

func (a *jobAssigner) sampleUser(job *trace.Job) string {
	userNumber := 1 + a.sampleIndex(job, userRandomSubkey, a.userCount)
	name, ok := a.userNames[userNumber]
	if !ok {
		name = "user" + strconv.FormatInt(userNumber, 10)
		a.userNames[userNumber] = name
	}
	return name
}

// sampleIndex returns a uniformly distributed value in [0, count).
func (a *jobAssigner) sampleIndex(job *trace.Job, subkey uint64, count int) int64 {
	randomValue := actors.ComputeRandomValue(a.seed, actors.KeyOf(job.Name).DeriveKey(subkey))
	return actors.SampleUniform(randomValue, 0, int64(count-1))
}

// listWarnings reports that the jobs of entry got users from an ACL, and that some will be rejected.
func (a *jobAssigner) listWarnings(entry *Trace) (warnings []source.Warning) {
	position := source.Position{File: string(entry.File)}
	if a.substitutedUser != "" {
		warnings = append(warnings, source.Warningf(position,
			"its jobs name no user, and the generated users (user1, user2, ...) are not in the ACL of %s; "+
				"such jobs run as a user that the ACL allows, such as %s. "+
				"To keep the generated users, add them to the ACL",
			a.substitutedQueue, a.substitutedUser))
	}
	if a.rejection != nil {
		warnings = append(warnings, source.Warningf(position,
			"some jobs name no queue or no user, and are rejected with every queue and generated user "+
				"(user1, user2, ...) that they could get: %v", a.rejection))
	}
	return warnings
}
