# A long job fills the cluster before an app is submitted to a queue with three times the weight. After 10 s below 80%
# of its fair share, that app preempts containers. Later an administrator sets maxResources on the long job's queue.
hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarn.scheduler.fair.preemption: true
    yarn.scheduler.fair.assignmultiple: true
queues:
  root.adhoc: {weight: 1}
  root.prod: {weight: 3, fairSharePreemptionTimeout: 10, fairSharePreemptionThreshold: 0.8}
nodes:
  - {count: 4, memory: 16GiB, vcores: 16}
apps:
  - {name: backfill, queue: root.adhoc, stages: [{tasks: 63, duration: 10m}]}
  - {name: billing, queue: root.prod, at: 1m, stages: [{tasks: 30, duration: 1m}]}
faults:
  - {at: 2m, set: {queues.root.adhoc.maxResources: 75%}}
# With `--set queues.root.prod.fairSharePreemptionTimeout=3600`, billing waits nine minutes.
expect:
  - outcome == "completed"
  - apps.billing.start_s < 90
  - apps.billing.finish_s < 240
  - apps.backfill.killed >= 25 && apps.billing.killed == 0
  - apps.backfill.finish_s > 1200  # Under maxResources, half of the killed tasks wait for the others to finish.
