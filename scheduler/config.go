package scheduler

import "github.com/yarnlab/yarnlab/messages"

// CommonConfig holds the settings that apply to both schedulers.
type CommonConfig struct {
	// MinimumAllocation and MaximumAllocation bound the size of a container.
	MinimumAllocation, MaximumAllocation Resources
	// IncrementAllocation is the step to a multiple of which requests are rounded up.
	IncrementAllocation Resources
	// NormalizeToQueueMaximum caps a rounded request at the maximum allocation of its queue instead of the cluster's.
	NormalizeToQueueMaximum bool
	// Calculator normalizes requests. The Capacity Scheduler also uses it for all comparisons.
	Calculator  ResourceCalculator
	CustomTypes []string // The names of the resource types that follow memory and vcores.

	NodeLabelsEnabled bool   // Requests may specify a node label.
	AMNodeLabel       string // If not empty, the node label of every AM container.
	// DefaultAMNodeLabel is the node label of the AM container of an application without one, if that partition exists.
	DefaultAMNodeLabel string
	// IgnoreNodeLabels puts every node in the default partition. It is for a scheduler without node label support.
	IgnoreNodeLabels bool
	MaxPriority      int32

	// MaxHeartbeatAge is the heartbeat age above which asynchronous scheduling skips a node; 0 for no limit.
	MaxHeartbeatAge messages.Duration

	ACLsEnabled bool                // Submissions are checked against access control lists.
	UserGroups  map[string][]string // The groups of each user, with the primary group first.
}

// ResourceTypeName returns the name of the resource type at index dimension of a [Resources].
func (c *CommonConfig) ResourceTypeName(dimension int) string {
	switch dimension {
	case 0:
		return "memory-mb"
	case 1:
		return "vcores"
	}
	if customIndex := dimension - builtInTypeCount; customIndex < len(c.CustomTypes) {
		return c.CustomTypes[customIndex]
	}
	return "an undeclared resource type"
}
