// Package scheduler holds the cluster state that the Capacity Scheduler and the Fair Scheduler share: nodes,
// partitions, applications, resource requests, containers and reservations.
//
// [ClusterState] makes no scheduling decisions. A [Scheduler] (package capacity or fair) attaches itself to it, is
// notified of every change, and handles a node heartbeat by calling [ClusterState.AllocateContainer] or
// [ClusterState.ReserveNode]:
//
//	ResourceManager
//	  │ SubmitApp, UpdateResourceRequests,    ▲ DecisionListener
//	  ▼ CompleteContainer, AllocateOnNode     │
//	ClusterState
//	  │ Scheduler, and the optional observers ▲ AllocateContainer, ReserveNode
//	  ▼                                       │
//	Scheduler
//
// Exported fields are read-only for other packages, unless the field's comment names a component that sets it.
//
// Of this module, the package may import only messages. It uses no goroutines, clock or I/O, and no decision depends on
// map iteration order.
package scheduler

import "github.com/yarnlab/yarnlab/messages"

// Resources is a resource vector: an amount of each resource type.
type Resources = messages.Resources
