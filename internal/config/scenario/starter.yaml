# yaml-language-server: $schema=scenario.schema.json
#
#   yarnlab run scenario.yaml      run it live, with every message sent over NATS
#   yarnlab sim scenario.yaml      simulate it in virtual time
#   yarnlab check scenario.yaml    show the queue limits and likely misconfigurations
#
# Override any field for one run with --set, for example
#   yarnlab sim scenario.yaml --set apps.training.on_preempt=ignore
name: starter
seed: 1                 # seed of all random values
# until: 30m            # time limit; default: until every app has finished

hadoop:
  # conf: /etc/hadoop/conf   # your own XML files; set and queues override them
  set:                  # any Hadoop property
    yarn.resourcemanager.scheduler.monitor.enable: true       # enables preemption
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.25

queues:                 # Hadoop's per-queue properties, by queue path
  root.research: {capacity: 50, user-limit-factor: 2}
  root.prod: {capacity: 50, user-limit-factor: 2}

nodes:                  # named node-1, node-2 and so on
  - {count: 4, memory: 16GiB, vcores: 16, racks: 2}

apps:
  - name: training      # uses the entire cluster while root.prod is idle
    queue: root.research
    user: ana
    stages:             # run in order; each task's duration is sampled from the range
      - {tasks: 31, memory: 2GiB, duration: 2m..3m}
    on_preempt: checkpoint    # or release, or ignore (wait for the kill)
    checkpoint: {save: 5s, restore: 3s}

  - name: report        # submitted later; root.prod reclaims its 50% by preemption
    queue: root.prod
    at: 1m
    kind: mapreduce
    stages:
      - {name: map, tasks: 12, memory: 2GiB, duration: 20s..30s}
      - {name: reduce, tasks: 2, memory: 2GiB, duration: 15s}

# traces:               # jobs from trace files: CSV, Alibaba, SLS JSON, Rumen, SYNTH or SWIM
#   - {file: day.tsv, limit: 500}

# network: {latency: 1ms, jitter: 5ms, drop: 1%}

# faults:
#   - {at: 90s, for: 30s, crash: node-3}
#   - {at: 1m, for: 1m, drop: 100%, messages: [preempt]}

expect:                 # conditions on the summary; if one is false, the exit status is 1
  - outcome == "completed"
