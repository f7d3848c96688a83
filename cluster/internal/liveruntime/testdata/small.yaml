# A preemption with checkpoints, in under a minute.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.5
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.a: {capacity: 50, user-limit-factor: 10}
  root.b: {capacity: 50, user-limit-factor: 10}
nodes:
  - {count: 2, memory: 4GiB, vcores: 4}
apps:
  - {name: first, queue: root.a, stages: [{tasks: 7, duration: 25s}], on_preempt: checkpoint, checkpoint: {save: 1s, restore: 1s}}
  - {name: second, queue: root.b, at: 8s, stages: [{tasks: 3, duration: 8s}]}
