package scheduler

import (
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/internal/testutil"
	"github.com/yarnlab/yarnlab/messages"
)

// stubScheduler admits every application and implements no optional interface. The tests allocate and reserve
// directly.
type stubScheduler struct {
	Scheduler
	state *ClusterState
}

func (s *stubScheduler) AdmitApp(app *App, submission Submission) error {
	app.Queue = &QueueInfo{Path: "root.a", MaxAllocation: newCapability(4096)}
	return s.state.NormalizeAMRequest(app, submission, app.Queue)
}

type noOpListener struct{}

func (noOpListener) OnContainerAllocated(*Container)         {}
func (noOpListener) OnNodeReserved(*App, *Node, Resources)   {}
func (noOpListener) OnNodeUnreserved(*App, *Node, Resources) {}
func (noOpListener) KillKillableContainer(*Container, *App)  {}

// newCapability returns memoryMB and one vcore.
func newCapability(memoryMB int64) Resources { return Resources{MemoryMB: memoryMB, VCores: 1} }

// newStateWithRunningApp returns a cluster of one 8 GiB node, and an application with a 1 GiB AM container on it.
func newStateWithRunningApp() (*ClusterState, *Node, *App) {
	config := CommonConfig{
		MinimumAllocation:   newCapability(1024),
		IncrementAllocation: newCapability(1024),
		MaximumAllocation:   newCapability(8192),
	}
	state := NewClusterState(config, 1, noOpListener{})
	state.AttachScheduler(&stubScheduler{state: state})
	node := state.AddNode(NodeSpec{ID: 1, Name: "n1", Rack: "/r1", Capability: Resources{MemoryMB: 8192, VCores: 8}})
	app := testutil.Must(state.SubmitApp(Submission{ID: 1, AMResource: newCapability(1)}))
	state.StartAttempt(app, 1, true)
	state.AllocateContainer(app.PendingRequests()[0], node, OffSwitch, app.AMResource)
	return state, node, app
}

func TestCompletingUnacquiredContainerRestoresRequest(t *testing.T) {
	state, node, app := newStateWithRunningApp()
	capability := newCapability(1500)
	state.UpdateResourceRequests(app, []ResourceRequest{
		{Priority: 1, ResourceName: "n1", NumContainers: 1, Capability: capability},
		{Priority: 1, ResourceName: "/r1", NumContainers: 1, Capability: capability, RelaxLocalityDisabled: true},
		{Priority: 1, NumContainers: 1, Capability: capability},
	}, nil, nil)
	request := app.PendingRequests()[0]
	container := state.AllocateContainer(request, node, NodeLocal, request.Capability)
	if !app.PendingResources().IsZero() || request.NumResourceNames() != 0 {
		t.Fatalf("after allocation: %v pending and %d resource names, expected none",
			app.PendingResources(), request.NumResourceNames())
	}

	state.CompleteContainer(container)
	if actual := app.PendingResources(); actual != newCapability(2048) {
		t.Errorf("after completion: %v pending, expected 2048 MB and 1 vcore", actual)
	}
	if hostAsk := request.LookupPendingAsk(node.HostNameID); hostAsk.Count != 1 {
		t.Errorf("after completion: host ask %+v, expected Count 1", hostAsk)
	}
	if rackAsk := request.LookupPendingAsk(node.RackNameID); !rackAsk.RelaxLocalityDisabled {
		t.Errorf("after completion: rack ask %+v, expected RelaxLocalityDisabled", rackAsk)
	}
	if actual := node.Unallocated.MemoryMB; actual != 5120 {
		t.Errorf("after completion: %d MB unallocated, expected 5120", actual)
	}

	state.ReleaseNodeResources(container)
	if actual := node.Unallocated.MemoryMB; actual != 7168 {
		t.Errorf("after release: %d MB unallocated, expected 7168", actual)
	}
	if app.FindContainer(container.ID) != nil {
		t.Error("after release: FindContainer still returns the container")
	}
}

func TestFindContainerDistinguishesEpochs(t *testing.T) {
	state, node, app := newStateWithRunningApp()
	spec := ContainerSpec{ID: messages.NewContainerID(1, 0, 1), Resource: newCapability(1024)}
	recovered := state.RecoverContainer(app, node, spec)
	if app.FindContainer(recovered.ID) != recovered || app.FindContainer(app.AMContainer.ID) != app.AMContainer {
		t.Fatal("FindContainer does not distinguish container 1 of epoch 0 from container 1 of epoch 1")
	}
	state.ReleaseNodeResources(recovered)
	actual := slices.Collect(app.Containers())
	if len(actual) != 1 || app.FindContainer(app.AMContainer.ID) != actual[0] {
		t.Errorf("live containers are %v, expected only the AM container", actual)
	}
}

func TestEndAttemptRemovesRequestsReservationsAndBlacklist(t *testing.T) {
	state, node, app := newStateWithRunningApp()
	requests := []ResourceRequest{{Priority: 1, NumContainers: 3, Capability: newCapability(4096)}}
	state.UpdateResourceRequests(app, requests, []string{"/r1"}, nil)
	state.ReserveNode(app.PendingRequests()[0], node, newCapability(4096))
	state.ReleaseNodeResources(app.AMContainer)
	state.EndAttempt(app)
	if app.TotalUsage != (ResourceUsage{}) || node.Reservation != nil || app.IsNodeBlacklisted(node) {
		t.Errorf("usage %v, reservation %v, node blacklisted %t; expected zero, nil and false",
			app.TotalUsage, node.Reservation, app.IsNodeBlacklisted(node))
	}
}

func TestValidateResourceRequestsRejectsInvalidRequests(t *testing.T) {
	state, _, app := newStateWithRunningApp()
	for _, test := range []struct {
		request  ResourceRequest
		expected string
	}{
		{
			request:  ResourceRequest{Capability: newCapability(4097)},
			expected: "requested memory-mb 4097 exceeds the maximum allocation 4096; request a smaller container",
		},
		{
			request:  ResourceRequest{Capability: newCapability(-1)},
			expected: "requested memory-mb must not be negative, got -1",
		},
		{
			request:  ResourceRequest{Capability: newCapability(1), Label: "x"},
			expected: `node label "x" is requested, but yarn.node-labels.enabled is false`,
		},
	} {
		err := state.ValidateResourceRequests(app, []ResourceRequest{test.request})
		if err == nil || err.Error() != test.expected {
			t.Errorf("error is %v, expected %s", err, test.expected)
		}
	}
}

func TestMultiplyAndRoundDownMatchesHadoopRounding(t *testing.T) {
	if actual := MultiplyAndRoundDown(newCapability(81920), float64(float32(0.7))).MemoryMB; actual != 57343 {
		t.Errorf("70%% of 81920 MB is %d MB, expected 57343", actual)
	}
}

func TestACLMatchesUsersAndGroups(t *testing.T) {
	for text, expected := range map[string]bool{
		"*": true, "bo,ana": true, "bo staff": true, " staff": true,
		"staff": false, " ana": false, " ": false,
	} {
		if actual := ParseACL(text).IsUserAllowed("ana", []string{"staff"}); actual != expected {
			t.Errorf("ACL %q for user ana in group staff: allowed is %t, expected %t", text, actual, expected)
		}
	}
}

func TestOptionalInterfacesHaveSafeDefaults(t *testing.T) {
	state, node, _ := newStateWithRunningApp()
	state.AllocateOnTick()
	if actual := state.TickInterval(); actual != 0 {
		t.Errorf("TickInterval without a PeriodicAllocator: expected 0, actual %d", actual)
	}
	if !state.HasSchedulableWork() || !state.HasSchedulableWorkOnNode(node) {
		t.Error("expected a scheduler without an IdleDetector to always have schedulable work")
	}
}
