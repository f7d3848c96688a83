package rm

import (
	"cmp"

	"github.com/yarnlab/yarnlab/messages"
)

// Config is the configuration of a [ResourceManager]. It is read again at each restart.
type Config struct {
	// Policies are in effect until the first refresh.
	Policies
	// Labels are the node labels of the cluster, each of which defines a partition.
	Labels []NodeLabel
	// Refreshes are ordered by time. The Version of a [messages.Refresh] is a 1-based index into them.
	Refreshes []QueueRefresh

	// NodeExpiryInterval is the time without a heartbeat after which a node is lost
	// (yarn.nm.liveness-monitor.expiry-interval-ms).
	NodeExpiryInterval messages.Duration
	// AMExpiryInterval is the time without a request from an AM after which its attempt expires
	// (yarn.am.liveness-monitor.expiry-interval-ms).
	AMExpiryInterval messages.Duration
	// ContainerExpiryInterval is the time from allocation within which an acquired container must be launched, or it is
	// released (yarn.resourcemanager.rm.container-allocation.expiry-interval-ms).
	ContainerExpiryInterval messages.Duration
	// SchedulingWait is the time after a start during which more nodes are expected to register. Until it has elapsed,
	// a request may exceed the largest node, and a restarted ResourceManager allocates nothing
	// (yarn.resourcemanager.work-preserving-recovery.scheduling-wait-ms).
	SchedulingWait messages.Duration
	// AMHeartbeatInterval is the expected interval between the Allocate requests of an AM.
	AMHeartbeatInterval messages.Duration
	// AMMaxAttempts is the number of failed attempts at which an application fails
	// (yarn.resourcemanager.am.max-attempts).
	AMMaxAttempts uint32
	// AMGlobalMaxAttempts caps the limit that an application sets itself; 0 for AMMaxAttempts
	// (yarn.resourcemanager.am.global.max-attempts).
	AMGlobalMaxAttempts uint32
	// AMBlacklistDisableThreshold is a fraction of the nodes. An AM avoids the nodes where earlier attempts failed only
	// while they are fewer than that (yarn.resourcemanager.am-scheduling.node-blacklisting-disable-threshold).
	AMBlacklistDisableThreshold float32

	// Recovery selects what a restart preserves.
	Recovery Recovery
	// AdmitsConcurrently checks each submission at once, even if the attempts of earlier ones would reach
	// maximum-applications. It is for a script that chooses when each attempt starts.
	AdmitsConcurrently bool
	// SkipsIdleHeartbeats reports whether the runtime omits the idle heartbeats of a node, which then never counts as
	// unresponsive. It may be nil.
	SkipsIdleHeartbeats func(messages.NodeID) bool

	// Observer receives each input and decision. It may be nil.
	Observer DecisionObserver
}

// ResolveMaxAttempts returns the limit on the failed attempts of an application that requests requestedLimit, which is
// 0 if it requests none.
func (c *Config) ResolveMaxAttempts(requestedLimit uint32) uint32 {
	if requestedLimit == 0 {
		return c.AMMaxAttempts
	}
	return min(requestedLimit, cmp.Or(c.AMGlobalMaxAttempts, c.AMMaxAttempts))
}

// Recovery is what happens to the unfinished applications when the ResourceManager restarts.
type Recovery uint8

const (
	// RecoveryPreservesWork keeps their attempts and containers.
	RecoveryPreservesWork Recovery = iota
	// RecoveryRestartsAttempts kills their containers, and starts a new attempt of each.
	RecoveryRestartsAttempts
	// RecoveryDisabled forgets them. Their containers are killed, and results count them as failed.
	RecoveryDisabled
)

// NodeLabel declares a partition of the cluster.
type NodeLabel struct {
	Name string
	// Exclusive is false if requests for the default partition may use the partition's idle resources.
	Exclusive bool
}

// QueueRefresh is a version of the configuration files, which an administrator applies with "rmadmin -refreshQueues".
type QueueRefresh struct {
	// Time is when the files change. A ResourceManager that starts later reads this version without a refresh.
	Time     messages.Time
	Policies Policies
}
