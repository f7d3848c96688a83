package capacity

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Config is the parsed capacity-scheduler.xml. It is immutable, so concurrent runs can share one. Its floating-point
// fields have the same widths as Hadoop's, because those determine the rounding.
type Config struct {
	Root *QueueConfig
	// ApplyTemplate returns the configuration of a queue that is auto-created under parent.
	ApplyTemplate func(parent *QueueConfig, name string, leaf bool) (*QueueConfig, error)
	// MixedCapacityMode is legacy-queue-mode.enabled=false. Sibling queues, and the resource types of one queue, may
	// then mix percentages, weights and absolute resources.
	MixedCapacityMode bool

	MaxApps int // The cluster-wide maximum-applications.
	// MaxQueueApps is global-queue-max-application. If it is positive, it is the default limit of a leaf queue.
	// Otherwise the default is MaxApps times the queue's absolute capacity.
	MaxQueueApps int
	// DefaultUserMaxParallelApps limits the runnable applications of one user, summed over all queues.
	DefaultUserMaxParallelApps int
	UserMaxParallelApps        map[string]int // Overrides DefaultUserMaxParallelApps, by user name.

	MappingRules []MappingRule
	// OverrideWithQueueMappings applies MappingRules even to an application that specifies its queue.
	OverrideWithQueueMappings bool

	// A heartbeat ends after MaxAssignmentsPerHeartbeat containers, or MaxOffSwitchAssignments off-switch containers.
	MaxAssignmentsPerHeartbeat, MaxOffSwitchAssignments int

	// NodeLocalityDelay is the number of scheduling opportunities that a request skips before it accepts a rack-local
	// container.
	NodeLocalityDelay int
	// RackLocalityAdditionalDelay is the number of further opportunities that it skips before it accepts an off-switch
	// container. If it is negative, the delay is computed from the request.
	RackLocalityAdditionalDelay int
	// RackLocalityFullReset makes a rack-local allocation reset the count of opportunities, as a node-local one does.
	RackLocalityFullReset bool

	// ReservationsContinueLooking is reservations-continue-look-all-nodes. A request that is at a limit may then
	// release one of its reservations in exchange for a container on a node where it fits.
	ReservationsContinueLooking bool
	// AllowAMOnNonExclusivePartition allows an AM that requests the default partition to run in a non-exclusive one.
	AllowAMOnNonExclusivePartition bool

	// AsyncSchedulingInterval, if positive, replaces scheduling on heartbeats with a pass over all nodes at this
	// interval.
	AsyncSchedulingInterval messages.Duration
	// MultiNodePlacement selects a node for each request, instead of a request for each node. Nodes are tried in
	// ascending order of allocated resources, and are sorted again after NodeSortingInterval.
	MultiNodePlacement  bool
	NodeSortingInterval messages.Duration
}

// QueueState is the configured state of a queue, which determines whether it accepts new applications.
type QueueState uint8

// The values of QueueState.
const (
	StateInherited QueueState = iota // Not configured: initially the parent's state, and unchanged by a refresh.
	StateRunning
	StateStopped
)

// OrderingPolicy is the order in which a leaf queue schedules its applications.
type OrderingPolicy uint8

// The values of OrderingPolicy.
const (
	OrderingFIFO          OrderingPolicy = iota // By priority, then by submission order.
	OrderingFair                                // The lowest used memory first.
	OrderingFairSizeBased                       // OrderingFair with size-based weight, which favors a large demand.
)

// AutoCreationMode determines whether and how child queues are created under a parent at run time.
type AutoCreationMode uint8

// The values of AutoCreationMode.
const (
	AutoCreationDisabled AutoCreationMode = iota
	// AutoCreationManaged is auto-create-child-queue. It creates leaf queues, which get the template's capacity as long
	// as the parent has enough unassigned capacity, and zero capacity after that.
	AutoCreationManaged
	// AutoCreationFlexible is auto-queue-creation-v2. It creates leaf queues and parent queues that have weights.
	AutoCreationFlexible
)

// unlimitedUserLimitFactor is the value of user-limit-factor that disables the limit.
const unlimitedUserLimitFactor = -1

// QueueConfig is the configuration of one queue, with inherited values resolved.
type QueueConfig struct {
	scheduler.QueueInfo
	Name             string
	Leaf             bool
	Children         []*QueueConfig
	PartitionConfigs []PartitionConfig // Index 0 is the default partition.

	State           QueueState
	SubmitACL       scheduler.ACL
	AdministerACL   scheduler.ACL
	MaxParallelApps int
	Priority        int32 // Orders sibling queues if their parent has OrderChildrenByPriority.
	UserWeights     map[string]float32

	PreemptionDisabled           bool // None of the queue's containers may be preempted.
	IntraQueuePreemptionDisabled bool // They may not be preempted for an application of the same queue.

	// Settings of a parent queue.

	OrderChildrenByPriority bool // The ordering policy is priority-utilization.
	Reservable              bool // An application that is submitted to its short name goes to its only child.
	AutoCreation            AutoCreationMode
	MaxChildren             int
	MaxDepth                int // The number of levels that may be auto-created under it.
	// FailOnExceedingParentCapacity makes a managed parent reject a leaf queue that cannot get the template's capacity.
	FailOnExceedingParentCapacity bool

	// Settings of a leaf queue.

	OrderingPolicy          OrderingPolicy
	MinimumUserLimitPercent float32 // The lower bound of the user limit, in percent of the queue's capacity.
	UserLimitFactor         float32 // The upper bound of the user limit, as a multiple of the guarantee; -1 for none.
	MaxAMResourcePercent    float32 // The default of [PartitionConfig.MaxAMResourcePercent].
	MaxApps                 int     // A negative value selects the default; see [Config.MaxQueueApps].
	DefaultPriority         int32
	PriorityACLs            []PriorityACL // In ascending order of MaxPriority.
}

// HasUserLimitFactor reports whether user-limit-factor limits the users of a leaf queue.
func (c *QueueConfig) HasUserLimitFactor() bool { return c.UserLimitFactor != unlimitedUserLimitFactor }

// FindPartitionConfig returns the queue's configuration for the partition label, or nil if it has none.
func (c *QueueConfig) FindPartitionConfig(label string) *PartitionConfig {
	for i := range c.PartitionConfigs {
		if c.PartitionConfigs[i].Label == label {
			return &c.PartitionConfigs[i]
		}
	}
	return nil
}

// findChild returns the configured child queue with the short name name, or nil.
func (c *QueueConfig) findChild(name string) *QueueConfig {
	for _, child := range c.Children {
		if child.Name == name {
			return child
		}
	}
	return nil
}

// PriorityACL is one entry of acl_application_max_priority. The users in ACL may submit at priorities up to
// MaxPriority.
type PriorityACL struct {
	ACL                          scheduler.ACL
	MaxPriority, DefaultPriority int32
}

// PartitionConfig is the configured capacity of a queue in one partition.
type PartitionConfig struct {
	Label                 string
	Capacity, MaxCapacity CapacityVector
	// MaxAMResourcePercent limits the resources of AM containers. Despite Hadoop's name, it is a fraction: 1 is 100%.
	MaxAMResourcePercent float32
}

// CapacityUnit is the unit in which a capacity is configured.
type CapacityUnit uint8

// The values of CapacityUnit.
const (
	UnitUnset      CapacityUnit = iota
	UnitPercentage              // A percentage of the parent's capacity.
	UnitWeight                  // A weight relative to the sibling queues.
	UnitAbsolute                // An amount of the resource type, such as megabytes or vcores.
	UnitVector                  // Each resource type has its own unit.
)

// CapacityVector is a configured capacity or maximum-capacity, like Hadoop's QueueCapacityVector.
type CapacityVector struct {
	Unit CapacityUnit
	// Entries is indexed by resource type. If Unit is UnitPercentage or UnitWeight, all entries are equal.
	Entries [messages.DimensionCount]CapacityEntry
}

// CapacityEntry is the configured capacity of one resource type.
type CapacityEntry struct {
	Unit  CapacityUnit
	Value float64
}

// NewUniformCapacity returns a CapacityVector with the same percentage or weight for every resource type.
func NewUniformCapacity(unit CapacityUnit, value float32) CapacityVector {
	vector := CapacityVector{Unit: unit}
	for i := range vector.Entries {
		vector.Entries[i] = CapacityEntry{Unit: unit, Value: float64(value)}
	}
	return vector
}

// ValueOrDefault returns the percentage or weight of v if v.Unit equals unit, and defaultValue otherwise.
func (v *CapacityVector) ValueOrDefault(unit CapacityUnit, defaultValue float32) float32 {
	if v.Unit != unit {
		return defaultValue
	}
	return float32(v.Entries[0].Value)
}

// AbsoluteResources returns the value of a UnitAbsolute vector, and zero for any other unit. As in Hadoop, a vector
// with no memory is treated as zero in all resource types.
func (v *CapacityVector) AbsoluteResources() (resources Resources) {
	if v.Unit == UnitAbsolute && v.Entries[0].Value != 0 {
		for i, entry := range v.Entries {
			resources.SetAmount(i, int64(entry.Value))
		}
	}
	return resources
}

// MappingRule selects the queue for the applications that it matches. Matches and Target may contain variables, such
// as %user.
type MappingRule struct {
	MatchType   MatchType // Selects the attribute of the application that must equal Matches.
	Matches     string
	Action      RuleAction
	Target      string
	AllowCreate bool // Target may be a queue that has to be auto-created.
	// FallbackAction applies if Target is not a valid leaf queue. It is ActionSkip, ActionReject or ActionPlaceDefault.
	FallbackAction RuleAction
}

// MatchType is the attribute of an application that a [MappingRule] matches on.
type MatchType uint8

// The values of MatchType.
const (
	MatchAll MatchType = iota
	MatchUser
	MatchGroup
	MatchApplicationName
)

// RuleAction is the effect of a [MappingRule] on an application that it matches.
type RuleAction uint8

// The values of RuleAction.
const (
	ActionSkip         RuleAction = iota // Continue with the next rule.
	ActionPlace                          // Assign the application to Target.
	ActionPlaceDefault                   // Assign the application to %default.
	ActionSetDefault                     // Set %default to Target for the later rules.
	ActionReject                         // Reject the application.
)
