# An app of the kind in thrifty.go is preempted for another queue. `go test` runs this scenario.
hadoop:
  set:
    yarn.resourcemanager.scheduler.monitor.enable: true
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
    yarn.resourcemanager.monitor.capacity.preemption.natural_termination_factor: 1
    yarn.resourcemanager.monitor.capacity.preemption.total_preemption_per_round: 0.5
queues:
  root.research: {capacity: 50, user-limit-factor: 100}
  root.prod: {capacity: 50, user-limit-factor: 100}
nodes:
  - {count: 2, memory: 4GiB}
apps:
  - name: mine
    kind: thrifty
    queue: root.research
    stages: [{tasks: 7, duration: 1m}]
    checkpoint: {save: 2s, restore: 1s}
  - {name: report, queue: root.prod, at: 25s, stages: [{tasks: 2, duration: 5s}]}
expect:
  - totals.apps_finished == 2
  - apps.mine.tasks_done == 7
  - apps.mine.warned > 0 && apps.mine.checkpoints > 0
