# The planned app keeps the run from ending, and has a lower id than every added one.
queues:
  root.default: {capacity: 50, default-application-priority: 3}
  root.prod: {capacity: 50}
hadoop:
  set: {yarn.cluster.max-application-priority: 10, yarn.scheduler.capacity.maximum-am-resource-percent: 1}
nodes: [{count: 2, memory: 4GiB}]
apps: [{name: planned, at: 10000h, queue: prod}]
