# Preemption is enabled, but a query that never releases its containers still starves another queue:
# one 4 GiB container exceeds total_preemption_per_round (10% of 32 GiB).
# why: late reason=no-room preemption=round-limit
until: 5m
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.q1: {capacity: 25, user-limit-factor: 100}
  root.q2: {capacity: 25}
  root.q2.q21: {capacity: 50, user-limit-factor: 100}
  root.q2.q22: {capacity: 50, user-limit-factor: 100}
  root.q3: {capacity: 25, user-limit-factor: 100}
  root.q4: {capacity: 25, user-limit-factor: 100}
nodes:
  - {count: 2, memory: 16GiB, vcores: 16}
apps:
  - {name: holder, queue: root.q1, stages: [{tasks: 200, memory: 4GiB, duration: 2h}]}
  - {name: late, queue: root.q2.q21, at: 20s, stages: [{tasks: 200, memory: 4GiB, duration: 2h}]}
# One container is killed, and late reaches its share, with
#   --set yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round=0.25
expect:
  - totals.warned == 0
  - apps.late.granted == 1  # Only its ApplicationMaster's container.
