// Package proportional is the Capacity Scheduler's preemption policy. It selects the same containers as
// Hadoop's ProportionalCapacityPreemptionPolicy, including where that policy has defects.
//
// A round takes a snapshot of the active queues (snapshot.go) and runs up to five selectors on it
// (round.go). They share one limit on the total preempted, and each sees the selections of the earlier ones:
//
//  1. QueuePriorityContainerCandidateSelector (queuepriorityselector.go) frees reserved nodes for queues
//     with a higher priority.
//  2. ReservedContainerCandidatesSelector (reservedselector.go) frees reserved nodes by preempting from
//     queues above their ideal shares.
//  3. FifoCandidatesSelector (fifoselector.go) preempts the newest containers of those queues, on any node.
//     It is the only selector that is enabled by default.
//  4. FifoCandidatesSelector again, with ideal shares that balance the queues above their guarantees.
//  5. IntraQueueCandidatesSelector (intraqueueselector.go) preempts between the users and applications of
//     one leaf queue.
//
// tobepreempted.go computes the amount to preempt from each queue. A round modifies only reservations: it
// removes those of the applications that it preempts from, and may move those that it preempts for.
//
// Within yarnlab, the package may import preemption, preemption/idealshare, scheduler, scheduler/capacity
// and messages.
package proportional
