# Node labels, mixed node sizes, strict locality, app limits, shared storage, a queue refresh and short expiry intervals.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.2
    yarn.nm.liveness-monitor.expiry-interval-ms: 20000
    yarn.am.liveness-monitor.expiry-interval-ms: 30000
    yarn.resourcemanager.rm.container-allocation.expiry-interval-ms: 15000
    yarn.resourcemanager.am.max-attempts: 5
labels: {big: shared}
queues:
  root: {accessible-node-labels.big.capacity: 100}
  root.a: {capacity: 30, user-limit-factor: 10, accessible-node-labels: big, accessible-node-labels.big.capacity: 100}
  root.b: {capacity: 70, user-limit-factor: 10, max-parallel-apps: 2, ordering-policy: fair}
nodes:
  - {count: 4, memory: 8GiB, vcores: 8, racks: 2}
  - {count: 2, memory: 16GiB, vcores: 8, label: big}
storage: {bandwidth: 500MiB/s}
apps:
  - name: wide
    count: 4
    every: 15s
    queue: root.b
    stages: [{tasks: 20, duration: 20s..90s}, {tasks: 2, memory: 3GiB, duration: 20s}]
    on_preempt: checkpoint
    checkpoint: {size: 1GiB, every: 40s}
  - {name: labelled, queue: root.a, at: 30s, startup: 2s, stages: [{tasks: 6, memory: 4GiB, duration: 1m, label: big}]}
  - {name: pinned, queue: root.a, at: 50s, stages: [{tasks: 4, duration: 30s, nodes: [node-2], strict: true}]}
faults:
  - {at: 100s, set: {queues.root.a.capacity: 60, queues.root.b.capacity: 40}}
