package gateway

import (
	"context"
	"encoding/binary"
	"fmt"
	"net"
	"net/http"
	"sync"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/cluster/internal/shuffle"
	"github.com/yarnlab/yarnlab/messages"
)

func (g *Gateway) buildContainerManagerProtocol() hadooprpc.Protocol {
	return hadooprpc.Protocol{
		"startContainers":      hadooprpc.NewHandler(g.startContainers),
		"stopContainers":       hadooprpc.NewHandler(g.stopContainers),
		"getContainerStatuses": hadooprpc.NewHandler(g.getContainerStatuses),
	}
}

// listenOnNode serves the protocols at the address of nodeID. Only the nodes that a real application uses get a socket.
func (g *Gateway) listenOnNode(nodeID messages.NodeID) {
	node := g.ensureNode(nodeID)
	if node.isListening || !hasNodeAddresses || g.ctx.Err() != nil {
		return
	}
	listener, err := net.Listen("tcp", g.formatNodeAddress(nodeID))
	if err != nil {
		g.warnOnce(fmt.Sprintf("ApplicationMasters cannot reach %s: %v", node.name, err))
		return
	}
	node.isListening = true
	g.startGoroutine(func() { g.server.ServeListener(g.ctx, listener) })
}

// authorizeNodeCall returns the attempt of the caller's NMToken, if the caller may perform action.
func (g *Gateway) authorizeNodeCall(caller *hadooprpc.Caller, action string) (*attempt, error) {
	if err := g.requireOwner(caller, action); err != nil {
		return nil, err
	}
	return g.authenticateAttempt(caller, nmTokenKind)
}

// findOwnContainer returns the container with id, which must belong to the application of session.
func (g *Gateway) findOwnContainer(session *attempt, id *pb.ContainerId) (*container, error) {
	record, err := g.findContainer(id)
	if err == nil && record.app != session.app {
		return nil, hadooprpc.NewException(classYarn, "%s does not belong to %s", record, session.app.hadoopID)
	}
	return record, err
}

// runBatch calls handle concurrently for each index of ids, and divides ids by the result.
func runBatch(
	ids []*pb.ContainerId, handle func(index int) error,
) (succeeded []*pb.ContainerId, failed []*pb.ContainerExceptionMap) {
	errs := make([]error, len(ids))
	var calls sync.WaitGroup
	for i := range ids {
		calls.Go(func() { errs[i] = handle(i) })
	}
	calls.Wait()
	for i, err := range errs {
		if err == nil {
			succeeded = append(succeeded, ids[i])
		} else {
			failed = append(failed, encodeFailure(ids[i], err))
		}
	}
	return succeeded, failed
}

func encodeFailure(id *pb.ContainerId, err error) *pb.ContainerExceptionMap {
	exception := hadooprpc.ConvertToException(err)
	serialized := &pb.SerializedException{ClassName: &exception.ClassName, Message: &exception.Message, Trace: new("")}
	return &pb.ContainerExceptionMap{ContainerId: id, Exception: serialized}
}

func (g *Gateway) startContainers(
	_ context.Context, caller *hadooprpc.Caller, request *pb.StartContainersRequest,
) (*pb.StartContainersResponse, error) {
	session, err := g.authorizeNodeCall(caller, "launch a container")
	if err != nil {
		return nil, err
	}
	var ids []*pb.ContainerId
	for _, start := range request.StartContainerRequest {
		var identifier pb.ContainerTokenIdentifier
		err := proto.Unmarshal(start.ContainerToken.GetIdentifier(), &identifier)
		if err != nil || !g.secrets.IsTokenValid(containerTokenKind, start.ContainerToken) {
			return nil, hadooprpc.NewException(hadooprpc.InvalidTokenClass, "the container token is not valid")
		}
		ids = append(ids, identifier.ContainerId)
	}
	response := &pb.StartContainersResponse{}
	response.SucceededRequests, response.FailedRequests = runBatch(ids, func(index int) error {
		launchContext := request.StartContainerRequest[index].ContainerLaunchContext
		launch, err := g.prepareLaunch(session, ids[index], launchContext, response)
		if err != nil {
			return err
		}
		return g.callAdapter(session.app.id, launch.Grant.Attempt, launch).err
	})
	return response, nil
}

// prepareLaunch stores launchContext for the node's agent, and adds the shuffle port to response.
func (g *Gateway) prepareLaunch(
	session *attempt, id *pb.ContainerId, launchContext *pb.ContainerLaunchContext,
	response *pb.StartContainersResponse,
) (*messages.Launch, error) {
	g.mutex.Lock()
	defer g.mutex.Unlock()
	record, err := g.findOwnContainer(session, id)
	switch {
	case err != nil:
		return nil, err
	case launchContext == nil:
		return nil, hadooprpc.NewException(classYarn, "the request for %s has no launch context", record)
	case record.launchContext != nil:
		return nil, hadooprpc.NewException(classYarn, "Container %s already is running on this node!!", record)
	}
	node := g.ensureNode(record.grant.NodeID())
	for _, service := range launchContext.ServiceData {
		if err := g.registerShuffleJob(node, record.app, service); err != nil {
			return nil, err
		}
		response.ServicesMetaData = []*pb.StringBytesMap{{Key: service.Key, Value: node.encodeShufflePort()}}
	}
	record.launchContext = launchContext
	launch := &messages.Launch{Grant: record.grant}
	if g.config.TaskDuration > 0 {
		launch.Task = &messages.Task{WorkMs: g.config.TaskDuration, MemoryMb: record.grant.Size.GetMemoryMb()}
	}
	return launch, nil
}

func (g *Gateway) stopContainers(
	_ context.Context, caller *hadooprpc.Caller, request *pb.StopContainersRequest,
) (*pb.StopContainersResponse, error) {
	session, err := g.authorizeNodeCall(caller, "stop a container")
	if err != nil {
		return nil, err
	}
	response := &pb.StopContainersResponse{}
	response.SucceededRequests, response.FailedRequests = runBatch(request.ContainerId, func(index int) error {
		g.mutex.Lock()
		record, err := g.findOwnContainer(session, request.ContainerId[index])
		g.mutex.Unlock()
		if err != nil {
			return err
		}
		stop := &messages.Stop{Container: record.id, Cause: messages.Cause_STOPPED}
		return g.callAdapter(session.app.id, record.attempt.number, stop).err
	})
	return response, nil
}

func (g *Gateway) getContainerStatuses(
	_ context.Context, caller *hadooprpc.Caller, request *pb.GetContainerStatusesRequest,
) (*pb.GetContainerStatusesResponse, error) {
	session, err := g.authenticateAttempt(caller, nmTokenKind)
	if err != nil {
		return nil, err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	response := &pb.GetContainerStatusesResponse{}
	for _, id := range request.ContainerId {
		record, err := g.findOwnContainer(session, id)
		switch {
		case err != nil:
		case record.launchContext == nil:
			err = hadooprpc.NewException(classYarn, "Container %s is not handled by this NodeManager", record)
		case g.ensureNode(record.grant.NodeID()).isDown:
			err = errNodeUnreachable
		}
		if err != nil {
			response.FailedRequests = append(response.FailedRequests, encodeFailure(id, err))
			continue
		}
		status := g.buildCompletedStatus(record, record.exitCause)
		if !record.hasExited {
			status.State = pb.ContainerState_C_RUNNING.Enum()
			status.ExitStatus = new(int32(exitInvalid))
		}
		response.Status = append(response.Status, status)
	}
	return response, nil
}

// signalToContainer ends the container's process, which then counts as failed.
func (g *Gateway) signalToContainer(
	_ context.Context, caller *hadooprpc.Caller, request *pb.SignalContainerRequest,
) (*empty, error) {
	if err := g.requireOwner(caller, "signal a container"); err != nil {
		return nil, err
	}
	g.mutex.Lock()
	defer g.mutex.Unlock()
	record, err := g.findContainer(request.ContainerId)
	switch {
	case err != nil:
		return nil, err
	case record.stopProcess == nil:
		return nil, hadooprpc.NewException(classYarn, "%s has no process", record)
	case request.GetCommand() == pb.SignalContainerCommand_OUTPUT_THREAD_DUMP:
		return nil, hadooprpc.NewException(classYarn, "yarnlab does not support OUTPUT_THREAD_DUMP; use jstack")
	}
	record.killProcess(request.GetCommand() == pb.SignalContainerCommand_FORCEFUL_SHUTDOWN)
	return &empty{}, nil
}

// registerShuffleJob gives the node's shuffle service the job token in service, after starting it if necessary.
func (g *Gateway) registerShuffleJob(node *node, owner *app, service *pb.StringBytesMap) error {
	if service.GetKey() != shuffle.ServiceName {
		return hadooprpc.NewException(classInvalidAuxService, "The auxService:%s does not exist", service.GetKey())
	}
	token, err := hadooprpc.DecodeToken(service.Value)
	if err != nil {
		return fmt.Errorf("decoding the job token for %s: %w", shuffle.ServiceName, err)
	}
	if node.jobSecrets == nil {
		node.jobSecrets = map[*app][]byte{}
	}
	node.jobSecrets[owner] = token.Password
	if node.shufflePort != 0 || g.ctx.Err() != nil {
		return g.ctx.Err()
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(formatNodeHost(node.id), "0"))
	if err != nil {
		return err
	}
	node.shufflePort = listener.Addr().(*net.TCPAddr).Port
	findJob := func(jobID string) (shuffle.Job, bool) { return g.findShuffleJob(node, jobID) }
	server := &http.Server{Handler: shuffle.Handler{FindJob: findJob}, ReadHeaderTimeout: time.Minute}
	context.AfterFunc(g.ctx, func() { server.Close() })
	g.startGoroutine(func() { _ = server.Serve(listener) }) // It returns when the server is closed.
	return nil
}

func (g *Gateway) findShuffleJob(node *node, jobID string) (shuffle.Job, bool) {
	var id applicationID
	_, err := fmt.Sscanf(jobID, "job_%d_%d", &id.clusterTimestamp, &id.number)
	g.mutex.Lock()
	defer g.mutex.Unlock()
	owner := g.appsByHadoopID[id]
	secret, isRegistered := node.jobSecrets[owner]
	if err != nil || !isRegistered || node.isDown {
		return shuffle.Job{}, false
	}
	return shuffle.Job{Secret: secret, LocalDirectory: g.locateLocalDirectory(owner, node.id)}, true
}

func (n *node) encodeShufflePort() []byte {
	return binary.BigEndian.AppendUint32(nil, uint32(n.shufflePort))
}
