# Six active queues share 24 GiB, and maxAMShare allows each half of its 4 GiB for ApplicationMasters. An AM needs
# 3 GiB, so on Hadoop no application starts. The yarnlab property below allows each queue one AM, and limits all AMs
# together to half of the cluster, which leaves resources for their tasks.
hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarnlab.fair.cluster-max-am-share: 0.5  # Without this line, no application starts.
    yarn.scheduler.fair.preemption: true
    yarn.scheduler.fair.preemption.cluster-utilization-threshold: 0.5
queues:
  root: {fairSharePreemptionTimeout: 5}
nodes:
  - {count: 3, memory: 8GiB, vcores: 8}
apps: # Each user's app is placed in a queue with the user's name.
  - {name: ads, user: ads, queue: default, am: {memory: 3GiB}, stages: &work [{tasks: 4, memory: 2GiB, duration: 30s}]}
  - {name: billing, user: billing, queue: default, am: {memory: 3GiB}, stages: *work}
  - {name: fraud, user: fraud, queue: default, am: {memory: 3GiB}, stages: *work}
  - {name: maps, user: maps, queue: default, am: {memory: 3GiB}, stages: *work}
  - {name: search, user: search, queue: default, am: {memory: 3GiB}, stages: *work}
  - {name: video, user: video, queue: default, am: {memory: 3GiB}, stages: *work}
expect:
  - outcome == "completed"
  - count(values(apps), .start_s < 5) == 4
  - totals.killed == 0  # A queue blocked by the AM limit causes no preemption, which could not help it.
