# The descriptions in the scenario's JSON Schema, by Go type (see document.go) and YAML key.

Document:
  format: "Version of the scenario format. Default: 1."
  name: "Name of the scenario. Default: the file name."
  seed: "Seed of all random values. Default: 1."
  until: "Time limit of the run. Default: until every application has finished or no progress is possible."
  hadoop: The Hadoop configuration.
  queues: Queue settings by queue path, in the per-queue property names of the scheduler in use. They override the XML.
  labels: Node labels, which divide the cluster into partitions.
  nodes: The node groups of the cluster.
  apps: Applications that are defined in this file.
  apps_file: A file with further entries of apps, one JSON object per line. It loads faster than YAML.
  traces: Applications that are read from CSV, Alibaba, SLS JSON, Rumen, SYNTH or SWIM files.
  network: Latency, jitter, loss and duplication of all messages between roles.
  storage: The checkpoint storage that all applications share.
  faults: Faults to inject.
  expect: Conditions on the summary, in expr-lang. If one is false, the exit status is 1.

Hadoop:
  conf: Configuration directories or XML files, relative to this file. Later ones take precedence.
  files: Inline XML files, by file name. They are read after conf.
  set: Hadoop properties. They override the XML and queues.
  release: The Hadoop release whose defaults apply, such as 3.5.

ResourceSpec:
  memory: "Default: 1GiB for a container, yarn.nodemanager.resource.memory-mb for a node."
  vcores: "Default: 1 for a container, yarn.nodemanager.resource.cpu-vcores for a node."
  resources: Amounts of the custom resource types that yarn.resource-types declares.

NodeGroup:
  name: "Node name; with count, NAME-1, NAME-2 and so on. Default: node-1, node-2 and so on, across all groups."
  count: "Number of nodes. Default: 1."
  file: An SLS node file, instead of count.
  racks: "Number of racks. Nodes are assigned round-robin to /rack-1, /rack-2 and so on. Default: 1."
  rack: The rack of all nodes in this group.
  label: The node label of these nodes. It must be declared in labels.
  at: "Time at which the nodes join the cluster. Default: 0s."

App:
  name: "Application name; with count, NAME-1, NAME-2 and so on. Default: app-1, app-2 and so on."
  count: Number of identical applications to submit.
  every: "With count: the interval between submissions, or its distribution. Default: 0s."
  at: "Submit time. Default: 0s."
  queue: "Path or short name of a leaf queue. Default: the only leaf queue if there is just one, otherwise default."
  user: "The submitting user. Default: user."
  observed: The times on a real cluster, which import writes. Results are compared with them; a run never reads them.
  stages: "The application's tasks. Default: one stage."

Behavior:
  kind: "The kind of ApplicationMaster. Default: batch, or the kind in the trace."
  priority: "Application priority. Default: the queue's default priority."
  label: Node label expression of the ApplicationMaster container, and the default for the stages.
  am: Resources, startup and shutdown of the ApplicationMaster container.
  startup: "Delay from the launch of a container to the start of its work, or a range. Default: by kind."
  blacklist: Nodes or racks that the application blacklists.
  on_preempt: "Response to a preemption notice. Default: ignore, which waits for the kill."
  negotiate: On a preemption notice, give up the containers of the same size that lose the least work.
  checkpoint: Cost and interval of task checkpoints.
  slow_start: >-
    mapreduce: the fraction of maps that must complete before reduces are requested.
    Default: mapreduce.job.reduce.slowstart.completedmaps, or 5%.
  hold: "spark and tez: the idle timeout of a container. Default: 60s for spark, 10s for tez."
  max_containers: "batch, spark and tez: the maximum number of concurrent containers. Default: no limit."
  slots: "spark: the number of concurrent tasks per container. Default: 1."
  executors: "spark: the number and the container size of the executors."
  shuffle_service: "spark: shuffle output outlives its executor, as with the external shuffle service."
  migrate: "spark: the time that decommissioning needs to migrate shuffle output. Default: 5s."
  timeout: "gang: the time after which an incomplete gang is released; 0s disables the timeout. Default: 1m."
  defect: A defect of real frameworks to inject, for yarnlab chaos to detect.
  options: String options for a custom kind of ApplicationMaster.

AMContainer:
  max_attempts: "Failed attempts at which the application fails. Default: the framework's or the cluster's."
  startup: "Time from the launch to the registration, or a range that is sampled per attempt. Default: by kind."
  cleanup: "Time from the end of the last task to the unregistration. Default: 0s."
  shutdown: "Time from the unregistration to the exit, or a range. Default: by kind."

Observed:
  start: When the ApplicationMaster registered, in scenario time.
  finish: When the application finished, in scenario time.

Executors:
  count: "Static allocation: the number of executors (spark.executor.instances). Default: dynamic allocation."
  min: "Dynamic allocation: the executors that are kept even if idle. Default: 0."
  initial: "Dynamic allocation: the executors that are requested at the start. Default: min."
  max: "Dynamic allocation: the maximum number of executors. Default: max_containers, or no limit."

Checkpoint:
  save: "Time to save a checkpoint. Default: 5s."
  restore: "Time to restore a checkpoint. Default: 3s."
  every: "Interval of periodic checkpoints. Default: checkpoint only on a preemption notice."
  size: Data that each save writes to and each restore reads from the shared storage, in addition to those times.
  grace: "adaptive: the preemption grace period that the application assumes. Default: the cluster's."

Storage:
  bandwidth: "Total bandwidth for all saves and restores. Default: no limit."

Stage:
  name: map or reduce in the MapReduce kinds; otherwise any name.
  after: "Names of the stages that must complete first; [] for none. Default: the previous stage, or none for dag."
  groups: Task groups that differ in duration or locality, instead of tasks, duration and nodes.
  strict: Run only on the nodes and racks in nodes (relaxLocality=false).
  label: "Node label expression of the tasks. Default: the application's label."
  delay: The delay from when the stage could start to its resource request.

TaskSpec:
  tasks: "Number of tasks, or a distribution that is sampled for each application. Default: 1."
  duration: "A duration, or a range such as 1m..5m or a distribution that is sampled for each task. Default: 1m."
  nodes: Preferred nodes or racks. A host in the form /rack/node need not be in the cluster.

Distribution:
  exponential: The mean of an exponential distribution. As the interval between submissions, it gives Poisson arrivals.
  lognormal: A lognormal distribution.
  pareto: A Pareto distribution.
  empirical: Observed values, which are equally likely.

Lognormal:
  median: The median.
  sigma: The standard deviation of the natural logarithm.

Pareto:
  min: The smallest value.
  shape: The tail index. A smaller one gives a heavier tail.
  max: "The largest value, at which the distribution is truncated. Default: none."

Trace:
  file: Path of the trace, relative to this file. It may be gzipped.
  limit: "Maximum number of jobs to read. Default: all."
  at: "Offset that is added to each job's submit time. Default: 0s."
  queues: "Queues to which jobs without a queue are assigned at random. Default: all leaf queues."
  ignore_queues: Assign every job at random, even if the trace specifies its queue.
  users: "Number of users to which jobs without a user are assigned at random. Default: 10."
  machine_memory: "Alibaba: the memory of which plan_mem is a percentage. Default: 256GiB."
  map_bytes: "SWIM: input per map task. Default: 128MiB."
  reduce_bytes: "SWIM: shuffle plus output data per reduce task. Default: 1GiB."
  overhead: "SWIM: the part of a task's duration that is independent of its data. Default: 10s."
  rate: "SWIM: the throughput of one task. Default: 4MiB/s."
  spread: "SWIM: the maximum relative deviation of a task's duration from its estimate. Default: 20%."

NetworkConditions:
  latency: "Delivery delay of a message. Default: 1ms."
  jitter: Maximum random delay that is added to latency. It can reorder messages.
  drop: Probability that a message is lost.
  duplicate: Probability that a message is delivered twice.

Fault:
  at: "Start time. Default: 0s."
  for: "Duration. Default: permanent."
  mtbf: "With crash: each node, or rm, crashes repeatedly and independently, with this mean uptime."
  crash: The node, node group, rack or application to crash, or rm.
  recover: "With the crash of a node: its containers survive the NodeManager restart."
  partition: The roles to isolate from all others by a network partition.
  direction: "With partition: which messages of those roles are blocked. Default: both."
  messages: "With drop, duplicate, latency or jitter: affect only these message types."
  from: "With drop, duplicate, latency or jitter: affect only messages from these senders."
  to: "With drop, duplicate, latency or jitter: affect only messages to these receivers."
  slow: The nodes on which tasks are slowed down.
  factor: "With slow: the factor by which task durations are multiplied. Default: 2."
  fail: The nodes or applications whose tasks fail, if they start during the fault.
  rate: "With fail: the probability that a task fails. Default: 100%."
  set: Overrides of queues.* paths or Hadoop properties, applied by a queue refresh (yarn rmadmin -refreshQueues).
