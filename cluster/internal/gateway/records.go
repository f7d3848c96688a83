package gateway

import (
	"context"
	"sync"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/cluster/internal/launcher"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/results"
)

// app is the record of an emulated or a real application.
type app struct {
	id                messages.AppID
	hadoopID          applicationID
	name, user, queue string

	state                           pb.YarnApplicationState
	finalStatus                     pb.FinalApplicationStatus
	diagnostics                     string
	submitTime, launchTime, endTime messages.Time
	attempts                        []*attempt // attempts[i] has number i+1.
	isKillRequested                 bool
	usage                           usageIntegral
	// containers has those that are allocated. A real application also keeps the completed ones.
	containers map[messages.ContainerID]*container

	// The remaining fields are set only for a real application.
	submission     *pb.ApplicationSubmissionContext
	localizer      *launcher.Localizer
	processCount   int // Its containers whose process runs or waits for a slot.
	closingReport  results.HadoopApp
	releaseDelayMs int64 // The sum over closingReport.Released.
}

func (a *app) isReal() bool { return a.submission != nil }

func (a *app) hasEnded() bool { return a.finalStatus != pb.FinalApplicationStatus_APP_UNDEFINED }

// ensureAttempt returns the attempt with number, after creating it and all before it.
func (a *app) ensureAttempt(number uint32) *attempt {
	for len(a.attempts) < int(number) {
		created := &attempt{app: a, number: uint32(len(a.attempts) + 1), host: "N/A", rpcPort: -1}
		created.state = pb.YarnApplicationAttemptState_APP_ATTEMPT_SCHEDULED
		a.attempts = append(a.attempts, created)
	}
	return a.attempts[number-1]
}

func (a *app) ensureLastAttempt() *attempt { return a.ensureAttempt(uint32(max(len(a.attempts), 1))) }

// ensureContainer returns the record of an allocated container. The journal and the roles report it in either order.
func (a *app) ensureContainer(grant *messages.Grant) *container {
	record := a.containers[grant.Container]
	if record == nil {
		record = &container{id: grant.Container, app: a, attempt: a.ensureAttempt(grant.Attempt), grant: grant}
		a.containers[grant.Container] = record
	}
	if grant.Master {
		record.attempt.amContainer = record
	}
	return record
}

// attempt is the record of an application attempt.
type attempt struct {
	app                *app
	number             uint32
	state              pb.YarnApplicationAttemptState
	startTime, endTime messages.Time
	amContainer        *container

	// These are what a real ApplicationMaster has sent.
	host, trackingURL string
	rpcPort           int32
	progress          float32
	finishRequest     *pb.FinishApplicationMasterRequest
	priorities        priorityTable

	// sessionMutex serializes the attempt's calls to the ResourceManager, and guards the remaining fields. It is locked
	// before the gateway's mutex.
	sessionMutex    sync.Mutex
	lastResponse    *pb.AllocateResponse // Nil unless the ApplicationMaster is registered.
	isUnregistered  bool
	hasNMToken      map[messages.NodeID]bool
	nodeUpdateCount int // The length of the prefix of Gateway.nodeUpdates that it does not need.
}

// container is the record of a container.
type container struct {
	id      messages.ContainerID
	app     *app
	attempt *attempt
	// grant is complete once a role has reported it. Until then it has only the fields of the journal's event.
	grant *messages.Grant

	// The ResourceManager's view.
	isAllocated bool
	endTime     messages.Time
	cause       messages.Cause
	noticeTime  messages.Time // Of the current preemption notice, or 0.

	// The NodeManager's view of a real application's container.
	launchContext *pb.ContainerLaunchContext // Nil until the container is started.
	stopProcess   context.CancelCauseFunc    // Nil until it has a process.
	hasExited     bool
	exitCause     messages.Cause
	exitCode      int32  // Of a process that ended by itself.
	exitMessage   string // Why it failed.
}

// node is the record of a node.
type node struct {
	id                messages.NodeID
	name, rack, label string
	capability        messages.Resources
	state             pb.NodeState
	lastChangeTime    messages.Time

	isDown      bool
	isListening bool
	shufflePort int                                 // 0 until a container on the node needs the service.
	jobSecrets  map[*app][]byte                     // Of the shuffle service.
	running     map[messages.ContainerID]*container // The containers of real applications.
}

// nodeUpdate is a change of a node's state that ApplicationMasters are told of.
type nodeUpdate struct {
	node  *node
	state pb.NodeState
}

// usageIntegral sums an application's allocated resources over time.
type usageIntegral struct {
	current            messages.Resources
	lastTime           messages.Time
	memoryMs, vcoresMs int64
}

func (u *usageIntegral) addUsage(now messages.Time, change messages.Resources) {
	elapsed := max(now-u.lastTime, 0)
	u.memoryMs += u.current.MemoryMB * elapsed
	u.vcoresMs += u.current.VCores * elapsed
	u.lastTime += elapsed
	u.current = u.current.Add(change)
}

func (g *Gateway) ensureNode(nodeID messages.NodeID) *node {
	if g.nodes[nodeID] == nil {
		g.nodes[nodeID] = &node{id: nodeID}
	}
	return g.nodes[nodeID]
}

func (g *Gateway) findApp(id *pb.ApplicationId) (*app, error) {
	hadoopID := decodeApplicationID(id)
	if app := g.appsByHadoopID[hadoopID]; app != nil {
		return app, nil
	}
	return nil, hadooprpc.NewException(classAppNotFound, "Application with id '%s' doesn't exist in RM.", hadoopID)
}

func (g *Gateway) findAttempt(id *pb.ApplicationAttemptId) (*attempt, error) {
	app, err := g.findApp(id.GetApplicationId())
	if err != nil {
		return nil, err
	}
	if number := int(id.GetAttemptId()); 1 <= number && number <= len(app.attempts) {
		return app.attempts[number-1], nil
	}
	return nil, hadooprpc.NewException(classAttemptNotFound, "%s has no attempt %d", app.hadoopID, id.GetAttemptId())
}

func (g *Gateway) findContainer(id *pb.ContainerId) (*container, error) {
	attempt, err := g.findAttempt(id.GetAppAttemptId())
	if err != nil {
		return nil, err
	}
	containerID := messages.NewContainerID(attempt.app.id, uint32(id.GetId()>>containerEpochShift), uint32(id.GetId()))
	if record := attempt.app.containers[containerID]; record != nil && record.encodeID().GetId() == id.GetId() {
		return record, nil
	}
	return nil, hadooprpc.NewException(classNoSuchContainer, "%s has no container %d", attempt.app.hadoopID, id.GetId())
}
