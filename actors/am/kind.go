package am

import "github.com/yarnlab/yarnlab/messages"

// Kind constructs the [Behavior] of one application attempt. It may set job.Traits and the Size and Priority of
// job.Pools. It must not otherwise act on job, which has not registered yet.
type Kind func(job *Job) Behavior

// Behavior makes an application's decisions. Each callback runs once per occurrence, even if the network duplicates the
// message, and after the job has updated its tasks and containers. Embed [Batch] to override only some methods.
type Behavior interface {
	// Heartbeat is called before each allocate request, while [Job.Phase] is not nil. Call [Pool.Want] here.
	Heartbeat()
	// Granted is called for each newly allocated container. A container that is neither used nor released stays
	// allocated; see [Container.Launch] for the expiry of one that is never launched.
	Granted(container *Container)
	// Warned is called with the containers that a PreemptionMessage has newly marked. The ResourceManager may kill them
	// after its grace period. marked can include containers that have no task.
	Warned(marked []*Container)
	// TaskEnded is called when task leaves container. The task is now [Done], or [Pending] again.
	TaskEnded(task *Task, container *Container, cause messages.Cause)
	// ContainerEnded is called when container completes or is released, after TaskEnded for each of its tasks.
	ContainerEnded(container *Container, cause messages.Cause)
}

// Traits holds the options of a [Job] that differ between kinds. Except for Reactive, set them only in the [Kind].
type Traits struct {
	// Reuse keeps a container running after its task ends, until the behavior releases it. It also allows several
	// tasks in one container. The default is false.
	Reuse bool
	// Slots is the number of tasks among which a container's memory is divided in the work metrics. The behavior must
	// enforce it as a limit. The default is 1.
	Slots int
	// Saves enables checkpoints. The default is true if Spec.OnPreempt or Spec.Checkpoint.Interval requires them.
	Saves bool
	// CheckpointInterval is the work between a task's automatic checkpoints; 0 disables them. The default is
	// Spec.Checkpoint.Interval.
	CheckpointInterval messages.Duration
	// History records finished tasks in the job history, so that later attempts skip them. The default is true.
	History bool
	// Reactive lets the job skip Behavior.Heartbeat until a message arrives. Set it only if Heartbeat depends on
	// neither the headroom nor the time, other than through [Job.Due]. It may be changed in any Heartbeat. The default
	// is false.
	Reactive bool
	// HeartbeatInterval, if not 0, replaces the cluster's ApplicationMaster heartbeat interval. Heartbeats are then
	// aligned to Spec.SubmitTime, and the job sends its first allocate request and unregisters only on a heartbeat.
	HeartbeatInterval messages.Duration
}

// The values of the scenario field `kind` that this package implements.
const (
	kindBatch     = "batch"
	kindMapReduce = "mapreduce"
	kindSLS       = "sls"
	kindDAG       = "dag"
	kindSpark     = "spark"
	kindTez       = "tez"
	kindStream    = "stream"
	kindGang      = "gang"
)

// KindExternal is the kind of an ApplicationMaster that runs as a separate process, not as an [ApplicationMaster].
const KindExternal = "external"

// KindNames returns the built-in values of the scenario field `kind`.
func KindNames() []string {
	return []string{kindBatch, kindMapReduce, kindSLS, kindDAG, kindSpark, kindTez, kindStream, kindGang, KindExternal}
}

// DefaultSpec returns the default settings for an application of the given kind. Where the modelled framework has a
// default, it is used.
func DefaultSpec(kind string) Spec {
	spec := Spec{
		Kind:              kind,
		SlowStart:         0.05,
		Slots:             1,
		IdleTimeout:       messages.Minute,
		MigrationDuration: 5 * messages.Second,
		GangTimeout:       messages.Minute,
		MapReduce: MapReduceConfig{
			ReduceRampupLimit:            0.5,
			ReducePreemptionLimit:        0.5,
			UnconditionalPreemptionDelay: 5 * messages.Minute,
		},
		Checkpoint: CheckpointConfig{
			Save:        5 * messages.Second,
			Restore:     3 * messages.Second,
			GracePeriod: 15 * messages.Second,
		},
	}
	// A startup is that of a JVM on an idle node. The ApplicationMasters of MapReduce and Tez sleep for 5 s before they
	// exit, so that clients can fetch the final state.
	switch kind {
	case kindMapReduce:
		spec.AMStartup = newSecondsRange(2, 4)
		spec.AMShutdown = newSecondsRange(5, 6)
		spec.ContainerStartup = newSecondsRange(1, 3)
	case kindSpark:
		spec.AMStartup = newSecondsRange(3, 6)
		spec.AMShutdown = newSecondsRange(0, 1)
		spec.ContainerStartup = newSecondsRange(2, 4)
	case kindTez:
		spec.AMStartup = newSecondsRange(2, 4)
		spec.AMShutdown = newSecondsRange(5, 6)
		spec.ContainerStartup = newSecondsRange(1, 3)
		spec.IdleTimeout = 10 * messages.Second
	case kindStream: // Flink with high availability, without which it could not resume from a checkpoint.
		spec.MaxAttempts = 2
		spec.FailureValidityInterval = 10 * messages.Second
	}
	return spec
}

func newSecondsRange(minSeconds, maxSeconds int64) DurationRange {
	return DurationRange{Min: minSeconds * messages.Second, Max: maxSeconds * messages.Second}
}

func newBehavior(job *Job) Behavior {
	if job.Spec.CustomKind != nil {
		return job.Spec.CustomKind(job)
	}
	switch job.Spec.Kind {
	case kindMapReduce:
		return newMapReduce(job)
	case kindSLS:
		return newSLS(job)
	case kindDAG:
		return dag{Batch: Batch{Job: job}}
	case kindSpark:
		return newSpark(job)
	case kindTez:
		return newReuseScheduler(job)
	case kindStream:
		return newCoscheduledGroup(job, job.Pools)
	case kindGang:
		return newGang(job)
	case KindHadoop:
		return missingProcess{Batch{Job: job}}
	default:
		job.Traits.Reactive = true
		return Batch{Job: job}
	}
}
