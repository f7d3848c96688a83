# Under the Fair Scheduler, small tasks fill every node and a queue requests two 8 GiB containers.
until: 2m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarn.scheduler.fair.preemption: true
queues:
  root.batch: {weight: 1}
  root.urgent: {weight: 1}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: filler, queue: root.batch, stages: [{tasks: 60, duration: 2h}]}
  - {name: late, queue: root.urgent, at: 25s, stages: [{tasks: 2, memory: 8GiB, duration: 2h}]}
expect:
  - apps.late.containers_at_end == 3
  - totals.killed == 17
  - totals.futile_kills == 0
