package capacity

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
)

// entitlementTolerance is the amount by which the sum of the absolute capacities of managed leaf queues may exceed the
// absolute capacity of their parent.
const entitlementTolerance = 0.001

// isManagedLeaf reports whether q was auto-created under a parent with AutoCreationManaged.
func (q *Queue) isManagedLeaf() bool {
	return q.autoCreated && q.Parent.AutoCreation == AutoCreationManaged
}

// planQueueCreation returns the deepest existing ancestor of path, and the configurations of the queues that would have
// to be created under it, from the top down. It creates nothing.
func (s *Scheduler) planQueueCreation(path string) (parent *Queue, missingConfigs []*QueueConfig, err error) {
	if !strings.HasPrefix(path, scheduler.RootQueuePath+".") {
		return nil, nil, s.queueStore.newLookupError(path)
	}
	existingPath := path
	for s.queuesByPath[existingPath] == nil {
		existingPath = scheduler.ParentPath(existingPath)
	}
	parent = s.queuesByPath[existingPath]
	missingNames := strings.Split(path[len(existingPath)+1:], ".")

	// The depth limit is that of the deepest ancestor that was not auto-created, and is measured from it.
	staticAncestor := parent
	depth := len(missingNames)
	for staticAncestor.autoCreated {
		staticAncestor = staticAncestor.Parent
		depth++
	}
	switch {
	case hasEmptyComponent(path),
		parent.AutoCreation == AutoCreationDisabled,
		parent.AutoCreation == AutoCreationManaged && len(missingNames) > 1:
		return nil, nil, s.queueStore.newLookupError(path)
	case parent.AutoCreation == AutoCreationFlexible && depth > staticAncestor.MaxDepth:
		return nil, nil, fmt.Errorf("cannot auto-create queue %s: it is %d levels under %s, whose "+
			"auto-queue-creation-v2.maximum-queue-depth is %d",
			path, depth, staticAncestor.Path, staticAncestor.MaxDepth)
	}

	config := &parent.QueueConfig
	for i, name := range missingNames {
		config, err = s.config.ApplyTemplate(config, name, i == len(missingNames)-1)
		if err != nil {
			return nil, nil, err
		}
		missingConfigs = append(missingConfigs, config)
	}
	return parent, missingConfigs, nil
}

// createQueue auto-creates the leaf queue at path, and any of its ancestors that do not exist.
func (s *Scheduler) createQueue(path string) (*Queue, error) {
	queue, missingConfigs, err := s.planQueueCreation(path)
	if err != nil {
		return nil, err
	}
	for _, config := range missingConfigs {
		parent := queue
		if err := parent.validateChildCreation(config); err != nil {
			return nil, fmt.Errorf("cannot auto-create queue %s: %w", config.Path, err)
		}
		queue = s.buildQueue(parent, config)
		queue.autoCreated = true
		if parent.AutoCreation == AutoCreationManaged {
			queue.updateEntitlement()
		}
		parent.addChild(queue)
		s.registerQueue(queue)
		updateRoot := parent
		if s.config.MixedCapacityMode && parent.Parent != nil {
			updateRoot = parent.Parent
		}
		s.updateClusterResource(updateRoot)
	}
	return queue, nil
}

// validateChildCreation returns an error if child may not be auto-created under q.
func (q *Queue) validateChildCreation(child *QueueConfig) error {
	partition := q.scheduler.state.DefaultPartition()
	requiresWeights := q.AutoCreation == AutoCreationFlexible && !q.scheduler.config.MixedCapacityMode
	hasWeight := func(c *Queue) bool { return c.PartitionConfigs[0].Capacity.Unit == UnitWeight }
	switch {
	case len(q.Children) >= q.MaxChildren:
		return fmt.Errorf("%s has reached its limit of %d child queues; raise its max-queues", q.Path, q.MaxChildren)
	case requiresWeights && len(q.Children) > 0 && !slices.ContainsFunc(q.Children, hasWeight):
		return fmt.Errorf("the existing child queues of %s must have weights as their capacities", q.Path)
	case requiresWeights && child.PartitionConfigs[0].Capacity.Unit != UnitWeight:
		return errors.New("the capacity in its template must be a weight")
	}
	if q.FailOnExceedingParentCapacity {
		required := q.sumEntitledCapacity(partition, nil) + q.computeTemplateCapacity(child, partition)
		if required > q.PartitionUsage(partition).AbsoluteCapacity {
			return fmt.Errorf("the capacities of the child queues of %s would exceed its own, and "+
				"auto-create-child-queue.fail-on-exceeding-parent-capacity is true", q.Path)
		}
	}
	return nil
}

// updateEntitlement gives a managed leaf queue its template's capacity in each partition in which its parent has enough
// unassigned capacity, and zero capacity in the others.
func (q *Queue) updateEntitlement() {
	parent := q.Parent
	for _, partition := range q.scheduler.state.Partitions() {
		parentCapacity := parent.PartitionUsage(partition).AbsoluteCapacity
		unassigned := parentCapacity - parent.sumEntitledCapacity(partition, q) + entitlementTolerance
		required := parent.computeTemplateCapacity(&q.QueueConfig, partition)
		q.PartitionUsage(partition).zeroEntitlement = unassigned < required
	}
}

// sumEntitledCapacity returns the absolute capacity that a managed parent has assigned to its leaf queues other than
// excluded, which may be nil.
func (q *Queue) sumEntitledCapacity(partition *scheduler.Partition, excluded *Queue) (sum float32) {
	for _, child := range q.Children {
		if child != excluded && !child.PartitionUsage(partition).zeroEntitlement {
			sum += q.computeTemplateCapacity(&child.QueueConfig, partition)
		}
	}
	return sum
}

// computeTemplateCapacity returns the absolute capacity that leaf has if its managed parent q entitles it.
func (q *Queue) computeTemplateCapacity(leaf *QueueConfig, partition *scheduler.Partition) float32 {
	s := q.scheduler
	config := leaf.FindPartitionConfig(partition.Name)
	usage := q.PartitionUsage(partition)
	switch {
	case config == nil:
		return 0
	case config.Capacity.Unit == UnitAbsolute && !usage.configuredMinResource.IsZero():
		leafResource := config.Capacity.AbsoluteResources()
		fraction := s.calculator.DivideShares(s.state.ClusterResource, leafResource, usage.configuredMinResource)
		return fraction * usage.AbsoluteCapacity
	}
	return config.Capacity.ValueOrDefault(UnitPercentage, 0) / 100 * usage.AbsoluteCapacity
}

// reassignEntitlements sets the capacity of every auto-created leaf queue of a managed parent to zero, and then
// entitles the queues again in the submission order of their applications.
func (q *Queue) reassignEntitlements() {
	var apps []*App
	for _, leaf := range q.Children {
		for _, partition := range q.scheduler.state.Partitions() {
			leaf.PartitionUsage(partition).zeroEntitlement = leaf.autoCreated
		}
		apps = slices.Concat(apps, leaf.activeApps.Items, leaf.pendingApps.Items)
	}
	slices.SortFunc(apps, func(a, b *App) int { return scheduler.CompareSubmissionOrder(a.App, b.App) })
	for _, app := range apps {
		if app.LeafQueue.autoCreated {
			app.LeafQueue.updateEntitlement()
		}
	}
}
