# A real job in research is guaranteed two containers. The background load fills batch, so when a tenant in prod claims
# its half of the cluster, research loses every container beyond two.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.resourcemanager.monitor.capacity.preemption.monitoring_interval: 1000
    yarn.resourcemanager.monitor.capacity.preemption.max_wait_before_kill: 2000
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 1
    yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms: 3000
    yarn.nm.liveness-monitor.expiry-interval-ms: 15000
queues:
  root.research: {capacity: 0.1, user-limit-factor: 100}
  root.batch: {capacity: 49.9, user-limit-factor: 2}
  root.prod: {capacity: 50, user-limit-factor: 2}
nodes:
  - {count: 1000, memory: 2GiB, vcores: 2}
apps:
  - {name: background, queue: root.batch, stages: [{tasks: 1200, memory: 1GiB, duration: 1h}]}
