# Apps of several kinds and sizes that compete for resources. The import test reads their run through the REST API.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.etl: {capacity: 50, user-limit-factor: 2}
  root.adhoc: {capacity: 30, user-limit-factor: 3}
  root.ml: {capacity: 20, user-limit-factor: 5}
nodes:
  - {count: 4, memory: 16GiB, vcores: 16, racks: 2}
apps:
  - {name: load, count: 4, every: 40s, kind: mapreduce, queue: root.etl, stages: [{tasks: 30, duration: 20s..40s}, {tasks: 4, memory: 2GiB, duration: 30s}]}
  - {name: query, count: 8, every: 20s, queue: root.adhoc, stages: [{tasks: 6, memory: 2GiB, duration: 5s..25s}]}
  - {name: train, kind: spark, queue: root.ml, am: {memory: 2GiB}, stages: [{tasks: 16, memory: 4GiB, duration: 1m..2m}]}
  - {name: never, at: 5000h, queue: root.ml, stages: [{tasks: 1, duration: 1s}]} # Prevents the run from completing.
