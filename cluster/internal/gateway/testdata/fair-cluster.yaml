hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 50
    yarn.scheduler.fair.preemption: true
    yarn.scheduler.fair.waitTimeBeforeKill: 3600000
queues:
  root.a: {weight: 1}
  root.b: {weight: 1, fairSharePreemptionTimeout: 0}
nodes:
  - {count: 2, memory: 4GiB, vcores: 4}
