package capacity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// ForceAllocateOnNode is AllocateOnNode without the check of the noOpCache.
func (s *Scheduler) ForceAllocateOnNode(node *scheduler.Node) {
	if unwrapNode(node).status != nodeFull {
		s.allocateContainersToNode(node, s.config.MaxAssignmentsPerHeartbeat)
	}
}

// MutationCount returns the number of changes to the cluster state and to the counters of requests.
func (s *Scheduler) MutationCount() uint64 { return s.noOpCache.mutationCount }

// DumpState formats all state that a later scheduling decision can depend on.
func (s *Scheduler) DumpState() string {
	var dump strings.Builder
	for queue := range s.RootQueue().Subtree() {
		queue.updateCurrentLimit()
		users := &queue.users
		fmt.Fprintln(&dump, queue.Path, users.version, users.cachedPendingOnlyUserCount, queue.currentResourceLimit)
		for _, partition := range s.state.Partitions() {
			usage := queue.PartitionUsage(partition)
			fmt.Fprintln(&dump, usage.Used, usage.Reserved, usage.Pending,
				usage.AMLimit, usage.usageRatio, usage.activeUsersUsed)
			for _, child := range usage.candidates.Items {
				fmt.Fprint(&dump, child.queue.Path)
			}
		}
		for _, app := range queue.activeApps.Items {
			fmt.Fprintln(&dump, app.ID, app.TotalUsage)
			for _, request := range app.Requests() {
				fmt.Fprintln(&dump, request.Count,
					request.SchedulingOpportunities, request.NonPartitionedOpportunities, request.ReReservations)
			}
		}
	}
	return dump.String()
}

// CheckInvariants recomputes the values that the scheduler maintains incrementally, and returns the first mismatch.
func (s *Scheduler) CheckInvariants() error {
	for queue := range s.RootQueue().Subtree() {
		for _, partition := range s.state.Partitions() {
			if err := errors.Join(queue.checkUsage(partition), queue.checkCandidates(partition)); err != nil {
				return fmt.Errorf("queue %s, partition %q: %w", queue.Path, partition.Name, err)
			}
		}
		isIdle := func(a *App) bool { return len(a.PendingRequests()) == 0 }
		expected := slices.DeleteFunc(slices.Clone(queue.activeApps.Items), isIdle)
		if !slices.Equal(expected, queue.requestingApps.Items) {
			return fmt.Errorf("queue %s: requestingApps differs from the activeApps with pending requests", queue.Path)
		}
		if !slices.IsSortedFunc(queue.activeApps.Items, queue.CompareApps) {
			return fmt.Errorf("queue %s: activeApps is not sorted", queue.Path)
		}
	}
	return nil
}

func (q *Queue) checkUsage(partition *scheduler.Partition) error {
	var expectedUsed, expectedPending Resources
	for queue := range q.Subtree() {
		for _, app := range slices.Concat(queue.nonRunnableApps, queue.pendingApps.Items, queue.activeApps.Items) {
			appUsage := app.PartitionUsage(partition)
			expectedUsed = expectedUsed.Add(appUsage.Used).Add(appUsage.Reserved)
			expectedPending = expectedPending.Add(appUsage.Pending)
		}
	}
	actual := q.PartitionUsage(partition)
	if actual.Used != expectedUsed || actual.Pending != expectedPending {
		return fmt.Errorf("used is %v and pending is %v, but the sums over the applications are %v and %v",
			actual.Used, actual.Pending, expectedUsed, expectedPending)
	}
	return nil
}

func (q *Queue) checkCandidates(partition *scheduler.Partition) error {
	var expected []*PartitionUsage
	for _, child := range q.Children {
		usage := child.PartitionUsage(partition)
		if !child.hasPendingResourceRequest(partition) || usage.queue == nil {
			continue
		}
		if usage.sortKey != child.computeSortKey(partition) {
			return fmt.Errorf("the sortKey of child queue %s is stale", child.Path)
		}
		expected = append(expected, usage)
	}
	slices.SortFunc(expected, compareQueues)
	if !slices.Equal(expected, q.PartitionUsage(partition).candidates.Items) {
		return errors.New("candidates differs from the sorted child queues with pending requests")
	}
	return nil
}

// CountAsyncNodes returns the number of nodes that asynchronous scheduling iterates over.
func (s *Scheduler) CountAsyncNodes() int { return len(s.asyncNodes.nodes) }
