# All launch requests are dropped for a minute. The victims for late's tasks keep running and finish, so only the
# victim for its ApplicationMaster loses work. Without kill-on-launch, all five victims do.
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarnlab.preemption.kill-on-launch: true
queues:
  root.batch: {capacity: 50, user-limit-factor: 100}
  root.urgent: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: filler, queue: root.batch, stages: [{tasks: 39, duration: 80s}]}
  - {name: late, queue: root.urgent, at: 25s, stages: [{tasks: 4, duration: 10s}]}
faults:
  - {at: 55s, for: 1m, drop: 100%, messages: [launch]}
expect:
  - outcome == "completed"
  - totals.killed == 5
  - totals.work_lost_gbs < 50
