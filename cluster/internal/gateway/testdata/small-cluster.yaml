# Short intervals keep the tests quick. A notice is not followed by a kill for an hour.
hadoop:
  set:
    yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 50
    yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms: 100
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 100
    yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill: 3600000
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
    yarn.scheduler.capacity.maximum-am-resource-percent: 1
queues:
  root.a: {capacity: 50, user-limit-factor: 2}
  root.b: {capacity: 50, user-limit-factor: 2}
nodes:
  - {count: 2, memory: 4GiB, vcores: 4}
