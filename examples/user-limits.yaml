# Five users use 10 GiB each in a queue that preemption must reduce from 50 to 40 GiB.
# At 40 GiB, the user limit is 8 GiB.
until: 5m
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.shared: {capacity: 30, user-limit-factor: 100, minimum-user-limit-percent: 20}
  root.prod: {capacity: 70, user-limit-factor: 100}
nodes:
  - {count: 5, memory: 20GiB, vcores: 32}
apps:
  - {name: steady, queue: root.prod, user: prod, stages: [{tasks: 49, duration: 2h}]}
  - {name: job1, queue: root.shared, user: user1, at: 15s, stages: [{tasks: 9, duration: 2h}]}
  - {name: job2, queue: root.shared, user: user2, at: 16s, stages: [{tasks: 9, duration: 2h}]}
  - {name: job3, queue: root.shared, user: user3, at: 17s, stages: [{tasks: 9, duration: 2h}]}
  - {name: job4, queue: root.shared, user: user4, at: 18s, stages: [{tasks: 9, duration: 2h}]}
  - {name: job5, queue: root.shared, user: user5, at: 19s, stages: [{tasks: 9, duration: 2h}]}
  - {name: late, queue: root.prod, user: prod, at: 45s, stages: [{tasks: 9, duration: 2h}]}
# Hadoop preempts the most recent applications instead of each user's excess.
expect:
  - totals.killed == 10
  - map(1..5, apps["job" + string(#)].containers_at_end) == [10, 10, 10, 9, 1]
