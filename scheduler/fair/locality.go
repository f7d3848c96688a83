package fair

import (
	"github.com/yarnlab/yarnlab/messages"
	"github.com/yarnlab/yarnlab/scheduler"
)

// hasContainerForNode reports whether request could ever be allocated on node: it is pending, it fits in
// the node's total capability, and no relaxLocality=false excludes the node.
func hasContainerForNode(request *scheduler.PriorityRequests, node *scheduler.Node) bool {
	return request.Count > 0 && request.Capability.FitsIn(node.Capability) && request.IsAllowedByLocality(node)
}

// matchLocality returns the capability and the locality of the host, rack or ANY ask of request that node
// would serve. ok is false if allowedLocality or relaxLocality=false forbids that locality.
func matchLocality(
	request *scheduler.PriorityRequests, node *scheduler.Node, allowedLocality scheduler.Locality,
) (capability Resources, locality scheduler.Locality, ok bool) {
	if request.NumResourceNames() == 0 {
		return request.Capability, scheduler.OffSwitch, !request.RelaxLocalityDisabled
	}
	rackAsk := request.LookupPendingAsk(node.RackNameID)
	hostAsk := request.LookupPendingAsk(node.HostNameID)
	switch {
	case rackAsk.Count > 0 && hostAsk.Count > 0:
		return hostAsk.Capability, scheduler.NodeLocal, true
	case rackAsk.RelaxLocalityDisabled:
		return Resources{}, scheduler.OffSwitch, false
	case rackAsk.Count > 0 && allowedLocality >= scheduler.RackLocal:
		return rackAsk.Capability, scheduler.RackLocal, true
	}
	ok = !request.RelaxLocalityDisabled && allowedLocality == scheduler.OffSwitch
	return request.Capability, scheduler.OffSwitch, ok
}

// localityDelay is the delay scheduling state of one priority of an attempt.
type localityDelay struct {
	allowedLocality scheduler.Locality
	// schedulingOpportunities and startTime measure the wait since allowedLocality was last relaxed.
	schedulingOpportunities int
	startTime               messages.Time
}

// isDelaySchedulingEnabled reports whether requests skip nodes to wait for better locality.
func (c *Config) isDelaySchedulingEnabled() bool {
	if c.ContinuousSchedulingInterval > 0 {
		return c.NodeLocalityDelay >= 0 && c.RackLocalityDelay >= 0
	}
	return c.NodeLocalityThreshold >= 0 && c.RackLocalityThreshold >= 0
}

// computeNextLocalityDelay returns the state of request after one more scheduling opportunity. As in
// Hadoop, an opportunity that results in an allocation counts too, and an allocation does not reset the count.
func (s *Scheduler) computeNextLocalityDelay(request *scheduler.PriorityRequests) localityDelay {
	now := s.cluster.Now()
	current, ok := request.SchedulerData.(*localityDelay)
	if !ok {
		return localityDelay{allowedLocality: scheduler.NodeLocal, schedulingOpportunities: 1, startTime: now}
	}
	next := *current
	threshold := s.config.NodeLocalityThreshold
	maxWait := s.config.NodeLocalityDelay
	if next.allowedLocality == scheduler.RackLocal {
		threshold = s.config.RackLocalityThreshold
		maxWait = s.config.RackLocalityDelay
	}
	isExpired := now-next.startTime > maxWait
	if s.config.ContinuousSchedulingInterval == 0 {
		if next.schedulingOpportunities < s.cluster.MaxSchedulingOpportunities() {
			next.schedulingOpportunities++
		}
		isExpired = float64(next.schedulingOpportunities) > float64(len(s.cluster.Nodes()))*float64(min(threshold, 1))
	}
	if isExpired && next.allowedLocality != scheduler.OffSwitch {
		return localityDelay{allowedLocality: next.allowedLocality + 1, startTime: now}
	}
	return next
}

// addSchedulingOpportunity counts one scheduling opportunity for request, and returns the locality that it
// allows, like Hadoop's getAllowedLocalityLevel.
func (s *Scheduler) addSchedulingOpportunity(request *scheduler.PriorityRequests) scheduler.Locality {
	if !s.config.isDelaySchedulingEnabled() {
		return scheduler.OffSwitch
	}
	next := s.computeNextLocalityDelay(request)
	stored, ok := request.SchedulerData.(*localityDelay)
	if !ok {
		stored = &localityDelay{}
		request.SchedulerData = stored
	}
	// Until OffSwitch is allowed, elapsed time alone can change the result of the next heartbeat.
	if next != *stored || next.allowedLocality != scheduler.OffSwitch {
		s.noOpCache.invalidateEntries()
	}
	*stored = next
	return next.allowedLocality
}

// resetAllowedLocality lowers the allowed locality of request to that of the container just allocated, so
// that the request waits for equally good locality again.
func resetAllowedLocality(request *scheduler.PriorityRequests, allocated scheduler.Locality) {
	if delay, ok := request.SchedulerData.(*localityDelay); ok {
		delay.allowedLocality = min(delay.allowedLocality, allocated)
	}
}
