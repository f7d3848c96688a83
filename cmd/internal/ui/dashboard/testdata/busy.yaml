# By 4m, one app has finished, one has lost an attempt, node-4 is lost, and root.prod has reclaimed what it needs by
# preemption. That state does not depend on placement, which varies between live runs: all containers have one size, and
# node-4 joins after the ApplicationMasters have started.
until: 10000h
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.nm.liveness-monitor.expiry-interval-ms: 15000
queues:
  root.lab: {capacity: 25}
  root.lab.research: {capacity: 100, user-limit-factor: 100}
  root.prod: {capacity: 75, maximum-capacity: 90}
nodes:
  - {count: 3, memory: 8GiB, vcores: 8, racks: 2}
  - {memory: 8GiB, vcores: 8, at: 110s}
apps:
  - {name: quick, kind: mapreduce, queue: root.prod, user: bo, startup: 0s, am: {memory: 1GiB, startup: 0s, shutdown: 0s},
     stages: [{tasks: 1, duration: 2s}]}
  - {name: <script>, queue: root.lab.research, user: ana, stages: [{tasks: 40, duration: 5000h}]}
  - {name: etl, at: 15s, queue: root.prod, user: bo, stages: [{tasks: 6, duration: 5000h}]}
faults:
  - {at: 60s, crash: etl}
  - {at: 120s, crash: node-4}
