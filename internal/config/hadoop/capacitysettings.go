package hadoop

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/capacity"
)

// The names of settings that exist both for one queue and, directly under CapacityPrefix, for all queues.
const (
	maxParallelAppsSetting = "max-parallel-apps"
	amPercentSetting       = "maximum-am-resource-percent"
	minUserPercentSetting  = "minimum-user-limit-percent"
	userLimitFactorSetting = "user-limit-factor"
	maxQueueDepthSetting   = "auto-queue-creation-v2.maximum-queue-depth"
)

// readQueueSettings reads all settings of r.queue except its children. r.queue.Leaf must already be set.
func (r *queueReader) readQueueSettings() {
	queue := r.queue
	inherited := r.parent
	if r.isRoot() {
		inherited = &capacity.QueueConfig{}
		inherited.MaxAllocation = r.commonConfig.MaximumAllocation
	}
	queue.State = r.readState()
	queue.SubmitACL = r.readACL("acl_submit_applications")
	queue.AdministerACL = r.readACL("acl_administer_queue")
	defaultMaxParallelApps := r.readInt(CapacityPrefix+maxParallelAppsSetting, math.MaxInt32)
	queue.MaxParallelApps = r.readInt(r.resolveKey(maxParallelAppsSetting), defaultMaxParallelApps)
	queue.Priority = int32(r.readInt(r.resolveKey("priority"), 0))
	queue.PreemptionDisabled = r.readBool(r.resolveKey("disable_preemption"), inherited.PreemptionDisabled)
	queue.IntraQueuePreemptionDisabled = r.readBool(
		r.resolveKey("intra-queue-preemption.disable_preemption"), inherited.IntraQueuePreemptionDisabled)
	queue.MaxAllocation = r.readMaxAllocation(inherited.MaxAllocation)
	defaultAMPercent := r.readFloat(CapacityPrefix+amPercentSetting, 0.1)
	if r.flexiblyCreated && queue.Leaf {
		defaultAMPercent = 1
	}
	queue.MaxAMResourcePercent = r.readFloat(r.resolveKey(amPercentSetting), defaultAMPercent)
	queue.UserWeights = r.readUserWeights(inherited.UserWeights)
	r.validateLifetimes()
	r.readNodeLabels()
	r.readPartitionConfigs()
	if queue.Leaf {
		r.readLeafSettings()
	} else {
		r.readParentSettings(inherited)
	}
}

// validateLifetimes rejects a default application lifetime above the maximum. It does not mark the keys as read,
// because lifetimes are not modelled and reportUnreadKeys must still warn about them.
func (r *queueReader) validateLifetimes() {
	readOnly := propertyReader{properties: r.properties, readOnly: true}
	maxLifetime := readOnly.readLong(r.resolveKey("maximum-application-lifetime"), -1)
	if !r.isRoot() && maxLifetime > 0 {
		key := r.resolveKey("default-application-lifetime")
		if defaultLifetime := readOnly.readLong(key, -1); defaultLifetime > maxLifetime {
			r.rejectKey(key, "%d is above maximum-application-lifetime, %d", defaultLifetime, maxLifetime)
		}
	}
	r.recordError(readOnly.err)
}

func (r *queueReader) readParentSettings(inherited *capacity.QueueConfig) {
	const defaultMaxChildren = 1000
	queue := r.queue
	policyKey := r.resolveKey("ordering-policy")
	switch policy := r.readString(policyKey, ""); policy {
	case "":
		queue.OrderChildrenByPriority = inherited.OrderChildrenByPriority
	case "utilization", "priority-utilization":
		queue.OrderChildrenByPriority = policy == "priority-utilization"
	default:
		r.rejectKey(policyKey,
			"%s is a parent queue, so its policy must be utilization or priority-utilization, got %q",
			queue.Path, policy)
	}
	defaultMaxDepth := r.readInt(CapacityPrefix+maxQueueDepthSetting, 2)
	queue.MaxDepth = r.readInt(r.resolveKey(maxQueueDepthSetting), defaultMaxDepth)
	queue.MaxChildren = r.readInt(r.resolveKey("auto-queue-creation-v2.max-queues"), defaultMaxChildren)
	if queue.AutoCreation == capacity.AutoCreationManaged {
		queue.MaxChildren = r.readInt(r.resolveKey("auto-create-child-queue.max-queues"), defaultMaxChildren)
		queue.FailOnExceedingParentCapacity = r.readBool(
			r.resolveKey("auto-create-child-queue.fail-on-exceeding-parent-capacity"), false)
	}
}

func (r *queueReader) readLeafSettings() {
	queue := r.queue
	queue.OrderingPolicy = r.readLeafOrderingPolicy()
	defaultMinUserPercent := r.readFloat(CapacityPrefix+minUserPercentSetting, 100)
	queue.MinimumUserLimitPercent = r.readFloat(r.resolveKey(minUserPercentSetting), defaultMinUserPercent)
	defaultUserLimitFactor := r.readFloat(CapacityPrefix+userLimitFactorSetting, 1)
	if r.flexiblyCreated {
		defaultUserLimitFactor = -1 // Unlimited.
	}
	queue.UserLimitFactor = r.readFloat(r.resolveKey(userLimitFactorSetting), defaultUserLimitFactor)
	queue.MaxApps = r.readInt(r.resolveKey("maximum-applications"), -1)
	queue.DefaultPriority = int32(r.readInt(r.resolveKey("default-application-priority"), 0))
	queue.PriorityACLs = r.readPriorityACLs()
	r.validateUserWeights()
}

func (r *queueReader) readLeafOrderingPolicy() capacity.OrderingPolicy {
	key := r.resolveKey("ordering-policy")
	switch policy := r.readString(key, "fifo"); trimJavaPackage(policy) {
	case "fifo", "FifoOrderingPolicy", "fifo-for-pending-apps", "fifo-with-partitions":
	case "fair", "FairOrderingPolicy":
		if r.readBool(r.resolveKey("ordering-policy.fair.enable-size-based-weight"), false) {
			return capacity.OrderingFairSizeBased
		}
		return capacity.OrderingFair
	default:
		r.rejectKey(key, "the policy of a leaf queue must be fifo or fair, got %q", policy)
	}
	return capacity.OrderingFIFO
}

func (r *queueReader) readState() capacity.QueueState {
	key := r.resolveKey("state")
	switch state := r.readString(key, ""); strings.ToUpper(state) {
	case "":
	case "STOPPED":
		return capacity.StateStopped
	case "RUNNING":
		if ancestor := r.findStoppedAncestor(); ancestor != "" {
			r.rejectKey(key, "the queue cannot be RUNNING while %s is STOPPED", ancestor)
		}
		return capacity.StateRunning
	default:
		r.rejectKey(key, "%q is neither RUNNING nor STOPPED", state)
	}
	return capacity.StateInherited
}

// findStoppedAncestor returns the path of the nearest ancestor whose state is set to STOPPED, or "".
func (r *queueReader) findStoppedAncestor() string {
	for path := r.queue.Path; strings.Contains(path, "."); {
		path = scheduler.ParentPath(path)
		if strings.EqualFold(r.readString(FormatQueueKey(path, "state"), ""), "STOPPED") {
			return path
		}
	}
	return ""
}

func (r *queueReader) resolveUserWeightKey(user string) string {
	return r.resolveKey("user-settings." + user + ".weight")
}

func (r *queueReader) readUserWeights(inherited map[string]float32) map[string]float32 {
	weights := map[string]float32{}
	maps.Copy(weights, inherited)
	for _, prefix := range r.keyPrefixes {
		for _, user := range r.weightedUsersByPrefix[prefix] {
			weights[user] = r.readFloat(r.resolveUserWeightKey(user), 1)
		}
	}
	return weights
}

func (r *queueReader) validateUserWeights() {
	queue := r.queue
	maxWeight := 100 / min(100, queue.MinimumUserLimitPercent)
	for _, user := range slices.Sorted(maps.Keys(queue.UserWeights)) {
		if weight := queue.UserWeights[user]; weight < 0 || weight > maxWeight {
			// An inherited weight has no key in this queue, so the error falls back to related keys.
			key := r.findFirstSetKey(r.resolveUserWeightKey(user), r.resolveKey(minUserPercentSetting),
				FormatQueueKey(r.parent.Path, "queues"))
			r.rejectKey(key, "the weight of user %s in %s must be between 0 and %g (100 / %s), got %g",
				user, queue.Path, maxWeight, minUserPercentSetting, weight)
		}
	}
}
