package capacity

import (
	"maps"
	"slices"

	"github.com/yarnlab/yarnlab/scheduler"
)

// QueueStatus is a copy of the settings and the state of a queue and its descendants, like Hadoop's
// CapacitySchedulerQueueInfo. It shares no memory with the scheduler.
type QueueStatus struct {
	Path                    string
	Stopped                 bool
	Priority                int32
	CapacityUnit            CapacityUnit // In the default partition.
	MaxParallelApps         int
	MaxAllocation           Resources
	AccessibleLabels        []string
	PreemptionDisabled      bool
	OrderChildrenByPriority bool
	MaxAMResourcePercent    float32
	Partitions              []PartitionStatus // Those that the queue can access. Index 0 is the default partition.
	Children                []QueueStatus
	Leaf                    *LeafStatus // Nil for a parent queue.
}

// PartitionStatus is the capacity and usage of a queue in one partition.
type PartitionStatus struct {
	Name string
	// CapacityPercent and MaxCapacityPercent are relative to the parent queue.
	CapacityPercent, MaxCapacityPercent float32
	Weight                              float32 // NoWeight unless the capacity is configured as a weight.
	UsedCapacity                        float32 // Used, as a fraction of Guarantee.
	// These are fractions of the partition's total.
	AbsoluteCapacity, AbsoluteMaxCapacity, AbsoluteUsedCapacity float32

	Guarantee, Max          Resources
	Used, Reserved, Pending Resources
	AMUsed, AMLimit         Resources
}

// NoWeight is what Hadoop reports as the weight of a queue whose capacity is not a weight.
const NoWeight = -1

// LeafStatus is the part of a [QueueStatus] that only a leaf queue has.
type LeafStatus struct {
	OrderingPolicy                           OrderingPolicy
	MinimumUserLimitPercent, UserLimitFactor float32
	DefaultPriority                          int32
	DefaultLabel                             string
	IntraQueuePreemptionDisabled             bool
	MaxApps, MaxAppsPerUser                  int
	ActiveAppCount, PendingAppCount          int
	Users                                    []UserStatus // Those that have an application, sorted by name.
}

// UserStatus is the state of one user in a leaf queue. Its resources are those in the default partition.
type UserStatus struct {
	Name                            string
	ActiveAppCount, PendingAppCount int
	HasPendingRequests              bool
	Used, AMUsed, Limit             Resources
}

// BuildStatus implements [scheduler.StatusReporter]. It returns the *[QueueStatus] of the root queue.
func (s *Scheduler) BuildStatus(apps []*scheduler.App) any {
	appsByQueue := map[*Queue][]*App{}
	for _, sharedApp := range apps {
		app := LookupAttempt(sharedApp)
		appsByQueue[app.LeafQueue] = append(appsByQueue[app.LeafQueue], app)
	}
	return new(s.RootQueue().buildQueueStatus(appsByQueue))
}

func (q *Queue) buildQueueStatus(appsByQueue map[*Queue][]*App) QueueStatus {
	state := q.scheduler.state
	status := QueueStatus{
		Path:                    q.Path,
		Stopped:                 q.stopped,
		Priority:                q.Priority,
		CapacityUnit:            q.PartitionConfigs[0].Capacity.Unit,
		MaxParallelApps:         q.MaxParallelApps,
		MaxAllocation:           state.MaxAllocation(&q.QueueInfo),
		AccessibleLabels:        slices.Clone(q.AccessibleLabels),
		PreemptionDisabled:      q.PreemptionDisabled,
		OrderChildrenByPriority: q.OrderChildrenByPriority,
		MaxAMResourcePercent:    q.MaxAMResourcePercent,
	}
	for _, partition := range state.Partitions() {
		if partition.IsDefault() || q.CanAccessLabel(partition.Name) {
			status.Partitions = append(status.Partitions, q.buildPartitionStatus(partition))
		}
	}
	for _, child := range q.Children {
		status.Children = append(status.Children, child.buildQueueStatus(appsByQueue))
	}
	if q.Leaf {
		status.Leaf = q.buildLeafStatus(appsByQueue[q])
	}
	return status
}

func (q *Queue) buildPartitionStatus(partition *scheduler.Partition) PartitionStatus {
	usage := q.PartitionUsage(partition)
	parentUsage := &PartitionUsage{AbsoluteCapacity: 1, AbsoluteMaxCapacity: 1}
	if q.Parent != nil {
		parentUsage = q.Parent.PartitionUsage(partition)
	}
	status := PartitionStatus{
		Name:                 partition.Name,
		CapacityPercent:      computePercentOrZero(usage.AbsoluteCapacity, parentUsage.AbsoluteCapacity),
		MaxCapacityPercent:   computePercentOrZero(usage.AbsoluteMaxCapacity, parentUsage.AbsoluteMaxCapacity),
		Weight:               NoWeight,
		UsedCapacity:         q.UsedCapacity(partition),
		AbsoluteCapacity:     usage.AbsoluteCapacity,
		AbsoluteMaxCapacity:  usage.AbsoluteMaxCapacity,
		AbsoluteUsedCapacity: q.absoluteUsedCapacity(partition),
		Guarantee:            usage.Guarantee,
		Max:                  usage.Max,
		Used:                 usage.Used,
		Reserved:             usage.Reserved,
		Pending:              usage.Pending,
		AMUsed:               usage.AMUsed,
		AMLimit:              usage.AMLimit,
	}
	if config := q.FindPartitionConfig(partition.Name); config != nil {
		status.CapacityPercent = config.Capacity.ValueOrDefault(UnitPercentage, status.CapacityPercent)
		status.MaxCapacityPercent = config.MaxCapacity.ValueOrDefault(UnitPercentage, status.MaxCapacityPercent)
		status.Weight = config.Capacity.ValueOrDefault(UnitWeight, NoWeight)
	}
	return status
}

func computePercentOrZero(part, total float32) float32 {
	if total == 0 {
		return 0
	}
	return 100 * (part / total)
}

func (q *Queue) buildLeafStatus(apps []*App) *LeafStatus {
	status := &LeafStatus{
		OrderingPolicy:               q.OrderingPolicy,
		MinimumUserLimitPercent:      q.MinimumUserLimitPercent,
		UserLimitFactor:              q.UserLimitFactor,
		DefaultPriority:              q.DefaultPriority,
		DefaultLabel:                 q.DefaultLabel,
		IntraQueuePreemptionDisabled: q.IntraQueuePreemptionDisabled,
		MaxApps:                      q.maxApps,
		MaxAppsPerUser:               q.maxAppsPerUser,
		ActiveAppCount:               len(q.activeApps.Items),
		PendingAppCount:              len(apps) - len(q.activeApps.Items),
	}
	appsByUser := map[string][]*App{}
	for _, app := range apps {
		appsByUser[app.User] = append(appsByUser[app.User], app)
	}
	for _, name := range slices.Sorted(maps.Keys(appsByUser)) {
		status.Users = append(status.Users, q.buildUserStatus(appsByUser[name]))
	}
	return status
}

// buildUserStatus returns the status of the user whose applications in the queue are apps, which must not be empty.
func (q *Queue) buildUserStatus(apps []*App) UserStatus {
	partition := q.scheduler.state.DefaultPartition()
	firstApp := apps[0]
	return UserStatus{
		Name:               firstApp.User,
		ActiveAppCount:     firstApp.user.activeAppCount,
		PendingAppCount:    len(apps) - firstApp.user.activeAppCount,
		HasPendingRequests: slices.ContainsFunc(apps, func(app *App) bool { return !app.TotalUsage.Pending.IsZero() }),
		Used:               firstApp.UserUsed(partition),
		AMUsed:             firstApp.userAMUsed(partition),
		Limit:              firstApp.PeekUserLimit(partition, ActiveUsers),
	}
}
