# Small tasks fill every node. A queue below its guarantee requests four 8 GiB containers. Preemption frees
# 1 GiB at a time on different nodes, so no node ever has 8 GiB available.
# why: late preemption=futile
until: 5m
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.batch: {capacity: 50, user-limit-factor: 100}
  root.urgent: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 8, memory: 16GiB, vcores: 16}
apps:
  - {name: filler, queue: root.batch, stages: [{tasks: 200, duration: 2h}]}
  - {name: late, queue: root.urgent, at: 25s, stages: [{tasks: 4, memory: 8GiB, duration: 2h}]}
expect:
  - totals.killed in 40..46  # Hadoop kills 43.
  - apps.late.granted == 1  # Only its ApplicationMaster's container.
