package fair

import "testing"

func TestStaticAMLimitEqualsLimitWhenAllQueuesAreActive(t *testing.T) {
	config := DefaultConfig()
	config.addQueue("root.a").MaxAMShare = 0.25
	config.addQueue("root.b").Weight = 3
	cluster := newTestCluster(config, 32, 32)
	limits, _ := cluster.ComputeStaticLimits("root.a", nil, "")

	cluster.submitApp(t, "root.a", 1)
	cluster.submitApp(t, "root.b", 1)
	cluster.advanceSeconds(2)
	expectedMB := cluster.buildQueueMetrics(cluster.queuesByPath["root.a"]).AMLimit.MemoryMB
	if limits.AMLimit.MemoryMB != expectedMB || expectedMB != 4096 {
		t.Errorf("static AM limit is %d MB and the enforced one %d MB, expected 4096",
			limits.AMLimit.MemoryMB, expectedMB)
	}
	if _, ok := cluster.ComputeStaticLimits("root.missing", nil, ""); ok {
		t.Error("root.missing has static limits, expected none because it does not exist")
	}
}
