package fair

import "github.com/yarnlab/yarnlab/scheduler"

// The queries in this file call the functions that allocation calls, so that a diagnosis cannot disagree with the
// scheduler. They do not affect scheduling.

// ComputeStaticLimits implements [scheduler.StaticLimitReporter]. The Fair Scheduler ignores node labels and has no
// resource limit per user, so the result depends only on queuePath.
func (s *Scheduler) ComputeStaticLimits(
	queuePath string, _ *scheduler.Partition, _ string,
) (limits scheduler.StaticLimits, ok bool) {
	s.recomputeIfDirty()
	s.recomputeSteadySharesIfDirty()
	queue := s.queuesByPath[queuePath]
	if queue == nil {
		return scheduler.StaticLimits{}, false
	}
	clusterResource := s.cluster.ClusterResource
	limits = scheduler.StaticLimits{
		Guarantee:         queue.steadyFairShare,
		Max:               clusterResource,
		ConfiguredMinimum: queue.config.MinResources,
	}
	maxRunningApps := NoMaxApps
	for ancestor := queue; ancestor != nil; ancestor = ancestor.parent {
		limits.Max = limits.Max.Min(ancestor.maxShare)
		maxRunningApps = min(maxRunningApps, ancestor.config.MaxRunningApps)
	}
	if !queue.isLeaf {
		return limits, true
	}
	limits.Queue = &queue.QueueInfo
	limits.MaxApps = NoMaxApps
	limits.MaxRunningApps = maxRunningApps
	limits.UserLimit = limits.Max
	limits.AMLimit = s.computeMaxAMResourceForShare(queue, queue.steadyFairShare, clusterResource).Min(limits.Max)
	limits.UserAMLimit = limits.AMLimit
	return limits, true
}

// AMLimitInputs holds the terms of the AM limit of a leaf, which is MaxAMShare of Base.
type AMLimitInputs struct {
	MaxAMShare float32
	FairShare  Resources
	// Base is FairShare, in which each zero is replaced by the available resources up to the leaf's maximum share.
	Base Resources
}

// ComputeAMLimitInputs returns the terms of the AM limit that [Scheduler.FindBlockingConstraints] reports for a request
// of app with the size capability.
func (s *Scheduler) ComputeAMLimitInputs(app *scheduler.App, capability Resources) AMLimitInputs {
	s.recomputeIfDirty()
	leaf := LookupAttempt(app).queue
	return AMLimitInputs{
		MaxAMShare: leaf.config.MaxAMShare,
		FairShare:  leaf.fairShare,
		Base:       leaf.computeAMLimitBase(leaf.fairShare, s.selectAvailableForDiagnosis(capability)),
	}
}

// selectAvailableForDiagnosis returns the available resources from which a reported AM limit is computed. If capability
// does not fit in them, it returns the whole cluster: an AM limit that is low only because the cluster is full is not
// the cause of the wait.
func (s *Scheduler) selectAvailableForDiagnosis(capability Resources) Resources {
	if available := s.computeClusterAvailable(); capability.FitsIn(available) {
		return available
	}
	return s.cluster.ClusterResource
}
