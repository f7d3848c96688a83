package gateway_test

import (
	"fmt"
	"net"
	"slices"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/yarnlab/yarnlab/cluster/internal/gateway"
	"github.com/yarnlab/yarnlab/cluster/internal/hadooprpc"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/internal/testutil"
)

const smallScenario = "testdata/small-cluster.yaml"

// callMethod makes one call on a new connection.
func callMethod(address, protocol string, token *pb.Token, method string, request, response proto.Message) error {
	socket := testutil.Must(net.Dial("tcp", address))
	defer socket.Close()
	client, err := hadooprpc.NewClient(socket, protocol, "alice", token)
	if err != nil {
		return err
	}
	return client.CallMethod(method, request, response)
}

func (c *testCluster) callRM(method string, request, response proto.Message) error {
	return callMethod(c.Address, gateway.ClientProtocol, nil, method, request, response)
}

func newResource(memoryMB int64) *pb.Resource {
	return &pb.Resource{Memory: &memoryMB, VirtualCores: new(int32(1))}
}

// newSubmission returns a submission to queue a whose AM runs command, or is unmanaged if command is empty.
func (c *testCluster) newSubmission(command string) *pb.SubmitApplicationRequest {
	var created pb.GetNewApplicationResponse
	requireNoError(c.t, c.callRM("getNewApplication", &emptypb.Empty{}, &created))
	return &pb.SubmitApplicationRequest{ApplicationSubmissionContext: &pb.ApplicationSubmissionContext{
		ApplicationId:   created.ApplicationId,
		Queue:           new("a"),
		Resource:        newResource(1024),
		UnmanagedAm:     new(command == ""),
		AmContainerSpec: &pb.ContainerLaunchContext{Command: []string{command}},
	}}
}

func (c *testCluster) submitApp(request *pb.SubmitApplicationRequest) *pb.ApplicationId {
	requireNoError(c.t, c.callRM("submitApplication", request, &emptypb.Empty{}))
	return request.ApplicationSubmissionContext.ApplicationId
}

func (c *testCluster) waitForState(id *pb.ApplicationId, state pb.YarnApplicationState) *pb.ApplicationReport {
	c.t.Helper()
	var response pb.GetApplicationReportResponse
	waitUntil(c.t, "the application is "+state.String(), func() bool {
		request := &pb.GetApplicationReportRequest{ApplicationId: id}
		requireNoError(c.t, c.callRM("getApplicationReport", request, &response))
		return response.ApplicationReport.GetYarnApplicationState() == state
	})
	return response.ApplicationReport
}

// fakeAM is an unmanaged ApplicationMaster that keeps everything that it receives.
type fakeAM struct {
	*testCluster
	id         *pb.ApplicationId
	token      *pb.Token
	responseID int32
	received   pb.AllocateResponse // All responses, merged.
}

func (c *testCluster) startFakeAM() *fakeAM {
	am := &fakeAM{testCluster: c, id: c.submitApp(c.newSubmission(""))}
	am.token = c.waitForState(am.id, pb.YarnApplicationState_ACCEPTED).AmRmToken
	requireNoError(c.t, am.registerAM())
	return am
}

func (a *fakeAM) callScheduler(method string, request, response proto.Message) error {
	return callMethod(a.Address, gateway.AMProtocol, a.token, method, request, response)
}

func (a *fakeAM) registerAM() error {
	a.responseID = 0
	return a.callScheduler("registerApplicationMaster", &emptypb.Empty{}, &emptypb.Empty{})
}

func (a *fakeAM) callAllocate(request *pb.AllocateRequest) error {
	request.ResponseId = new(a.responseID)
	var response pb.AllocateResponse
	err := a.callScheduler("allocate", request, &response)
	if err == nil {
		a.responseID = response.GetResponseId()
		proto.Merge(&a.received, &response)
	}
	return err
}

func (a *fakeAM) allocateUntil(description string, condition func() bool) {
	a.t.Helper()
	waitUntil(a.t, description, func() bool {
		requireNoError(a.t, a.callAllocate(&pb.AllocateRequest{}))
		return condition()
	})
}

func newAsk(count int32, memoryMB, allocationRequestID int64) *pb.AllocateRequest {
	return &pb.AllocateRequest{Ask: []*pb.ResourceRequest{{
		Priority:            &pb.Priority{Priority: new(int32(0))},
		ResourceName:        new("*"),
		Capability:          newResource(memoryMB),
		NumContainers:       &count,
		AllocationRequestId: &allocationRequestID,
	}}}
}

// acquireContainers returns count new containers of 1 GiB.
func (a *fakeAM) acquireContainers(count int) []*pb.Container {
	oldCount := len(a.received.AllocatedContainers)
	requireNoError(a.t, a.callAllocate(newAsk(int32(count), 1024, 0)))
	a.allocateUntil("the containers arrive", func() bool {
		return len(a.received.AllocatedContainers) == oldCount+count
	})
	return a.received.AllocatedContainers[oldCount:]
}

func (a *fakeAM) callNode(container *pb.Container, method string, request, response proto.Message) error {
	tokens := a.received.NmTokens
	index := slices.IndexFunc(tokens, func(t *pb.NMToken) bool { return proto.Equal(t.NodeId, container.NodeId) })
	address := fmt.Sprintf("%s:%d", container.NodeId.GetHost(), container.NodeId.GetPort())
	return callMethod(address, gateway.ContainerManagerProtocol, tokens[index].Token, method, request, response)
}

func newStartRequest(container *pb.Container, command string) *pb.StartContainersRequest {
	return &pb.StartContainersRequest{StartContainerRequest: []*pb.StartContainerRequest{{
		ContainerToken:         container.ContainerToken,
		ContainerLaunchContext: &pb.ContainerLaunchContext{Command: []string{command}},
	}}}
}

func (a *fakeAM) startContainer(container *pb.Container, command string) {
	a.t.Helper()
	var response pb.StartContainersResponse
	requireNoError(a.t, a.callNode(container, "startContainers", newStartRequest(container, command), &response))
	if len(response.SucceededRequests) != 1 {
		a.t.Fatalf("the launch failed: %v", &response)
	}
}

// assertExitStatus waits for the completion of container, which must be reported once.
func (a *fakeAM) assertExitStatus(container *pb.Container, expected int32) *pb.ContainerStatus {
	a.t.Helper()
	var statuses []*pb.ContainerStatus
	a.allocateUntil("the container completes", func() bool {
		isOther := func(status *pb.ContainerStatus) bool { return !proto.Equal(status.ContainerId, container.Id) }
		statuses = slices.DeleteFunc(slices.Clone(a.received.CompletedContainerStatuses), isOther)
		return len(statuses) > 0
	})
	if len(statuses) != 1 || statuses[0].GetExitStatus() != expected {
		a.t.Errorf("expected one completion with status %d, actual %v", expected, statuses)
	}
	return statuses[0]
}
