package factory

import (
	"github.com/yarnlab/yarnlab/actors"
	"github.com/yarnlab/yarnlab/actors/nm"
	"github.com/yarnlab/yarnlab/internal/config/plan"
	"github.com/yarnlab/yarnlab/messages"
)

var heartbeatOffsetKey = actors.KeyOf("heartbeat phase")

// NewNodeManagerConfig returns the configuration of nodeID, including the slowdowns and task failures that affect it.
func (f *RoleFactory) NewNodeManagerConfig(nodeID messages.NodeID) nm.Config {
	node := &f.Plan().Nodes[nodeID-1]
	interval := f.plan.Hadoop.NodeHeartbeatInterval
	randomValue := actors.ComputeRandomValue(f.plan.Seed, heartbeatOffsetKey.DeriveKey(uint64(nodeID)))
	config := nm.Config{
		ID:                      nodeID,
		Name:                    node.Name,
		Rack:                    node.Rack,
		Label:                   node.Label,
		Capability:              node.Capability,
		JoinTime:                node.JoinTime,
		HeartbeatInterval:       interval,
		HeartbeatOffset:         actors.SampleUniform(randomValue, 0, interval-1),
		OutOfBandHeartbeats:     f.plan.OutOfBandHeartbeats,
		ContainerExpiryInterval: f.plan.Hadoop.ContainerExpiryInterval,
		SkipIdleHeartbeats:      f.options.SkipIdleNodeHeartbeats,
	}
	for i := range f.plan.Faults {
		fault := &f.plan.Faults[i]
		targetsNode := plan.MatchesAddress(fault.Targets, messages.NMAddr(nodeID))
		switch {
		case fault.Kind == plan.FaultCrash && targetsNode:
			// Synthesized heartbeats would continue during the outage.
			config.SkipIdleHeartbeats = false
		case fault.Kind == plan.FaultSlowdown && targetsNode:
			slowdown := nm.Slowdown{StartTime: fault.StartTime, EndTime: fault.EndTime, Factor: fault.SlowdownFactor}
			config.Slowdowns = append(config.Slowdowns, slowdown)
		case fault.Kind == plan.FaultTaskFailure:
			config.TaskFailures = appendTaskFailures(config.TaskFailures, fault, targetsNode)
		}
	}
	return config
}

// appendTaskFailures appends the effect of fault on one node. If targetsNode is set, the fault affects every task on
// the node. Otherwise it affects only the tasks of the applications in fault.Targets.
func appendTaskFailures(failures []nm.TaskFailure, fault *plan.Fault, targetsNode bool) []nm.TaskFailure {
	failure := nm.TaskFailure{StartTime: fault.StartTime, EndTime: fault.EndTime, Probability: fault.FailureProbability}
	if targetsNode {
		return append(failures, failure)
	}
	for _, target := range fault.Targets {
		if target.Role == messages.RoleAM {
			failure.App = target.AppID()
			failures = append(failures, failure)
		}
	}
	return failures
}
