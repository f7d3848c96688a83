package plan

import (
	"github.com/yarnlab/yarnlab/messages"
)

// FaultKind is the type of an injected fault. It determines which fields of Fault are used.
type FaultKind uint8

const (
	// FaultCrash stops the single role in Targets. It also uses RecoverContainers.
	FaultCrash FaultKind = iota + 1
	// FaultPartition blocks the messages between Targets and all other roles, in the given Direction.
	FaultPartition
	// FaultNetwork applies Network, in addition to Plan.Network, to the messages of Topics from Senders to Receivers.
	FaultNetwork
	// FaultSlowdown multiplies the duration of the tasks on the nodes in Targets by SlowdownFactor.
	FaultSlowdown
	// FaultTaskFailure fails, with FailureProbability, each task that starts on a node in Targets or belongs to
	// an application in Targets.
	FaultTaskFailure
	// FaultRefreshQueues applies the settings in Hadoop, like `yarn rmadmin -refreshQueues`.
	FaultRefreshQueues
)

// Direction selects the messages that a network partition blocks.
type Direction uint8

// The directions of a network partition, relative to its targets.
const (
	DirectionBoth Direction = iota
	DirectionInbound
	DirectionOutbound
)

// Fault is an injected fault that is active in the interval [StartTime, EndTime). Its address lists are interpreted
// by MatchesAddress.
type Fault struct {
	Kind        FaultKind
	StartTime   messages.Time
	EndTime     messages.Time // messages.Never for a permanent fault.
	Description string        // Text for the journal, such as "crash node-3".

	Targets            []messages.Addr
	RecoverContainers  bool // The containers of a crashed NodeManager survive its restart.
	Direction          Direction
	Senders, Receivers []messages.Addr
	Topics             []messages.Topic // Empty for all topics.
	Network            Network
	SlowdownFactor     float64
	FailureProbability float64
	Hadoop             *HadoopSettings

	// A FaultCrash with a positive MTBF recurs from StartTime on, after exponentially distributed uptimes with that
	// mean, and lasts Outage each time. The driver samples those intervals, so EndTime equals StartTime.
	MTBF, Outage messages.Duration
}

// IsActive reports whether the fault is in effect at the time now.
func (f *Fault) IsActive(now messages.Time) bool { return f.StartTime <= now && now < f.EndTime }

// MatchesAddress reports whether address matches any of patterns. A pattern whose ID is zero matches every address of
// its role, and an empty list matches every address.
func MatchesAddress(patterns []messages.Addr, address messages.Addr) bool {
	for _, pattern := range patterns {
		if pattern.Role == address.Role && (pattern.ID == 0 || pattern.ID == address.ID) {
			return true
		}
	}
	return len(patterns) == 0
}
