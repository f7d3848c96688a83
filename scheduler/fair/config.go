package fair

import (
	"math"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// Config holds the parsed allocation file and the yarn.scheduler.fair.* properties. Start from
// [DefaultConfig].
type Config struct {
	// Queues lists the configured queues. The root is first, and each parent precedes its children.
	Queues []QueueConfig
	// DynamicQueueDefaults configures a queue that is not in Queues, but is created for an application.
	DynamicQueueDefaults QueueConfig
	// PlacementRules is the queuePlacementPolicy.
	PlacementRules []PlacementRule

	// UserMaxApps is maxRunningApps by user name. UserMaxAppsDefault applies to all other users.
	UserMaxApps        map[string]int
	UserMaxAppsDefault int
	// ClusterMaxAMShare, if not zero, limits all ApplicationMasters together to this fraction of the
	// cluster, and exempts the first ApplicationMaster of each queue from MaxAMShare. Hadoop has no
	// such setting.
	ClusterMaxAMShare float32

	// UpdateInterval is the period of [Scheduler.RunPeriodicUpdate].
	UpdateInterval messages.Duration
	// SizeBasedWeight sets the weight of an application to the logarithm of its memory demand.
	SizeBasedWeight bool

	// AssignMultiple allows more than one allocation per heartbeat. If DynamicMaxAssign is set, they
	// continue until half of the node's unallocated resources are allocated. Otherwise MaxAssign limits
	// their number, if it is positive.
	AssignMultiple, DynamicMaxAssign bool
	MaxAssign                        int

	// ReservableNodesRatio is the fraction of the nodes that one application may reserve.
	ReservableNodesRatio float32
	// ReservationThresholdMultiple is the size of the smallest container that may reserve a node, as a
	// multiple of the increment allocation.
	ReservationThresholdMultiple float32

	// NodeLocalityThreshold and RackLocalityThreshold are the numbers of scheduling opportunities, as
	// fractions of the node count, that a request skips before it accepts a rack-local and then an
	// off-switch node. A negative value of either disables delay scheduling.
	NodeLocalityThreshold, RackLocalityThreshold float32
	// ContinuousSchedulingInterval, if not zero, is the period of scheduling between heartbeats.
	// NodeLocalityDelay and RackLocalityDelay then replace the two thresholds.
	ContinuousSchedulingInterval         messages.Duration
	NodeLocalityDelay, RackLocalityDelay messages.Duration

	Preemption PreemptionConfig
}

// PreemptionConfig holds the cluster-wide preemption settings.
type PreemptionConfig struct {
	Enabled bool
	// UtilizationThreshold is the fraction of the cluster that usage must exceed for any preemption.
	UtilizationThreshold float32
	// WaitTimeBeforeKill is the grace period from the preemption notice to the kill.
	WaitTimeBeforeKill messages.Duration
	// WaitTimeBeforeNextStarvationCheck is how long starvation checks skip a starved application after
	// that grace period.
	WaitTimeBeforeNextStarvationCheck messages.Duration
	// AMPreemptionDisabled protects ApplicationMasters from preemption. AMPreemptionDisabledByQueue
	// overrides it by leaf path.
	AMPreemptionDisabled        bool
	AMPreemptionDisabledByQueue map[string]bool
}

// QueueConfig holds the settings of one queue.
type QueueConfig struct {
	Path     string
	IsParent bool
	// Reservable marks a parent named NAME whose applications are assigned to its child NAME-default.
	Reservable bool

	Policy       SchedulingPolicy
	Weight       float32
	MinResources Resources
	MaxResources ConfigurableResource
	// MaxChildResources, if not nil, is the MaxResources of the queue's dynamic children.
	MaxChildResources *ConfigurableResource
	// MaxContainerAllocation is inherited from the parent if it is zero.
	MaxContainerAllocation Resources

	MaxRunningApps int
	// MaxAMShare is the fraction of the queue's fair share that its ApplicationMasters may use, or
	// [NoAMLimit].
	MaxAMShare float32

	// Preemption starts after the queue has been below MinResources for MinSharePreemptionTimeout, or an
	// application has been below FairSharePreemptionThreshold of its fair share for
	// FairSharePreemptionTimeout. Each of the three may be [Inherit].
	MinSharePreemptionTimeout, FairSharePreemptionTimeout messages.Duration
	FairSharePreemptionThreshold                          float32
	// PreemptionDisabled is allowPreemptionFrom=false. It also protects all descendants.
	PreemptionDisabled bool

	// SubmitACL and AdministerACL each allow a user to submit to the queue and to its descendants.
	SubmitACL, AdministerACL scheduler.ACL
}

// Special values of configuration fields.
const (
	// Inherit selects the parent queue's value.
	Inherit = -1
	// NoAMLimit disables MaxAMShare.
	NoAMLimit = -1
	// NoMaxApps disables a limit on running applications.
	NoMaxApps = math.MaxInt32
	// Unlimited exceeds the amount of any resource in any cluster, but sums of it do not overflow.
	Unlimited = 1 << 42
)

// SchedulingPolicy orders the children or the applications of a queue, and divides its fair share
// among them.
type SchedulingPolicy uint8

const (
	// PolicyFair is Hadoop's FairSharePolicy, which considers only memory.
	PolicyFair SchedulingPolicy = iota
	// PolicyDRF is Hadoop's DominantResourceFairnessPolicy.
	PolicyDRF
	// PolicyFIFO orders applications by start time. It is valid only for a leaf.
	PolicyFIFO
)

// String returns the name of the policy in the allocation file.
func (p SchedulingPolicy) String() string { return [...]string{"fair", "drf", "fifo"}[p] }

// IsChildPolicyAllowed reports whether a queue with policy p may have a child with childPolicy.
func (p SchedulingPolicy) IsChildPolicyAllowed(childPolicy SchedulingPolicy) bool {
	return p == PolicyDRF || p == PolicyFair && childPolicy != PolicyDRF
}

// ConfigurableResource is either the amount Absolute or, if IsRelative is set, Fractions of the cluster.
type ConfigurableResource struct {
	Absolute   Resources
	IsRelative bool
	Fractions  [messages.DimensionCount]float64
}

// resolveAmount returns the absolute amount in a cluster of size clusterResource.
func (r *ConfigurableResource) resolveAmount(clusterResource Resources) (amount Resources) {
	if !r.IsRelative {
		return r.Absolute
	}
	for i, fraction := range r.Fractions {
		amount.SetAmount(i, min(scheduler.TruncateToInt64(float64(clusterResource.AmountAt(i))*fraction), Unlimited))
	}
	return amount
}

func newUnlimitedResources() (resources Resources) {
	for i := range messages.DimensionCount {
		resources.SetAmount(i, Unlimited)
	}
	return resources
}

// DefaultConfig returns Hadoop's defaults: only a root queue, whose ACLs allow all users, and placement
// rules that create queues on demand.
func DefaultConfig() *Config {
	const delayDisabled = -1
	queueDefaults := QueueConfig{
		Weight:                       1,
		MaxResources:                 ConfigurableResource{Absolute: newUnlimitedResources()},
		MaxRunningApps:               NoMaxApps,
		MaxAMShare:                   0.5,
		MinSharePreemptionTimeout:    Inherit,
		FairSharePreemptionTimeout:   Inherit,
		FairSharePreemptionThreshold: Inherit,
	}
	root := queueDefaults
	root.Path = scheduler.RootQueuePath
	root.IsParent = true
	root.MinSharePreemptionTimeout = messages.Never
	root.FairSharePreemptionTimeout = messages.Never
	root.FairSharePreemptionThreshold = 0.5
	root.SubmitACL.AllAllowed = true
	root.AdministerACL.AllAllowed = true
	return &Config{
		Queues:               []QueueConfig{root},
		DynamicQueueDefaults: queueDefaults,
		PlacementRules: []PlacementRule{
			{Kind: RuleSpecified, Create: true},
			{Kind: RuleUser, Create: true},
		},
		UserMaxAppsDefault:           NoMaxApps,
		UpdateInterval:               500 * messages.Millisecond,
		DynamicMaxAssign:             true,
		ReservableNodesRatio:         0.05,
		ReservationThresholdMultiple: 2,
		NodeLocalityThreshold:        delayDisabled,
		RackLocalityThreshold:        delayDisabled,
		NodeLocalityDelay:            delayDisabled,
		RackLocalityDelay:            delayDisabled,
		Preemption: PreemptionConfig{
			UtilizationThreshold:              0.8,
			WaitTimeBeforeKill:                15 * messages.Second,
			WaitTimeBeforeNextStarvationCheck: 10 * messages.Second,
		},
	}
}

// FindLongestPreemptionTimeout returns the longest finite preemption timeout of any queue, or 0 if there
// is none.
func (c *Config) FindLongestPreemptionTimeout() (longest messages.Duration) {
	for i := range c.Queues {
		queue := &c.Queues[i]
		timeouts := [...]messages.Duration{queue.MinSharePreemptionTimeout, queue.FairSharePreemptionTimeout}
		for _, timeout := range timeouts {
			if timeout < messages.Never {
				longest = max(longest, timeout)
			}
		}
	}
	return longest
}
