// Package cluster is the Go API for running an emulated YARN cluster. [Load] reads a scenario, optionally with custom
// ApplicationMaster kinds.
//
// # One run
//
// [Simulate] runs a scenario in virtual time, and [Run] runs it live over NATS. Both return a [Result], and can pass
// each event to [Output].OnEvent. A [Simulator] advances on request, so that the ResourceManager can be inspected.
//
// # Many runs
//
// [Compare] measures the effect of a change on each queue, [Tune] searches for better settings, and [Chaos] tests a
// scenario under random faults. A [Runner] selects the local cores or remote workers.
//
// # Other processes
//
// [ServeJobs] is a worker, [ServeComponents] hosts a part of a live run, and [ServeNATS] is the server that connects
// them. A program that calls cmd.Main has all three as subcommands.
//
// Package results defines the summaries and comparisons, and package clustertest has helpers for go test. This package
// may import any package of the module outside cmd.
package cluster
