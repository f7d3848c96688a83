# spark-recompute.yaml with decommissioning: marked executors finish their tasks and migrate their shuffle output.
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
    on_preempt: decommission
    stages:
      - {tasks: 30, memory: 2GiB, duration: 4m}
      - {tasks: 900, memory: 2GiB, duration: 5s}
  - {name: report, queue: root.prod, at: 5m, am: {memory: 4GiB}, stages: [{tasks: 5, memory: 4GiB, duration: 1m}]}
expect:
  - apps.join.killed == 0 && apps.join.released == 6
  - apps.join.work_lost_gbs == 0
  - apps.join.tasks_done == 930
