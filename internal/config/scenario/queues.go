package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/internal/config/hadoop"
	"github.com/yarnlab/yarnlab/internal/config/source"
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

const (
	defaultQueueName = "default"
	// maxQueueTypoDistance is the largest edit distance at which an undeclared queue name is reported as a likely typo.
	maxQueueTypoDistance = 2
)

// configurationPeriod is the Hadoop configuration between two queue refreshes, with an index of its queues.
type configurationPeriod struct {
	startTime messages.Time
	settings  *hadoop.Settings
	// queuesByName has an entry for each name that a submission may use. The value is nil for an ambiguous short name.
	queuesByName map[string]*queueInfo
	leafPaths    []string
	// hasPlacementRules means that an application may be placed in a queue that is not declared.
	hasPlacementRules bool
	// canOverrideQueue means that an application may be placed in another queue than the one that it specifies.
	canOverrideQueue bool
}

// queueInfo contains the attributes of a queue that determine whether it accepts an application.
type queueInfo struct {
	path                string
	isLeaf              bool
	autoCreatesChildren bool
	maxAllocation       messages.Resources // Zero if the cluster's maximum allocation applies.
	// aclUsers holds the users that its submit ACL and administer ACL name.
	aclUsers []string
}

func newConfigurationPeriod(startTime messages.Time, settings *hadoop.Settings) configurationPeriod {
	period := configurationPeriod{startTime: startTime, settings: settings, queuesByName: map[string]*queueInfo{}}
	switch config := settings.Scheduler.(type) {
	case *fair.Config:
		period.addFairQueues(config)
	case *capacity.Config:
		period.addCapacityQueues(config.Root)
		period.hasPlacementRules = len(config.MappingRules) > 0
		period.canOverrideQueue = period.hasPlacementRules && config.OverrideWithQueueMappings
	}
	return period
}

func (p *configurationPeriod) addFairQueues(config *fair.Config) {
	// The submitted queue name is reliable only if the first placement rule is "specified", without a parent rule.
	rules := config.PlacementRules
	p.hasPlacementRules = true
	p.canOverrideQueue = len(rules) == 0 || rules[0].Kind != fair.RuleSpecified || rules[0].Parent != nil
	for _, queueConfig := range config.Queues {
		queue := &queueInfo{
			path: queueConfig.Path,
			// A reservable queue accepts applications, and runs them in a child that need not be declared.
			isLeaf:        !queueConfig.IsParent || queueConfig.Reservable,
			maxAllocation: queueConfig.MaxContainerAllocation,
			aclUsers:      slices.Concat(queueConfig.SubmitACL.Users, queueConfig.AdministerACL.Users),
		}
		if parent := p.queuesByName[scheduler.ParentPath(queue.path)]; parent != nil && queue.maxAllocation.IsZero() {
			queue.maxAllocation = parent.maxAllocation
		}
		p.queuesByName[strings.TrimPrefix(queue.path, "root.")] = queue
		p.addQueue(queue)
	}
}

// addCapacityQueues adds the Capacity Scheduler queue config and its descendants.
func (p *configurationPeriod) addCapacityQueues(config *capacity.QueueConfig) {
	queue := &queueInfo{
		path:                config.Path,
		isLeaf:              config.Leaf,
		autoCreatesChildren: config.AutoCreation != capacity.AutoCreationDisabled,
		maxAllocation:       config.MaxAllocation,
		aclUsers:            slices.Concat(config.SubmitACL.Users, config.AdministerACL.Users),
	}
	if _, isAmbiguous := p.queuesByName[config.Name]; isAmbiguous {
		p.queuesByName[config.Name] = nil
	} else {
		p.queuesByName[config.Name] = queue
	}
	p.addQueue(queue)
	for _, child := range config.Children {
		p.addCapacityQueues(child)
	}
	// An application that is submitted to the short name of a reservable queue runs in its default child.
	if config.Reservable && p.queuesByName[config.Name] == queue {
		p.queuesByName[config.Name] = p.queuesByName[config.Children[0].Path]
	}
}

func (p *configurationPeriod) addQueue(queue *queueInfo) {
	p.queuesByName[queue.path] = queue
	if queue.isLeaf {
		p.leafPaths = append(p.leafPaths, queue.path)
	}
}

// findPeriod returns the configuration period that contains timestamp.
func (b *builder) findPeriod(timestamp messages.Time) *configurationPeriod {
	i := len(b.periods) - 1
	for b.periods[i].startTime > timestamp {
		i--
	}
	return &b.periods[i]
}

// defaultQueue returns the queue of an application that specifies none.
func (p *configurationPeriod) defaultQueue() string {
	_, isFairScheduler := p.settings.Scheduler.(*fair.Config)
	if len(p.leafPaths) == 1 && (isFairScheduler || !p.hasPlacementRules) {
		return p.leafPaths[0]
	}
	return defaultQueueName
}

// resolveQueue returns the leaf queue in which an application that is submitted to name will certainly run. It returns
// nil if the scheduler determines the queue at run time, and an error if the submission would certainly be rejected.
func (p *configurationPeriod) resolveQueue(name string) (*queueInfo, error) {
	queue, isDeclared := p.queuesByName[name]
	switch {
	case p.canOverrideQueue || p.hasPlacementRules && (queue == nil || name == defaultQueueName):
		return nil, nil
	case queue != nil && queue.isLeaf:
		return queue, nil
	case queue != nil:
		return nil, fmt.Errorf("queue %s is a parent queue, but apps run only in leaf queues", queue.path)
	case isDeclared:
		return nil, fmt.Errorf("several queues are named %s; specify the full path", name)
	}
	for path := scheduler.ParentPath(name); path != ""; path = scheduler.ParentPath(path) {
		if ancestor := p.queuesByName[path]; ancestor != nil && ancestor.autoCreatesChildren {
			return nil, nil
		}
	}
	return nil, fmt.Errorf("there is no queue named %s; %s", name, p.formatQueueSuggestion(name))
}

// findSimilarLeaf returns the path of a leaf queue of which name may be a misspelling. It returns "" if there is none,
// or if name is declared or the default queue.
func (p *configurationPeriod) findSimilarLeaf(name string) string {
	if _, isDeclared := p.queuesByName[name]; isDeclared || name == defaultQueueName {
		return ""
	}
	return source.FindMatchWithinDistance(maxQueueTypoDistance, scheduler.FullPath(name), p.leafPaths)
}

// formatQueueSuggestion compares a short name with all queue names, and a path only with the leaf paths.
func (p *configurationPeriod) formatQueueSuggestion(name string) string {
	if !strings.Contains(name, ".") {
		if match := source.FindClosestMatch(name, slices.Sorted(maps.Keys(p.queuesByName))); match != "" {
			return source.FormatSuggestion(name, []string{match})
		}
	}
	return source.FormatSuggestion(name, p.leafPaths)
}

// maxAllocation returns the maximum allocation of queue, or that of the cluster if queue is nil or has none.
func (p *configurationPeriod) maxAllocation(queue *queueInfo) messages.Resources {
	if queue != nil && !queue.maxAllocation.IsZero() {
		return queue.maxAllocation
	}
	return p.settings.Common.MaximumAllocation
}

// LeafQueuePaths returns the paths of the leaf queues that the initial configuration declares.
func (s *Scenario) LeafQueuePaths() []string { return slices.Clone(s.periods[0].leafPaths) }

// ComputeMaxContainerSize returns the largest container of the queue queueName in the initial configuration. For each
// resource type, that is the smaller of the maximum allocation and the largest node capability.
func (s *Scenario) ComputeMaxContainerSize(queueName string) messages.Resources {
	var maxCapability messages.Resources
	for _, node := range s.Plan.Nodes {
		maxCapability = maxCapability.Max(node.Capability)
	}
	initialPeriod := &s.periods[0]
	queue, _ := initialPeriod.resolveQueue(queueName) // An unknown queue gets the cluster's maximum allocation.
	return initialPeriod.maxAllocation(queue).Min(maxCapability)
}
