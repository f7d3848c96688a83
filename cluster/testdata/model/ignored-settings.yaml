# Each of these settings is either modelled or reported. Without recovery, the restart loses the app.
hadoop:
  set:
    yarn.resourcemanager.recovery.enabled: false
    yarn.resourcemanager.work-preserving-recovery.enabled: false
    yarn.resourcemanager.am.global.max-attempts: 1
    yarn.resourcemanager.max-completed-applications: 10
    yarn.nodemanager.resource.detect-hardware-capabilities: true
    yarn.nodemanager.resource.memory-mb: -1
    yarn.nodemanager.recovery.enabled: true
    yarn.app.mapreduce.am.resource.mb: 4096
    yarn.app.mapreduce.am.job.reduce.rampup.limit: 0.1
    mapreduce.job.running.map.limit: 1
    mapreduce.job.reduce.slowstart.completedmaps: 0.05
    mapreduce.map.memory.mb: 3072
queues: {root.default: {capacity: 100}}
nodes: [{count: 4}]
apps: [{name: a, kind: mapreduce, stages: [{name: map, tasks: 4, duration: 10m}]}]
faults: [{at: 1m, for: 30s, crash: rm}]
expect: ['apps.a.state == "failed" && apps.a.diagnosis contains "forgot it"']
