package gateway_test

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/emptypb"

	"github.com/yarnlab/yarnlab/cluster"
	"github.com/yarnlab/yarnlab/cluster/internal/gateway"
	pb "github.com/yarnlab/yarnlab/cluster/internal/hadooprpc/hadooppb"
	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

func startSmallCluster(t *testing.T, options cluster.ServeOptions) *testCluster {
	t.Parallel()
	return startCluster(t, smallScenario, options)
}

// startSleeper starts a long process in container, and returns a function that reports whether it has ended.
func (a *fakeAM) startSleeper(container *pb.Container) (hasEnded func() bool) {
	path := filepath.Join(a.t.TempDir(), "pid")
	a.startContainer(container, `echo \$\$ >`+path+"; exec sleep 600")
	waitUntil(a.t, "the process starts", func() bool { return strings.HasSuffix(readFile(path), "\n") })
	pid := testutil.Must(strconv.Atoi(strings.TrimSpace(readFile(path))))
	return func() bool { return syscall.Kill(pid, 0) != nil }
}

func TestContainersEndWithHadoopsExitStatuses(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	containers := am.acquireContainers(5)
	am.startContainer(containers[0], "true")
	am.startContainer(containers[1], "echo broken ><LOG_DIR>/stderr; exit 7")
	hasStoppedEnded := am.startSleeper(containers[2])
	hasReleasedEnded := am.startSleeper(containers[3])
	hasLastEnded := am.startSleeper(containers[4])
	stop := &pb.StopContainersRequest{ContainerId: []*pb.ContainerId{containers[2].Id}}
	requireNoError(t, am.callNode(containers[2], "stopContainers", stop, &emptypb.Empty{}))
	requireNoError(t, am.callAllocate(&pb.AllocateRequest{Release: []*pb.ContainerId{containers[3].Id}}))

	am.assertExitStatus(containers[0], 0)
	assertContains(t, am.assertExitStatus(containers[1], 7).GetDiagnostics(), "broken", am.LogDirectory)
	am.assertExitStatus(containers[2], -105)
	am.assertExitStatus(containers[3], -100)
	waitUntil(t, "the processes end", func() bool { return hasStoppedEnded() && hasReleasedEnded() })

	finish := &pb.FinishApplicationMasterRequest{FinalApplicationStatus: pb.FinalApplicationStatus_APP_FAILED.Enum()}
	requireNoError(t, am.callScheduler("finishApplicationMaster", finish, &emptypb.Empty{}))
	report := am.waitForState(am.id, pb.YarnApplicationState_FINISHED)
	assertContains(t, report.GetFinalApplicationStatus().String(), "APP_FAILED")
	waitUntil(t, "the remaining process ends", hasLastEnded)
}

func TestAllocateFollowsHadoopsRules(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	assertContains(t, fmt.Sprint(am.callAllocate(newAsk(1, 1<<20, 0))), "InvalidResourceRequestException")
	requireNoError(t, am.callAllocate(newAsk(1, 1024, 1)))
	requireNoError(t, am.callAllocate(newAsk(1, 2048, 2)))
	am.allocateUntil("both containers arrive", func() bool { return len(am.received.AllocatedContainers) == 2 })
	for _, container := range am.received.AllocatedContainers {
		expectedMB := 1024 * container.GetAllocationRequestId()
		if container.Resource.GetMemory() != expectedMB || container.Priority.GetPriority() != 0 {
			t.Errorf("the container does not match its request: %v", container)
		}
	}
	var repeated pb.AllocateResponse
	requireNoError(t, am.callScheduler("allocate", &pb.AllocateRequest{ResponseId: new(am.responseID - 1)}, &repeated))
	if repeated.GetResponseId() != am.responseID || len(repeated.AllocatedContainers) == 0 {
		t.Errorf("expected the previous response, actual %v", &repeated)
	}
	am.responseID += 5
	assertContains(t, fmt.Sprint(am.callAllocate(&pb.AllocateRequest{})), "InvalidApplicationMasterRequestException")
}

func TestContainersSurviveAnRMRestartAndMessageLoss(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	requireNoError(t, am.Drop(0.2, messages.Never))
	container := am.acquireContainers(1)[0]
	gate := filepath.Join(t.TempDir(), "gate")
	am.startContainer(container, "until [ -e "+gate+" ]; do sleep 0.05; done")
	requireNoError(t, am.Crash(messages.RMAddr, 100))
	am.waitForEvents(messages.EventRMUp, 0, 2)
	assertContains(t, fmt.Sprint(am.callAllocate(&pb.AllocateRequest{})), "ApplicationMasterNotRegisteredException")
	requireNoError(t, am.registerAM())
	am.waitForEvents(messages.EventRecover, 1, 1)
	writeFile(t, gate, "")
	am.assertExitStatus(container, 0)
}

func TestLostNodeKillsTheProcessAndIsReported(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	container := am.acquireContainers(1)[0]
	hasEnded := am.startSleeper(container)
	requireNoError(t, am.Crash(messages.NMAddr(am.waitForEvents(messages.EventLaunch, 1, 1).Node), 100))
	am.assertExitStatus(container, -100)
	waitUntil(t, "the process ends", hasEnded)
	am.allocateUntil("the node is updated", func() bool { return len(am.received.UpdatedNodes) > 0 })
	if update := am.received.UpdatedNodes[0]; update.GetNodeState() != pb.NodeState_NS_LOST ||
		!proto.Equal(update.NodeId, container.NodeId) {
		t.Errorf("expected the loss of %v, actual %v", container.NodeId, update)
	}
}

func TestPreemptionContractDependsOnTheScheduler(t *testing.T) {
	for path, isStrict := range map[string]bool{smallScenario: false, "testdata/fair-cluster.yaml": true} {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			am := startCluster(t, path, cluster.ServeOptions{}).startFakeAM()
			am.acquireContainers(8)
			testutil.Must(am.AddApps("{queue: root.b, stages: [{tasks: 3}]}"))
			am.allocateUntil("a notice arrives", func() bool { return am.received.Preempt != nil })
			notice := am.received.Preempt
			marked := append(notice.StrictContract.GetContainer(), notice.Contract.GetContainer()...)
			if (notice.StrictContract != nil) != isStrict || (len(notice.Contract.GetResource()) == 0) != isStrict {
				t.Fatalf("expected a strict contract: %t, actual %v", isStrict, notice)
			}
			requireNoError(t, am.callAllocate(&pb.AllocateRequest{Release: []*pb.ContainerId{marked[0].Id}}))
			am.waitForEvents(messages.EventFree, 1, 1)
			report := am.stopCluster().HadoopApps[0]
			if report.Released != 1 || report.Notices == 0 || report.Killed != 0 {
				t.Errorf("expected one release after a notice, actual %+v", report)
			}
		})
	}
}

func TestFailingAMIsRetriedUpToItsOwnLimit(t *testing.T) {
	c := startSmallCluster(t, cluster.ServeOptions{})
	for maxAttempts, expected := range map[int32]int32{0: 2, 1: 1, 9: 2} {
		request := c.newSubmission("echo $CONTAINER_ID is broken; exit 5")
		request.ApplicationSubmissionContext.MaxAppAttempts = &maxAttempts
		report := c.waitForState(c.submitApp(request), pb.YarnApplicationState_FAILED)
		lastOutput := fmt.Sprintf("_%02d_%06d is broken", expected, expected)
		assertContains(t, report.GetDiagnostics(), "exitCode: 5", lastOutput)
	}
	request := c.newSubmission("true")
	request.ApplicationSubmissionContext.Queue = new("missing")
	assertContains(t, c.waitForState(c.submitApp(request), pb.YarnApplicationState_FAILED).GetDiagnostics(), "missing")
}

func TestProcessLimitDelaysContainersAndIsReported(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{MaxProcesses: 1}).startFakeAM()
	containers := am.acquireContainers(2)
	am.startSleeper(containers[0])
	am.startContainer(containers[1], "true")
	waitUntil(t, "the limit is reported", func() bool { return am.hasWarning("limit of 1 processes") })
	requireNoError(t, am.callAllocate(&pb.AllocateRequest{Release: []*pb.ContainerId{containers[0].Id}}))
	am.assertExitStatus(containers[1], 0)
}

func TestEmulatedTasksExecuteNoCommand(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{EmulatedTaskDuration: time.Millisecond}).startFakeAM()
	container := am.acquireContainers(1)[0]
	am.startContainer(container, "exit 1")
	am.assertExitStatus(container, 0)
	am.waitForEvents(messages.EventDone, 1, 1)
}

func TestRefreshQueuesReadsTheScenarioAgain(t *testing.T) {
	t.Parallel()
	path := writeFile(t, filepath.Join(t.TempDir(), "scenario.yaml"), readFile(smallScenario))
	c := startCluster(t, path, cluster.ServeOptions{})
	refreshQueues := func(replacements ...string) error {
		writeFile(t, path, strings.NewReplacer(replacements...).Replace(readFile(smallScenario)))
		return callMethod(c.Address, gateway.AdminProtocol, nil, "refreshQueues", &emptypb.Empty{}, &emptypb.Empty{})
	}
	assertContains(t, fmt.Sprint(refreshQueues("a: {capacity: 50", "a: {capacity: 99")), "Failed to re-init queues")
	requireNoError(t, refreshQueues("a: {capacity: 50", "a: {capacity: 75", "b: {capacity: 50", "b: {capacity: 25"))
	requireNoError(t, c.Crash(messages.RMAddr, 10))
	c.waitForEvents(messages.EventRMUp, 0, 2)
	var response pb.GetQueueInfoResponse
	requireNoError(t, c.callRM("getQueueInfo", &pb.GetQueueInfoRequest{QueueName: new("a")}, &response))
	if actual := response.QueueInfo.GetCapacity(); actual != 0.75 {
		t.Errorf("expected a capacity of 0.75, actual %v", actual)
	}
}

func TestAnotherOSUserCanOnlyRead(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	container := am.acquireContainers(1)[0]
	submission := am.newSubmission("true")
	unregisteredID := am.submitApp(am.newSubmission(""))
	testutil.RunAsAnotherUser(t, func() {
		none := &emptypb.Empty{}
		for _, err := range []error{
			am.callRM("submitApplication", submission, none),
			am.callRM("forceKillApplication", &pb.KillApplicationRequest{ApplicationId: am.id}, none),
			am.callRM("failApplicationAttempt", none, none),
			am.callRM("signalToContainer", none, none),
			callMethod(am.Address, gateway.AdminProtocol, nil, "refreshQueues", none, none),
			am.callNode(container, "startContainers", newStartRequest(container, "true"), none),
			am.callNode(container, "stopContainers", none, none),
		} {
			assertContains(t, fmt.Sprint(err), "AccessControlException", "uid 12345")
		}
		if report := am.waitForState(unregisteredID, pb.YarnApplicationState_ACCEPTED); report.AmRmToken != nil {
			t.Error("another user has received the AM's token")
		}
	})
}

func TestCallsNeedTheirTokens(t *testing.T) {
	am := startSmallCluster(t, cluster.ServeOptions{}).startFakeAM()
	container := am.acquireContainers(1)[0]
	none := &emptypb.Empty{}
	start := newStartRequest(container, "true")
	for _, err := range []error{
		callMethod(am.Address, gateway.AMProtocol, nil, "allocate", none, none),
		callMethod(am.Address, gateway.AMProtocol, am.received.NmTokens[0].Token, "allocate", none, none),
		callMethod(am.Address, gateway.ContainerManagerProtocol, nil, "startContainers", start, none),
	} {
		assertContains(t, fmt.Sprint(err), "AccessControlException")
	}
	other := am.startFakeAM()
	var response pb.StartContainersResponse
	requireNoError(t, other.callNode(other.acquireContainers(1)[0], "startContainers", start, &response))
	assertContains(t, fmt.Sprint(response.FailedRequests), "does not belong to")
	container.ContainerToken.Password[0]++
	assertContains(t, fmt.Sprint(am.callNode(container, "startContainers", start, none)), "InvalidToken")
}

func TestOwnerTokenIsRequiredWithoutPeerCredentials(t *testing.T) {
	c := startSmallCluster(t, cluster.ServeOptions{UseOwnerToken: true})
	err := c.callRM("submitApplication", c.newSubmission("true"), &emptypb.Empty{})
	assertContains(t, fmt.Sprint(err), "AccessControlException")
}

func TestAddedAppCannotImitateARealOne(t *testing.T) {
	c := startSmallCluster(t, cluster.ServeOptions{})
	appID := testutil.Must(c.AddApps("{kind: hadoop, queue: a}"))[0]
	assertContains(t, c.waitForEvents(messages.EventFinish, appID, 1).Text, "needs a real ApplicationMaster")
}

func TestClientConfigurationReplacesOnlyItsOwnFiles(t *testing.T) {
	directory := t.TempDir()
	options := cluster.ServeOptions{ClientConfigurationDirectory: directory}
	startSmallCluster(t, options).stopCluster()
	address := startCluster(t, smallScenario, options).Address
	assertContains(t, readFile(filepath.Join(directory, "yarn-site.xml")), address)
	path := writeFile(t, filepath.Join(directory, "yarn-site.xml"), "<configuration/>")
	scenario := testutil.Must(cluster.Load(cluster.Request{Path: smallScenario, AllowNoApps: true}))
	_, err := cluster.ServeHadoop(t.Context(), scenario, options)
	assertContains(t, fmt.Sprint(err, readFile(path)), "yarnlab did not write it", "<configuration/>")
}
