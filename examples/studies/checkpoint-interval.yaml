# The optimal checkpoint interval. Each worker runs one long task and crashes every 10 minutes on average, and a
# checkpoint takes 5 s. Frequent checkpoints waste time on saving, and rare ones on repeating lost work.
#
#   yarnlab compare examples/studies/checkpoint-interval.yaml --vary apps.job.checkpoint.every=30s..180s --steps 9 \
#       --log-scale --seeds 5 --metric waste=totals.waste_gbs
hadoop:
  set: {yarn.resourcemanager.nodemanagers.heartbeat-interval-ms: 10000} # Fewer heartbeats to simulate.
queues:
  root.default: {capacity: 100, maximum-am-resource-percent: 1}
nodes:
  - {name: master, memory: 1GiB} # Only the AM fits here, and it never crashes.
  - {name: worker, count: 10, memory: 2GiB, at: 1m}
apps:
  - name: job
    checkpoint: {every: 75s, save: 5s, restore: 0s}
    stages: [{tasks: 10, memory: 2GiB, duration: 12h}]
faults:
  - {at: 2m, mtbf: 10m, for: 1s, crash: worker}
