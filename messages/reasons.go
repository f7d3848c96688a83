package messages

// WaitReason is the constraint that keeps an application's request pending. If several apply, the lowest is reported.
type WaitReason uint8

// The wait reasons, in order of precedence.
const (
	ReasonNone WaitReason = iota
	ReasonUnreachable
	ReasonNoNodes
	ReasonMaxRunningApps
	ReasonQueueAMLimit
	ReasonUserAMLimit
	ReasonUserLimit
	ReasonQueueMax
	ReasonPartition
	ReasonInsufficientResources
	ReasonNoNodeFits
	ReasonPlacement
	ReasonBehindOthers
)

var waitReasonNames = [...]string{
	"none", "unreachable", "no-nodes", "max-running-apps", "queue-am-limit", "user-am-limit", "user-limit",
	"queue-max", "partition", "no-room", "no-node-fits", "placement", "behind-others",
}

func (r WaitReason) String() string { return lookupEnumName(waitReasonNames[:], r) }

// PreemptionStatus says whether preemption will serve a pending request, or why it will not. If several apply, the
// lowest is reported.
type PreemptionStatus uint8

// The preemption statuses, in order of precedence.
const (
	PreemptionNotNeeded PreemptionStatus = iota
	PreemptionDisabled
	PreemptionNoTimeout
	PreemptionAtGuarantee
	PreemptionVictimProtected
	PreemptionDeadZone
	PreemptionBelowThreshold
	PreemptionRoundLimit
	PreemptionGracePeriod
	PreemptionIneffective
	PreemptionInProgress
)

var preemptionStatusNames = [...]string{
	"not-needed", "off", "no-timeout", "at-guarantee", "victim-protected", "dead-zone", "threshold",
	"round-limit", "grace-period", "futile", "under-way",
}

func (s PreemptionStatus) String() string { return lookupEnumName(preemptionStatusNames[:], s) }

// PreemptionReason says why a policy selected a container. Results call it the motive.
type PreemptionReason uint8

// The preemption reasons. Journals store these values, so add new ones at the end.
const (
	PreemptForGuarantee     PreemptionReason = iota // Another queue is below its guarantee or ideal share.
	PreemptForBalance                               // Queues above their guarantees are balanced.
	PreemptForReservation                           // A reservation on the node needs the resources.
	PreemptForQueuePriority                         // A queue of higher priority needs the resources.
	PreemptForUserLimit                             // Intra-queue: its user exceeds the user limit.
	PreemptForAppPriority                           // Intra-queue: an application of higher priority is pending.
	PreemptForAppFairness                           // Intra-queue: its application exceeds its share.
	PreemptForMinShare                              // Fair Scheduler: a queue is below its minimum share.
	PreemptForFairShare                             // Fair Scheduler: an application is below its fair share.
)

var preemptionReasonNames = [...]string{
	"guarantee", "balance", "reservation", "queue-priority", "user-limit", "app-priority", "app-fairness",
	"min-share", "fair-share",
}

func (r PreemptionReason) String() string { return lookupEnumName(preemptionReasonNames[:], r) }

// IsIntraQueue reports whether the resources are preempted for another application of the same queue.
func (r PreemptionReason) IsIntraQueue() bool {
	return r == PreemptForUserLimit || r == PreemptForAppPriority || r == PreemptForAppFairness
}

// lookupEnumName returns names[value], or "unknown" for a value that a later release wrote to a journal.
func lookupEnumName[E ~uint8](names []string, value E) string {
	if int(value) >= len(names) {
		return "unknown"
	}
	return names[value]
}
