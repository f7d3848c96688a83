package am

// dag requests the containers of all stages that have no Stage.After concurrently, each after its Stage.Delay, like the
// DAGAMSimulator of Hadoop's Scheduler Load Simulator.
type dag struct{ Batch }

func (d dag) Heartbeat() {
	for _, phase := range d.Job.RunnablePhases() {
		for _, pool := range phase.Pools {
			pool.Want(pool.Count(Pending))
		}
	}
}
