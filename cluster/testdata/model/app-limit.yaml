# Thirty apps are submitted in the same millisecond.
queues: {root.a: {capacity: 100, maximum-applications: 2}}
nodes: [{count: 4, memory: 16GiB}]
apps: [{name: j, count: 30, stages: [{tasks: 20, duration: 1m..2m}]}]
expect: [totals.apps_finished == 2 && totals.apps_rejected == 28]
