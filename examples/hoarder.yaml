# hoarder-small.yaml on a larger cluster. Preemption works, but each round preempts only 20% of the deficit.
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
  - {count: 8, memory: 16GiB, vcores: 16}
apps:
  - {name: holder, queue: root.q1, stages: [{tasks: 200, memory: 4GiB, duration: 2h}]}
  - {name: late, queue: root.q2.q21, at: 20s, stages: [{tasks: 200, memory: 4GiB, duration: 2h}]}
# late reaches its share about 70 s after submission, or after 35 s with
#   --set yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor=1
expect:
  - totals.killed == 4
  - apps.late.containers_at_end == 5
