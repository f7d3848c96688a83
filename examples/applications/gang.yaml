# Two gangs each need 20 of the cluster's 30 available GiB, and are allocated 15. They deadlock until a timeout
# releases their containers. With --set apps.left.timeout=0s --set apps.right.timeout=0s the run stalls.
hadoop:
  set:
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
queues:
  root.a: {capacity: 50, user-limit-factor: 2}
  root.b: {capacity: 50, user-limit-factor: 2}
nodes:
  - {count: 2, memory: 16GiB, vcores: 16}
apps:
  - {name: left, kind: gang, queue: root.a, timeout: 2m, stages: [{tasks: 20, duration: 1m}]}
  - {name: right, kind: gang, queue: root.b, timeout: 2m, stages: [{tasks: 20, duration: 1m}]}
expect:
  - min(apps.left.finish_s, apps.right.finish_s) > 120 + 60    # No task ran before the timeout.
  - totals.apps_finished == 2
  - totals.work_lost_gbs == 0
