# Found by yarnlab chaos: after a ResourceManager restart, the maxResources percentage of root.adhoc evaluated to 0 MB.
# The ResourceManager rejected the allocate request of backfill, which then failed.
name: fair-preemption
seed: 47
until: 5h13m
hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarn.scheduler.fair.preemption: true
    yarn.scheduler.fair.assignmultiple: true
queues:
  root.adhoc: {weight: 1}
  root.prod: {weight: 3, fairSharePreemptionTimeout: 10, fairSharePreemptionThreshold: 0.8}
nodes:
  - {name: node-1, memory: 16GiB, vcores: 16, rack: /rack-1}
  - {name: node-2, memory: 16GiB, vcores: 16, rack: /rack-1}
apps:
  - {name: backfill, queue: root.adhoc, user: user, stages: [{tasks: 31, duration: 10m}]}
  - {name: billing, at: 1m, queue: root.prod, user: user, stages: [{tasks: 7, duration: 1m}]}
faults:
  - {at: 2m, set: {queues.root.adhoc.maxResources: 75%}}
  - {at: 10m3.182s, for: 2s, crash: rm}
expect:
  - apps["backfill"].state != "failed"
