# Intra-queue preemption: a high-priority application preempts an earlier application of the same user.
until: 3m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled: true
    yarn.cluster.max-application-priority: 5
queues:
  root.shared: {capacity: 100}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: routine, stages: [{tasks: 60, duration: 2h}]}
  - {name: urgent, priority: 3, at: 25s, stages: [{tasks: 4, memory: 4GiB, duration: 2h}]}
expect:
  - apps.urgent.containers_at_end == 5
  - totals.killed == 17
  - totals.futile_kills == 0
