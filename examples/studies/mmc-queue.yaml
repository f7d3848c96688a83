# An M/M/4 queue: Poisson arrivals, exponential service with a mean of 15m, and four servers. The AM limit is the
# number of servers: it admits four apps at a time, in order of submission.
#
#   yarnlab compare examples/studies/mmc-queue.yaml --vary apps.job.every.exponential=5m..7m --steps 3 \
#       --seeds 10 --metric wait=totals.wait_s.mean
queues:
  root.default: {capacity: 100, maximum-am-resource-percent: 0.5}
nodes:
  - {memory: 8GiB}
apps:
  - name: job
    count: 5000
    every: {exponential: 5m}
    stages: [{duration: {exponential: 15m}}]
