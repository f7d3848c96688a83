package gateway

import (
	"cmp"
	"context"
	"errors"
	"math"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

func (g *Gateway) buildAMProtocol() hadooprpc.Protocol {
	return hadooprpc.Protocol{
		"registerApplicationMaster": newSessionHandler(g, g.registerApplicationMaster),
		"allocate":                  newSessionHandler(g, g.handleAllocate),
		"finishApplicationMaster":   newSessionHandler(g, g.finishApplicationMaster),
	}
}

// newSessionHandler returns a handler that calls handle for the attempt of the caller's token, one call at a time.
func newSessionHandler[Request any, RequestPointer interface {
	*Request
	proto.Message
}, Response proto.Message](g *Gateway, handle func(*attempt, RequestPointer) (Response, error)) hadooprpc.Handler {
	return hadooprpc.NewHandler(
		func(_ context.Context, caller *hadooprpc.Caller, request RequestPointer) (response Response, err error) {
			session, err := g.authenticateAttempt(caller, amrmTokenKind)
			if err != nil {
				return response, err
			}
			session.sessionMutex.Lock()
			defer session.sessionMutex.Unlock()
			return handle(session, request)
		})
}

func (g *Gateway) registerApplicationMaster(
	session *attempt, request *pb.RegisterApplicationMasterRequest,
) (*pb.RegisterApplicationMasterResponse, error) {
	if session.lastResponse != nil && !session.app.submission.GetUnmanagedAm() {
		return nil, hadooprpc.NewException(classInvalidAMCall,
			"Application Master is already registered : %s", session.app.hadoopID)
	}
	g.mutex.Lock()
	session.host = request.GetHost()
	session.rpcPort = request.GetRpcPort()
	session.trackingURL = request.GetTrackingUrl()
	if session.hasNMToken == nil {
		session.nodeUpdateCount = len(g.nodeUpdates)
	}
	maxAllocation := g.computeMaxAllocation()
	g.mutex.Unlock()
	result := g.callAdapter(session.app.id, session.number, &messages.RegisterMaster{})
	if result.err != nil {
		return nil, result.err
	}
	session.lastResponse = &pb.AllocateResponse{ResponseId: new(int32(0))}
	session.hasNMToken = map[messages.NodeID]bool{}
	return &pb.RegisterApplicationMasterResponse{
		MaximumCapability: g.encodeResource(maxAllocation),
		Queue:             &result.queue,
		ResourceTypes:     g.listResourceTypes(),
	}, nil
}

func (g *Gateway) finishApplicationMaster(
	session *attempt, request *pb.FinishApplicationMasterRequest,
) (*pb.FinishApplicationMasterResponse, error) {
	response := &pb.FinishApplicationMasterResponse{IsUnregistered: new(true)}
	if session.isUnregistered {
		return response, nil
	}
	if session.lastResponse == nil {
		return nil, errNotRegistered
	}
	g.mutex.Lock()
	session.finishRequest = request
	session.trackingURL = cmp.Or(request.GetTrackingUrl(), session.trackingURL)
	g.mutex.Unlock()
	finish := &messages.Finish{Cause: messages.Cause_FAILED, Diagnosis: truncateText(request.GetDiagnostics())}
	switch request.GetFinalApplicationStatus() {
	case pb.FinalApplicationStatus_APP_FAILED, pb.FinalApplicationStatus_APP_KILLED:
	default:
		finish.Cause = messages.Cause_DONE
	}
	err := g.callAdapter(session.app.id, session.number, finish).err
	session.isUnregistered = err == nil
	return response, err
}

func computeNextResponseID(responseID int32) int32 { return (responseID + 1) & math.MaxInt32 }

// handleAllocate applies each request once: a request that the client repeats gets the previous response.
func (g *Gateway) handleAllocate(session *attempt, request *pb.AllocateRequest) (*pb.AllocateResponse, error) {
	last := session.lastResponse
	switch {
	case last == nil:
		return nil, errNotRegistered
	case computeNextResponseID(request.GetResponseId()) == last.GetResponseId():
		return last, nil
	case request.GetResponseId() != last.GetResponseId():
		return nil, hadooprpc.NewException(classInvalidAMCall,
			"Invalid responseId in AllocateRequest: expected %d, got %d", last.GetResponseId(), request.GetResponseId())
	case session.isUnregistered:
		return &pb.AllocateResponse{ResponseId: last.ResponseId, Limit: g.encodeResource(messages.Resources{})}, nil
	}
	allocate, err := g.convertAllocateRequest(session, request)
	if err != nil {
		return nil, err
	}
	result := g.callAdapter(session.app.id, session.number, allocate)
	if errors.Is(result.err, errNotRegistered) {
		session.lastResponse = nil
	}
	if result.err != nil {
		return nil, result.err
	}
	if result.reply.Refusal != "" {
		return nil, hadooprpc.NewException(classInvalidResource, "Invalid resource request: %s", result.reply.Refusal)
	}
	session.lastResponse = g.buildAllocateResponse(session, &result)
	return session.lastResponse, nil
}

func (g *Gateway) convertAllocateRequest(session *attempt, request *pb.AllocateRequest) (*messages.Allocate, error) {
	if len(request.UpdateRequests)+len(request.SchedulingRequests) > 0 {
		return nil, hadooprpc.NewException(classYarn,
			"yarnlab does not support update_requests or scheduling_requests in allocate")
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	if progress := request.GetProgress(); progress >= 0 { // False for NaN.
		session.progress = min(progress, 1)
	}
	allocate := &messages.Allocate{}
	for _, ask := range request.Ask {
		capability, err := g.decodeResource(ask.Capability)
		if err != nil {
			return nil, err
		}
		key := schedulerKey{priority: ask.Priority.GetPriority(), allocationRequestID: ask.GetAllocationRequestId()}
		allocate.Asks = append(allocate.Asks, &messages.Ask{
			Priority: session.priorities.assignPriority(key),
			Place:    g.convertResourceName(ask.GetResourceName()),
			Count:    ask.GetNumContainers(),
			Size:     messages.NewSize(capability),
			Strict:   !ask.GetRelaxLocality(),
			Label:    ask.GetNodeLabelExpression(),
		})
	}
	for _, id := range request.Release {
		if decodeApplicationID(id.GetAppAttemptId().GetApplicationId()) != session.app.hadoopID {
			return nil, hadooprpc.NewException(classInvalidRelease, "cannot release a container of another application")
		}
		if record, err := g.findContainer(id); err == nil { // Hadoop, too, only logs an unknown container.
			allocate.Releases = append(allocate.Releases, record.id)
		}
	}
	for _, name := range request.BlacklistRequest.GetBlacklistAdditions() {
		if name == anyResourceName {
			return nil, hadooprpc.NewException(classInvalidBlacklist, "Cannot add * to the blacklist!")
		}
		allocate.Avoid = append(allocate.Avoid, g.convertResourceName(name))
	}
	for _, name := range request.BlacklistRequest.GetBlacklistRemovals() {
		allocate.Allow = append(allocate.Allow, g.convertResourceName(name))
	}
	return allocate, nil
}

func (g *Gateway) buildAllocateResponse(session *attempt, result *callResult) *pb.AllocateResponse {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	reply := result.reply
	response := &pb.AllocateResponse{
		ResponseId:      new(computeNextResponseID(session.lastResponse.GetResponseId())),
		Limit:           g.encodeResource(messages.Resources{MemoryMB: reply.HeadroomMb, VCores: reply.HeadroomVcores}),
		NumClusterNodes: new(g.countNodes(pb.NodeState_NS_RUNNING)),
	}
	for _, grant := range reply.Grants {
		g.listenOnNode(grant.NodeID())
		record := g.acquireContainer(grant)
		response.AllocatedContainers = append(response.AllocatedContainers, g.encodeContainer(record))
		if !session.hasNMToken[grant.NodeID()] {
			session.hasNMToken[grant.NodeID()] = true
			response.NmTokens = append(response.NmTokens, g.issueNMToken(session, grant.NodeID()))
		}
	}
	for _, exit := range reply.Ended {
		status := g.buildCompletedStatus(session.app.containers[exit.Container], exit.Cause)
		response.CompletedContainerStatuses = append(response.CompletedContainerStatuses, status)
	}
	for _, update := range g.nodeUpdates[session.nodeUpdateCount:] {
		report := g.buildNodeReport(update.node, update.state)
		report.NodeUpdateType = pb.NodeUpdateType_NODE_UNUSABLE.Enum()
		if update.state == pb.NodeState_NS_RUNNING {
			report.NodeUpdateType = pb.NodeUpdateType_NODE_USABLE.Enum()
		}
		response.UpdatedNodes = append(response.UpdatedNodes, report)
	}
	session.nodeUpdateCount = len(g.nodeUpdates)
	if len(result.markedIDs) > 0 {
		response.Preempt = g.buildPreemptionMessage(session.app, result.markedIDs)
	}
	return response
}

// acquireContainer stores grant, which a role has received, in the record of its container.
func (g *Gateway) acquireContainer(grant *messages.Grant) *container {
	record := g.apps[messages.ExtractAppID(grant.Container)].ensureContainer(grant)
	record.grant = grant
	return record
}

func (g *Gateway) encodeContainer(record *container) *pb.Container {
	grant := record.grant
	key := record.attempt.priorities.findKey(grant.Priority)
	nodeAddress := g.formatNodeAddress(grant.NodeID())
	identifier := &pb.ContainerTokenIdentifier{
		ContainerId:     record.encodeID(),
		NmHostAddr:      &nodeAddress,
		AppSubmitter:    new(record.app.user),
		Resource:        g.encodeResource(grant.Size.ToResources()),
		ExpiryTimeStamp: g.convertToUnixTime(grant.GrantedAt + g.config.Plan.Hadoop.ContainerExpiryInterval),
		RmIdentifier:    new(g.config.StartTime.UnixMilli()),
		Priority:        &pb.Priority{Priority: &key.priority},
		CreationTime:    g.convertToUnixTime(grant.GrantedAt),
	}
	return &pb.Container{
		Id:                  identifier.ContainerId,
		NodeId:              g.encodeNodeID(grant.NodeID()),
		NodeHttpAddress:     &nodeAddress,
		Resource:            identifier.Resource,
		Priority:            identifier.Priority,
		AllocationRequestId: &key.allocationRequestID,
		ContainerToken:      g.issueToken(containerTokenKind, identifier, nodeAddress),
	}
}

func (g *Gateway) issueNMToken(session *attempt, nodeID messages.NodeID) *pb.NMToken {
	identifier := &pb.NMTokenIdentifier{
		AppAttemptId: session.app.hadoopID.encodeAttemptID(session.number),
		NodeId:       g.encodeNodeID(nodeID),
		AppSubmitter: new(session.app.user),
	}
	token := g.issueToken(nmTokenKind, identifier, g.formatNodeAddress(nodeID))
	return &pb.NMToken{NodeId: identifier.NodeId, Token: token}
}

// buildPreemptionMessage follows Hadoop's schedulers. The Fair Scheduler sends a strict contract. The Capacity
// Scheduler sends a negotiable one, which also states the amount as a number of containers of the minimum size.
func (g *Gateway) buildPreemptionMessage(owner *app, markedIDs []messages.ContainerID) *pb.PreemptionMessage {
	var containers []*pb.PreemptionContainer
	var totalMB int64
	for _, containerID := range markedIDs {
		record := owner.containers[containerID]
		containers = append(containers, &pb.PreemptionContainer{Id: record.encodeID()})
		totalMB += record.grant.Size.GetMemoryMb()
	}
	settings := g.config.Plan.Hadoop
	if _, isFair := settings.Scheduler.(*fair.Config); isFair {
		return &pb.PreemptionMessage{StrictContract: &pb.StrictPreemptionContract{Container: containers}}
	}
	minimumMB := max(settings.Common.MinimumAllocation.MemoryMB, 1)
	amount := &pb.ResourceRequest{
		Priority:      &pb.Priority{Priority: new(int32(-1))}, // Priority.UNDEFINED.
		ResourceName:  new(anyResourceName),
		Capability:    g.encodeResource(settings.Common.MinimumAllocation),
		NumContainers: new(int32((totalMB + minimumMB - 1) / minimumMB)),
	}
	return &pb.PreemptionMessage{Contract: &pb.PreemptionContract{
		Container: containers,
		Resource:  []*pb.PreemptionResourceRequest{{Resource: amount}},
	}}
}
