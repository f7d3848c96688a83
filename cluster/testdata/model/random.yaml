# The app clock makes the run last two hours, on a node that never crashes.
queues: {root.a: {capacity: 100, maximum-am-resource-percent: 0.5}}
nodes:
  - {name: core, memory: 16GiB}
  - {name: task, count: 2, at: 20s}
apps:
  - {name: clock, stages: [{duration: 2h}]}
  - name: job
    at: 1m
    count: 5
    every: {exponential: 1m}
    stages: [{tasks: {empirical: [1, 4]}, duration: {lognormal: {median: 10s, sigma: 0.5}}}]
faults:
  - {at: 30s, mtbf: 55s, for: 5s, crash: task}
expect: [outcome == "completed"]
