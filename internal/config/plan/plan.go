// Package plan defines the input of the runtimes: a scenario that has been parsed and validated, with every name
// resolved to an ID. A Plan is immutable, so concurrent runs can share it.
//
// It may import only the core packages, so a runtime does not depend on any parser.
package plan

import (
	"github.com/yarnlab/yarnlab/actors/am"
	"github.com/yarnlab/yarnlab/actors/rm"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Plan contains all input that determines the result of a run.
type Plan struct {
	Name string
	Seed uint64
	// EndTime is the time limit of the run. With messages.Never, the run continues until every application has
	// finished or no further progress is possible.
	EndTime messages.Time
	Hadoop  *HadoopSettings
	Labels  []Label
	Nodes   []Node     // Nodes[i] has ID i+1.
	Apps    []*am.Spec // Apps[i] has ID i+1. Sorted by SubmitTime, except for those added during a run.
	Network Network
	Faults  []Fault // Sorted by StartTime.

	// Kinds holds the custom kinds of ApplicationMaster, which added applications may use too.
	Kinds map[string]am.Kind

	// OutOfBandHeartbeats makes each node send a heartbeat as soon as a container ends.
	OutOfBandHeartbeats bool
	// StorageBandwidthMB is the bandwidth of the checkpoint storage in MiB per second, or 0 for no limit.
	StorageBandwidthMB int64
	// ObservedJobTimes has the positive job times on a real cluster, by application name. Results are compared with
	// them, and no role reads them.
	ObservedJobTimes map[string]messages.Duration
}

// FindEffectiveSettings returns the Hadoop settings of the last queue refresh at or before now, or the initial
// settings if there is no such refresh.
func (p *Plan) FindEffectiveSettings(now messages.Time) *HadoopSettings {
	settings := p.Hadoop
	for i := range p.Faults {
		fault := &p.Faults[i]
		if fault.Kind == FaultRefreshQueues && fault.StartTime <= now {
			settings = fault.Hadoop
		}
	}
	return settings
}

// ComputeLastChangeTime returns the last time at which a submission, a joining node or a fault changes the cluster. A
// permanent crash or network fault has its last effect when the ResourceManager expires the roles that it disconnects.
func (p *Plan) ComputeLastChangeTime() messages.Time {
	lastTime := ComputeLastArrivalTime(p.Apps, p.Nodes)
	for i := range p.Faults {
		switch fault := &p.Faults[i]; {
		case fault.EndTime < messages.Never:
			lastTime = max(lastTime, fault.EndTime)
		case fault.Kind == FaultCrash || fault.Kind == FaultPartition || fault.Kind == FaultNetwork:
			lastTime = max(lastTime, fault.StartTime+p.Hadoop.MaxExpiryDelay())
		default:
			lastTime = max(lastTime, fault.StartTime)
		}
	}
	return lastTime
}

// BuildIdleCluster returns the scheduler of settings with all nodes and no application, for queries about the
// configuration. It cannot allocate containers.
func (p *Plan) BuildIdleCluster(settings *HadoopSettings) *scheduler.ClusterState {
	cluster := scheduler.NewClusterState(settings.Common, 0, nil)
	settings.Scheduler.NewScheduler(cluster)
	for _, label := range p.Labels {
		cluster.AddLabel(label.Name, label.Exclusive)
	}
	for i, node := range p.Nodes {
		cluster.AddNode(scheduler.NodeSpec{
			ID:         messages.NodeID(i + 1),
			Name:       node.Name,
			Rack:       node.Rack,
			Capability: node.Capability,
			Label:      node.Label,
		})
	}
	return cluster
}

// FormatAddress returns the name of the node or application at address. For other roles it returns address.String().
func (p *Plan) FormatAddress(address messages.Addr) string {
	switch address.Role {
	case messages.RoleNM:
		return p.Nodes[address.ID-1].Name
	case messages.RoleAM:
		return p.Apps[address.ID-1].Name
	}
	return address.String()
}

// Label is a node label, which defines a partition of the cluster.
type Label = rm.NodeLabel

// Node describes one NodeManager host.
type Node struct {
	Name, Rack, Label string
	Capability        messages.Resources
	JoinTime          messages.Time // The time at which its NodeManager starts.
}

// Network describes the delay, loss and duplication of messages between roles. Every message takes at least 1 ms.
type Network struct {
	Latency              messages.Duration
	Jitter               messages.Duration // Maximum random delay added to Latency. It can reorder messages.
	DropProbability      float64
	DuplicateProbability float64
}

// ComputeLastArrivalTime returns the latest submit time of apps or join time of nodes.
func ComputeLastArrivalTime(apps []*am.Spec, nodes []Node) (lastTime messages.Time) {
	for _, app := range apps {
		lastTime = max(lastTime, app.SubmitTime)
	}
	for i := range nodes {
		lastTime = max(lastTime, nodes[i].JoinTime)
	}
	return lastTime
}
