package messages

import "slices"

// EventKind is the type of an [Event].
type EventKind uint8

// The event kinds. Each comment names the role that records the event, and the fields that are set besides Time.
//
// "A container" stands for App, Container, Node and MemoryMB. "A task" stands for those, Stage and Task; MemoryMB is
// then the task's share of the container. Journals store these values, so add new ones at the end.
const (
	// EventSubmit (driver): an application is submitted. App, Name, User, and Queue as requested. Task is the
	// number of results that an external AM must produce, and Progress the length of the critical path.
	EventSubmit EventKind = iota + 1
	// EventAccept (store): the application is persisted. App, its Priority, and Queue after the placement rules.
	EventAccept
	// EventReject (store): the application is rejected. App, Text.
	EventReject
	// EventStart (RM): the AM of an attempt registers for the first time. App, Attempt.
	EventStart
	// EventAttemptEnd (RM): App, Attempt, Cause.
	EventAttemptEnd
	// EventFinish (store): the final state is persisted. App, Cause (DONE, FAILED or KILLED), Text.
	EventFinish
	// EventWait (RM): the wait reason changed. App, WaitReason, Since, Queue, UsedMB, LimitMB, PendingMB, and
	// ResourceType, UsedAmount and LimitAmount.
	EventWait

	// EventGrant (RM): a container is allocated. A container, VCores, Attempt, Priority, IsAM.
	EventGrant
	// EventFree (RM): a container no longer counts towards its queue's usage. A container, Cause.
	EventFree
	// EventRecover (RM): a container of an earlier epoch is recovered. As EventGrant.
	EventRecover
	// EventReserve (RM): App, Node, MemoryMB.
	EventReserve
	// EventUnreserve (RM): App, Node, MemoryMB.
	EventUnreserve
	// EventWarn (RM): a container is marked for preemption. A container, PreemptionReason, ForApp, ForQueue,
	// GracePeriod, ReservedMB, RetainedMB.
	EventWarn
	// EventWithdraw (RM): the preemption mark is removed. A container.
	EventWithdraw
	// EventKillable (RM): lazy preemption may now kill the container at any time. As EventWarn.
	EventKillable
	// EventKill (RM): preemption kills the container. As EventWarn. EventFree follows.
	EventKill

	// EventLaunch (NM): a container starts. A container, VCores, IsAM, IsReusable.
	EventLaunch
	// EventHold (NM): a launch is queued until the node has enough free memory. A container.
	EventHold
	// EventExit (NM): a launched container exits. A container, Cause.
	EventExit

	// EventResume (NM): a task that supports checkpoints starts to work. A task, Progress.
	EventResume
	// EventSave (NM): a checkpoint starts. A task, Progress.
	EventSave
	// EventCheckpoint (store): the checkpoint is persisted. A task, Progress.
	EventCheckpoint
	// EventWork (NM): a task attempt ends. A task, Cause, StartProgress, Progress, Overhead.
	EventWork
	// EventDone (AM): the AM accepts a task's result. App, Attempt, Stage, Task.
	EventDone
	// EventDiscard (AM): the AM discards a result, or the work beyond Progress. As EventDone, MemoryMB, Progress.
	EventDiscard

	// EventNodeUp (NM): the NodeManager starts. Node, Name, Rack, Label, MemoryMB, VCores, Recovered.
	EventNodeUp
	// EventNodeDown (NM): the NodeManager crashes. Node, Recovered.
	EventNodeDown
	// EventNodeJoin (RM): the node registers. Node, MemoryMB, VCores.
	EventNodeJoin
	// EventNodeLost (RM): the node is removed. Node.
	EventNodeLost
	// EventRMUp (RM): Epoch. A container of an earlier epoch counts towards no queue until its EventRecover.
	EventRMUp
	// EventRMDown (RM): the ResourceManager crashes.
	EventRMDown

	// EventQueue (RM): the metrics of a leaf queue changed. Queue, UsedMB, PendingMB, GuaranteeMB.
	EventQueue
	// EventFault (driver): a fault starts. Text, Until.
	EventFault
	// EventDrop (network): a message other than an idle heartbeat is dropped. Topic, Sender, Receiver.
	EventDrop
	// EventEnd (driver): the run ends. Outcome; for a livelock, Text describes the loop.
	EventEnd
	// EventGap (runtime): the events of a lost process are missing. Text, Since, Until.
	EventGap
	// EventAddApps (driver): a user adds applications to the run. Text, their description in a scenario's syntax.
	EventAddApps
	// EventAddNodes (driver): a user adds nodes to the run. As EventAddApps.
	EventAddNodes
	// EventTaskStart (NM): a task attempt starts in a reusable container. A task. In any other container, the task
	// attempt starts with EventLaunch.
	EventTaskStart
	// EventPanic (runtime): a role of a live run panics, and so crashes. Sender is that role; Text.
	EventPanic
	// EventOverload (runtime): the roles of a live run were too late for its results to be trusted. Text. EventEnd
	// follows.
	EventOverload
)

var eventNames = [...]string{
	"none", "submit", "accept", "reject", "start", "attempt-end", "finish", "wait",
	"grant", "free", "recover", "reserve", "unreserve", "warn", "withdraw", "killable", "kill",
	"launch", "hold", "exit",
	"resume", "save", "checkpoint", "work", "done", "discard",
	"node-up", "node-down", "node-join", "node-lost", "rm-up", "rm-down",
	"queue", "fault", "drop", "end", "gap", "add-apps", "add-nodes", "task-start",
	"panic", "overload",
}

func (k EventKind) String() string { return lookupEnumName(eventNames[:], k) }

// ListEventNames returns the names of the event kinds.
func ListEventNames() []string { return slices.Clone(eventNames[1:]) }

// Event is one record of the journal. Kind determines which fields are set.
type Event struct {
	Time          Time // Set by the runtime.
	Container     ContainerID
	MemoryMB      int64
	VCores        int64
	StartProgress Duration // The task's completed work when the task attempt started.
	Progress      Duration // The task's completed work, measured on a node of normal speed.
	Overhead      Duration // The time that the task attempt spent saving and restoring checkpoints.
	App           AppID
	Node          NodeID
	Attempt       uint32
	Stage         uint32
	Task          uint32
	Priority      int32
	Cause         Cause
	Kind          EventKind
	IsAM          bool // The container runs the ApplicationMaster.
	IsReusable    bool // The container keeps running after its tasks end.

	// EventDetail is nil in the frequent kinds, which use none of its fields and so allocate nothing.
	*EventDetail
}

// EventDetail holds the fields of an [Event] that only infrequent kinds set.
type EventDetail struct {
	Name    string // Of the application or the node.
	Queue   string
	User    string
	Text    string // Diagnostics, or the description of a fault or gap.
	Rack    string
	Label   string
	Outcome string // One of the Outcome constants.

	UsedMB      int64
	PendingMB   int64
	LimitMB     int64 // The limit that keeps the request pending.
	GuaranteeMB int64

	// ResourceType names the resource type that keeps the request pending, and is empty for memory. UsedAmount and
	// LimitAmount are UsedMB and LimitMB in that type.
	ResourceType            string
	UsedAmount, LimitAmount int64

	Since Time // The start of a wait or a gap.
	Until Time // The end of a fault or a gap; Never for a permanent fault.
	Epoch uint32

	ForQueue    string   // The queue that benefits from the preemption.
	ForApp      AppID    // The application that benefits, if the policy selects one.
	GracePeriod Duration // From the preemption mark to the earliest kill.
	ReservedMB  int64    // The memory that is reserved for ForApp on the node.
	RetainedMB  int64    // The usage below which the policy does not take the victim's queue.

	Sender   Addr
	Receiver Addr
	Topic    Topic

	WaitReason       WaitReason
	PreemptionReason PreemptionReason
	Recovered        bool // The node's containers keep running across the NodeManager's restart.
}

// The outcomes with which a run ends.
const (
	OutcomeCompleted   = "completed"   // Every application has ended.
	OutcomeUntil       = "until"       // The scenario's time limit was reached.
	OutcomeStalled     = "stalled"     // No further progress is possible.
	OutcomeInterrupted = "interrupted" // The run was cancelled.
	OutcomeLivelock    = "livelock"    // Containers keep starting and ending, and no work is retained.
)

// IsProgressImpossible reports whether outcome means that the run's unfinished applications can never finish.
func IsProgressImpossible(outcome string) bool {
	return outcome == OutcomeStalled || outcome == OutcomeLivelock
}
