# A checkpoint takes 1 s to create and 2 s to write, well within the 15 s grace period. 25 concurrent checkpoints
# share the bandwidth and miss it. With --set apps.training.on_preempt=adaptive only those that fit are started.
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
  - {count: 8, memory: 16GiB, vcores: 16}
storage: {bandwidth: 1GiB/s}
apps:
  - name: training
    queue: root.research
    am: {memory: 2GiB}
    stages: [{tasks: 63, memory: 2GiB, duration: 8m}]
    on_preempt: checkpoint
    checkpoint: {save: 1s, restore: 1s, size: 2GiB}
  - {name: report, queue: root.prod, at: 5m, am: {memory: 2GiB}, stages: [{tasks: 24, memory: 2GiB, duration: 1m}]}
expect:
  - apps.training.warned == 25
  - apps.training.checkpoints == 1    # The single container preempted for report's ApplicationMaster.
  - apps.training.killed == 24
