# Intra-queue preemption: one user occupies a whole queue that the user limit divides equally between two users.
until: 3m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.intra-queue-preemption.enabled: true
queues:
  root.shared: {capacity: 100, minimum-user-limit-percent: 50}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: first, user: user1, stages: [{tasks: 60, duration: 2h}]}
  - {name: second, user: user2, at: 25s, stages: [{tasks: 60, duration: 2h}]}
expect:
  - apps.first.containers_at_end == 20 && apps.second.containers_at_end == 20
  - totals.killed == 20
  - totals.futile_kills == 0
