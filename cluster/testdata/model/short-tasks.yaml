# A heartbeat allocates one container, so the rate of heartbeats limits short tasks.
hadoop: {set: {yarn.scheduler.capacity.maximum-am-resource-percent: 0.5}}
queues: {root.default: {capacity: 100}}
nodes: [{count: 1, memory: 64GiB, vcores: 64}]
apps: [{name: a, stages: [{tasks: 300, memory: 1GiB, duration: 2s..8s}]}]
expect: ['end_s > 90 && end_s < 140 && scheduling_mode == "heartbeat"']
