# Intra-queue preemption: with the fair ordering policy, an application submitted later reaches an equal share.
until: 3m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled: true
queues:
  root.shared: {capacity: 100, ordering-policy: fair}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: first, stages: [{tasks: 60, duration: 2h}]}
  - {name: second, at: 25s, stages: [{tasks: 60, duration: 2h}]}
expect:
  - apps.first.containers_at_end == 20 && apps.second.containers_at_end == 20
  - totals.killed == 20
  - totals.futile_kills == 0
