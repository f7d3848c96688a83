# The tests stop the heartbeats of node-2 before the app is submitted. A container there would wait for 5 minutes.
hadoop: {release: "3.5"}
queues: {root.default: {capacity: 100}}
nodes: [{count: 3}]
apps: [{name: a, at: 20s, stages: [{tasks: 12, duration: 30s}]}]
expect: [apps.a.finish_s < 60]
