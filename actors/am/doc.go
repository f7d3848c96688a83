// Package am implements the ApplicationMaster (AM): a client of the ResourceManager and NodeManager protocols, a task
// table, and the built-in application kinds. It also is the API for writing a new kind in Go.
//
// # Model
//
// A [Spec] is the immutable description of one application. Each application attempt is a [Job]. The job handles lost
// and duplicate messages and ResourceManager restarts, and maintains these objects:
//
//   - A [Pool] holds the tasks of one [Stage], and the ResourceRequests for their containers.
//   - A [Phase] is a set of pools that run concurrently. [Job.RunnablePhases] returns those that can run now.
//   - A [Task] is Pending, Placed, Running or Done. One execution of a task is a task attempt.
//   - A [Container] is an allocated container.
//
// The job finishes when every task is done. All decisions are made by a [Behavior].
//
// # Writing an ApplicationMaster
//
// Write a [Kind], which is a function that sets the job's [Traits] and returns the Behavior for one attempt. Embed
// [Batch] and override the methods that should differ:
//
//	type checkpointing struct{ am.Batch }
//
//	func (checkpointing) Warned(marked []*am.Container) {
//		for _, container := range marked {
//			container.SaveAndRelease()
//		}
//	}
//
//	func newCheckpointing(job *am.Job) am.Behavior {
//		job.Traits.Saves = true
//		return checkpointing{am.Batch{Job: job}}
//	}
//
// Register it under the name that the scenario gives as the app's `kind`, and run the scenario with package cluster:
//
//	kinds := map[string]am.Kind{"checkpointing": newCheckpointing}
//	scenario, err := cluster.Load(cluster.Request{Path: "scenario.yaml", Kinds: kinds})
//	...
//	result, err := cluster.Simulate(ctx, scenario, cluster.SimOptions{})
//
// The corresponding calls of Hadoop's AMRMClientAsync and NMClient are:
//
//	addContainerRequest               Pool.Want, or Job.Ask for explicit ResourceRequests
//	onContainersAllocated             Behavior.Granted
//	onContainersCompleted             Behavior.TaskEnded, Behavior.ContainerEnded
//	getPreemptionMessage              Behavior.Warned
//	getAvailableResources             Job.Headroom
//	startContainer                    Container.Run, Container.Place, Container.Launch
//	releaseAssignedContainer          Container.Release
//	unregisterApplicationMaster       automatic on success; Job.Fail
//
// # Determinism
//
// A simulation is reproducible, and chaos testing can shrink a failure, only if the Behavior follows these rules:
//
//   - Read the time from [Job.Now] and random values from [Job.Draw]. Start no goroutine, and let no decision depend on
//     map iteration order.
//   - Wait for a time by calling [Job.Due] in Heartbeat. Otherwise a job with no running task is reported as stalled.
//   - Keep state in the Behavior, not in a global variable, because simulations run in parallel.
//   - Do not modify the Spec.
//
// # Imports
//
// Of this module, the package may import only actors and messages. It uses no goroutine, lock, clock or I/O.
package am
