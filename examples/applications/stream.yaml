# A streaming job checkpoints every five minutes. Four minutes after the first checkpoint, preemption kills one of its
# 14 containers, and all 14 tasks roll back. With --set apps.clicks.on_preempt=checkpoint it checkpoints on the
# preemption notice and loses almost no work.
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
  - {count: 2, memory: 16GiB, vcores: 16}
apps:
  - name: clicks
    kind: stream
    queue: root.research
    am: {memory: 2GiB}
    stages: [{tasks: 14, memory: 2GiB, duration: 20m}]
    checkpoint: {save: 5s, restore: 3s, every: 5m}
  - {name: report, queue: root.prod, at: 9m, am: {memory: 2GiB}, stages: [{tasks: 1, memory: 2GiB, duration: 1m}]}
expect:
  - totals.killed == 1
  - apps.clicks.work_lost_gbs > 14 * 2 * 240    # Every task loses four minutes.
  - apps.clicks.work_lost_gbs < 14 * 2 * 300    # No task loses more than the checkpoint interval.
  - apps.clicks.state == "finished"
