until: 10000h
hadoop:
  set:
    yarn.resourcemanager.scheduler.class: org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.FairScheduler
queues:
  root.lab: {weight: 1, allowPreemptionFrom: false}
  root.lab.research: {maxRunningApps: 5}
  root.prod: {weight: 3, minResources: "4096 mb, 4 vcores"}
nodes:
  - {count: 4, memory: 8GiB, vcores: 8}
apps:
  - {name: study, queue: root.lab.research, stages: [{tasks: 5, duration: 5000h}]}
  - {name: visitor, queue: root.guests, stages: [{tasks: 1, duration: 5000h}]}
