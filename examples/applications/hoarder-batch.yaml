# An app with many short tasks fills the cluster, and preemption is disabled. Each task releases its
# container, so a queue whose app is submitted later soon reaches its share. Compare hoarder-tez.yaml.
hadoop:
  set:
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.scheduler.monitor.enable: false
queues:
  root.q1: {capacity: 25, user-limit-factor: 100}
  root.q2: {capacity: 25}
  root.q2.q21: {capacity: 50, user-limit-factor: 100}
  root.q2.q22: {capacity: 50, user-limit-factor: 100}
  root.q3: {capacity: 25, user-limit-factor: 100}
  root.q4: {capacity: 25, user-limit-factor: 100}
nodes:
  - {count: 8, memory: 16GiB, vcores: 16}
apps:
  - {name: holder, kind: batch, queue: root.q1, stages: [{tasks: 900, memory: 4GiB, duration: 10s}]}
  - {name: late, queue: root.q2.q21, at: 20s, stages: [{tasks: 3, memory: 4GiB, duration: 1m}]}
expect:
  - apps.late.finish_s < 20 + 30 + 60    # Its one-minute tasks all start within 30 s.
  - totals.killed == 0
