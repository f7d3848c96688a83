# Amazon EMR runs the AMs in the partition CORE, and their tasks anywhere.
hadoop:
  set:
    yarn.node-labels.enabled: true
    yarn.node-labels.am.default-node-label-expression: CORE
    yarn.scheduler.capacity.maximum-am-resource-percent: 0.5
labels: {CORE: shared}
queues:
  root: {accessible-node-labels.CORE.capacity: 100}
  root.default: {capacity: 100, accessible-node-labels: "*", accessible-node-labels.CORE.capacity: 100}
nodes: [{name: core, count: 1, label: CORE}, {name: task, count: 20}]
apps: [{name: a, count: 20, every: 1s, stages: [{tasks: 2, duration: 5m}]}]
expect: [totals.apps_finished == 20]
