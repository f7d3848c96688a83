# An app whose ApplicationMaster is am.py is preempted for another queue, and checkpoints its tasks.
#
#   pip install -r requirements.txt
#   python3 am.py run & yarnlab run scenario.yaml --speed 5 --out run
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
    kind: external
    queue: root.research
    stages: [{tasks: 7, duration: 50s}]
    checkpoint: {save: 2s, restore: 1s}
  - {name: report, queue: root.prod, at: 25s, stages: [{tasks: 2, duration: 5s}]}
expect:
  - totals.apps_finished == 2
  - apps.mine.tasks_done == 7
  - apps.mine.warned > 0 && apps.mine.checkpoints > 0
