// Package preemption implements the life cycle of preempted containers that all policies share.
//
// A [Policy], Hadoop's SchedulingEditPolicy, reads the cluster state and selects victims, each with
// a reason. The [Monitor], Hadoop's SchedulingMonitor, runs the policy periodically and moves each
// victim through these states:
//
//	selected ──▶ marked for preemption ──(grace period)──▶ killed, or killable
//	                      └─────▶ canceled
//
// The monitor does not modify the cluster state. It passes each transition to the ResourceManager
// through [Effects]. The subpackages implement the policies.
//
// The package may import only scheduler and messages. It has no clock, goroutine or I/O.
package preemption
