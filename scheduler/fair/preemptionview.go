package fair

import (
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// ResourceCalculator implements [scheduler.PreemptionView]. It returns the calculator of the root
// queue's scheduling policy.
func (s *Scheduler) ResourceCalculator() scheduler.ResourceCalculator {
	return s.selectCalculator(s.root.policy)
}

// SnapshotQueues implements [scheduler.PreemptionView]. It includes the queues that have runnable
// applications, each with its fair share from the last update as its guarantee. The Fair Scheduler
// ignores node labels, so the snapshot of any partition but the default one is an empty root.
func (s *Scheduler) SnapshotQueues(partition *scheduler.Partition) *scheduler.QueueSnapshot {
	if !partition.IsDefault() {
		return &scheduler.QueueSnapshot{Path: scheduler.RootQueuePath}
	}
	s.recomputeIfDirty()
	return s.snapshotSubtree(s.root)
}

func (s *Scheduler) snapshotSubtree(queue *queue) *scheduler.QueueSnapshot {
	snapshot := &scheduler.QueueSnapshot{
		Path:      queue.Path,
		Guarantee: queue.fairShare,
		Max:       queue.maxShare.Min(s.cluster.ClusterResource),
		Used:      queue.used,
	}
	for _, child := range queue.activeChildren {
		snapshot.Children = append(snapshot.Children, s.snapshotSubtree(child.asQueue))
	}
	if !queue.isLeaf {
		return snapshot
	}
	for _, runnable := range slices.SortedFunc(slices.Values(queue.runnableApps), compareSchedulables) {
		attempt := runnable.asAttempt
		snapshot.Apps = append(snapshot.Apps, attempt.App)
		if !s.isOverAMLimitAfterPreemption(attempt) {
			snapshot.Pending = snapshot.Pending.Add(attempt.PendingResources())
		}
	}
	snapshot.FairOrdering = queue.policy != PolicyFIFO
	snapshot.PreemptionDisabled = queue.config.PreemptionDisabled
	return snapshot
}

// CanAllocate implements [scheduler.PreemptionView]. It applies the same limits as
// [Scheduler.AllocateOnNode], but treats the locality delays as expired.
func (s *Scheduler) CanAllocate(request *scheduler.PriorityRequests, node *scheduler.Node) bool {
	attempt := LookupAttempt(request.App)
	return attempt.state == attemptRunnable &&
		!s.isOverAMLimit(attempt) &&
		attempt.queue.findQueueOverMaxShare(&request.Capability) == nil &&
		hasContainerForNode(request, node) &&
		!attempt.IsNodeBlacklisted(node)
}

// ApplyHypotheticalUsage implements [scheduler.PreemptionView]. It adds delta to the usage of app's
// queues and, if app is waiting for its AM container, to the AM usage.
func (s *Scheduler) ApplyHypotheticalUsage(app *scheduler.App, _ *scheduler.Partition, delta Resources) (undo func()) {
	attempt := LookupAttempt(app)
	addUsage := func(amount Resources) {
		attempt.queue.addUsage(amount)
		if attempt.WaitingForAMContainer {
			s.setChargedAMResource(attempt, attempt.chargedAMResource.Add(amount))
		}
	}
	addUsage(delta)
	return func() { addUsage(delta.MultiplyBy(-1)) }
}

// ComputeUserLimitForCapacity implements [scheduler.PreemptionView]. The Fair Scheduler has no user
// limits, so isLimited is always false.
func (*Scheduler) ComputeUserLimitForCapacity(
	*scheduler.App, *scheduler.Partition, Resources,
) (limit Resources, isLimited bool) {
	return Resources{}, false
}
