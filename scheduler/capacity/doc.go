// Package capacity implements YARN's Capacity Scheduler. It makes the same decisions as Hadoop 3.5.0, including
// Hadoop's rounding and its known defects.
//
// Queues form a tree, and applications run in its leaves. Each queue has a guarantee (Hadoop's effective capacity) and
// a maximum in every partition (effectivecapacity.go). An application must pass these checks, in order:
//
//	mappingrules.go, admission.go   queue placement, ACLs, queue state and maximum-applications
//	maxparallelapps.go              max-parallel-apps
//	amlimit.go                      the limit on ApplicationMaster (AM) resources
//
// Each node heartbeat (allocate.go) then runs a depth-first search of the tree (search.go):
//
//	queueorder.go    orders child queues, the lowest used capacity first
//	queuelimit.go    skips queues at their maximum
//	apporder.go      orders the applications of a leaf queue
//	userlimit.go     skips applications whose user is over the user limit
//	locality.go      applies delay scheduling to each request
//	reservation.go   decides whether to allocate a container or to reserve the node
//
// A search yields at most one proposal, which is validated again and committed to the [scheduler.ClusterState]. The
// usage of queues and users is updated from the observer callbacks (usage.go).
//
// Of this module, the package may import only scheduler and messages. It uses no goroutines, clock or I/O.
package capacity

import "github.com/yarnlab/yarnlab/messages"

// Resources is a resource vector: an amount of each resource type.
type Resources = messages.Resources
