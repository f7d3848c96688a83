# mixed.yaml under the Fair Scheduler.
hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
    yarn.scheduler.fair.preemption: true
    yarn.scheduler.fair.assignmultiple: true
queues:
  root.a: {weight: 1, maxResources: 90%}
  root.b: {weight: 2, fairSharePreemptionTimeout: 10}
  root.c: {weight: 2, minResources: "12288 mb, 4 vcores", minSharePreemptionTimeout: 5}
nodes:
  - {count: 5, memory: 8GiB, vcores: 8, racks: 2}
  - {memory: 8GiB, vcores: 8, at: 90s}
apps:
  - name: checkpointing
    queue: root.a
    stages: [{tasks: 24, duration: 2m..4m}, {tasks: 3, memory: 2GiB, duration: 30s}]
    on_preempt: checkpoint
    checkpoint: {save: 5s, restore: 2s, every: 1m}
  - name: ignoring
    queue: root.b
    user: ana
    at: 5s
    stages: [{tasks: 14, duration: 1m..3m, nodes: [node-1, node-2]}, {tasks: 2, duration: 20s}]
  - name: large
    queue: root.c
    at: 40s
    stages: [{tasks: 3, memory: 4GiB, duration: 40s..1m}]
    on_preempt: adaptive
  - name: releasing
    queue: root.b
    user: bo
    at: 70s
    stages: [{tasks: 10, duration: 5s..50s}, {tasks: 2, duration: 10s}]
    on_preempt: release
