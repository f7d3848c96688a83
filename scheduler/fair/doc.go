// Package fair makes the same scheduling decisions as Hadoop's FairScheduler.
//
// Queues form a tree, and application attempts belong to its leaves. Both are schedulables
// (schedulable.go), with a weight, a demand and a fair share. While a schedulable can use a container,
// it is in a sorted candidate list of its parent (candidates.go). There are two entry points, which run
// independently:
//
//   - [Scheduler.RunPeriodicUpdate], by default every 500 ms, recomputes demands and fair shares
//     (update.go, fairshares.go). Between updates both are stale, as in Hadoop.
//   - [Scheduler.AllocateOnNode], on each node heartbeat, traverses the candidate lists from the root
//     (allocation.go). It allocates to the first attempt that satisfies the resource limits (limits.go)
//     and delay scheduling (locality.go).
//
// Fair shares do not determine the order of the candidates. They determine the ApplicationMaster limits
// and which attempts are starved (starvation.go). Only a starved attempt may reserve a node, or have
// containers preempted for it by package preemption/starvation.
//
// The package modifies only its [scheduler.ClusterState], and may import only scheduler and messages.
package fair

import "github.com/yarnlab/yarnlab/messages"

// Resources is a vector with one amount per resource type.
type Resources = messages.Resources
