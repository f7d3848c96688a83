package capacity_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

func TestStaticUserLimitPredictsAllocationOfOnlyUser(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		guaranteePercent := rapid.IntRange(0, 60).Draw(t, "capacity")
		properties := fmt.Sprintf("root.queues=a,b root.a.capacity=%d root.b.capacity=%d root.a.maximum-capacity=%d "+
			"root.a.user-limit-factor=%s root.a.maximum-applications=10",
			guaranteePercent, 100-guaranteePercent, rapid.IntRange(60, 100).Draw(t, "maximum"),
			rapid.SampledFrom([]string{"-1", "0.5", "1", "1.7", "10"}).Draw(t, "factor"))
		cluster := newTestCluster(t, properties, 16, 16)
		limits, _ := cluster.capacityScheduler.ComputeStaticLimits("root.a", cluster.DefaultPartition(), "ana")

		app := cluster.startApp("a", 100, 1)
		cluster.scheduleUntilIdle()
		actualMB := app.TotalUsage.Used.MemoryMB
		// A user who is exactly at the limit is allocated one more container.
		excessMB := actualMB - limits.UserLimit.MemoryMB
		if excessMB <= -megabytesPerGiB || excessMB > megabytesPerGiB {
			t.Fatalf("the user was allocated %d MB, expected the limit of %d MB", actualMB, limits.UserLimit.MemoryMB)
		}
	})
}

func TestStaticLimitsApplyPartitionAndUserWeight(t *testing.T) {
	cluster := newTestCluster(t, `root.queues=a,b root.a.capacity=25 root.b.capacity=75
		root.accessible-node-labels.gpu.capacity=100 root.a.accessible-node-labels.gpu.capacity=50
		root.b.accessible-node-labels.gpu.capacity=50 root.a.accessible-node-labels.gpu.maximum-am-resource-percent=0.5
		root.a.maximum-am-resource-percent=0.25 root.a.user-settings.bo.weight=0.5`, 32)
	cluster.registerNode(64, "gpu")
	for _, testCase := range []struct {
		label, userName string
		expectedGiB     [3]int64 // UserLimit, AMLimit and UserAMLimit.
	}{
		{"", "ana", [3]int64{8, 2, 2}},
		{"", "bo", [3]int64{4, 2, 1}},
		{"gpu", "ana", [3]int64{32, 16, 16}},
		{"gpu", "bo", [3]int64{16, 16, 8}},
	} {
		partition := cluster.FindPartition(testCase.label)
		limits, _ := cluster.capacityScheduler.ComputeStaticLimits("root.a", partition, testCase.userName)
		var actualGiB [3]int64
		for i, limit := range []capacity.Resources{limits.UserLimit, limits.AMLimit, limits.UserAMLimit} {
			actualGiB[i] = limit.MemoryMB / megabytesPerGiB
		}
		if actualGiB != testCase.expectedGiB {
			t.Errorf("%+v: actual limits are %v GiB", testCase, actualGiB)
		}
	}
	if _, ok := cluster.capacityScheduler.ComputeStaticLimits("root.missing", cluster.DefaultPartition(), ""); ok {
		t.Error("root.missing has static limits, expected none because it does not exist")
	}
}
