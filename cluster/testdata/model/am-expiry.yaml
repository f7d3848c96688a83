# The AM is partitioned for 14 minutes, which is within Hadoop's default expiry interval.
queues: {root.default: {capacity: 100}}
nodes: [{count: 4}]
apps: [{name: a, stages: [{tasks: 4, duration: 30m}]}]
faults: [{at: 1m, for: 14m, partition: a}]
expect: [apps.a.attempts == 1]
