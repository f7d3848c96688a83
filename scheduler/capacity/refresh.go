package capacity

import "fmt"

// RefreshQueues applies config, like "yarn rmadmin -refreshQueues". If it returns an error, the previous configuration
// stays in effect. AsyncSchedulingInterval and MultiNodePlacement keep their initial values.
func (s *Scheduler) RefreshQueues(config *Config) error {
	s.recomputeIfDirty()
	newConfigs := map[*Queue]*QueueConfig{}
	if err := s.root.planRefresh(config, config.Root, newConfigs); err != nil {
		return err
	}
	effectiveConfig := *config
	effectiveConfig.AsyncSchedulingInterval = s.config.AsyncSchedulingInterval
	effectiveConfig.MultiNodePlacement = s.config.MultiNodePlacement
	s.config = &effectiveConfig
	s.root.reinitializeSubtree(newConfigs)
	s.rebuildQueueIndex()
	s.updateClusterResource(s.root)
	for queue := range s.root.Subtree() {
		if queue.AutoCreation == AutoCreationManaged {
			queue.reassignEntitlements()
			s.updateClusterResource(queue)
		}
	}
	s.updateRunnabilityOnRefresh()
	return nil
}

// planRefresh validates the change of q to newConfig, and recursively that of its descendants. It stores the new
// configuration of each queue that is retained in newConfigs, and modifies no queue.
func (q *Queue) planRefresh(config *Config, newConfig *QueueConfig, newConfigs map[*Queue]*QueueConfig) error {
	if err := q.validateConfigChange(newConfig); err != nil {
		return err
	}
	newConfigs[q] = newConfig
	for _, child := range q.Children {
		var err error
		childConfig := newConfig.findChild(child.Name)
		if childConfig == nil && child.autoCreated && !newConfig.Leaf {
			childConfig, err = config.ApplyTemplate(newConfig, child.Name, child.Leaf)
			if err != nil {
				return err
			}
		}
		if childConfig != nil {
			err = child.planRefresh(config, childConfig, newConfigs)
		} else {
			err = child.validateDeletion()
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) validateConfigChange(newConfig *QueueConfig) error {
	switch {
	case !q.Leaf && (q.AutoCreation == AutoCreationManaged) != (newConfig.AutoCreation == AutoCreationManaged):
		return fmt.Errorf("a refresh cannot change auto-create-child-queue.enabled of parent queue %s", q.Path)
	case q.Leaf && !newConfig.Leaf && (!q.stopped && newConfig.State != StateStopped || q.hasAttempts()):
		return fmt.Errorf("cannot convert leaf queue %s to a parent queue: it must be STOPPED and have no applications",
			q.Path)
	case q.Leaf && newConfig.Leaf && !q.MaxAllocation.FitsIn(newConfig.MaxAllocation):
		return fmt.Errorf("a refresh cannot decrease the maximum allocation of queue %s, which is %d MB and %d vcores",
			q.Path, q.MaxAllocation.MemoryMB, q.MaxAllocation.VCores)
	}
	return nil
}

func (q *Queue) validateDeletion() error {
	switch {
	case !q.stopped && !q.autoCreated:
		return fmt.Errorf("cannot delete queue %s while it is RUNNING; set its state to STOPPED first", q.Path)
	case q.hasAttempts():
		return fmt.Errorf("cannot delete queue %s while it has applications; wait until they have finished", q.Path)
	}
	return nil
}

// hasAttempts reports whether any leaf queue in the subtree of q has an attempt.
func (q *Queue) hasAttempts() bool {
	for queue := range q.Subtree() {
		if queue.countAttempts() > 0 {
			return true
		}
	}
	return false
}

// reinitializeSubtree applies the result of planRefresh. Retained children keep their relative order, and new children
// are appended after them.
func (q *Queue) reinitializeSubtree(newConfigs map[*Queue]*QueueConfig) {
	newConfig := newConfigs[q]
	previousChildren := q.Children
	q.discardAppsToReorder()
	q.applyConfig(newConfig)
	q.Children = nil
	retainedNames := map[string]bool{}
	for _, child := range previousChildren {
		if newConfigs[child] == nil {
			continue
		}
		retainedNames[child.Name] = true
		child.autoCreated = child.autoCreated && newConfig.findChild(child.Name) == nil
		child.stopped = child.stopped || newConfig.State == StateStopped
		child.reinitializeSubtree(newConfigs)
		q.addChild(child)
	}
	for _, childConfig := range newConfig.Children {
		if !retainedNames[childConfig.Name] {
			q.addChild(q.scheduler.buildQueue(q, childConfig))
		}
	}
}
