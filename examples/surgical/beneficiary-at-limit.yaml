# The queue's guarantee is 20 GiB, but the user limit allows a quarter of that plus one container.
# No container is killed for requests that the scheduler would not allocate.
until: 3m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.batch: {capacity: 50, user-limit-factor: 100}
  root.urgent: {capacity: 50, user-limit-factor: 0.25}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: filler, queue: root.batch, stages: [{tasks: 60, duration: 2h}]}
  - {name: late, queue: root.urgent, at: 25s, stages: [{tasks: 19, duration: 2h}]}
expect:
  - apps.late.containers_at_end in 5..6
  - totals.killed == apps.late.containers_at_end
  - totals.warned == totals.killed
