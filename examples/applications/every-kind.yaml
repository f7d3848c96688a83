# Every application kind and every on_preempt response, on a small cluster with frequent preemption.
# It is intended as input for `yarnlab chaos`.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.6
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.3
queues:
  root.early: {capacity: 40, user-limit-factor: 100}
  root.late: {capacity: 60, user-limit-factor: 100}
nodes:
  - {count: 6, memory: 8GiB, vcores: 8, racks: 2}
storage: {bandwidth: 500MiB/s}
apps:
  - name: stream
    kind: stream
    queue: root.early
    stages: [{tasks: 2, duration: 2m}, {tasks: 2, duration: 100s..2m}]
    on_preempt: checkpoint
    checkpoint: {save: 2s, every: 20s, size: 200MiB}
  - name: spark
    kind: spark
    queue: root.early
    slots: 2
    on_preempt: decommission
    stages: [{tasks: 20, duration: 5s..20s}, {tasks: 20, duration: 10s..30s}, {tasks: 8, duration: 10s}]
  - name: batch
    queue: root.early
    stages: [{tasks: 12, duration: 1m..2m}, {tasks: 3, duration: 10s, nodes: [node-2, node-3]}]
    on_preempt: adaptive
    negotiate: true
    checkpoint: {save: 2s, every: 40s, size: 500MiB}
  - name: tez
    kind: tez
    queue: root.early
    startup: 2s
    on_preempt: checkpoint
    stages: [{tasks: 20, duration: 10s..50s}, {tasks: 4, memory: 2GiB, duration: 10s, delay: 5s}]
  - name: gang
    kind: gang
    queue: root.late
    at: 20s
    timeout: 30s
    stages: [{tasks: 5, duration: 30s}, {tasks: 3, memory: 2GiB, duration: 20s..30s}]
    checkpoint: {save: 1s, restore: 1s, every: 10s}
  - name: mapreduce
    kind: mapreduce
    queue: root.late
    at: 25s
    on_preempt: release
    stages: [{tasks: 30, duration: 5s..25s}, {tasks: 5, memory: 2GiB, duration: 15s}]
  - {name: sls, kind: sls, queue: root.late, at: 30s, stages: [{tasks: 8, duration: 10s..20s}, {tasks: 2, duration: 10s}]}
  - {name: dag, kind: dag, queue: root.late, at: 35s, stages: [{tasks: 4, duration: 20s}, {tasks: 2, duration: 10s, delay: 15s}]}
expect:
  - totals.apps_finished == 8
  - totals.tasks_done == 150
  - totals.warned > 0
