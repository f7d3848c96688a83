# Three equal queues share 90 GiB, and one is idle. b uses 50 GiB; a uses 40 GiB and requests 5 more.
# The scenario tests whether b is preempted for a queue that is already above its guarantee.
until: 3m
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.a: {capacity: 1w, user-limit-factor: 100}
  root.b: {capacity: 1w, user-limit-factor: 100}
  root.c: {capacity: 1w, user-limit-factor: 100}
nodes:
  - {count: 9, memory: 10GiB, vcores: 16}
apps:
  - {name: first, queue: root.b, stages: [{tasks: 49, duration: 2h}]}
  - {name: second, queue: root.a, at: 15s, stages: [{tasks: 44, duration: 2h}]}
# By default Hadoop preempts nothing. With these two properties it kills 5 containers, and each queue ends at 45 GiB:
#   --set yarn.resourcemanager.monitor.capacity.preemption.preemption-to-balance-queue-after-satisfied.enabled=true
#   --set yarn.resourcemanager.monitor.capacity.preemption.preemption-to-balance-queue-after-satisfied.max-wait-before-kill=15000
expect:
  - totals.killed == 0
  - apps.first.containers_at_end == 50
  - apps.second.containers_at_end == 40
