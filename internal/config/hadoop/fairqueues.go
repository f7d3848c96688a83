package hadoop

import (
	"strings"

	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
	"github.com/yarnlab/yarnlab/scheduler/fair"
)

// maxFairWeight bounds the magnitude of a weight, so that it is finite as a float32.
const maxFairWeight = 1e30

// buildQueueConfigs converts the flattened properties to the defaults and the queues of r.config.
func (r *allocationFileReader) buildQueueConfigs() {
	const defaultPolicyKey = "defaultQueueSchedulingPolicy"
	config := r.config
	root := config.Queues[0]
	config.UserMaxAppsDefault = r.readAppCount("userMaxAppsDefault", config.UserMaxAppsDefault)
	for _, defaults := range []*fair.QueueConfig{&config.DynamicQueueDefaults, &root} {
		defaults.Policy = r.readSchedulingPolicy(defaultPolicyKey, defaults.Policy)
		defaults.MaxResources = r.readMaxResources("queueMaxResourcesDefault", defaults.MaxResources)
		defaults.MaxRunningApps = r.readAppCount("queueMaxAppsDefault", defaults.MaxRunningApps)
		defaults.MaxAMShare = min(r.readFloat("queueMaxAMShareDefault", defaults.MaxAMShare), 1)
	}
	if config.DynamicQueueDefaults.Policy == fair.PolicyFIFO {
		r.rejectKey(defaultPolicyKey, "cannot be fifo, which is valid only for leaf queues")
	}
	// The preemption defaults are set on the root queue, from which the other queues inherit them.
	fairShareTimeoutKey := r.findFirstSetKey("defaultFairSharePreemptionTimeout", "fairSharePreemptionTimeout")
	root.MinSharePreemptionTimeout = r.readTimeout("defaultMinSharePreemptionTimeout", root.MinSharePreemptionTimeout)
	root.FairSharePreemptionTimeout = r.readTimeout(fairShareTimeoutKey, root.FairSharePreemptionTimeout)
	root.FairSharePreemptionThreshold = r.readThreshold(
		"defaultFairSharePreemptionThreshold", root.FairSharePreemptionThreshold)

	config.Queues = []fair.QueueConfig{r.readQueueConfig(scheduler.RootQueuePath, root)}
	for _, path := range r.queuePaths[1:] {
		config.Queues = append(config.Queues, r.readQueueConfig(path, config.DynamicQueueDefaults))
	}
	r.reportIncompatiblePolicies()
}

// readQueueConfig returns defaults with the settings of the queue path applied.
func (r *allocationFileReader) readQueueConfig(path string, defaults fair.QueueConfig) fair.QueueConfig {
	prefix := path + "."
	queue := defaults
	queue.Path = path
	r.readQueueType(&queue)
	queue.Policy = r.readSchedulingPolicy(prefix+"schedulingPolicy", queue.Policy)
	weight := r.readDouble(prefix+"weight", float64(queue.Weight))
	queue.Weight = float32(max(min(weight, maxFairWeight), -maxFairWeight))
	queue.MinResources = r.readAbsoluteResources(prefix+"minResources", 0)
	queue.MaxResources = r.readMaxResources(prefix+"maxResources", queue.MaxResources)
	if maximum := queue.MaxResources; !maximum.IsRelative && !queue.MinResources.IsZero() &&
		!queue.MinResources.FitsIn(maximum.Absolute) {
		r.warnAboutKey(prefix+"minResources", "is above the queue's maximum, which is raised to match")
	}
	if key := prefix + "maxChildResources"; r.isSet(key) {
		queue.MaxChildResources = new(r.readResources(key, fair.Unlimited))
	}
	queue.MaxContainerAllocation = r.readAbsoluteResources(prefix+"maxContainerAllocation", fair.Unlimited)
	queue.MaxRunningApps = r.readAppCount(prefix+"maxRunningApps", queue.MaxRunningApps)
	queue.MaxAMShare = min(r.readFloat(prefix+"maxAMShare", queue.MaxAMShare), 1)
	queue.MinSharePreemptionTimeout = r.readTimeout(prefix+"minSharePreemptionTimeout", queue.MinSharePreemptionTimeout)
	queue.FairSharePreemptionTimeout = r.readTimeout(
		prefix+"fairSharePreemptionTimeout", queue.FairSharePreemptionTimeout)
	queue.FairSharePreemptionThreshold = r.readThreshold(
		prefix+"fairSharePreemptionThreshold", queue.FairSharePreemptionThreshold)
	// Preemption is allowed if the element is absent, but disabled if it has any value other than true.
	allowPreemptionKey := prefix + "allowPreemptionFrom"
	queue.PreemptionDisabled = r.isSet(allowPreemptionKey) && !r.readBool(allowPreemptionKey, false)
	queue.SubmitACL = r.readACL(prefix+"aclSubmitApps", queue.SubmitACL)
	queue.AdministerACL = r.readACL(prefix+"aclAdministerApps", queue.AdministerACL)
	return queue
}

// readQueueType sets IsParent and Reservable, and rejects the settings that are invalid for a parent queue.
func (r *allocationFileReader) readQueueType(queue *fair.QueueConfig) {
	declaredAsParent := r.hasChildren[queue.Path] || r.isSet(queue.Path+".type")
	reservationKey := queue.Path + ".reservation"
	for _, key := range []string{reservationKey, queue.Path + ".maxAMShare"} {
		if declaredAsParent && r.isSet(key) {
			r.rejectKey(key, "is valid only for a leaf queue, and %s is a parent", queue.Path)
		}
	}
	queue.Reservable = r.isSet(reservationKey)
	queue.IsParent = declaredAsParent || queue.Reservable || queue.Path == scheduler.RootQueuePath
}

// reportIncompatiblePolicies warns about each queue that Hadoop does not create because of its scheduling policy.
// Hadoop reports that only in its log.
func (r *allocationFileReader) reportIncompatiblePolicies() {
	policiesByPath := map[string]fair.SchedulingPolicy{}
	for _, queue := range r.config.Queues {
		policiesByPath[queue.Path] = queue.Policy
		position := r.queuePositions[queue.Path]
		switch parentPath := scheduler.ParentPath(queue.Path); {
		case parentPath == "":
		case !policiesByPath[parentPath].IsChildPolicyAllowed(queue.Policy):
			r.addWarning(position,
				"%s is not created, as on Hadoop: a queue with policy %s cannot have a parent with policy %s",
				queue.Path, queue.Policy, policiesByPath[parentPath])
		case queue.IsParent && queue.Policy == fair.PolicyFIFO:
			r.addWarning(position, "%s is not created, as on Hadoop: only a leaf can have policy fifo", queue.Path)
		}
	}
}

func (r *allocationFileReader) readSchedulingPolicy(
	key string, defaultValue fair.SchedulingPolicy,
) fair.SchedulingPolicy {
	const javaPackage = "org.apache.hadoop.yarn.server.resourcemanager.scheduler.fair.policies."
	switch name := r.readString(key, defaultValue.String()); {
	case strings.EqualFold(name, "fair") || name == javaPackage+"FairSharePolicy":
		return fair.PolicyFair
	case strings.EqualFold(name, "drf") || name == javaPackage+"DominantResourceFairnessPolicy":
		return fair.PolicyDRF
	case strings.EqualFold(name, "fifo") || name == javaPackage+"FifoPolicy":
		return fair.PolicyFIFO
	default:
		r.rejectKey(key, "%q is not fair, drf or fifo", name)
		return defaultValue
	}
}

func (r *allocationFileReader) readAppCount(key string, defaultValue int) int {
	return int(r.readDecimal(key, int64(defaultValue), 32))
}

// readDecimal reads an integer that, unlike the value of a property, must not be hexadecimal.
func (r *allocationFileReader) readDecimal(key string, defaultValue int64, bitSize int) int64 {
	if text := r.readString(key, ""); strings.ContainsAny(text, "xX") {
		r.rejectKey(key, "%q is not a decimal integer", text)
	}
	return r.readInteger(key, defaultValue, bitSize)
}

// readTimeout reads a timeout in whole seconds. A negative timeout has always expired, so it is read as zero.
func (r *allocationFileReader) readTimeout(key string, defaultValue messages.Duration) messages.Duration {
	if !r.isSet(key) {
		return defaultValue
	}
	seconds := r.readDecimal(key, 0, 64)
	if seconds >= messages.Never/messages.Second {
		return messages.Never
	}
	return max(seconds, 0) * messages.Second
}

// readThreshold reads a fraction and clamps it to [0, 1]. defaultValue is not clamped.
func (r *allocationFileReader) readThreshold(key string, defaultValue float32) float32 {
	if !r.isSet(key) {
		return defaultValue
	}
	return max(min(r.readFloat(key, 0), 1), 0)
}

func (r *allocationFileReader) readACL(key string, defaultValue scheduler.ACL) scheduler.ACL {
	if property, ok := r.readProperty(key); ok {
		return scheduler.ParseACL(property.RawValue)
	}
	return defaultValue
}
