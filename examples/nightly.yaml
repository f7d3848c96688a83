# A 15-minute workload that fills every section of `yarnlab report`: two report apps reclaim their queue's
# guarantee from research, only one of whose apps checkpoints, and a node crashes.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.research: {capacity: 40, user-limit-factor: 100}
  root.prod: {capacity: 60, user-limit-factor: 100}
nodes:
  - {count: 8, memory: 16GiB, vcores: 16, racks: 2}
apps:
  - name: training
    queue: root.research
    stages: [{tasks: 40, memory: 2GiB, duration: 7m..9m}]
    on_preempt: checkpoint
    checkpoint: {save: 5s, restore: 3s}
  - {name: sweep, at: 1m, queue: root.research, stages: [{tasks: 40, memory: 2GiB, duration: 4m..6m}]}
  - {name: report, count: 2, every: 5m, queue: root.prod, at: 3m, stages: [{tasks: 60, memory: 2GiB, duration: 40s..80s}]}
network: {drop: 2%}
faults:
  - {at: 6m, for: 1m, crash: node-3}
expect:
  - outcome == "completed"
  - totals.killed > 0 && totals.checkpoints > 0
