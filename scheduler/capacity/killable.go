package capacity

import (
	"cmp"
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// MarkKillable implements lazy preemption: container keeps running until a queue below its guarantee can use its
// resources. The mark is never removed. As in Hadoop, marking a container again adds it again to the killable resources
// of its queues, which inflates their limits, but not to those of its node.
func (s *Scheduler) MarkKillable(container *scheduler.Container) {
	if container.Completed {
		return
	}
	s.beginAppChange(LookupAttempt(container.App))
	addKillableUsage(container, container.Resource)
	if container.Killable {
		return
	}
	container.Killable = true
	s.killableContainers = append(s.killableContainers, container)
	data := unwrapNode(container.Node)
	data.killableContainers = append(data.killableContainers, container)
	data.killableResources = data.killableResources.Add(container.Resource)
	s.updateNodeStatus(container.Node)
}

// addKillableUsage adds delta to the killable resources of the leaf queue of container and of its ancestors.
func addKillableUsage(container *scheduler.Container, delta Resources) {
	for queue := LookupAttempt(container.App).LeafQueue; queue != nil; queue = queue.Parent {
		usage := queue.PartitionUsage(container.Node.Partition)
		usage.Killable = usage.Killable.Add(delta)
	}
}

// countVictims returns how many killable containers of node, in marking order, must be killed for capability to fit.
// It returns 0 if queue is not below its guarantee, or if killing all of them is not enough.
func (s *Scheduler) countVictims(queue *Queue, node *scheduler.Node, capability Resources) int {
	killable := unwrapNode(node).killableContainers
	if len(killable) == 0 ||
		s.calculator.ComputeAvailableContainers(node.Unallocated, capability) != 0 ||
		!queue.isBelowGuarantee(node.Partition) {
		return 0
	}
	available := node.Unallocated
	for i, container := range killable {
		available = available.Add(container.Resource)
		if s.calculator.FitsIn(capability, available) {
			return i + 1
		}
	}
	return 0
}

func (q *Queue) isBelowGuarantee(partition *scheduler.Partition) bool {
	usage := q.PartitionUsage(partition)
	if usage.Guarantee.IsZero() {
		return q.absoluteUsedCapacity(partition) < usage.AbsoluteCapacity
	}
	return q.scheduler.compareResources(usage.Used, usage.Guarantee) < 0
}

// listVictims returns the containers that must be killed for the proposal. The slice aliases the node's list.
func (p *proposal) listVictims() []*scheduler.Container {
	return unwrapNode(p.node).killableContainers[:p.victimCount]
}

// hasCompletedVictim reports whether a victim has already completed. Such a container stays in its node's list until
// the NodeManager reports its exit, and blocks all lazy preemption on the node until then.
func (p *proposal) hasCompletedVictim() bool {
	return slices.ContainsFunc(p.listVictims(), func(c *scheduler.Container) bool { return c.Completed })
}

// killVictims kills the victims of proposal. As in Hadoop, a victim in the same leaf queue as the beneficiary is not
// killed, although the allocation uses its resources. The node is then overcommitted.
func (s *Scheduler) killVictims(proposal *proposal) {
	if proposal.victimCount == 0 {
		return
	}
	beneficiary := proposal.request.App
	for _, victim := range slices.Clone(proposal.listVictims()) {
		if !victim.Completed && LookupAttempt(victim.App).LeafQueue != LookupAttempt(beneficiary).LeafQueue {
			s.state.KillContainer(victim, beneficiary)
		}
	}
}

// killContainersToEnforceMaxCapacity handles each ancestor of the leaf queue of app that exceeds its maximum after an
// allocation. It kills killable containers under that ancestor, the oldest application's first, until it no longer
// does.
func (s *Scheduler) killContainersToEnforceMaxCapacity(app *App, partition *scheduler.Partition) {
	for queue := app.LeafQueue.Parent; queue != nil && len(s.killableContainers) > 0; queue = queue.Parent {
		usage := queue.PartitionUsage(partition)
		if s.compareResources(usage.Used, usage.Max) <= 0 {
			continue
		}
		for _, container := range slices.SortedFunc(slices.Values(s.killableContainers), compareContainers) {
			isCandidate := !container.Completed && container.Node.Partition == partition &&
				LookupAttempt(container.App).LeafQueue.isInSubtree(queue)
			if isCandidate && s.calculator.Compare(partition.TotalResource, usage.Used, usage.Max) > 0 {
				s.state.KillContainer(container, app.App)
			}
		}
	}
}

// compareContainers orders containers as Hadoop's container IDs do.
func compareContainers(a, b *scheduler.Container) int {
	return cmp.Or(scheduler.CompareSubmissionOrder(a.App, b.App), cmp.Compare(a.SequenceNumber, b.SequenceNumber))
}
