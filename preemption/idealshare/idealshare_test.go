package idealshare

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/yarnlab/yarnlab/messages"
)

const (
	mbPerGiB   = 1024
	clusterGiB = 90
)

func memoryGiB(gib int64) messages.Resources { return messages.Resources{MemoryMB: gib * mbPerGiB} }

func newLeaf(guaranteeGiB, usedGiB, pendingGiB int64, options ...func(*Queue)) *Queue {
	queue := &Queue{
		Guarantee:         memoryGiB(guaranteeGiB),
		Max:               memoryGiB(clusterGiB),
		AbsoluteCapacity:  float32(guaranteeGiB) / clusterGiB,
		Used:              memoryGiB(usedGiB),
		Pending:           memoryGiB(pendingGiB),
		AssignablePending: memoryGiB(pendingGiB),
	}
	for _, applyOption := range options {
		applyOption(queue)
	}
	return queue
}

func newParent(children ...*Queue) *Queue {
	parent := &Queue{Max: memoryGiB(clusterGiB), Children: children}
	for _, child := range children {
		parent.Guarantee = parent.Guarantee.Add(child.Guarantee)
		parent.AbsoluteCapacity += child.AbsoluteCapacity
		parent.Used = parent.Used.Add(child.Used)
		parent.Pending = parent.Pending.Add(child.Pending)
		parent.AssignablePending = parent.AssignablePending.Add(child.AssignablePending)
	}
	return parent
}

func collectLeaves(queue *Queue) (leaves []*Queue) {
	if len(queue.Children) == 0 {
		return []*Queue{queue}
	}
	for _, child := range queue.Children {
		leaves = append(leaves, collectLeaves(child)...)
	}
	return leaves
}

func TestComputeIdealAssignment(t *testing.T) {
	disablePreemption := func(q *Queue) { q.PreemptionDisabled = true }
	limitTo40GiB := func(q *Queue) { q.Max = memoryGiB(40) }
	raisePriority := func(q *Queue) { q.Priority = 1 }
	testCases := map[string]struct {
		root          *Queue
		balanceQueues bool
		expectedGiB   []int64 // By leaf, rounded to the nearest GiB.
	}{
		"a queue with demand is assigned its guarantee": {
			root:        newParent(newLeaf(30, 90, 0), newLeaf(30, 0, 80), newLeaf(30, 0, 0)),
			expectedGiB: []int64{60, 30, 0},
		},
		"the assignment is capped at the demand": {
			root:        newParent(newLeaf(45, 90, 0), newLeaf(45, 0, 10)),
			expectedGiB: []int64{80, 10},
		},
		"queues above their guarantees keep their usage": {
			root:        newParent(newLeaf(30, 50, 0), newLeaf(30, 40, 5), newLeaf(30, 0, 0)),
			expectedGiB: []int64{50, 40, 0},
		},
		"BalanceQueues equalizes queues above their guarantees": {
			root:          newParent(newLeaf(30, 50, 0), newLeaf(30, 40, 5), newLeaf(30, 0, 0)),
			balanceQueues: true,
			expectedGiB:   []int64{45, 45, 0},
		},
		"a queue with preemption disabled keeps its usage": {
			root:        newParent(newLeaf(30, 70, 0, disablePreemption), newLeaf(60, 20, 50)),
			expectedGiB: []int64{70, 20},
		},
		"the maximum applies without pending resources": {
			root:        newParent(newLeaf(30, 70, 0, limitTo40GiB), newLeaf(60, 0, 0)),
			expectedGiB: []int64{40, 0},
		},
		"the higher priority is assigned the whole surplus": {
			root:          newParent(newLeaf(30, 60, 0), newLeaf(30, 30, 50, raisePriority), newLeaf(30, 0, 0)),
			balanceQueues: true,
			expectedGiB:   []int64{30, 60, 0},
		},
		"the guarantee of a parent goes to its children first": {
			root:          newParent(newParent(newLeaf(20, 45, 0), newLeaf(25, 0, 0)), newLeaf(45, 45, 40)),
			balanceQueues: true,
			expectedGiB:   []int64{45, 0, 45},
		},
	}
	for name, testCase := range testCases {
		calculator := Calculator{BalanceQueues: testCase.balanceQueues}
		calculator.ComputeIdealAssignment(testCase.root, memoryGiB(clusterGiB))
		var actualGiB []int64
		for _, leaf := range collectLeaves(testCase.root) {
			actualGiB = append(actualGiB, (leaf.IdealAssigned.MemoryMB+mbPerGiB/2)/mbPerGiB)
		}
		if !slices.Equal(actualGiB, testCase.expectedGiB) {
			t.Errorf("%s: ideal shares are %v GiB, expected %v", name, actualGiB, testCase.expectedGiB)
		}
	}
}

func generateLeaves(random *rand.Rand) (leaves []*Queue) {
	unguaranteedGiB := int64(clusterGiB)
	unusedGiB := int64(clusterGiB)
	for unguaranteedGiB > 0 {
		guaranteeGiB := 1 + random.Int64N(unguaranteedGiB)
		usedGiB := random.Int64N(unusedGiB + 1)
		leaves = append(leaves, newLeaf(guaranteeGiB, usedGiB, random.Int64N(60)))
		unguaranteedGiB -= guaranteeGiB
		unusedGiB -= usedGiB
	}
	return leaves
}

func TestIdealAssignmentStaysWithinBounds(t *testing.T) {
	for seed := range uint64(500) {
		leaves := generateLeaves(rand.New(rand.NewPCG(seed, 0)))
		calculator := Calculator{BalanceQueues: seed%2 == 0}
		calculator.ComputeIdealAssignment(newParent(leaves...), memoryGiB(clusterGiB))
		var sumMB int64
		for i, leaf := range leaves {
			idealMB := leaf.IdealAssigned.MemoryMB
			minimumMB := leaf.Guarantee.Min(leaf.Used).MemoryMB
			maximumMB := leaf.Used.Add(leaf.AssignablePending).MemoryMB
			if idealMB < minimumMB || idealMB > maximumMB {
				t.Errorf("seed %d: leaf %d is assigned %d MB, expected [%d, %d]",
					seed, i, idealMB, minimumMB, maximumMB)
			}
			sumMB += idealMB
		}
		if sumMB > clusterGiB*mbPerGiB {
			t.Errorf("seed %d: ideal shares sum to %d MB, expected at most %d", seed, sumMB, clusterGiB*mbPerGiB)
		}
	}
}
