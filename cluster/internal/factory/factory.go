// Package factory constructs the roles of a plan, so that the simulator and the live runtime host identical roles.
//
// # Additions
//
// Applications and nodes can be added to a run in progress. A runtime does it in these steps:
//
//  1. The process of the driver resolves the user's text to a [plan.Addition] with a scenario.Extender, which assigns
//     the ids. A role in that process, such as an autoscaler, builds one itself, with the next free ids of
//     [RoleFactory.Plan].
//  2. Every process calls [RoleFactory.ApplyAddition] with the additions in order. A process that starts late first
//     applies all earlier ones. [RoleFactory.Validator] then accepts the new addresses. Roles retransmit their
//     requests, so a message that overtakes its addition may be discarded.
//  3. The process that hosts an added node delivers [actors.Start] to it.
//  4. The driver receives the result of [NewDriverAddition]. It journals the addition and submits the applications.
//
// It may import the role packages and plan, and no runtime.
package factory

import (
	"sync/atomic"

	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/driver"
	"github.com/yarnlab/yarnlab/actors/nm"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/actors/store"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

// Options holds the settings that come from the runtime and not from the plan.
type Options struct {
	// Disk, if not nil, persists the store's state.
	Disk store.WriteAheadLog
	// DecisionObserver, if not nil, receives the ResourceManager's inputs and decisions.
	DecisionObserver rm.DecisionObserver
	// SkipIdleNodeHeartbeats makes the nodes that never crash omit heartbeats without container status updates.
	SkipIdleNodeHeartbeats bool
	// SkipIdleAMHeartbeats makes the ApplicationMasters omit idle allocate requests.
	SkipIdleAMHeartbeats bool
	// KeepRunning makes only the time limit or an interrupt end the run, so that an idle cluster waits for additions.
	KeepRunning bool
}

// RoleFactory constructs the roles of one run. It is safe for concurrent use.
type RoleFactory struct {
	plan        *plan.Plan // The plan at the start of the run.
	currentPlan atomic.Pointer[plan.Plan]
	options     Options
}

// New returns a factory for the roles of runPlan.
func New(runPlan *plan.Plan, options Options) *RoleFactory {
	f := &RoleFactory{plan: runPlan, options: options}
	f.currentPlan.Store(runPlan.CopyForAdditions())
	return f
}

// InitialAddresses returns the roles that receive [actors.Start] at time zero. The driver is last, so that nodes
// register before the first submission. An ApplicationMaster is not listed; it is constructed on its first message.
// Nor is an added node.
func (f *RoleFactory) InitialAddresses() []messages.Addr {
	addresses := []messages.Addr{messages.StoreAddr, messages.RMAddr}
	for i := range f.plan.Nodes {
		addresses = append(addresses, messages.NMAddr(messages.NodeID(i+1)))
	}
	return append(addresses, messages.DriverAddr)
}

// NewRole constructs the role at address, which must exist in [RoleFactory.Plan].
func (f *RoleFactory) NewRole(address messages.Addr) actors.Role {
	switch address.Role {
	case messages.RoleDriver:
		return driver.New(f.newDriverConfig())
	case messages.RoleStore:
		stateStore := store.New(f.options.Disk)
		stateStore.SetBandwidth(f.plan.StorageBandwidthMB)
		return stateStore
	case messages.RoleRM:
		return rm.New(f.newResourceManagerConfig())
	case messages.RoleNM:
		return nm.New(f.NewNodeManagerConfig(address.NodeID()))
	default:
		return am.New(f.newApplicationMasterConfig(address.AppID()))
	}
}

func (f *RoleFactory) newResourceManagerConfig() rm.Config {
	config := f.plan.Hadoop.RM
	config.Observer = f.options.DecisionObserver
	config.SkipsIdleHeartbeats = func(id messages.NodeID) bool { return f.NewNodeManagerConfig(id).SkipIdleHeartbeats }
	config.Labels = f.plan.Labels
	config.Refreshes = nil
	for i := range f.plan.Faults {
		if fault := &f.plan.Faults[i]; fault.Kind == plan.FaultRefreshQueues {
			refresh := rm.QueueRefresh{Time: fault.StartTime, Policies: fault.Hadoop.Policies}
			config.Refreshes = append(config.Refreshes, refresh)
		}
	}
	return config
}

func (f *RoleFactory) newApplicationMasterConfig(appID messages.AppID) am.Config {
	return am.Config{
		ID:                 appID,
		Spec:               f.Plan().Apps[appID-1],
		HeartbeatInterval:  f.plan.Hadoop.AMHeartbeatInterval,
		ExpiryInterval:     f.plan.Hadoop.AMExpiryInterval,
		SkipIdleHeartbeats: f.options.SkipIdleAMHeartbeats,
		LocateNode:         f.locateNode,
	}
}

func (f *RoleFactory) locateNode(nodeID messages.NodeID) am.Location {
	node := &f.Plan().Nodes[nodeID-1]
	return am.Location{Node: node.Name, Rack: node.Rack}
}
