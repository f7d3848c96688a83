# The job took 632 s. Its reduce started after 14 s, and waited until 602 s for the last map.
queues: {root.default: {capacity: 100}}
nodes: [{name: h, rack: /r, memory: 16GiB}]
traces: [{file: rumen-slowstart.json}]
expect: [totals.job_s.mean > 625 && totals.job_s.mean < 650]
