# A queue below its guarantee can use only node-1. Resources preempted on other nodes are reallocated to the victim.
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
  - name: late
    queue: root.urgent
    at: 25s
    stages: [{tasks: 12, duration: 2h, nodes: [node-1], strict: true}]
expect:
  - totals.killed in 40..46  # Hadoop kills 43.
  - apps.late.granted == 1  # Only its ApplicationMaster's container.
