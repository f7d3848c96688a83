# The tasks of hoarder-batch.yaml in a Tez session, which reuses its containers. The second queue is
# starved until the session ends. The result is the same with --set apps.holder.kind=spark.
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
  - {name: holder, kind: tez, queue: root.q1, stages: [{tasks: 900, memory: 4GiB, duration: 10s}]}
  - {name: late, queue: root.q2.q21, at: 20s, stages: [{tasks: 3, memory: 4GiB, duration: 1m}]}
expect:
  - apps.late.finish_s - 60 > apps.holder.finish_s - 15    # Its tasks start only when the session ends.
  - apps.holder.finish_s > 290
