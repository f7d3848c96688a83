# The beneficiary blacklists every node except node-4, so no container on another node is killed for its tasks.
until: 2m
hadoop:
  set:
    yarnlab.preemption.policy: surgical
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.batch: {capacity: 50, user-limit-factor: 100}
  root.urgent: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 4, memory: 10GiB, vcores: 16}
apps:
  - {name: filler, queue: root.batch, stages: [{tasks: 60, duration: 2h}]}
  - name: late
    queue: root.urgent
    at: 25s
    blacklist: [node-1, node-2, node-3]
    stages: [{tasks: 6, duration: 2h}]
expect:
  - apps.late.containers_at_end == 7
  - totals.killed == 7
  - totals.futile_kills == 0
