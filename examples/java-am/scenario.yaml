# Two nodes for the Java example. A job needs 1 GiB for its ApplicationMaster and 2 GiB for its worker, so a job in
# prod preempts the worker of a job in research. The worker is killed 15 s after the notice.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 1
    yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 1000
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
queues:
  root.research: {capacity: 25, user-limit-factor: 4}
  root.prod: {capacity: 75, user-limit-factor: 4}
nodes:
  - {count: 2, memory: 2GiB, vcores: 2}
