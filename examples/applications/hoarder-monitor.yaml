# hoarder-tez.yaml with preemption. By default each round preempts 20% of the deficit (natural_termination_factor).
hadoop:
  set:
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.scheduler.monitor.enable: true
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
  - {name: holder, kind: tez, queue: root.q1, stages: [{tasks: 900, memory: 4GiB, duration: 10s}]}
  - {name: late, queue: root.q2.q21, at: 20s, stages: [{tasks: 3, memory: 4GiB, duration: 1m}]}
expect:
  - apps.holder.killed >= 3
  - apps.late.finish_s < apps.holder.finish_s - 120
  - apps.late.finish_s > 20 + 45 + 60
