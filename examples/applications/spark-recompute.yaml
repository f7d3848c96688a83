# Six executors are killed during Spark's second stage. That stage's tasks are short, but the executors stored the
# first stage's shuffle output, which must be recomputed. Compare spark-decommission.yaml.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.5
queues:
  root.research: {capacity: 50, user-limit-factor: 100}
  root.prod: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 4, memory: 16GiB, vcores: 16}
apps:
  - name: join
    kind: spark
    queue: root.research
    slots: 2
    executors: {memory: 4GiB}
    am: {memory: 4GiB}
    on_preempt: ignore
    stages:
      - {tasks: 30, memory: 2GiB, duration: 4m}
      - {tasks: 900, memory: 2GiB, duration: 5s}
  - {name: report, queue: root.prod, at: 5m, am: {memory: 4GiB}, stages: [{tasks: 5, memory: 4GiB, duration: 1m}]}
expect:
  - apps.join.killed == 6
  - apps.join.work_lost_gbs >= 6 * 2 * 2 * 240    # Two four-minute tasks of 2 GiB per executor.
  - apps.join.tasks_done == 930
