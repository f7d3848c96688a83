package starvation

import (
	"slices"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/preemption"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// victimSearch is the state of the victim selection in one round.
type victimSearch struct {
	scheduler *fair.Scheduler
	// isSelected holds the containers that are marked already or were selected in this round.
	isSelected map[*scheduler.Container]bool
	// toBePreempted is the total size of those containers, by application.
	toBePreempted map[*scheduler.App]messages.Resources
	victims       []preemption.Victim
	// feasibleNodes holds the nodes on which a search for the key has not been ruled out.
	feasibleNodes map[requestKey][]*scheduler.Node
	// ignoreProtection also selects protected containers, to determine whether protection is what
	// blocks preemption.
	ignoreProtection bool

	containerBuffer []*scheduler.Container // Backs the result of findSetOnNode.
}

func newVictimSearch(fairScheduler *fair.Scheduler, marks *preemption.MarkSet) *victimSearch {
	search := &victimSearch{
		scheduler:     fairScheduler,
		isSelected:    map[*scheduler.Container]bool{},
		toBePreempted: map[*scheduler.App]messages.Resources{},
		feasibleNodes: map[requestKey][]*scheduler.Node{},
	}
	for mark := range marks.All() {
		search.trackPreemption(mark.Container)
	}
	return search
}

func (s *victimSearch) trackPreemption(container *scheduler.Container) {
	s.isSelected[container] = true
	s.toBePreempted[container.App] = s.toBePreempted[container.App].Add(container.Resource)
}

// victimSet is a set of containers on one node whose preemption lets a request fit there, like Hadoop's
// PreemptableContainers. It can be empty if the request fits already.
type victimSet struct {
	node             *scheduler.Node // Nil if no such set exists.
	containers       []*scheduler.Container
	amContainerCount int
}

// identifyContainersToPreempt selects a victim set for each container of request, and records its
// resources as preempted for attempt. If the set on the requested nodes includes an ApplicationMaster
// and locality may be relaxed, a set with fewer ApplicationMasters on any other node is preferred.
func (s *victimSearch) identifyContainersToPreempt(attempt *fair.AppAttempt, request resourceRequest) {
	key := requestKey{capability: request.Capability, resourceName: request.resourceName}
	canRelaxLocality := !request.RelaxLocalityDisabled && request.resourceName != anyResourceName
	for range request.Count {
		best := s.findBestSet(key, request.nodes)
		if best.amContainerCount > 0 && canRelaxLocality {
			alternative := s.findBestSetOnAnyNode(request.Capability)
			if alternative.amContainerCount < best.amContainerCount {
				best = alternative
			}
		}
		if len(best.containers) == 0 {
			return
		}
		for _, container := range best.containers {
			s.trackPreemption(container)
			s.victims = append(s.victims, s.newVictim(container, attempt))
			s.scheduler.AddResourcesPreemptedForApp(best.node, attempt, container.Resource)
		}
	}
}

func (s *victimSearch) newVictim(container *scheduler.Container, beneficiary *fair.AppAttempt) preemption.Victim {
	return preemption.Victim{
		Container:        container,
		Reason:           beneficiary.PreemptionReason(),
		Beneficiary:      beneficiary.App,
		BeneficiaryQueue: beneficiary.QueuePath(),
		GracePeriod:      s.scheduler.Config().Preemption.WaitTimeBeforeKill,
	}
}

func (s *victimSearch) findBestSetOnAnyNode(capability messages.Resources) victimSet {
	key := requestKey{capability: capability, resourceName: anyResourceName}
	return s.findBestSet(key, s.scheduler.ClusterState().Nodes())
}

// findBestSet returns the first victim set with the fewest ApplicationMasters on matchingNodes, which
// are the nodes of key.resourceName. It skips the nodes that an earlier call with key found infeasible.
func (s *victimSearch) findBestSet(key requestKey, matchingNodes []*scheduler.Node) (best victimSet) {
	nodes, ok := s.feasibleNodes[key]
	if !ok {
		nodes = slices.Clone(matchingNodes)
	}
	var visitedCount, feasibleCount int
	for visitedCount < len(nodes) && (best.node == nil || best.amContainerCount > 0) {
		node := nodes[visitedCount]
		visitedCount++
		set, isFeasible := s.findSetOnNode(node, key.capability)
		if isFeasible {
			nodes[feasibleCount] = node
			feasibleCount++
		}
		if set.node != nil && (best.node == nil || set.amContainerCount < best.amContainerCount) {
			best = set
			best.containers = slices.Clone(set.containers)
		}
	}
	// Move the feasible visited nodes up to the unvisited ones, which costs only as much as the search did.
	infeasibleCount := visitedCount - feasibleCount
	copy(nodes[infeasibleCount:], nodes[:feasibleCount])
	s.feasibleNodes[key] = nodes[infeasibleCount:]
	return best
}

// findSetOnNode adds preemptable containers of node to a set until capability fits: the newest first,
// and ApplicationMasters last. Like Hadoop's identifyContainersToPreemptOnNode, it tests the fit only
// after considering a container, so it preempts the first one even if capability fits already.
//
// isFeasible is false if capability would not fit even after preempting every container that is
// preemptable on its own. Selecting more victims, on any node, cannot change that. set.containers is
// valid until the next call.
func (s *victimSearch) findSetOnNode(
	node *scheduler.Node, capability messages.Resources,
) (set victimSet, isFeasible bool) {
	s.containerBuffer = s.containerBuffer[:0]
	available := fair.ComputeUnreservedResources(node)
	maxAvailable := available
	amContainerCount := 0
	considerContainer := func(container *scheduler.Container) (isComplete bool) {
		if s.canPreemptContainer(container, nil) {
			maxAvailable = maxAvailable.Add(container.Resource)
			if s.canPreemptContainer(container, s.containerBuffer) {
				s.containerBuffer = append(s.containerBuffer, container)
				available = available.Add(container.Resource)
				if container.IsAM {
					amContainerCount++
				}
			}
		}
		return capability.FitsIn(available) && container.App.AttemptRunning &&
			(container.Completed || !s.isSelected[container])
	}
	for container := range node.ContainersNewestFirst() {
		if !container.IsAM && considerContainer(container) {
			return victimSet{node: node, containers: s.containerBuffer, amContainerCount: amContainerCount}, true
		}
	}
	for container := range node.Containers() {
		if container.IsAM && considerContainer(container) {
			return victimSet{node: node, containers: s.containerBuffer, amContainerCount: amContainerCount}, true
		}
	}
	return victimSet{}, capability.FitsIn(maxAvailable)
}

// canPreemptContainer reports whether container can be preempted in addition to the selected containers
// and to alreadyConsidered, without taking its application below its fair share.
func (s *victimSearch) canPreemptContainer(
	container *scheduler.Container, alreadyConsidered []*scheduler.Container,
) bool {
	attempt := fair.LookupAttempt(container.App)
	amount := container.Resource
	// Most containers fail this test, so it precedes the map lookups.
	if container.Completed || !s.scheduler.CanPreemptFromApp(attempt, amount) {
		return false
	}
	if s.isSelected[container] || !s.ignoreProtection && s.scheduler.IsProtectedFromPreemption(container) {
		return false
	}
	for _, other := range alreadyConsidered {
		if other.App == container.App {
			amount = amount.Add(other.Resource)
		}
	}
	return s.scheduler.CanPreemptFromApp(attempt, amount.Add(s.toBePreempted[container.App]))
}
